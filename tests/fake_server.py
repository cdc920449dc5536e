"""An OpenAI-compatible server on loopback, for tests and benchmarks."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.scripted import as_request, completion


@dataclass
class Answer:
    """An HTTP response; ``body`` is bytes or JSON. A status of None drops the connection."""

    status: int | None
    body: object = b""
    headers: dict = field(default_factory=dict)


@dataclass
class Posted:
    path: str
    headers: dict
    body: dict


def error(status, message, code=None, **headers):
    named = {name.replace("_", "-"): str(value) for name, value in headers.items()}
    return Answer(status, {"error": {"message": message, "code": code}}, named)


def chatting(script):
    """A responder from a script as `Scripted` takes it, which may also return an `Answer`."""

    def respond(body):
        answer = script(as_request(body))
        return answer if isinstance(answer, Answer) else completion(answer)

    return respond


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def finish(self):
        with suppress(ConnectionError):
            super().finish()

    def do_POST(self):
        content = self.rfile.read(int(self.headers["Content-Length"]))
        if len(content) < int(self.headers["Content-Length"]):
            raise ConnectionError("the client was killed")
        body = json.loads(content)
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.posted.append(Posted(self.path, headers, body))
        answer = self.server.respond(body)
        answer = answer if isinstance(answer, Answer) else Answer(200, answer)
        if answer.status is None:
            self.close_connection = True
            return
        content = (
            answer.body if isinstance(answer.body, bytes) else json.dumps(answer.body).encode()
        )
        self.send_response(answer.status)
        for name, value in ({"Content-Type": "application/json"} | answer.headers).items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024


@contextmanager
def serving(respond):
    """Serve ``respond(body)``, JSON or an `Answer`. The server has `url`, `model` and `posted`."""
    with _Server(("127.0.0.1", 0), _Handler) as server:
        server.respond, server.posted = respond, []
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        server.model = f"fake@{server.url}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
