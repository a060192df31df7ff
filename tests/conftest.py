import sys
from dataclasses import dataclass

import pytest

from debate.cli import main
from debate.models import traffic

from scripted import Server


@pytest.fixture(autouse=True)
def clean_slate(tmp_path, monkeypatch):
    """Each test has a folder of its own, and none of the developer's keys or servers."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL", "OLLAMA_HOST", "FAIRDEBATE_CONTEXT"):
        monkeypatch.delenv(name, raising=False)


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
