"""A run's practice questions: whose case each is, and which iteration is tested on it."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from caseloop.build.files import read_if_present, write_atomic
from caseloop.build.lock import editing
from caseloop.build.receipts import digest_value
from caseloop.documents.naming import did_you_mean
from caseloop.formats.questions import ROUNDS, Question, dump_questions
from caseloop.formats.roster import Identity
from caseloop.reader.questions import MAX_BYTES, CaseNames
from caseloop.text.decoding import read_text

Move = str  # the key under which a graph notes where a question went


class Placed(NamedTuple):
    """Questions under their cases' present ids.

    `moves` has the new id for each question whose case was renamed, and "" if it went. `gone` are the
    names of the cases that went, and `problems` says which lines name no case or several.
    """

    questions: list[Question]
    moves: dict[Move, str]
    gone: list[str]
    problems: list[str]


def placed(
    lines: Iterable[tuple[str, Question]],
    cases: Mapping[str, Identity],
    earlier: Mapping[str, Identity],
    now: Mapping[str, str],
    moves: Mapping[Move, str],
    ignored: Collection[str] = (),
) -> Placed:
    """Find each question's case. `now` has the present id of each of the `earlier` cases that is left.

    The file is a person's, so it is not rewritten when a case is renamed: the graph keeps the `moves`.
    """
    found = Placed([], {}, [], [])
    names, old_names, unknown = CaseNames(cases), CaseNames(earlier), set[str]()
    known = set(now.values())
    for place, question in lines:
        if (name := question.case) is None:
            found.questions.append(question)
            continue
        key, named = digest_value(question.key)[:16], names.find(name)
        was = [moves[key]] if key in moves else old_names.find(name)
        if len(was) == 1 and was[0] in now:
            case = now[was[0]]
        elif len(named) == 1 and not (len(was) == 1 and named[0] in known):  # a namesake inherits nothing
            case = named[0]
        elif len(was) == 1:
            case = ""
        else:
            if name not in ignored and name not in unknown:
                unknown.add(name)
                found.problems.append(_unplaced(place, name, named, cases))
            continue
        if [case] != named:
            found.moves[key] = case
        if case and case not in ignored:
            found.questions.append(replace(question, case=case))
        elif not case and name not in ignored and name not in found.gone:
            found.gone.append(name)
    return found


class Rounds:
    """Deals questions to iterations. Those that the base graph has `seen` test nothing, and are left out.

    A case's questions go one to a round, in an order that their place in the file does not decide. So each
    round is a like sample, and their scores can be compared.
    """

    def __init__(self, questions: Iterable[Question], seen: Iterable[Question] = ()) -> None:
        self.all: list[Question] = []
        self._keys = {each.key for each in seen}
        self._sizes = Counter(case for case, _ in self._keys)
        self._dealt = Counter[str | None]()
        self._rounds: dict[int, list[Question]] = {}
        self.add(questions)

    def add(self, questions: Iterable[Question]) -> None:
        for each in sorted(
            self.unknown(questions), key=lambda each: (each.case or "", digest_value(each.key))
        ):
            if not each.round:
                place = self._dealt[each.case]
                # What is left over starts at another round for each case, so that no round gets it all.
                place += int(digest_value(each.case)[:4], 16) if place >= ROUNDS else 0
                each = replace(each, round=place % ROUNDS + 1)
                self._dealt[each.case] += 1
            self._keys.add(each.key)
            self._sizes[each.case] += 1
            self._rounds.setdefault(each.round, []).append(each)
            self.all.append(each)

    def unknown(self, questions: Iterable[Question]) -> list[Question]:
        """Return those that are new, each once."""
        first: dict[object, Question] = {}
        for each in questions:
            if (key := each.key) not in self._keys:
                first.setdefault(key, each)
        return list(first.values())

    def size(self, case: str | None) -> int:
        """Return how many questions the case has, seen or not."""
        return self._sizes[case]

    def of(self, iteration: int) -> list[Question]:
        return sorted(self._rounds.get(iteration, ()), key=lambda each: (each.case or "", each.query))

    def is_full(self, iteration: int) -> bool:
        """Return whether each round up to this one has half as many scored questions as the first.

        A thinner one would stand for only the few cases that have most questions.
        """
        sizes = [sum(not each.extra for each in self._rounds.get(n, ())) for n in range(1, iteration + 1)]
        return 2 * min(sizes) >= max(sizes[0], 1)


def append_questions(path: Path, questions: Sequence[Question], sources: Iterable[Path]) -> None:
    """Add lines to the file. A new file is no more readable than the `sources` of its text."""
    file = Path(os.path.realpath(path))
    with editing(file):
        stored = read_if_present(file)
        text = read_text(file, MAX_BYTES) if stored else ""
        data = (text + "\n" * (text[-1:] not in ("", "\n"))).encode() + dump_questions(questions)
        is_windows = b"\r\n" in (stored or b"")
        write_atomic(
            file, data.replace(b"\n", b"\r\n") if is_windows else data, sources=() if stored else sources
        )


def _unplaced(place: str, name: str, named: Sequence[str], cases: Collection[str]) -> str:
    if named:
        return f'{place}: "{name}" may be {" or ".join(named[:3])}. Give the id of one of them.'
    return (
        f'{place}: there is no case "{name}".{did_you_mean(name, cases)} '
        "Give the id or the file's name of a write-up, or null if no case explains the question."
    )
