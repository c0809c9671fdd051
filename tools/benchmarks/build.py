"""What the build costs, beside a chain of `cp` stages in bare doit, Snakemake and DVC.

Exit status: 0 every target is met, 1 one is missed, 2 nothing could be measured.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.timing import (
    BenchmarkError,
    Command,
    Target,
    Timing,
    interleave,
    run_once,
    target_table,
    timing_table,
)

_LINKS = [(f"{number}.txt", f"{number + 1}.txt") for number in range(20)]
_FIRST, _LAST = _LINKS[0][0], _LINKS[-1][1]
_DOIT = (sys.executable, "-m", "doit")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.build", description=__doc__)
    parser.add_argument("--rounds", type=int, default=5, help="timings of each command (default: 5)")
    rounds = parser.parse_args().rounds
    if rounds < 1:
        parser.error("--rounds must be 1 or more")
    try:
        with tempfile.TemporaryDirectory(prefix="caseloop-benchmark-") as scratch:
            commands = _commands(Path(scratch))
            timings = interleave(commands, rounds)
            # These are so short that a few rounds measure the machine's moods.
            idle = [command for command in commands if command.name.endswith("nothing to do")]
            timings |= interleave(idle, rounds * 5)
    except BenchmarkError as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2
    targets = _targets(timings)
    print(timing_table(timings), target_table(targets), sep="\n\n")
    return 0 if all(target.met for target in targets) else 1


def _targets(timings: Mapping[str, Timing]) -> list[Target]:
    def ratio(ours: str, other: str, at_most: float) -> Target:
        return Target(f"{ours} ÷ {other}", timings[ours].seconds / timings[other].seconds, at_most)

    return [
        ratio("dry run", "doit", 2),
        ratio("dry run", "Snakemake", 0.2),
        ratio("dry run", "DVC", 0.2),
        ratio("dry run, nothing to do", "doit, nothing to do", 1.3),
        ratio("offline case2", "doit", 5),
        Target("offline case2, peak memory", timings["offline case2"].megabytes, 200, " MB"),
        ratio("1,000 iterations", "100 iterations", 12),
    ]


def _commands(scratch: Path) -> list[Command]:
    snakemake, dvc = _find("snakemake"), _find("dvc")
    doit, dry = _bare_doit(scratch / "doit"), _dry_run("dry run", scratch / "dry", 5)
    return [
        _cold(doit),
        _cold(dry),
        _idle(doit),
        _idle(dry),
        _cold(_caseloop("offline case2", scratch / "offline", "max_iters=5")),
        _cold(_snakemake(snakemake, scratch / "snakemake")),
        _cold(_dvc(dvc, scratch / "dvc")),
        _cold(_dry_run("100 iterations", scratch / "hundred", 100)),
        _cold(_dry_run("1,000 iterations", scratch / "thousand", 1000)),
    ]


def _find(program: str) -> str:
    if found := shutil.which(program) or shutil.which(program, path=Path(sys.executable).parent):
        return os.path.abspath(found)  # noqa: PTH100 - a link may be a shim that goes by its own name
    raise BenchmarkError(
        f"{program} is not on PATH. Install the peers with `pip install -e '.[bench]'`, "
        "or put an environment that has them on PATH."
    )


def _cold(command: Command) -> Command:
    """The command, in its folder as that is now. Used ones are set aside: deleting keeps the disk busy."""
    folder = command.folder
    pristine = shutil.copytree(folder, folder.with_suffix(".pristine"))

    def reset() -> None:
        folder.rename(Path(tempfile.mkdtemp(dir=folder.parent), "used"))
        shutil.copytree(pristine, folder)
        os.sync()

    return replace(command, prepare=reset)


def _idle(command: Command) -> Command:
    return replace(command, name=f"{command.name}, nothing to do")


def _caseloop(name: str, folder: Path, *variables: str) -> Command:
    run_once(Command(name, (sys.executable, "-m", "caseloop", "init", str(folder)), folder.parent))
    return Command(name, (*_DOIT, "case_loop", "case=case2", *variables), folder)


def _dry_run(name: str, folder: Path, iterations: int) -> Command:
    def verify() -> None:
        (summary,) = folder.glob("output/*/*/summary.json")
        if (ran := json.loads(summary.read_bytes())["iterations"]) != iterations:
            raise BenchmarkError(f"{name}: ran {ran} iterations, not {iterations}.")

    variables = f"max_iters={iterations}", f"dry_run_stop_iter={iterations}"
    return replace(_caseloop(name, folder, *variables), verify=verify)


def _bare_doit(folder: Path) -> Command:
    def stage(number: int, source: str, target: str) -> str:
        task = {"actions": [f"cp {source} {target}"], "file_dep": [source], "targets": [target]}
        return f"def task_s{number}():\n    return {task}\n"

    return _chain("doit", _DOIT, folder / "dodo.py", "", stage)


def _snakemake(program: str, folder: Path) -> Command:
    def stage(number: int, source: str, target: str) -> str:
        return (
            f"rule s{number}:\n  input: '{source}'\n  output: '{target}'\n  shell: 'cp {source} {target}'\n"
        )

    command = _chain("Snakemake", (program, "--cores", "1", _LAST), folder / "Snakefile", "", stage)
    return replace(command, environment={"XDG_CACHE_HOME": str(folder.with_suffix(".cache"))})


def _dvc(program: str, folder: Path) -> Command:
    def stage(number: int, source: str, target: str) -> str:
        return f"  s{number}: {{cmd: cp {source} {target}, deps: [{source}], outs: [{target}]}}\n"

    command = replace(
        _chain("DVC", (program, "repro"), folder / "dvc.yaml", "stages:\n", stage),
        # The site cache holds DVC's file hashes, which a cold run must not inherit.
        environment={"DVC_NO_ANALYTICS": "1", "DVC_SITE_CACHE_DIR": str(folder / ".dvc/tmp/site")},
    )
    # Written rather than set with `dvc init` and `dvc config`, which would look for an update first.
    (folder / ".dvc").mkdir()
    (folder / ".dvc/config").write_text("[core]\nno_scm = true\nanalytics = false\ncheck_update = false\n")
    return command


def _chain(
    name: str, arguments: Sequence[str], script: Path, header: str, stage: Callable[[int, str, str], str]
) -> Command:
    script.parent.mkdir()
    script.write_text(header + "".join(stage(number, *link) for number, link in enumerate(_LINKS)))
    script.with_name(_FIRST).write_text("Copied from each stage to the next.\n")
    return Command(name, arguments, script.parent, verify=partial(_check_chain, name, script.parent))


def _check_chain(name: str, folder: Path) -> None:
    if not (folder / _LAST).exists():
        raise BenchmarkError(f"{name}: ended without running its last stage.")


if __name__ == "__main__":
    raise SystemExit(main())
