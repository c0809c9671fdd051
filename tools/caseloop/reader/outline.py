"""A report's sentences, unwrapped, each with the section that it stands in; and its title and date."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from caseloop.documents.titles import names_section
from caseloop.reader.blocks import Block, read_blocks
from caseloop.reader.cues import has, search, section_named
from caseloop.reader.dates import first_date, is_stamped
from caseloop.reader.labels import without_brackets
from caseloop.text.sentences import split_sentences
from caseloop.text.terms import HAN

_FRONT_MATTER = re.compile(r"--- *\n((?:[\w-]+:.*\n|[ #-].*\n|\n){1,200}?)--- *$", re.MULTILINE)
_NUMBER = re.compile(r"(?:\d{1,2}(?:\.\d{1,2})*[.)、]?\s+|[\d一二三四五六七八九十]{1,2}、)")
_LABEL = re.compile(r"【([^】]{1,12})】[:：]?\s*(.*)|([^:：]{1,40}?)(?:\s?[:：]|\s[-–—]\s)\s*(.*)")
_FIELD = re.compile(r"[A-Z][\w./-]*(?: [\w./-]+){0,2}: |(?:The|We|This|It|An?|There|After|In|On|At) ")
_CLOSED = re.compile(r"[.!?:。！？：．][\"'”’)）]*$")
_WRAPPED_FROM = 50  # characters; a shorter English line was ended by its writer
_LONGEST_TITLE = 100
_LONGEST_FIELD = 10  # words; a longer paragraph after "Status: resolved" is the story
_MOST_SCRAPS = 3
_LONGEST_SENTENCE = 1500  # anything longer is pasted, not written
_PLAIN = 7  # the rank of a heading that has no marks; each list around it adds one
_CLOSABLE = ("cause", "fix", "about", "symptom", "summary")
_ONLY_ALONE = (
    "reason",
    "why",
    "fault",
    "issue",
    "effect",
    "status",
    "labels",
    "created",
)  # logs say these too


class Line(NamedTuple):
    """A sentence, or a line of output. `section` is a key of the tables' [headings], "title" or empty.

    A `labelled` sentence follows its label on one line, as in "Root cause: …". An `item` opens a list's item.
    A `void` line asserts nothing: it is an unticked box, or only links to another page.
    """

    text: str
    section: str = ""
    heading: str = ""
    paragraph: int = 0
    prose: bool = True
    item: bool = False
    labelled: bool = False
    void: bool = False


class Outline(NamedTuple):
    title: str
    date: str
    lines: list[Line]


class _Open(NamedTuple):
    rank: int
    section: str
    heading: str


def read_outline(markdown: str) -> Outline:
    matter = _FRONT_MATTER.match(markdown)
    blocks = chain(
        _fields(matter[1]) if matter else (), read_blocks(markdown[matter.end() if matter else 0 :])
    )
    lines: list[Line] = []
    for number, whole in enumerate(_unwrapped(_Sections().place(list(blocks)))):
        texts = split_sentences(whole.text) if whole.prose and whole.section != "title" else [whole.text]
        for index, text in enumerate(texts):
            prose = whole.prose and len(text) <= _LONGEST_SENTENCE
            item, labelled = whole.item and not index, whole.labelled and not index
            lines.append(Line(text, whole.section, whole.heading, number, prose, item, labelled, whole.void))
    if any(line.section == "fix" and not has(line.heading, "pending") for line in lines):
        # Beside a "Resolution", "Corrective actions" are the follow-up work.
        lines = [
            line._replace(section="plans") if line.section == "fix" and has(line.heading, "pending") else line
            for line in lines
        ]
    title = next((line.text for line in lines if line.section == "title"), "")
    dated = [line.text for line in lines[:40] if line.section == "about"]
    opening = [f"{line.heading} {line.text}" for line in lines[:40] if line.prose]
    return Outline(title, first_date([title, *dated, *opening]), lines)


def _fields(front_matter: str) -> Iterator[Block]:
    """Yield the front matter's title, and its fields that are named like sections."""
    import yaml

    try:
        fields = yaml.load(front_matter, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        fields = dict(line.split(": ", 1) for line in front_matter.split("\n") if ": " in line)
    for name, value in (
        sorted(fields.items(), key=lambda f: f[0] != "title") if isinstance(fields, dict) else ()
    ):
        label = re.sub("[_-]", " ", name)
        for text in (
            " ".join(v.split()) for v in (value if isinstance(value, list) else [value]) if isinstance(v, str)
        ):
            if label == "title":
                yield Block("heading", text, 1)
            elif text and section_named(label, whole=True):
                yield from (Block("prose", f"{label}: {text}"), Block("rule", ""))


class _Sections:
    """Follows the headings and labels, and gives each block as a line with whether it opens a paragraph."""

    def __init__(self) -> None:
        self._open = [_Open(0, "", "")]
        self._columns: tuple[str, ...] = ()
        self._told = False  # whether the innermost section has a whole sentence yet
        self._is_unlisted = False
        self._is_empty = False  # whether the last line was a bare label

    def place(self, blocks: list[Block]) -> Iterator[tuple[Line, bool]]:
        if top := _above_title(blocks):
            yield from ((Line(block.text, "about", prose=False), True) for block in blocks[:top])
            blocks = blocks[top:]
        for index, block in enumerate(blocks):
            is_alone = block.opens and all(each.opens for each in blocks[index + 1 : index + 2])
            if not index and _is_title(blocks, is_alone):
                lines = [Line(block.text, "title")]
            elif block.kind == "heading":
                lines = self._heading(block)
            elif block.kind == "row":
                lines = self._row(block)
            elif block.kind == "prose":
                yield from ((line, block.opens) for line in self._prose(block, is_alone))
                continue
            else:
                lines = [self._line(block.text)._replace(prose=False)]
            yield from ((line, True) for line in (Line(""), *lines, Line("")))

    def _line(self, text: str, *, item: bool = False, labelled: bool = False) -> Line:
        return Line(text, self._open[-1].section, self._open[-1].heading, item=item, labelled=labelled)

    def _close(self, rank: int) -> None:
        while self._open[-1].rank >= rank:
            self._open.pop()

    def _enter(self, rank: int, section: str, heading: str) -> None:
        self._close(rank)
        outer = self._open[-1].section
        # What is planned stays a plan, whatever its subheading says.
        is_planned = outer in ("plans", "lessons") and section in ("fix", "symptom", "story", "summary")
        inherits = not section or (is_planned and self._open[-1].rank != _PLAIN)
        self._open.append(_Open(rank, outer if inherits else section, heading))
        self._told = False

    def _heading(self, block: Block) -> list[Line]:
        text = _unnumbered(block.text)
        label, rest = _label(block._replace(text=text))
        bare = without_brackets(text)  # "Immediate actions (completed)"
        section = section_named(label or bare, whole=True)
        if not section and len(bare.split()) <= 6:
            section = section_named(text, whole=False).replace("about", "")
        self._close(block.level)
        is_listed = self._open[-1].section == "cause" and text != block.text and not section
        is_asked = bool(search("why", text)) and self._open[-1].section == "cause"
        self._enter(block.level, section, label or text)
        if is_listed or is_asked:
            return [self._line(text, item=is_listed)]
        return [self._line(rest, labelled=True)] if rest else []

    def _row(self, block: Block) -> list[Line]:
        """Return a row's cells, each in the section that the label beside it or above it names."""
        cells = block.cells
        if block.opens:
            self._columns = cells
        if len(cells) == 2 and (section := section_named(cells[0], whole=True)):
            is_head = block.opens and section_named(cells[1], whole=True)
            return [] if is_head else [Line(cells[1], section, cells[0], labelled=True)]
        lines, others = [], []
        for above, cell in zip(self._columns, () if block.opens else cells, strict=False):
            section = section_named(above, whole=True)
            if section in ("cause", "fix", "symptom") and self._open[-1].section != "plans":
                lines += [Line(cell, section, above, item=True), Line("")]
            elif len(cell.split()) > 4 or len(HAN.findall(cell)) > 8:
                lines += [self._line(cell, item=True), Line("")]
            else:
                others.append(cell)
        is_data = any(map(str.isalpha, "".join(others)))
        return (
            [self._line(" | ".join(filter(None, others)))._replace(prose=False), *lines] if is_data else lines
        )

    def _prose(self, block: Block, is_alone: bool) -> list[Line]:
        label, rest = _label(block)
        # With no blank line above it, a bare heading after a list is parsed as a part of the last item.
        self._is_unlisted = not block.opens and (self._is_unlisted or (bool(label) and not rest))
        block = block._replace(level=0) if self._is_unlisted else block
        rank = _PLAIN + block.level
        if (
            self._is_empty
            and not label
            and self._open[-1].rank >= max(rank, _PLAIN + 1)
            and (block.item or not block.level)
        ):
            self._enter(
                _PLAIN, *self._open[-1][1:]
            )  # the label is a list's item, and its text is not under it
        self._is_empty = bool(label) and not rest
        if block.item and block.level:
            self._close(rank)
        elif block.opens:
            self._close(rank + 1)
        if label and not block.unticked:
            section = section_named(label, whole=True) or section_named(label, whole=False)
            if rest and not block.level:  # it holds for its own paragraph alone
                return [Line(""), Line(rest, section, label, labelled=True)]
            self._enter(rank, section, label)
            return [Line(""), self._line(rest, labelled=True)]
        is_story = block.opens and not block.level and len(block.text.split()) > _LONGEST_FIELD
        if is_story and self._open[-1][:2] == (_PLAIN, "about"):
            self._close(rank)
        is_short = len(block.text.split()) <= 5 and block.text.isascii() and not _CLOSED.search(block.text)
        is_set_off = is_alone and is_short and not block.level and not block.item
        if (
            is_set_off
            and self._told
            and self._open[-1].rank == _PLAIN
            and self._open[-1].section in _CLOSABLE
        ):
            self._close(rank)  # a heading that the tables do not know
        self._told = self._told or bool(_CLOSED.search(block.text[-4:])) or self._open[-1].section == "about"
        return [self._line(block.text, item=block.item)._replace(void=block.unticked or block.refers)]


def _unnumbered(text: str) -> str:
    return text[number.end() :] if (number := _NUMBER.match(text)) else text


def _label(block: Block) -> tuple[str, str]:
    """Return the name of a section that the line begins with, and the rest of the line."""
    text = _unnumbered(block.text)
    if len(text) <= 40 and not text.endswith((".", "。")) and section_named(text, whole=True):
        is_set_off = block.opens or not text[0].islower()  # and so is not the end of a wrapped sentence
        return (text.rstrip(":："), "") if is_set_off else ("", "")
    if block.bold and block.text.startswith(block.bold):
        label, rest = block.bold.rstrip(":： "), block.text[len(block.bold) :]
        is_label = label != block.bold or not rest or rest.lstrip()[0] in ":：-–—"
        is_label = is_label or (rest[0].isspace() and bool(HAN.search(label)))  # such prose has no spaces
        if is_label and section_named(label, whole=len(label.split()) > 3 or label.endswith("?")):
            return label, rest.lstrip(" \u3000:：-–—")
    if match := _LABEL.match(text):
        label, rest = match[1] or match[3], match[2] or match[4] or ""
        if section_named(label, whole=True) and not (rest and label.lower() in _ONLY_ALONE):
            return label, rest
    return "", ""


def _above_title(blocks: list[Block]) -> int:
    """Return how many scraps, such as a breadcrumb or a logo's text, stand above the only top heading."""
    tops = [index for index, block in enumerate(blocks) if block.kind == "heading" and block.level == 1]
    if len(tops) != 1 or tops[0] > _MOST_SCRAPS or section_named(blocks[tops[0]].text, whole=True):
        return 0
    scraps = blocks[: tops[0]]
    is_told = any(
        _CLOSED.search(each.text) or len(each.text.split()) > 6 or _label(each)[0] for each in scraps
    )
    return 0 if is_told else len(scraps)


def _is_title(blocks: list[Block], is_alone: bool) -> bool:
    """Return whether the first block is the title. It `is_alone` if it is a paragraph by itself."""
    first, text = blocks[0], blocks[0].text
    if label := _label(first)[0]:  # "RCA: pump trip" is one, if sections follow it
        return bool(search("document", label)) and any(
            each.kind == "heading" or _label(each)[0] for each in blocks[1:]
        )
    if first.kind == "heading":
        section = section_named(text, whole=False) if len(text.split()) <= 3 else ""
        has_peers = any(each.kind == "heading" and each.level == first.level for each in blocks[1:])
        is_section = section in ("cause", "fix") or (has_peers and (section or names_section(text)))
        return first.level <= 2 and not is_section
    is_short = len(text) <= (20 if HAN.search(text) else _LONGEST_TITLE) and "，" not in text
    is_alone = is_alone or any(section_named(_label(each)[0], whole=True) == "about" for each in blocks[1:2])
    is_bare = first.kind == "prose" and is_alone and is_short and not first.item and len(blocks) > 1
    return (
        is_bare
        and not _CLOSED.search(text)
        and "://" not in text
        and not has(text, "forward", "backward", "naming")
    )


def _unwrapped(lines: Iterator[tuple[Line, bool]]) -> Iterator[Line]:
    """Yield the lines, with those that were only wrapped joined again. An empty line ends a paragraph."""
    first = Line("")
    parts: list[str] = []
    for line, opens in chain(lines, [(Line(""), True)]):
        if parts and first.prose and _continues(parts[-1], line, opens):
            is_tight = HAN.match(parts[-1][-1]) or HAN.match(line.text[0])
            parts.append(line.text if is_tight else f" {line.text}")
            continue
        if parts:
            yield first._replace(text="".join(parts))
        first, parts = line, [line.text] if line.text else []


def _continues(previous: str, line: Line, gap: bool) -> bool:
    if not line.text or not line.prose or line.item:
        return False
    is_full = not gap and len(previous) >= _WRAPPED_FROM
    if _CLOSED.search(previous[-4:]):
        return is_full and previous[-1] not in ":：" and not _LABEL.match(line.text[:30])
    if HAN.search(previous) or HAN.search(line.text):
        # Text that was copied from slides and scans has no headings, and blank lines even inside words.
        is_wrapped = not gap and 2 * len(previous) >= _WRAPPED_FROM
        goes_on = not line.heading or is_wrapped or previous.endswith(("，", "、", ","))
        return goes_on and not is_stamped(line.text)
    is_entry = _FIELD.match(line.text) or is_stamped(line.text)
    return line.text[0].islower() or previous.endswith(",") or (is_full and not is_entry)
