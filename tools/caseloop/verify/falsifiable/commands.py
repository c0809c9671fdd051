"""Commands that exit with 0 whatever the work is like."""

import os
import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from caseloop.verify.falsifiable.python import program_can_fail
from caseloop.verify.falsifiable.shell import script_can_fail

_ALWAYS = frozenset(
    [
        ":",
        "true",
        "echo",
        "printf",
        "pwd",
        "date",
        "sleep",
        "whoami",
        "hostname",
        "uname",
        "uptime",
        "set",
        "export",
    ]
)
# These succeed when they are given nothing to look at but places that are always there.
_LOOKERS = frozenset(["ls", "cat", "wc", "head", "tail", "stat", "du", "df", "id", "env", "printenv", "find"])
_ALWAYS_THERE = (".", "./", "..", "/", "/dev/null")
# At the end of a pipe, these hide the status of what came before.
_FILTERS = frozenset(["cat", "tee", "wc", "head", "tail", "tr", "cut", "uniq"])
_WRAPPERS = frozenset(["env", "command", "nice", "nohup", "time", "timeout", "busybox"])
_WRAPPER_ARGUMENT = re.compile(r"\w+=.*|[\d.]+[smhd]?", re.DOTALL)
_SHELLS = frozenset(["sh", "bash", "dash", "zsh", "ksh", "ash"])
_PYTHON = re.compile(r"python[\d.]*")
_ONE_LINERS = ("node", "perl", "ruby")
_IDLE_LINE = re.compile(
    r"""(?:(?:console\.log|print|puts)[ (](?:'[^']*'|"[^"]*")\)?"""
    r"|(?:process\.)?exit[ (]?0?\)?|true|1|[;\s])*+"
)
_LONGEST_SCRIPT = 20_000  # bytes
_DEEPEST = 5  # a script may call itself


def can_fail(command: Sequence[str], is_unbuilt: Callable[[str], bool]) -> bool:
    """A script that it runs is read, unless `is_unbuilt` says that a worker may yet replace it."""
    return _can_fail(is_unbuilt, 0, command, False)


def _can_fail(is_unbuilt: Callable[[str], bool], depth: int, command: Sequence[str], is_piped: bool) -> bool:
    name, arguments = _unwrapped(command)
    if "--exit-zero" in arguments:
        return False
    if depth > _DEEPEST:
        return True
    inner = partial(_can_fail, is_unbuilt, depth + 1)

    def source(path: str) -> str | None:
        return None if is_unbuilt(path) else _script(path)

    if "/" in name and (code := source(name)) is not None and code.startswith("#!"):
        name, options = _unwrapped(code.partition("\n")[0][2:].split() or [""])
        arguments = [*options, "-c", code]
    program = Path(name).name
    if program not in _SHELLS and not _PYTHON.fullmatch(program):
        is_own = "/" in name and not name.startswith(("/bin/", "/usr/"))
        return is_own or _program_can_fail(program, arguments, is_piped)
    count = next((n for n, each in enumerate(arguments) if each[:1] != "-" and each != "pipefail"), None)
    if count is None or "-m" in arguments[:count]:
        return True
    flags = " ".join(arguments[:count])
    code = arguments[count] if re.search(r"(?<!\S)-[a-z]*c", flags) else source(arguments[count])
    if code is None or re.search(r"(?<!\S)-[a-z]*n", flags):  # with -n, a shell checks the script's syntax
        return True
    return script_can_fail(code, flags, inner) if program in _SHELLS else program_can_fail(code)


def _program_can_fail(program: str, arguments: Sequence[str], is_piped: bool) -> bool:
    operands = [each for each in arguments if not each.startswith("-")]
    if program in _ALWAYS or (is_piped and program in _FILTERS):
        return program == "date" and bool(arguments)  # it can be asked to parse one
    if program == "exit":
        return operands not in ([], ["0"])
    if program == "find" and arguments[1:2] and arguments[1].startswith("-") and "+" not in arguments:
        operands = operands[:1]  # finding nothing is a success
    if program in _LOOKERS:
        return any(each not in _ALWAYS_THERE for each in operands)
    if program in ("test", "["):
        return not _is_true([each for each in arguments if each != "]"])
    if program in ("cmp", "diff"):
        return len(operands) != 2 or operands[0] != operands[1]
    if program in _ONE_LINERS and len(arguments) == 2 and arguments[0] == "-e":
        return not _IDLE_LINE.fullmatch(arguments[1])
    return True


def _is_true(test: Sequence[str]) -> bool:
    if any(re.search("[$`*?~]", each) for each in test):
        return False
    match test:
        case [text] | ["-n", text]:
            return bool(text)
        case ["-z", text]:
            return not text
        case ["-e" | "-d", path]:
            return path in _ALWAYS_THERE
        case [one, "=" | "==" | "-eq" | "-ge" | "-le", other]:
            return one == other
        case [one, "!=" | "-ne", other]:
            return one != other
    return False


def _unwrapped(command: Sequence[str]) -> tuple[str, list[str]]:
    name, *arguments = command
    while Path(name).name in _WRAPPERS:
        rest = [index for index, each in enumerate(arguments) if not _WRAPPER_ARGUMENT.fullmatch(each)]
        if not rest:
            break
        name, *arguments = arguments[rest[0] :]
    return name, arguments


def _script(path: str) -> str | None:
    try:
        if os.path.isfile(path) and Path(path).stat().st_size <= _LONGEST_SCRIPT:  # noqa: PTH113
            return Path(path).read_text("utf-8")
    except (OSError, ValueError):
        pass
    return None
