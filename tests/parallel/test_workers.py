import json
import os
import pickle
import subprocess
import sys
import time
from functools import partial
from operator import attrgetter
from pathlib import Path

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from caseloop.config.loopconf import parse_settings
from caseloop.config.settings import ENGINE_STAGES, Settings, StageSettings, executor_name
from caseloop.engines import offline
from caseloop.engines.chosen import Engines
from caseloop.errors import CaseloopError, InputError
from caseloop.evaluation import trials
from caseloop.loop.dispatch import bundle
from caseloop.loop.dispatch.bundle import Bundle
from caseloop.loop.learning import learn
from caseloop.parallel import cluster, pool
from caseloop.parallel.executors import Batches, InPlace
from caseloop.reader.cases import read_cases
from learning import records

CORPUS = "data=cases.jsonl"


def held_to(concurrency):
    return Settings(stages=dict.fromkeys(ENGINE_STAGES, StageSettings(concurrency=concurrency)))


@pytest.fixture
def pools(monkeypatch):
    """The size of each pool that is used."""
    sizes, real = [], pool.Processes.map
    monkeypatch.setattr(
        pool.Processes, "map", lambda self, *rest: sizes.append(self.size) or real(self, *rest)
    )
    return sizes


@pytest.mark.parametrize(
    ("raw", "name"),
    [
        (None, "local"),
        ("local", "local"),
        ("dask", "dask"),
        ({"dask": "local"}, "dask"),
        ({"dask": "tcp://Big-1.lan:8786/"}, "tcp://big-1.lan:8786"),
        ("tls://[::1]:1", "tls://[::1]:1"),
    ],
)
def test_the_ways_to_name_an_executor(raw, name):
    assert parse_settings({"executor": raw}, Path(), "f").executor == name


@pytest.mark.parametrize("raw", ["ray", 4, {}, {"desk": "x"}, "host:8786", "tcp://h", "tcp://h:70000"])
def test_a_wrong_executor_is_refused(raw):
    with pytest.raises(InputError, match=r"^f: executor"):
        parse_settings({"executor": raw}, Path(), "f")


@given(st.text() | st.from_regex(r"tcp://.{1,5}:\d{1,6}", fullmatch=True))
def test_an_executor_is_refused_or_reads_back_the_same(text):
    try:
        name = executor_name(text, "executor")
    except InputError:
        return
    assert executor_name(name, "executor") == name


def test_the_executor_makes_nothing_stale_and_nothing_to_do_needs_no_dask(project, monkeypatch):
    monkeypatch.setattr(cluster, "find_spec", lambda _: None)
    with pytest.raises(CaseloopError, match='Install caseloop\'s "dask" extra'):
        project.loop("executor=dask")
    assert project.loop("executor=local")[0][0] == "1.agent"
    assert project.loop("executor=dask")[0] == []


def test_commands_run_side_by_side_up_to_their_concurrency(project):
    project.write_cases("cases.jsonl", *records())
    meet = 'until [ "$(grep -c judge calls)" -ge 3 ]; do sleep 0.01; done; echo said; WORK'
    project.use_commands("concurrency: 3, timeout: 30", judge=meet)
    project.loop(CORPUS)
    assert project.artifact("logs/judge.log").read_text() == "said\n" * 6


def test_a_concurrency_of_one_never_overlaps(project):
    project.write_cases("cases.jsonl", *records())
    project.use_commands("concurrency: 1", judge="mkdir busy || exit 1; sleep 0.02; rmdir busy; WORK")
    assert "ACCEPT" in project.loop(CORPUS)[1]


def test_processes_start_only_for_enough_work_and_change_nothing(project, tmp_path, monkeypatch, pools):
    cases = read_cases(project.write_cases("cases.jsonl", *records(4)))

    def results(name):
        graph = learn(cases, tmp_path / name, held_to(2)).graph
        files = sorted((tmp_path / name).glob("corpus/iterations/*/agent/*"))
        scores = json.loads((tmp_path / name / "summary.json").read_text())["scores"]
        folds = [fold.trials for fold in trials.cross_validate(cases, 2, held_to(2))]
        return [path.read_bytes() for path in (graph, *files)], scores, folds

    in_place = results("one")
    assert pools == []
    monkeypatch.setattr(pool, "_SAMPLE_SECONDS", 0)
    monkeypatch.setattr(pool, "_WORTH_SECONDS", 1e-9)
    monkeypatch.setattr(trials, "_WORTH_CHARACTERS", 0)
    monkeypatch.setattr(offline, "_LONG_CHARACTERS", 0)
    assert results("two") == in_place
    assert pools == [2] * (2 + 2 * len(in_place[1]))  # reading, folds, and each iteration's agent and judge


def test_a_process_gives_back_its_error_or_its_end():
    with pytest.raises(ValueError, match="invalid literal"):
        list(pool.Processes(1).map(partial(partial, int), ["x"]))
    with pytest.raises(CaseloopError, match="a worker process exited with status 7"):
        list(pool.Processes(1).map(partial(partial, os._exit), [7]))


def test_a_killed_run_leaves_no_process():
    script = """
import functools, time
from caseloop.parallel.pool import Processes
for _ in Processes(2).map(functools.partial(functools.partial, time.sleep), [60, 0, 60]):
    print(flush=True)
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as run:
        run.stdout.readline()
        family = psutil.Process(run.pid).children()
        run.kill()
    assert len(family) == 3  # with the guard
    deadline = time.monotonic() + 20
    for member in family:
        try:
            while member.status() != psutil.STATUS_ZOMBIE:
                assert time.monotonic() < deadline
                time.sleep(0.01)
        except psutil.NoSuchProcess:
            pass


def test_batches_give_every_result():
    assert list(Batches(InPlace(), 3).map(partial(attrgetter, "real"), range(7))) == list(range(7))


def command(folder, *deps):
    return Engines(Settings(folder, stages={"judge": StageSettings("command", ("x",), deps)}))


def test_a_bundle_holds_the_deps_and_no_key(project):
    for name in (".env", "tools/.env"):
        project.write(name, "KEY=hush")
    project.write("tools/deep/run", "code")
    sent = pickle.dumps(Bundle(command(project.folder, "tools", ".env"), ["judge"]))
    assert b"hush" not in sent
    arrived = pickle.loads(sent)
    folder = arrived.unpack().folder
    assert (folder / "tools/deep/run").read_text() == "code"
    del arrived
    assert not folder.exists()
    login = StageSettings("openai", base_url="http://me:hush@127.0.0.1/v1")
    with pytest.raises(InputError, match="a login or a query is not sent"):
        Bundle(Engines(Settings(project.folder, stages={"judge": login})), ["judge"])


def test_a_large_dep_stays_behind_and_must_be_the_same_on_the_worker(project, monkeypatch):
    weights = project.write("weights", "1234")
    monkeypatch.setattr(bundle, "_MOST_BYTES", 3)
    with pytest.raises(InputError, match="list them by their absolute path"):
        Bundle(command(project.folder, "weights"), ["judge"])
    sent = Bundle(command(project.folder, str(weights)), ["judge"])
    sent.unpack()
    weights.write_text("4321")
    with pytest.raises(InputError, match="missing or different on a Dask worker"):
        sent.unpack()
