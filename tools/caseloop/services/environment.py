"""Keys and addresses of services: from the environment, or else from the project's `.env`."""

import io
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from caseloop.text.decoding import MEGABYTE, read_text

FILE_NAME = ".env"


def secret(name: str, folder: Path) -> str | None:
    """Return a variable of the environment or `.env`, or None if it is blank.

    No child process gets `.env`.
    """
    return first_secret([name], folder)[1]


def first_secret(names: Sequence[str], folder: Path) -> tuple[str, str | None]:
    """Return the name and value of the first that is set. Any in the environment beats all in the file."""
    return _first(names, os.environ) or _first(names, _file(folder / FILE_NAME)) or (names[0], None)


def _first(names: Sequence[str], values: Mapping[str, str | None]) -> tuple[str, str] | None:
    return next(((name, value) for name in names if (value := (values.get(name) or "").strip())), None)


def _file(path: Path) -> Mapping[str, str | None]:
    if not path.is_file():  # a folder of that name is a virtual environment
        return {}
    from dotenv import dotenv_values

    # Without interpolation, as a password may hold "${".
    return dotenv_values(stream=io.StringIO(read_text(path, MEGABYTE)), interpolate=False)
