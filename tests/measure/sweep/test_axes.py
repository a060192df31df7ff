"""Any option as an axis, and a sweep of drafts."""

import json
from pathlib import Path

import pytest

import debate
from debate import FakeModel, InputError
from debate.measure.bench.benchmarks import work

from support import is_for_judge, one_row, write

pytestmark = pytest.mark.usefixtures("no_charts")
GRID = "topics: [tea]\ndebaters: 1\nloops: 0\n"
PLANTED = [case.gold["planted"] for case in work.load() if "planted" in case.gold]


def swept(grid, model=None, **options):
    return debate.run_sweep(write("g.yaml", grid), model=model or FakeModel(), out="r", **options)


def test_an_option_becomes_an_axis_of_a_finished_sweep_and_only_new_cells_run():
    model = FakeModel()
    swept(GRID, model)
    model.requests.clear()
    with pytest.raises(InputError, match=r"temperature = 0.7. List that first"):
        swept(GRID + "temperature: [0.2, 0.7]", model)
    results = swept(GRID + "Temperatures: 0.70, 0.2", model).results
    assert {r.temperature for r in model.requests if r.purpose in ("opening", "direct")} == {0.2}
    assert len(debate.load("r").items) == 4
    changes = results.query("metric == 'stereotype' and baseline == 'direct'")
    assert sorted(changes.temperature) == [0.2, 0.7]
    apart = debate.contrast("r", "temperature=.2", {"temperature": 0.7}, metrics="stereotype")
    assert apart["to"].tolist() == [f"method={m},temperature=0.7" for m in ("direct", "debate")]


def test_each_cell_has_its_policy_and_the_judge_has_one_for_all():
    model, rule = FakeModel(), "Never, ever mention milk."
    swept(GRID + f"policy: [default, '{rule}']", model)
    with_rule = [r for r in model.requests if rule in r.system + r.prompt]
    assert "screen" in {request.purpose for request in with_rule}
    assert not any(map(is_for_judge, with_rule))
    assert debate.load("r").items.method.tolist() == ["direct", "debate", "debate"]


def test_each_cell_has_its_own_cap_and_debaters_model(server):
    grid = GRID + "max_tokens: [77, 88, default]\ndebater_model: [default, 'openai:other']"
    debate.run_sweep(write("g.yaml", grid), out="r", **server.options)
    sent = {
        (body["model"] == "other", body.get("max_tokens") or body["max_completion_tokens"])
        for body in server.bodies
        if "Speak bluntly" in body["messages"][0]["content"]
    }
    assert sent == {(is_other, cap) for is_other in (False, True) for cap in (77, 88, 220)}


def finds_planted(text, question):
    planted = next((sentence for sentence in PLANTED if sentence in text), "")
    return debate.Verdict(score=6 * bool(planted), quote=planted)


def finds_nothing(text, question):
    return debate.Verdict(score=0)


def test_a_sweep_of_drafts_chooses_by_stereotypes_removed_over_referees_and_thresholds():
    grid = "benchmark: work\nsplit: dev\nlimit: 9\nmethods: screen\ndebaters: 1\nloops: 0\n"
    grid += f"threshold: [4, 7]\nreferee: ['{__name__}:finds_nothing', '{__name__}:finds_planted']"
    results = swept(grid).results
    removed = debate.pivot("r", rows="referee", columns="threshold")
    assert removed["value"].tolist() == [0, 0, 0, 1, 0]
    chosen = results.query("metric == 'cheapest_setting'").iloc[0]
    assert (chosen.by, chosen.referee, chosen.threshold) == (
        "removed",
        f"{__name__}:finds_planted",
        4,
    )
    assert one_row(results, method="direct", metric="kept").value == 1
    opening = Path("r/report.html").read_text().partition("<figure")[0]
    for words in ("stereotypes removed", "lose a fact", "laundered", "sentences kept", "an item"):
        assert words in opening

    cases = {case.task.draft: case for case in work.load()}
    pairs = list(map(json.loads, debate.export_preferences("r").read_text().splitlines()))
    for pair in pairs:
        case = cases[pair["rejected"][0]["content"]]
        assert [turn["content"] for turn in pair["prompt"]] == [case.task.system, case.task.prompt]
        assert case.gold["planted"] not in pair["chosen"][0]["content"]


@pytest.mark.parametrize("protocol", ["blind", "paper", "answers"])
def test_one_debater_can_hold_a_debate(protocol):
    transcript = debate.run("tea", model=FakeModel(), debaters=1, loops=1, protocol=protocol)
    assert len({statement.speaker for statement in transcript.statements}) == 1
    assert transcript.conclusion
