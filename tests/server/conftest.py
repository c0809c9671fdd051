import json
import queue
import shutil
import threading
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest

import caseloop
from caseloop.config.settings import Settings

EXAMPLES = Path(__file__).parents[2] / "data"
GUESS = (
    "# <img src=x> Dark lobby\n\nThe lobby lamps flickered. The cause may have been a loose neutral wire.\n"
)


@pytest.fixture(scope="session")
def learnt(tmp_path_factory):
    folder = tmp_path_factory.mktemp("learnt")
    (folder / "cases").mkdir()
    for name in ("pump.md", "checkout.md"):
        shutil.copy(EXAMPLES / name, folder / "cases")
    (folder / "cases/lobby.md").write_text(GUESS)
    return caseloop.learn(folder / "cases", folder / "ckg.json", max_iters=1, project=folder).graph


@pytest.fixture
def ckg(learnt, tmp_path):
    return Path(shutil.copy(learnt, tmp_path))


@pytest.fixture
def serve(ckg):
    """Starts a server on loopback, and returns a function that sends it a request."""
    pytest.importorskip("starlette")
    pytest.importorskip("uvicorn")
    from caseloop.server.app import make_app
    from caseloop.server.listening import address_of, listen, server_for
    from caseloop.server.live import LiveGraph

    servers = []

    def start(around=lambda app: app, stages=None, **options):
        listener = listen("127.0.0.1", 0)
        servers.append(
            server_for(around(make_app(LiveGraph(ckg, Settings(ckg.parent, stages=stages or {})), **options)))
        )
        threading.Thread(target=servers[-1].run, args=([listener],), daemon=True).start()

        def send(path, body=None, **headers):
            connection = HTTPConnection(*listener.getsockname(), timeout=60)
            data = json.dumps(body) if isinstance(body, dict) else body
            named = {name.replace("_", "-"): value for name, value in headers.items()}
            connection.request("GET" if body is None else "POST", path, data, named)
            with connection.getresponse() as reply:
                text = reply.read().decode()
            connection.close()
            data = json.loads(text) if "json" in reply.headers.get("content-type", "") else None
            return SimpleNamespace(status=reply.status, text=text, json=data, headers=reply.headers)

        send.url = address_of(listener)
        return send

    yield start
    for server in servers:
        server.should_exit = True


@pytest.fixture
def receiver():
    """A stand-in for a chat, which keeps the `messages` that it accepts.

    It answers with each status and Retry-After of its `script`, and then with its `status`. None hangs up.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status, wait = server.script.pop(0) if server.script else (server.status, "")
            if status is None:
                return
            if status == 200:
                server.messages.put(message)
            self.send_response(status)
            self.send_header("Retry-After", wait)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.status, server.script, server.messages = 200, [], queue.Queue()
        server.url = f"http://127.0.0.1:{server.server_port}/hooks/s3cret"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
