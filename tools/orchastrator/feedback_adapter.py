"""Turn a judge's verdict into feedback for augment: `python -m orchastrator.feedback_adapter`."""

import argparse
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from caseloop.build.files import write_atomic
from caseloop.config.loopconf import load_settings
from caseloop.config.settings import loop_value
from caseloop.engines.chosen import Engines
from caseloop.formats.document import dump_json
from caseloop.formats.feedback import Feedback, Thresholds
from caseloop.formats.glossary import Glossary
from caseloop.formats.verdict import Verdict, parse_verdict, read_verdict
from caseloop.loop.outputs.terminal import Terminal
from caseloop.stages.feedback import make_feedback, normalize_element
from orchastrator._program import add_thresholds, run_program

__all__ = ["judge_result_to_feedback", "main", "normalize_missing_element"]


def normalize_missing_element(text: str) -> str:
    """Trim it, drop a closing bracketed remark, and fold a synonym by the glossary of `./loopconf.yaml`."""
    return normalize_element(text, _glossary())


def judge_result_to_feedback(
    judge_result: Mapping[str, Any],
    *,
    run_id: str,
    iter_num: int,
    case_id: str,
    stop_accuracy: float,
    stop_overall: float,
    stop_chain_completeness: float = 0,
) -> dict[str, Any]:
    """The feedback as plain JSON values. Raises ValueError if the verdict lacks a readable score."""
    verdict = parse_verdict(dict(judge_result), "the judge's result")
    thresholds = _thresholds(stop_accuracy, stop_overall, stop_chain_completeness)
    feedback = _feedback(verdict, case_id, run_id, iter_num, thresholds)
    return msgspec.json.decode(dump_json(feedback), type=dict[str, Any])


def main(arguments: Sequence[str] | None = None) -> int:
    given = _parser().parse_args(arguments)

    def convert(terminal: Terminal) -> int:
        thresholds = _thresholds(given.stop_accuracy, given.stop_overall, given.stop_chain)
        feedback = _feedback(
            read_verdict(given.judge), given.case_id, given.run_id, given.iter_num, thresholds
        )
        write_atomic(given.out, dump_json(feedback))
        terminal.say(f"Wrote {given.out}. The thresholds are {'' if feedback.stop_reached else 'not '}met.")
        return 0

    return run_program(convert)


def _feedback(
    verdict: Verdict, case_id: str, run_id: str, iteration: int, thresholds: Thresholds
) -> Feedback:
    return make_feedback(
        {case_id: verdict},
        {},
        run_id=run_id,
        iteration=iteration,
        thresholds=thresholds,
        glossary=_glossary(),
    )


def _thresholds(accuracy: float, overall: float, chain: float) -> Thresholds:
    given = {"stop_accuracy": accuracy, "stop_overall": overall, "stop_chain": chain}
    return Thresholds(*(loop_value(name, score) for name, score in given.items()))


def _glossary() -> Glossary:
    return Engines(load_settings()).glossary


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m orchastrator.feedback_adapter",
        description="Turn a verdict into feedback for augment.",
    )
    add = parser.add_argument
    add("--judge", type=Path, required=True, metavar="FILE", help="the verdict to read")
    add("--out", type=Path, required=True, metavar="FILE", help="the feedback to write")
    add("--case-id", required=True, metavar="ID", help="the case that was judged")
    add("--iter-num", type=int, default=1, metavar="N", help="the iteration to record (default: 1)")
    add("--run-id", default="", metavar="ID", help="the run to record")
    add_thresholds(parser)
    return parser


if __name__ == "__main__":
    sys.exit(main())
