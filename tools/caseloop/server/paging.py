"""Pages of a long list, so that one result never fills an assistant's context."""

from collections.abc import Sequence

import msgspec

from caseloop.errors import InputError

USUAL = 50  # items

_MOST_CHARACTERS = 20_000


def page_of(name: str, items: Sequence[object], offset: int, limit: int) -> dict[str, object]:
    """Return up to `limit` items under `name`, or fewer if they are long, and where the next page starts."""
    if offset < 0 or limit < 1:
        raise InputError("offset must be 0 or more, and limit 1 or more.")
    shown, size = list[object](), 0
    for item in items[offset : offset + limit]:
        size += len(msgspec.json.encode(item).decode())
        if shown and size > _MOST_CHARACTERS:
            break
        shown.append(item)
    end = offset + len(shown)
    return {name: shown, "total": len(items), "next_offset": end if end < len(items) else None}
