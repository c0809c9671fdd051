"""A spec's commands: the files that they name, and running them."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec

from caseloop.build.files import disk_errors
from caseloop.build.process import describe_status, log_tail, run_process
from caseloop.errors import StageError
from caseloop.verify.checks.file_states import within
from caseloop.verify.spec.model import Command

_SCRIPT = re.compile(r"\.(py|sh|bash|js|mjs|cjs|ts|rb|pl|php|lua|r|jl|ps1|awk|bats)$", re.IGNORECASE)
_WORD = re.compile(r"[\w./-]+")
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")


class Ending(msgspec.Struct, frozen=True):
    """How a command ended. `status` is None if it gave none, and `how` completes "the command ..."."""

    status: int | None
    how: str
    last_line: str = ""


def scripts(command: Command) -> list[str]:
    """Return the code that the command runs, as far as its words tell.

    Those of `sh -c` and `python -m` count.
    """
    words = [word for argument in command for word in (argument, *_WORD.findall(argument))]
    found = [word for word in words if _SCRIPT.search(word)]
    found += [word for word in command[:1] if "/" in word and within(word, ".") and ".venv/" not in word]
    found += [f"{module}{end}" for module in _modules(command) for end in (".py", "/__main__.py")]
    return list(dict.fromkeys(os.path.normpath(word) for word in found if os.path.isfile(word)))  # noqa: PTH113


def named_paths(command: Command) -> list[str]:
    """Return its scripts, and the files and folders of the project that are among its arguments."""
    words = [part for each in command[1:] for part in (each, each.partition("=")[2], each.partition("::")[0])]
    paths = (word for word in (*words, *_modules(command)) if word and within(word, "."))
    found = (os.path.relpath(path) for path in paths if os.path.exists(path))  # noqa: PTH110 - may be too long
    return list(dict.fromkeys((*scripts(command), *found)))


def launch(command: Command, log: Path, timeout: float, variables: Mapping[str, str] | None = None) -> Ending:
    """Run it as a fresh process. `variables` are added to its environment."""
    if variables and shutil.which(command[0]):
        command = ("env", *(f"{name}={value}" for name, value in variables.items()), *command)
    try:
        with disk_errors(log):
            status = run_process(command, folder=Path(), log=log, timeout=timeout)
    except StageError as error:
        return Ending(None, str(error).replace("cannot start", "could not start", 1).rstrip("."))
    how = f"timed out after {timeout:g} s" if status is None else describe_status(status)
    return Ending(status, how, _COLOUR.sub("", "".join(log_tail(log, 1))).strip())


def _modules(command: Command) -> Iterator[str]:
    for index, argument in enumerate(command[1:]):
        if command[index] == "-m":
            yield argument.replace(".", "/")
