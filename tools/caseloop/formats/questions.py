"""Practice questions: ways in which a person might ask about a case."""

from collections.abc import Iterable

import msgspec

from caseloop.text.terms import fold

FORMAT_VERSION = 1
ROUNDS = 5  # a case's questions are dealt over so many iterations, which is the default `max_iters`


class Question(msgspec.Struct, frozen=True, omit_defaults=True):
    """A query with the case that answers it. If `case` is None, the right answer is to abstain.

    `round` is the iteration that is tested on it, or 0 if that is left to the loop. An `extra` one was
    written for a case that had missed. It is left out of the score, which it would tilt to the hard cases.
    """

    case: str | None
    query: str
    round: int = 0
    extra: bool = False

    @property
    def key(self) -> tuple[str | None, str]:
        """Equal for two questions that differ only in spacing or letter case."""
        return self.case, " ".join(fold(self.query).split())


class Attempt(msgspec.Struct, frozen=True, omit_defaults=True):
    """A question, and the label of the cause that the agent gave. That is empty if it abstained."""

    question: Question
    right: bool
    answer: str = ""


def dump_questions(questions: Iterable[Question]) -> bytes:
    """Return JSON Lines, spaced as a person would type them."""
    lines = (msgspec.json.format(msgspec.json.encode(each), indent=0) for each in questions)
    return b"".join(line + b"\n" for line in lines)
