"""Callouts, the titled boxes of wikis and site generators. A title becomes a heading, and a body prose."""

import re
from functools import cache
from textwrap import dedent
from typing import TYPE_CHECKING

from caseloop.documents.titles import names_section
from caseloop.documents.vocabulary import folded, lists

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

# Unicode keeps these two characters for a program's own use. They mark a box's start and end.
OPEN, CLOSE = "\ufdd0", "\ufdd1"

_DEEPEST = 8  # boxes within boxes
_SIGN = re.compile(r"^[ \t]*(?:!!!|\?\?\?|:::|> ?\\?\[!|`{3,}\{)", re.MULTILINE)
_DIRECTIVE = re.compile(
    r"(?:\{\.?(?:callout-)?)?(?P<kind>[\w-]*)(?:[^{}\n]*?title=[\"'](?P<stated>[^\"']*)[\"'])?(?:[^{}\n]*\})??"
    r"(?:\[(?P<bracketed>.*)\](?:\{.*\})?|(?<=\})\s*(?P<argument>.*)| +(?P<spaced>[^{}]*)|)"
)
_QUOTED = re.compile(r"\s*> ?\\?\[!(?P<kind>[\w -]+)(?:\|[^\]]*)?\\?\][+-]? *(?P<title>.*)")
_NO_PROSE = re.compile(rf"[#{OPEN}{CLOSE}]|\[[^\]\n]+\]:|\Z")
_PARTS = re.compile(
    r"^[ \t]*(?P<fence>`{3,}|~{3,})(?s:.*?)(?:^[ \t]*(?P=fence)|\Z)"
    rf"|^(?P<heading>#{{1,6}} .*)|^[ \t]*{OPEN}(?P<title>.*)|^[ \t]*(?P<close>{CLOSE})\s*",
    re.MULTILINE,
)


def is_title(text: str) -> bool:
    """Tell whether a box's title says more than its kind, as "Note" does not."""
    return folded(text) not in ("", *lists("callouts")["kinds"])


def without_callouts(markdown: str) -> str:
    """Rewrite the callouts of MkDocs, Docusaurus, Obsidian, GitHub, Quarto and MyST, and nothing else."""
    return with_headings(_marked(markdown, _DEEPEST))


def with_headings(markdown: str) -> str:
    """Turn each marked box into a subsection. Text after a box gets its section's heading again."""
    if OPEN not in markdown:
        return markdown
    headings = ["# "]

    def rewritten(part: re.Match[str]) -> str:
        level = len(headings[-1].partition(" ")[0])
        if part["heading"]:
            headings[-1] = part["heading"]
        elif part["title"] is not None:
            headings.append(f"{'#' * min(level + 1, 6)} {part['title'].strip()}")
            return headings[-1]
        elif part["close"]:
            headings[:] = headings[:-1] or headings
            if _NO_PROSE.match(markdown, part.end()):
                return ""
            is_section = headings[-1].startswith("##") or names_section(headings[-1])
            return f"{headings[-1] if is_section else '---'}\n\n"
        return part[0]

    return _PARTS.sub(rewritten, markdown).replace(OPEN, "").replace(CLOSE, "")


def _marked(markdown: str, depth: int) -> str:
    if not depth or not _SIGN.search(markdown):
        return markdown
    lines, parts, done = markdown.split("\n"), [], 0
    for token in _parser().parse(markdown):
        if token.map and token.map[0] >= done and (box := _box(token, lines[token.map[0] : token.map[1]])):
            kind, title, body = box
            title = title.strip() or (kind.replace("-", " ").capitalize() if names_section(kind) else "")
            body = _marked(body, depth - 1).strip("\n")
            if not is_title(title):
                inner = [body]
            elif not body.strip() or title.endswith((".", "。")):
                inner = [title, "", body]
            else:
                inner = [OPEN + title, "", body, "", CLOSE]
            parts += [*lines[done : token.map[0]], "", *inner, ""]
            done = token.map[1]
    return "\n".join([*parts, *lines[done:]])


def _box(token: "Token", lines: list[str]) -> tuple[str, str, str] | None:
    """Return the kind, the title and the body of the callout that a token opens, if it opens one."""
    if token.type == "admonition_open" and ("".join(lines[1:]).strip() or '"' in token.info):
        return token.meta["tag"], token.content * (" " in token.info.strip()), dedent("\n".join(lines[1:]))
    if token.type == "blockquote_open" and (quoted := _QUOTED.fullmatch(lines[0])):
        body = "\n".join(re.sub(r"^\s*> ?", "", line) for line in lines[1:])
        return quoted["kind"], quoted["title"], body
    found = _DIRECTIVE.fullmatch(token.info.strip()[:300]) if token.type in ("colon_fence", "fence") else None
    if not found:
        return None
    is_box = token.info.startswith("{") and found["kind"] in (
        "admonition",
        "dropdown",
        *lists("callouts")["kinds"],
    )
    if token.type == "fence" and not is_box:
        return None
    title = found["stated"] or found["bracketed"] or found["argument"] or found["spaced"] or ""
    return found["kind"], title, re.sub(r"\A(?::[\w-]+:.*\n)+", "", token.content)  # less MyST's options


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt
    from mdit_py_plugins.admon import admon_plugin
    from mdit_py_plugins.colon_fence import colon_fence_plugin

    return MarkdownIt("commonmark").use(admon_plugin).use(colon_fence_plugin).disable(["inline", "text_join"])
