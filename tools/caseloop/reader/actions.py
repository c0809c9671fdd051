"""A write-up's action items, read from its Markdown: lists, task boxes, tables, sub-headings and prose."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import dropwhile, islice, takewhile
from typing import Any, Literal, NamedTuple

from caseloop.documents.inline import markdown_parser
from caseloop.documents.vocabulary import folded
from caseloop.formats.actions import Action
from caseloop.reader.action_facts import BOX, FIELDS, action_of, labelled, plain, status_in
from caseloop.reader.phrasing import is_instruction, is_only, mentions, pattern
from caseloop.text.comments import without_comments
from caseloop.text.sentences import split_sentences

MOST_ACTIONS = 200

_LABEL_RANK = 7  # a label such as "**Next steps:**" is a heading below all others
_LONGEST_HEADING = 10  # words
_LONGEST_LEAD = 25  # words
_LONGEST_LABEL = 5  # words
_SHORT = 500  # characters of a paragraph that can stand as one action
_LABEL = re.compile(
    r"\*\*([^*\n]{1,80}?)[:：]?\*\*[:：]?(.*)|([^:：\n]{1,60})[:：](?!//)(.*)|【(.{1,20})】(.*)", re.S
)
_REFERENCE = re.compile(r"\[([^\[\]\n]{1,200})\](?:\[([^\[\]\n]{0,200})\])?(?![(\[])")
_TYPED_BULLET = re.compile(
    r"^[ \t]*(?:[•●▪◦・]|[(（]?\d{1,2}[、）]|\(\d{1,2}\)|\d{1,2}\.(?=[^\0-\x7f]))\s*", re.M
)
_LINK = re.compile(r"\S*://\S*")
_PLEDGE = re.compile(r"\bwe(?: will|['’]ll| plan to| are going to)\b", re.IGNORECASE)
_SIGN = re.compile(rf"\[[ xX]\]|AI:|{_PLEDGE.pattern}", re.IGNORECASE)
_NUMBERED = re.compile(r"\W*\d")
_TODO = re.compile(r"\W*(?:TODO|AI|(?i:action item|follow[- ]?up))\W{0,2}[:：]\W{0,2}\s+(\S.*)", re.S)


@dataclass
class _Node:
    """A block of Markdown. A heading has a `rank`, a list's item `children`, and a table `rows`."""

    kind: Literal["heading", "paragraph", "item", "table"]
    text: str = ""
    rank: int = 0
    children: list["_Node"] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)


class _Section(NamedTuple):
    title: str
    nodes: list[_Node]


def read_actions(markdown: str) -> tuple[Action, ...]:
    """Return the follow-ups in the order in which they are written.

    They are the items of the sections that are named for them, and lines such as "TODO: …". Without such a
    section, they are the task boxes and the instructions among the lessons, or else what "we will" do.
    """
    if not (mentions(markdown, "headings", "actions", "hints") or _SIGN.search(markdown)):
        return ()
    nodes = _outline(without_comments(markdown))
    sections = list(_sections(nodes, "actions"))
    sections = [each for each in sections if not _is_checklist(each.nodes)] or sections
    found = [action for section in sections for action in _in_section(section) if action]
    if found:
        inside = {id(node) for section in sections for node in section.nodes}
        found += filter(None, _strays([node for node in nodes if id(node) not in inside], boxes=False))
    else:
        sections = [*_sections(nodes, "hints"), *_introduced(nodes)]
        hinted = (x for section in sections for x in _in_section(section, is_hint=True))
        found = list(filter(None, (*hinted, *_strays(nodes, boxes=True)))) or list(
            filter(None, _pledged(nodes))
        )
    first = {action.text: action for action in reversed(found)}
    return tuple(first[text] for text in dict.fromkeys(action.text for action in found))[:MOST_ACTIONS]


def _outline(markdown: str) -> list[_Node]:
    env: dict[str, Any] = {}
    tokens = markdown_parser().parse(_TYPED_BULLET.sub("- ", markdown), env)
    targets = {name.lower(): each["href"] for name, each in env.get("references", {}).items()}

    def linked(found: re.Match[str]) -> str:
        target = targets.get((found[2] or found[1]).lower())
        return f"[{found[1]}]({target})" if target else found[0]

    stack, hanging = [_Node("item")], list[bool]()
    for before, token in zip(tokens[-1:] + tokens, tokens, strict=False):
        siblings = stack[-1].children
        if token.type == "list_item_open":
            siblings.append(_Node("item"))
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
            siblings.append(_Node("table"))
        elif token.type == "tr_open":
            siblings[-1].rows.append([])
        elif token.type == "inline":
            text = _REFERENCE.sub(linked, token.content) if targets else token.content
            if before.tag in ("th", "td"):
                siblings[-1].rows[-1].append(text)
            elif before.type == "heading_open":
                siblings.append(_Node("heading", text, int(before.tag[1])))
            elif len(stack) > 1 and not stack[-1].text and not siblings:
                stack[-1].text = text
            else:
                siblings += _paragraphs(text)
    return stack[0].children


def _paragraphs(text: str) -> list[_Node]:
    """Plain text has no blank line before a label, so a line that opens with one starts a paragraph."""
    nodes: list[_Node] = []
    for line in text.split("\n"):
        if not nodes or _label(_Node("paragraph", line))[0] or _is_named(line, "actions", _LONGEST_LABEL - 2):
            nodes.append(_Node("paragraph", line))
        else:
            nodes[-1].text += f"\n{line}"
    return nodes


def _label(node: _Node) -> tuple[str, str]:
    """Return the label that opens a paragraph or an item, and the text after it."""
    found = _LABEL.match(node.text) if node.kind in ("paragraph", "item") else None
    label, rest = (group for group in found.groups() if group is not None) if found else ("", "")
    return (label, rest.strip()) if len(label.split()) <= _LONGEST_LABEL else ("", "")


def _is_named(title: str, kind: str, longest: int = _LONGEST_HEADING) -> bool:
    if len(title) > 20 * longest:
        return False
    words = folded(plain(title))
    if len(words.split()) > longest or (not words.isascii() and len(words) > 3 * longest):
        return False
    return bool(pattern("headings", kind).search(words)) and not mentions(words, "headings", "past")


def _sections(nodes: Sequence[_Node], kind: str, *, is_nested: bool = False) -> Iterator[_Section]:
    """Yield the blocks under each heading or label that a list of the table names."""
    place = 0
    while place < len(nodes):
        node, place = nodes[place], place + 1
        label, rest = _label(node)
        is_bare = node.kind != "heading" and not label and _is_bare_label(node.text, kind)
        # The first heading is the title, which may have any word in it.
        is_title = place == 1 and node.rank == 1 and not _is_bare_label(node.text, kind)
        if node.kind == "heading" and not is_title and _is_named(node.text, kind):
            end = _end(nodes, place, node)
            yield _Section(node.text, list(nodes[place:end]))
            place = end
        elif is_bare or (label and _is_named(label, kind) and not (rest and _is_entry(label, is_nested))):
            own = [*[_Node("paragraph", rest)] * bool(rest), *node.children]
            end = place if node.kind == "item" and own else _end(nodes, place, node)
            if not any(_TODO.match(each.text) for each in nodes[place - 1 : place]):
                yield _Section(label, [*own, *nodes[place:end]])
                place = end
        elif node.children:
            yield from _sections(node.children, kind, is_nested=True)


def _introduced(nodes: Sequence[_Node]) -> Iterator[_Section]:
    """Yield each list that follows a sentence such as "We plan these improvements:"."""
    for place, node in enumerate(nodes):
        if node.kind == "paragraph" and node.text.endswith((":", "：")):
            lead = split_sentences(" ".join(node.text.split()))[-1:]
            if lead and _is_named(lead[0], "actions", _LONGEST_LEAD) | _is_named(
                lead[0], "hints", _LONGEST_LEAD
            ):
                yield _Section(
                    "", list(takewhile(lambda x: x.kind == "item", islice(nodes, place + 1, None)))
                )


def _is_bare_label(text: str, kind: str) -> bool:
    return len(text) < 40 and is_only(text, "headings", kind)


def _is_entry(label: str, is_nested: bool) -> bool:
    """Return whether a label with text after it is one entry of a timeline or a list, and no section."""
    is_order = is_instruction(label) and len(label.split()) > 1 and not label.lower().endswith("actions")
    return is_nested or is_order or label.lower() == "action" or any(map(str.isdigit, label[2:]))


def _is_checklist(section: Sequence[_Node]) -> bool:
    """Return whether each item is a box beside a statement, as in a template's "before you publish" list."""
    boxes = [(node.text, BOX.match(node.text)) for node in section]
    return all(
        box and re.search(r" (?:is|are|has|have) ", x) and not is_instruction(x[box.end() :])
        for x, box in boxes
    )


def _end(nodes: Sequence[_Node], start: int, opener: _Node) -> int:
    """A heading's section ends at the next heading of its rank, and a label's at the next label too."""
    rank = opener.rank or _LABEL_RANK
    for place in range(start, len(nodes)):
        node = nodes[place]
        if node.kind == "heading" and node.rank <= rank:
            return place
        label = _label(node)[0] if rank == _LABEL_RANK and node.kind == opener.kind else ""
        is_alike = node.text.startswith("**") == opener.text.startswith("**")
        if label and is_alike and status_in(label) is None and not re.search(r"(?i)\bterm\b|期", label):
            return place
    return len(nodes)


def _in_section(section: _Section, *, is_hint: bool = False) -> Iterator[Action | None]:
    """In a section that only hints at follow-ups, an item counts if it is worded as one."""
    title, nodes = section
    has_items = any(node.kind in ("item", "table") for node in nodes)
    above: list[_Node] = []
    for heading, body in _parts(nodes):
        above = [*takewhile(lambda each: each.rank < heading.rank, above), heading]  # noqa: B023
        titles = [plain(each.text) for each in above]
        if any(len(x.split()) < _LONGEST_LABEL and mentions(x, "headings", "past", "aside") for x in titles):
            items = (x for node in body if is_hint and node.kind == "item" for x in _listed(node, None))
            yield from (x for x in items if x and mentions(x.text, "sentences", "promises"))
            continue
        done = next((x for x in map(_group_status, reversed([title, *titles])) if x is not None), None)
        details = _texts(body)
        listed = [node for node in body if node.kind in ("item", "table") and not _is_field(node)]
        is_action = is_instruction(titles[-1]) or (not is_hint and _NUMBERED.match(titles[-1]))
        if body and not listed and (is_action or any(map(_is_field, body))) and heading.text:
            yield action_of(re.sub(r"^\d+[.)、]\s*", "", heading.text), details, done=done)
        elif listed:
            is_loose = is_hint and done is None
            yield from (x for node in listed for x in _listed(node, done) if not is_loose or _is_worded(x))
        elif not has_items or heading.text or is_hint:
            yield from _in_prose(details, done, is_sure=not is_hint and not has_items, is_hint=is_hint)


def _parts(nodes: Sequence[_Node]) -> list[tuple[_Node, list[_Node]]]:
    """Split a section at its sub-headings, and at the short paragraphs that stand for them."""
    parts: list[tuple[_Node, list[_Node]]] = [(_Node("heading"), [])]
    for node in nodes:
        label, rest = _label(node) if node.kind == "paragraph" else ("", "")
        if node.kind == "heading" or (label and not rest):
            parts.append((_Node("heading", label or node.text, node.rank or _LABEL_RANK), []))
        else:
            parts[-1][1].append(node)
    return parts


def _group_status(title: str) -> bool | None:
    return None if is_instruction(title) and not is_only(title, "status", "open") else status_in(title)


def _is_field(node: _Node) -> bool:
    """Return whether the block is a line such as "Owner: Ops", and not one such as "Done: oil the hinge"."""
    name, value = labelled(plain(node.text))
    if name == "status":
        return status_in(value) is not None
    return name not in ("", "text") and len(value.split()) < _LONGEST_LABEL and not is_instruction(value)


def _texts(nodes: Sequence[_Node]) -> list[str]:
    return [text for node in nodes for text in (node.text, *_texts(node.children)) if text]


def _listed(node: _Node, done: bool | None) -> Iterator[Action | None]:
    """An item's sub-items are its details, unless they have boxes or it is only a name for their group."""
    if node.kind == "table":
        yield from _in_table(node.rows, done)
        return
    below = [each for each in node.children if each.kind in ("item", "table") and not _is_field(each)]
    text = plain(node.text)
    is_name = len(text.split()) < _LONGEST_LABEL and len(text) < 40 and not is_instruction(text)
    is_name &= text.isascii() or len(text) < 10
    is_name &= not all(len(_LINK.sub("", each.text).split()) < 2 and "://" in each.text for each in below)
    leads_in = (
        text.endswith((":", "：")) and not is_instruction(text) and any(is_instruction(x.text) for x in below)
    )
    has_boxes = any(BOX.match(each.text) for each in below)
    if below and not BOX.match(node.text) and (is_name or leads_in or has_boxes):
        status = _group_status(text)
        yield from (x for each in below for x in _listed(each, done if status is None else status))
    else:
        yield action_of(node.text, _texts(node.children), done=done)
        yield from (x for each in below if BOX.match(each.text) for x in _listed(each, done))


def _in_table(rows: Sequence[Sequence[str]], done: bool | None) -> Iterator[Action | None]:
    head, *body = rows
    if not any(head) and body:  # a converter writes an empty head for a table that marks none
        head, *body = body
    kinds = [next((x for x in FIELDS if is_only(cell, "fields", x)), "") or _loosely(cell) for cell in head]
    columns = [n for n, kind in enumerate(kinds) if kind == "text"][:1] or range(len(head))
    column = max(columns, key=lambda n: (kinds[n] in ("", "text"), sum(len(plain(row[n])) for row in body)))
    for row in body:
        cells = {kind: cell for kind, cell in reversed(list(zip(kinds, row, strict=True))) if cell}
        yield action_of(row[column], fields=cells.items(), done=done)


def _loosely(head: str) -> str:
    return next((name for name in FIELDS if mentions(head, "fields", name)), "")


def _in_prose(
    paragraphs: Sequence[str], done: bool | None, *, is_sure: bool, is_hint: bool
) -> Iterator[Action | None]:
    """Yield each instruction or promise, with the short paragraph around it if it is the only one there.

    The one paragraph of a section that `is_sure` to hold follow-ups is one, however it is worded.
    """
    for paragraph in paragraphs:
        if paragraph.rstrip("* ").endswith((":", "：")):
            continue
        sentences = [action_of(each, done=done) for each in split_sentences(" ".join(paragraph.split()))]
        worded = list(filter(_is_worded, sentences))
        if worded and (len(worded) == 1 or len(paragraphs) > 1) and len(paragraph) <= _SHORT and not is_hint:
            yield action_of(paragraph, done=done)
        elif worded:
            yield from worded if len(paragraphs) == 1 else worded[:1]
        elif (
            is_sure
            and len(paragraphs) == 1
            and not re.match(r"(?i)\W*(?:no|none|nothing|there)\b", paragraph)
        ):
            yield action_of(paragraph, done=done)


def _is_worded(action: Action | None) -> bool:
    if action is None:
        return False
    text = action.text
    return action.done is not None or is_instruction(text) or mentions(text, "sentences", "promises")


def _pledged(nodes: Sequence[_Node]) -> Iterator[Action | None]:
    """Yield the promises in the closing paragraphs, from the first that says what "we will" do."""
    closing = [node.text for node in nodes[len(nodes) // 2 :] if node.kind == "paragraph"]
    for paragraph in dropwhile(lambda text: not _PLEDGE.search(text), closing):
        sentences = split_sentences(" ".join(paragraph.split()))
        yield from [action_of(each) for each in sentences if mentions(each, "sentences", "promises")][:1]


def _strays(nodes: Sequence[_Node], *, boxes: bool) -> Iterator[Action | None]:
    """A box outside a section counts if it is an instruction: forms have boxes too, as for a severity."""
    for node in nodes:
        if todo := _TODO.match(node.text):
            yield action_of(todo[1], done=False if "TODO" in node.text[:8] else None)
        elif boxes and (box := BOX.match(node.text)) and is_instruction(plain(node.text[box.end() :])):
            yield action_of(node.text, _texts(node.children))
        else:
            yield from _strays(node.children, boxes=boxes)
