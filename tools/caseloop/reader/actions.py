"""A write-up's action items, read from its Markdown: lists, task boxes, tables, sub-headings and prose."""

import re
from collections.abc import Iterator, Sequence
from itertools import dropwhile, takewhile

from caseloop.formats.actions import Action
from caseloop.reader.action_facts import BOX, FIELDS, action_of, labelled, plain, status_in
from caseloop.reader.action_sections import (
    LABEL_RANK,
    LONGEST_LABEL,
    TODO_LINE,
    Node,
    Section,
    block_tree,
    introduced_lists,
    named_sections,
    opening_label,
)
from caseloop.reader.phrasing import is_instruction, is_only, mentions
from caseloop.text.comments import without_comments
from caseloop.text.sentences import split_sentences

MOST_ACTIONS = 200

_SHORT = 500  # characters of a paragraph that can stand as one action
_LINK = re.compile(r"\S*://\S*")
_PLEDGE = re.compile(r"\bwe(?: will|['’]ll| plan to| are going to)\b", re.IGNORECASE)
_SIGN = re.compile(rf"\[[ xX]\]|AI:|{_PLEDGE.pattern}", re.IGNORECASE)
_NUMBERED = re.compile(r"\W*\d")


def read_actions(markdown: str) -> tuple[Action, ...]:
    """Return the follow-ups in the order in which they are written.

    They are the items of the sections that are named for them, and lines such as "TODO: …". Without such a
    section, they are the task boxes and the instructions among the lessons, or else what "we will" do.
    """
    if not (mentions(markdown, "headings", "actions", "hints") or _SIGN.search(markdown)):
        return ()
    nodes = block_tree(without_comments(markdown))
    sections = list(named_sections(nodes, "actions"))
    sections = [each for each in sections if not _is_checklist(each.nodes)] or sections
    found = [action for section in sections for action in _in_section(section) if action]
    if found:
        inside = {id(node) for section in sections for node in section.nodes}
        found += filter(None, _strays([node for node in nodes if id(node) not in inside], boxes=False))
    else:
        sections = [*named_sections(nodes, "hints"), *introduced_lists(nodes)]
        hinted = (x for section in sections for x in _in_section(section, is_hint=True))
        found = list(filter(None, (*hinted, *_strays(nodes, boxes=True)))) or list(
            filter(None, _pledged(nodes))
        )
    first = {action.text: action for action in reversed(found)}
    return tuple(first[text] for text in dict.fromkeys(action.text for action in found))[:MOST_ACTIONS]


def _is_checklist(section: Sequence[Node]) -> bool:
    """Return whether each item is a box beside a statement, as in a template's "before you publish" list."""
    boxes = [(node.text, BOX.match(node.text)) for node in section]
    return all(
        box and re.search(r" (?:is|are|has|have) ", x) and not is_instruction(x[box.end() :])
        for x, box in boxes
    )


def _in_section(section: Section, *, is_hint: bool = False) -> Iterator[Action | None]:
    """Yield a section's actions. If it only hints at follow-ups, an item must be worded as one."""
    title, nodes = section
    has_items = any(node.kind in ("item", "table") for node in nodes)
    above: list[Node] = []
    for heading, body in _parts(nodes):
        above = [*takewhile(lambda each: each.rank < heading.rank, above), heading]  # noqa: B023
        titles = [plain(each.text) for each in above]
        if any(len(x.split()) < LONGEST_LABEL and mentions(x, "headings", "past", "aside") for x in titles):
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


def _parts(nodes: Sequence[Node]) -> list[tuple[Node, list[Node]]]:
    """Split a section at its sub-headings, and at the short paragraphs that stand for them."""
    parts: list[tuple[Node, list[Node]]] = [(Node("heading"), [])]
    for node in nodes:
        label, rest = opening_label(node) if node.kind == "paragraph" else ("", "")
        if node.kind == "heading" or (label and not rest):
            parts.append((Node("heading", label or node.text, node.rank or LABEL_RANK), []))
        else:
            parts[-1][1].append(node)
    return parts


def _group_status(title: str) -> bool | None:
    return None if is_instruction(title) and not is_only(title, "status", "open") else status_in(title)


def _is_field(node: Node) -> bool:
    """Return whether the block is a line such as "Owner: Ops", and not one such as "Done: oil the hinge"."""
    name, value = labelled(plain(node.text))
    if name == "status":
        return status_in(value) is not None
    return name not in ("", "text") and len(value.split()) < LONGEST_LABEL and not is_instruction(value)


def _texts(nodes: Sequence[Node]) -> list[str]:
    return [text for node in nodes for text in (node.text, *_texts(node.children)) if text]


def _listed(node: Node, done: bool | None) -> Iterator[Action | None]:
    """Yield the actions of an item or table. Sub-items are details, unless boxed or under a group's name."""
    if node.kind == "table":
        yield from _in_table(node.rows, done)
        return
    below = [each for each in node.children if each.kind in ("item", "table") and not _is_field(each)]
    text = plain(node.text)
    is_name = len(text.split()) < LONGEST_LABEL and len(text) < 40 and not is_instruction(text)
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


def _pledged(nodes: Sequence[Node]) -> Iterator[Action | None]:
    """Yield the promises in the closing paragraphs, from the first that says what "we will" do."""
    closing = [node.text for node in nodes[len(nodes) // 2 :] if node.kind == "paragraph"]
    for paragraph in dropwhile(lambda text: not _PLEDGE.search(text), closing):
        sentences = split_sentences(" ".join(paragraph.split()))
        yield from [action_of(each) for each in sentences if mentions(each, "sentences", "promises")][:1]


def _strays(nodes: Sequence[Node], *, boxes: bool) -> Iterator[Action | None]:
    """Yield the TODO lines outside any section, and with `boxes` the task boxes that give an instruction."""
    for node in nodes:
        if todo := TODO_LINE.match(node.text):
            yield action_of(todo[1], done=False if "TODO" in node.text[:8] else None)
        elif boxes and (box := BOX.match(node.text)) and is_instruction(plain(node.text[box.end() :])):
            yield action_of(node.text, _texts(node.children))
        else:
            yield from _strays(node.children, boxes=boxes)
