"""Keys and addresses of services: from the environment, or else from the project's `.env`."""

import io
import os
from pathlib import Path

from caseloop.text.decoding import MEGABYTE, read_text

FILE_NAME = ".env"


def secret(name: str, folder: Path) -> str | None:
    """None if it is unset or blank. What the file holds is never exported, so no child process sees it."""
    if value := os.environ.get(name, "").strip():
        return value
    path = folder / FILE_NAME
    if not path.is_file():  # a folder of that name is a virtual environment
        return None
    from dotenv import dotenv_values

    # Without interpolation, as a password may hold "${".
    values = dotenv_values(stream=io.StringIO(read_text(path, MEGABYTE)), interpolate=False)
    return (values.get(name) or "").strip() or None
