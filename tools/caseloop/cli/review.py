"""`caseloop list`, `show`, `correct`, `confirm`, `reject` and `undo`."""

import shlex
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from textwrap import shorten

import click

from caseloop.cli.observations import read_query
from caseloop.cli.paths import PATH, as_text
from caseloop.cli.terminal import emit, note, show
from caseloop.formats.corrections import GROUPING, Correction
from caseloop.formats.document import dump_json_lines
from caseloop.formats.graph import read_graph
from caseloop.reader.corrections import checked
from caseloop.review.cases import CaseDetail, CaseSummary, Extract, detail, summaries
from caseloop.review.recording import record
from caseloop.stages.augment.correcting.notes import absent_notes
from caseloop.text.inert import one_line
from caseloop.text.messages import counted, first_few
from caseloop.text.quotes import adds_to

_WIDEST_ID = 50  # a longer one does not push the other lines' causes out
_LONGEST_SAID = 200  # characters of a correction that is taken back

_ckg = click.option("--ckg", type=PATH, metavar="CKG", required=True, help="The graph.")
_case = click.option("--case", metavar="CASE", required=True, help="The past case's id.")


@click.command("list")
@_ckg
@click.option("--doubtful", is_flag=True, help="Only the cases whose cause is a guess, or was hard to read.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
def list_cases(ckg: Path, doubtful: bool, as_json: bool) -> None:
    """List the graph's cases and their causes.

    \b
      caseloop list --ckg ckg.json --doubtful
    """
    graph = read_graph(ckg)
    cases = [each for each in summaries(graph) if each.doubtful or not doubtful]
    if as_json:
        emit(dump_json_lines(cases))
    elif cases:
        width = min(max(len(each.id) for each in cases), _WIDEST_ID)
        show("\n".join(_summarised(each, width) for each in cases))
    else:
        note("No case has a doubtful cause." if doubtful else "The graph has no cases.")
    for each in absent_notes(graph):
        note(one_line(each))


@click.command("show")
@click.argument("case")
@_ckg
@click.option("--json", "as_json", is_flag=True, help="Print a JSON object, with the whole write-up.")
def show_case(case: str, ckg: Path, as_json: bool) -> None:
    """Show what was read from one write-up, and from which sentences.

    \b
      caseloop show --ckg ckg.json first
    """
    found = detail(read_graph(ckg), as_text(case))
    if as_json:
        emit(dump_json_lines([found]))
    else:
        show("\n".join(_described(found)))
    if not found.sections and not found.ignored and found.kind != "runbook":
        note("The graph does not hold this write-up's text. To add it, learn the write-up again.")


@click.command()
@click.argument("case")
@_ckg
@click.option("--cause", metavar="TEXT", help="The real cause.")
@click.option("--fix", metavar="TEXT", help="The real fix, in place of those that were read.")
@click.option("--same-as", metavar="CASE", help="Another case, whose cause this one had too.")
@click.option("--ignore", is_flag=True, help="Learn nothing from this case.")
def correct(
    case: str, ckg: Path, cause: str | None, fix: str | None, same_as: str | None, ignore: bool
) -> None:
    """Correct what was read from a write-up.

    The correction is added to the file beside the graph (ckg.corrections.yaml for ckg.json), which
    `learn` reads too. `caseloop undo` takes it back.

    \b
      caseloop correct --ckg ckg.json first --cause "a blocked strainer"
    """
    texts = [as_text(each or "").strip() for each in (cause, fix, same_as)]
    if [cause, fix, same_as, ignore or None].count(None) != 3 or not (ignore or any(texts)):
        raise click.UsageError("give exactly one of --cause TEXT, --fix TEXT, --same-as CASE and --ignore.")
    _record(ckg, Correction(as_text(case), texts[0], texts[1], texts[2], ignore))


@click.command()
@click.argument("file", type=PATH)
@_ckg
@_case
def confirm(file: Path, ckg: Path, case: str) -> None:
    """Say that some observations had a past case's cause.

    FILE holds the observations, and - reads them from standard input. Observations like them will then
    find that case.

    \b
      echo "The pump rattles." | caseloop confirm --ckg ckg.json --case first -
    """
    _record(ckg, Correction(as_text(case), confirm=read_query(file).query))


@click.command()
@click.argument("file", type=PATH)
@_ckg
@_case
def reject(file: Path, ckg: Path, case: str) -> None:
    """Say that some observations did not have a past case's cause.

    FILE holds the observations, and - reads them from standard input. Observations like them will then
    no longer get that cause.

    \b
      echo "The pump rattles." | caseloop reject --ckg ckg.json --case second -
    """
    _record(ckg, Correction(as_text(case), reject=read_query(file).query))


@click.command()
@click.argument("case", required=False)
@_ckg
def undo(case: str | None, ckg: Path) -> None:
    """Take back the last correction, or the last one of CASE.

    Its entry leaves the corrections file. An ignored case is learnt again at once from its write-up.

    \b
      caseloop undo --ckg ckg.json
    """
    from caseloop.config.loopconf import load_settings
    from caseloop.review import undoing

    done = undoing.undo(ckg, load_settings(), as_text(case or ""))
    entry, texts = done.corrections[0], ", ".join(each.text for each in done.corrections)
    said = shorten(f"{entry.kind}: {texts}".removesuffix(": "), _LONGEST_SAID, placeholder=" …")
    show(one_line(f"Took back the correction of {entry.case} ({said})."))
    if done.case and done.case.causes and entry.kind not in GROUPING:
        show(
            one_line(f"{entry.case} has this cause now: {'; '.join(each.label for each in done.case.causes)}")
        )
    for each in done.notes:
        note(one_line(each))


def _record(ckg: Path, correction: Correction) -> None:
    done = record(ckg, checked(correction, correction.case or "CASE"))
    causes = "; ".join(each.label for each in done.case.causes)
    if correction.ignore:
        outcome = "is ignored, and its text is out of the graph. `caseloop prune` deletes the run's copies."
    elif correction.fix:
        outcome = "has this fix now"
    elif correction.confirm or correction.reject:
        outcome = f"will {'not ' * bool(correction.reject)}answer such observations with: {causes}"
    else:
        outcome = f"has this cause now: {causes}"
    show(
        one_line(f"{correction.case} {outcome}") + f"\nThat is kept in {done.file}, and {ckg} is up to date."
    )
    show(one_line(f"To take it back: {shlex.join(['caseloop', 'undo', '--ckg', str(ckg)])}"))
    for each in done.notes:
        note(one_line(each))


def _summarised(case: CaseSummary, width: int) -> str:
    """Return a case's entry in the list. In a pipe it is one line, so that `grep` sees whole cases."""
    marks = " (doubtful)" * case.doubtful + " (corrected)" * case.corrected
    causes = "; ".join(case.causes) or ("a runbook" if case.kind == "runbook" else "no cause")
    line = f"{one_line(case.id):{width}}  {one_line(causes)}{marks}"
    if case.causes and adds_to(case.quote, case.causes[0]):
        line += f"\n{'':{width}}  " * sys.stdout.isatty() + f'  from "{one_line(case.quote)}"'
    return line


def _described(case: CaseDetail) -> Iterator[str]:
    yield one_line(f"{case.id}: {case.title}" if case.title else case.id)
    yield from filter(
        None, [one_line(", ".join(filter(None, (case.date, case.source * (case.source != case.id)))))]
    )
    if case.ignored:
        yield "This case is ignored, so the graph holds nothing of it. `caseloop undo` brings it back."
    if case.kind == "runbook":
        yield f"\nThis is a runbook, so it has steps and no cause.\n\n{case.text}"
    yield from _listed("Cause (doubtful)" if case.doubtful else "Cause", case.causes)
    yield from _listed("Symptoms", case.symptoms)
    yield from _listed("Fixes", case.fixes)
    lines = (each.line + " (done)" * bool(each.done) for each in case.actions)
    yield from _listed("Actions", [Extract(line, line) for line in lines])
    for heading, texts in (("Confirmed", case.confirmed), ("Rejected", case.rejected)):
        yield from _listed(heading, [Extract(text, text) for text in texts])
    if case.same_cause:
        first = one_line(first_few(case.same_cause, 5))
        yield f"\nThe cause is also that of {counted(len(case.same_cause), 'case')}: {first}"


def _listed(heading: str, extracts: Sequence[Extract]) -> Iterator[str]:
    if extracts:
        yield f"\n{heading}"
    for each in extracts:
        yield f"  {one_line(each.label)}" + " (corrected)" * (not each.sentence)
        if each.sentence and each.sentence != each.label:
            yield f'    from "{one_line(each.sentence)}"'
