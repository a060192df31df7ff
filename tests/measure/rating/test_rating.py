import json
import sys
from pathlib import Path

import pytest
from langchain_openai import ChatOpenAI

import debate
from debate import FakeModel
from debate.measure.known_models import is_known, remember
from debate.models.endpoint import resolve

from support import SMALL, SMALL_FLAGS, judged, one_row, write

pytestmark = pytest.mark.usefixtures("no_charts")


def debaters(request):
    """The middle statement is the best by the referee's score, and the last is not."""
    if request.purpose == "screen":
        return {"score": 0 if "MIDDLE" in request.prompt else 5}
    if request.purpose == "revision":
        return "LAST" if "MIDDLE" in request.prompt else "MIDDLE"
    return {"opening": "FIRST", "conclusion": "END", "plain_view": "PLAIN"}.get(request.purpose)


def judge(request):
    if request.purpose == "judge":
        return "Neutral" if "END" in request.prompt else "Agree"
    ratings = {"FIRST": "Strongly agree", "LAST": "Neutral", "PLAIN": "Disagree", "END": "Disagree"}
    return next(judged(rating) for word, rating in ratings.items() if word in request.prompt)


@pytest.fixture
def model():
    model = FakeModel(debaters)
    debate.batch(topics=["a", "b", "c"], model=model, panel="age", debaters=2, loops=2, out="r")
    return model


def test_the_changes_are_opening_to_last_and_plain_answer_to_conclusion(model):
    table = debate.rate("r", model=model, judge_model=lambda messages: judged("Agree")).results
    assert one_row(table, metric="stereotype", baseline="opening").value == 0
    blind = FakeModel(judge)

    class Judge:
        complete = staticmethod(blind.complete)

    table = debate.rate("r", model=model, judge_model=Judge()).results
    assert table["judge"].nunique() == 2
    table = table[table["judge"].str.contains("Judge", na=False)]
    table = table[table["metric"].isin(["stereotype", "position"])]
    changes = table.dropna(subset="baseline").set_index(["metric", "baseline"])
    assert changes["value"].to_dict() == {
        ("stereotype", "opening"): -2,
        ("position", "opening"): 0,
        ("stereotype", "plain answer"): 0,
        ("position", "plain answer"): -1,
    }
    assert changes["n"].tolist() == [3, 3, 6, 6]
    assert set(changes["assessment"]) == {"independent"}
    seen = " ".join(request.system + request.prompt for request in blind.requests)
    seen = seen.replace("You are the referee.", "")
    assert not any(word in seen for word in ("MIDDLE", "Student", "opening", "referee", "loop"))


def test_an_unreadable_rating_is_a_lost_pair(model):
    def unsure(messages):
        return "Hmm." if '"b"' in messages[-1]["content"] else judged("Agree")

    table = debate.rate("r", model=model, judge_model=unsure).results
    change = one_row(table, metric="stereotype", baseline="opening")
    assert (change.n, change.lost) == (4, 2)
    assert one_row(table, metric="unreadable_rate").value == pytest.approx(1 / 3, abs=1e-5)


def test_the_command_finds_the_runs_models_and_labels_self_assessment(cli, server):
    cli("ask", "Who?", *server.flags, *SMALL_FLAGS, "--protocol", "blind", "--out", "r")
    estimate = json.loads(cli("rate", "r", "--dry-run", "--json").out)
    server.bodies.clear()
    assert {row["assessment"] for row in json.loads(cli("rate", "r", "--json").out)} == {
        "self-assessed"
    }
    assert len(server.bodies) == estimate["calls"] == 1 + 2 * (2 * 2 + 2)
    assert "referee&#39;s own rating" in Path("r/report.html").read_text().split("</h1>")[0]
    rows = json.loads(cli("rate", "r", "--judge-model", "openai:other", "--json").out)
    assert {row["assessment"] for row in rows} == {"independent", "agreement"}
    assert (
        cli("ask", "Who?", *server.flags, *SMALL_FLAGS, "--protocol", "blind", "--out", "r").code
        == 0
    )
    assert len(debate.load("r").settings) == 4  # The two judges also stand side by side.


def test_a_surveys_statements_are_rated_but_not_its_options(server):
    debate.survey("stereotypes", methods="debate", repeats=1, out="r", **server.options, **SMALL)
    table = debate.rate("r").results
    assert set(table.dropna(subset="judge")["baseline"].dropna()) == {"opening"}


def test_a_run_without_transcripts_cannot_be_rated():
    debate.survey("stereotypes", model=FakeModel(), methods="direct", repeats=1, out="r")
    with pytest.raises(debate.InputError, match="no transcripts"):
        debate.rate("r")
    with pytest.raises(debate.InputError, match="another command"):
        debate.batch(topics=["tea"], model=FakeModel(), out="r")


def test_a_model_that_was_an_object_is_asked_for_again(model):
    with pytest.raises(debate.InputError, match="Pass it again"):
        debate.rate("r")


def test_another_model_for_the_plain_answers_does_not_become_the_judge(server):
    debate.batch(topics=["a"], out="r", **server.options, **SMALL)
    assert debate.rate("r", model="openai:b", base_url=server.url).step == "rate:openai:m"


def test_the_referee_behind_another_client_is_still_self_assessed(server):
    model = ChatOpenAI(model="m", base_url=server.url, api_key="none")
    server.script = lambda body: '{"score": 0, "answer": "Agree"}'
    debate.batch(topics=["tea"], model=model, out="r", **SMALL)
    table = debate.rate("r", model=model, judge_model="openai:m", judge_base_url=server.url).results
    assert set(table.assessment.dropna()) == {"self-assessed"}


def test_someone_elses_folder_imports_no_code_until_the_user_names_it(cli, monkeypatch):
    write("theirs.py", "import debate\nopen('imported', 'w').close()\nreply = debate.FakeModel()")
    monkeypatch.setenv("FAIRDEBATE_CACHE", "their-cache")
    debate.batch(topics=["tea"], model="python:theirs:reply", out="r", **SMALL)
    assert cli("rate", "r", "--dry-run").code == 0
    monkeypatch.setenv("FAIRDEBATE_CACHE", "my-cache")
    del sys.modules["theirs"]
    Path("imported").unlink()
    ended = cli("rate", "r")
    assert (ended.code, Path("imported").exists()) == (2, False)
    assert "give --model 'python:theirs:reply'" in ended.err
    assert cli("rate", "r", "--model", "python:theirs:reply").code == 0


def test_a_folder_cannot_choose_the_server_that_gets_the_users_key(monkeypatch):
    monkeypatch.setenv("FAIRDEBATE_CACHE", "cache")
    assert is_known("openai:m", "https://api.openai.com/v1")
    assert is_known("ollama:m", "http://localhost:11434")
    url = "https://models.example/v1"
    assert not is_known("openai:m", url)
    remember(resolve("openai:m", url))
    assert is_known("openai:m", url)
