"""What each date in a write-up is, as its label or its place shows."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from caseloop.documents.dates import Mention, mentions
from caseloop.documents.inline import markdown_parser
from caseloop.documents.titles import names_section
from caseloop.documents.vocabulary import folded, pattern

Source = Literal["start", "detected", "title", "opening", "timeline", "page", "timed", "written", "other"]

# What a label means by each kind of word in it. The first kind that it holds decides, so that
# "Incident report date" is the day of writing, and "Incident resolved" is not the start.
_MEANINGS: dict[str, Source] = {
    "written": "written",
    "start": "start",
    "end": "other",
    "detected": "detected",
    "incident": "start",
    "date": "page",
}
_OPENING_LINES = 25  # of prose, in which a write-up says what happened and when
_BYLINE_WITHIN = 3  # lines of prose
_PROSE = 50  # characters: a shorter line may be a field or a heading
_UNSEEN = re.compile(
    r"<!--.*?(?:-->|\Z)|\]\([^)\s]*\)?|https?://\S+|~~.*?~~|</?[a-z][^<>\n]{0,300}>", re.DOTALL
)
_TIME = re.compile(
    r"\d\d?[:時时点]\d\d(?::\d\d|分)?(?: ?[ap]\.?m\b\.?)?(?: ?(?-i:UTC|Z|[A-Z]{1,3}T)\b)?", re.I
)
_ASIDE = re.compile(r"\([^()]{0,30}\)")
_FIELD_BREAK = re.compile(r"[|;·•]| {2,}")


class Clue(NamedTuple):
    source: Source
    mention: Mention


class _Line(NamedTuple):
    """`section` names a list in the table's `[sections]`. `column` is the head of a table's only row."""

    text: str
    section: str
    column: str = ""


def clues_in_fields(fields: Iterable[tuple[str, str]]) -> Iterator[Clue]:
    """Yield the first date of each labelled value."""
    for label, value in fields:
        if first := next(mentions(unicodedata.normalize("NFKC", value)), None):
            yield Clue(_meaning(label) or "other", first)


def clues_in_text(markdown: str) -> Iterator[Clue]:
    """Yield each date of the text. A timeline's entry that gives only a time repeats the date above it."""
    prose, above, day = 0, "", None
    for line in _lines(markdown):
        others = mentions(line.text)
        if first := next(others, None):
            source = _source(line, first, above, prose)
            if source == "other" and _is_timed_event(line.text, first):
                source = "timed"
            day = first if source == "timeline" else day
            yield Clue(source, first)
            yield from (Clue("other" if source != "opening" or x.is_compact else source, x) for x in others)
        elif day and line.section == "timeline" and _TIME.search(line.text[:20]):
            yield Clue("timeline", day)
        prose, above = prose + (len(line.text) > _PROSE), line.text


def _source(line: _Line, mention: Mention, above: str, prose: int) -> Source:
    """Return what a line's first date is. `prose` counts the lines of prose above it."""
    before = _TIME.sub("", line.text[: mention.start])
    lead = _words(before)
    ends_line = len(_words(line.text[mention.end :])) < _PROSE // 2
    is_field = bool(lead) and bool(re.search(r"[:|】\]][\W_]*$", _ASIDE.sub("", before)) or ends_line)
    if line.section == "other" and (lead or line.column):
        return "other"
    if is_field:
        meaning = _meaning(_FIELD_BREAK.split(before.rstrip("|*`_ "))[-1])
    else:
        meaning = None if lead or not ends_line else _meaning(line.column or above)
    if meaning:
        return "timeline" if line.section == "timeline" and meaning == "page" else meaning
    if line.section == "other" or line.column or _is_other_day(lead) or mention.is_compact:
        return "other"
    if line.section == "timeline":
        return "timeline"
    if not lead and ends_line:
        return "page" if prose < _BYLINE_WITHIN else "timeline"  # a byline, or a day's heading
    if ends_line and re.search(r"[:|][\W_]*$", before):
        return "other"  # a field that is not understood
    if line.section == "summary" or prose < _OPENING_LINES:
        return "opening"
    return "timeline" if not lead and _TIME.search(line.text[: mention.end + 12]) else "other"


def _is_other_day(lead: str) -> bool:
    """Tell whether the words before a date make it a deadline, or the day of writing."""
    words = lead.removesuffix(" the").split()
    is_limit = pattern("prose", "limit").fullmatch("".join(words[-1:]))
    return bool(is_limit or pattern("prose", "other_day").search(" ".join(words[-4:])))


def _is_timed_event(text: str, mention: Mention) -> bool:
    """Tell whether a sentence gives a date with its time of day, as it does for what happened."""
    is_timed = _TIME.search(text[max(mention.start - 20, 0) : mention.end + 12])
    is_sentence = len(_words(text[mention.end :])) > 8 and not mention.is_compact
    return bool(is_timed) and is_sentence and not _is_other_day(_words(text[: mention.start]))


def _meaning(label: str) -> Source | None:
    """Return what a date with this label is, if all of the label's words are known."""
    words = _words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label[-200:]))
    if pattern("date_labels").sub("", words).strip():
        return None
    return next(
        (each for kind, each in _MEANINGS.items() if pattern("date_labels", kind).search(words)), None
    )


def _words(text: str) -> str:
    """Return the words of a text, without times, weekdays and remarks in brackets."""
    return pattern("prose", "weekdays").sub("", folded(_TIME.sub("", _ASIDE.sub("", text)))).strip()


def _lines(markdown: str) -> Iterator[_Line]:
    """Yield each heading but the title, each table's row, and each line of prose."""
    tokens = markdown_parser().parse(markdown)
    sections: list[tuple[str, str]] = []  # the tag and the kind of each open heading that has a kind
    rows: list[list[str]] = []
    for place, token in enumerate(tokens):
        opener, section = tokens[place - 1], sections[-1][1] if sections else ""
        is_text = token.type in ("inline", "html_block") or section == "timeline"  # which may be set as code
        text = (
            unicodedata.normalize("NFKC", _UNSEEN.sub(" ", token.content)).replace("\\", "")
            if is_text
            else ""
        )
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "table_close":
            yield from _table(rows, section)
            rows = []
        elif opener.type in ("th_open", "td_open"):
            rows[-1].append(text)
        elif opener.type == "heading_open" and opener.tag == "h1" and place == 1 and not names_section(text):
            continue
        elif opener.type == "heading_open" or (len(text) < _PROSE and _kind(text) and names_section(text)):
            tag = opener.tag if opener.type == "heading_open" else "p"  # "p" sorts below every heading
            sections = [each for each in sections if each[0] < tag] + [(tag, _kind(text))] * bool(_kind(text))
            yield _Line(text, sections[-1][1] if sections else "")
        else:
            yield from (_Line(line, section) for line in text.split("\n") if line.strip())


def _table(rows: list[list[str]], section: str) -> Iterator[_Line]:
    if (
        len(rows) == 2
        and section != "timeline"
        and any(map(_meaning, rows[0]))
        and not any(map(str.isdigit, "".join(rows[0])))
    ):
        yield from (_Line(cell, section, column or "?") for column, cell in zip(*rows, strict=False))
    else:
        yield from (_Line(" | ".join(row), section) for row in rows)


def _kind(heading: str) -> str:
    words = folded(heading)
    kinds = (kind for kind in ("timeline", "summary", "other") if pattern("sections", kind).search(words))
    return next(kinds, "") if words else ""
