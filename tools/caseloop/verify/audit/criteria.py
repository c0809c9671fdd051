"""A finished loop as a spec, for `verify=on`. Its verifiers are in `__main__`."""

import os
import sys

import msgspec

from caseloop import __version__
from caseloop.loop.outputs.escalation import THRESHOLDS_CRITERION
from caseloop.loop.plan import Plan
from caseloop.verify.checks.file_states import printable
from caseloop.verify.spec.model import Criterion, Spec, Task

_CRITERIA = (
    (THRESHOLDS_CRITERION, "thresholds", "The best iteration meets the thresholds"),
    ("AC-2", "graph", "Its graph is valid"),
    ("AC-3", "receipts", "Every artifact matches its receipt"),
    ("AC-4", "sources", "Every quote and number in its diagnosis is traced to a source"),
)


def loop_spec(plan: Plan) -> Spec:
    layout, loop = plan.layout, plan.settings.loop
    goals = {name: getattr(loop, name) for name in loop.__struct_fields__ if name.startswith("stop_")}
    # One argument, or the run's folder would count as an input, with its history and its page.
    run = {"case": plan.case_id, "root": str(layout.root), "subject": layout.subject, "goals": goals}
    argument = msgspec.json.encode(run | {"version": __version__}).decode()
    criteria = []
    for name, check, text in _CRITERIA:
        command = (sys.executable, "-P", "-m", "caseloop.verify.audit", check, argument)
        criteria.append(Criterion(id=name, text=text, verify=command, accept=command))
    made = (layout.summary, layout.prompt.parent, layout.iteration(1).folder.parent)
    task = Task(
        id="loop",
        covers=tuple(each.id for each in criteria),
        # A budget can run out before there is any iteration.
        deliverables=tuple(os.path.normpath(path) for path in made if path.exists()),
    )
    return Spec(
        source=printable(str(layout.memory)),
        task=f"Verify run {plan.run_id} of {plan.case_id}",
        lane="normal",
        lane_reason="verify is on for this loop",
        tasks=(task,),
        criteria=tuple(criteria),
    )
