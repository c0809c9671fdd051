"""Turn incident write-ups into a causal knowledge graph that diagnoses new incidents.

The names in `__all__` are the public API (docs/reference/api.md). Every other module and name is private.
"""

from typing import TYPE_CHECKING

from caseloop.errors import CaseloopError, InputError, StageError

if TYPE_CHECKING:
    from caseloop.api import (
        Call,
        Case,
        CaseAction,
        CaseDetail,
        CaseSummary,
        Diagnosis,
        Engine,
        Graph,
        Group,
        Outcome,
        Recorded,
        Spend,
        Undone,
        accept_group,
        confirm,
        correct,
        diagnose,
        draft,
        learn,
        list_actions,
        list_cases,
        list_recurring,
        load_graph,
        reject,
        run_loop,
        show_case,
        split_group,
        undo,
    )

__version__ = "0.2.0"
__all__ = [
    "Call",
    "Case",
    "CaseAction",
    "CaseDetail",
    "CaseSummary",
    "CaseloopError",
    "Diagnosis",
    "Engine",
    "Graph",
    "Group",
    "InputError",
    "Outcome",
    "Recorded",
    "Spend",
    "StageError",
    "Undone",
    "accept_group",
    "confirm",
    "correct",
    "diagnose",
    "draft",
    "learn",
    "list_actions",
    "list_cases",
    "list_recurring",
    "load_graph",
    "reject",
    "run_loop",
    "show_case",
    "split_group",
    "undo",
]


def __getattr__(name: str) -> object:
    """Load the API on first use, so that a command does not pay for importing it."""
    if name not in __all__:
        raise AttributeError(f"module 'caseloop' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module("caseloop.api"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
