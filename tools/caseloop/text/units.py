"""Units of measure, and conversion between them. tables/units.toml lists them."""

from functools import lru_cache
from typing import NamedTuple

from caseloop.text import lexicon

CORES = "cores"

_SURELY_BYTES = 1e6  # a bare number this large is no count of megabytes


class Unit(NamedTuple):
    dimension: str
    size: float
    zero: float = 0


UNITS = {
    name: Unit(dimension, *map(float, size.split()))
    for dimension, sizes in lexicon.table("units").items()
    for names, size in sizes.items()
    for name in lexicon.phrases(names)
}
# "m" is whichever of these the other side of a comparison measures.
_M = {"time": UNITS["min"], "processors": UNITS["millicore"]}


@lru_cache(maxsize=1024)
def unit_named(name: str) -> Unit | None:
    name = name.replace("\u00b5", "\u03bc").replace("\u2126", "\u03a9")
    if name == CORES:
        return Unit("processors", 1)
    if unit := UNITS.get(name) or UNITS.get(name.lower()):
        return unit
    top, slash, bottom = name.partition("/")
    if not slash:
        return None
    above, below = unit_named(top) if top else Unit("", 1), unit_named(bottom)
    return Unit(f"{above.dimension}/{below.dimension}", above.size / below.size) if above and below else None


def implied_unit(bare: float, beside: str) -> str:
    """Return the unit of a bare number that is compared with one in `beside`, if it is not that unit."""
    known = unit_named(beside) if bare >= _SURELY_BYTES else None
    return "B" if known and known.dimension == "data" else ""


def convert(value: float, unit: str, to: str) -> float | None:
    """Return the value in another unit, or None if the two measure different things. No unit fits any."""
    if unit == to or not to:
        return value
    if not unit:
        return convert(value, implied, to) if (implied := implied_unit(value, to)) else value
    source, target = unit_named(unit), unit_named(to)
    if not source or not target:
        return value if unit.lower() == to.lower() else None
    source = _M.get(target.dimension, source) if unit == "m" else source
    target = _M.get(source.dimension, target) if to == "m" else target
    if source == target or {source.dimension, target.dimension} == {"degrees", "temperature"}:
        return value
    if source.dimension != target.dimension:
        return None
    return float(f"{round((value - source.zero) * source.size / target.size + target.zero, 12):.14g}")
