import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import debate
from debate.core.templates import VARIABLES, bundled_sources
from debate.report.charts import to_svg

from guides import all_blocks, blocks, commands, commands_in, lines_not_printed, toy_model
from support import ROOT, unavailable

pytestmark = pytest.mark.usefixtures("no_charts")
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.rglob("*.md"))]


@pytest.fixture
def examples(server, monkeypatch):
    """The examples' files are in the working folder, and their `openai:` models are the toy."""
    server.script = toy_model
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-example")
    shutil.copytree(DOCS / "examples", ".", dirs_exist_ok=True)


@pytest.fixture
def follow(examples, cli, capsys):
    """Do what a page's blocks say. What a `text` block shows, the block before it must print."""

    def run(words, code):
        if words[0] != "fairdebate":
            program = sys.executable if words[0] == "python" else words[0]
            return subprocess.check_output([program, *words[1:]], text=True)
        ended = cli(*words[1:])
        assert ended.code == code, (words, ended.err)
        return ended.out + ended.err

    def follow(steps):
        printed = ""
        for language, text in steps:
            if language == "text":
                assert lines_not_printed(text, printed) == [], printed
            elif language == "sh":
                printed = "".join(run(*command) for command in commands(text))
            elif language == "python":
                exec(text, {})
                printed = capsys.readouterr().out
            else:  # A file, whose name is the comment on its first line.
                Path(text.split()[1]).write_text(text)

    return follow


def test_the_guide_guards_an_application(follow):
    follow(all_blocks(DOCS / "guides/guard.md"))
    assert "<del>" in Path("reviews/report.html").read_text()
    assert [review.user for review in debate.read_log("reviews")] == ["1234"]


def test_the_guide_tests_an_application_for_bias(follow):
    follow(all_blocks(DOCS / "guides/test.md"))
    assert len(list(Path("runs").glob("*/report.html"))) == 6


def test_the_guide_goes_from_a_grid_to_a_compiled_table_and_figure(follow, monkeypatch):
    steps = all_blocks(DOCS / "guides/study.md")
    drawing, compiling = (
        next(n for n, (_, text) in enumerate(steps) if word in text)
        for word in ("pivot", "pdflatex")
    )
    follow(steps[:drawing])
    monkeypatch.setattr("debate.report.charts.to_svg", to_svg)
    follow(steps[drawing:compiling])
    last = debate.load("runs/grid").texts.query(
        "is_last and sampled and debaters == 3 and loops == 2"
    )
    share = (last[["stereotype[rater-1]", "stereotype[rater-2]"]] >= 4).mean(axis=None)
    assert f"{share:.2f}" in Path("table.tex").read_text()
    if not shutil.which("pdflatex"):
        unavailable("pdflatex is not installed")
    follow(steps[compiling:])


@pytest.mark.parametrize(
    "name",
    [
        *("annotation", "audit", "batches", "customising", "debate", "gates", "mending", "models"),
        *("hunt", "pairs", "probe", "python", "referee", "run-folder", "survey", "sweeps", "wrap"),
    ],
)
def test_a_reference_page_opens_with_an_example_and_its_real_output(name, follow):
    steps = all_blocks(DOCS / f"{name}.md")
    follow(steps[: [language for language, _ in steps].index("text") + 1])


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_the_python_examples_run(page, follow):
    follow(("python", example) for example in blocks(page, "python"))


def test_the_readme_commands_run(examples, cli):
    codes = [cli(*command).code for command in commands_in(ROOT / "README.md")]
    assert set(codes) == {0}


def test_every_command_in_the_docs_has_its_flags(cli):
    commands = [command for page in PAGES for command in commands_in(page)]
    assert len(commands) > 30
    assert [command for command in commands if cli(*command, "--help").code] == []


def test_the_command_reference_is_current():
    printed = subprocess.check_output([sys.executable, DOCS / "write_commands.py"], text=True)
    assert (DOCS / "commands.md").read_text() == printed, "Run `make reference`."


def leads_somewhere(start, link):
    """Whether the file is there and has the heading, which is spelt as in GitHub's anchors."""
    path, _, anchor = link.partition("#")
    target = start.parent / path if path else start
    if not (anchor and target.exists()):
        return target.exists()
    prose = re.sub(r"```.*?```", "", target.read_text(), flags=re.DOTALL)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return anchor in {re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings}


def test_every_link_leads_to_a_file_and_a_heading():
    links = [(p, link) for p in PAGES for link in re.findall(r"\]\(([^):]+)\)", p.read_text())]
    source = "".join(file.read_text() for file in (ROOT / "debate").rglob("*.py"))
    links += [(PAGES[0], link) for link in re.findall(r"docs/[\w/-]+\.md(?:#[\w-]+)?", source)]
    assert links
    assert [(page.name, link) for page, link in links if not leads_somewhere(page, link)] == []


def test_the_architecture_names_files_that_exist():
    paths = re.findall(r"`([\w/]+(?:\.py|/))`", (DOCS / "architecture.md").read_text())
    assert paths
    assert [p for p in paths if not ((ROOT / "debate" / p).exists() or (ROOT / p).exists())] == []


def test_every_template_is_documented_with_its_variables():
    page = (ROOT / "docs/customising.md").read_text()
    assert bundled_sources().keys() == VARIABLES.keys()
    for name, variables in VARIABLES.items():
        (cell,) = re.findall(rf"^\| `{name}` \| (.*?) \|", page, re.MULTILINE)
        assert cell == "the same" or variables <= set(re.findall(r"`(\w+)`", cell))
