"""The five steps of an iteration: what each reads and writes, and how files become a stage's arguments."""

from caseloop.loop.steps.agent import Agent
from caseloop.loop.steps.augment import Augment
from caseloop.loop.steps.feedback import Feedback
from caseloop.loop.steps.judge import Judge
from caseloop.loop.steps.step import Step, step_name
from caseloop.loop.steps.stop_check import StopCheck

__all__ = ["STEPS", "Step", "step_name"]

STEPS: tuple[type[Step], ...] = (Augment, Agent, Judge, Feedback, StopCheck)
