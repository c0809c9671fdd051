"""Telling a repair that was made from one that is only mentioned."""

from functools import lru_cache

from caseloop.reader.cues import Cue, cues_in
from caseloop.reader.labels import clauses, size

_DOUBTS = ("negating", "guessing", "unreal", "wishing", "erring")
_REACH = 5  # words from a doubt to the verb that it is about


def repairs_in(text: str) -> list[Cue]:
    """Return each word that may tell of a repair."""
    return [cue for kind in ("repairing", "operating") for cue in cues_in(text).get(kind, ())]


@lru_cache(maxsize=1024)
def is_repair(text: str) -> bool:
    """Return whether it tells of a repair, and does not just deny it, wish for it or give its outcome."""
    cues = cues_in(text)
    outcomes = cues.get("recovered", ())
    return any(
        not any(each.start <= cue.start and cue.end <= each.end for each in outcomes)  # "was restored"
        and not any(_governs(text, doubt, cue) for kind in _DOUBTS for doubt in cues.get(kind, ()))
        for cue in repairs_in(text)
    )


def _governs(text: str, doubt: Cue, verb: Cue) -> bool:
    is_close = doubt.end <= verb.start and size(text[doubt.end : verb.start]) <= _REACH
    return is_close and len(clauses(text[doubt.start : verb.end])) == 1
