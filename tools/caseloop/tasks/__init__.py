"""The doit adapter. A project's `dodo.py` imports these three names."""

from caseloop.build.process import exit_on_signals

with exit_on_signals():  # a Ctrl-C during the slower imports leaves no traceback either
    from caseloop.tasks.generators import DOIT_CONFIG, task_case_loop, task_test

__all__ = ["DOIT_CONFIG", "task_case_loop", "task_test"]
