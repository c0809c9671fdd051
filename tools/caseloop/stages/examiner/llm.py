"""Writing practice questions with a language model."""

from typing import Annotated

import msgspec

from caseloop.services.llm.client import Client
from caseloop.services.llm.schema import Sentence, at_most
from caseloop.stages.examiner.briefs import Brief, Written
from caseloop.text.comments import without_comments


class Questions(msgspec.Struct, frozen=True):
    questions: Annotated[tuple[Sentence, ...], at_most(maxItems=12)]


def examine(client: Client, brief: Brief) -> Written:
    """Return a model's questions. It gets only the start of a long write-up, where the symptoms are told."""
    text = without_comments(brief.report)[: client.parameters.max_input_chars]
    material: dict[str, object] = {
        "write_up" if brief.case else "known_incidents": text,
        "count": brief.count,
    }
    material |= {"already_asked": brief.known, "missed": brief.missed} if brief.known else {}
    return Written(client.ask("examiner", material, Questions).questions)
