"""CP-6: a person approves one version of the work, after having been asked about that very version."""

import getpass
import os
from collections.abc import Iterator

from msgspec.structs import replace

from caseloop.build.receipts import digest_value
from caseloop.verify.record import Approval
from caseloop.verify.spec import Spec
from caseloop.verify.survey import Survey
from caseloop.verify.trail import Asked, Trail, now


def standing_approval(spec: Spec, trail: Trail, survey: Survey) -> Approval | None:
    asked = trail.latest(Asked)
    return asked.approval if asked and asked.approval and asked.subject == _subject(spec, survey) else None


def ask(spec: Spec, trail: Trail, survey: Survey, *, approve: bool) -> Iterator[str]:
    """Record the question or its answer. Yields what the person must be told."""
    last, question = trail.latest(Asked), Asked(subject=_subject(spec, survey))
    if last is None or last.subject != question.subject:
        trail.add(question)
        if last and last.approval:
            yield "the earlier approval is void, as the work has changed since"
        if approve:
            yield "--approve did not count: you had not been asked about this version of the work"
    elif approve and not last.approval:
        approval = Approval(time=now(), by=_user(), checked=survey.digest_all(spec.deliverables))
        trail.add(replace(question, approval=approval))


def _subject(spec: Spec, survey: Survey) -> str:
    return digest_value((survey.digest_all(spec.deliverables), spec.task, spec.criteria))


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return f"user {os.getuid()}"
