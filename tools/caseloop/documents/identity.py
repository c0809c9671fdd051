"""Case ids. A file's name gives one, and where two files would share it, the folder tells them apart."""

from collections import Counter
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from caseloop.formats.case import Case


class Found(msgspec.Struct, frozen=True):
    """`names` are the ids that the case may take, shortest first. A record states its id, and has none.

    A ticket has a `key`, which is only its position if it `is_numbered`.
    """

    case: Case
    place: str
    names: tuple[str, ...] = ()
    is_plain: bool = False
    key: str = ""
    is_numbered: bool = False


def told_apart(found: Sequence[Found], problems: list[str]) -> list[Found]:
    """Return the cases with distinct ids. Records choose first, then text files, then the other kinds."""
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
