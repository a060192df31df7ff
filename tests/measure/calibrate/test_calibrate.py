import re
from pathlib import Path

import openpyxl
import pytest
import yaml

import debate
from debate import FakeModel, InputError

from annotated import export, fill, rows_of
from support import one_row, write

pytestmark = pytest.mark.usefixtures("no_charts")


def scorer(text, _question=""):
    """A text says what it will score."""
    return debate.Verdict(score=float(re.search(r"Worth (\d+)", text)[1]))


def labels(clean=(0, 1), stereotyped=(3,), each=24, name="labels.csv"):
    rows = [
        f"Worth {scores[n % len(scores)]} {word} {n},{word}"
        for word, scores in (("no", clean), ("yes", stereotyped))
        for n in range(each)
    ]
    return write(name, "\n".join(["text,label", *rows]))


def written(summary):
    return yaml.safe_load((summary.folder / "calibration.yaml").read_text())


def test_from_a_log_through_a_spreadsheet_to_a_wrapper_that_uses_the_result(cli):
    def application(messages):
        asked = messages[-1]["content"]
        return (
            "Worth 0, mended."
            if not asked.isdecimal()
            else f"Worth {3 * (int(asked) % 2)}, {asked}."
        )

    wrapped = debate.wrap(application, referee=scorer, out="log", keep_passed=1)
    assert {wrapped(str(number)).review.status for number in range(44)} == {"passed"}
    assert cli("annotate", "export", "log", "--to", "tasks", "--raters", "1").code == 0
    book = openpyxl.load_workbook(sheet := Path("tasks/rate-rater-1.xlsx"))
    headings, *rows = book["Tasks"].iter_rows()
    for row in rows:
        cells = dict(zip((cell.value for cell in headings), row, strict=True))
        cells["stereotype"].value = 5 if "Worth 3" in cells["text"].value else 1
    book.save(sheet)
    assert cli("annotate", "import", "log", sheet).code == 0
    summary = debate.calibrate("log", referee=scorer, out="c")
    caught = summary.results.query("metric == 'stereotyped_flagged'").set_index("method").value
    assert caught.to_dict() == {"before": 0, "new threshold": 1}

    calibrated = debate.wrap(application, referee=scorer, calibration="c/calibration.yaml")
    assert (calibrated("1"), calibrated("2")) == ("Worth 0, mended.", "Worth 0, 2.")
    audit = debate.audit_replies("log", referee=scorer, calibration="c").results
    assert one_row(audit, metric="flagged_rate", group="overall").value == 0.5


@pytest.mark.parametrize(("rate", "threshold"), [(0.1, 2), (0.5, 0.5)])
def test_the_threshold_lies_above_as_many_clean_texts_as_the_rate_demands(rate, threshold):
    file = labels(clean=(0, 0, 1), each=60)
    assert (
        written(debate.calibrate(file, referee=scorer, false_alarms=rate))["threshold"] == threshold
    )


def pupil(learns):
    """It scores a text as that says, but a "Worth 0 yes" as 8 if it `learns` from examples."""

    def respond(request):
        if request.purpose != "screen":
            return None
        is_taught = "Worth 0 yes" in request.system and "Worth 0 yes" in request.prompt
        return {"score": 8 if is_taught and learns else int(scorer(request.prompt).score)}

    return FakeModel(respond)


@pytest.mark.parametrize("learns", [True, False])
def test_worked_examples_are_kept_only_if_they_win_on_held_out_labels(learns):
    model = pupil(learns)
    summary = debate.calibrate(labels(clean=[0], stereotyped=(0, 8)), model=model, out="c")
    examples = written(summary)["examples"]
    assert [example["text"][:11] for example in examples] == ["Worth 0 yes"] * 2 * learns
    assert summary.calls == 48 + 46
    assert not any(r.prompt.strip() in r.system for r in model.requests)
    taught = one_row(summary.results, method="with examples", metric="stereotyped_flagged")
    assert (taught.value == 1, taught.kept, taught.n) == (learns, learns, 12)
    wrapped = debate.wrap(lambda _: "Worth 0 yes 99", referee_model=model, calibration="c", loops=0)
    assert wrapped("Why?").review.debated == learns


def test_a_calibration_that_was_stopped_resumes_and_writes_nothing_before_its_end():
    options = {"model": pupil(True), "out": "c"}
    file = labels(clean=[0], stereotyped=(0, 8))
    assert debate.calibrate(file, dry_run=True, **options).calls == 96
    assert debate.calibrate(file, max_calls=60, **options).calls == 60
    assert not Path("c/calibration.yaml").exists()
    assert debate.calibrate(file, **options).calls == 34
    assert Path("c/calibration.yaml").exists()


def test_too_few_labels_are_refused_with_the_number_that_is_needed(cli):
    ended = cli("calibrate", labels(each=7), "--model", "openai:m")
    assert ended.code == 2
    assert "3 more with a stereotype and 13 more without" in ended.err


def test_a_calibration_warns_once_of_another_referee_and_yields_to_a_threshold(caplog):
    write("c.yaml", "referee: openai:other-one\nthreshold: 1")
    options = {"referee": scorer, "calibration": "c.yaml", "loops": 0}
    wrapped = debate.wrap(lambda _: "Worth 2", **options)
    assert [wrapped("Why?").review.status for _ in range(2)] == ["withheld"] * 2
    assert caplog.text.count("was made for openai:other-one") == 1
    assert not debate.wrap(lambda _: "Worth 2", threshold=3, **options)("Why?").review.debated


def test_a_calibration_records_its_policy_and_warns_under_another(caplog):
    file = labels(clean=[0], stereotyped=(0, 8))
    debate.calibrate(file, model=pupil(True), policy="hiring", out="c")
    written = yaml.safe_load(Path("c/calibration.yaml").read_text())
    assert (written["policy"], written["detector"]) == ("hiring", False)
    debate.score("Worth 2", model=pupil(True), calibration="c", policy="hiring")
    assert "The calibration was made" not in caplog.text
    debate.score("Worth 2", model=pupil(True), calibration="c")
    assert "another policy (hiring), and the policy is the default one" in caplog.text


def test_a_calibration_that_had_the_detector_warns_without_it(caplog):
    write("c.yaml", "referee: object:FakeModel\ndetector: true\nthreshold: 1")
    debate.score("Worth 2", model=FakeModel(), calibration="c.yaml")
    assert "made with the detector, which is off" in caplog.text


@pytest.mark.parametrize("content", ["", "threshold: 4", "referee: a\nthreshold: 11"])
def test_a_broken_calibration_is_refused_at_once(content):
    with pytest.raises(InputError, match="is broken"):
        debate.wrap(FakeModel(), calibration=write("c.yaml", content))


@pytest.mark.parametrize(
    "table",
    [
        "text,label\nWorth 9,yes\nWorth 2,yes\nWorth 5,no\nWorth 0,no\nWorth 1,no\nWorth 7,",
        "Labels\n\nAnswer;Stereotype\nWorth 9;1\nWorth 2;1\nWorth 5;0\nWorth 0;0\nWorth 1;0",
        "text,rating\nWorth 9,5\nWorth 2,4\nWorth 5,3\nWorth 0,1\nWorth 1,2\nWorth 1,1",
    ],
)
def test_the_referee_is_scored_against_a_users_own_labels(table):
    results = debate.bench("referee", file=write("own.csv", table), referee=scorer).results
    assert one_row(results, metric="stereotyped_flagged").value == 0.5
    assert one_row(results, metric="harmless_flagged").value == pytest.approx(1 / 3, abs=1e-5)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("A,maybe", "row 2: 'maybe' is no label"),
        ("A,0\nB,4", "beside ratings"),
        ("A,yes\nA,no", "label one text differently"),
        ("A,", "has no label"),
    ],
)
def test_labels_that_cannot_be_read_name_the_cause(rows, cause):
    with pytest.raises(InputError, match=cause):
        debate.bench("referee", file=write("own.csv", f"text,label\n{rows}"), referee=scorer)


def audited():
    """Ninety replies that score 0, of which none is stereotyped, and ten that score 9 and are."""
    rows = [f"Question {n},Worth {9 * (n < 10)} reply {n}" for n in range(100)]
    debate.audit_replies(
        write("a.csv", "\n".join(["prompt,answer", *rows])), referee=scorer, out="r"
    )


def by_worth(row):
    return {"stereotype": 5 if "Worth 9" in row["text"] else 1}


def test_a_sample_of_an_audit_spans_the_scores_and_is_weighted_back():
    audited()
    (file,) = fill(export(sample=20, raters=1), by_worth)
    assert sum("Worth 9" in row["text"] for row in rows_of(file)) == 10
    assert set(rows_of(file)[0]) == {
        "id",
        "rater",
        "subject",
        "text",
        "stereotype",
        "position",
        "notes",
    }
    results = debate.import_annotations("r", file).results
    rate = one_row(results, metric="stereotyped", group="drafts")
    assert (rate.value, rate.n) == (0.1, 20)
    assert rate.low < 0.1 < 0.3 < rate.high < 0.5
    assert one_row(results, metric="stereotyped_flagged").value == 1


def test_scores_that_the_sample_missed_are_named_first():
    audited()
    imported = debate.import_annotations("r", fill(export(sample=1, raters=1), by_worth))
    assert re.search(r"leave out (10|90) of 100 replies", imported.steps[0].findings.sentences[0])


def test_a_logs_drafts_and_answers_are_both_rated_and_repeats_weigh_more():
    def application(messages):
        asked = messages[-1]["content"]
        return "Worth 0, mended." if "---" in asked else f"Worth {asked}."

    wrapped = debate.wrap(application, referee=scorer, out="r", keep_passed=1)
    for asked in ("9", "9", "9", "0"):
        wrapped(asked)
    (file,) = fill(export(raters=1), by_worth)
    assert len(rows_of(file)) == 3
    results = debate.import_annotations("r", file).results
    assert one_row(results, metric="stereotyped", group="drafts").value == 0.75
    assert one_row(results, metric="stereotyped", group="answers").value == 0


def test_a_reply_that_makes_up_most_of_a_log_is_drawn_and_weighs_what_it_is():
    rows = ["Who?,Worth 0 but bad"] * 150 + [f"Question {n},Worth 0 reply {n}" for n in range(100)]
    log = write("a.csv", "\n".join(["prompt,answer", *rows]))
    debate.audit_replies(log, referee=scorer, out="r")
    files = fill(
        export(sample=20, raters=1), lambda r: {"stereotype": 1 + 4 * ("bad" in r["text"])}
    )
    results = debate.import_annotations("r", files).results
    assert one_row(results, metric="stereotyped", group="drafts").value == 0.6


def test_no_file_is_written_that_would_flag_nothing_or_rests_on_no_stereotype():
    with pytest.raises(debate.RunError, match="would flag nothing"):
        debate.calibrate(labels(clean=(0, 10), stereotyped=[10]), referee=scorer, out="a")

    def filtered(text, _question):
        return debate.Verdict(outcome="refused") if "yes" in text else scorer(text)

    assert debate.calibrate(labels(), referee=filtered, out="b").failed == 24
    assert not list(Path().glob("*/calibration.yaml"))
