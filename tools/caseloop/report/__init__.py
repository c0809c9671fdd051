"""HTML pages and exports. Nothing here is loaded until a page is due."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from caseloop.loop.page import Finished


def run_page(run: "Finished") -> bytes:
    from caseloop.report.run import render

    return render(run)
