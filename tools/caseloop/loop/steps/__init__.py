"""The steps of an iteration: what each reads and writes, and how files become a stage's arguments."""

from caseloop.loop.plan import Plan
from caseloop.loop.steps.agent import AgentStep
from caseloop.loop.steps.augment import AugmentStep
from caseloop.loop.steps.examiner import ExaminerStep
from caseloop.loop.steps.feedback import FeedbackStep
from caseloop.loop.steps.judge import JudgeStep
from caseloop.loop.steps.step import Step, step_name
from caseloop.loop.steps.stop_check import StopCheckStep

__all__ = ["STEPS", "Step", "step_name", "steps_of"]

STEPS: tuple[type[Step], ...] = (AugmentStep, AgentStep, JudgeStep, FeedbackStep, StopCheckStep)


def steps_of(plan: Plan) -> tuple[type[Step], ...]:
    """Return the steps of each of the plan's iterations. Every run has those in `STEPS`."""
    return (AugmentStep, ExaminerStep, *STEPS[1:]) if plan.examines else STEPS
