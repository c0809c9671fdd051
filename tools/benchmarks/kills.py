"""Kill runs with SIGKILL at seeded moments, resume each, and compare it with an undisturbed run.

Exit status: 0 every resumed run matches, 1 one does not, 2 an undisturbed run failed.
"""

import argparse
import json
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

_CASE = """\
The pump stopped because the inlet filter was blocked. Replacing the filter fixed it.
---
E2E Test Query:
Flow is 0 L/min. Inlet pressure is low.
"""
_CONFIG = "cases: {pump: {data: pump.md}}\nloop: {max_iters: 3, stop_overall: 10, caveat_floor: 0}\n"
_COMMANDS = """\
stages:
  augment: {command: [sh, tool.sh, augment, "{iter}", "{ckg}"]}
  agent: {command: [sh, tool.sh, agent, "{iter}", "{agent_report}"]}
  judge: {command: [sh, tool.sh, judge, "{iter}", "{judge_result}"]}
"""
# It pauses in mid-write, so that kills find a torn output.
_TOOL = """\
echo "pump.iter_000$2.$1" >> calls
case $1 in
augment) a='{"entities": [{"id": "e'$2'", "type": "Symptom",' b='"label": "flow"}], "relations": []}' ;;
agent) a='## Root Cause' b="A blocked filter, attempt $2" ;;
judge) a='{"composite_score": '$(($2 + 6))',' b='"dimensions": [{"name": "Accuracy", "score": 9}]}' ;;
esac
echo "$a" > "$3"; sleep 0.01; echo "$b" >> "$3"
"""
_ORCHASTRATOR = "orchastrator.case_loop --data pump.md --case-id pump --start-from-scratch --run-id pump"
_SETUPS = {
    "doit, dry run": ("doit case_loop run_id=pump dry_run_stop_iter=3", ""),
    "doit, commands": ("doit case_loop", _COMMANDS),
    "doit -n 2, commands": ("doit -n 2 case_loop", _COMMANDS),
    "orchastrator, commands": (f"{_ORCHASTRATOR} --resume", _COMMANDS),
    "doit, offline engines": ("doit case_loop", ""),
}
_STAGE = re.compile(rb"^  (pump\.iter_\d+\.\w+) ", re.MULTILINE)
_TIMESTAMP = re.compile(rb"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d|<time>[^<]*</time>")
_STAGE_FOLDERS = {"augment": ("ckg", "fix"), "stop_check": ("decision",)}


@dataclass(frozen=True)
class Trace:
    """`moments` are the process's start, the start of each of `stages`, and its end."""

    stages: list[str]
    moments: list[float]
    status: int
    output: str


class Project:
    def __init__(self, folder: Path, command: str, stages: str) -> None:
        self._folder = folder
        self._arguments = [sys.executable, "-m", *command.split()]
        self._run = folder / "output/closed_loop_runs/run_pump"
        folder.mkdir()
        files = {"dodo.py": "from caseloop.tasks import *\n", "loopconf.yaml": _CONFIG + stages}
        for name, text in (files | {"pump.md": _CASE, "tool.sh": _TOOL}).items():
            (folder / name).write_text(text, encoding="utf-8")

    def reset(self) -> None:
        shutil.rmtree(self._folder / "output", ignore_errors=True)
        (self._folder / "calls").write_text("")

    def run(self, kill_after: int | None = None, delay: float = 0) -> Trace:
        """Kill the process `delay` seconds after it has announced `kill_after` stages."""
        output, moments = b"", [time.monotonic()]
        with subprocess.Popen(
            self._arguments, cwd=self._folder, bufsize=0, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        ) as process:
            assert process.stdout
            while True:
                if kill_after is not None and len(moments) > kill_after:
                    time.sleep(delay)
                    process.kill()
                    kill_after = None
                if not (chunk := process.stdout.read(65536)):
                    break
                output += chunk
                moments += [time.monotonic()] * (len(_STAGE.findall(output)) + 1 - len(moments))
        stages = [name.decode() for name in _STAGE.findall(output)]
        return Trace(
            stages, [*moments, time.monotonic()], process.returncode, output.decode(errors="replace")
        )

    def calls(self) -> Counter[str]:
        """As the commands counted them, whatever caseloop printed."""
        return Counter((self._folder / "calls").read_text().split())

    def artifacts(self) -> dict[str, object]:
        """Every file of the run, hidden ones too, with timestamps blanked."""
        found: dict[str, object] = {}
        for path in filter(Path.is_file, self._run.rglob("*")):
            data, name = path.read_bytes(), path.relative_to(self._run).as_posix()
            # The rest of a receipt is seconds spent, and digests of files that hold timestamps.
            found[name] = json.loads(data)["inputs"] if ".receipts" in name else _TIMESTAMP.sub(b"", data)
        if ".receipts/report.json" in found:  # the page shows those seconds, so they are among its inputs
            found[".receipts/report.json"] = "present"
        return found


class Experiment:
    """One set-up, with its undisturbed run."""

    def __init__(self, project: Project) -> None:
        self._project = project
        for _ in range(2):  # the first only fills the caches, and would stretch the moments
            project.reset()
            self.reference = project.run()
        self._artifacts, self._calls = project.artifacts(), project.calls()

    def kill_and_resume(self, chance: random.Random) -> tuple[str, list[str]]:
        """Where the kill fell, and what is wrong after the resume."""
        # Each stage is as likely as start-up is. By the clock alone, most kills would fall among the imports.
        spans = [end - start for start, end in pairwise(self.reference.moments)]
        while True:
            self._project.reset()
            index = chance.randrange(len(spans))
            killed = self._project.run(index, chance.uniform(0, spans[index]))
            if killed.status:
                break  # a process that had already ended was not killed, and does not count
        in_flight = killed.stages[-1] if killed.stages else "start-up"
        return in_flight, list(self._faults(killed, self._project.run(), in_flight))

    def _faults(self, killed: Trace, resumed: Trace, in_flight: str) -> Iterator[str]:
        if resumed.status:
            yield f"the resumed run exited with {resumed.status}:\n{resumed.output}"
        counts = (
            ("stages", Counter(killed.stages + resumed.stages), Counter(self.reference.stages)),
            ("commands", self._project.calls(), self._calls),
        )
        for kind, ran, expected in counts:
            if ran not in (expected, expected + Counter([in_flight])):
                yield f"{kind} repeated: {list(ran - expected)}, left out: {list(expected - ran)}"
        artifacts = self._project.artifacts()
        for name in sorted(artifacts.keys() | self._artifacts.keys()):
            if artifacts.get(name) != self._artifacts.get(name) and not _is_shelved(name, in_flight):
                yield f"{name} differs"


def _is_shelved(name: str, in_flight: str) -> bool:
    """history/ rightly keeps the log and the outputs that the killed stage left."""
    iteration, _, stage = in_flight.removeprefix("pump.").partition(".")
    places = [f"logs/{stage}.log", *(f"{folder}/" for folder in _STAGE_FOLDERS.get(stage, (stage,)))]
    return name.startswith("history/") and any(f"/{iteration}/{place}" in name for place in places)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.kills", description=__doc__)
    parser.add_argument("--kills", type=int, default=200, help="shared among the set-ups (default: 200)")
    parser.add_argument("--seed", type=int, default=0, help="chooses the moments (default: 0)")
    options = parser.parse_args(arguments)
    if options.kills < 1:
        parser.error("--kills must be 1 or more")
    failed, places = 0, Counter[str]()
    with tempfile.TemporaryDirectory(prefix="caseloop-kills-") as scratch:
        for position, (name, setup) in enumerate(list(_SETUPS.items())[: options.kills]):
            experiment = Experiment(Project(Path(scratch, str(position)), *setup))
            if experiment.reference.status or not experiment.reference.stages:
                print(f"{name}: the undisturbed run failed:\n{experiment.reference.output}", file=sys.stderr)
                return 2
            numbers, before = range(position, options.kills, len(_SETUPS)), failed
            for number in numbers:
                in_flight, faults = experiment.kill_and_resume(random.Random(f"{options.seed}/{number}"))
                places[in_flight.rpartition(".")[2]] += 1
                failed += bool(faults)
                for fault in faults:
                    print(f"Kill {number}, in {in_flight}: {fault}")
            good, stages = len(numbers) - (failed - before), len(experiment.reference.stages)
            print(f"{name} ({stages} stages): {good} of {len(numbers)}", flush=True)
    print("Killed in: " + ", ".join(f"{place} {count}" for place, count in places.most_common()))
    print(f"{options.kills - failed} of {options.kills} resumed runs match the undisturbed one.")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
