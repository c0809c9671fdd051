"""What `caseloop serve` and `caseloop mcp` both need before they start."""

import logging
from importlib.util import find_spec

from caseloop.cli.terminal import note
from caseloop.errors import InputError


def require_extra(extra: str, *packages: str) -> None:
    if not all(map(find_spec, packages)):
        raise InputError(
            f'caseloop {extra} needs the "{extra}" extra. Run: pip install {" ".join(packages)}\n'
            f'In caseloop\'s checkout, this does the same: pip install ".[{extra}]"'
        )


def log_to_terminal() -> None:
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S", handlers=[_Notes()])
    logging.getLogger("caseloop.server").setLevel(logging.INFO)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(self.format(record))
