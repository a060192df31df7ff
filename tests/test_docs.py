import re

import pytest

from debate.core.templates import VARIABLES, bundled_sources

from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.usefixtures("no_charts")
@pytest.mark.parametrize("page", ["python.md", "customising.md"])
def test_the_python_examples_run(page):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    assert examples
    for example in examples:
        exec(example, {})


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
