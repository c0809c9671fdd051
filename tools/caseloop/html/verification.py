"""The page of a verification."""

import base64
from pathlib import Path

from caseloop.build.files import read_if_present
from caseloop.html.pages import render_page
from caseloop.verify.evidence.record import Record

_LARGEST_IMAGE = 5_000_000  # bytes
_IMAGE_TYPES = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpeg", b"GIF8": "gif", b"RIFF": "webp"}


def render(record: Record) -> bytes:
    current = [row for row in record.evidence if row.current]
    images = {row.artifact: _embedded(record.folder / row.artifact) for row in current if row.is_image}
    checkpoints = list(dict.fromkeys(sorted(row.checkpoint for row in current)))
    return render_page(
        "verification.html", record=record, current=current, images=images, checked_at=checkpoints
    )


def _embedded(path: Path) -> str:
    """Empty for an image that is gone, too large, or of a kind that can hold a script."""
    data = read_if_present(path) or b""
    kind = next((kind for start, kind in _IMAGE_TYPES.items() if data.startswith(start)), "")
    return (
        f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
        if kind and len(data) <= _LARGEST_IMAGE
        else ""
    )
