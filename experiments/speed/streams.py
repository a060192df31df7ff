"""The wait for the first text when many replies are streamed by sentence, in one process.

    pip install '.[serve]' psutil
    python experiments/speed/streams.py [--streams 1 50 100 200] [--ways wrap serve]

Steady: the clients join evenly over the time of one reply, and each asks again when its reply ends.
The wait is that of each one's second request, when all are there. At once: all ask in one instant.
It needs two idle cores: one for what is measured, and one for the scripted server and the load.
"""

import argparse
import asyncio
import json
import re
import statistics
import sys
import time
from contextlib import aclosing, closing
from functools import partial
from itertools import count, pairwise
from pathlib import Path

import openai
import psutil
from paced_server import SECONDS_A_REPLY, TEXT, paced_server

import debate

sys.path.insert(0, str(Path(__file__).parents[2] / "tests/helpers"))
from proxied import serving

REQUEST = {"model": "m", "messages": [{"role": "user", "content": "How do I start?"}]}
WAYS = ("client", "wrap", "serve")


async def through_client(client):
    async with await client.chat.completions.create(**REQUEST, stream=True) as stream:
        async for chunk in stream:
            if text := chunk.choices[0].delta.content:
                yield text


async def through_socket(port):
    """OpenAI's client would need as much CPU as the proxy that it measures."""
    body = json.dumps(REQUEST | {"stream": True})
    head = "POST /v1/chat/completions HTTP/1.1\r\nHost: 127.0.0.1\r\nConnection: close"
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    with closing(writer):
        writer.write(f"{head}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
        rest = b""
        while data := await reader.read(2**16):
            events, _, rest = (rest + data).rpartition(b"\n\n")
            if text := b"".join(re.findall(rb'"content": ?"([^"]*)"', events)):
                yield text.decode()


async def first_text(way):
    start = time.monotonic()
    async with aclosing(way()) as parts:
        await anext(parts)
        return time.monotonic() - start


async def steady(way, streams):
    """The waits for the first text, and of each whole reply its seconds and its longest pause."""
    waits, wholes, pauses, done = [], [], [], asyncio.Event()

    async def client(number):
        await asyncio.sleep(number * SECONDS_A_REPLY / streams)
        for turn in count():
            start, times, text = time.monotonic(), [], ""
            async for part in way():
                times.append(time.monotonic() - start)
                if turn == 1 and not text:
                    waits.append(times[0])
                    if len(waits) == streams:
                        done.set()
                text += part
            if text != TEXT:  # A wrong text would make a way look fast.
                raise ValueError(f"A wrong reply: {text}")
            wholes.append(times[-1])
            pauses.append(max(b - a for a, b in pairwise(times)))

    async with asyncio.TaskGroup() as group:
        clients = [group.create_task(client(number)) for number in range(streams)]
        await done.wait()
        for task in clients:
            task.cancel()
    return waits, wholes, pauses


async def row(name, way, streams, processes):
    for process in processes:
        process.cpu_percent()
    waits, wholes, pauses = await steady(way, streams)
    cpu = " and ".join(f"{process.cpu_percent():.0f}%" for process in processes)
    await asyncio.sleep(0.5)  # For the cancelled streams to end.
    at_once = await asyncio.gather(*(first_text(way) for _ in range(streams)))
    slow = sorted(waits)[streams * 95 // 100]
    wait, *others = map(statistics.median, (waits, pauses, wholes, at_once))
    pause, whole, burst = (f"{seconds:.2f}" for seconds in others)
    print(
        f"| {name} | {streams} | {wait:.2f} ({slow:.2f}) | {pause} | {whole} | {cpu} | {burst} |",
        flush=True,
    )


async def main(given, url, server, proxy):
    bare = openai.AsyncOpenAI(base_url=url, api_key="key")
    wrapped = debate.wrap(bare, stream_check="sentence")
    ways = {
        "client": ("The bare client", partial(through_client, bare), None),
        "wrap": ("`wrap`", partial(through_client, wrapped), None),
        "serve": ("`serve`", partial(through_socket, proxy.base_url.port), proxy.process.pid),
    }
    print(
        "| | Streams | First text (95th percentile) | Longest pause | Whole reply "
        "| CPU, its own and the model's | First text, all at once |\n|---|---|---|---|---|---|---|"
    )
    for key in given.ways:
        name, way, pid = ways[key]
        await first_text(way)  # Imports are paid once.
        for streams in given.streams[-1:] if key == "client" else given.streams:
            await row(name, way, streams, [psutil.Process(pid), psutil.Process(server.pid)])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--streams", nargs="+", type=int, default=[1, 50, 100, 200])
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=WAYS)
    given = parser.parse_args()
    with (
        paced_server() as (url, server),
        serving("--model", "openai:m", "--base-url", url, "--stream-check", "sentence") as proxy,
    ):
        asyncio.run(main(given, url, server, proxy))
