"""Case ids. A file's name gives one, and where two files would share it, the folder tells them apart."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from caseloop.formats.case import Case

if TYPE_CHECKING:
    from caseloop.formats.record import Record

_KEPT_WORDING = 0.5  # an edited write-up keeps at least this share of its pairs of words


class Found(msgspec.Struct, frozen=True):
    """`names` are the ids that the case may take, shortest first. A record states its id, and has none."""

    case: Case
    place: str
    names: tuple[str, ...] = ()
    is_plain: bool = False


def told_apart(found: Sequence[Found], problems: list[str]) -> list[Found]:
    """Records choose first and text files second, so that adding another kind of file renames neither."""
    ids: dict[int, str] = {}
    places: dict[str, str] = {}

    def take(index: int, case_id: str) -> None:
        place = found[index].place
        if case_id in places:
            problems.append(f'{place}: the id "{case_id}" is taken by {places[case_id]}. Rename one.')
        ids[index] = case_id
        places.setdefault(case_id, place)

    for index, each in enumerate(found):
        if not each.names:
            take(index, each.case.id)
    for is_plain in (True, False):
        waiting = {n: each.names for n, each in enumerate(found) if each.names and each.is_plain == is_plain}
        while waiting:
            wanted = Counter(names[0] for names in waiting.values())
            for index, (name, *longer) in waiting.items():
                if not longer or (wanted[name] == 1 and name not in places):
                    take(index, name)
            waiting = {index: names[1:] for index, names in waiting.items() if index not in ids}
    return [replace(each, case=replace(each.case, id=ids[index])) for index, each in enumerate(found)]


def beside_learnt(
    cases: Sequence[Case], named: Collection[str], learnt: Mapping[str, "Record"], folder: str
) -> tuple[Case, ...]:
    """The cases, with ids under which each replaces its own earlier version and no other write-up.

    Only the ids in `named` may change. `folder` is the name of the folder that the cases came from.
    """
    namesakes = defaultdict(list)
    for record in learnt.values():
        namesakes[PurePosixPath(record.id).name].append(record)
    taken = {case.id for case in cases}
    renamed = []
    for case in cases:
        case_id, name = case.id, PurePosixPath(case.id).name
        if case.id in named and namesakes[name]:
            free = [record for record in namesakes[name] if record.id == case.id or record.id not in taken]
            free.sort(key=lambda record: (record.source != case.source, record.id != case.id))
            if earlier := next((record for record in free if _is_version(case, record, folder)), None):
                case_id = earlier.id
            elif case.id in learnt:
                case_id = _longer_id(case, folder, taken | set(learnt))
            taken.add(case_id)
        renamed.append(replace(case, id=case_id))
    return tuple(renamed)


def _is_version(case: Case, record: "Record", folder: str) -> bool:
    if not record.source:
        return record.id == case.id
    if record.source == case.source and not folder:
        return True
    sentences, new = [_pairs(sentence.text) for sentence in record.sentences], _pairs(case.report)
    old = set().union(*sentences)
    is_alike = len(old & new) >= _KEPT_WORDING * len(old)
    if not (f"/{case.source}".endswith(f"/{record.source}") or record.source.endswith(f"/{case.source}")):
        return record.id == case.id and is_alike
    # A source starts at the folder that was given, so files in two folders may have the same one.
    facts = ((case.title, record.title), (case.date, record.date))
    if agreed := [now == before for now, before in facts if now and before]:
        return all(agreed) or is_alike
    return is_alike or len(sentences) < 2 or any(len(pairs) > 1 and pairs <= new for pairs in sentences)


def _pairs(text: str) -> set[tuple[str, str]]:
    words = re.findall(r"[a-z0-9]+|[^\W_]", text.lower())
    return set(pairwise(words))


def _longer_id(case: Case, folder: str, taken: Collection[str]) -> str:
    source, name = PurePosixPath(case.source), PurePosixPath(case.id).name
    choices = [source.parent / name, folder / source.parent / name]
    choices += [PurePosixPath(f"{folder}-{number}".lstrip("-"), name) for number in range(2, len(taken) + 3)]
    return next(choice for choice in map(str, choices) if choice not in taken)
