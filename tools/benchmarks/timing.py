"""Whole processes, timed in turns so that a busy machine slows each of them alike."""

import os
import shlex
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

# A child's peak memory starts at its parent's, so a bare interpreter starts the command, not this process.
_STOPWATCH = """
import os, sys, time
start = time.perf_counter()
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=[(os.POSIX_SPAWN_DUP2, 2, 1)])
_, status, usage = os.wait4(child, 0)
print(os.waitstatus_to_exitcode(status), time.perf_counter() - start, usage.ru_maxrss,
      usage.ru_utime + usage.ru_stime)
"""
_MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024


class BenchmarkError(Exception):
    """Nothing could be measured. The message says why."""


@dataclass(frozen=True)
class Command:
    """`prepare` runs before each timing and `verify` after it, both off the clock.

    With `cpu`, the time is what the process and its children spent computing.
    """

    name: str
    arguments: Sequence[str]
    folder: Path
    environment: Mapping[str, str] = field(default_factory=dict)
    prepare: Callable[[], None] = lambda: None
    verify: Callable[[], None] = lambda: None
    cpu: bool = False


@dataclass(frozen=True)
class Timing:
    """`megabytes` is the peak resident memory of the largest process in any round."""

    rounds: tuple[float, ...]
    megabytes: float

    @property
    def seconds(self) -> float:
        return statistics.median(self.rounds)


@dataclass(frozen=True)
class Target:
    name: str
    measured: float
    at_most: float
    unit: str = "×"

    @property
    def met(self) -> bool:
        return self.measured <= self.at_most


def run_once(command: Command) -> Timing:
    # Users run from cached bytecode, so every tool is measured that way.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    command.prepare()
    with tempfile.TemporaryFile() as log:
        figures = subprocess.run(
            [sys.executable, "-I", "-S", "-c", _STOPWATCH, *command.arguments],
            cwd=command.folder,
            env=environment | dict(command.environment),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=log,
        ).stdout.split()
        if not figures or int(figures[0]):
            log.seek(0)
            output = log.read()[-2000:].decode(errors="replace")
            raise BenchmarkError(f"{command.name}: `{shlex.join(command.arguments)}` failed:\n{output}")
    command.verify()
    return Timing((float(figures[3 if command.cpu else 1]),), int(figures[2]) * _MAXRSS_BYTES / 1e6)


def interleave(commands: Sequence[Command], rounds: int) -> dict[str, Timing]:
    """Each command in order, `rounds` times over, after one more round that only fills the caches."""
    table = []
    for number in range(rounds + 1):
        print(f"Round {number} of {rounds}" if number else "Warming up", file=sys.stderr)
        table.append([run_once(command) for command in commands])
    return {
        command.name: Timing(tuple(run.seconds for run in runs), max(run.megabytes for run in runs))
        for command, *runs in zip(commands, *table[1:], strict=True)
    }


def timing_table(timings: Mapping[str, Timing]) -> str:
    rows = [
        (name, f"{t.seconds:.3f} s", f"{min(t.rounds):.3f}–{max(t.rounds):.3f} s", f"{t.megabytes:.0f} MB")
        for name, t in timings.items()
    ]
    return markdown([("Command", "Median", "Range", "Peak memory"), *rows])


def target_table(targets: Sequence[Target]) -> str:
    rows = [
        (t.name, f"{t.measured:.3g}{t.unit}", f"{t.at_most:g}{t.unit}", "met" if t.met else "MISSED")
        for t in targets
    ]
    return markdown([("Measure", "Measured", "At most", "Result"), *rows])


def markdown(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    ruled = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in ruled)
