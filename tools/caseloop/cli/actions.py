"""`caseloop actions`."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

import click

from caseloop.cli.paths import PATH, as_text
from caseloop.cli.terminal import emit, note, show
from caseloop.formats.actions import CaseAction
from caseloop.formats.document import dump_json_lines
from caseloop.formats.graph import read_graph
from caseloop.memory.actions import list_actions, unread_note
from caseloop.review.cases import detail
from caseloop.text.inert import one_line

_BOXES = {True: "[x]", False: "[ ]", None: "[?]"}


@click.command()
@click.argument("case", required=False)
@click.option("--ckg", type=PATH, metavar="CKG", required=True, help="The graph.")
@click.option("--open", "only_open", is_flag=True, help="Only those that are not marked as done.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
def actions(case: str | None, ckg: Path, only_open: bool, as_json: bool) -> None:
    """List the follow-ups of all write-ups, or of CASE.

    [x] is done, [ ] is not, and [?] means that the write-up does not say. To change one, edit the
    write-up and learn it again.

    \b
      caseloop actions --ckg ckg.json --open
    """
    graph = read_graph(ckg)
    found = list_actions(graph, only_open=only_open, case=detail(graph, as_text(case)).id if case else "")
    unread = unread_note(graph)
    if as_json:
        emit(dump_json_lines(found))
    elif found:
        show("\n\n".join(_by_case(found)))
    elif not unread:
        note(f"No {'open ' * only_open}action is listed in the write-up{'s' * (not case)}.")
    if unread:
        note(unread)
    if not as_json and any(each.done is None for each in found):
        note("\n[?]: the write-up does not say whether it was done.")


def _by_case(found: Sequence[CaseAction]) -> Iterator[str]:
    for case, own in groupby(found, lambda action: action.case):
        yield "\n".join([one_line(case), *(f"  {_BOXES[each.done]} {one_line(each.line)}" for each in own)])
