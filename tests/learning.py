"""Small ways to learn and ask, shared by the engines' tests."""

from pathlib import Path

import pytest

from caseloop.formats.case import Case, Query
from caseloop.formats.glossary import Glossary
from caseloop.formats.graph import Graph
from caseloop.stages.agent.offline import Agent
from caseloop.stages.augment.correcting.retraction import forgotten
from caseloop.stages.augment.offline import augment

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"
needs_shared_data = pytest.mark.skipif(not SHARED_DATA.is_dir(), reason="the public data sets are absent")

OVEN = Case(
    "oven",
    """\
Chamber temperature reached 245 °C, above the limit of 220 °C. Door seal pressure was 2 bar, so a door
leak is ruled out. Code E17 means a sensor timeout. A stuck relay caused continuous heating, and
continuous heating led to the high chamber temperature.

Root cause: a stuck relay.

Fix: Replace the relay.""",
    "Chamber temperature is 245 °C.\nDoor seal pressure is 2 bar.\nThe panel shows code E17.",
)


def learn(*cases, base=None, retract=(), **options):
    return augment(cases, forgotten(base or Graph(), retract), **options).graph


def ask(graph, query, glossary=Glossary()):
    return Agent(graph, glossary=glossary).diagnose(Query("asked", query))


def claimed(graph, query):
    return [cause.label for cause in ask(graph, query).claimed]


def labels(graph, kind):
    return [entity.label for entity in graph.entities if entity.type == kind]


def blamed(case_id, cause, query=""):
    return Case(case_id, f"The root cause was {cause}.", query)


FAULTS = {
    "blocked filter": "Flow is low. The inlet gauge shows a vacuum.",
    "worn bearing": "The shaft squeals. The housing is hot.",
    "loose cable": "The display flickers. The breaker trips.",
}


def records(each=2):
    """JSON Lines records of three faults that are easy to tell apart."""
    return [
        {
            "id": f"{cause.split()[1]}{n}",
            "report": f"{query} Root cause: {cause}.",
            "query": f"{query} Bay {n}.",
        }
        for cause, query in FAULTS.items()
        for n in range(each)
    ]
