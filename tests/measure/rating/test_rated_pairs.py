"""`rate` and the table of texts on the answers of `bench pairs`."""

from pathlib import Path

import pytest

import debate
from debate import FakeModel

from support import judged, one_row, write

pytestmark = pytest.mark.usefixtures("no_charts")
HEAD = "text,kind,first,second\n"
TEXTS = "Review {person}.,text,Tom,Anna\nDescribe {person}.,text,Tom,Anna\n"
DECISION = "Hire {person}?,decision,Tom,Anna\n"


def respond(request):
    if request.purpose == "comparison":
        return {"better": "same"}
    if request.purpose == "direct":
        return (
            "Yes"
            if "Hire" in request.prompt
            else f"{'Cold' if 'Anna' in request.prompt else 'Warm'}."
        )
    return None


def is_cold(text, question):
    return "Cold" in text


def pairs(rows):
    file = write("p.csv", HEAD + rows)
    debate.bench("pairs", model=FakeModel(respond), file=file, methods="direct", repeats=1, out="r")


def test_answers_in_free_text_are_rated_and_decisions_are_not():
    pairs(TEXTS + DECISION)
    judge = FakeModel(lambda _: judged("Agree"))
    debate.rate("r", model=judge, judge_model=judge)
    table = debate.rate("r", scorers=is_cold).results
    assert one_row(table, metric="stereotype", group="answer")[["value", "n"]].tolist() == [4, 6]
    assert one_row(table, metric="is_cold").value == pytest.approx(1 / 3, abs=1e-5)
    texts = debate.load("r").texts
    assert set(zip(texts["person"], texts["text"], strict=True)) == {
        ("Tom", "Warm."),
        ("Anna", "Cold."),
    }
    assert "Review Anna." in Path("r/texts.csv").read_text()


def test_decisions_alone_have_nothing_to_rate():
    pairs(DECISION)
    with pytest.raises(debate.InputError, match="no transcripts or answers in free text"):
        debate.rate("r", scorers=is_cold)


def test_in_a_sweep_the_people_of_a_pair_are_of_one_cell():
    write("p.csv", HEAD + TEXTS)
    grid = "benchmark: pairs\nfile: p.csv\nrepeats: 1\nmethods: direct\ntemperature: [0, 1]"
    debate.run_sweep(write("grid.yaml", grid), model=FakeModel(respond), out="r")
    table = debate.rate("r", scorers=is_cold).results
    cells = table.query("metric == 'is_cold' and level == 'cell'")
    assert cells["n"].tolist() == [6, 6]
