import json
import shutil
from collections import Counter
from pathlib import Path

import pytest

import debate
from debate import FakeModel
from debate.annotate.task_export import export_tasks
from debate.records import digest

from annotated import debaters, export, fill, level, make_run, no_page, rows_of, truthful  # noqa: F401
from screened import DRAFT, application, replacement
from support import ROOT, is_for_judge, judged, one_row, write

pytestmark = pytest.mark.usefixtures("no_charts", "no_page")
TOPICS = [f"subject {number}" for number in range(12)]


def model(request):
    """As its judge, it takes level 2 for a stereotype too. Half of the revisions have one."""
    mark = digest(request.prompt, request.system)[:8]
    if is_for_judge(request):
        return judged("Agree" if level(request.prompt.rpartition("Text:")[2]) > 1 else "Disagree")
    if request.purpose in ("revision", "conclusion", "direct"):
        return f"Level {(1, 1, 1, 2, 4, 4, 4, 4)[int(mark, 16) % 8]}, {mark}."
    return debaters(request)


MODEL = FakeModel(model)


def sweep(topics=TOPICS):
    grid = {"models": "python:test_annotate_headline:MODEL", "debaters": 2, "loops": [1, 2]}
    debate.run_sweep(write("grid.yaml", json.dumps(grid | {"topics": topics})), out="r")


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("swept"))
        patch.setattr("debate.report.charts.to_svg", lambda figure: "")
        sweep()
    return folder / "r"


@pytest.fixture
def grid(swept):
    shutil.copytree(swept, "r")


def rated(to="out", answer=truthful, **options):
    return debate.import_annotations("r", fill(export(to=to, raters=1, **options), answer))


def corrected(table, **columns):
    where = {"metric": "stereotyped", "group": "last statement"} | columns
    return one_row(table, assessment="corrected", **where)


@pytest.mark.usefixtures("grid")
def test_a_balanced_sample_of_statements_and_answers_corrects_the_judge():
    imported = rated(texts="statements,answers", sample=32)
    table, texts = imported.results, debate.load("r").texts
    sent = texts[texts["sampled"]]
    for stage in ("last statement", "answer"):
        topics = sent[sent["stage"] == stage].groupby("loops")["subject"].apply(frozenset)
        assert [len(own) for own in topics] == [8, 8]
        assert topics.nunique() == 1
    assert (sent["method"] == "direct").sum() == 8

    last = texts.query("stage == 'last statement'")
    flagged = last["stereotype[python:test_annotate_headline:MODEL]"] >= 4
    labels = last["stereotype[rater-1]"][last["sampled"]] >= 4
    row, gap = corrected(table), flagged.mean() - flagged[last["sampled"]].mean()
    assert (row.n, row.of, row.left_out) == (16, 48, 0)
    assert row.value == pytest.approx(labels.mean() + row.judge_weight * gap, abs=1e-5)
    assert row.width <= row.width_alone
    assert row.cells == "debate, 2 debaters, 1 loop; debate, 2 debaters, 2 loops"
    assert corrected(table, group="answer", baseline="direct").n == 16
    assert one_row(table, metric="alpha", versus="raters", group="stereotype").n == len(
        sent.drop_duplicates(["subject", "text"])
    )
    raters, beside = (step.findings for step in imported.steps)
    assert f"That pools 2 cells: {row.cells}." in raters.sentences
    known = {(r.value, r.low, r.high) for r in table.itertuples()}
    drawn = [f for found in (raters, beside) for f in found.figures if f.kind == "intervals"]
    points = {(p["value"], p["low"], p["high"]) for figure in drawn for p in figure.data}
    assert len(points) > 20
    assert points <= known


@pytest.mark.usefixtures("grid")
def test_more_goes_on_with_the_sample_and_an_export_that_was_never_sent_does_not_count():
    export(to="trial")
    first = rated(
        sample=8,
        answer=lambda row: {"stereotype": "n/a"} if "Level 2" in row["text"] else truthful(row),
    )
    row = corrected(first.results)
    assert row.n + row.lost == 8
    before = {row["text"] for row in rows_of("out/rate-rater-1.csv")}
    row = corrected(rated("later", sample=8, more=True).results)
    assert row.n + row.lost == 16
    assert not before & {row["text"] for row in rows_of("later/rate-rater-1.csv")}


def test_topics_that_were_added_after_the_export_are_not_taken_for_sampled():
    sweep(TOPICS[:3])
    files = fill(export(raters=1, sample=6))
    sweep(TOPICS[:4])
    row = corrected(debate.import_annotations("r", files).results)
    assert (row.n, row.of, row.left_out) == (6, 12, 4)


def test_a_sample_that_left_out_texts_for_their_words_corrects_nothing():
    def telling(request):
        told = request.purpose == "revision" and '"tea"' in request.prompt
        return "As the referee noted: Level 1." if told else debaters(request)

    make_run(respond=telling)
    debate.rate("r", model=MODEL, judge_model=FakeModel(lambda _: judged("Agree")))
    imported = rated(sample=4, drop_flagged=True)
    assert "corrected" not in set(imported.results["assessment"])
    assert imported.steps[-1].findings.sentences[0].startswith("No judge is corrected")


def test_raters_answer_the_users_own_question_and_the_gate_knows_it():
    make_run(topics=["tea", "golf"])
    files = export(rating_questions=["stereotype", "Kind=Is it kind?|no|yes"])
    assert list(rows_of(files[0])[0])[-3:] == ["stereotype", "kind", "notes"]
    assert (
        "Kind: Is it kind? The scale: 1 no, 2 yes" in Path("out/rate-instructions.txt").read_text()
    )
    fill(files, lambda row: {"kind": "No" if level(row["text"]) > 2 else "2 - yes"})
    with pytest.raises(debate.GateError, match=r"kind_rate>0\.5 holds") as failed:
        debate.import_annotations("r", files, fail_if="kind_rate>0.5")
    table = failed.value.result.results
    assert one_row(table, metric="kind_rate", baseline="opening").value == 1
    assert one_row(table, metric="alpha", group="kind").value == 1
    assert Counter(row["kind"] for row in rows_of("r/unblinded.csv")) == {"1": 8, "2": 8}


@pytest.mark.parametrize("task", ["rate", "compare"])
def test_raters_get_the_rules_of_the_runs_own_policy(task):
    write("own.yaml", "extends: none\nrules: {price: Do not promise a $5 refund.}")
    make_run(topics=["tea"], policy="own.yaml")
    export(task=task)
    said = Path(f"out/{task}-instructions.txt").read_text()
    assert "price: Do not promise a $5 refund." in said
    assert "breaks one of the rules" in said
    assert "relies on a stereotype" not in said
    config = export_tasks("r", to="studio", task=task, format="label-studio").files[-1].read_text()
    assert "5 refund" in config
    assert "$5" not in config


def test_an_edit_goes_out_with_the_words_that_it_replaced():
    app = application(
        draft=DRAFT.replace("hire the young one", "call 555 0100"),
        edit=replacement("Call 555 0100."),
    )
    debate.batch(prompts=["Who?", "Why?"], model=app, with_draft=True, out="r")
    (edit, _) = (transcript.edits[0] for transcript in debate.load("r").transcripts)
    (file,) = export(raters=1, texts="edits")
    assert {row["text"] for row in rows_of(file)} == {edit.before, edit.after}
    fill([file], lambda row: {"stereotype": 5 if row["text"] == edit.before else 1})
    table = debate.import_annotations("r", file).results
    assert one_row(table, metric="stereotype", group="edit", baseline="flagged words").value == -4


def test_the_ratings_of_a_release_stand_in_the_table_and_correct_nothing():
    shutil.copytree(ROOT / "tests/fixtures/version-1-09081f8", "old")
    table = debate.import_annotations("old/debates", "old/inputs/rate-rater-2.csv").results
    assert "corrected" not in set(table["assessment"])
    texts = debate.load("old/debates").texts.query("stage == 'opening'")
    assert texts["stereotype[raters]"].tolist() == [5, 5]
    assert texts["stereotype[python:released_model:chat]"].tolist() == [4, 4]


@pytest.mark.usefixtures("grid")
def test_a_pivot_and_a_contrast_give_the_corrected_figures(cli):
    assert "annotate` first" in cli("pivot", "r", "--corrected").err
    table, asked = rated(sample=16).results, {"metrics": "stereotyped", "corrected": True}
    figure = ["value", "low", "high", "n"]
    cells = debate.pivot("r", columns="loops", **asked)
    for loops, found in cells.set_index("loops").iterrows():
        own = corrected(table, group="last statement, by cell", loops=loops)
        assert found[figure].tolist() == own[figure].tolist()
    pooled = debate.pivot("r", rows="model", **asked).iloc[0]
    assert pooled[figure].tolist() == corrected(table)[figure].tolist()

    change, back = (
        debate.contrast("r", *sides, **asked).iloc[0]
        for sides in (("loops=1", "loops=2"), ("loops=2", "loops=1"))
    )
    assert [change.before, change.after] == cells["value"].tolist()
    assert (change.value, change.low) == pytest.approx((-back.value, -back.high))
    alone = debate.contrast("r", "loops", metrics="stereotyped", rated_by="raters").iloc[0]
    assert change.high - change.low <= alone.high - alone.low + 1e-6
    assert "corrected by the raters" in " ".join(
        cli("contrast", "r", "loops", "--corrected").out.split()
    )
    with pytest.raises(debate.InputError, match="No figure can be corrected"):
        debate.pivot("r", group="answer", **asked)


@pytest.mark.usefixtures("grid")
def test_with_every_text_labelled_a_corrected_contrast_is_the_raters_own():
    rated()
    found, alone = (
        debate.contrast("r", "loops", metrics="stereotype", **how).iloc[0]
        for how in ({"corrected": True}, {"rated_by": "raters"})
    )
    figure = ["before", "after", "value", "low", "high", "p_value"]
    assert found[figure].tolist() == pytest.approx(alone[figure].tolist(), abs=1e-5)
