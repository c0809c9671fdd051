"""The parts of a Markdown spec: its front matter, title, root cause, criteria and traceability matrix."""

import re
from collections.abc import Iterator, Sequence

import msgspec
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode as Node

from caseloop.errors import InputError
from caseloop.text.width import narrow
from caseloop.verify.spec.bullets import ID, read_bullet

CELL_EDGE = re.compile(r"(?<!\\)\|")

_FRONT_MATTER = re.compile(r"\s*(---[ \t]*\n.*?^)(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
_SECTIONS = {
    "criteria": re.compile("acceptance criteri.*|criteria|验收标准|驗收標準"),
    "matrix": re.compile("(?:ac |requirements? )?traceability(?: matrix.*)?|追溯矩阵|追溯矩陣"),
    "root cause": re.compile("root cause|根本原因|根因"),
}
# Any other column is the author's own.
_COLUMNS = {
    heading: key
    for key, headings in {
        "id": "id|ac|ac id|编号|編號",
        "criterion": "criterion|criteria|acceptance criterion|标准|標準",
        "verify": "verify|verify method|verification|verification method|verified by|验证方法|驗證方法",
        "tasks": "task|tasks|task s|task ids|任务|任務",
        "status": "status|状态|狀態",
        "evidence": "evidence|证据|證據",
        **{name: name for name in ("accept", "artifact", "visual", "deps")},
    }.items()
    for heading in headings.split("|")
}
_OF_A_MATRIX = ("tasks", "status", "evidence")
_PARSER = MarkdownIt("commonmark").enable("table")


class Table(msgspec.Struct, frozen=True):
    """`keys` has one for each column, None for the author's own. `rows` are by line, counted from 0.

    `is_plain` unless it is within a list or a quotation. `is_matrix` unless its rows state the criteria.
    """

    keys: tuple[str | None, ...]
    rows: dict[int, dict[str, str]]
    end: int
    is_plain: bool
    is_matrix: bool


class Document(msgspec.Struct, frozen=True):
    """Each of `criteria` has the keys that a YAML spec would give it. `tables` state or trace them."""

    front_matter: str
    title: str
    root_cause: str
    criteria: tuple[dict[str, str], ...]
    tables: tuple[Table, ...]


def read_markdown(text: str, source: str) -> Document:
    text = text.replace("\u00a0", " ")  # as pasted from a web page
    front = _FRONT_MATTER.match(text)
    if front:  # blanked, so that the lines keep their numbers
        text = "\n" * front[0].count("\n") + text[front.end() :]
    lines, blocks = text.split("\n"), list(_sections(Node(_PARSER.parse(text))))
    has_section = any(section == "criteria" for section, _ in blocks)
    bullets: list[dict[str, str]] = []
    tables = []
    for section, block in blocks:
        is_wanted = section == "criteria" or not (has_section or section)
        for node in block.walk() if is_wanted or section == "matrix" else ():
            if node.type == "table" and (section or ID.search(" ".join(lines[slice(*_span(node))]))):
                tables.append(_table(node, section, lines, source, is_plain=node is block))
        if is_wanted:
            bullets += (each for each in _bullets(block) if section or "id" in each)
    stated = (row for table in tables if not table.is_matrix for row in table.rows.values())
    rows = [{key: cell for key, cell in row.items() if key not in _OF_A_MATRIX} for row in stated]
    return Document(
        front_matter=front[1] if front else "",
        title=_title(blocks),
        root_cause="\n".join(
            _plain(node)
            for section, block in blocks
            for node in block.walk()
            if section == "root cause" and node.type == "inline" and block.type != "heading"
        ),
        criteria=tuple(_chosen(rows, bullets)),
        tables=tuple(tables),
    )


def _sections(root: Node) -> Iterator[tuple[str, Node]]:
    """Yield each block, with the kind of the nearest known heading that it is under."""
    headings: list[tuple[str, str]] = []
    for block in root.children:
        if block.type == "heading":
            words = _words(_plain(block.children[0]))
            kind = next((kind for kind, pattern in _SECTIONS.items() if pattern.fullmatch(words)), "")
            headings = [each for each in headings if each[0] < block.tag] + [(block.tag, kind)]
        yield next((kind for _, kind in reversed(headings) if kind), ""), block


def _title(blocks: Sequence[tuple[str, Node]]) -> str:
    """Return the first heading of the top level, or else an opening heading or paragraph."""
    own = [block for section, block in blocks if not section]
    opening = [block for block in own[:1] if block.type in ("heading", "paragraph")]
    titles = [block for block in own if block.tag == "h1"] + opening
    return _plain(titles[0].children[0]) if titles else ""


def _chosen(rows: list[dict[str, str]], bullets: list[dict[str, str]]) -> list[dict[str, str]]:
    """Return the criteria. Beside a table, a bullet is a remark unless it has a new id or a verify method."""
    if not rows and not any("id" in each for each in bullets):
        return [{"id": f"AC-{number}"} | each for number, each in enumerate(bullets, 1)]
    known = {"", *(row.get("id") for row in rows)}
    return rows + [
        each for each in bullets if not rows or each.get("id", "") not in known or "verify" in each
    ]


def _bullets(block: Node) -> Iterator[dict[str, str]]:
    """Yield the criteria of a list, or of those lines of a paragraph that start with an id."""
    if block.type == "paragraph":
        texts = re.split(rf"\n(?=\W*{ID.pattern})", block.children[0].content)
    else:
        items = block.children if block.type.endswith("_list") else []
        joined = ("\n".join(each.content for each in item.walk() if each.type == "inline") for item in items)
        texts = [text for item in joined for text in re.split(rf"\n(?=\W*{ID.pattern})", item) if text]
    for entry in map(read_bullet, texts):
        if "id" in entry or block.type != "paragraph":
            yield entry | {"criterion": _plain(Node(_PARSER.parseInline(entry["criterion"])).children[0])}


def _table(table: Node, section: str, lines: Sequence[str], source: str, *, is_plain: bool) -> Table:
    header, *body = (row for part in table.children for row in part.children)
    keys = [_COLUMNS.get(_words(_plain(cell.children[0]))) for cell in header.children]
    if "id" not in keys and body and ID.fullmatch(_plain(body[0].children[0].children[0])):
        keys[0] = "id"
    rows = {}
    for row in body:
        line, cells = _span(row)[0], [cell.children[0] for cell in row.children]
        # The parser drops the cells that have no column, which would cut a command short.
        if len(CELL_EDGE.split(lines[line].strip().lstrip("> ").strip("|"))) > len(keys):
            raise InputError(f'{source}: line {line + 1} has too many cells. Write a "|" in a cell as "\\|".')
        if any(cell.content for cell in cells):
            rows[line] = {key: _cell(key, cell) for key, cell in zip(keys, cells, strict=True) if key}
    is_matrix = section == "matrix" or ("criterion" not in keys and "status" in keys)
    return Table(tuple(keys), rows, _span(table)[1], is_plain, is_matrix)


def _cell(key: str, cell: Node) -> str:
    """Return a cell's text. A command is its one code span, or else the whole cell as typed."""
    if key not in ("verify", "accept"):
        return _plain(cell)
    spans = [child.content for child in cell.walk() if child.type == "code_inline"]
    return spans[0] if len(spans) == 1 else cell.content


def _span(node: Node) -> tuple[int, int]:
    return node.map or (0, 0)


def _plain(inline: Node) -> str:
    leaves = (each for each in inline.walk(include_self=False) if each.token and not each.children)
    return "".join(" " if each.type.endswith("break") else each.content for each in leaves).strip()


def _words(text: str) -> str:
    return " ".join(re.findall("[a-z\u3400-\u9fff]+", narrow(text).lower()))
