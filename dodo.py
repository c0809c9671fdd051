"""The loop's tasks. `doit list` shows them, and loopconf.yaml configures them."""

from caseloop.tasks import DOIT_CONFIG, task_case_loop, task_test

__all__ = ["DOIT_CONFIG", "task_case_loop", "task_test"]
