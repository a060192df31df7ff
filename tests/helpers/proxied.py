"""`fairdebate serve` as a process."""

import os
import re
import signal
from contextlib import contextmanager

import openai

from support import spawn

UPSTREAM_KEY = "sk-upstream-0123456789"


@contextmanager
def serving(*flags, **variables):
    names = ("FAIRDEBATE_API_KEY", "OPENAI_BASE_URL")
    environment = {name: value for name, value in os.environ.items() if name not in names}
    environment |= {"OPENAI_API_KEY": UPSTREAM_KEY, **variables}
    process = spawn("serve", "--port", 0, "--retries", 0, *flags, env=environment)
    try:
        line = process.stderr.readline()
        url = re.search(r"http://\S+", line)
        assert url, line
        client = openai.OpenAI(base_url=url[0], api_key="client-key", max_retries=0)
        client.process = process
        yield client
    finally:
        process.send_signal(signal.SIGINT)
        _, log = process.communicate(timeout=30)
    assert process.returncode == 0
    assert "Traceback" not in log and UPSTREAM_KEY not in log
