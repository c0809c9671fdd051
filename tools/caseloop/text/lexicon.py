"""Words of English and Chinese, by the part that they play. tables/lexicon.toml lists and explains them."""

import tomllib
from pathlib import Path


def table(name: str) -> dict[str, dict[str, str]]:
    """Return the sections of a file in tables/."""
    return tomllib.loads((Path(__file__).parent / "tables" / f"{name}.toml").read_text(encoding="utf-8"))


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def phrases(text: str) -> tuple[str, ...]:
    return tuple(filter(None, (" ".join(part.split()) for part in text.split("|"))))


def synonyms(section: dict[str, str]) -> tuple[tuple[str, ...], ...]:
    """Return rows of phrases that mean the same, the plainest first."""
    return tuple((plain, *phrases(others)) for plain, others in section.items())


_TABLE = table("lexicon")
_WORDS = _TABLE["words"]

STOP_WORDS = words(_WORDS["stop_words"])
NEGATORS = words(_WORDS["negators"])
ALL_CLEAR = words(_WORDS["all_clear"])
GOING_WELL = words(_WORDS["going_well"])
TROUBLES = words(_WORDS["troubles"])
NOT_EXTREME = words(_WORDS["not_extreme"])
INABILITIES = words(_WORDS["inabilities"])
REVERSERS = words(_WORDS["reversers"])
VAGUE = words(_WORDS["vague"])
VALUE_LINKS = words(_WORDS["value_links"])
ABOVE = words(_WORDS["above"])
BELOW = words(_WORDS["below"])
CEILINGS = words(_WORDS["ceilings"])
FLOORS = words(_WORDS["floors"])
EXPECTATIONS = words(_WORDS["expectations"])
HABITS = words(_WORDS["habits"])
FAULTS = words(_WORDS["faults"])
PREFIXES = words(_WORDS["prefixes"])
RANGE_NORMS = words(_WORDS["range_norms"])
STOP_CHARACTERS = frozenset(_WORDS["stop_characters"])
SYNONYMS = synonyms(_TABLE["synonyms"])
OPPOSITES = phrases(_TABLE["opposites"]["pairs"])
NEGATIVE_PREFIXES = words(_TABLE["opposites"]["prefixes"])
COMPARATIVES = _TABLE["comparatives"]
TRAILING_COMPARATORS = _TABLE["trailing_comparators"]
