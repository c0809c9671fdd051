"""Run the closed loop on a case or a corpus: `python -m orchastrator.case_loop`, or `run_case_loop`."""

if __name__ == "__main__":
    from caseloop.build.process import exit_on_signals

    exit_on_signals()  # before the slower imports, so that an early Ctrl-C leaves no traceback either

import argparse
import shlex
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import datetime
from pathlib import Path

from msgspec.structs import replace

from caseloop.build.files import disk_errors
from caseloop.config.engine_names import engine_name
from caseloop.config.loopconf import load_settings
from caseloop.config.settings import (
    DryRun,
    Iterations,
    LoopSettings,
    Score,
    Scores,
    Settings,
    check_name,
    checked,
    loop_value,
)
from caseloop.config.variables import read_memory
from caseloop.errors import InputError
from caseloop.html import run_page
from caseloop.loop.layout import OUTPUT_ROOT, Layout, run_folder
from caseloop.loop.outputs.terminal import Terminal
from caseloop.loop.plan import Plan, subject
from caseloop.loop.run import Retry, Run
from orchastrator._program import add_thresholds, run_program

__all__ = ["CaseLoopConfig", "main", "run_case_loop"]


def _timestamp() -> str:
    return datetime.now().strftime("%Y%m%d_%H%M%S_%f")[:-3]


@dataclass(frozen=True, kw_only=True)
class CaseLoopConfig:
    """The flags of the command, as values. Engines and the glossary come from `./loopconf.yaml`, if any."""

    run_id: str = field(default_factory=_timestamp)
    case_id: str
    case_num: int | None = None
    data_path: Path
    output_root: Path = OUTPUT_ROOT
    max_iters: int = 5
    stop_accuracy: float = 9.0
    stop_overall: float = 8.0
    stop_chain: float = 0.0
    stop_pass_rate: float = 0.9
    patience: int = 0
    min_improvement: float = 1.0
    judge_provider: str | None = None
    start_from_scratch: bool = False
    base_ckg_path: Path | None = None
    base_fix_db_path: Path | None = None
    dry_run: bool = False
    dry_run_stop_iter: int = 1
    dry_run_judge_scores: Sequence[Mapping[str, float]] | None = None
    select_best: bool = True
    best_tiebreak_prefer_earlier_iter: bool = True
    best_tiebreak_prefer_smaller_diff: bool = True
    resume: bool = False


def run_case_loop(config: CaseLoopConfig) -> Path:
    """Run the loop quietly and return the run's folder, whose `summary.json` holds the decision.

    Raises FileExistsError if the run exists and `resume` is off, ValueError for bad input, and
    `caseloop.errors.StageError` if a stage fails.
    """
    run = _claim(config, Terminal(), lambda plan, *_: f"pass run_id={plan.run_id!r} and resume=True")
    run.complete()
    return run.plan.layout.root


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    given = vars(_parser().parse_args(arguments))
    config = CaseLoopConfig(**{name: value for name, value in given.items() if value is not None})
    again = [sys.executable, "-m", "orchastrator.case_loop", *arguments]
    again += ["--run-id", config.run_id] if given["run_id"] is None else []
    again += [] if config.resume else ["--resume"]
    return run_program(
        lambda terminal: _claim(config, terminal, lambda *_: shlex.join(again)).complete().status
    )


def _claim(config: CaseLoopConfig, terminal: Terminal, retry: Retry) -> Run:
    """A checked run, with a folder that is its own."""
    run = Run(_plan(config), terminal, retry, page=run_page)
    root = run.plan.layout.root
    if config.resume:
        memory = read_memory(run.plan.layout.memory)
        if memory and memory.case != config.case_id:
            raise InputError(f"{root} is a run of {memory.case}. Choose another run id for {config.case_id}.")
        return run
    if not root.exists():
        run.check()
        with disk_errors(root):
            root.parent.mkdir(parents=True, exist_ok=True)
            try:
                root.mkdir()
                return run
            except FileExistsError:
                pass  # another process got there first
    raise FileExistsError(f"{root} exists already. Choose another --run-id, or continue it with --resume.")


def _plan(config: CaseLoopConfig) -> Plan:
    if config.start_from_scratch == (config.base_ckg_path is not None):
        raise InputError("Give exactly one of start_from_scratch and base_ckg_path.")
    if not config.case_id.strip():
        raise InputError("The case id is empty. Give the case a name.")
    if config.case_num is not None and not 0 <= config.case_num < 10**9:
        raise InputError(f"case_num must be a whole number from 0 to 999999999, not {config.case_num}.")
    root = run_folder(Path(config.output_root), check_name(config.run_id, "run_id"))
    return Plan(
        case_id=config.case_id,
        run_id=config.run_id,
        data=Path(config.data_path),
        settings=_settings(config),
        layout=Layout(root, subject(config.case_id, Path(config.data_path), config.case_num)),
        base_ckg=Path(config.base_ckg_path) if config.base_ckg_path else None,
        base_fix_db=Path(config.base_fix_db_path) if config.base_fix_db_path else None,
        select_best=config.select_best,
        prefer_earlier=config.best_tiebreak_prefer_earlier_iter,
        prefer_smaller_diff=config.best_tiebreak_prefer_smaller_diff,
    )


def _settings(config: CaseLoopConfig) -> Settings:
    settings = load_settings()
    shared = (each.name for each in fields(config) if each.name in LoopSettings.__struct_fields__)
    loop = replace(settings.loop, **{name: loop_value(name, getattr(config, name)) for name in shared})
    stages = dict(settings.stages)
    if config.judge_provider:
        engine = engine_name(config.judge_provider, "judge_provider")
        stages["judge"] = settings.stage("judge").with_engine(engine)
    return replace(settings, loop=loop, stages=stages, dry_run=_dry_run(config) if config.dry_run else None)


def _dry_run(config: CaseLoopConfig) -> DryRun:
    def scores(row: Mapping[str, float]) -> Scores:
        row = {"chain": 0, **row}
        return Scores(
            *(checked(row.get(k), Score, f"dry_run_judge_scores: {k}") for k in Scores.__struct_fields__)
        )

    stop_iter = checked(config.dry_run_stop_iter, Iterations, "dry_run_stop_iter")
    return DryRun(stop_iter, tuple(map(scores, config.dry_run_judge_scores or ())))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m orchastrator.case_loop",
        description="Improve a graph until an agent diagnoses one case as its expert did.",
    )
    add = parser.add_argument
    add(
        "--data",
        dest="data_path",
        type=Path,
        required=True,
        metavar="PATH",
        help="a case file, or a corpus: a folder or a .jsonl file",
    )
    add("--case-id", required=True, metavar="ID", help="the case's name in the graph and the feedback")
    add("--case-num", type=int, metavar="N", help="the NN of case_NN (default: the id's last digits, or 1)")
    start = parser.add_mutually_exclusive_group(required=True).add_argument
    start("--start-from-scratch", action="store_true", help="start from an empty graph")
    start("--base-ckg", dest="base_ckg_path", type=Path, metavar="FILE", help="start from this graph")
    add("--base-fix-db", dest="base_fix_db_path", type=Path, metavar="FILE", help="start from these fixes")
    add("--run-id", metavar="ID", help="names the run's folder (default: a timestamp)")
    add("--output-root", type=Path, metavar="DIR", help=f"where runs go (default: {OUTPUT_ROOT})")
    add("--resume", action="store_true", help="continue the run if it exists")
    add("--max-iters", type=int, metavar="N", help="the most iterations to run (default: 5)")
    add_thresholds(parser)
    add("--stop-pass-rate", type=float, metavar="SHARE", help="of a corpus, what must pass (default: 0.9)")
    add("--patience", type=int, metavar="N", help="stop after N small gains in a row (default: never)")
    add("--min-improvement", type=float, metavar="GAIN", help="a gain below this is small (default: 1)")
    add(
        "--judge-provider",
        choices=("openai", "anthropic"),
        help="the judge's engine (default: loopconf.yaml's)",
    )
    add("--dry-run", action="store_true", help="use synthetic engines")
    add("--dry-run-stop-iter", type=int, metavar="N", help="the iteration that a dry run passes (default: 1)")
    add("--no-select-best", dest="select_best", action="store_false", help="do not write best.json")
    return parser


if __name__ == "__main__":
    sys.exit(main())
