"""Signals as an orderly exit, and subprocesses that never outlive caseloop."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import FrameType

from caseloop.errors import StageError

# Python runs handlers in the main thread only, but the kernel may hand a signal to any thread, and the main
# thread then sleeps on. So no long wait on a lock or a queue may go without waking this often.
WAKE_SECONDS = 0.1
_GRACE_SECONDS = 2
_TAIL_BYTES = 4000
# Leads the command's process group, and kills the group when our end of its pipe closes. That happens even
# if we are killed outright, which no signal handler could cover.
_GUARD = ("/bin/sh", "-c", "trap '' TERM; read line; kill -s KILL 0")

_received: list[int] = []  # signals
_deferring: set[int] = set()  # the threads that are running a command
_own = threading.local()


class Interrupted(SystemExit):
    """SIGINT or SIGTERM. As a SystemExit it unwinds everything, and leaves no traceback."""


def exit_on_signals() -> ExitStack:
    """Make SIGINT and SIGTERM raise `Interrupted`, until the result is closed. Only a program calls this."""
    undo = ExitStack()
    if threading.current_thread() is threading.main_thread():
        undo.callback(_received.clear)
        for number in (signal.SIGINT, signal.SIGTERM):
            undo.callback(signal.signal, number, signal.signal(number, _interrupt))
    return undo


def raise_if_interrupted() -> None:
    if _received:
        raise Interrupted(128 + _received[0])
    if (event := getattr(_own, "event", None)) and event.is_set():
        raise Interrupted(128 + signal.SIGTERM)


@contextmanager
def interrupted_by(event: threading.Event) -> Iterator[None]:
    """Let this thread treat the setting of `event` as a signal."""
    _own.event = event
    try:
        yield
    finally:
        _own.event = None


def _interrupt(number: int, _frame: FrameType | None) -> None:
    _received.append(number)
    if len(_received) > 1 or threading.get_ident() not in _deferring:
        raise_if_interrupted()


@contextmanager
def _signals_deferred() -> Iterator[None]:
    """Hold signals back until `_wait` checks for them, so that a new process is not lost."""
    _deferring.add(threading.get_ident())
    try:
        raise_if_interrupted()
        yield
    finally:
        _deferring.discard(threading.get_ident())
    raise_if_interrupted()


def run_process(arguments: Sequence[str], *, folder: Path, log: Path, timeout: float | None) -> int | None:
    """Run without a shell, adding all output to `log`. Returns the exit status, or None after a timeout."""
    log.parent.mkdir(parents=True, exist_ok=True)
    with _signals_deferred(), log.open("ab") as output, _process_group() as group:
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


class Interpreters(ExitStack):
    """Python processes that end when this closes or we are killed. Ctrl-C does not reach them."""

    def __init__(self) -> None:
        super().__init__()
        self._started: list[subprocess.Popen[bytes]] = []
        self.callback(self._reap)
        self._group = self.enter_context(_process_group())

    def start(self, module: str, *arguments: str) -> "subprocess.Popen[bytes]":
        """Start a module with pipes for its input and output, and with this process's import path."""
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", module, *arguments],
            env=os.environ | {"PYTHONPATH": _import_path()},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            process_group=self._group,
        )
        self._started.append(process)
        return process

    def _reap(self) -> None:
        for process in self._started:
            process.kill()
            with suppress(OSError), process:  # which closes its pipes, and waits
                pass


def _import_path() -> str:
    """Return a worker's PYTHONPATH. It has caseloop's own place only if that is not an installed one."""
    root = Path(__file__).parents[2]
    own = [] if root.name.endswith("-packages") else [str(root)]
    return os.pathsep.join(filter(None, [*own, os.environ.get("PYTHONPATH")]))


def wait_for_commands() -> None:
    """After a signal, give the other threads time to stop their commands as the main thread would."""
    deadline = time.monotonic() + 2 * _GRACE_SECONDS
    while _deferring and time.monotonic() < deadline:
        time.sleep(0.01)


def describe_status(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}"
    return f"was killed by signal {-status} ({signal.strsignal(-status)})"


def log_tail(log: Path, lines: int = 12) -> list[str]:
    return log_end(log, _TAIL_BYTES).decode(errors="replace").rstrip().splitlines()[-lines:]


def log_end(log: Path, size: int) -> bytes:
    try:
        with log.open("rb") as file:
            file.seek(max(0, log.stat().st_size - size))
            return file.read(size)
    except OSError:
        return b""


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
    deadline = time.monotonic() + (timeout or float("inf"))
    while waiter.is_alive() and (left := deadline - time.monotonic()) > 0:
        waiter.join(min(left, WAKE_SECONDS))
        raise_if_interrupted()
    return process.returncode


def _stop(process: subprocess.Popen[bytes], group: int) -> None:
    """Ask the command and its descendants to end, then kill those that have not."""
    if process.returncode is not None:
        return
    import psutil

    # Some leave the group, as `timeout` and `setsid` do. They can be traced only while their parents live.
    family: list[psutil.Process] = []
    with suppress(psutil.Error):
        head = psutil.Process(process.pid)
        family = [head, *head.children(recursive=True)]

    def is_alive(member: psutil.Process) -> bool:
        with suppress(psutil.Error):
            return member.is_running() and member.status() != psutil.STATUS_ZOMBIE
        return False

    try:
        _signal_group(group, signal.SIGTERM)
        for member in family:
            with suppress(psutil.Error, ProcessLookupError):
                if os.getpgid(member.pid) != group:
                    member.terminate()
        deadline = time.monotonic() + _GRACE_SECONDS
        while any(map(is_alive, family)) and time.monotonic() < deadline:
            time.sleep(0.01)
    finally:  # also when a second Ctrl-C cuts the grace short
        for member in family:
            with suppress(psutil.Error):
                member.kill()
        process.kill()
        process.wait()


def _signal_group(group: int, number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, number)
