"""What a person can do about a run, or about one of its cases."""

import json
import shlex

import msgspec

from caseloop.formats.case import MARKER
from caseloop.loop.plan import PROJECT_CORRECTIONS, Plan
from caseloop.loop.summary import HOW_TO_TEST, Summary

_WHAT_FOLLOWS = (
    "Put your own words in place of those in capitals. A correction counts at once, and caseloop undo takes "
    "it back. This page and its scores change when you learn again."
)


class Advice(msgspec.Struct, frozen=True):
    """Something that a person can do. `follows` tells what happens once the command has been run."""

    text: str
    command: str = ""
    follows: str = ""


def next_steps(plan: Plan, summary: Summary) -> list[Advice]:
    if summary.dry_run:
        command = shlex.join(["doit", "case_loop", f"case={plan.case_id}"])
        is_listed = plan.case_id in plan.settings.cases and "data" not in plan.variables
        return [Advice("For real scores, run it without dry_run.", command * is_listed)]
    if summary.reason == "unjudged":
        return [Advice(f'To test a case, end it with a line "{MARKER}" and then the bare observations.')]
    if summary.is_untested and summary.reason != "budget":
        return [Advice(HOW_TO_TEST)]
    if summary.decision == "ACCEPT":
        return []
    if summary.reason == "unrelated":
        return [
            Advice("Check that the query describes the incident that the report tells. If not, replace it."),
            Advice("If it does so in other words, pair those words in the glossary. Then run it again."),
        ]
    steps = []
    if summary.reason == "budget":
        steps.append(Advice("Raise the limit that ran out, and run it again. Finished work is kept."))
    elif summary.reason == "max_iters" and summary.trend not in ("flat", "declining"):
        more = 2 * summary.iterations + 1
        again = shlex.join(["doit", "case_loop", f"run_id={plan.run_id}", f"max_iters={more}"])
        text = "Allow more iterations. Finished ones are kept."
        steps.append(Advice(text, again) if plan.run_id else Advice(f"{text} Add --max-iters {more}."))
    elif summary.reason == "practised":
        steps.append(
            Advice("Add questions for the cases that were missed, or set an examiner to write them.")
        )
    elif summary.reason != "accepted":
        steps.append(Advice("More iterations are unlikely to help."))
    if not summary.scores:
        return steps
    if plan.layout.is_corpus:
        return [
            *steps,
            Advice("Open the cases listed below. Each says what went wrong, and how to correct it."),
        ]
    return [
        *steps,
        Advice(
            "Read the judge's comments below. Where the report leaves a cause, step or fix unsaid, add it."
        ),
        Advice(
            "Where the query and the report use different words for one thing, pair them in the glossary."
        ),
        correction(plan, summary.case, "If the cause was misread", "cause", "THE REAL CAUSE"),
    ]


def correction(plan: Plan, case: str, lead: str, key: str, value: str) -> Advice:
    """Return how to make the correction `key`: a command, or for a doit run an entry for its file."""
    if plan.run_id:
        file = plan.settings.corrections or PROJECT_CORRECTIONS
        case, value = (json.dumps(text, ensure_ascii=False) for text in (case, value))
        entry = (
            "corrections:\n" * (not (plan.corrections and plan.corrections.exists()))
            + f"  - case: {case}\n    {key}: {value}"
        )
        return Advice(f"{lead}, put this in {file}, and run it again:", entry)
    # `learn` keeps its run in a hidden folder beside the graph. The whole path works from any folder.
    run = plan.layout.root.absolute()
    graph = ["--ckg", str(run.parents[1] / run.name)]
    if key in ("confirm", "reject"):
        command = f"echo {shlex.quote(value)} | {shlex.join(['caseloop', key, *graph, '--case', case, '-'])}"
    else:
        option = f"--{key.replace('_', '-')}"
        command = shlex.join(["caseloop", "correct", *graph, option, value, *["--"] * (case[0] == "-"), case])
    return Advice(f"{lead}:", command, _WHAT_FOLLOWS)
