"""The doit adapter. A project's `dodo.py` imports these three names."""

from caseloop.tasks.generators import DOIT_CONFIG, task_case_loop, task_test

__all__ = ["DOIT_CONFIG", "task_case_loop", "task_test"]
