import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from caseloop.documents.kinds import read_documents
from caseloop.formats.agent_report import UNKNOWN
from caseloop.formats.case import Case
from caseloop.formats.graph import Graph, dump_graph
from caseloop.reader.cases import read_corpus
from caseloop.stages.augment.correcting.masking import masked_graph
from caseloop.stages.augment.offline import augment

SECRET = "q7Zx2Lm9Vb4Nc8Rt1Yw6"
LOG = f"The job logged postgres://app:{SECRET}@db/orders and api_key={SECRET} before it stopped."
REPORT = f"# Exports stopped\n\n{LOG}\n\nRoot cause: a revoked database grant.\n"
FILES = {
    "a.md": REPORT,
    "b.md": f"---\ntitle: Leak of token={SECRET}\nsummary: {LOG}\n---\nRoot cause: a full disk.",
    "c.html": f"<title>token={SECRET}</title><p>{LOG}</p><p><b>Password:</b> <code>{SECRET}</code></p>",
    "d.csv": f"Key,Summary,Description\nOPS-1,Leak of token={SECRET},{LOG}\n",
    "e.json": json.dumps([{"title": "Stop", "body": LOG, "url": f"https://example.org/1?token={SECRET}"}]),
    "f.jsonl": json.dumps({"id": "f", "report": REPORT, "query": LOG, "title": LOG, "root_causes": [LOG]}),
    "g.txt": f"The job logged \x1b[1mpassword\x1b[0m={SECRET} and then it stopped.",
}


def write(files):
    Path("cases").mkdir(exist_ok=True)
    for name, text in files.items():
        Path("cases", name).write_text(text, encoding="utf-8")


def files_under(*folders):
    return [path for folder in folders for path in Path(folder).rglob("*") if path.is_file()]


@pytest.fixture
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def test_no_kind_of_file_passes_on_a_credential(caseloop):
    write(FILES)
    caseloop("learn cases --out ckg.json")
    assert len(json.loads(Path("ckg.json").read_text())["cases"]) == len(FILES)
    for path in [Path("ckg.json"), *files_under(".caseloop")]:
        assert SECRET.lower().encode() not in path.read_bytes().lower(), path
    assert read_documents(Path("cases/a.md"))[0].held_secret


def test_a_graph_that_was_learnt_with_a_credential_is_masked():
    key = "AKIA" + "IOSFODNN7EXAMPLE"
    old = augment([Case("a", f"{LOG}\n\nRoot cause: the key {key} was revoked.")], Graph()).graph
    assert key.encode() in dump_graph(old)
    stored = dump_graph(masked_graph(old)).decode()
    assert "postgres://app:REDACTED@db" in stored
    assert key.lower() not in stored.lower()
    assert SECRET not in stored


def test_stores_of_credentials_are_no_cases_but_write_ups_about_them_are(caseloop):
    key = f"-----BEGIN OPENSSH PRIVATE KEY-----\n{SECRET}\n-----END OPENSSH PRIVATE KEY-----\n"
    stores = {
        "credentials": "[default]\nuser = app\n",
        "id_rsa": key,
        "deploy": key,
        "authorized_keys": "ssh-ed25519 AAAAC3Nza app@host",
        "passwords.txt": "app swordfish",
        "netrc": "machine db login app password hunter2\ndefault login anonymous password guest",
        "production": f"# Keep this file out of the repository\nexport DB_PASSWORD={SECRET}\n",
        "config": f"users:\n- name: app\n  user:\n    token: {SECRET}\n",
    }
    write(stores | {"secrets.md": "The deploy failed because the secrets had expired.", "token": REPORT})
    corpus = read_corpus(Path("cases"))
    assert [case.id for case in corpus.cases] == ["secrets", "token"]
    assert {each.path.name for each in corpus.skipped if not each.failed} == set(stores)
    assert "not an incident" in caseloop("learn cases/id_rsa --out ckg.json", status=2).stderr


@pytest.mark.parametrize(
    "text", ["Login 500s. Root cause: expired cert.", "root_cause: expired cert", "# QueueFull\n## Steps"]
)
def test_a_terse_write_up_or_runbook_is_read_though_it_holds_a_credential(caseloop, text):
    write({"a.md": f"{text}\n1. Run `login --password {SECRET}`."})
    assert [document.held_secret for document in read_documents(Path("cases/a.md"))] == [True]


def test_own_output_is_no_case(caseloop, examples):
    caseloop("learn data --out ckg.json")
    answer = caseloop("diagnose --ckg ckg.json data/second").stdout
    write({"answer.md": answer, "quoting.md": f"{REPORT}\n{answer}"})
    saved = {
        "abstention.md": "diagnose --ckg ckg.json -",
        "answer.jsonl": "diagnose --ckg ckg.json data/second --json",
        "answer.txt": "diagnose --ckg ckg.json data/second --json",
        "verdict.md": "judge --human-report data/second --agent-report cases/answer.md",
        "graph.html": "export ckg.json --to html",
        "graph.md": "export ckg.json --to mermaid",
        "graph.txt": "export ckg.json --to graphml",
        "shown.txt": "show --ckg ckg.json checkout",
        "corrected.txt": "show --ckg ckg.json pump",
        "actions.txt": "actions --ckg ckg.json",
        "list.txt": "list --ckg ckg.json",
        "list.jsonl": "list --ckg ckg.json --json",
    }
    write({"unknown.md": f"## Root Cause\n1. {UNKNOWN}Exports stall\n"})
    write({"actions.jsonl": '{"case":"a","text":"Add an alarm","done":null,"owner":"","due":"","link":""}'})
    write({"recurring.txt": "2 times (suggested): a leak\n  no date     a  Slow\n  no date     b  Down\n"})
    caseloop("correct --ckg ckg.json pump --cause rags")
    write({"ckg.questions.jsonl": '{"case":"pump","query":"It rattles."}\n'})
    write({name: caseloop(line, stdin="Purple elephants.").stdout for name, line in saved.items()})
    shutil.copytree(".caseloop/ckg.json", "cases/run")
    for pattern in ("*.html", "*.md", "*.json", "corpus/iterations/iter_0001/*/*.json*"):
        for path in Path("cases/run").glob(pattern):
            shutil.copy(path, "cases")
    corpus = read_corpus(Path("cases"))
    assert [case.id for case in corpus.cases] == ["quoting"]
    assert not [each for each in corpus.skipped if each.failed and each.path.stat().st_size]


@pytest.mark.parametrize("private", ["base.json", "cases/a.md", "ckg.json"])
def test_no_copy_is_more_readable_than_its_source(usual_umask, caseloop, private):
    write({"a.md": REPORT})
    Path("base.json").write_text('{"entities": [], "relations": []}')
    caseloop("learn cases --base-ckg base.json --out ckg.json")
    assert Path(".caseloop/ckg.json/report.html").stat().st_mode & 0o044
    Path(private).chmod(0o600)
    write({"b.md": "Root cause: a full disk."})
    caseloop("learn cases --base-ckg base.json --out ckg.json")
    caseloop(f"export {'ckg.json' if private == 'ckg.json' else 'base.json'} --to html --output page.html")
    copies = files_under(".caseloop") + [Path("page.html")] * private.endswith(".json")
    assert [path for path in copies if path.stat().st_mode & 0o077] == []


def test_init_writes_a_gitignore_but_never_over_the_users(caseloop):
    caseloop("init")
    assert ".env" in Path(".gitignore").read_text().split()
    Path(".gitignore").write_text("mine\n")
    caseloop("init")
    assert Path(".gitignore").read_text() == "mine\n"


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_run_hides_itself_from_git(caseloop):
    write({"a.md": REPORT})
    caseloop("learn cases --out ckg.json")
    subprocess.run(["git", "init", "-q"], check=True)
    status = subprocess.run(["git", "status", "-s"], check=True, capture_output=True, text=True).stdout
    assert status.split() == ["??", "cases/", "??", "ckg.json"]
