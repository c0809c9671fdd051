"""What an agent answered, taken from its structured diagnosis or else from its Markdown."""

from typing import NamedTuple

from caseloop.formats.diagnosis import Diagnosis
from caseloop.reader.agent_report import read_agent_report


class Answer(NamedTuple):
    """`details` has the lines under each of the `claims`, and `reasons` the evidence and what was ruled out.

    Only Markdown has `prose` and `excluded`: the agent's own words, in which it may take a claim back.
    """

    claims: list[str]
    abstained: bool
    chain: list[str]
    reasons: list[str]
    fixes: list[str]
    details: tuple[list[str], ...] = ()
    prose: tuple[str, ...] = ()
    excluded: tuple[str, ...] = ()


def read_answer(markdown: str, diagnosis: Diagnosis | None) -> Answer:
    """Return the answer. A diagnosis whose causes have no ids was itself parsed from the Markdown."""
    if diagnosis and diagnosis.causes and all(cause.id for cause in diagnosis.causes):
        return _from_diagnosis(diagnosis)
    report = read_agent_report(markdown)
    return Answer(
        [claim.text for claim in report.claims],
        report.abstained,
        report.lines("chain"),
        report.lines("body", "conclusion", "excluded"),
        [line for line in report.lines("fix") if not line.lower().startswith(("none", "no ", "n/a"))],
        tuple(claim.detail.splitlines() for claim in report.claims),
        tuple(report.lines("body", "conclusion")),
        tuple(report.lines("excluded")),
    )


def _from_diagnosis(diagnosis: Diagnosis) -> Answer:
    claimed = () if diagnosis.abstained else diagnosis.claimed
    findings = (*diagnosis.exceeded, *diagnosis.involved, *diagnosis.ruled_out)
    return Answer(
        [cause.label for cause in claimed],
        diagnosis.abstained,
        [step for cause in claimed if len(cause.chain) > 1 for step in cause.chain],
        [line for cause in claimed for line in cause.evidence]
        + [line for each in findings for line in (each.label, *each.evidence)],
        [fix for cause in claimed for fix in cause.fixes],
    )
