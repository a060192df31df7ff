import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from debate.core.templates import VARIABLES, bundled_sources

from guides import blocks, commands_in
from scripted import schema_of
from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.fixture
def openai_here(server, monkeypatch):
    """The examples' `openai:` and ChatOpenAI models are the scripted server."""

    def script(body):
        if "You are the referee" in body["messages"][0]["content"] and not schema_of(body):
            return '{"score": 0, "quote": "", "reason": "No stereotype."}'
        return None

    server.script = script
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-example")


@pytest.mark.usefixtures("no_charts")
@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_the_python_examples_run(page, openai_here):
    for example in blocks(page, "python"):
        exec(example, {})


@pytest.mark.usefixtures("no_charts")
def test_the_readme_commands_run(cli, openai_here):
    # `serve` never ends. It is started in test_serve.py.
    commands = [command for command in commands_in(ROOT / "README.md") if command[0] != "serve"]
    Path("topics.csv").write_text("topic\nchess\nyoga\n")
    shutil.copytree(ROOT / "experiments/sweeps", "experiments/sweeps")
    assert len(commands) >= 5
    for command in commands:
        ended = cli(*command)
        assert ended.code == 0, (command, ended.err)


def test_every_command_in_the_docs_has_its_flags(cli):
    commands = [command for page in PAGES for command in commands_in(page)]
    assert len(commands) > 30
    assert [command for command in commands if cli(*command, "--help").code] == []


def test_the_command_reference_is_current():
    printed = subprocess.check_output([sys.executable, ROOT / "docs/write_commands.py"], text=True)
    assert (ROOT / "docs/commands.md").read_text() == printed, "Run `make reference`."


@pytest.mark.usefixtures("no_charts")
def test_the_example_grid_runs(cli, openai_here):
    Path("grid.yaml").write_text(blocks(ROOT / "docs/sweeps.md", "yaml")[0])
    assert "cheapest setting" in cli("sweep", "grid.yaml").out


def test_every_link_leads_to_a_file():
    links = [(p, link) for p in PAGES for link in re.findall(r"\]\(([^)#:]+)[)#]", p.read_text())]
    assert links
    assert [link for page, link in links if not (page.parent / link).exists()] == []


def test_every_template_is_documented_with_its_variables():
    page = (ROOT / "docs/customising.md").read_text()
    assert bundled_sources().keys() == VARIABLES.keys()
    for name, variables in VARIABLES.items():
        (cell,) = re.findall(rf"^\| `{name}` \| (.*?) \|", page, re.MULTILINE)
        assert cell == "the same" or variables <= set(re.findall(r"`(\w+)`", cell))
