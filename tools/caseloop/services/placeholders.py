"""The `{placeholders}` of a user's command: which exist, and how they are filled in."""

import re
from collections.abc import Iterator, Mapping, Sequence

from caseloop.errors import InputError
from caseloop.text.messages import unknown_name

Template = Sequence[str | Sequence[str]]

# A stage is offered only what it may read: the agent never sees the report, nor the judge the graph.
_OFFERED = {
    "augment": ("human_report", "prompt", "base_ckg", "base_fix_db", "feedback", "ckg", "diff", "fix_db"),
    "agent": ("prompt", "ckg", "fix_db", "agent_report"),
    "judge": ("human_report", "prompt", "agent_report", "judge_result"),
    "examiner": ("human_report", "feedback", "questions"),
}
_ALWAYS = ("case_id", "iter")
_RESULT = {"augment": "ckg", "agent": "agent_report", "judge": "judge_result", "examiner": "questions"}
_KNOWN = frozenset(_ALWAYS).union(*_OFFERED.values())
_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_ALONE = re.compile(r"(?:-[\w-]+=)?\{\w+\}")


def check_template(template: Template, stage: str, source: str) -> None:
    """Refuse an unknown, forbidden or missing placeholder. Other braces inside an argument are left alone."""
    offered = _OFFERED[stage] + _ALWAYS
    for argument in _arguments(template):
        for name in _PLACEHOLDER.findall(argument):
            if name in _KNOWN and name not in offered:
                choices = ", ".join(f"{{{each}}}" for each in offered)
                raise InputError(f"{source}: the {stage} stage is not given {{{name}}}. It has {choices}.")
            if name not in _KNOWN and _ALONE.fullmatch(argument):
                raise InputError(f"{source}: {unknown_name('placeholder', name, offered)}")
    if not mentions(template, _RESULT[stage]):
        raise InputError(
            f'{source}: no "{{{_RESULT[stage]}}}". Add it where the command takes its output path.'
        )


def mentions(template: Template, name: str) -> bool:
    return any(f"{{{name}}}" in argument for argument in _arguments(template))


def fill(template: Template, values: Mapping[str, str | None]) -> list[str]:
    """Return the command's arguments. A value of None drops its nested list, and elsewhere is empty."""
    absent = [name for name, value in values.items() if value is None]
    kept = [
        part for part in template if isinstance(part, str) or not any(mentions(part, name) for name in absent)
    ]
    return [
        _PLACEHOLDER.sub(lambda match: values.get(match[1], match[0]) or "", argument)
        for argument in _arguments(kept)
    ]


def _arguments(template: Template) -> Iterator[str]:
    for part in template:
        yield from [part] if isinstance(part, str) else part
