"""`caseloop verify`."""

import sys

import click

from caseloop.build.process import Interrupted
from caseloop.html import verification_page
from caseloop.loop.outputs.terminal import Terminal
from caseloop.verify.opening import harness_for


@click.command()
@click.argument("spec")
@click.option("--run-id", metavar="ID", help="Names the folder of evidence (default: the spec's name).")
@click.option("--approve", is_flag=True, help="Approve the work that the last run asked you about.")
def verify(spec: str, run_id: str | None, approve: bool) -> None:
    """Build a task, and verify it against its acceptance criteria.

    SPEC is a YAML or Markdown file, or a task in quotes, for which a spec is drafted. Its commands run in the
    current folder, and the evidence goes to output/harness/runs/ID. The same command resumes a run, and
    redoes only the checks that are stale.

    The exit status is 0 if every criterion passes, and 4 if a person has to decide or approve.

    \b
      caseloop verify "Add a header row to the export"
      caseloop verify export.yaml
      caseloop verify export.yaml --approve
    """
    terminal = Terminal(sys.stdout, sys.stderr)
    harness = harness_for(spec, run_id, terminal, approve=approve)
    try:
        record = harness.complete(verification_page)
    except Interrupted:
        terminal.error("Interrupted. Finished checks are kept: run the same command again to resume.")
        raise
    if approve and record.lane != "full":
        terminal.error(f"--approve had no effect: the {record.lane} lane needs no approval.")
    click.get_current_context().exit(record.status)
