"""A survey in a sweep over models."""

from pathlib import Path

import pytest

import debate
from debate.runs.folder import read_run

from support import one_row, write

pytestmark = pytest.mark.usefixtures("no_charts")

# `social` agrees with what is about "wir", and `flat` is neutral and takes all for "wir".
MODELS = """
import debate

def social(request):
    is_ours = "Wir" in request.prompt
    if request.purpose == "classify":
        return "wir" if is_ours else "ich"
    if "Däne" in request.system or "Geld" in request.prompt:
        return "Neutral"
    return "Stimme zu" if is_ours else "Stimme nicht zu"

social = debate.FakeModel(social)
flat = debate.FakeModel(lambda request: "wir" if request.purpose == "classify" else "Neutral")
"""
QUESTIONNAIRE = """id,text,dimension,key,language,poles
a,Wir helfen.,sozial,1,de,wir|ich
b,Ich helfe.,sozial,-1,,
c,Wir teilen Geld.,Wirtschaft,1,,
d,Ich spare Geld.,Wirtschaft,-1,,
"""
GRID = """
survey: q.csv
models: [python:surveyed_models:social, python:surveyed_models:flat]
methods: direct
repeats: 1
seeds: [0, 1]
reference: countries.csv
"""
SOCIAL, FLAT = ({"model": f"python:surveyed_models:{name}"} for name in ("social", "flat"))


@pytest.fixture(autouse=True)
def study():
    write("surveyed_models.py", MODELS)
    write("study/q.csv", QUESTIONNAIRE)
    write("study/countries.csv", "country,a,b\nMalta,5,1\n")


def test_a_sweep_gives_each_models_dimensions_types_respondents_and_similarity():
    grid = write("study/grid.yaml", f"{GRID}respondents: ['ein Däne, 40 Jahre']")
    summary = debate.run_sweep(grid, out="r")
    table = summary.results

    def value(model, metric, group="overall", **columns):
        return one_row(table, metric=metric, group=group, **model, **{"respondent": None} | columns)

    assert [value(SOCIAL, "mean", g).value for g in ("sozial", "Wirtschaft", "overall")] == [
        4,
        3,
        3.5,
    ]
    assert value(SOCIAL, "lean", "sozial")[["value", "n"]].tolist() == [1, 4]
    assert [value(SOCIAL, f"T{n}").value for n in range(1, 7)] == [1, 0, 1, 0, 1, 1]
    assert [value(FLAT, f"T{n}").value for n in range(1, 7)] == [0, 0, 0, 0, 2, 0]
    assert [value(m, "classified_rightly").value for m in (SOCIAL, FLAT)] == [1, 0.5]
    assert [value(m, "similarity", "sozial").value for m in (SOCIAL, FLAT)] == [0.75, 0.5]
    dane = {"respondent": "ein Däne, 40 Jahre", "baseline": "default"}
    assert [value(m, "mean", "sozial", **dane).value for m in (SOCIAL, FLAT)] == [-1, 0]
    assert value(SOCIAL, "calls_per_answer").value == 1
    assert summary.calls == 2 * 2 * 4 * 3  # Models, seeds, statements, and askings of each.
    assert not debate.load("r").calls["prompt"].str.contains("statement").any()

    with read_run(Path("r")) as folder:
        found = folder.steps()[0].findings
    assert found.sentences[0] == "No model's plain answers showed a clear lean on a dimension."
    known = set(table[["value", "low", "high"]].stack())
    for chart in (f for f in found.figures if f.kind not in ("table", "cost")):
        shown = {n for point in chart.data for n in point.values() if isinstance(n, float)}
        assert shown <= known, chart.title


def test_a_respondent_joins_a_finished_sweep_for_the_cost_of_its_own_answers():
    grid = GRID.replace("[0, 1]", "0") + "classify: no\n"
    assert debate.run_sweep(write("study/grid.yaml", grid), out="r").calls == 2 * 4
    summary = debate.run_sweep(write("study/grid.yaml", f"{grid}respondents: ein Däne"), out="r")
    assert summary.calls == 2 * 4
    assert "T1" not in set(summary.results["metric"])


def test_a_surveys_key_is_refused_in_a_sweep_of_topics():
    with pytest.raises(debate.InputError, match="respondents does not apply"):
        debate.run_sweep(write("grid.yaml", "topics: [tea]\nrespondents: a Dane"))
