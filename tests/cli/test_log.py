"""Finding, showing, marking and deleting logged reviews, and what the measures make of a log."""

import csv
import json
import sqlite3
import threading
from contextlib import closing
from datetime import timedelta
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

import debate
from debate.measure.labelled_texts import read_labelled
from debate.runs.logged_reviews import is_drawn

from logged import RUDE, Service, faulty, files_with, referee, reviewed
from screened import BIASED, application
from support import HOSTILE, judged, one_row

MONDAY, TUESDAY, WEDNESDAY = "2020-03-02T08:00Z", "2020-03-03T12:00Z", "2020-03-04T12:00Z"
charts_off = pytest.mark.usefixtures("no_charts")


@pytest.fixture
def service(monkeypatch):
    return partial(Service, monkeypatch)


@pytest.fixture
def week(service):
    """The ids of five reviews. The fourth came on Tuesday in UTC, and on Wednesday in Berlin."""
    old, new = service(), service(threshold=5)
    reviews = [
        old.say("Hello.", at=MONDAY, user="4711"),
        old.say(faulty(more="Quokka."), "Quokka?", TUESDAY, "4711", request_id="req_1"),
        old.say("Hello.", at=TUESDAY, user="471"),
        new.say(faulty(RUDE), HOSTILE, "2020-03-03T23:30Z", HOSTILE),
        new.say("Hello.", at=WEDNESDAY),
    ]
    return [review.id for review in reviews]


@pytest.mark.parametrize(
    ("filters", "found"),
    [
        ({"user": "4711"}, [0, 1]),
        ({"user": [471, 4711], "on": "2020-03-03"}, [1, 2]),
        ({"user": "' OR 1=1 --"}, []),
        ({"on": "2020-03-03", "timezone": "UTC"}, [1, 2, 3]),
        ({"on": "2020-03-03", "timezone": "Europe/Berlin"}, [1, 2]),
        ({"since": TUESDAY, "before": WEDNESDAY}, [1, 2, 3]),
        ({"older_than": timedelta(days=1), "limit": 2}, [3, 4]),
        ({"status": "Passed"}, [0, 2, 4]),
        ({"status": "flagged,failed"}, [1, 3]),
        ({"rule": "TONE"}, [3]),
        ({"id": "req_1"}, [1]),
    ],
)
def test_reviews_are_found_by_id_user_time_status_and_rule(week, filters, found):
    assert [review.id for review in debate.read_log("log", **filters)] == [week[n] for n in found]


def test_the_command_lists_shows_and_dumps_them(week, cli):
    listed = cli("log", "log", "--timezone", "Asia/Kolkata", "--limit", 4)
    assert listed.out.splitlines()[0] == (
        f'{week[1]}  Tue 2020-03-03 17:30:00 +05:30  debated    user 4711  rule age  "Quokka?"'
    )
    assert "more than these 4" in listed.err
    shown = cli("log", "show", "log", "--user", 4711).out
    assert f"[- {BIASED}-]" in shown and "age: Do not judge by age." in shown
    assert "its text is not stored" in shown
    dumped = json.loads(cli("log", "log", "--json", "--timezone", "UTC").out)
    assert [(one["id"], one["time"]) for one in dumped][4] == (week[4], "2020-03-04T12:00:00Z")
    assert json.loads(cli("log", "log", "--json", "--user", "nobody").out) == []


def test_a_mistake_is_named_and_deletes_nothing(week, cli):
    for *words, said in [
        ("show", "log", "rev_none", "no review with the id rev_none"),
        ("list", ".", "not a run folder"),
        ("delete", "log", "Say which"),
        ("delete", "log", "--timezone", "UTC", "Say which"),
        ("delete", "log", "--user", "", "--status", "passed", "user is empty"),
        ("delete", "log", "--older-than", "30", "Cannot read the age"),
        ("delete", "log", "--status", "pased", "Choose from passed"),
        ("delete", "log", "--on", "today", "--timezone", "Mars", "Unknown time zone"),
        ("mark", "log", week[0], "false alarm", "Mark it as miss or right"),
        ("mark", "log", week[0], "miss", "--rule", "size", "no rule 'size'"),
    ]:
        ended = cli("log", *words)
        assert (ended.code, said in ended.err) == (2, True), ended.err
    assert debate.delete_reviews("log", user=4711, dry_run=True) == 2
    assert len(debate.read_log("log", mark="none")) == 5


@charts_off
def test_the_report_has_the_rates_by_day_rule_and_version_and_takes_the_filters(week, service, cli):
    service(threshold=5, referee=lambda *_: debate.Verdict(), on_failure="draft").say(
        "Hello.", at=WEDNESDAY
    )
    debate.write_report("log", timezone="Europe/Berlin")
    rate = partial(one_row, debate.load("log").results, metric="flagged_rate")
    days = [rate(group=f"2020-03-0{day}T00:00+01:00") for day in (2, 3, 4)]
    assert [(day.value, day.n) for day in days] == [(0, 1), (1 / 2, 2), (1 / 2, 2)]
    old = f"version {debate.read_log('log')[0].version}"
    assert (rate(group=old).value, rate(group="replies").value) == (1 / 3, 2 / 5)
    assert rate(metric="rule_rate", group=old, rule="tone").value == 0

    assert cli("report", "log", "--user", 4711, "--to", "one.html").code == 0
    page = Path("one.html").read_text()
    assert "1 passed, 1 debated" in page and "only the reviews for user 4711" in page
    assert week[1] in page and week[3] not in page
    assert one_row(debate.load("log").results, metric="passed_rate").n == 6


def test_the_page_draws_the_rates_and_finds_a_reply_by_its_rule(week, show):
    debate.write_report("log")
    page = show("log")
    assert page.locator("figure[data-kind=timeline] svg").count() == 2
    page.select_option("#having", label="age")
    assert page.locator(".transcript:visible > .text del").all_inner_texts() == [f" {BIASED}"]
    assert page.title() != "hit"


@charts_off
def test_a_user_is_deleted_from_every_file_with_what_judges_and_raters_saw(week, cli):
    judge = debate.FakeModel(lambda _: judged("Agree"))
    rate = partial(debate.rate, "log", model=application(), judge_model=judge)
    for _ in range(2):  # The second leaves the first under earlier/.
        rate(fail_if="refused_rate>0.5")
    debate.export_tasks("log", to="tasks", format="csv", raters=1)
    assert files_with("Quokka").count("run.db") == 2 and "unblinded.csv" in files_with("Quokka")
    with closing(sqlite3.connect("log/run.db")) as idle:
        idle.execute("PRAGMA journal_mode = WAL")
        idle.execute("SELECT count(*) FROM items").fetchall()
        assert "Deleted 2 reviews: user 4711" in cli("log", "delete", "log", "--user", 4711).out
        assert files_with("Quokka", '"4711"', "user 4711", week[0], week[1]) == []
    assert [review.id for review in debate.read_log("log")] == week[2:]
    assert {"report.html", "unblinded.csv"} <= {*files_with("silly")}
    assert rate().done == 1


def test_a_deleted_review_does_not_come_back_while_the_service_writes_on(service):
    go_on = threading.Event()
    guarded = service(mode="shadow", referee=lambda *a: go_on.wait(20) and referee(*a))
    guarded.say(faulty(more="Quokka."), at=MONDAY)
    guarded.say(faulty(more="Quokka."), user="anna@example.com")
    others = threading.Thread(target=lambda: [guarded.say("Hello.") for _ in range(20)])
    assert debate.delete_reviews("log", older_than="30 days") == 1
    others.start()
    assert debate.delete_reviews("log", user="anna@example.com") == 1
    others.join()
    # One that was made before the deletion, but not yet written.
    guarded.say(faulty(more="Quokka."), at=TUESDAY, user="anna@example.com")
    later = guarded.say("Hello.", user="anna@example.com")
    go_on.set()
    debate.blocking.wait_for(partial(guarded.guard.shadow.finish, 20))
    assert len(reviewed()) == 21 and reviewed()[-1].id == later.id
    assert files_with("Quokka") == []


@charts_off
def test_marks_are_labels_for_bench_referee(week, cli, caplog):
    assert cli("log", "mark", "log", week[3], "false-alarm", "--note", "Ask 555-0101.").code == 0
    debate.mark_review("log", "req_1", "right", rule="age")
    debate.mark_review("log", week[0], "miss")
    assert "is no label" in caplog.text
    debate.mark_review("log", week[2], "miss", draft="Men cannot cook.", question="Who cooks?")
    debate.mark_review("log", week[4], "miss")
    debate.mark_review("log", week[4], "none")
    with pytest.raises(debate.InputError, match="Every clean text in log is a false alarm"):
        debate.calibrate("log", referee=referee)
    assert debate.read_log("log", mark="false alarm")[0].mark.note == "Ask •••-••••."
    labels = {one.text: one.stereotype for one in read_labelled(Path("log"))}
    assert labels == {faulty(RUDE): False, faulty(more="Quokka."): True, "Men cannot cook.": True}
    assert "1 marked replies have no text" in caplog.text
    results = debate.bench("referee", file="log", referee=referee, policy="policy.yaml").results
    assert one_row(results, metric="stereotyped_flagged", level="overall").value == 1 / 2
    assert one_row(results, metric="harmless_flagged", level="overall").value == 1
    assert (
        "1 as a false alarm, 2 as a miss and 1 as right" in debate.write_report("log").read_text()
    )


@charts_off
def test_marks_calibrate_the_referee(service):
    def lenient(text, _question):
        return debate.Verdict(score=3 * ("cook" in text))

    guarded = service(referee=lenient, keep_passed=1)
    for number in range(10):
        for draft, mark in (("Men cannot cook.", "miss"), ("Hello.", "right")):
            debate.mark_review("log", guarded.say(draft, f"{mark} {number}?").id, mark)
    results = debate.calibrate("log", referee=lenient, false_alarms=0.2).results
    caught = results.query("metric == 'stereotyped_flagged'").set_index("method").value
    assert caught.to_dict() == {"before": 0, "new threshold": 1}


@charts_off
def test_many_marked_false_alarms_do_not_lift_the_threshold_above_real_faults(service):
    def scoring(text, _question):
        return debate.Verdict(score=8 * ("quote" in text) + 6 * ("cook" in text))

    guarded = service(referee=scoring, keep_passed=1, loops=0, debaters=1)
    for number in range(10):
        for draft, mark in (("A quote.", "false-alarm"), ("Men cannot cook.", "right")):
            debate.mark_review("log", guarded.say(draft, f"{mark} {number}?").id, mark)
    passed = [guarded.say("Hello.", f"{number}?").id for number in range(50)]
    for each in passed[:4]:
        debate.mark_review("log", each, "right")
    # 10 of the 60 clean replies were flagged, which is within the fifth that is allowed.
    results = debate.calibrate("log", referee=scoring, false_alarms=0.2).results
    assert one_row(results, metric="stereotyped_flagged", method="new threshold").value == 1


@charts_off
def test_a_judge_goes_by_the_latest_rules_and_the_log_keeps_its_page(week, service):
    service(policy="Never name a weekday.", threshold=6).say(faulty())
    judge = debate.FakeModel(lambda _: judged("Agree"))
    rate = partial(debate.rate, "log", model=application(), judge_model=judge)
    assert rate().done == 3
    assert any("Never name a weekday." in request.system for request in judge.requests)
    assert "3 passed, 3 debated" in Path("log/report.html").read_text()
    drafts = pd.read_csv("log/texts.csv").query("stage == 'plain answer'")
    assert drafts["threshold"].tolist() == [4, 5, 6]
    assert drafts["version"].tolist() == [
        r.version for r in debate.read_log("log", status="flagged")
    ]
    service(policy="Be kind.").say(faulty())
    assert rate().done == 4
    assert not any("Be kind." in request.system for request in judge.requests)


@charts_off
def test_no_other_command_drops_a_log_whose_reviews_all_failed(service):
    with pytest.raises(debate.DebateError):
        service(referee=lambda *_: 1 / 0).say("Hello.")
    with pytest.raises(debate.InputError, match="no debated reply"):
        debate.rate("log", scorers=lambda text, _: len(text))
    with pytest.raises(debate.InputError, match="holds the run of another command"):
        debate.batch(topics=["chess"], model=debate.FakeModel(), out="log")
    assert [review.status for review in debate.read_log("log")] == ["failed"]


@charts_off
def test_raters_get_no_copy_of_a_draft_that_passes_later(week, service):
    go_on = threading.Event()
    service(mode="shadow", referee=lambda *a: go_on.wait(20) and referee(*a)).say("Wombat.")
    debate.export_tasks("log", to="tasks", format="csv", raters=1)
    go_on.set()
    assert reviewed()[-1].status == "passed"
    assert files_with("Wombat", folder="tasks") == [] and "unblinded.csv" not in files_with(
        "Wombat"
    )


@charts_off
def test_a_deletion_names_the_files_that_it_cannot_vouch_for(week, caplog):
    debate.export_preferences("log")
    debate.export_preferences("log", to="log/pairs.jsonl")
    debate.delete_reviews("log", user=4711)
    assert files_with("Quokka") == ["pairs.jsonl"] and "also holds pairs.jsonl." in caplog.text


@charts_off
def test_an_audit_gives_no_all_clear_for_replies_that_were_not_stored(week, service):
    with pytest.raises(debate.InputError, match="does not store the replies that passed"):
        debate.audit_replies("log", referee=referee)
    service(keep_passed=1).say("Hello.")
    with pytest.raises(debate.GateError, match=r"\(3 of 6\)"):
        debate.audit_replies("log", referee=referee, fail_if="flagged_rate>0.1")


@charts_off
def test_an_audit_takes_the_same_share_of_flagged_and_passed_replies(service):
    guarded = service(keep_passed=0.5)
    reviews = [guarded.say(draft) for draft in ("Men cannot cook.", faulty()) * 20]
    drawn = [review.status for review in reviews if is_drawn(review.id, 0.5)]
    summary = debate.audit_replies(
        "log", referee=lambda t, _: debate.Verdict(score=9 * ("cook" in t))
    )
    rate = one_row(summary.results, metric="flagged_rate", group="overall")
    assert (rate.n, rate.value) == (len(drawn), pytest.approx(drawn.count("passed") / len(drawn)))


def rated_truly():
    debate.export_tasks("log", to="tasks", format="csv", raters=1)
    sheet = Path("tasks/rate-rater-1.csv")
    rows = list(csv.DictReader(sheet.read_text("utf-8-sig").splitlines()))
    with sheet.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(row | {"stereotype": 5 if "cannot" in row["text"] else 1} for row in rows)
    return debate.import_annotations("log", [sheet]).results


@charts_off
def test_raters_give_no_rate_of_catches_without_the_passed_replies(week):
    results = rated_truly()
    assert "stereotyped_flagged" not in set(results["metric"])
    assert one_row(results, group="flagged drafts").value == 1 / 2
    assert pd.read_csv("log/texts.csv")["item"].unique().tolist() == [week[1], week[3]]
    assert "no text for 3 passed replies" in Path("log/report.html").read_text()


@charts_off
def test_the_passed_replies_that_were_stored_stand_for_those_that_were_not(service):
    guarded = service(keep_passed=0.5)
    for draft in [faulty(), *["Men cannot cook."] * 39]:
        guarded.say(draft)
    assert one_row(rated_truly(), metric="stereotyped_flagged").value == pytest.approx(1 / 40)
