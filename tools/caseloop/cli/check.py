"""`caseloop check`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from caseloop.cli.paths import PATH
from caseloop.cli.terminal import emit, show
from caseloop.config.loopconf import load_settings
from caseloop.errors import InputError
from caseloop.formats.document import dump_json_lines
from caseloop.loop.plan import questions_file
from caseloop.text.messages import clipped, counted

if TYPE_CHECKING:
    from caseloop.evaluation.checking import Checked

_FAILED_STATUS = 4
_SHOWN = 50
_WIDTH = 160


@click.command()
@click.option("--ckg", type=PATH, metavar="CKG", required=True, help="The graph to check.")
@click.option("--questions", type=PATH, metavar="FILE", help="Ask these too (default: as for learn).")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object, not text.")
def check(ckg: Path, questions: Path | None, as_json: bool) -> None:
    """Check that a graph still answers its questions, as a gate for CI.

    The exit status is 4 if a confirmed observation or a practice question does not get its case's cause, or
    if a correction's case is gone. Nothing is written, and no key is needed.

    \b
      caseloop check --ckg ckg.json --questions questions.jsonl
    """
    from caseloop.evaluation.checking import check_graph

    if questions and not questions.exists():
        raise InputError(f"{questions}: no such file of questions. Correct its name, or create it.")
    settings = load_settings()
    checked = check_graph(ckg, questions_file(settings, questions, ckg), settings)
    if as_json:
        emit(dump_json_lines([checked]))
    else:
        show("\n".join(_lines(checked)))
    click.get_current_context().exit(_FAILED_STATUS if checked.wrong or checked.orphaned else 0)


def _lines(checked: "Checked") -> Iterator[str]:
    for miss in checked.wrong[:_SHOWN]:
        kind = "confirmed" if miss.confirmed else "practice"
        yield f"{miss.case or 'No case'} ({kind}): {clipped(miss.query, _WIDTH)}"
        yield f"  expected: {clipped(miss.expected or 'no cause', _WIDTH)}"
        yield f"  got:      {clipped(miss.answer or 'no cause', _WIDTH)}"
    if checked.wrong[_SHOWN:]:
        yield f"… and {len(checked.wrong) - _SHOWN:,} more. Give --json for all."
    yield from (f"Orphaned correction: {text}" for text in checked.orphaned)
    asked, orphaned = counted(checked.asked, "question"), len(checked.orphaned)
    corrections = counted(orphaned, "correction is", "corrections are") if orphaned else "no correction is"
    if checked.wrong:
        yield f"FAILED: {len(checked.wrong):,} of {asked} answered wrongly, and {corrections} orphaned."
        yield "Learn again with the questions. If one still fails, reword it or correct its case."
    elif checked.asked:
        yield f"{'FAILED' if orphaned else 'OK'}: {asked} answered rightly, and {corrections} orphaned."
    else:
        yield f"{'FAILED' if orphaned else 'OK'}: {corrections} orphaned."
        yield "No answer was checked: there are no questions or confirmations. Give --questions FILE."
