"""A loopback server that speaks both providers' protocols. It answers well, unless a test scripts a fault."""

import json
import sys
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

KEY = "sk-test-0123456789abcdefghij"
TOKENS = 100, 20
DIMENSIONS = (
    "root_cause_accuracy",
    "causal_chain_completeness",
    "metric_precision",
    "reasoning_quality",
    "actionability",
)


class Says(NamedTuple):
    text: str
    stop: str = "done"  # or "cut", "refused" or "void"
    counted: bool = True
    usage: dict | None = None  # in place of the usual counts


class Fails(NamedTuple):
    status: int
    message: str = "It failed."
    retry_after: str = "0"
    retry_after_ms: str = ""
    headers: tuple = ()


class Sends(NamedTuple):
    """A body of status 200 that claims to be `length` bytes, with a `pause` before each of them."""

    body: bytes
    length: int = 0
    pause: float = 0


HANGS = object()


class Request(NamedTuple):
    path: str
    headers: dict
    body: dict
    time: float

    @property
    def key(self):
        return self.headers.get("x-api-key") or self.headers["authorization"].removeprefix("Bearer ")

    @property
    def system(self):
        return self.body.get("system") or self.body["messages"][0]["content"]

    @property
    def material(self):
        return json.loads(next(each["content"] for each in self.body["messages"] if each["role"] == "user"))

    @property
    def kind(self):
        keys = {"augment": "root_causes", "agent": "confidence", "judge": "wrong_causes", "naming": "same_as"}
        schema = self.system.rpartition("\n")[2]
        return next((kind for kind, key in keys.items() if key in schema), "excerpt")


def marks(*scores, **more):
    scores = scores * 5 if len(scores) == 1 else scores
    return {name: {"score": score} for name, score in zip(DIMENSIONS, scores, strict=True)} | more


def good_answer(request):
    """It understands sentences of the form "X because Y."."""
    material = request.material
    if request.kind == "judge":
        return marks(9, summary="Agrees with the expert.")
    if request.kind == "naming":
        return {"same_as": ""}
    if request.kind == "agent":
        best = material["causes"][0]
        chain = [effect for _, effect in best.get("links", ())]
        claim = {"label": best["label"], "evidence": material["observations"], "chain": chain}
        return {"causes": [claim | {"confidence": 0.9}]}
    told = [each.strip() for each in material["report"].split(".") if " because " in each]
    if request.kind == "excerpt":
        return {"quotes": told}
    links = [
        dict(zip(("effect", "cause"), each.split(" because "), strict=True), quote=each) for each in told
    ]
    return {
        "root_causes": [{"name": link["cause"], "quote": link["quote"]} for link in links],
        "links": links,
    }


class ScriptedModel(ThreadingHTTPServer):
    """A request takes the next reply of `script`, or else that of `rule`. None stands for a good answer."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.requests = [], []
        self.rule = lambda request: None
        self.closing = threading.Event()
        self._root = f"http://127.0.0.1:{self.server_port}/{uuid.uuid4().hex}"  # a port may be used again
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def url(self, provider):
        return self._root + "/v1" * (provider == "openai")

    def kinds(self):
        return [request.kind for request in self.requests]

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["content-length"])))
        request = Request(self.path, {k.lower(): v for k, v in self.headers.items()}, body, time.monotonic())
        server.requests.append(request)
        reply = server.script.pop(0) if server.script else server.rule(request)
        reply = good_answer(request) if reply is None else reply
        reply = json.dumps(reply) if isinstance(reply, dict) else reply
        reply = Says(reply) if isinstance(reply, str) else reply
        if reply is HANGS:
            server.closing.wait()
        elif isinstance(reply, Fails):
            error = json.dumps({"error": {"message": reply.message}}).encode()
            self._send(Sends(error), reply.status, reply.retry_after, reply.retry_after_ms, reply.headers)
        elif isinstance(reply, Says):
            envelope = _completion if "/chat/completions" in self.path else _message
            self._send(Sends(json.dumps(envelope(reply)).encode()))
        else:
            self._send(reply)

    def _send(self, reply, status=200, retry_after=None, retry_after_ms=None, headers=()):
        self.send_response(status)
        for header in headers:
            self.send_header(*header)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(reply.length or len(reply.body)))
        if retry_after:
            self.send_header("retry-after", retry_after)
        if retry_after_ms:
            self.send_header("retry-after-ms", retry_after_ms)
        self.end_headers()
        for piece in [bytes([byte]) for byte in reply.body] if reply.pause else [reply.body]:
            self.server.closing.wait(reply.pause)
            self.wfile.write(piece)


def _completion(reply):
    message = {"content": None, "refusal": reply.text} if reply.stop == "refused" else {"content": reply.text}
    choice = {"message": message, "finish_reason": "length" if reply.stop == "cut" else "stop"}
    usage = reply.usage or {"prompt_tokens": TOKENS[0], "completion_tokens": TOKENS[1]}
    return {"choices": [choice], "usage": usage if reply.counted else None}


def _message(reply):
    stops = {
        "done": "end_turn",
        "cut": "max_tokens",
        "refused": "refusal",
        "void": "schema_enforcement_failed",
    }
    usage = reply.usage or {"input_tokens": TOKENS[0], "output_tokens": TOKENS[1]}
    return {
        "content": [
            {"type": "thinking", "thinking": json.dumps(marks(1))},
            {"type": "text", "text": reply.text},
        ],
        "stop_reason": stops[reply.stop],
        "usage": usage if reply.counted else None,
    }
