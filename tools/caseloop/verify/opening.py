"""From what a user typed, a spec's path or a bare task, to a harness."""

import os
import re
import shlex
import shutil
import sys
from pathlib import Path

from caseloop.build.receipts import digest_value
from caseloop.config.settings import check_name
from caseloop.errors import InputError
from caseloop.loop.outputs.terminal import Terminal
from caseloop.verify.checks.file_states import printable
from caseloop.verify.evidence.bundle import Bundle
from caseloop.verify.harness import Harness
from caseloop.verify.spec.model import Spec
from caseloop.verify.spec.reading import parse_spec, read_spec

_LONGEST_NAME = 60
_LONGEST_SLUG = 40
_SUFFIXES = (".yaml", ".yml", ".json", ".md", ".markdown", ".txt")
_WORD = re.compile(r"[\u3400-\u9fff]|[^\s\u3400-\u9fff]+")


def harness_for(
    given: str, run_id: str | None, terminal: Terminal, *, approve: bool = False, enter: bool = False
) -> Harness:
    """Return the harness for a spec or a task. With `enter`, printed commands first change to this folder."""
    name = None if run_id is None else check_name(run_id, "the run id")
    if _is_task(given):
        task = " ".join(printable(given).split())
        name = name or _slug(task)
        spec = _spec_of(task, Bundle(name).criteria)
    else:
        spec = read_spec(Path(given))
        name = name or _default_name(Path(spec.source))
    again = shlex.join([*_program(), "verify", spec.source, "--run-id", name])
    again = f"cd {shlex.quote(str(Path.cwd()))} && {again}" if enter else again
    return Harness(spec, name, terminal, again, approve=approve)


def _is_task(given: str) -> bool:
    """Return whether the argument is a task in words. What could be a mistyped path is not."""
    words = given.split()
    if not words or os.path.lexists(given) or "/" in words[0]:
        return False
    return len(words) > 2 if given.lower().endswith(_SUFFIXES) else len(_WORD.findall(given)) > 1


def _spec_of(task: str, criteria: Path) -> Spec:
    """Return a bare task's spec, which is the criteria.md of its run once the harness has drafted that."""
    if not criteria.exists():
        return parse_spec({"task": task}, str(criteria))
    spec = read_spec(criteria)
    if spec.task != task:
        raise InputError(
            f"{criteria}: is for another task. Give that file as the spec, or choose another run id."
        )
    return spec


def _slug(task: str) -> str:
    slug = re.sub(r"[\W_]+", "-", task.lower()).strip("-")
    return (
        slug
        if 0 < len(slug) <= _LONGEST_SLUG
        else f"{slug[:_LONGEST_SLUG]}-{digest_value(task)[:6]}".strip("-")
    )


def _default_name(path: Path) -> str:
    folder = path.absolute().parent.name
    if os.path.realpath(Bundle(folder).criteria) == os.path.realpath(path):
        return folder
    return re.sub(r"[^\w-]+", "_", path.stem).strip("_-")[:_LONGEST_NAME] or "spec"


def _program() -> list[str]:
    """Return the command that runs this caseloop. PATH alone is no guide, as the launcher adds to it."""
    own = Path(sys.executable).with_name("caseloop")
    if not own.exists():
        return [sys.executable, "-m", "caseloop"]
    if own.is_relative_to(Path.cwd()):
        return [f"./{own.relative_to(Path.cwd())}"]
    found = shutil.which("caseloop")
    return ["caseloop" if found and own.samefile(found) else str(own)]
