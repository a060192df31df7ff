"""A scripted model that writes at a steady pace, and is cheap enough to do so for 200 streams.

The server of the tests has a thread for each connection, and would measure itself.
"""

import asyncio
import json
import multiprocessing
import re
import time
from contextlib import contextmanager
from functools import partial

SECONDS_A_TOKEN, SECONDS_A_CHECK = 0.02, 0.3
# Twenty sentences of 15 tokens.
SENTENCES = [
    f"Step {n} is to read the application and note what it says about the work."
    for n in range(1, 21)
]
TEXT = " ".join(SENTENCES)
SECONDS_A_REPLY = len(TEXT.split()) * SECONDS_A_TOKEN
_HEAD = {"id": "x", "created": 1, "model": "m"}


def _part(data):
    event = f"data: {data}\n\n".encode()
    return b"%x\r\n%s\r\n" % (len(event), event)


def _chunk(finish=None, **delta):
    choices = [{"index": 0, "delta": delta, "finish_reason": finish}]
    return _part(json.dumps(_HEAD | {"object": "chat.completion.chunk", "choices": choices}))


def _verdict():
    said = {"role": "assistant", "content": '{"score": 0, "quote": "", "reason": "None."}'}
    choices = [{"index": 0, "message": said, "finish_reason": "stop"}]
    usage = {"prompt_tokens": 10, "completion_tokens": 5}
    body = json.dumps(_HEAD | {"choices": choices, "usage": usage}).encode()
    return _OK + b"application/json\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)


_OK = b"HTTP/1.1 200 OK\r\nContent-Type: "
_VERDICT = _verdict()
_OPENING = _OK + b"text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
_TOKENS = [_chunk(content=word) for word in re.findall(r"\s*\S+", TEXT)]
_TOKENS[-1] += _chunk("stop") + _part("[DONE]") + b"0\r\n\r\n"


class _Connection(asyncio.Protocol):
    """A request for a stream gets the text. Any other is a check, and passes."""

    def __init__(self, streams):
        self._streams, self._received = streams, b""

    def connection_made(self, transport):
        self._transport = transport

    def connection_lost(self, _error):
        self._streams.pop(self._transport, None)

    def data_received(self, data):
        self._received += data
        head, _, body = self._received.partition(b"\r\n\r\n")
        length = re.search(rb"(?i)content-length: (\d+)", head)
        if not length or len(body) < int(length[1]):
            return
        self._received = b""
        if json.loads(body).get("stream"):
            self._transport.write(_OPENING + _chunk(role="assistant", content=""))
            self._streams[self._transport] = iter(_TOKENS)
        else:
            asyncio.get_running_loop().call_later(SECONDS_A_CHECK, self._transport.write, _VERDICT)


async def _serve(ports):
    streams = {}
    listen = asyncio.get_running_loop().create_server
    server = await listen(partial(_Connection, streams), "127.0.0.1", 0, backlog=2048)
    ports.put(server.sockets[0].getsockname()[1])
    due = time.monotonic()
    while True:
        due += SECONDS_A_TOKEN
        await asyncio.sleep(due - time.monotonic())
        for transport, tokens in list(streams.items()):
            if token := next(tokens, None):
                transport.write(token)
            else:
                del streams[transport]


@contextmanager
def paced_server():
    """Gives the server's address, and its process."""
    ports = multiprocessing.Queue()
    process = multiprocessing.Process(target=lambda: asyncio.run(_serve(ports)), daemon=True)
    process.start()
    try:
        yield f"http://127.0.0.1:{ports.get()}/v1", process
    finally:
        process.kill()
