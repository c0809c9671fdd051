"""Phrases that messages share: counts, shortened lists and texts, and the refusal of a mistyped name."""

from collections.abc import Collection, Sequence

from caseloop.text.inert import one_line


def counted(count: int, one: str, many: str = "") -> str:
    """Return the number with its noun, as "1,200 cases". Give `many` if the plural takes more than an s."""
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def first_few(names: Sequence[str], most: int = 3) -> str:
    """Return the first names and the number of the others, as "a, b, c and 4 more"."""
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)


def clipped(text: str, length: int) -> str:
    """Return the text as one line of at most `length` characters, which ends in "…" if it was cut."""
    line = one_line(text)
    return line if len(line) <= length else line[: length - 1] + "…"


def unknown_name(kind: str, name: str, known: Collection[str]) -> str:
    """Return a refusal of the name, which offers the nearest known one, or else all of them."""
    from difflib import get_close_matches

    if nearest := get_close_matches(name.lower(), known, n=1):
        return f'unknown {kind} "{name}". Did you mean "{nearest[0]}"?'
    return f'unknown {kind} "{name}". The choices are {", ".join(known) or "none"}.'
