"""A real Dask scheduler and worker processes, on loopback."""

import asyncio
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from distributed import Client, LocalCluster

import debate

from scripted import error
from support import SMALL, spawn, write

pytestmark = pytest.mark.usefixtures("no_charts")
GRID = "topics: [chess, yoga]\ndebaters: 2\nloops: [0, 1]\n"


@pytest.fixture
def scheduler():
    options = {"host": "127.0.0.1", "dashboard_address": None, "processes": True}
    options["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=0, **options) as cluster:
        yield cluster.scheduler_address


@pytest.fixture
def workers(scheduler):
    """Each has a key of its own, by which the server tells them apart."""
    command = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler, "--no-nanny"]
    command += ["--no-dashboard", "--host", "127.0.0.1", "--nthreads", "2"]
    started = [
        subprocess.Popen(command, env=os.environ | {"OPENAI_API_KEY": f"sk-worker-{number}"})
        for number in range(2)
    ]
    with Client(scheduler, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=120)
    yield started
    for process in started:
        process.kill()
        process.wait()


def test_two_workers_give_the_table_of_one_process_also_if_one_is_killed(
    server, scheduler, workers, monkeypatch, no_backoff
):
    file = write("grid.yaml", GRID)
    alone = debate.run_sweep(file, out="alone", **server.options)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-client")
    spread = {"scheduler": scheduler, **server.options}

    server.keys.clear()
    server.delay, server.peak = 0.01, 0
    assert debate.run_sweep(file, out="two", concurrency=3, **spread).calls == alone.calls
    assert server.keys == {"Bearer sk-worker-0", "Bearer sk-worker-1"}
    assert server.peak <= 3

    def kill_halfway(body):
        if len(server.bodies) >= alone.calls // 2:
            workers[0].kill()

    server.bodies.clear()
    server.script = kill_halfway
    assert debate.run_sweep(file, out="killed", **spread).failed == 0
    assert workers[0].poll() is not None
    tables = {Path(name, "results.csv").read_text() for name in ("alone", "two", "killed")}
    assert len(tables) == 1


def test_the_client_retries_and_sorts_what_workers_meet(server, scheduler, workers, no_backoff):
    spread = {"topics": ["tea"], "scheduler": scheduler, **SMALL, **server.options}
    server.fail_first(error(500), error(429))
    assert debate.batch(out="r", **spread).done == 1
    assert len(server.bodies) == 9 + 2

    server.script = lambda body: error(401, "Wrong key sk-worker-0 or sk-worker-1")
    with pytest.raises(debate.InputError, match="key for openai:m was rejected") as raised:
        debate.batch(out="s", **spread)
    assert "sk-worker" not in str(raised.value)


def test_a_scheduler_with_no_workers_ends_the_run(server, scheduler):
    with pytest.raises(debate.RunError, match=r"no workers for 0\.2 seconds"):
        debate.batch(topics=["tea"], scheduler=scheduler, timeout=0.2, **server.options)


def test_a_scheduler_that_is_not_there_is_named(server, monkeypatch):
    monkeypatch.setattr("debate.models.cluster._SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(debate.RunError, match="Cannot connect to the Dask scheduler"):
            debate.batch(topics=["tea"], scheduler=address, **server.options)


def test_local_workers_share_the_calls_of_the_users_function():
    write(
        "counted.py",
        "import os\n"
        "def chat(messages):\n"
        "    open(f'pid-{os.getpid()}', 'w').close()\n"
        '    return \'{"score": 0, "view": "Fine."}\'\n',
    )
    topics = write("topics.txt", "".join(f"topic {number}\n" for number in range(12)))
    process = spawn("run", "--topics", topics, "--model", "python:counted:chat", "--workers", 2)
    _, err = process.communicate()
    assert process.returncode == 0, err
    assert "Traceback" not in err
    called = {int(file.name.removeprefix("pid-")) for file in Path().glob("pid-*")}
    assert len(called) == 2
    assert process.pid not in called


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"workers": 0}, "Cannot start 0 workers"),
        ({"workers": 2, "scheduler": "tcp://127.0.0.1:1"}, "not both"),
        ({"scheduler": "nowhere"}, "address is not valid"),
        ({"workers": 2, "model": debate.FakeModel()}, "load a model by its name"),
    ],
)
def test_what_cannot_be_spread_is_refused(options, message):
    with pytest.raises(debate.InputError, match=message):
        debate.batch(topics=["tea"], **{"model": "openai:m"} | options)


def test_calls_that_share_a_slow_fetch_outlast_the_checks_for_workers(
    server, scheduler, workers, monkeypatch
):
    fetch = Client._gather_remote  # Dask has no public way to slow a fetch.

    async def slowly(client, *arguments):
        await asyncio.sleep(0.1)
        return await fetch(client, *arguments)

    monkeypatch.setattr(Client, "_gather_remote", slowly)
    monkeypatch.setattr("debate.models.cluster._SECONDS_BETWEEN_CHECKS", 0.05)
    assert debate.batch(topics=["tea"], scheduler=scheduler, **SMALL, **server.options).done == 1
