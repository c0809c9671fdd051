"""reStructuredText, with Sphinx's additions, by way of HTML. No other file is ever included."""

import re
from typing import Any

from docutils import nodes
from docutils.core import publish_doctree, publish_from_doctree
from docutils.parsers.rst import Directive, directives, roles

from caseloop.documents.document import Document
from caseloop.documents.html import read_html

_SETTINGS = {
    "_disable_config": True,
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "report_level": 5,
    "halt_level": 5,
    "doctitle_xform": False,
    "docinfo_xform": False,
    "initial_header_level": 1,
    "syntax_highlight": "none",
    "embed_stylesheet": False,
    "line_length_limit": 100_000,  # which also bounds what a substitution may grow to
    "output_encoding": "unicode",
    "traceback": True,
}
_CODE = ("code-block", "sourcecode", "code", "mermaid", "graphviz", "uml", "math")
_UNSEEN = (
    "toctree",
    "index",
    "highlight",
    "literalinclude",
    "include",
    "raw",
    "meta",
    "contents",
    "sectionauthor",
    "todo",
)
_TITLED = ("dropdown", "card", "tab", "tab-item", "collapse")
_OWN = frozenset(directives._directive_registry) | {"class"}  # type: ignore[attr-defined]
_ERROR = 3


class _Foreign(Directive):
    """Stands in for a directive of Sphinx or of its extensions, whose content is code, prose or nothing."""

    has_content = True

    def run(self) -> list[nodes.Node]:
        name, content = self.name.lower(), self.content
        argument = self.block_text.partition("\n")[0].partition("::")[2].strip()
        takes_argument = name in (*_CODE, *_TITLED, "only", "post", "versionadded", "versionchanged")
        content = content[bool(argument and takes_argument) :]
        while content and re.match(r":[\w-]+:(?: |$)", content[0]):
            content = content[1:]
        if name in _UNSEEN:
            return []
        if name in _CODE:
            return [nodes.literal_block(text="\n".join(content).strip("\n"))]
        box = nodes.admonition("", nodes.title(text=argument)) if name in _TITLED else nodes.container()
        self.state.nested_parse(content, self.content_offset, box)
        return [box]


def read_rst(text: str, source: str) -> Document:
    """Return a reStructuredText document, without its comments."""
    for name in set(map(str.lower, re.findall(r"^[ \t]*\.\. +([\w:-]+)::", text, re.MULTILINE))):
        if name not in _OWN or name in (*_CODE, *_UNSEEN):
            directives.register_directive(name, _Foreign)
    for name in set(re.findall(r"(?<![\w:]):([\w:-]{1,40}):`", text)):
        roles.register_local_role(name, _role)  # type: ignore[arg-type]
    tree = publish_doctree(text, settings_overrides=_SETTINGS)
    for node in list(tree.findall(lambda each: isinstance(each, nodes.image | nodes.comment))):
        node.parent.remove(node)
    for message in list(tree.findall(nodes.system_message)):
        # A block that cannot be parsed, such as a ragged table, is kept as it was typed.
        typed = message.findall(nodes.literal_block) if message["level"] >= _ERROR else ()
        message.parent.replace(message, [block.deepcopy() for block in typed])
    page = publish_from_doctree(tree, writer="html5", settings_overrides=_SETTINGS)
    return read_html(re.sub("<title>.*?</title>", "", str(page), count=1), source)


def _role(name: str, raw: str, text: str, *_: Any, **__: Any) -> tuple[list[nodes.Node], list[nodes.Node]]:
    """Return a role's text. That of :ref:`the lock <locks>` is "the lock"."""
    shown = re.sub(r"(?<=\S)\s*[<(][^<>()]*[>)]$" if name == "abbr" else r"(?<=\S)\s+<[^<>]*>$", "", text)
    is_code = name in ("code", "literal", "command", "file", "samp", "kbd", "envvar", "option")
    return [nodes.literal(raw, text) if is_code else nodes.Text(shown.lstrip("~!"))], []
