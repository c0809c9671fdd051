"""Subprocesses that never outlive caseloop."""

import os
import signal
import subprocess
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import FrameType

from caseloop.errors import StageError

_GRACE_SECONDS = 2
_TAIL_BYTES = 4000
# Leads the command's process group, and kills the group when our end of its pipe closes. That happens even
# if we are killed outright, which no signal handler could cover.
_GUARD = ("/bin/sh", "-c", "trap '' TERM; read line; kill -s KILL 0")


class Interrupted(SystemExit):
    """SIGINT or SIGTERM. As a SystemExit it unwinds everything, and leaves no traceback."""


def exit_on_signals() -> ExitStack:
    """For a program's entry point; a library leaves signals to its caller. Closing the result undoes it."""

    def interrupt(number: int, _frame: FrameType | None) -> None:
        raise Interrupted(128 + number)

    undo = ExitStack()
    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGINT, signal.SIGTERM):
            undo.callback(signal.signal, number, signal.signal(number, interrupt))
    return undo


def run_process(arguments: Sequence[str], *, folder: Path, log: Path, timeout: float | None) -> int | None:
    """Run without a shell, adding all output to `log`. Returns the exit status, or None after a timeout."""
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("ab") as output, _process_group() as group:
        try:
            process = subprocess.Popen(
                arguments,
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                process_group=group,
            )
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", error)
            raise StageError(f'cannot start "{arguments[0]}": {cause}. Check the command.') from None
        try:
            return _wait(process, timeout)
        finally:
            _stop(process, group)


def describe_status(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}"
    return f"was killed by signal {-status} ({signal.strsignal(-status)})"


def log_tail(log: Path, lines: int = 12) -> list[str]:
    try:
        with log.open("rb") as file:
            file.seek(max(0, log.stat().st_size - _TAIL_BYTES))
            return file.read(_TAIL_BYTES).decode(errors="replace").rstrip().splitlines()[-lines:]
    except OSError:
        return []


@contextmanager
def _process_group() -> Iterator[int]:
    with subprocess.Popen(
        _GUARD, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, process_group=0
    ) as guard:
        try:
            yield guard.pid
        finally:
            _signal_group(guard.pid, signal.SIGKILL)


def _wait(process: subprocess.Popen[bytes], timeout: float | None) -> int | None:
    # Popen.wait(timeout) polls, and would add up to 50 ms to every command.
    waiter = threading.Thread(target=process.wait, daemon=True)
    waiter.start()
    waiter.join(timeout)
    return process.returncode


def _stop(process: subprocess.Popen[bytes], group: int) -> None:
    if process.returncode is None:
        _signal_group(group, signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            process.wait(_GRACE_SECONDS)
        process.kill()  # by its own id: it may have left the group
        process.wait()


def _signal_group(group: int, number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, number)
