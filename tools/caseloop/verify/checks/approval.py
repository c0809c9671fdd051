"""CP-6: a person approves one version of the work, after having been asked about that very version."""

import getpass
import os
from collections.abc import Iterator

from msgspec.structs import replace

from caseloop.build.receipts import digest_value
from caseloop.verify.checks.file_states import FileStates
from caseloop.verify.evidence.event_log import Asked, EventLog, now
from caseloop.verify.evidence.record import Approval
from caseloop.verify.spec.model import Spec


def standing_approval(spec: Spec, event_log: EventLog, file_states: FileStates) -> Approval | None:
    asked = event_log.latest(Asked)
    return (
        asked.approval if asked and asked.approval and asked.subject == _subject(spec, file_states) else None
    )


def ask(spec: Spec, event_log: EventLog, file_states: FileStates, *, approve: bool) -> Iterator[str]:
    """Record the question or its answer. Yields what the person must be told."""
    last, question = event_log.latest(Asked), Asked(subject=_subject(spec, file_states))
    if last is None or last.subject != question.subject:
        event_log.add(question)
        if last and last.approval:
            yield "the earlier approval is void, as the work has changed since"
        if approve:
            yield "--approve did not count: you had not been asked about this version of the work"
    elif approve and not last.approval:
        approval = Approval(time=now(), by=_user(), checked=file_states.digest_all(spec.deliverables))
        event_log.add(replace(question, approval=approval))


def _subject(spec: Spec, file_states: FileStates) -> str:
    return digest_value((file_states.digest_all(spec.deliverables), spec.task, spec.criteria))


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return f"user {os.getuid()}"
