"""`doit dumpdb`, which never imports dodo.py, and so is reached through an entry point."""

from dbm import whichdb
from typing import Any

from doit.cmd_dumpdb import DumpDB


class DumpDatabase(DumpDB):  # type: ignore[misc]
    """Every doit project in the environment gets this, so it differs only where doit's own would raise."""

    name = "dumpdb"

    def execute(self, opt_values: dict[str, Any], pos_args: list[str]) -> object:
        if whichdb(opt_values["dep_file"]):
            return super().execute(opt_values, pos_args)
        print(
            f"{opt_values['dep_file']}: there is no dbm database to dump. caseloop's tasks keep receipts "
            "instead: `doit list` shows their state, and `doit info TASK` says why one is stale."
        )
        return 0
