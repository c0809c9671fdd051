"""A paragraph of Markdown as plain lines.

Only what is plainly markup goes. People paste commands without fencing them, and someone will paste them
back, so a sign that may be part of a command, a path or a name stays as it was written.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING

from caseloop.text.lexicon import NEGATORS, STOP_WORDS

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_MARKUP = re.compile(r"[*`<\[\\&~]|(?<!\w)_")
_TAG = re.compile(r"<(/?)([a-zA-Z][a-zA-Z0-9]*)")
_STRIKING = frozenset({"s", "del", "strike"})
_BREAKING = frozenset({"br", "p", "div", "li", "tr", "summary", *(f"h{level}" for level in range(1, 7))})
# Any other tag is text: logs and templates write "<none>" and "<host>".
_LAYOUT = re.compile(
    r"[abiu]|span|t[dh]|table|tbody|thead|strong|em|code|[uo]l|img|details|su[bp]|font|hr|kbd"
)
# A word with a backslash that escapes nothing, such as a Windows path, was not written with escapes in mind.
_UNESCAPED_WORD = re.compile(r"(?P<code>`[^`\n]*`)|(?<![^\s(\"'])(?:[^\s\\`]|\\\W|\\_)*+\\[^\W_][^\s`]*")
# CommonMark leaves "**Cause:**wear" unparsed, as the mark stands between a colon and a letter.
_TIGHT_LABEL = re.compile(r"^(\*\*[^*\n]{1,40}[:：]\s?\*\*)(?=\w)", re.MULTILINE)
_LOOSE_LABEL = re.compile(r"^\*\*([^*\n]{1,40}?) +\*\*", re.MULTILINE)
_INSIDE_A_WORD = re.compile(r"[A-Za-z0-9/\\.=$_-]$")
_GOES_ON_AS_A_WORD = re.compile(r"\.?[A-Za-z0-9/\\_]|\(")


@cache
def markdown_parser() -> "MarkdownIt":
    """Return a parser that leaves each paragraph's text unparsed: most have no markup, and that is slow."""
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).disable(["inline", "text_join"])


def plain_lines(content: str) -> list[tuple[str, str]]:
    """Return each line's text, and the bold text that it begins with."""
    if not _MARKUP.search(content):
        return [(" ".join(line.split()), "") for line in content.split("\n") if line.strip()]
    parser = markdown_parser()
    tokens = parser.inline.parse(prepared(content), parser, {}, [])
    literal = set(literal_marks(tokens))
    lines: list[list[str]] = [[]]
    bold: dict[int, str] = {}
    struck, leads = False, False
    for place, token in enumerate(tokens):
        tag = _TAG.match(token.content) if token.type == "html_inline" else None
        name = tag[2].lower() if tag else token.tag
        if place in literal:
            lines[-1].append("" if struck else token.markup)
        elif name in _STRIKING:
            struck = not tag[1] if tag else token.nesting > 0
        elif token.type in ("softbreak", "hardbreak") or name in _BREAKING:
            lines.append([])
        elif token.type == "strong_open":
            leads = not any(lines[-1])
        elif token.type == "strong_close" and leads:
            bold[len(lines) - 1] = " ".join("".join(lines[-1]).split())
        elif not struck and (
            token.type in ("text", "text_special", "code_inline") or (tag and not _LAYOUT.fullmatch(name))
        ):
            lines[-1].append(token.content)
    texts = (" ".join("".join(parts).split()) for parts in lines)
    return [(text, bold.get(number, "")) for number, text in enumerate(texts) if text]


def prepared(content: str) -> str:
    """Return a paragraph in which CommonMark finds the labels that were meant, and keeps paths whole."""
    if "**" in content:
        content = _TIGHT_LABEL.sub(r"\1 ", _LOOSE_LABEL.sub(r"**\1** ", content))
    if "\\" in content:
        content = _UNESCAPED_WORD.sub(lambda word: word["code"] or word[0].replace("\\", "\\\\"), content)
    return content


def literal_marks(tokens: Sequence["Token"]) -> Iterator[int]:
    """Yield the places of the marks that CommonMark takes for emphasis, but that may be globs or names."""
    opened = []
    for place, token in enumerate(tokens):
        if token.type in ("em_open", "strong_open"):
            opened.append(place)
        elif token.type in ("em_close", "strong_close") and not _is_emphasis(tokens, opened[-1], place):
            yield from (opened.pop(), place)
        elif token.type in ("em_close", "strong_close"):
            opened.pop()


def _is_emphasis(tokens: Sequence["Token"], start: int, end: int) -> bool:
    """Tell whether marks stand apart from other words. One word in `*` or `_` may be a glob or a name."""
    before, inner, after = (
        "".join(token.content for token in part)
        for part in (tokens[max(start - 1, 0) : start], tokens[start:end], tokens[end + 1 : end + 2])
    )
    mark = tokens[start].markup
    if _INSIDE_A_WORD.search(before) or inner.startswith(("/", ".", "\\")):
        return False
    if mark == "**":
        return not after.startswith(("/", "\\"))
    is_label = not before and inner[:1].isupper()
    follows_prose = before.lower().rstrip().rpartition(" ")[2] in STOP_WORDS | NEGATORS
    is_stressed = inner.isalpha() and (mark == "_" or (mark == "*" and follows_prose))
    return not _GOES_ON_AS_A_WORD.match(after) and (
        " " in inner or is_label or is_stressed or not inner.isascii()
    )
