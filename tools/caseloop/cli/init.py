"""`caseloop init`."""

import os
import shlex
import shutil
import sysconfig
from pathlib import Path

import click

from caseloop.build.files import disk_errors, read_if_present, write_atomic
from caseloop.cli.paths import PATH, same_file
from caseloop.cli.terminal import show
from caseloop.config.settings import FILE_NAME
from caseloop.errors import InputError

_PACKAGE = Path(__file__).parents[1]
_DODO = b"""\
from caseloop.tasks import DOIT_CONFIG, task_case_loop

__all__ = ["DOIT_CONFIG", "task_case_loop"]
"""
_GITIGNORE = b"""\
# Keys, and what caseloop can build again.
.env
.caseloop/
/output/
__pycache__/
"""


@click.command()
@click.argument("folder", metavar="[DIR]", type=PATH, default=".")
def init(folder: Path) -> None:
    """Start a project, with example cases.

    Writes dodo.py, loopconf.yaml, .gitignore and data/ in DIR, which is the current folder by default. A
    file that is already there is never changed.
    """
    with disk_errors(folder):
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder}: this is a file. Name a folder, new or existing.")
        for name, data in {"dodo.py": _DODO, ".gitignore": _GITIGNORE, **_examples()}.items():
            if os.path.lexists(folder / name):
                show(f"kept     {folder / name}")
            else:
                write_atomic(folder / name, data)
                show(f"created  {folder / name}")
        if b"caseloop" not in (read_if_present(folder / "dodo.py") or b""):
            show(f"\nAdd caseloop's tasks to your {folder / 'dodo.py'}:\n\n{_DODO.decode()}")
    enter = "" if same_file(folder, Path()) else f"  cd {shlex.quote(str(folder))}\n"
    show(f"\nRun an example:\n{enter}  {_doit_command()} case_loop case=case2")


def _examples() -> dict[str, bytes]:
    # A wheel carries the examples. An editable install finds them at the top of the checkout.
    examples = _PACKAGE / "examples" if (_PACKAGE / "examples").is_dir() else _PACKAGE.parents[1]
    data = sorted(path for path in (examples / "data").glob("[!.]*") if path.is_file())
    return {
        path.relative_to(examples).as_posix(): path.read_bytes() for path in [examples / FILE_NAME, *data]
    }


def _doit_command() -> str:
    """Return the doit that can import caseloop.

    pipx and `uv tool` leave it off PATH, as does an inactive venv.
    """
    own = shutil.which("doit", path=sysconfig.get_path("scripts"))
    found = shutil.which("doit")
    return shlex.quote(own) if own and not (found and same_file(Path(found), Path(own))) else "doit"
