"""A server on loopback that speaks OpenAI's and Ollama's chat APIs, and fails on demand."""

import hashlib
import json
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Raw:
    """An HTTP response given in full. A body that is an iterator of bytes is sent part by part."""

    status: int
    body: object = None
    headers: dict = field(default_factory=dict)


DROP = object()  # Close the connection without an answer.


def error(status, message="no", code=None, **headers):
    body = {"error": {"message": message, "code": code}}
    return Raw(status, body, {k.replace("_", "-"): v for k, v in headers.items()})


def completion(content, finish="stop", logprobs=None, **message):
    choice = {"index": 0, "finish_reason": finish, "logprobs": logprobs}
    choice["message"] = {"role": "assistant", "content": content, **message}
    usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}
    return Raw(200, {"id": "x", "model": "m", "choices": [choice], "usage": usage})


def tool_use(name, arguments, content=None):
    function = {"name": name, "arguments": json.dumps(arguments)}
    call = {"id": "call_1", "type": "function", "function": function}
    return completion(content, "tool_calls", tool_calls=[call])


def schema_of(body):
    return body.get("format") or body.get("response_format", {}).get("json_schema", {}).get(
        "schema"
    )


def deterministic(body):
    """A reply that fits the schema, and depends on the messages and the seed alone."""
    seed = body.get("seed", body.get("options", {}).get("seed"))
    mark = hashlib.sha256(json.dumps([body["messages"], seed]).encode()).hexdigest()[:10]

    def fill(schema, name="", place=1):
        if "enum" in schema:
            return schema["enum"][int(mark, 16) % len(schema["enum"])]
        if schema["type"] == "object":
            return {key: fill(part, key, place) for key, part in schema["properties"].items()}
        if schema["type"] == "array":
            return [fill(schema["items"], name, n + 1) for n in range(schema.get("minItems", 1))]
        return place if schema["type"] == "integer" else f"The {name} {mark}."

    schema = schema_of(body)
    return json.dumps(fill(schema)) if schema else f"Prose {mark}."


class Server(ThreadingHTTPServer):
    """`script(body)` gives text, a `Raw`, `DROP`, or None for the deterministic reply."""

    daemon_threads = True
    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = lambda body: None
        self.delay = 0.0
        self.keep = True
        self.headers = {}
        self.bodies, self.times, self.keys = [], [], set()
        self.last_path, self.last_headers = "", {}
        self.in_flight = self.peak = 0
        self.lock = threading.Lock()
        self.root = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.root}/v1"
        self.options = {"model": "openai:m", "base_url": self.url}
        self.flags = ["--model", "openai:m", "--base-url", self.url]

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Clients are killed and cancelled on purpose."""

    def fail_first(self, *failures):
        queue = list(failures)
        self.script = lambda body: queue.pop(0) if queue else None


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.lock:
            if server.keep:
                server.bodies.append(body)
                server.times.append(time.monotonic())
            server.keys.add(self.headers["Authorization"])
            server.last_path, server.last_headers = self.path, self.headers
            server.in_flight += 1
            server.peak = max(server.peak, server.in_flight)
        try:
            answer = server.script(body)
            time.sleep(server.delay)
        finally:
            with server.lock:
                server.in_flight -= 1
        if answer is DROP:
            self.close_connection = True
            return
        if not isinstance(answer, Raw):
            text = deterministic(body) if answer is None else answer
            answer = _ollama(text) if self.path == "/api/chat" else completion(text)
        if isinstance(answer.body, dict) and "choices" in answer.body:
            answer = Raw(200, answer.body | {"model": body["model"]}, answer.headers)
        self.send_response(answer.status)
        headers = {"Content-Type": "application/json"} | server.headers | answer.headers
        for name, value in headers.items():
            self.send_header(name, value)
        if isinstance(answer.body, Iterator):
            self._send_parts(answer.body)
            return
        payload = (
            answer.body if isinstance(answer.body, bytes) else json.dumps(answer.body).encode()
        )
        self.send_header("Content-Length", str(len(payload)))
        self.end_headers()
        self.wfile.write(payload)

    def _send_parts(self, parts):
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for part in parts:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(part), part))
            self.wfile.flush()
        self.wfile.write(b"0\r\n\r\n")

    def log_message(self, *_):
        pass


def _ollama(text):
    message = {"role": "assistant", "content": text}
    return Raw(200, {"message": message, "done": True, "prompt_eval_count": 10, "eval_count": 5})
