"""Turn incident write-ups into a causal knowledge graph that diagnoses new incidents.

The names in `__all__` are the public API (docs/api.md). Every other module and name is private.
"""

from typing import TYPE_CHECKING

from caseloop.errors import CaseloopError, InputError, StageError

if TYPE_CHECKING:
    from caseloop.api import (
        Call,
        Case,
        CaseDetail,
        CaseSummary,
        Diagnosis,
        Engine,
        Graph,
        Outcome,
        Recorded,
        Spend,
        Undone,
        confirm,
        correct,
        diagnose,
        learn,
        list_cases,
        load_graph,
        reject,
        run_loop,
        show_case,
        undo,
    )

__version__ = "0.2.0"
__all__ = [
    "Call",
    "Case",
    "CaseDetail",
    "CaseSummary",
    "CaseloopError",
    "Diagnosis",
    "Engine",
    "Graph",
    "InputError",
    "Outcome",
    "Recorded",
    "Spend",
    "StageError",
    "Undone",
    "confirm",
    "correct",
    "diagnose",
    "learn",
    "list_cases",
    "load_graph",
    "reject",
    "run_loop",
    "show_case",
    "undo",
]


def __getattr__(name: str) -> object:
    """Every command imports this package, so the API loads only when it is used."""
    if name not in __all__:
        raise AttributeError(f"module 'caseloop' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module("caseloop.api"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
