"""Finding in a text the phrases and patterns that text/tables/reports.*.toml list for each language."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import msgspec

from caseloop.text import lexicon
from caseloop.text.terms import HAN, KANA, fold

_UNIT = re.compile(r"[a-z0-9_]+(?:['-][a-z0-9_]+)*|\S")
_WITHIN_WORD = re.compile(r"(?<=[a-z0-9])[a-z0-9]")
_CLAUSE_CHARACTER = "(?:[^,;。:])"
_CHINESE, _JAPANESE = "zh", "ja"


class Cue(NamedTuple):
    start: int
    end: int
    phrase: str


_Index = dict[str, dict[str, list[str]]]  # by their first word: phrases and their kinds, longest first


class _Table(msgspec.Struct):
    headings: dict[str, str]
    cues: dict[str, str]
    patterns: dict[str, list[str]]
    parts: dict[str, str] = {}


@lru_cache(maxsize=4096)
def cues_in(text: str) -> Mapping[str, Sequence[Cue]]:
    """Return the text's cues of each kind, in order. Those of one kind do not overlap."""
    return _scan(folded(text), _index("cues", _scripts(text)))


def has(text: str, *kinds: str) -> bool:
    return not cues_in(text).keys().isdisjoint(kinds)


def without(text: str, *kinds: str, mark: str = " ") -> str:
    """Return the text with its cues of these kinds blanked out, and every other character where it was."""
    for cue in [cue for kind in kinds for cue in cues_in(text).get(kind, ())]:
        text = text[: cue.start] + mark * (cue.end - cue.start) + text[cue.end :]
    return text


@lru_cache(maxsize=1024)
def section_named(heading: str, *, whole: bool) -> str:
    """Return the section that a heading opens, if it has one of that section's phrases, or is one `whole`."""
    text = folded(heading).replace("(s)", "").strip(" :?.")
    # A Japanese heading often has no kana to tell it by.
    found = _scan(text, _index("headings", (_CHINESE, _JAPANESE) if _scripts(heading) else ()))
    fits = (kind for kind in _tables(())[0].headings if kind in found)
    return next((kind for kind in fits if not whole or found[kind][0].phrase == text), "")


@lru_cache(maxsize=8192)
def search(name: str, text: str) -> re.Match[str] | None:
    """Return the first match of a pattern of this name. Its offsets hold for the text as given."""
    lower = folded(text)
    for each in _patterns(name, _scripts(text)):
        if match := each.search(lower):
            return match
    return None


def pattern(name: str, text: str, template: str = "{}") -> re.Pattern[str]:
    """Return the patterns of this name for the text's language as one, in place of the template's "{}"."""
    return _union(name, _scripts(text), template)


@lru_cache(maxsize=4096)
def folded(text: str) -> str:
    return fold(text)


def _scripts(text: str) -> tuple[str, ...]:
    """Return the one of Chinese and Japanese that the text is in. Their tables would misread each other."""
    if text.isascii():
        return ()
    return (_JAPANESE,) if KANA.search(text) else (_CHINESE,) if HAN.search(text) else ()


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
def _tables(scripts: tuple[str, ...]) -> list[_Table]:
    """Return English first, then every language in an alphabet, then those of `scripts`."""
    files = Path(lexicon.__file__).with_name("tables").glob("reports.*.toml")
    alphabetic = sorted({path.suffixes[0][1:] for path in files} - {"en", _CHINESE, _JAPANESE})
    return [
        msgspec.convert(lexicon.table(f"reports.{name}"), _Table) for name in ("en", *alphabetic, *scripts)
    ]


@cache
def _index(group: str, scripts: tuple[str, ...]) -> _Index:
    index: _Index = {}
    rows = (row for table in _tables(scripts) for row in getattr(table, group).items())
    entries = {(form, kind) for kind, row in rows for entry in fold(row).split("|") for form in _forms(entry)}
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
def _union(name: str, scripts: tuple[str, ...], template: str) -> re.Pattern[str]:
    return re.compile(template.replace("{}", "|".join(each.pattern for each in _patterns(name, scripts))))


@cache
def _patterns(name: str, scripts: tuple[str, ...]) -> list[re.Pattern[str]]:
    compiled = []
    for table in _tables(scripts):
        for text in table.patterns.get(name, ()):
            for part, meaning in {**table.parts, "words": _CLAUSE_CHARACTER}.items():
                text = text.replace(f"{{{part}}}", meaning)
            # Texts are folded to Simplified characters, so the pattern's must be too.
            compiled.append(re.compile(re.sub(f"{HAN.pattern}+", lambda run: fold(run[0]), text)))
    return compiled
