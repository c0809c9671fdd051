"""MediaWiki's markup, as Markdown."""

import re
from collections.abc import Iterator

import mwparserfromhell
from mwparserfromhell import nodes
from mwparserfromhell.wikicode import Wikicode

from caseloop.documents.document import Document
from caseloop.documents.markdown import escaped

_ITEM = "\ufdd2"  # a character that is kept for a program's own use, here to mark a list's signs
_MARKS = {"b": "**", "strong": "**", "s": "~~", "del": "~~", "strike": "~~"}
_UNSEEN_TAGS = ("ref", "references", "gallery", "includeonly", "templatedata")
_UNSEEN_LINK = re.compile(
    r"\s*(?:file|image|category|datei|kategorie|fichier|ファイル|文件|分类):", re.IGNORECASE
)
_SETTINGS = re.compile(r"type|class|style|icon|image|colou?r|width|align|small|date|reason")
_PROSE = ("text", "content", "message", "msg")


def read_mediawiki(text: str, _source: str = "") -> Document:
    """Return a wiki page. A template cannot be expanded, so it gives the values that were filled in."""
    markdown = _markdown(mwparserfromhell.parse(re.sub(r"__[A-Z]+__", "", text)))
    markdown = re.sub(rf"^((?:{_ITEM}.)+) *(.*)", _item, markdown, flags=re.MULTILINE)
    markdown = re.sub(rf"{_ITEM}(.)", r"\1", markdown)
    return Document(re.sub(r"\n{3,}", "\n\n", markdown).strip())


def _markdown(code: Wikicode | None) -> str:
    return "".join(map(_node, code.nodes)) if code else ""


def _node(node: nodes.Node) -> str:
    match node:
        case nodes.Text():
            return re.sub(r"\n (?=\S)", "\n    ", escaped(str(node)))  # a space sets a line as code
        case nodes.HTMLEntity():
            return escaped(node.normalize())
        case nodes.Heading():
            return f"\n{'#' * node.level} {_markdown(node.title).strip()}\n"
        case nodes.Wikilink() if not _UNSEEN_LINK.match(str(node.title)):
            return _markdown(node.text or node.title).lstrip(":")
        case nodes.ExternalLink():
            return f"[{_markdown(node.title).strip()}]({node.url})" if node.title else str(node.url)
        case nodes.Template():
            return "".join(_template(node))
        case nodes.Tag():
            return _tag(node, str(node.tag).lower())
    return ""


def _template(template: nodes.Template) -> Iterator[str]:
    name = str(template.name).strip()
    if name.lower() in ("done", "not done"):
        yield f"({name.lower()})"
    for parameter in template.params:
        label, value = str(parameter.name).strip().replace("_", " "), _markdown(parameter.value).strip()
        if not value or (_SETTINGS.fullmatch(label) and (label != "date" or len(template.params) < 3)):
            continue
        if label.isdigit() or label in _PROSE:
            yield " " * (parameter is not template.params[0]) + value
        else:
            yield f"\n\n**{label.capitalize()}:** {value}\n\n"


def _tag(tag: nodes.Tag, name: str) -> str:
    if tag.wiki_markup and name in ("li", "dt", "dd"):
        return _ITEM + tag.wiki_markup
    if name in ("pre", "syntaxhighlight", "source") and not tag.has("inline"):
        return "\n````\n" + str(tag.contents).strip("\n") + "\n````\n"
    if name in ("code", "tt", "kbd", "syntaxhighlight", "source"):
        return f"`{re.sub('</?nowiki>', '', str(tag.contents))}`"
    if name == "table":
        return _table(tag)
    if name in ("br", "hr"):
        return "\n"
    inner = "" if name in _UNSEEN_TAGS else _markdown(tag.contents)
    mark = _MARKS.get(name, "") if inner.strip() else ""
    return inner.replace(inner.strip(), f"{mark}{inner.strip()}{mark}", 1) if mark else inner


def _table(table: nodes.Tag) -> str:
    """Return a table in Markdown, or labelled lines if each row is a label and its value."""
    groups = [table, *(tag for tag in table.contents.filter_tags(recursive=False) if tag.tag == "tr")]
    cells = (
        [tag for tag in row.contents.filter_tags(recursive=False) if tag.tag in ("th", "td")]
        for row in groups
    )
    rows = list(filter(None, ([cell for cell in row if not str(cell).startswith("|+")] for row in cells)))
    texts = [[" ".join(_markdown(cell.contents).split()).replace("|", r"\|") for cell in row] for row in rows]
    if all([str(cell.tag) for cell in row] == ["th", "td"] for row in rows):
        return "".join(f"\n\n**{label.strip('*:')}:** {value}\n\n" for label, value in texts)
    width = max(map(len, texts))
    lines = ["| " + " | ".join(row + [""] * (width - len(row))) + " |" for row in texts]
    return "\n\n" + "\n".join([lines[0], "|" + " --- |" * width, *lines[1:]]) + "\n\n"


def _item(found: re.Match[str]) -> str:
    *outer, sign = list(found[1].replace(_ITEM, ""))
    if sign == ";":
        term, _, meaning = found[2].partition(f"{_ITEM}:")
        return f"\n**{term.strip().rstrip(':')}:** {meaning.strip()}"
    return (
        "    " * len([each for each in outer if each in "*#"])
        + {"*": "- ", "#": "1. "}.get(sign, "")
        + found[2]
    )
