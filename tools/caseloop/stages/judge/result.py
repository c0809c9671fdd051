"""What every judge engine returns."""

from datetime import UTC, datetime
from typing import Any

import msgspec

from caseloop.formats.document import dump_json
from caseloop.formats.verdict import Verdict


class Judged(msgspec.Struct, frozen=True):
    """A verdict. `original` is the JSON that a command wrote, which may have keys of its own."""

    verdict: Verdict
    original: bytes = b""

    def dump(self, case_name: str, human_report_path: str, agent_report_path: str) -> bytes:
        """Return the verdict's file, with what only the caller knows filled in."""
        document: dict[str, Any] = (
            msgspec.json.decode(self.original) if self.original else msgspec.to_builtins(self.verdict)
        )
        document["case_name"] = case_name
        document["human_report_path"] = human_report_path
        document["agent_report_path"] = agent_report_path
        document["timestamp"] = datetime.now(UTC).isoformat(timespec="seconds")
        return dump_json(document)
