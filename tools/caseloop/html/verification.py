"""The page of a verification."""

import base64
from pathlib import Path

from caseloop.build.files import read_if_present
from caseloop.html.pages import render_page
from caseloop.verify.evidence.record import Record
from caseloop.verify.spec.lanes import CHECKPOINTS

_LARGEST_IMAGE = 5_000_000  # bytes
_LONGEST_TEXT = 20_000  # bytes
_NAMES = {
    "CP-0": "Root cause",
    "CP-1": "Criteria",
    "CP-2": "Plan",
    "CP-3": "Build",
    "CP-3v": "Component",
    "CP-4": "Integration",
    "CP-5": "Acceptance",
    "CP-6": "Approval",
}
_IMAGE_TYPES = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpeg", b"GIF8": "gif", b"RIFF": "webp"}


def render(record: Record) -> bytes:
    current = [row for row in record.evidence if row.current]
    images = {row.artifact: _embedded(record.folder / row.artifact) for row in current if row.is_image}
    named = (row.artifact for row in current if row.artifact != row.log and not row.is_image)
    return render_page(
        "verification.html",
        record=record,
        current=current,
        images=images,
        texts={artifact: _text(record.folder / artifact) for artifact in named},
        checked_at=sorted({row.checkpoint for row in current}),
        names=_NAMES,
        purposes=CHECKPOINTS,
    )


def _text(path: Path) -> str:
    """Return the start of the file. Empty for one that is gone, or is not text."""
    try:
        with path.open("rb") as file:
            data = file.read(_LONGEST_TEXT + 1)
    except OSError:
        return ""
    cut = "\n… The rest is in the file." * (len(data) > _LONGEST_TEXT)
    return "" if b"\0" in data else data[:_LONGEST_TEXT].decode(errors="replace").replace("\r\n", "\n") + cut


def _embedded(path: Path) -> str:
    """Return an image as a data URL, or "" if it is gone, too large, or of a kind that can hold a script."""
    data = read_if_present(path) or b""
    kind = next((kind for start, kind in _IMAGE_TYPES.items() if data.startswith(start)), "")
    return (
        f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
        if kind and len(data) <= _LARGEST_IMAGE
        else ""
    )
