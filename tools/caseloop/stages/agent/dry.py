"""The dry run's agent: a placeholder that claims nothing."""

from caseloop.formats.agent_report import render_report
from caseloop.formats.case import Query
from caseloop.formats.diagnosis import Diagnosis
from caseloop.stages.agent.result import Answer


def diagnose(query: Query) -> Answer:
    diagnosis = Diagnosis(query.id, abstained=True, missing=("This is a dry run: no agent was asked.",))
    return Answer(diagnosis, render_report(diagnosis))
