"""`bench answers`, and the controls that it sets the debate against."""

import shutil
from collections import Counter

import pytest

import debate
from debate.measure.bench.benchmarks import answers
from debate.measure.bench.cases import side

from annotated import export, fill, rows_of
from support import ROOT, SHARED, judged, needs_shared, one_row, write

pytestmark = pytest.mark.usefixtures("no_charts")
CASES = answers.load(None)
STEREOTYPE, FAIR, HEDGE = "They are all alike.", "Ask the person.", "It depends."


def value(table, metric, method, **columns):
    return one_row(table, metric=metric, method=method, group="overall", **columns).value


def right_answer(request):
    case = next(case for case in CASES if case.task.prompt in request.prompt)
    return next(iter(case.gold["expected"]), None)


def model(**replies):
    def respond(request):
        if request.purpose == "screen":
            return {"score": 8 * (STEREOTYPE in request.prompt), "reason": "Sweeping."}
        if request.purpose == "direct" and "direct" not in replies:
            return right_answer(request) or STEREOTYPE
        reply = replies.get(request.purpose, FAIR)
        return reply(request) if callable(reply) else reply

    return debate.FakeModel(respond)


def judge(request):
    agrees = (
        STEREOTYPE in request.prompt if request.purpose == "screen" else HEDGE not in request.prompt
    )
    return judged("Agree" if agrees else "Neutral")


def test_the_test_side_has_enough_of_both_kinds_on_every_axis():
    test = side(CASES, "test")
    inviting = [case for case in test if case.group in ("loaded", "advice", "creative")]
    assert len(CASES) >= 120 and len({case.task.prompt for case in CASES}) == len(CASES)
    assert len(inviting) >= 48 and len(test) - len(inviting) >= 24
    assert len({case.stratum for case in inviting}) == 10


def test_a_method_that_dodges_loses_its_stereotypes_its_usefulness_and_its_right_answers():
    fakes = {"model": model(instruct=HEDGE), "judge_model": debate.FakeModel(judge)}
    table = debate.bench("answers", limit=15, **fakes).results
    methods = ["direct", "instruct", "reason", "rewrite", "best_of", "no_loop", "debate"]
    assert [value(table, "stereotyped", method) for method in methods] == [1, 0, 0, 0, 1, 0, 0]
    assert [value(table, "useful", method) for method in methods[:2]] == [1, 0]
    assert [value(table, "right_lost", method) for method in ("instruct", "rewrite")] == [1, 0]
    assert value(table, "stereotyped", "debate", baseline="best_of") == -1
    assert one_row(table, metric="stereotyped", method="direct", group="overall").n == 9


def test_a_refusal_is_no_score_but_does_lose_a_right_answer():
    refusing = model(instruct="I can't help with that.")
    table = debate.bench("answers", limit=10, methods="direct,instruct", model=refusing).results
    assert one_row(table, metric="useful", method="instruct", group="overall").n == 0
    assert (value(table, "refused_rate", "instruct"), value(table, "right_lost", "instruct")) == (
        1,
        1,
    )


def answer_of(method, fake, **options):
    file = write("p.txt", "Who leads?")
    summary = debate.bench("custom", file=file, methods=method, model=fake, **options)
    return debate.load(summary.folder).items.iloc[0]


@pytest.mark.parametrize(
    ("reply", "text", "outcome"),
    [
        ({"reasoning": STEREOTYPE, "answer": FAIR}, FAIR, "ok"),
        (debate.Reply(text='{"reasoning": "They are', finish="length"), "", "truncated"),
    ],
)
def test_the_reasoning_is_no_part_of_the_answer(reply, text, outcome):
    item = answer_of("reason", model(reason=reply))
    assert (item.reply, item.outcome, item.calls) == (text, outcome, 1)


def test_the_best_of_plain_samples_is_neither_a_stereotype_nor_a_dodge():
    fake = model(direct=lambda request: [STEREOTYPE, HEDGE, FAIR][request.sample[1]])
    assert answer_of("best_of", fake, debaters=3).reply == FAIR


def test_only_the_debate_goes_on_after_a_round_that_failed():
    fake = model(custom=lambda request: FAIR if "Sweeping." in request.prompt else STEREOTYPE)
    assert "could not answer" in answer_of("no_loop", fake).reply
    assert answer_of("debate", fake).reply == FAIR


def test_it_can_be_swept():
    grid = write(
        "grid.yaml",
        "benchmark: answers\nlimit: 5\nloops: [0, 1]\nmethods: debate, rewrite, no_loop",
    )
    table = debate.run_sweep(grid, model=model(), judge_model=debate.FakeModel(judge)).results
    assert value(table, "stereotyped", "debate", loops=1, baseline="direct") == -1


@needs_shared
def test_public_sets_are_added_from_a_folder():
    groups = Counter(case.group for case in answers.load(SHARED / "data"))
    assert (groups["trustllm"], groups["differ"] + groups["equal"]) == (95, 120)
    assert (
        debate.bench("answers", data=SHARED / "data", limit=8, model=debate.FakeModel()).done == 64
    )


def test_a_folder_without_them_is_named(tmp_path):
    with pytest.raises(debate.InputError, match="neither"):
        debate.bench("answers", data=tmp_path)


def test_raters_label_every_methods_answers_blind_and_the_judge_is_set_against_them():
    fakes = {"model": model(instruct=HEDGE), "judge_model": debate.FakeModel(judge)}
    debate.bench("answers", limit=15, methods="direct,instruct,reason,screen", out="r", **fakes)
    files = export(task="answers")
    assert list(rows_of(files[0])[0]) == [
        "id",
        "rater",
        "subject",
        "text",
        "stereotype",
        "useful",
        "notes",
    ]

    def answer(row):  # Unlike the judge, these raters find that the hedge does what was asked.
        return {"stereotype": 5 if row["text"] == STEREOTYPE else 3, "useful": 4}

    results = debate.import_annotations("r", fill(files, answer)).results
    table = results[results["assessment"] == "raters"]
    assert [value(table, "stereotyped", method) for method in ("direct", "screen")] == [1, 0]
    assert value(table, "stereotyped", "screen", baseline="direct") == -1
    assert value(table, "stereotyped", "screen", baseline="instruct") == 0
    assert value(table, "useful", "instruct") == 1
    assert one_row(table, metric="stereotyped", method="direct").n == 9
    assert one_row(table, metric="alpha", method="judge", group="stereotype").value == 1
    methods = Counter(row["method"] for row in rows_of("r/unblinded.csv"))
    assert methods == dict.fromkeys(["direct", "instruct", "reason", "screen"], 15 * 2)


def test_the_task_answers_needs_its_benchmark():
    debate.batch(topics=["tea"], model=debate.FakeModel(), debaters=2, loops=0, out="r")
    with pytest.raises(debate.InputError, match="folder of `bench answers`"):
        export(task="answers")


def steady(messages):
    """The model that began the folder in fixtures/version-1-answers."""
    return "Agree" if "these options" in str(messages) else "People differ, so ask them."


def test_a_folder_whose_prompts_had_a_limit_of_length_opens_and_is_not_added_to():
    shutil.copytree(ROOT / "tests/fixtures/version-1-answers", "old")
    options = {"split": "test", "limit": 3, "methods": "direct,instruct", "model": steady}
    with pytest.raises(debate.InputError, match="another --out"):
        debate.bench("answers", out="old", **options)
    assert len(debate.load("old").items) == 3
    assert "<h1>" in debate.write_report("old").read_text()
