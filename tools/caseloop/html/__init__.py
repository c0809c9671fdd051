"""HTML pages and exports. Nothing here is loaded until a page is due."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from caseloop.loop.outputs.page import Failed, Finished
    from caseloop.verify.evidence.record import Record


def run_page(run: "Finished | Failed") -> bytes:
    from caseloop.html.run import render

    return render(run)


def verification_page(record: "Record") -> bytes:
    from caseloop.html.verification import render

    return render(record)
