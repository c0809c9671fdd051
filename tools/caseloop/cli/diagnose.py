"""`caseloop diagnose`."""

from pathlib import Path

import click

from caseloop.cli.observations import read_query
from caseloop.cli.paths import PATH
from caseloop.cli.terminal import emit, note, note_spend, show
from caseloop.config.loopconf import load_settings
from caseloop.formats.case import Query
from caseloop.formats.document import dump_json_lines
from caseloop.formats.fixes import parse_fixes
from caseloop.formats.graph import read_graph
from caseloop.loop.dispatch.jobs import diagnose_all
from caseloop.reader.records import read_queries
from caseloop.services.call import Call
from caseloop.text.decoding import read_bytes
from caseloop.text.inert import markdown_line


@click.command()
@click.argument("file", type=PATH, required=False)
@click.option("--ckg", type=PATH, metavar="CKG", required=True, help="The graph to diagnose from.")
@click.option("--cases", type=PATH, metavar="JSONL", help='Many queries: an "id" and a "query" on each line.')
@click.option("--fix-db", type=PATH, metavar="DB", help="A fix DB to quote earlier fixes from.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line, not Markdown.")
def diagnose(file: Path | None, ckg: Path, cases: Path | None, fix_db: Path | None, as_json: bool) -> None:
    """Find the cause of what was observed, or abstain.

    FILE holds the observations, and - reads them from standard input. Of a case file, only the query is
    read. An abstention is an answer, so its exit status is 0.

    \b
      caseloop diagnose --ckg ckg.json data/second
      echo "Disk usage is 97%." | caseloop diagnose --ckg ckg.json - --json
    """
    if file and not cases:
        queries: tuple[Query, ...] = (read_query(file, f"Give it as --cases {file}."),)
    elif cases and not file:
        queries = read_queries(cases)
    else:
        raise click.UsageError("give the observations in one way: FILE, - for standard input, or --cases.")
    db = read_bytes(fix_db) if fix_db else b""
    fixes = parse_fixes(db, str(fix_db)) if fix_db else ()
    call, dropped = Call(fix_db=db), 0
    for number, answer in enumerate(diagnose_all(load_settings(), read_graph(ckg), queries, fixes, call)):
        dropped += len(answer.diagnosis.ungrounded or ())
        if as_json:
            emit(dump_json_lines([answer.diagnosis]))
        elif cases:
            show(("\n" if number else "") + f"# {markdown_line(answer.diagnosis.id)}\n\n{answer.report}")
        else:
            show(answer.report)
    if dropped:
        note(f'Dropped {dropped:,} of the model\'s statements. With --json, "ungrounded" lists them.')
    note_spend(call.spend)
