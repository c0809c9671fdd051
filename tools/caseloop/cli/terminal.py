"""Results go to standard output and remarks to standard error, as UTF-8 whatever the locale."""

import click

from caseloop.build.receipts import Spend
from caseloop.errors import CaseloopError
from caseloop.text.inert import printable


def show(text: str) -> None:
    emit(_printable(text))


def note(text: str) -> None:
    click.echo(_printable(text), nl=False, err=True)


def note_spend(spend: Spend) -> None:
    if spend.tokens:
        note(f"Spent {spend.bill()}.")


def emit(data: bytes) -> None:
    try:
        click.echo(data, nl=False)
    except BrokenPipeError:
        raise  # the reader has seen enough, and click ends quietly
    except OSError as error:
        raise CaseloopError(f"standard output cannot be written: {error.strerror}.") from None


def _printable(text: str) -> bytes:
    return (printable(text.rstrip("\n")) + "\n").encode(errors="backslashreplace")
