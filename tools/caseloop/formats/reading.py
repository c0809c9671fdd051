"""A reading: what one report states. It depends on that report alone, so a graph keeps it for reuse."""

from typing import Literal

import msgspec

Role = Literal[
    "title",
    "symptom",  # what was observed to be wrong
    "story",  # background, timeline and investigation: told, but not concluded
    "output",  # pasted logs, commands and code
    "cause",  # draws a conclusion about the cause, or rules one out
    "fix",  # what was done about it, or should be
    "aside",  # people, dates, lessons, and a template's own words
]
OBSERVED: frozenset[Role] = frozenset({"symptom", "story", "output"})


class _Value(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    pass


class Sentence(_Value, frozen=True):
    """Plain text, with the heading or label that it stands under."""

    text: str
    role: Role = "story"
    heading: str = ""


class Statement(_Value, frozen=True):
    """A cause, symptom or fix, with a `label` that can be read alone and the index of its `sentence`.

    The other fields are for a cause. `quote` has the sentences that state it best, if not just `sentence`.
    `certainty` is the chance that the label or the quote does state the cause, and is 1 if it is stated
    outright. A cause is `doubtful` if that chance is under a half, or if the writer only guesses.
    """

    label: str
    sentence: int
    doubtful: bool = False
    quote: tuple[int, ...] = ()
    certainty: float = 1


class Link(_Value, frozen=True):
    """A step of a chain. An end that is one of the reading's causes has that cause's very label."""

    cause: str
    effect: str
    sentence: int
    kind: Literal["CAUSES", "PREVENTS", "ENABLES"] = "CAUSES"
    inferred: bool = False


class Meaning(_Value, frozen=True):
    sign: str
    meaning: str
    sentence: int


class Exclusion(_Value, frozen=True):
    """A hypothesis that a sentence rules out. `grounds` is the text that gives the reason."""

    hypothesis: str
    grounds: str
    sentence: int


class Reading(msgspec.Struct, frozen=True, omit_defaults=True):
    """What one write-up states.

    `causes` and `fixes` are best first. `reserves` replace a cause that proves to be a template's words.
    `limits` are the sentences that set a limit beside a measure. `date` is ISO 8601, or empty.
    """

    sentences: tuple[Sentence, ...] = ()
    title: str = ""
    date: str = ""
    causes: tuple[Statement, ...] = ()
    reserves: tuple[Statement, ...] = ()
    links: tuple[Link, ...] = ()
    symptoms: tuple[Statement, ...] = ()
    fixes: tuple[Statement, ...] = ()
    meanings: tuple[Meaning, ...] = ()
    exclusions: tuple[Exclusion, ...] = ()
    limits: tuple[int, ...] = ()

    @property
    def names_cause(self) -> bool:
        return any(not cause.doubtful for cause in self.causes)
