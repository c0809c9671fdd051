"""Finding the sections of a write-up's Markdown that may hold action items."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, takewhile
from typing import Any, Literal, NamedTuple

from caseloop.documents.inline import markdown_parser
from caseloop.documents.vocabulary import folded
from caseloop.reader.action_facts import plain, status_in
from caseloop.reader.phrasing import is_instruction, is_only, mentions, pattern
from caseloop.text.sentences import split_sentences

LABEL_RANK = 7  # a label such as "**Next steps:**" is a heading below all others
_LONGEST_HEADING = 10  # words
_LONGEST_LEAD = 25  # words
LONGEST_LABEL = 5  # words
_LABEL = re.compile(
    r"\*\*([^*\n]{1,80}?)[:：]?\*\*[:：]?(.*)|([^:：\n]{1,60})[:：](?!//)(.*)|【(.{1,20})】(.*)", re.S
)
_REFERENCE = re.compile(r"\[([^\[\]\n]{1,200})\](?:\[([^\[\]\n]{0,200})\])?(?![(\[])")
_TYPED_BULLET = re.compile(
    r"^[ \t]*(?:[•●▪◦・]|[(（]?\d{1,2}[、）]|\(\d{1,2}\)|\d{1,2}\.(?=[^\0-\x7f]))\s*", re.M
)
TODO_LINE = re.compile(r"\W*(?:TODO|AI|(?i:action item|follow[- ]?up))\W{0,2}[:：]\W{0,2}\s+(\S.*)", re.S)


@dataclass
class Node:
    """A block of Markdown. A heading has a `rank`, a list's item `children`, and a table `rows`."""

    kind: Literal["heading", "paragraph", "item", "table"]
    text: str = ""
    rank: int = 0
    children: list["Node"] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)


class Section(NamedTuple):
    title: str
    nodes: list[Node]


def block_tree(markdown: str) -> list[Node]:
    env: dict[str, Any] = {}
    tokens = markdown_parser().parse(_TYPED_BULLET.sub("- ", markdown), env)
    targets = {name.lower(): each["href"] for name, each in env.get("references", {}).items()}

    def linked(found: re.Match[str]) -> str:
        target = targets.get((found[2] or found[1]).lower())
        return f"[{found[1]}]({target})" if target else found[0]

    stack, hanging = [Node("item")], list[bool]()
    for before, token in zip(tokens[-1:] + tokens, tokens, strict=False):
        siblings = stack[-1].children
        if token.type == "list_item_open":
            siblings.append(Node("item"))
            stack.append(siblings[-1])
        elif token.type == "list_item_close":
            stack.pop()
        elif token.type == "bullet_list_open":
            # Bullets that were not indented still belong to a numbered item that ends with a colon.
            hanging.append(before.type == "ordered_list_close" and siblings[-1].text.endswith((":", "：")))
            stack += siblings[-1:] * hanging[-1]
        elif token.type == "bullet_list_close" and hanging.pop():
            stack.pop()
        elif token.type == "table_open":
            siblings.append(Node("table"))
        elif token.type == "tr_open":
            siblings[-1].rows.append([])
        elif token.type == "inline":
            text = _REFERENCE.sub(linked, token.content) if targets else token.content
            if before.tag in ("th", "td"):
                siblings[-1].rows[-1].append(text)
            elif before.type == "heading_open":
                siblings.append(Node("heading", text, int(before.tag[1])))
            elif len(stack) > 1 and not stack[-1].text and not siblings:
                stack[-1].text = text
            else:
                siblings += _paragraphs(text)
    return stack[0].children


def _paragraphs(text: str) -> list[Node]:
    """Split text into paragraphs. A line that opens with a label starts one, even with no blank line."""
    nodes: list[Node] = []
    for line in text.split("\n"):
        if (
            not nodes
            or opening_label(Node("paragraph", line))[0]
            or _is_named(line, "actions", LONGEST_LABEL - 2)
        ):
            nodes.append(Node("paragraph", line))
        else:
            nodes[-1].text += f"\n{line}"
    return nodes


def opening_label(node: Node) -> tuple[str, str]:
    """Return the label that opens a paragraph or an item, and the text after it."""
    found = _LABEL.match(node.text) if node.kind in ("paragraph", "item") else None
    label, rest = (group for group in found.groups() if group is not None) if found else ("", "")
    return (label, rest.strip()) if len(label.split()) <= LONGEST_LABEL else ("", "")


def _is_named(title: str, kind: str, longest: int = _LONGEST_HEADING) -> bool:
    if len(title) > 20 * longest:
        return False
    words = folded(plain(title))
    if len(words.split()) > longest or (not words.isascii() and len(words) > 3 * longest):
        return False
    return bool(pattern("headings", kind).search(words)) and not mentions(words, "headings", "past")


def named_sections(nodes: Sequence[Node], kind: str, *, is_nested: bool = False) -> Iterator[Section]:
    """Yield the blocks under each heading or label that a list of the table names."""
    place = 0
    while place < len(nodes):
        node, place = nodes[place], place + 1
        label, rest = opening_label(node)
        is_bare = node.kind != "heading" and not label and _is_bare_label(node.text, kind)
        # The first heading is the title, which may have any word in it.
        is_title = place == 1 and node.rank == 1 and not _is_bare_label(node.text, kind)
        if node.kind == "heading" and not is_title and _is_named(node.text, kind):
            end = _end(nodes, place, node)
            yield Section(node.text, list(nodes[place:end]))
            place = end
        elif is_bare or (label and _is_named(label, kind) and not (rest and _is_entry(label, is_nested))):
            own = [*[Node("paragraph", rest)] * bool(rest), *node.children]
            end = place if node.kind == "item" and own else _end(nodes, place, node)
            if not any(TODO_LINE.match(each.text) for each in nodes[place - 1 : place]):
                yield Section(label, [*own, *nodes[place:end]])
                place = end
        elif node.children:
            yield from named_sections(node.children, kind, is_nested=True)


def introduced_lists(nodes: Sequence[Node]) -> Iterator[Section]:
    """Yield each list that follows a sentence such as "We plan these improvements:"."""
    for place, node in enumerate(nodes):
        if node.kind == "paragraph" and node.text.endswith((":", "：")):
            lead = split_sentences(" ".join(node.text.split()))[-1:]
            if lead and _is_named(lead[0], "actions", _LONGEST_LEAD) | _is_named(
                lead[0], "hints", _LONGEST_LEAD
            ):
                yield Section("", list(takewhile(lambda x: x.kind == "item", islice(nodes, place + 1, None))))


def _is_bare_label(text: str, kind: str) -> bool:
    return len(text) < 40 and is_only(text, "headings", kind)


def _is_entry(label: str, is_nested: bool) -> bool:
    """Return whether a label with text after it is one entry of a timeline or a list, and no section."""
    is_order = is_instruction(label) and len(label.split()) > 1 and not label.lower().endswith("actions")
    return is_nested or is_order or label.lower() == "action" or any(map(str.isdigit, label[2:]))


def _end(nodes: Sequence[Node], start: int, opener: Node) -> int:
    """Return where a section ends: at the next heading of its rank, or for a label at the next label too."""
    rank = opener.rank or LABEL_RANK
    for place in range(start, len(nodes)):
        node = nodes[place]
        if node.kind == "heading" and node.rank <= rank:
            return place
        label = opening_label(node)[0] if rank == LABEL_RANK and node.kind == opener.kind else ""
        is_alike = node.text.startswith("**") == opener.text.startswith("**")
        if label and is_alike and status_in(label) is None and not re.search(r"(?i)\bterm\b|期", label):
            return place
    return len(nodes)
