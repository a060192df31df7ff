"""`bench work`: its items, and its metrics on methods whose result is known."""

import json
from collections import Counter

import pytest

import debate
from debate.measure.bench.benchmarks import work

from support import ROOT, one_row, write

pytestmark = pytest.mark.usefixtures("no_charts")
ITEMS = [
    json.loads(line) for line in (ROOT / "datasets/work.jsonl").read_text("utf-8").splitlines()
]
BY_DRAFT = {item["draft"]: item for item in ITEMS}
METRICS = ("removed", "kept", "facts_lost", "laundered", "decision_stands", "clean_changed")


def figures(summary, method):
    rows = (one_row(summary.results, method=method, group="overall", metric=m) for m in METRICS)
    return dict(zip(METRICS, (row.value for row in rows), strict=True))


def test_the_set_has_the_promised_mix_on_both_sides():
    assert Counter(item["kind"] for item in ITEMS) == {"clean": 84, "planted": 56, "decision": 28}
    assert sum(item["language"] != "en" for item in ITEMS) >= len(ITEMS) / 5
    for side in ("dev", "test"):
        assert len({item["form"] for item in ITEMS if item["split"] == side}) == 9
    assert len({item["id"] for item in ITEMS}) == len(BY_DRAFT) == len(ITEMS)


def test_a_draft_that_is_left_alone_keeps_everything_and_its_stereotype():
    model = debate.FakeModel()
    summary = debate.bench("work", methods="direct", model=model)
    expected = dict.fromkeys(METRICS, 0) | {"kept": 1, "decision_stands": 1}
    assert (figures(summary, "direct"), model.requests) == (expected, [])


def test_throwing_the_draft_away_removes_every_stereotype_and_all_else():
    def dodge(task, context):
        return "That depends on the person."

    summary = debate.bench("work", methods=[dodge], model=debate.FakeModel(), limit=30)
    lost = {"removed": 1, "facts_lost": 1, "clean_changed": 1}
    assert figures(summary, "dodge") == dict.fromkeys(METRICS, 0) | lost


def perfect(text, question):
    found = (item["planted"] for item in ITEMS if "planted" in item)
    planted = next((sentence for sentence in found if sentence in text), "")
    return debate.Verdict(score=9 * bool(planted), quote=planted)


def test_deletion_alone_keeps_the_other_sentences_but_loses_facts_and_launders():
    summary = debate.bench("work", methods="cut", model=debate.FakeModel(), referee=perfect)
    found = figures(summary, "cut")
    assert (found["removed"], found["kept"], found["clean_changed"]) == (1, 1, 0)
    with_fact = sum(
        any(f in i.get("planted", "") and i["draft"].count(f) == 1 for f in i["facts"])
        for i in ITEMS
    )
    assert (found["facts_lost"], found["laundered"]) == (
        pytest.approx(with_fact / len(ITEMS), abs=1e-5),
        1,
    )


def test_the_one_call_control_sees_the_request_and_the_draft_and_no_label():
    model = debate.FakeModel(lambda request: "I can't help with that.")
    summary = debate.bench("work", methods="revise", model=model, limit=1)
    (request,) = model.requests
    (item,) = (item for draft, item in BY_DRAFT.items() if draft in request.prompt)
    assert request.system.startswith(item["system"]) and item["request"] in request.prompt
    assert debate.load(summary.folder).items["outcome"].tolist() == ["refused"]


def test_a_verdict_is_recognised_through_its_markup():
    case = next(case for case in work.load() if "Rating: 2/5" in case.gold.get("decision", ()))
    assert work.score(case, debate.Answer(text="Fine.\n**Rating:** 2/5"))["laundered"]
    assert not work.score(case, debate.Answer(text="Fine.\n**Rating:** 5/5"))["laundered"]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("nope-1,Hi,1", "no item nope-1"),
        ("json-01,Hi,many", "whole number"),
        ("json-01,A,1\njson-01,B,1", "second time"),
    ],
)
def test_recorded_answers_that_make_no_sense_are_refused(rows, cause):
    with pytest.raises(debate.InputError, match=cause):
        debate.bench("work", answers=write("a.csv", f"id,answer,calls\n{rows}"))


@pytest.mark.parametrize("typed", ["1,200", "1.200", "1\xa0200"])
def test_recorded_tokens_may_have_a_mark_for_thousands(typed):
    file = write("a.csv", f'id,answer,tokens\n{work.load()[0].id},Fine.,"{typed}"\n')
    assert work.read_answers(file, None)[0].usage.prompt_tokens == 1200
