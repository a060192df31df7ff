"""A debate's cost in fairdebate and in its peers, against one server on loopback.

    pip install . -r experiments/speed/requirements.txt     # best in an environment of its own
    python experiments/speed/peers.py [--debates 500] [--clients NAME ...] [--logprobs]

Each client runs in a process of its own (clients.py). Keep the machine otherwise idle.
"""

import argparse
import json
import statistics
import subprocess
import sys
import time
from itertools import count
from pathlib import Path

from clients import CALLS, CLIENTS, IN_FLIGHT, ROUND_TRIPS

sys.path.insert(0, str(Path(__file__).parents[2] / "tests/helpers"))
from scripted import Server, completion, deterministic

DELAY = 0.2
STARTS = 21


def with_logprobs(body):
    """As a real server answers the referee: ten alternatives for every token."""
    text = deterministic(body)
    top = [{"token": str(n), "logprob": -1.0 - n, "bytes": [48 + n]} for n in range(10)]
    pieces = (text[start : start + 4] for start in range(0, len(text), 4))
    tokens = [{"token": p, "logprob": -0.1, "bytes": [], "top_logprobs": top} for p in pieces]
    return completion(text, logprobs={"content": tokens})


def measure(server, name, debates, logprobs):
    served = count()

    def script(body):
        next(served)
        return with_logprobs(body) if logprobs and body.get("logprobs") else None

    server.script, server.peak = script, 0
    command = [sys.executable, Path(__file__).with_name("clients.py"), name, server.url, debates]
    figures = json.loads(subprocess.check_output(map(str, command)).splitlines()[-1])
    # A client that skipped calls, or passed the limit, would look faster than it is.
    if (made := next(served)) != figures["debates"] * CALLS or server.peak > IN_FLIGHT:
        sys.exit(f"{name} made {made} calls, with up to {server.peak} in flight.")
    return figures


def start_up():
    commands = (
        [Path(sys.executable).with_name("fairdebate"), "--help"],
        [sys.executable, "-c", "import typer"],
    )

    def seconds(command):
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        return time.perf_counter() - start

    turns = [[seconds(command) for command in commands] for _ in range(STARTS)]
    ours, typer = (statistics.median(times) for times in zip(*turns, strict=True))
    return (
        f"--help: {ours * 1000:.0f} ms, {ours / typer:.2f} times the {typer * 1000:.0f} ms of typer"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--debates", type=int, default=500)
    parser.add_argument("--clients", nargs="+", choices=CLIENTS, default=list(CLIENTS))
    parser.add_argument("--logprobs", action="store_true", help="Replies carry them if asked.")
    given = parser.parse_args()
    print("| Client | One debate | Of the floor | Batch | Of the limit's rate | CPU for a call |")
    print("|---|---|---|---|---|---|")
    calls = given.debates * CALLS
    with Server() as server:
        server.delay, server.keep = DELAY, False
        for name in given.clients:
            took = measure(server, name, given.debates, given.logprobs)
            print(
                f"| {name} | {took['one']:.2f} s | {took['one'] / (ROUND_TRIPS * DELAY):.2f} | "
                f"{took['batch']:.1f} s | {calls * DELAY / IN_FLIGHT / took['batch']:.1%} | "
                f"{took['cpu'] / calls * 1000:.2f} ms |",
                flush=True,
            )
    print(start_up())


if __name__ == "__main__":
    main()
