"""What a warm request costs beside bm25s behind the same server, and what many requests do to it.

python -m benchmarks.serving CASES.jsonl [--ckg GRAPH] [--requests N]
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from urllib.parse import urlencode

import bm25s
import psutil
import Stemmer
from starlette.responses import Response

import caseloop
from benchmarks.encoding import default_encoder
from benchmarks.rows import Row, table
from caseloop.config.settings import Settings
from caseloop.formats.case import Case
from caseloop.formats.corrections import corrections_beside
from caseloop.reader.cases import read_cases
from caseloop.reader.corrections import read_corrections
from caseloop.server.app import Handler, as_json, make_app, route
from caseloop.server.listening import listen, server_for
from caseloop.server.live import LiveGraph

_CLIENTS, _CORRECTIONS, _TIMED = 20, 5, 100


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--ckg", type=Path, help="a graph of these cases, to save learning them")
    parser.add_argument("--requests", type=int, default=10_000, help="0 measures only the speed")
    given = parser.parse_args()
    cases = read_cases(given.cases)
    with tempfile.TemporaryDirectory(prefix="caseloop-benchmark-") as folder:
        ckg = Path(folder, "ckg.json")
        if given.ckg:
            shutil.copy(given.ckg, ckg)
        else:
            _learn(ckg, str(given.cases.resolve()))
        app = make_app(LiveGraph(ckg, Settings(ckg.parent)))
        app.router.routes.append(
            route("POST", "/bm25s", _peer(cases, encodes="encoder" in caseloop.load_graph(ckg).metadata))
        )
        listener = listen("127.0.0.1", 0)
        threading.Thread(target=server_for(app).run, args=([listener],), daemon=True).start()
        port = listener.getsockname()[1]
        rows = list(_speed(port, [case.query or case.report for case in cases[: 2 * _TIMED]]))
        rows += _load(port, cases, ckg, given.requests) if given.requests else ()
    print(table(rows))
    return int(any(row.met is False for row in rows))


def _learn(ckg: Path, *arguments: str) -> None:
    """In another process, so that its memory is not taken for the server's."""
    command = (sys.executable, "-m", "caseloop", "learn", *arguments, "--out", ckg.name)
    subprocess.run(command, cwd=ckg.parent, check=True, capture_output=True)


def _peer(cases: Sequence[Case], *, encodes: bool) -> Handler:
    """If the graph is matched by meaning too, the peer encodes each query once."""
    encoder = default_encoder() if encodes else None
    index, options = bm25s.BM25(), {"stemmer": Stemmer.Stemmer("english"), "show_progress": False}
    index.index(bm25s.tokenize([case.report for case in cases], **options), show_progress=False)

    def search(body: bytes) -> Response:
        terms = bm25s.tokenize(query := json.loads(body)["query"], **options)
        if encoder:
            encoder.encode(query)
        (found,), _ = index.retrieve(terms, k=min(3, len(cases)), show_progress=False)
        return as_json([cases[number].id for number in found])

    return search


def _post(connection: HTTPConnection, path: str, body: str) -> int:
    connection.request("POST", path, body.encode())
    with connection.getresponse() as reply:
        reply.read()
        return reply.status


def _speed(port: int, queries: Sequence[str]) -> Iterator[Row]:
    """The first half of the queries warms the server, and the second half is new to it."""
    connection = HTTPConnection("127.0.0.1", port)
    times: dict[str, list[float]] = {"/api/diagnose": [], "/bm25s": []}
    for query in queries:
        for path, taken in times.items():
            start = time.perf_counter()
            if (status := _post(connection, path, json.dumps({"query": query}))) != 200:
                raise ValueError(f"{path} answered {status}")
            taken.append(1000 * (time.perf_counter() - start))
    own, peer = (median(taken[len(taken) // 2 :]) for taken in times.values())
    yield Row("A warm request, median", f"{own:.1f} ms", f"the peer {peer:.2f} ms")
    yield Row("A warm request ÷ the peer", f"{own / peer:.1f}×", "", "≤ 3×", own <= 3 * peer)
    memory = psutil.Process().memory_info().rss / 1e6
    yield Row("Memory, with the peer's", f"{memory:.0f} MB", "", "≤ 500 MB", memory <= 500)


def _load(port: int, cases: Sequence[Case], ckg: Path, requests: int) -> Iterator[Row]:
    known, memory = [case.id for case in caseloop.list_cases(ckg)], list[float]()
    fixes = {n * requests // _CORRECTIONS + 1: f"Replace part {n}." for n in range(_CORRECTIONS)}

    def send(number: int) -> bool:
        if number == requests // 2:
            _learn(ckg, "--base-ckg", ckg.name, "--max-iters", "1")
        if number % max(requests // 10, 1) == 0:
            memory.append(psutil.Process().memory_info().rss / 1e6)
        case, connection = cases[number % len(cases)], HTTPConnection("127.0.0.1", port)
        if number in fixes:
            form = {"action": "correct", "case": known[number % len(known)], "fix": fixes[number]}
            return _post(connection, "/review", urlencode(form)) == 303
        query = f"{case.query or case.report} Reported by x{number}."
        return _post(connection, "/api/diagnose", json.dumps({"query": query})) == 200

    with ThreadPoolExecutor(_CLIENTS) as clients:
        errors = list(clients.map(send, range(requests))).count(False)
    lost = len(set(fixes.values()) - {each.fix for each in read_corrections(corrections_beside(ckg))})
    yield Row(f"Errors in {requests:,} requests", str(errors), "", "0", not errors)
    yield Row("Lost corrections", str(lost), "", "0", not lost)
    yield Row("Memory at each tenth, in MB", " ".join(f"{each:.0f}" for each in memory))


if __name__ == "__main__":
    sys.exit(main())
