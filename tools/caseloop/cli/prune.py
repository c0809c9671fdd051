"""`caseloop prune`."""

import shutil
from contextlib import closing, suppress
from pathlib import Path

import click

from caseloop.build.files import disk_errors
from caseloop.build.history import stored_bytes, versions
from caseloop.build.lock import LOCK_FILE, editing
from caseloop.build.workspace import Workspace
from caseloop.cli.paths import PATH
from caseloop.config.loopconf import load_settings
from caseloop.errors import InputError
from caseloop.loop.delivery import Delivery
from caseloop.loop.forgetting import Forgetting
from caseloop.loop.layout import OUTPUT_ROOT, RUNS, Layout
from caseloop.loop.plan import configured_corrections
from caseloop.services.llm.cache import FOLDER_NAME as REPLIES
from caseloop.text.messages import counted


@click.command()
@click.argument("runs", metavar="[RUN]...", type=PATH, nargs=-1)
@click.option("--keep", type=click.IntRange(0), default=0, metavar="N", help="Keep the N latest versions.")
@click.option("--dry-run", is_flag=True, help="Say what would be deleted, and delete nothing.")
def prune(runs: tuple[Path, ...], keep: int, dry_run: bool) -> None:
    """Delete what rebuilds left in a run's history/.

    RUN is a run's folder, or a graph that `caseloop learn` wrote. Without RUN, it is every run of the loop in
    this project, and of every graph in this folder. A run's current files stay, and stay up to date.

    Once a case has been ignored or retracted, every copy of its text goes too, whatever --keep says: in the
    history, the snapshots, the replaced graphs and the cache of a model's replies.

    \b
      caseloop prune ckg.json --keep 1
      caseloop prune output/closed_loop_runs/run_case2
    """
    folders = [_run_folder(run) for run in runs]
    folders = folders or sorted(filter(_is_run, [*OUTPUT_ROOT.glob("*"), *Path(RUNS).glob("*")]))
    if not sum(_prune(folder, keep, dry_run) for folder in folders):
        click.echo("Nothing to prune.")


def _prune(folder: Path, keep: int, dry_run: bool) -> int:
    with closing(Workspace(folder)) as workspace, editing(folder.resolve().parent):
        found = versions(folder)
        forgetting = Forgetting(folder, _project_corrections(folder))
        forgets = forgetting.is_due
        old = found if forgets else found[: max(len(found) - keep, 0)]
        freed = stored_bytes(found) - stored_bytes(found[len(old) :])
        for version in () if dry_run else old:
            workspace.history.remove(version)
        if forgets and not dry_run:
            with disk_errors(Path(REPLIES)), suppress(FileNotFoundError):
                shutil.rmtree(REPLIES)  # a model's replies quote the cases
            forgetting.delete()
    verb = "would delete" if dry_run else "deleted"
    if forgets:
        click.echo(f"{folder}: {verb} the caches and snapshots that may hold an ignored case.")
    if old:
        click.echo(f"{folder}: {verb} {counted(len(old), 'version')}, {freed / 1e6:,.1f} MB.")
    return len(old) + forgets


def _project_corrections(folder: Path) -> Path | None:
    """Return the corrections file that this project's doit runs read, if the folder is one of them."""
    if folder.resolve().parent != OUTPUT_ROOT.resolve():
        return None
    file = configured_corrections(load_settings())
    return file if file.exists() else None


def _run_folder(path: Path) -> Path:
    folder = path if path.is_dir() else Delivery.folder(path)
    if not _is_run(folder):
        raise InputError(f"{path}: not a run. Give a run's folder, or a graph that `caseloop learn` wrote.")
    return folder


def _is_run(folder: Path) -> bool:
    """Return whether caseloop built this folder. Any other folder's history/ must not be deleted."""
    layout = Layout(folder, "")
    return layout.memory.is_file() or ((folder / LOCK_FILE).is_file() and layout.page_receipt.parent.is_dir())
