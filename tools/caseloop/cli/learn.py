"""`caseloop learn`."""

import sys
from pathlib import Path

import click

from caseloop.build.process import Interrupted
from caseloop.cli.paths import PATH
from caseloop.config.loopconf import load_settings
from caseloop.html import run_page
from caseloop.loop.learning import AGAIN, learn_into
from caseloop.loop.outputs.terminal import Terminal


@click.command()
@click.argument("cases", type=PATH, required=False)
@click.option("--out", type=PATH, metavar="CKG", required=True, help="Write the best graph here.")
@click.option("--base-ckg", type=PATH, metavar="CKG", help="The graph to add to. It may be --out.")
@click.option("--questions", type=PATH, metavar="FILE", help="Practice questions to test and teach.")
@click.option("--max-iters", metavar="N", help="The most passes over the cases (default: 5).")
@click.option("--retract", metavar="ID", multiple=True, help="Take back what this case taught. Repeatable.")
@click.option("--replace", is_flag=True, help="Drop the cases of --out that came from elsewhere.")
def learn(
    cases: Path | None,
    out: Path,
    base_ckg: Path | None,
    questions: Path | None,
    max_iters: str | None,
    retract: tuple[str, ...],
    replace: bool,
) -> None:
    """Learn a graph from cases, in a closed loop.

    CASES is a write-up (Markdown, text, HTML, .docx or PDF), a tracker's export (Jira's CSV, or GitHub
    issues as JSON), a .jsonl file, or a folder of any of them. Without CASES, the base graph is refitted,
    after --retract and the glossary have been applied to it.

    Learning the same CASES again drops those whose files went, and keeps those that were added from
    elsewhere. Other cases need --base-ckg, to add them, or --replace.

    Each line of --questions is {"case": "ID", "query": "what a person would ask"}. An iteration is tested on
    some that its graph has not seen, and the next one learns them. The graph that is written has them all.

    The run is kept in .caseloop/ beside --out, so the same command resumes it or finds nothing to do. If it
    is escalated, the best graph is still written, and the exit status is 4.

    \b
      caseloop learn postmortems/ --out ckg.json
      caseloop learn postmortems/ --out ckg.json --questions questions.jsonl
      caseloop learn new.md --base-ckg ckg.json --out ckg.json
      caseloop learn --retract new --base-ckg ckg.json --out ckg.json
    """
    if cases is None and base_ckg is None:
        raise click.UsageError("give CASES to learn from, --base-ckg to correct, or both.")
    terminal = Terminal(sys.stdout, sys.stderr, explains=False)
    try:
        _, result = learn_into(
            out,
            cases,
            load_settings(),
            terminal,
            run_page,
            base_ckg=base_ckg,
            max_iters=max_iters,
            retract=retract,
            replaces=replace,
            questions=questions,
        )
    except Interrupted:
        terminal.error(f"Interrupted. Finished work is kept: {AGAIN} to resume.")
        raise
    click.get_current_context().exit(result.status)
