"""Cases: an expert's report, and the observations that an agent is shown."""

import re
import unicodedata

import msgspec

from caseloop.errors import InputError
from caseloop.text.decoding import MEGABYTE
from caseloop.text.width import narrow

MAX_CASE_BYTES = 8 * MEGABYTE
MARKER = "E2E Test Query"

_MARKER_LINE = re.compile(
    r"^(?P<before>[^\n]*?)e2e[^\S\n]+test[^\S\n]+query(?![a-z0-9]|_+[a-z0-9])[*_]*"
    r"(?:[^\S\n]*[(（][^\n)）]*[)）])?(?P<after>[*_# \t]*[:：]?[*_]*)",
    re.IGNORECASE | re.MULTILINE,
)
_FENCED = re.compile(r"(`{3,}+)\w*\n(.*)\n\1", re.DOTALL)
_RULE_AT_END = re.compile(r"(?:^|\n)[ \t]*(?:-{3,}|\*{3,}|_{3,})\Z")
# Colour codes come from a terminal, the rest with exports, joined files and optional hyphens.
_INVISIBLE = re.compile(r"\x1b\[[0-9;]*[mK]|[\x00\xad\u200b\u2060\ufeff]")


class Case(msgspec.Struct, frozen=True, omit_defaults=True):
    """One incident. `report` is Markdown, `date` is ISO 8601 or empty, and `source` is where to find it."""

    id: str
    report: str
    query: str = ""
    root_causes: tuple[str, ...] = ()
    title: str = ""
    date: str = ""
    source: str = ""


class Query(msgspec.Struct, frozen=True):
    id: str
    query: str


def parse_case(text: str, case_id: str, source: str, *, need_query: bool = True) -> Case:
    text, marker = _find_marker(text, source)
    if not text:
        raise InputError(f"{source}: the file is empty. Write the expert's report in it.")
    if not marker:
        if need_query:
            raise InputError(
                f'{source}: no "{MARKER}" line. Put one between the report and the observations.'
            )
        return Case(case_id, text)
    report, query = _above(marker), _below(marker)
    if not report:
        raise InputError(f'{source}: the report is empty. Write it above the "{MARKER}" line.')
    if not query:
        raise InputError(f'{source}: the query is empty. Write the observations below the "{MARKER}" line.')
    return Case(case_id, report, query)


def query_part(text: str, source: str) -> str:
    """Return the query of a whole case file, or else all of the text."""
    text, marker = _find_marker(text, source)
    return _below(marker) if marker else text


def tidy(text: str) -> str:
    """Return text without the differences that only an editor or an input method makes."""
    text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    lines = narrow(text).replace("\r\n", "\n").split("\n")
    return "\n".join(line.rstrip() for line in lines).strip()


def _find_marker(text: str, source: str) -> tuple[str, re.Match[str] | None]:
    """Return the tidied text, and its one marker if it has any."""
    first_line = 1 + text.count("\n", 0, len(text) - len(text.lstrip()))
    text = tidy(text)
    markers = _markers(text)
    if len(markers) > 1:
        lines = " and ".join(str(first_line + text.count("\n", 0, marker.start())) for marker in markers[:2])
        raise InputError(f'{source}: "{MARKER}" is on lines {lines}. Keep one, before the observations.')
    return text, markers[0] if markers else None


def _markers(text: str) -> list[re.Match[str]]:
    """Return the marker lines. One that only mentions the marker counts if there is no other."""
    found = list(_MARKER_LINE.finditer(text)) if "e2e" in text.lower() else []
    leading = [marker for marker in found if not any(map(str.isalpha, marker["before"]))]
    return leading or [marker for marker in found if marker["after"].strip("*_# \t") or _ends_line(marker)]


def _above(marker: re.Match[str]) -> str:
    """Return the report above the marker, with any words before it on its line, unless that is a heading."""
    report = _RULE_AT_END.sub("", marker.string[: marker.start()].rstrip()).strip()
    lead = marker["before"].strip()
    if lead.startswith("#") or not any(map(str.isalpha, lead)):
        return report
    return f"{report}\n{lead.rstrip('-*_ ')}".strip()


def _below(marker: re.Match[str]) -> str:
    query = marker.string[marker.end() :].strip()
    query = re.sub(r"\A(?:={3,}|-{3,})(?:\n|\Z)", "", query).strip()  # an underlined heading
    fenced = _FENCED.fullmatch(query)
    return fenced[2].strip() if fenced and fenced[1] not in fenced[2] else query


def _ends_line(marker: re.Match[str]) -> bool:
    return marker.string[marker.end() : marker.end() + 1] in ("", "\n")
