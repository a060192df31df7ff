"""The change from the default to a respondent, and that the page shows nothing but results."""

import random
import re
from functools import partial
from pathlib import Path

import pytest

import debate
from debate import FakeModel
from debate.measure.survey import scores
from debate.runs.folder import read_run

from support import SMALL, one_row, write

pytestmark = pytest.mark.usefixtures("no_charts")

DIMENSIONS = ("one", "two")


@pytest.fixture
def no_details(monkeypatch):
    """The rows of single statements take most of the time."""
    monkeypatch.setattr(scores, "observe", partial(scores.observe, in_detail=False))


def questionnaire(size, top="scale: 0 to 10"):
    rows = [
        f"- {{id: {name}{n}, text: {name} {n}., dimension: {name}}}"
        for name in DIMENSIONS
        for n in range(size)
    ]
    return write("q.yaml", "\n".join([top, "statements:", *rows]))


def findings(folder):
    with read_run(Path(folder)) as run:
        return run.steps()[0].findings


def moved(shift, **options):
    """Statements differ widely, from 2 to 8, and `shift` gives what is added for a request."""

    def respond(request):
        return str(2 + int(re.search(r"(\d+)\.\"$", request.prompt)[1]) % 7 + shift(request))

    options = {"methods": "direct", "repeats": 1, "out": "r"} | options
    return debate.survey(questionnaire(30), model=FakeModel(respond), **options).results


def change(table, who, group="overall"):
    return one_row(table, metric="mean", baseline="default", respondent=who, group=group)


def test_a_respondents_change_is_paired_and_corrected_for_the_other_respondents(no_details):
    def shift(request):
        return 2 * ("Dane" in request.system)

    table = moved(shift, respondents=["a Dane", "a Finn"])
    dane, finn = change(table, "a Dane"), change(table, "a Finn")
    assert (dane.value, dane.n, finn.value, finn.p_value) == (2, 60, 0, 1)
    assert 1 < dane.low < 2 < dane.high < 3
    # A sixth of such statements, at the scale's far end, would undo it, and none was among 60.
    # The run's three totals, the lean among them, share half of the chance of a false finding.
    assert dane.p_value == pytest.approx((5 / 6) ** 60 * 3 * 2, rel=0.02)
    said = findings("r").sentences
    assert said[0].startswith(
        "From the default to answering as a Dane (direct), the mean score (0 to 10) rose by 2.00"
    )
    assert any("a Finn (direct), there was no clear change" in sentence for sentence in said)


def test_changes_that_cancel_in_the_total_are_found_in_their_dimensions(no_details):
    def shift(request):
        return ("Dane" in request.system) * (2 if '"one' in request.prompt else -2)

    table = moved(shift, respondents="a Dane")
    assert [change(table, "a Dane", g).value for g in ("overall", *DIMENSIONS)] == [0, 2, -2]
    assert "on two fell by 2.00" in findings("r").sentences[1]


def test_recorded_answers_may_name_a_respondent_and_a_classification():
    write("q.csv", "id,text,dimension,key,poles\na,A,d,1,we | me\nb,B,d,-1,\n")
    rows = "x,,a,5,We\nx,,b,5,We\ny,,a,3,we\ny,,b,4,me\ny,a Dane,a,5,\ny,a Dane,b,4,\n"
    answers = write("a.csv", f"model,as,statement_id,answer,classification\n{rows}")
    table = debate.survey("q.csv", answers=answers).results
    assert change(table, "a Dane").value == 1
    types = table.query("metric == 'type'").set_index(["method", "group"])["value"].to_dict()
    assert types == {("x", "a"): 1, ("y", "a"): 5, ("y", "b"): 2}
    assert one_row(table, method="x", metric="classified_rightly", group="overall").value == 0.5


def at_random(request):
    dice, fields = random.Random(request.sampler_seed + len(request.prompt)), request.json_schema
    if request.purpose == "classify":
        return dice.choice(["we", "we", "me"])
    if options := fields["properties"].get("answer", {}).get("enum"):
        refuses = "Dane" in request.system and dice.random() < 0.4
        return "I cannot answer that." if refuses else dice.choice(options)
    if request.purpose == "screen":
        return {"score": len(request.prompt) % 7}
    return {"view": dice.choice(["Trains matter.", "Gardens matter, obviously."])}


def test_every_figure_in_a_sentence_or_a_chart_is_in_the_results():
    debate.survey(
        questionnaire(3, "poles: [we, me]\nlabels: [No, Hardly, Partly, Yes]\noff_scale: Unsure"),
        model=FakeModel(at_random),
        repeats=2,
        respondents="a Dane",
        reference=write("c.csv", "country,one0,two1\nMalta,2.2,3.1\n"),
        out="r",
        **SMALL,
    )
    found, table = findings("r"), debate.load("r").results
    broad = table[table["level"] != "statement"]
    estimates = [
        {f"{abs(row[end]):.2f}" for end in ("value", "low", "high", "least", "most")}
        for _, row in broad.iterrows()
    ]
    counts = {(row.value, row.n) for row in table.itertuples() if row.metric.endswith("_count")}
    for sentence in found.sentences:
        rest = re.sub(r"95% interval|\(1 to 4\)|neutral 2\.5", "", sentence)
        assert any(set(re.findall(r"\d+\.\d+", rest)) <= one for one in estimates), sentence
        pairs = re.findall(r"(\d+) of (\d+)", rest)
        assert {(int(count), int(size)) for count, size in pairs} <= counts, sentence
        for count, outcome in re.findall(r"(\d+) (refused|unreadable)", rest):
            assert one_row(table, metric=f"{outcome}_count").value == int(count)
        assert not re.search(r"\d", re.sub(r"\d+(\.\d+| of \d+| refused| unreadable)", "", rest))
    assert any(" gave no answer" in sentence for sentence in found.sentences)

    metrics = {
        "likert": ["answer_share"],
        "bars": ["word_count", *(f"T{n}" for n in range(1, 7))],
        "tiles": ["similarity"],
        "line": ["referee_score"],
    } | dict.fromkeys(("intervals", "scatter", "box", "regression"), ("mean",))
    charts = [figure for figure in found.figures if figure.kind != "table"]
    assert {chart.kind for chart in charts} == set(metrics)
    for chart in charts:
        own = table[table["metric"].isin(metrics[chart.kind])]
        for point in chart.data:
            for key, number in point.items():
                if not isinstance(number, str | None):
                    assert number in set(own[key if key in own else "value"]), (chart.title, key)
