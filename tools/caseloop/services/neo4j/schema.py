"""The names of the stored form, and the constraint and indexes that it needs."""

import re
import time
from typing import TYPE_CHECKING, get_args

from caseloop.errors import InputError
from caseloop.formats.graph import EntityType, RelationType

if TYPE_CHECKING:
    from neo4j import Session

FORMAT_VERSION = 1
# Cypher takes no parameter for a label or a type. These closed sets are all that is ever put in a query.
ENTITY_TYPES: tuple[str, ...] = get_args(EntityType)
RELATION_TYPES: tuple[str, ...] = get_args(RelationType)

_NAME = re.compile(r"(?!\s)[^\x00-\x1f\x7f-\x9f\ud800-\udfff]{1,200}(?<!\s)")
_RULES = (
    "CREATE CONSTRAINT caseloop_graph IF NOT EXISTS FOR (g:CaseloopGraph) REQUIRE g.name IS UNIQUE",
    "CREATE INDEX caseloop_entity IF NOT EXISTS FOR (n:CaseloopEntity) ON (n.graph)",
    "CREATE INDEX caseloop_case IF NOT EXISTS FOR (n:CaseloopCase) ON (n.graph)",
)
_ATTEMPTS = 6


def check_graph_name(name: str, source: str) -> str:
    if not _NAME.fullmatch(name):
        raise InputError(
            f"{source}: {name!r:.60} cannot name a graph. Use 1 to 200 characters on one line, with no space "
            "at either end."
        )
    return name


def ensure_schema(session: "Session") -> None:
    """Create the indexes, and the constraint that makes two first pushes of one name wait for each other."""
    from neo4j.exceptions import Neo4jError

    for rule in _RULES:
        for attempt in range(1, _ATTEMPTS + 1):
            try:
                session.run(rule).consume()
                break
            except Neo4jError as error:
                # IF NOT EXISTS does not cover a rule that another push is making at this moment.
                if attempt == _ATTEMPTS or not (error.is_retryable() or ".Schema." in str(error.code)):
                    raise
                time.sleep(0.2 * attempt)
