"""What every judge engine is given."""

from typing import NamedTuple

from caseloop.formats.case import Case
from caseloop.formats.diagnosis import Diagnosis
from caseloop.stages.judge.findings import Findings


class Submission(NamedTuple):
    """A case, and the agent's report on it.

    An engine that `judges_by_graph` also gets what augment `learnt` of the case, and the `diagnosis`.
    """

    case: Case
    report: str
    learnt: Findings | None = None
    diagnosis: Diagnosis | None = None
