"""Reaching the server, and putting its failures into words."""

import re
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from caseloop.errors import InputError, StageError
from caseloop.services.environment import first_secret, secret

if TYPE_CHECKING:
    from neo4j import Session

_CONNECT_SECONDS = 15
_WHERE = "in the environment or in .env"
_SET_ADDRESS = f"Set it {_WHERE} to the server's address, such as bolt://localhost:7687."
_BAD_ADDRESS = f"NEO4J_URI is not a bolt:// or neo4j:// address. {_SET_ADDRESS}"
_ADDRESS = re.compile(r"(bolt|neo4j)(\+s|\+ssc)?://([^/:?#]+|\[.+\])(:\d{1,5})?([/?]|$)", re.IGNORECASE)


@contextmanager
def connect(folder: Path) -> Iterator["Session"]:
    """Open a session on NEO4J_DATABASE, or else the user's home database. `folder` is where `.env` may be."""
    try:
        import neo4j
        from neo4j import exceptions
    except ImportError:
        raise InputError(
            'The Neo4j driver is not installed. In caseloop\'s checkout, run: pip install ".[neo4j]"'
        ) from None
    import logging

    uri = _address(folder)
    user_variable, user = first_secret(("NEO4J_USER", "NEO4J_USERNAME"), folder)  # Aura's file has the second
    user, password = user or "neo4j", secret("NEO4J_PASSWORD", folder)
    database = secret("NEO4J_DATABASE", folder)
    if not (log := logging.getLogger("neo4j")).handlers:
        log.addHandler(logging.NullHandler())  # or each retry would be printed
    try:
        driver = neo4j.GraphDatabase.driver(
            uri,
            auth=(user, password) if password else None,
            connection_timeout=_CONNECT_SECONDS,
            connection_acquisition_timeout=_CONNECT_SECONDS,
            telemetry_disabled=True,
        )
    except (exceptions.ConfigurationError, ValueError):
        raise InputError(_BAD_ADDRESS) from None
    try:
        with driver:
            driver.verify_connectivity()  # a transaction would retry for half a minute first
            with driver.session(database=database) as session:
                yield session
    except exceptions.AuthError:
        cause = f'refused the password of user "{user}"' if password else "needs a password"
        raise StageError(
            f"Neo4j at {uri} {cause}. Set {user_variable} and NEO4J_PASSWORD {_WHERE}."
        ) from None
    except exceptions.Neo4jError as error:
        if database and error.code == "Neo.ClientError.Database.DatabaseNotFound":
            raise StageError(
                f'Neo4j at {uri} has no database "{database}". Correct NEO4J_DATABASE {_WHERE}.'
            ) from None
        raise StageError(f"Neo4j at {uri} failed: {_brief(error.message)} ({error.code}).") from None
    except (exceptions.DriverError, OSError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        raise StageError(
            f"Neo4j at {uri} cannot be reached: {_brief(error)}. Check NEO4J_URI, and that the server runs."
        ) from None


def _address(folder: Path) -> str:
    """Return NEO4J_URI, once it is known to be fit to show."""
    uri = secret("NEO4J_URI", folder)
    if uri is None:
        raise InputError(f"NEO4J_URI is not set. {_SET_ADDRESS}")
    if "@" in uri:
        raise InputError("NEO4J_URI holds a user or a password. Move them to NEO4J_USER and NEO4J_PASSWORD.")
    if not _ADDRESS.match(uri):
        raise InputError(_BAD_ADDRESS)
    return uri


def _brief(cause: object) -> str:
    return textwrap.shorten(str(cause), 300, placeholder=" …").rstrip(".")
