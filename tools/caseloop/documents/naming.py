"""Finding a case by the name that a person gives it, such as "PM-005" for "2024-03-01-pm-5-logins"."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from caseloop.errors import InputError
from caseloop.text.terms import fold

_MOST_OFFERED = 5
_PART = re.compile(r"\d+|[^\W\d_]+")


class Named(NamedTuple):
    """The `case` that a name fits, if it fits only one, and the cases that are `offered` as its meaning."""

    case: str
    offered: tuple[str, ...]


def named(name: str, titles: Mapping[str, str]) -> Named:
    """Look for a name among the ids and titles, whatever its letter case, separators and leading zeros."""
    from difflib import get_close_matches

    if name in titles:
        return Named(name, (name,))
    if not (wanted := _parts(name)):
        return Named("", ())
    known = {case: (_parts(case), _parts(titles[case])) for case in sorted(titles)}
    run = _joined(wanted)
    same = [case for case, names in known.items() if wanted in names]
    fitting = same or [case for case, names in known.items() if any(run in _joined(x) for x in names)]
    if fitting:
        return Named(fitting[0] * (len(fitting) == 1), tuple(fitting[:_MOST_OFFERED]))
    holding = [case for case, (a, b) in known.items() if all(f" {x}" in _joined(a + b) for x in wanted)]
    ids = {fold(case): case for case in known}
    near = [ids[each] for each in get_close_matches(fold(name), ids, _MOST_OFFERED)]
    return Named("", tuple(dict.fromkeys(holding + near))[:_MOST_OFFERED])


def did_you_mean(name: str, ids: Iterable[str]) -> str:
    """Return a space and a question that offers the likeliest ids, or ""."""
    return _offer(named(name, dict.fromkeys(ids, "")))


def unknown_case(name: str, titles: Mapping[str, str]) -> InputError:
    """Return the error for a name that is no case's id, which offers the cases that it may mean."""
    advice = "`caseloop list` shows the ids." if titles else "It has none: learn some write-ups first."
    return InputError(f'the graph has no case "{name}".{_offer(named(name, titles))} {advice}')


def _offer(found: Named) -> str:
    offered = " or ".join(f'"{case}"' for case in found.offered[:3])
    return f" Did you mean {offered}?" if offered else ""


def _parts(name: str) -> list[str]:
    return [part.lstrip("0") or "0" for part in _PART.findall(fold(name))]


def _joined(parts: Sequence[str]) -> str:
    return f" {' '.join(parts)} "
