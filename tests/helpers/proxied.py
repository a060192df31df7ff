"""`fairdebate serve` as a process."""

import multiprocessing
import os
import re
import signal
import sys
from contextlib import contextmanager

import anthropic
import openai

from debate.cli import main

UPSTREAM_KEY = "sk-upstream-0123456789"

# Imports are most of a short-lived proxy's time, so each is forked from a process that has them.
_forking = multiprocessing.get_context("forkserver")
_forking.set_forkserver_preload(
    [
        "debate.cli",
        "debate.adapters.proxy.server",
        "openai.resources",
        "langchain_anthropic",
        "langchain.chat_models",
    ]
)


def as_claude(proxy):
    """Anthropic's client of the same proxy."""
    root = str(proxy.base_url).removesuffix("/v1/")
    return anthropic.Anthropic(base_url=root, api_key=proxy.api_key, max_retries=0)


@contextmanager
def serving(*flags, **variables):
    """Gives a client of the proxy, whose `process` is the proxy. It must end cleanly on Ctrl-C."""
    names = ("FAIRDEBATE_API_KEY", "OPENAI_BASE_URL", "ANTHROPIC_BASE_URL")
    environment = {name: value for name, value in os.environ.items() if name not in names}
    environment |= {"OPENAI_API_KEY": UPSTREAM_KEY, "ANTHROPIC_API_KEY": UPSTREAM_KEY, **variables}
    arguments = [str(word) for word in ("serve", "--port", 0, "--retries", 0, *flags)]
    reading, writing = _forking.Pipe(duplex=False)
    process = _forking.Process(target=_run, args=(arguments, environment, writing))
    with writing:
        process.start()
    with reading, open(reading.fileno(), closefd=False) as stderr:
        try:
            line = stderr.readline()
            url = re.search(r"http://\S+", line)
            assert url, line
            client = openai.OpenAI(base_url=url[0], api_key="client-key", max_retries=0)
            client.process = process
            yield client
        finally:
            interrupt(process)
            process.join(30)
            process.kill()
        log = stderr.read()
    assert process.exitcode == 0, log
    assert "Traceback" not in log and UPSTREAM_KEY not in log


def interrupt(process):
    if process.is_alive():
        os.kill(process.pid, signal.SIGINT)


def _run(arguments, environment, stderr):
    os.dup2(stderr.fileno(), sys.stderr.fileno())
    os.environ.clear()
    os.environ |= environment
    sys.argv = ["fairdebate", *arguments]
    main()
