"""Templates. Every value is escaped, and a page's policy forbids it the network and any other script.

A page extends `base.html`, which has the blocks `title`, `policy` (more directives), `style` and `main`.
`style.css` is the style of all pages, and `parts.html` has the macros that they share.
"""

import base64
import hashlib
import re
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import minijinja

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_FOLDER = Path(__file__).with_name("templates")
# Invisible, or able to turn the text around them backwards.
_CONTROL = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_ESCAPE = re.compile(r"\\+[<`\]#>]")
_LONGEST_DOCUMENT = 60_000  # characters


def render_page(template: str, folder: Path = _FOLDER, script: str = "page.js", /, **values: object) -> bytes:
    """Return a page. Its templates and `script` are looked for in `folder`, then among the shared ones."""

    def read(name: str) -> str:
        return ((folder if (folder / name).is_file() else _FOLDER) / name).read_text(encoding="utf-8")

    environment = minijinja.Environment(
        loader=read,
        filters={"markdown": _markdown, "write_up": _write_up, "number": _number},
        undefined_behavior="strict",
        trim_blocks=True,
        lstrip_blocks=True,
    )
    code = read(script)
    checksum = base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()
    page = environment.render_template(template, script=minijinja.safe(code), checksum=checksum, **values)
    return _CONTROL.sub("\ufffd", page).encode(errors="replace")


def _number(value: float, style: str = ",") -> str:
    return format(value, style)


def _write_up(text: str) -> str:
    from caseloop.html.write_up import write_up_html

    return write_up_html(_beginning(text))


def _markdown(text: str) -> str:
    """Render Markdown that caseloop wrote, which has a backslash before users' markup."""
    return minijinja.safe(_parser().render(_beginning(text)))


def _beginning(text: str) -> str:
    return text[:_LONGEST_DOCUMENT] + "\n\n… The rest is in the run's folder." * (
        len(text) > _LONGEST_DOCUMENT
    )


@cache
def _parser() -> "MarkdownIt":
    """Return a parser of blocks, code and bold only, so that `__init__` and `a*b*c` stay as typed."""
    from markdown_it import MarkdownIt
    from markdown_it.rules_inline import StateInline, emphasis, escape

    def bold(state: StateInline, silent: bool) -> bool:
        before, after = state.src[state.pos - 1 : state.pos], state.src[state.pos + 2 : state.pos + 3]
        is_pair = state.src.startswith("**", state.pos) and not {before, after} & {"*", "/"}
        is_power = (before + after).isascii() and before.isalnum() and after.isalnum()
        return is_pair and not is_power and emphasis.tokenize(state, silent)

    def unescape(state: StateInline, silent: bool) -> bool:
        return bool(_ESCAPE.match(state.src, state.pos)) and escape(state, silent)

    rules = ["heading", "list", "fence", "blockquote", "table", "backticks", "emphasis", "escape", "newline"]
    parser = MarkdownIt("zero", {"breaks": True}).enable(rules)
    parser.inline.ruler.at("emphasis", bold)
    parser.inline.ruler.at("escape", unescape)
    return parser
