"""`caseloop judge`."""

from pathlib import Path

import click
from msgspec.structs import replace

from caseloop.cli.paths import PATH, as_text, check_outputs, write_output
from caseloop.cli.terminal import emit, note_spend, show
from caseloop.config.loopconf import load_settings
from caseloop.engines.chosen import Engines
from caseloop.errors import InputError
from caseloop.formats.case import MAX_CASE_BYTES
from caseloop.formats.verdict import render_comments
from caseloop.loop.dispatch.jobs import judge_job, plain_calls
from caseloop.reader.cases import read_case
from caseloop.services.call import Call
from caseloop.stages.judge.submission import Submission
from caseloop.text.decoding import read_text


@click.command()
@click.option("--human-report", type=PATH, metavar="FILE", required=True, help="The expert's report.")
@click.option("--agent-report", type=PATH, metavar="FILE", required=True, help="The report to score.")
@click.option("--output", type=PATH, metavar="FILE", help="Write the verdict here, as JSON.")
@click.option("--case-name", metavar="NAME", help="The case's name. By default, the expert's file's.")
@click.option("--json", "as_json", is_flag=True, help="Print the verdict as JSON, not Markdown.")
def judge(
    human_report: Path, agent_report: Path, output: Path | None, case_name: str | None, as_json: bool
) -> None:
    """Score an agent's report against an expert's.

    The expert's report may be a whole case file, and the judge then sees the query too. The agent's report
    is any Markdown. The exit status is 0 whatever the score.

    \b
      caseloop diagnose --ckg ckg.json data/second > answer.md
      caseloop judge --human-report data/second --agent-report answer.md
    """
    check_outputs({"--output": output}, {"--human-report": human_report, "--agent-report": agent_report})
    case = read_case(human_report, as_text(case_name or human_report.stem), need_query=False)
    report = read_text(agent_report, MAX_CASE_BYTES)
    if not report.strip():
        raise InputError(f"{agent_report}: the file is empty, so there is nothing to score. Check the agent.")
    engines, call = Engines(load_settings()), Call()
    work = {case.id: Submission(case, report)}
    judged = plain_calls(engines, "judge", call).map(judge_job(engines), work)[case.id]
    document = judged.dump(case.id, as_text(human_report), as_text(agent_report))
    if output:
        write_output(output, document, human_report, agent_report)
    if as_json:
        emit(document)
    else:
        show(render_comments(replace(judged.verdict, case_name=case.id)))
    note_spend(call.spend)
