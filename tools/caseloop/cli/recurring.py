"""`caseloop recurring`."""

import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path

import click

from caseloop.cli.paths import PATH, as_text
from caseloop.cli.terminal import emit, note, show
from caseloop.config.loopconf import load_settings
from caseloop.formats.document import dump_json_lines
from caseloop.formats.graph import read_graph
from caseloop.formats.record import Record, records_in
from caseloop.formats.recurrence import Group
from caseloop.text.inert import one_line

_SHOWN_CASES = 10  # the latest of a group


@click.command()
@click.option("--ckg", type=PATH, metavar="CKG", required=True, help="The graph.")
@click.option(
    "--since", metavar="DATE", default="", help="Only those seen since a day, or 2025-04 or 2025-Q2."
)
@click.option("--accept", metavar="CASE", help="Say that the group of this case is one problem.")
@click.option("--split", metavar="CASE", help="Say that this case does not belong in its group.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
def recurring(ckg: Path, since: str, accept: str | None, split: str | None, as_json: bool) -> None:
    """Group the incidents that are the same problem again.

    A group is only suggested until someone accepts it. --accept and --split are corrections, which
    `caseloop undo` takes back.

    \b
      caseloop recurring --ckg ckg.json --since 2025-Q2
    """
    if accept is not None or split is not None:
        if since or as_json or not (accept is None or split is None):
            raise click.UsageError("give --accept or --split alone, with --ckg.")
        _review(ckg, as_text(accept or split or ""), accepts=accept is not None)
        return
    from caseloop.review import groups

    graph = read_graph(ckg)
    found = groups.seen_since(groups.groups_of(graph, load_settings()), since)
    if as_json:
        emit(dump_json_lines(found))
    elif found:
        records = records_in(graph.entities)
        show("\n\n".join("\n".join(_described(group, records)) for group in found))
    else:
        note(f"No problem is known to have recurred{f' since {since}' * bool(since)}.")
    if not as_json and any(group.suggested for group in found):
        command = shlex.join(["caseloop", "recurring", "--ckg", str(ckg)])
        note(f"\nA suggestion may be wrong. To settle one: {command} --accept CASE, or --split CASE")


def _review(ckg: Path, name: str, *, accepts: bool) -> None:
    from caseloop.review import groups

    case, group = groups.group_of(ckg, name, load_settings())
    others = ", ".join(each for each in group.cases if each != case)
    if accepts and not group.suggested:
        show(one_line(f"{case} is already accepted as one problem with {others}."))
        return
    done = groups.accept(ckg, group.cases) if accepts else groups.split(ckg, case, group.cases)
    show(one_line(f"{case} is {'one problem with' if accepts else 'kept apart from'} {others}."))
    show(
        f"That is kept in {done.file}. To take it back: {shlex.join(['caseloop', 'undo', '--ckg', str(ckg)])}"
    )
    for each in done.notes:
        note(one_line(each))


def _described(group: Group, records: Mapping[str, Record]) -> Iterator[str]:
    span = f", {group.first} to {group.last}" if group.first else ""
    yield one_line(f"{len(group.cases):,} times{span}{' (suggested)' * group.suggested}: {group.label}")
    if len(group.cases) > _SHOWN_CASES:
        yield f"  … {len(group.cases) - _SHOWN_CASES:,} more, which --json lists"
    for case in group.cases[-_SHOWN_CASES:]:
        mark = " (accepted)" * (group.suggested and case in group.accepted)
        record = records[case]
        yield f"  {record.date or 'no date':10}  {one_line(case)}{mark}  {one_line(record.title)}".rstrip()
