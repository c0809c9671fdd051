"""What every augment engine returns."""

import msgspec

from caseloop.formats.fixes import Fix
from caseloop.formats.graph import Graph


class Augmented(msgspec.Struct, frozen=True):
    """What augment learnt. `notes` are for the terminal, and `fix_db` is the DB that a command wrote."""

    graph: Graph
    fixes: tuple[Fix, ...]
    conflicts: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    fix_db: bytes = b""
