import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from debate.cli import main
from debate.models.backends import adaptive
from debate.models.middleware import traffic

from scripted import Server
from support import unavailable

# LiteLLM would fetch these lists from the network.
os.environ |= {f"LITELLM_LOCAL_{n}": "True" for n in ("MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS")}
if "PYTEST_XDIST_WORKER" in os.environ:
    # Engines whose threads compete with another worker for a core are about ten times slower.
    os.environ |= {"FAIRDEBATE_THREADS": "1", "OMP_NUM_THREADS": "1"}


@pytest.fixture(autouse=True)
def clean_slate(tmp_path, monkeypatch):
    """Each test has a folder of its own, and none of the developer's keys or servers."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL", "OLLAMA_HOST", "FAIRDEBATE_CONTEXT"):
        monkeypatch.delenv(name, raising=False)
    # A port may be used again, by a server that takes other parameters.
    adaptive._known.clear()
    adaptive._told.clear()


@pytest.fixture
def no_backoff(monkeypatch):
    monkeypatch.setattr(traffic, "_backoff", lambda state: 0.0)


@pytest.fixture
def server():
    with Server() as running:
        yield running


@dataclass
class Ended:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run the command in this process. An uncaught exception fails the test."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["fairdebate", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return Ended(ended.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def no_charts(monkeypatch):
    """For tests of numbers. Drawing is most of a small run's time, and has tests of its own."""
    monkeypatch.setattr("debate.report.charts.to_svg", lambda figure: "")


@pytest.fixture(scope="module")
def browser():
    program = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if not program:
        unavailable("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def show(browser):
    """Open a folder's report offline. It must load nothing and raise nothing."""
    page = browser.new_page(offline=True)
    requests, problems = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", problems.append)
    page.on("console", lambda message: problems.append(message.text))

    def open_report(folder):
        page.goto(Path(folder, "report.html").resolve().as_uri())
        return page

    yield open_report
    page.close()
    assert len(requests) == 1
    assert not problems
