"""Markdown as lines of plain text. Comments and struck text go; boxes and pasted output are marked."""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
_MARKUP = re.compile(r"[*`<\[\\&~]|(?<!\w)_")
_BOX = re.compile(r"(?:\[([ xX])\]|([☐☑☒✅]))\s*")
_BULLET = re.compile(r"[•●▪◦–]\s*|\d{1,2}、")  # as word processors and PDFs leave them
_LINK = re.compile(r"\[[^\n]*\]\([^\s]*\)")
_TAG = re.compile(r"<(/?)([a-zA-Z][a-zA-Z0-9]*)")
_STRIKING = frozenset({"s", "del", "strike"})
_BREAKING = frozenset({"br", "p", "div", "li", "tr", "summary", *(f"h{level}" for level in range(1, 7))})
# Any other tag is text: logs and templates write "<none>" and "<host>".
_LAYOUT = re.compile(
    r"[abiu]|span|t[dh]|table|tbody|thead|strong|em|code|[uo]l|img|details|su[bp]|font|hr|kbd"
)
_OUTPUT = re.compile(
    r"Traceback \(most|File \"[^\"]+\", line \d|at [\w$.<>/]+ ?\(.*\)$"
    r"|(?:.*Caused by: )?[\w.$]+(?:Error|Exception)(?::|$)"
    r"|[$>] [a-z./]|\[?[\d/:.,TZ +-]{8,}\]? *\[?(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\b"
    r"|\[?(?:DEBUG|INFO|WARN|ERROR|FATAL)\b[\]:]? |\[[A-Z] \d{4}-|[{}\]],?$"
    r"|\{?\"[\w.-]+\": |\.\.\. \d+ more|#\d+ +0x"
    r"|Exception in thread|panic: |goroutine \d|[A-Z][a-z]{2} +\d+ [\d:]{8} \S+ \S+:"
)
_SENTENCES = re.compile(r"(?:[A-Z\u3400-\u9fff][^={}|\\$<>]*[.。])")


class Block(NamedTuple):
    """A heading, a table's row, or one line of a paragraph or of pasted output.

    `level` is a heading's rank, or else how many lists the block is in. A line that `opens` is the first
    of its paragraph, and a row that does is the table's head. `bold` is the bold text that begins a line.
    A list's item that `refers` is nothing but a link.
    """

    kind: Literal["heading", "prose", "output", "row", "rule"]
    text: str
    level: int = 0
    opens: bool = True
    item: bool = False
    bold: str = ""
    unticked: bool = False
    cells: tuple[str, ...] = ()
    refers: bool = False


def read_blocks(markdown: str) -> Iterator[Block]:
    tokens = _parser().parse(_COLOUR.sub("", markdown))
    depth, item, is_head = 0, False, False
    cells: list[str] = []
    for index, token in enumerate(tokens):
        if token.type in ("list_item_open", "list_item_close"):
            depth, item = depth + token.nesting, token.nesting > 0
        elif token.type in ("thead_open", "thead_close"):
            is_head = token.nesting > 0
        elif token.type == "tr_close":
            yield Block("row", " | ".join(filter(None, cells)), depth, is_head, cells=tuple(cells))
            cells = []
        elif token.type == "hr":
            yield Block("rule", "")
        elif token.type == "fence" or token.content.startswith("<pre") or _is_code(token.type, token.content):
            lines = filter(None, map(str.strip, token.content.split("\n")))
            yield from (Block("output", line, depth) for line in lines)
        elif token.type == "inline" and tokens[index - 1].type in ("th_open", "td_open"):
            cells.append(" ".join(text for text, _ in _plain_lines(token.content)))
        elif token.type == "inline" and _is_heading(tokens[index - 1].markup, token.content):
            title = " ".join(text for text, _ in _plain_lines(token.content))
            yield Block("heading", title, int(tokens[index - 1].tag[1]))
        elif token.content:
            yield from _paragraph(token.content, depth, item)
            item = False


@cache
def _parser() -> "MarkdownIt":
    """It leaves a paragraph's text unparsed, as most have no markup and that pass is the slow one."""
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).disable(["inline", "text_join"])


def _is_code(kind: str, content: str) -> bool:
    """People indent sentences too."""
    return kind == "code_block" and (
        not _SENTENCES.fullmatch(content.strip()) or bool(_OUTPUT.match(content.strip()))
    )


def _is_heading(markup: str, content: str) -> bool:
    """A rule right below a paragraph was not meant to underline it."""
    is_underlined = markup in ("=", "-") and "\n" not in content and not content.endswith((".", "。"))
    return markup.startswith("#") or is_underlined


def _paragraph(content: str, depth: int, item: bool) -> Iterator[Block]:
    unticked, refers = False, item and bool(_LINK.fullmatch(content))
    for number, (text, bold) in enumerate(_plain_lines(content)):
        if bullet := _BULLET.match(text):
            text, item, unticked = text[bullet.end() :], True, False
        if box := _BOX.match(text):
            text, item, unticked = text[box.end() :], True, box[1] == " " or box[2] == "☐"
        if _OUTPUT.match(text):
            yield Block("output", text, depth)
        elif text:
            yield Block("prose", text, depth, not number, item, bold, unticked, refers=refers)
        item = False


def _plain_lines(content: str) -> list[tuple[str, str]]:
    """Each line's text, and the bold text that it begins with."""
    if not _MARKUP.search(content):
        return [(" ".join(line.split()), "") for line in content.split("\n") if line.strip()]
    parser = _parser()
    lines: list[list[str]] = [[]]
    bold: dict[int, str] = {}
    struck, leads = False, False
    for token in parser.inline.parse(content, parser, {}, []):
        tag = _TAG.match(token.content) if token.type == "html_inline" else None
        name = tag[2].lower() if tag else token.tag
        if name in _STRIKING:
            struck = not tag[1] if tag else token.nesting > 0
        elif token.type in ("softbreak", "hardbreak") or name in _BREAKING:
            lines.append([])
        elif token.type == "strong_open":
            leads = not any(lines[-1])
        elif token.type == "strong_close" and leads:
            bold[len(lines) - 1] = " ".join("".join(lines[-1]).split())
        elif tag and not _LAYOUT.fullmatch(name) and not struck:
            lines[-1].append(token.content)
        elif token.type in ("text", "text_special", "code_inline") and not struck:
            lines[-1].append(token.content.replace("**", "") if token.type == "text" else token.content)
    texts = (" ".join("".join(parts).split()) for parts in lines)
    return [(text, bold.get(number, "")) for number, text in enumerate(texts) if text]
