"""What every augment engine returns."""

import msgspec

from caseloop.formats.fixes import Fix
from caseloop.formats.graph import Graph


class Augmented(msgspec.Struct, frozen=True):
    """`notes` are for the terminal. `fix_db` is the DB that a command wrote, with any tables of its own."""

    graph: Graph
    fixes: tuple[Fix, ...]
    conflicts: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    fix_db: bytes = b""
