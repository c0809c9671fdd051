"""The steps of an iteration: what each reads and writes, and how files become a stage's arguments."""

from caseloop.loop.plan import Plan
from caseloop.loop.steps.agent import Agent
from caseloop.loop.steps.augment import Augment
from caseloop.loop.steps.examiner import Examiner
from caseloop.loop.steps.feedback import Feedback
from caseloop.loop.steps.judge import Judge
from caseloop.loop.steps.step import Step, step_name
from caseloop.loop.steps.stop_check import StopCheck

__all__ = ["STEPS", "Step", "step_name", "steps_of"]

STEPS: tuple[type[Step], ...] = (Augment, Agent, Judge, Feedback, StopCheck)


def steps_of(plan: Plan) -> tuple[type[Step], ...]:
    """Return the steps of each of the plan's iterations. Every run has those in `STEPS`."""
    return (Augment, Examiner, *STEPS[1:]) if plan.examines else STEPS
