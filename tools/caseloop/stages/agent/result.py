"""What every agent engine returns."""

import msgspec

from caseloop.formats.diagnosis import Diagnosis


class Answer(msgspec.Struct, frozen=True):
    """A diagnosis, and the Markdown `report` of it that the judge reads."""

    diagnosis: Diagnosis
    report: str
