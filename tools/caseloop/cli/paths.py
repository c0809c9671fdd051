"""The files that a command is given, and those that it writes."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import click

from caseloop.build.files import disk_errors, write_atomic
from caseloop.cli.terminal import note
from caseloop.documents.folder import Skipped
from caseloop.errors import InputError
from caseloop.text.messages import counted

# The readers check a path themselves, so that every door gives the same message.
PATH = click.Path(path_type=Path, readable=False)

_SHOWN_SKIPPED = 5


def as_text(argument: str | Path) -> str:
    """Return an argument that is fit for JSON. A file's name need not be valid Unicode."""
    return os.fsencode(argument).decode(errors="replace")


def note_skipped(skipped: Sequence[Skipped]) -> None:
    """Name every file that could not be read, and the first few of the others."""
    shown = _SHOWN_SKIPPED + sum(each.failed for each in skipped)
    for each in skipped[:shown]:
        note(f"Skipped {each}.")
    if len(skipped) > shown:
        note(f"Skipped {counted(len(skipped) - shown, 'more file')}.")


def same_file(one: Path | None, other: Path | None) -> bool:
    return one is not None and other is not None and os.path.realpath(one) == os.path.realpath(other)


def check_outputs(outputs: Mapping[str, Path | None], inputs: Mapping[str, Path | None]) -> None:
    """Before any work, refuse an output that would replace an input or another output. Keys are flags."""
    taken = dict(inputs)
    for flag, path in outputs.items():
        if path is None:
            continue
        with disk_errors(path):
            if _is_stream(path):
                continue
            if path.is_dir():
                raise InputError(f"{path}: this is a folder. Give {flag} a file.")
        for other_flag, other in taken.items():
            if same_file(path, other):
                raise InputError(f"{path}: {flag} would overwrite {other_flag}. Give {flag} another file.")
        taken[flag] = path


def write_output(path: Path, data: bytes, *sources: Path | None) -> None:
    """Write atomically, and no more readable than the `sources` that the data was made from.

    A link is followed and a device or pipe is written to: neither is replaced.
    """
    with disk_errors(path):
        if _is_stream(path):
            path.write_bytes(data)
        else:
            file = Path(os.path.realpath(path)) if path.is_symlink() else path
            write_atomic(file, data, sources=filter(None, sources))


def _is_stream(path: Path) -> bool:
    return path.is_char_device() or path.is_fifo()
