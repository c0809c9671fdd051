"""Markdown as lines of plain text. Comments and struck text go; boxes and pasted output are marked."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from caseloop.documents.inline import markdown_parser, plain_lines

_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
_BOX = re.compile(r"(?:\[([ xX])\]|([☐☑☒✅]))\s*")
_BULLET = re.compile(r"[•●▪◦–]\s*|\d{1,2}、")  # as word processors and PDFs leave them
_LINK = re.compile(r"\[[^\n]*\]\([^\s]*\)")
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
    tokens = markdown_parser().parse(_COLOUR.sub("", markdown))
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
            cells.append(" ".join(text for text, _ in plain_lines(token.content)))
        elif token.type == "inline" and _is_heading(tokens[index - 1].markup, token.content):
            title = " ".join(text for text, _ in plain_lines(token.content))
            yield Block("heading", title, int(tokens[index - 1].tag[1]))
        elif token.content:
            yield from _paragraph(token.content, depth, item)
            item = False


def _is_code(kind: str, content: str) -> bool:
    """Return whether an indented block is code, and not a sentence that someone indented."""
    return kind == "code_block" and (
        not _SENTENCES.fullmatch(content.strip()) or bool(_OUTPUT.match(content.strip()))
    )


def _is_heading(markup: str, content: str) -> bool:
    """Return whether this is a heading, and not a paragraph with a rule right below it."""
    is_underlined = markup in ("=", "-") and "\n" not in content and not content.endswith((".", "。"))
    return markup.startswith("#") or is_underlined


def _paragraph(content: str, depth: int, item: bool) -> Iterator[Block]:
    unticked, refers = False, item and bool(_LINK.fullmatch(content))
    for number, (text, bold) in enumerate(plain_lines(content)):
        if bullet := _BULLET.match(text):
            text, item, unticked = text[bullet.end() :], True, False
        if box := _BOX.match(text):
            text, item, unticked = text[box.end() :], True, box[1] == " " or box[2] == "☐"
        if _OUTPUT.match(text):
            yield Block("output", text, depth)
        elif text:
            yield Block("prose", text, depth, not number, item, bold, unticked, refers=refers)
        item = False
