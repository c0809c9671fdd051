"""The cases that a graph has taken back. It remembers them, so that learning them again undoes nothing."""

from collections.abc import Collection, Mapping, Sequence

from caseloop.errors import InputError
from caseloop.formats.case import Case
from caseloop.formats.graph import Graph, cited_cases


def retracted(metadata: Mapping[str, object]) -> set[str]:
    listed = metadata.get("retracted")
    return set(map(str, listed)) if isinstance(listed, list) else set()


def check_retraction(base: Graph, cases: Sequence[Case], retract: Collection[str]) -> None:
    if not retract:
        return
    known = retracted(base.metadata) | {case.id for case in cases} | {case.id for case in base.cases or ()}
    known.update(case for entity in base.entities for case in cited_cases(entity))
    for name in retract:
        if name not in known:
            from difflib import get_close_matches

            near = "".join(f' Did you mean "{each}"?' for each in get_close_matches(name, sorted(known), 1))
            raise InputError(
                f'Cannot retract "{name}": the graph has no such case.{near} Its ids are under "cases".'
            )
