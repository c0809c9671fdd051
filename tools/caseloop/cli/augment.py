"""`caseloop augment`."""

from datetime import UTC, datetime
from pathlib import Path

import click
from msgspec.structs import replace

from caseloop.build.lock import editing
from caseloop.cli.paths import PATH, as_text, check_outputs, note_skipped, same_file, write_output
from caseloop.cli.terminal import note, note_spend
from caseloop.config.loopconf import load_settings
from caseloop.engines.base import Material
from caseloop.engines.chosen import Engines
from caseloop.errors import InputError
from caseloop.formats.case import Case
from caseloop.formats.corrections import corrections_beside
from caseloop.formats.diff import Diff, diff_graphs
from caseloop.formats.document import dump_json
from caseloop.formats.feedback import Feedback, read_feedback
from caseloop.formats.fixes import dump_fixes, parse_fixes
from caseloop.formats.graph import Graph, dump_graph, read_graph
from caseloop.loop.dispatch.jobs import plain_calls
from caseloop.reader.cases import Corpus, read_corpus
from caseloop.services.call import Call
from caseloop.stages.augment.correcting.corrections import (
    completed,
    corrections_in,
    pending,
    roster_of,
    upgraded,
    without_cases,
)
from caseloop.stages.augment.correcting.intake import Origin, barred_notes, retracted, take_in
from caseloop.stages.augment.correcting.masking import carried_fixes
from caseloop.stages.augment.correcting.notes import absent_notes
from caseloop.text.decoding import read_bytes
from caseloop.text.messages import counted

_SHOWN_NOTES = 10


@click.command()
@click.option("--report", type=PATH, metavar="FILE", required=True, help="A write-up or a case file.")
@click.option("--ckg", type=PATH, metavar="CKG", help="The graph to add to.")
@click.option("--init-empty", is_flag=True, help="Start from an empty graph instead.")
@click.option("--output", type=PATH, metavar="CKG", required=True, help="Write the new graph here.")
@click.option("--diff", type=PATH, metavar="FILE", help="Write what changed here, as JSON.")
@click.option("--feedback", type=PATH, metavar="FILE", help="An iteration's feedback to learn from.")
@click.option("--case", "case_id", metavar="ID", help="The case's id. By default, the file's name.")
@click.option("--fix-db", type=PATH, metavar="DB", help="The fix DB to add to.")
@click.option("--fix-db-out", type=PATH, metavar="DB", help="Write the new fix DB here.")
def augment(
    report: Path,
    ckg: Path | None,
    init_empty: bool,
    output: Path,
    diff: Path | None,
    feedback: Path | None,
    case_id: str | None,
    fix_db: Path | None,
    fix_db_out: Path | None,
) -> None:
    """Add what a write-up says to a graph.

    --report may also be a folder of write-ups or a .jsonl file. To update a graph or a fix DB in place, give
    the same file as input and output. Another command that changes it then waits for this one.

    \b
      caseloop augment --report data/first --init-empty --output ckg.json
      caseloop augment --report data/third --ckg ckg.json --output ckg.json
    """
    if init_empty == (ckg is not None):
        raise click.UsageError("give either --ckg, the graph to add to, or --init-empty.")
    inputs = {"--report": report, "--feedback": feedback}
    inputs["--ckg"] = None if same_file(ckg, output) else ckg
    inputs["--fix-db"] = None if same_file(fix_db, fix_db_out) else fix_db
    check_outputs({"--output": output, "--diff": diff, "--fix-db-out": fix_db_out}, inputs)
    if fix_db_out and fix_db_out.is_file() and not same_file(fix_db, fix_db_out):
        raise InputError(f"{fix_db_out}: already exists. To add to it, give it as --fix-db too.")

    settings = load_settings()
    read = read_corpus(report, _not_cases(ckg, output, diff, feedback), settings.columns)
    corpus, engines = _named(read, report, case_id), Engines(settings)
    in_place = (new for old, new in ((ckg, output), (fix_db, fix_db_out)) if new and same_file(old, new))
    with editing(*in_place):
        base = upgraded(read_graph(ckg)) if ckg else Graph()
        known, listed = roster_of(base), corrections_in(base)
        intake = take_in(corpus, Origin.of(report, output.resolve().parent), known, listed, held=known.cases)
        leaving, barred = intake.leaving(known.cases), retracted(base.metadata)
        cases = tuple(case for case in intake.cases if case.id not in barred)
        base_db = carried_fixes(read_bytes(fix_db), str(fix_db), leaving) if fix_db else b""
        call = Call(fix_db=base_db)
        material = Material(
            cases,
            pending(without_cases(base, leaving, ()), intake.roster, listed),
            fixes=parse_fixes(base_db, str(fix_db)) if fix_db else (),
            feedback=_read_feedback(feedback, cases) if feedback and cases else None,
        )
        result = engines["augment"].augment(material, call, plain_calls(engines, "augment", call))
        result = completed(result, intake.roster, listed)

        changes = diff_graphs(base, result.graph, result.conflicts)
        if diff:
            write_output(diff, dump_json(changes), report, ckg)
        if fix_db_out:
            now = datetime.now(UTC).isoformat(timespec="seconds")
            write_output(
                fix_db_out, result.fix_db or dump_fixes(result.fixes, now, base_db), fix_db, report, ckg
            )
        # Last, so that a failure leaves the base as it was.
        write_output(output, dump_graph(result.graph), ckg, None if output.exists() else report)
    told = (*corpus.secret_notes, *intake.notes, *barred_notes(intake.cases, barred))
    told += (*absent_notes(result.graph), *result.notes)
    notes, unshown = told[:_SHOWN_NOTES], len(told) - _SHOWN_NOTES
    notes += (f"… and {counted(unshown, 'more note')}.",) if unshown > 0 else ()
    for remark in (*notes, *(f"Conflict: {conflict}" for conflict in result.conflicts)):
        note(remark)
    note(f"Wrote {output}: {_summary(result.graph, changes)}.")
    note_spend(call.spend)


def _not_cases(*files: Path | None) -> list[Path]:
    given = list(filter(None, files))
    return [*given, *(corrections_beside(file) for file in given if file.name)]


def _named(corpus: Corpus, path: Path, case_id: str | None) -> Corpus:
    note_skipped(corpus.skipped)
    if case_id is None:
        return corpus
    if not case_id.strip():
        raise click.UsageError("--case is empty. Give the case an id, or leave the option out.")
    if len(corpus.cases) > 1:
        raise InputError(f"{path}: holds {len(corpus.cases)} cases, and --case names one. Leave --case out.")
    return Corpus((replace(corpus.cases[0], id=as_text(case_id)),), held_secrets=corpus.held_secrets)


def _read_feedback(path: Path, cases: tuple[Case, ...]) -> Feedback:
    feedback = read_feedback(path)
    if feedback.per_case and not any(case.id in feedback.per_case for case in cases):
        about = next(iter(feedback.per_case))
        note(f'{path} is about "{about}", not "{cases[0].id}". If they are one case, add --case {about}.')
    return feedback


def _summary(graph: Graph, changes: Diff) -> str:
    def tally(added: tuple[object, ...], updated: tuple[object, ...], removed: tuple[object, ...]) -> str:
        kinds = {"new": added, "updated": updated, "removed": removed}
        return ", ".join(f"{len(items):,} {kind}" for kind, items in kinds.items() if items) or "unchanged"

    entities = tally(changes.added_entities, changes.updated_entities, changes.removed_entities)
    relations = tally(changes.added_relations, changes.updated_relations, changes.removed_relations)
    return (
        f"{counted(len(graph.entities), 'entity', 'entities')} ({entities}) and "
        f"{counted(len(graph.relations), 'relation')} ({relations})"
    )
