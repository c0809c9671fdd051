"""The launcher's decisions, against a stand-in for Python. test_install.py has real installs."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

FAKE_PYTHON = r"""#!/bin/sh
case "$*" in
"-m venv"*)
    echo venv >>"$CALLS"
    mkdir .venv/bin && cp "$0" .venv/bin/python && touch .venv/pyvenv.cfg ;;
"-m pip install"*)
    echo pip >>"$CALLS"
    echo "pip's own output"
    printf '#!/bin/sh\nprintf "%%s\\n" "$PWD" "$@"\nexit 4\n' >.venv/bin/doit && chmod +x .venv/bin/doit
    exit "${PIP_STATUS:-0}" ;;
esac
"""


@pytest.fixture
def checkout(tmp_path):
    folder = tmp_path / "my checkout"
    folder.mkdir()
    shutil.copy(Path(__file__).parents[2] / "doit", folder)
    (folder / "pyproject.toml").write_text("one")
    return folder


@pytest.fixture
def launch(tmp_path):
    """Runs a launcher from outside its checkout. Gives the result, and the set-up steps that it took."""
    python, calls = tmp_path / "python", tmp_path / "calls"
    python.write_text(FAKE_PYTHON)
    python.chmod(0o755)

    def run(launcher, *arguments, **variables):
        calls.write_text("")
        env = os.environ | {"PYTHON": str(python), "CALLS": str(calls)} | variables
        result = subprocess.run([launcher, *arguments], cwd=tmp_path, env=env, capture_output=True, text=True)
        return result, calls.read_text().split()

    return run


def test_it_installs_once_and_leaves_arguments_output_and_status_to_doit(checkout, launch):
    for expected in (["venv", "pip"], []):
        result, steps = launch(checkout / "doit", "data=a b", "*")
        assert (steps, result.returncode) == (expected, 4)
        assert result.stdout.splitlines() == [str(checkout), "data=a b", "*"]


def test_new_dependencies_go_into_the_same_environment(checkout, launch):
    launch(checkout / "doit")
    (checkout / "pyproject.toml").write_text("two")
    assert launch(checkout / "doit", PIP_STATUS="1")[1] == ["pip"]
    assert launch(checkout / "doit")[1] == ["pip"]


def test_a_moved_checkout_gets_a_new_environment(checkout, launch):
    launch(checkout / "doit")
    assert launch(checkout.rename(checkout.with_name("moved")) / "doit")[1] == ["venv", "pip"]


def test_an_unfinished_first_install_starts_again(checkout, launch):
    result, _ = launch(checkout / "doit", PIP_STATUS="1")
    assert result.returncode == 1 and "pip could not install" in result.stderr
    assert launch(checkout / "doit")[1] == ["venv", "pip"]


def test_it_works_through_a_link(checkout, launch, tmp_path):
    (tmp_path / "link").symlink_to("my checkout/doit")
    assert launch(tmp_path / "link")[0].stdout == f"{checkout}\n"


def test_a_folder_that_is_not_an_environment_is_never_removed(checkout, launch):
    (checkout / ".venv").mkdir()
    (checkout / ".venv/notes").write_text("mine")
    assert "not a virtual environment" in launch(checkout / "doit")[0].stderr
    assert (checkout / ".venv/notes").read_text() == "mine"


def test_an_unsuitable_python_is_named(checkout, launch):
    result, steps = launch(checkout / "doit", PYTHON="false")
    assert (result.returncode, steps) == (1, [])
    assert "PYTHON=false is not Python 3.11" in result.stderr
