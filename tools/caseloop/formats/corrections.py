"""A correction: one thing that a person says about a case of a graph."""

from pathlib import Path

import msgspec

from caseloop.formats.roster import Identity

KINDS = ("cause", "fix", "same_as", "ignore", "confirm", "reject", "repeats", "unlike")
GROUPING = ("repeats", "unlike")
PAIRED = ("same_as", *GROUPING)  # the kinds that name a second case


class Correction(msgspec.Struct, frozen=True, omit_defaults=True):
    """One thing that is said about a case. `confirm` and `reject` hold observations.

    A case that `repeats` another is the same problem again, and one that is `unlike` it is not.
    `was` and `same_as_was` record what the two cases were when it was said. A typed entry has neither.
    """

    case: str
    cause: str = ""
    fix: str = ""
    same_as: str = ""
    ignore: bool = False
    confirm: str = ""
    reject: str = ""
    repeats: str = ""
    unlike: str = ""
    was: Identity | None = None
    same_as_was: Identity | None = None

    @property
    def other(self) -> str:
        """The second case, if it names one."""
        return self.same_as or self.repeats or self.unlike


def corrections_beside(graph: Path) -> Path:
    """Return the path of a graph's corrections file. A link to a graph shares that graph's file."""
    return (graph.resolve() if graph.is_symlink() else graph).with_suffix(".corrections.yaml")
