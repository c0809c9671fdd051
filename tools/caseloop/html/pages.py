"""Templates. Every value is escaped, and a page's policy forbids it the network and any other script."""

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
_LONGEST_DOCUMENT = 60_000  # characters


def render_page(template: str, **values: object) -> bytes:
    environment = minijinja.Environment(
        loader=_read,
        filters={"markdown": _markdown, "number": _number},
        undefined_behavior="strict",
        trim_blocks=True,
        lstrip_blocks=True,
    )
    script = _read("search.js")
    checksum = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    page = environment.render_template(template, script=minijinja.safe(script), checksum=checksum, **values)
    return _CONTROL.sub("\ufffd", page).encode(errors="replace")


def _read(name: str) -> str:
    return (_FOLDER / name).read_text(encoding="utf-8")


def _number(value: float, style: str = ",") -> str:
    return format(value, style)


def _markdown(text: str) -> str:
    cut = "\n\n… The rest is in the run's folder." * (len(text) > _LONGEST_DOCUMENT)
    return minijinja.safe(_parser().render(text[:_LONGEST_DOCUMENT] + cut))


@cache
def _parser() -> "MarkdownIt":
    """Structure only. HTML, links and images in a report stay the text that they were typed as."""
    from markdown_it import MarkdownIt

    rules = ["heading", "list", "fence", "blockquote", "table", "backticks", "emphasis", "escape", "newline"]
    return MarkdownIt("zero", {"breaks": True}).enable(rules)
