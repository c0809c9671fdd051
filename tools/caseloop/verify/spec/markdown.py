"""The parts of a Markdown spec: its front matter, its title and its table of criteria."""

import re
from collections.abc import Iterator, Sequence

import msgspec
from markdown_it import MarkdownIt
from markdown_it.token import Token

from caseloop.errors import InputError
from caseloop.text.width import narrow

_FRONT_MATTER = re.compile(r"\s*(---[ \t]*\n.*?^)(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
_SECTION = "acceptance criteria"
# Any other column, such as a status, is the author's own.
_COLUMNS = {"verify method": "verify", "verification": "verify", "criteria": "criterion", "ac": "id"}
_COLUMNS |= {name: name for name in ("id", "criterion", "verify", "accept", "artifact", "visual", "deps")}


class Document(msgspec.Struct, frozen=True):
    """Each of `criteria` has the keys that a YAML spec would give it."""

    front_matter: str
    title: str
    criteria: tuple[dict[str, str], ...]


def read_markdown(text: str, source: str) -> Document:
    text = text.replace("\u00a0", " ")  # as pasted from a web page
    front = _FRONT_MATTER.match(text)
    if front:  # blanked, so that the lines keep their numbers
        text = "\n" * front[0].count("\n") + text[front.end() :]
    tokens = MarkdownIt("commonmark").enable("table").parse(text)
    title, level, lines = "", "", text.split("\n")
    criteria: list[dict[str, str]] = []
    for index, token in enumerate(tokens):
        if token.type == "heading_open":
            heading = _plain(tokens[index + 1])
            title = title or (heading if token.tag == "h1" else "")
            if _words(heading) == _SECTION:
                level = token.tag
            elif token.tag <= level:
                level = ""
        elif token.type == "table_open" and level:
            criteria += _rows(tokens[index:], lines, source)
    return Document(front[1] if front else "", title, tuple(criteria))


def _rows(tokens: Sequence[Token], lines: Sequence[str], source: str) -> Iterator[dict[str, str]]:
    keys: list[str | None] = []
    cells: list[Token] = []
    line = 0
    for token in tokens:
        if token.type == "table_close":
            return
        if token.type == "tr_open" and token.map:
            cells, line = [], token.map[0]
        elif token.type == "inline":
            cells.append(token)
        elif token.type == "tr_close" and not keys:
            keys = [_COLUMNS.get(_words(_plain(cell))) for cell in cells]
        elif token.type == "tr_close" and any(cell.content for cell in cells):
            # The parser drops the cells that have no column, which would cut a command short.
            if len(re.split(r"(?<!\\)\|", lines[line].strip().strip("|"))) > len(keys):
                raise InputError(
                    f'{source}: line {line + 1} has too many cells. Write a "|" in a cell as "\\|".'
                )
            yield {key: _cell(key, cell) for key, cell in zip(keys, cells, strict=True) if key}


def _cell(key: str, cell: Token) -> str:
    """A command is the cell's one code span, or else the whole cell as typed."""
    if key not in ("verify", "accept"):
        return _plain(cell)
    spans = [child.content for child in cell.children or () if child.type == "code_inline"]
    return spans[0] if len(spans) == 1 else cell.content


def _plain(inline: Token) -> str:
    return "".join(child.content for child in inline.children or ()).strip()


def _words(text: str) -> str:
    return " ".join(re.findall("[a-z]+", narrow(text).lower()))
