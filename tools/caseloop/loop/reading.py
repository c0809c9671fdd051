"""The augment stage with a language model: all fresh cases are read side by side, then merged in order."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import ClassVar

import msgspec
from msgspec.structs import replace

from caseloop.config.settings import Settings
from caseloop.errors import StageError
from caseloop.formats.case import Case
from caseloop.formats.glossary import Glossary
from caseloop.loop.calls import Calls
from caseloop.loop.jobs import moved_model
from caseloop.loop.models import check_model
from caseloop.services.call import Call
from caseloop.services.llm.client import Client
from caseloop.services.llm.model import Model
from caseloop.stages.augment import llm
from caseloop.stages.augment.offline import Reader
from caseloop.text.quotes import passages
from caseloop.text.terms import Vocabulary


class ReadJob(msgspec.Struct, frozen=True):
    """Its items are reports, or passages of long ones."""

    returns: ClassVar[type[llm.Extraction]] = llm.Extraction

    settings: Settings
    glossary: Glossary
    model: Model

    def moved(self, settings: Settings) -> "ReadJob":
        return replace(self, settings=settings, model=moved_model(self.model, settings, "augment"))

    def start(self, call: Call) -> Callable[[str], llm.Extraction]:
        check_model(self.settings, "augment", self.model)
        return partial(llm.extract, Client(self.model, call), vocabulary=Vocabulary(self.glossary.groups))


def read_cases(cases: Sequence[Case], job: ReadJob, calls: Calls) -> tuple[Reader, tuple[str, ...]]:
    """A reader that knows these cases, and notes on what was dropped."""
    parts = {case.id: _parts(case, job.model.parameters.max_input_chars) for case in cases}
    texts = {name: text for own in parts.values() for name, text in own.items()}
    read = calls.map(job, texts)
    found = {case: llm.combine([read[name] for name in own]) for case, own in parts.items()}
    if found and not any(each.count for each in found.values()):
        calls.forget()
        client = Client(job.model, Call())
        for part in read.values():
            client.forget(part.requests)
        dropped = sum(len(each.dropped) for each in found.values())
        raise StageError(
            f"{job.model.name} gave no fact that quotes a report ({dropped:,} dropped as ungrounded), "
            "so there is nothing to learn. Choose a stronger model, or the offline engine."
        )
    notes = tuple(note for case, each in found.items() for note in llm.notes_on(case, each))
    return lambda case, vocabulary: llm.reading_of(case, found[case.id].facts, vocabulary), notes


def _parts(case: Case, longest: int) -> dict[str, str]:
    parts = list(filter(str.strip, passages(case.report, longest)))
    if len(parts) < 2:
        return {case.id: case.report}
    return {f"{case.id} (part {number} of {len(parts)})": text for number, text in enumerate(parts, 1)}
