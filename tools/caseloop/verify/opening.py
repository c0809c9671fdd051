"""From a spec's file to its harness, for both the `caseloop` command and doit."""

import re
import shlex
import shutil
import sys
from pathlib import Path

from caseloop.config.settings import check_name
from caseloop.loop.outputs.terminal import Terminal
from caseloop.verify.harness import Harness
from caseloop.verify.spec_file import read_spec


def harness_for(
    path: Path, run_id: str | None, terminal: Terminal, *, approve: bool = False, enter: bool = False
) -> Harness:
    """With `enter`, the user is in another folder, so a printed command must lead to this one."""
    spec = read_spec(path)
    name = re.sub(r"[^\w-]+", "_", Path(spec.source).stem).strip("_-")[:60] or "spec"
    name = name if run_id is None else check_name(run_id, "the run id")
    approving = shlex.join([*_program(), "verify", spec.source, "--run-id", name, "--approve"])
    approving = f"cd {shlex.quote(str(Path.cwd()))} && {approving}" if enter else approving
    return Harness(spec, name, terminal, approving, approve=approve)


def _program() -> list[str]:
    """PATH is no guide in a checkout, where the launcher has added to it."""
    own = Path(sys.executable).with_name("caseloop")
    if not own.exists():
        return [sys.executable, "-m", "caseloop"]
    if own.is_relative_to(Path.cwd()):
        return [f"./{own.relative_to(Path.cwd())}"]
    found = shutil.which("caseloop")
    return ["caseloop" if found and own.samefile(found) else str(own)]
