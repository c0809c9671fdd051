"""Finding in a text the phrases and patterns that text/tables/reports.*.toml list for each language."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import msgspec

from caseloop.text import lexicon
from caseloop.text.terms import fold

_UNIT = re.compile(r"[a-z0-9_]+(?:['-][a-z0-9_]+)*|\S")
_WITHIN_WORD = re.compile(r"(?<=[a-z0-9])[a-z0-9]")
_CLAUSE_CHARACTER = "(?:[^,;。:])"


class Cue(NamedTuple):
    start: int
    end: int
    phrase: str


Cues = Mapping[str, Sequence[Cue]]
_Index = dict[str, dict[str, list[str]]]  # by their first word: phrases and their kinds, longest first


class _Table(msgspec.Struct):
    headings: dict[str, str]
    cues: dict[str, str]
    patterns: dict[str, list[str]]
    parts: dict[str, str] = {}


@lru_cache(maxsize=4096)
def cues_in(text: str) -> Cues:
    """The cues of each kind that the text has, in order. Those of one kind do not overlap."""
    return _scan(folded(text), _index("cues"))


def phrases_of(kind: str) -> tuple[str, ...]:
    """In every language."""
    rows = (table.cues.get(kind, "") for table in _tables())
    return tuple(form for row in rows for entry in lexicon.phrases(row) for form in _forms(entry))


def has(text: str, *kinds: str) -> bool:
    return not cues_in(text).keys().isdisjoint(kinds)


def without(text: str, *kinds: str, mark: str = " ") -> str:
    for cue in (cue for kind in kinds for cue in cues_in(text).get(kind, ())):
        text = text[: cue.start] + mark * (cue.end - cue.start) + text[cue.end :]
    return text


@lru_cache(maxsize=1024)
def section_named(heading: str, *, whole: bool) -> str:
    """The section that a heading opens, if it has one of that section's phrases, or is one `whole`."""
    text = folded(heading).replace("(s)", "").strip(" :?.")
    found = _scan(text, _index("headings"))
    fits = (kind for kind in _tables()[0].headings if kind in found)
    return next((kind for kind in fits if not whole or found[kind][0].phrase == text), "")


@lru_cache(maxsize=4096)
def search(name: str, text: str) -> re.Match[str] | None:
    """The match of the first pattern of this name that has one. Its offsets hold for the text as given."""
    lower = folded(text)
    for each in _patterns(name, lower.isascii()):
        if match := each.search(lower):
            return match
    return None


@cache
def pattern(name: str, template: str = "{}") -> re.Pattern[str]:
    """All the patterns of this name as one, in the place of the template's "{}"."""
    return re.compile(template.replace("{}", "|".join(each.pattern for each in _patterns(name, False))))


@lru_cache(maxsize=4096)
def folded(text: str) -> str:
    return fold(text)


def _scan(text: str, index: _Index) -> dict[str, list[Cue]]:
    found: dict[str, list[Cue]] = {}
    for unit in _UNIT.finditer(text):
        if unit[0] not in index:
            continue
        start = unit.start()
        for phrase, kinds in index[unit[0]].items():
            if text.startswith(phrase, start) and not _WITHIN_WORD.match(text, end := start + len(phrase)):
                for kind in kinds:
                    own = found.setdefault(kind, [])
                    if not own or own[-1].end <= start:
                        own.append(Cue(start, end, phrase))
    return found


@cache
def _tables() -> list[_Table]:
    """English comes first."""
    names = {path.stem for path in Path(lexicon.__file__).with_name("tables").glob("reports.*.toml")}
    return [
        msgspec.convert(lexicon.table(name), _Table)
        for name in ("reports.en", *sorted(names - {"reports.en"}))
    ]


@cache
def _index(group: str) -> _Index:
    index: _Index = {}
    rows = (row for table in _tables() for row in getattr(table, group).items())
    entries = {(form, kind) for kind, row in rows for entry in row.split("|") for form in _forms(entry)}
    for phrase, kind in sorted(entries, key=lambda entry: (-len(entry[0]), entry)):
        index.setdefault(_UNIT.findall(phrase)[0], {}).setdefault(phrase, []).append(kind)
    return index


def _forms(entry: str) -> Iterator[str]:
    phrase = " ".join(entry.split())
    yield (stem := phrase.removesuffix("+"))
    if stem != phrase:
        yield stem + ("es" if stem.endswith(("s", "x", "ch", "sh")) else "s")
        yield from (stem.removesuffix("e") + ending for ending in ("ed", "ing"))


@cache
def _patterns(name: str, only_english: bool) -> list[re.Pattern[str]]:
    compiled = []
    for table in _tables()[: 1 if only_english else None]:
        for text in table.patterns.get(name, ()):
            for part, meaning in {**table.parts, "words": _CLAUSE_CHARACTER}.items():
                text = text.replace(f"{{{part}}}", meaning)
            compiled.append(re.compile(text))
    return compiled
