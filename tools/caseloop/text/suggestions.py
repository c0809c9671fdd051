"""Messages for a mistyped name."""

from collections.abc import Collection


def unknown_name(kind: str, name: str, known: Collection[str]) -> str:
    """A sentence that refuses the name, and one that offers the nearest, or else all of them."""
    from difflib import get_close_matches

    if nearest := get_close_matches(name.lower(), known, n=1):
        return f'unknown {kind} "{name}". Did you mean "{nearest[0]}"?'
    return f'unknown {kind} "{name}". The choices are {", ".join(known) or "none"}.'
