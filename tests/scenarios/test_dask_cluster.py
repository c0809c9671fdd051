"""A real scheduler and two workers, each in a folder of its own."""

import json
import signal
import socket
import time

import psutil
import pytest

from benchmarks.cluster import Cluster
from caseloop import CaseloopError
from caseloop.parallel import cluster as connection
from learning import records
from scripted_model import KEY

pytest.importorskip("distributed")
pytestmark = pytest.mark.slow

CORPUS = "case_loop case=case2 data=cases.jsonl"
# HOME_FOLDER is set on the workers alone. A test's hook is a dep, as nothing else reaches them.
JUDGE = """\
#!/bin/sh
echo "$2 $PWD" >> "${HOME_FOLDER:-.}/calls"
. tools/hook.sh
. ../scores.sh
"""
SCORES = """\
echo '{"composite_score": 9.'${#2}', "dimensions": [{"name": "Root Cause Accuracy", "score": 9}]}' > "$1"
"""
STAGES = """\
glossary: terms.yaml
stages:
  judge: {command: [tools/judge.sh, '{judge_result}', '{case_id}'], deps: [tools, ../scores.sh]}
"""


def staff(cluster, count=2, **environment):
    cluster.add_workers(count, 2, {"HOME_FOLDER": str(cluster.folder), **environment})


@pytest.fixture(scope="module")
def lasting(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        staff(cluster, OPENAI_API_KEY="sk-of-the-worker")
        yield cluster


@pytest.fixture
def cluster(lasting):
    (lasting.folder / "calls").write_text("")
    return lasting


@pytest.fixture
def empty(tmp_path):
    with Cluster(tmp_path / "cluster") as cluster:
        (cluster.folder / "calls").write_text("")
        yield cluster


@pytest.fixture
def corpus(project):
    project.write_cases("cases.jsonl", *records(8))
    project.write("terms.yaml", "blocked filter: [clogged strainer]\n")
    project.write("tools/judge.sh", JUDGE).chmod(0o755)
    project.write("tools/hook.sh", "")
    project.write("../scores.sh", SCORES)
    project.configure(STAGES)
    return project


def calls(cluster):
    return [line.split(" ", 1) for line in (cluster.folder / "calls").read_text().splitlines()]


def until(condition):
    deadline = time.monotonic() + 30
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def living(processes):
    def lives(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return list(filter(lives, processes))


def outcome(project, run_id):
    graph, diagnoses, verdicts = (
        project.artifact(name, run_id).read_bytes() for name in ("ckg/candidate*", "agent/diag*", "judge/*")
    )
    scores = [(each["case_name"], each["composite_score"]) for each in map(json.loads, verdicts.splitlines())]
    return graph, diagnoses, scores, project.summary(run_id)["scores"]


def test_a_killed_worker_changes_nothing_and_losing_them_all_loses_nothing(corpus, empty):
    corpus.write("tools/hook.sh", '[ -z "$HOME_FOLDER" ] || sleep 0.2')
    corpus.doit(f"{CORPUS} run_id=here")
    staff(empty)
    run = corpus.start(f"{CORPUS} executor={empty.address}")
    until(lambda: len(calls(empty)) >= 7)
    empty.workers[0].kill()
    until(lambda: len(calls(empty)) >= 16)
    assert {folder.split("/worker")[1][0] for _, folder in calls(empty)} == {"0", "1"}
    empty.workers[1].kill()
    output = run.communicate(timeout=60)[0]
    assert run.returncode == 1
    assert "has had no worker" in output
    assert "Traceback" not in output
    assert "distributed" not in output

    staff(empty)
    (empty.folder / "calls").write_text("")
    run = corpus.start("case_loop case=case2")
    until(lambda: len(calls(empty)) >= 4)
    empty.workers[2].kill()
    output = run.communicate(timeout=60)[0]
    assert run.returncode == 0, output
    assert len({case for case, _ in calls(empty)}) <= 24 - 16 + 4
    assert outcome(corpus, "case2") == outcome(corpus, "here")


def test_a_failure_brings_its_own_log_back(corpus, cluster):
    corpus.write("tools/hook.sh", 'echo "weighing $2"; [ "$2" != bearing3 ] || exit 3')
    output = corpus.doit(f"{CORPUS} executor={cluster.address}", status=1)
    assert "bearing3: the command exited with status 3.\n  | weighing bearing3\nLog:" in output
    assert "weighing bearing3\n" in corpus.artifact("logs/judge.log").read_text()


def test_independent_cases_run_side_by_side_and_so_does_an_augment_command(project, cluster):
    meet = 'cd "$HOME_FOLDER"; echo x y >> calls; until [ "$(wc -l < calls)" -eq 2 ]; do sleep 0.05; done'
    command = json.dumps(["sh", "-c", f'{meet}; cp "$1" "$2"', "sh", "{base_ckg}", "{ckg}"])
    project.configure(
        f"executor: {{dask: '{cluster.address}'}}\nstages: {{augment: {{command: {command}, timeout: 20}}}}"
    )
    assert project.doit("case_loop case=case1,case2 max_iters=1", status=4).count("ESCALATE: ") == 2


def test_the_commands_give_what_they_give_here(corpus, cluster):
    corpus.write_cases("cases.jsonl", *records(24))  # enough to go in batches

    def results(name):
        corpus.doit(f"learn cases.jsonl --out {name}", module="caseloop")
        asked = f"diagnose --ckg {name} --cases cases.jsonl --json", "eval cases.jsonl --folds 2 --json"
        return (corpus.folder / name).read_bytes(), *(corpus.doit(line, module="caseloop") for line in asked)

    here = results("here.json")
    corpus.configure(f"{STAGES}executor: {{dask: '{cluster.address}'}}")
    assert results("there.json") == here
    assert len(calls(cluster)) == 72 + 2 * 36


def test_a_model_gets_the_prompt_from_here_and_the_key_of_the_worker(project, cluster, model):
    pytest.importorskip("openai")
    project.write("mine.md", "Weigh it my way.")
    project.configure("stages: {augment: {engine: openai}, judge: {engine: openai, prompt: mine.md}}")
    project.doit(f"case2.iter_0001.judge executor={cluster.address}")
    assert {request.key for request in model.requests} == {"sk-of-the-worker"} != {KEY}
    assert model.requests[-1].system.startswith("Weigh it my way.")
    assert not (project.folder / ".caseloop_cache").exists()


def test_ctrl_c_stops_the_commands_on_the_workers(corpus, cluster):
    corpus.write("tools/hook.sh", "sleep 60")
    run = corpus.start(f"{CORPUS} executor={cluster.address}")
    until(lambda: len(calls(cluster)) == 4)
    commands = [child for each in cluster.workers for child in psutil.Process(each.pid).children(True)]
    run.send_signal(signal.SIGINT)
    assert "Traceback" not in run.communicate(timeout=30)[0]
    assert run.returncode == 130
    assert commands
    until(lambda: not psutil.wait_procs(living(commands), 0.1)[1])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_local_cluster_is_on_loopback_and_ends_with_the_run(corpus, number):
    corpus.write("tools/hook.sh", "sleep 60")
    run = corpus.start(f"{CORPUS} executor=dask")
    until((corpus.folder / "calls").exists)
    family = psutil.Process(run.pid).children(recursive=True)
    sockets = [each for process in living(family) for each in process.net_connections()]
    assert {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
    run.send_signal(number)
    output = run.communicate(timeout=30)[0]
    assert "Traceback" not in output
    assert "distributed" not in output
    deadline = time.monotonic() + 10
    until(lambda: not living(family) or time.monotonic() > deadline)
    assert not living(family)


def test_unfit_workers_and_a_lost_scheduler_are_named(corpus, empty):
    line = f"{CORPUS} executor={empty.address}"
    for source, said in (("raise ImportError", "has no caseloop"), ("__version__ = '9'", "has caseloop 9")):
        other = corpus.write(f"other{len(source)}/caseloop.py", source).parent
        staff(empty, 1, PYTHONPATH=str(other))
        assert f"{said}. Install caseloop" in corpus.doit(line, status=1)
        empty.workers[-1].kill()
    staff(empty, 1)
    corpus.write("tools/hook.sh", "sleep 1")
    run = corpus.start(line)
    until(lambda: calls(empty))
    empty.scheduler.kill()
    output = run.communicate(timeout=60)[0]
    assert f"scheduler at {empty.address} was lost" in output
    assert "Traceback" not in output
    assert "distributed" not in output


def test_an_unreachable_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(connection, "PATIENCE_SECONDS", 1)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{held.getsockname()[1]}"
        with pytest.raises(CaseloopError, match=f"no Dask scheduler answers at {address}"):
            list(connection.Dask(address).map(dict, [1]))
