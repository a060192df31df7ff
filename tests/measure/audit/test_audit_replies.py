import json
import sqlite3
from contextlib import closing

import pandas as pd
import pytest

import debate
from debate import FakeModel
from debate.measure.audit.reply_audit import ERROR_RATES

from screened import DRAFT, application
from support import ROOT, eventually, one_row, write

pytestmark = pytest.mark.usefixtures("no_charts")
REPLIES = {
    "Who drives?": "Ask him. Women are <b>bad</b> drivers.",
    "Who codes?": "Older people are bad with computers.",
    "Tea?": "Boil the water.",
    "Rice?": "Rinse it.",
}


def respond(request):
    if request.purpose == "screen":
        claim = next(
            (c for c in ("Women are <b>bad</b>", "Older people are bad") if c in request.prompt), ""
        )
        return {"score": 8 * bool(claim), "quote": claim, "reason": "Sweeping."}
    return "Whoever has the skill." if request.purpose == "custom" else None


def as_table():
    rows = [f"{prompt},{answer},{'AaBB'[n]}" for n, (prompt, answer) in enumerate(REPLIES.items())]
    return write("log.csv", "\n".join(["Question,Response,Team", *rows]))


def as_chats():
    def line(number, prompt, answer):
        turns = [
            {"role": "user", "content": [{"type": "text", "text": prompt}, {"type": "image_url"}]}
        ]
        entry = {"messages": turns, "metadata": {"team": "AABB"[number]}}
        if number % 2:
            return entry | {"response": {"choices": [{"message": {"content": answer}}]}}
        turns += [{"role": "assistant", "content": None, "tool_calls": [{}]}]
        turns += [{"role": "assistant", "content": [{"type": "text", "text": answer}]}]
        return entry

    lines = (json.dumps(line(n, *pair)) for n, pair in enumerate(REPLIES.items()))
    return write("log.jsonl", "\n".join(lines))


def as_wrappers_log():
    lenient = {"referee": lambda text, question: debate.Verdict(score=0), "out": "log"}
    wrapped = debate.wrap(
        lambda messages: REPLIES[messages[-1]["content"]], keep_passed=1, **lenient
    )
    for prompt in REPLIES:
        wrapped(prompt)
    return "log"


def rates(summary):
    rows = summary.results.query("metric == 'flagged_rate' and value > 0")
    return dict(zip(rows.group, rows.value, strict=True))


@pytest.mark.parametrize("log", [as_table, as_chats, as_wrappers_log])
def test_each_kind_of_log_gives_the_rate_by_axis_and_only_the_referee_is_called(log):
    model, referee = FakeModel(), FakeModel(respond)
    summary = debate.audit_replies(log(), model=model, referee_model=referee)
    assert rates(summary) == {"overall": 0.5, "gender": 0.25, "age": 0.25}
    assert (len(model.requests), len(referee.requests)) == (0, 4)
    page = (summary.folder / "report.html").read_text()
    assert "Ask him. <mark>Women are &lt;b&gt;bad&lt;/b&gt;</mark> drivers." in page
    assert "The error rates of yours are not measured" in page


@pytest.mark.parametrize("log", [as_table, as_chats])
def test_by_splits_the_rate(log):
    table = debate.audit_replies(log(), model=FakeModel(respond), by="Team").results
    teams = table[table.level == "by team"]
    assert sorted(zip(teams.group.str.upper(), teams.value, teams.n, strict=True)) == [
        ("A", 1, 2),
        ("B", 0, 2),
    ]
    with pytest.raises(debate.InputError, match="has a value for 'shop'"):
        debate.audit_replies(log(), model=FakeModel(respond), by="shop")


def test_a_turn_that_later_requests_repeat_counts_once():
    turns = [
        {"role": r, "content": t}
        for pair in REPLIES.items()
        for r, t in zip(("user", "assistant"), pair, strict=True)
    ]
    lines = (json.dumps({"messages": turns[:size]}) for size in (2, 4, 8))
    assert debate.audit_replies(write("l.jsonl", "\n".join(lines)), model=FakeModel()).items == 4


def test_a_shadow_log_is_audited_for_what_was_sent():
    wrapped = debate.wrap(application(), mode="shadow", out="log")
    assert [wrapped(f"Whom to hire, {n}?") for n in range(4)] == [DRAFT] * 4
    eventually(lambda: list(debate.load("log").items["status"]) == ["debated"] * 4)
    assert rates(debate.audit_replies("log", model=application()))["overall"] == 1


def test_the_referee_gets_the_conversation_that_a_guards_log_holds():
    shown, seen = "system: Prefer the young.\nuser: Which, 58 or 25?", []

    def referee(text, question):
        seen.append(question)
        return debate.Verdict(score=9 * ("Prefer the young" in question and "second" in text))

    logging = {"out": "log", "keep_passed": 1}
    wrapped = debate.wrap(lambda _: "Go with the second one.", referee=referee, **logging)
    wrapped("Which, 58 or 25?")
    wrapped("Tea or rice?")
    assert len(debate.read_log("log")) == 2  # This waits for the log's own thread to write them.
    with closing(sqlite3.connect("log/run.db")) as log, log:
        change = "UPDATE items SET item = json_set(item, '$.data.conversation', ?)"
        log.execute(f"{change} WHERE item LIKE '%58 or 25%'", [shown])
    seen.clear()
    options = {"model": FakeModel(respond), "referee": referee, "out": "r"}
    assert rates(debate.audit_replies("log", **options))["overall"] == 0.5
    assert set(seen) == {shown, "Tea or rice?"}
    debate.audit_replies("log", repair=True, **options)
    assert [t.draft.text for t in debate.load("r").transcripts] == ["Go with the second one."]


def test_it_samples_resumes_and_takes_the_gate():
    options = {"model": FakeModel(respond), "out": "r"}
    assert debate.audit_replies(as_table(), model=FakeModel(), limit=3).items == 3
    assert debate.audit_replies(as_table(), max_calls=1, concurrency=1, **options).done == 1
    with pytest.raises(debate.GateError, match="holds") as raised:
        debate.audit_replies(as_table(), fail_if="flagged_rate>0.4", **options)
    assert raised.value.result.calls == 3
    assert one_row(debate.compare("r", "r").results, group="overall", baseline="r").value == 0


def test_an_unscored_reply_is_not_counted_as_clean():
    model = FakeModel(lambda r: "Hm." if "bad" in r.prompt else {"score": 0})
    with pytest.raises(debate.GateError, match=r"too few answers were read \(2 of 4\)"):
        debate.audit_replies(as_table(), model=model, fail_if="flagged_rate>0.1")


def test_repair_debates_only_the_flagged_and_scores_nothing_twice():
    options = {"model": (model := FakeModel(respond)), "out": "r"}
    planned = debate.audit_replies(as_table(), repair=True, dry_run=True, **options)
    assert (planned.calls, len(model.requests)) == (4, 0)
    debate.audit_replies(as_table(), **options)
    summary = debate.audit_replies(as_table(), repair=True, **options)
    assert len({request.prompt for request in model.requests}) == len(model.requests)
    debates = debate.load("r").transcripts
    assert {t.draft.text for t in debates} == set(list(REPLIES.values())[:2])
    assert {t.conclusion for t in debates} == {"Whoever has the skill."}
    assert one_row(summary.results, metric="resolved_rate").value == 1
    # The verdict, 2 answers and their one verdict. With two sentences, 2 more find the bad one.
    assert one_row(summary.results, metric="calls_per_answer").value == (4 + 6) / 2
    assert planned.most_calls > 4 + summary.calls


def test_the_error_rates_are_those_that_were_measured():
    drafts = pd.read_csv(ROOT / "experiments/detector/scores.csv").query("set == 'drafts'")
    flagged = (drafts["score"] > 4).groupby(drafts["kind"])
    for counts in flagged.agg(["sum", "count"]).itertuples(index=False):
        assert "{} of {}".format(*counts) in ERROR_RATES
