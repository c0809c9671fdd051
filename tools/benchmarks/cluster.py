"""A real `dask scheduler` and `dask worker` processes on the loopback interface, each in its own folder."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path

from benchmarks.timing import BenchmarkError

_HOST = "127.0.0.1"


class Cluster(ExitStack):
    """Closing it kills its processes."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder = folder
        self.workers: list[subprocess.Popen[bytes]] = []
        file = folder / "scheduler" / "address.json"
        self.scheduler = self._start("scheduler", ["scheduler", "--port", "0", "--scheduler-file", str(file)])
        self._wait("scheduler", lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        self.address: str = json.loads(file.read_text())["address"]

    def add_workers(self, count: int, threads: int, environment: Mapping[str, str] = {}) -> None:
        """Without a nanny, so that one that is killed stays dead."""
        names = [f"worker{len(self.workers) + number}" for number in range(count)]
        arguments = ["worker", self.address, "--no-nanny", "--nthreads", str(threads)]
        self.workers += [self._start(name, arguments, environment) for name in names]
        for name in names:
            self._wait(name, lambda name=name: "Registered to" in self._log(name))  # type: ignore[misc]

    def _start(
        self, name: str, arguments: list[str], environment: Mapping[str, str] = {}
    ) -> "subprocess.Popen[bytes]":
        folder = self.folder / name
        folder.mkdir(parents=True)
        loopback = ["--host", _HOST, "--no-dashboard", "--dashboard-address", f"{_HOST}:0"]
        with (folder / "log").open("wb") as log:
            process = subprocess.Popen(
                [sys.executable, "-m", "dask", *arguments, *loopback],
                cwd=folder,
                env=os.environ | {"TMPDIR": str(folder), **environment},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self.enter_context(process)
        self.callback(process.kill)
        return process

    def _log(self, name: str) -> str:
        return (self.folder / name / "log").read_text(errors="replace")

    def _wait(self, name: str, is_ready: Callable[[], bool]) -> None:
        deadline = time.monotonic() + 60
        while not is_ready():
            if time.monotonic() > deadline:
                self.close()
                raise BenchmarkError(f"{name} did not start:\n{self._log(name)[-2000:]}")
            time.sleep(0.05)
