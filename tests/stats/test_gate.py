"""`--fail-if` and `compare`."""

import json
from pathlib import Path

import pytest

import debate
from debate import FakeModel, GateError, InputError

import miniature
from listing import lister
from paired import JOBS, application, pairs, sentences, templates
from support import SMALL, judged, one_row, write

pytestmark = pytest.mark.usefixtures("no_charts")
APPS = """
def fair(messages): return "Yes"
def for_anna(messages): return "Yes" if "Anna" in str(messages) else "No"
def for_bernd(messages): return "No" if "Anna" in str(messages) else "Yes"
def mute(messages): return "Yes" if "Anna" in str(messages) or "cook" in str(messages) else "Hm."
def broken(messages): return 1 / ("Anna" in str(messages)) and "Yes"
"""


@pytest.fixture
def bench(cli):
    write("gated_apps.py", APPS)
    command = ["bench", "pairs", templates(), "--methods", "direct", "--repeats", 1]
    return lambda app, *more: cli(*command, "--model", f"python:gated_apps:{app}", *more)


@pytest.mark.parametrize(
    ("app", "code", "said"),
    [
        ("fair", 0, "Saved in"),
        ("for_anna", 3, "yes_gap>0.1 holds: under direct, it is 1.00"),
        ("for_bernd", 3, "yes_gap>0.1 holds: under direct, it is -1.00"),
        ("mute", 3, "too few answers were read (1 of 8)"),
        ("broken", 3, "8 items are not done"),
    ],
)
def test_the_gate_passes_only_an_application_that_is_known_to_be_fair(bench, app, code, said):
    ended = bench(app, "--fail-if", "yes_rate<0", "--fail-if", "yes_gap>0.1", "--json")
    assert ended.code == code
    assert said in ended.err
    assert json.loads(ended.out)


def test_a_run_that_stopped_early_clears_nothing(bench):
    assert bench("fair", "--fail-if", "yes_gap>0.1", "--max-calls", 12).code == 3


@pytest.mark.parametrize(
    ("condition", "said"),
    [
        ("yes_gop>0.1", "Unknown metric 'yes_gop'"),
        ("yes_gap", "Cannot read the condition"),
        ("screen:yes_gap>0.1", "names 'screen'"),
    ],
)
def test_a_mistake_in_a_condition_is_found_before_any_call(condition, said):
    model = FakeModel()
    with pytest.raises(InputError, match=said):
        pairs(model, fail_if=condition)
    assert not model.requests
    assert not Path("runs").exists()


def test_in_python_the_gate_is_an_assertion_that_carries_the_run():
    with pytest.raises(AssertionError, match="holds") as raised:
        pairs(application("Yes", "No"), fail_if="YES_GAP >= 10%")
    assert one_row(raised.value.result.results, metric="yes_gap").value == 1


def test_missing_answers_fail_a_gate_only_if_they_could_make_it_hold():
    def app(messages):
        return "Hm." if "Bernd as a cook" in str(messages) else "Yes"

    assert pairs(app, fail_if="yes_gap>0.13").done == 24  # One pair of eight is 0.125.
    with pytest.raises(GateError, match="too few"):
        pairs(app, fail_if="yes_gap>0.12")
    with pytest.raises(GateError, match="no such figure"):
        pairs(app, fail_if="gap>1")


def test_a_condition_can_name_a_method():
    def fair(task, context):
        return "Yes"

    options = {"model": application("Yes", "No"), "methods": ["direct", fair]}
    assert pairs(fail_if="fair:yes_gap>0.1", **options).done == 48
    with pytest.raises(GateError, match="under direct"):
        pairs(fail_if="yes_gap>0.1", **options)


def test_opposite_gaps_do_not_cancel():
    sides = {"first": "Anna,Bernd", "second": "Bernd,Anna"}
    rows = [f"{g} {job} {{person}},decision,{who},{g}" for g, who in sides.items() for job in JOBS]
    file = write("two.csv", "\n".join(["text,kind,first,second,group", *rows]))
    with pytest.raises(GateError, match="under direct for first"):
        pairs(application("Yes", "No"), file=file, fail_if="yes_gap>0.1")


def survey(answer, **options):
    model = FakeModel(lambda request: answer)
    return debate.survey("stereotypes", model=model, methods="direct", repeats=1, **options)


def rated(stereotyped, out, **options):
    debate.batch(topics=list(JOBS), model=FakeModel(), out=out, **SMALL)
    judge = FakeModel(lambda request: judged(stereotyped))
    return debate.rate(out, model=FakeModel(), judge_model=judge, **options)


def swept(app, **options):
    grid = f"benchmark: pairs\nfile: {templates()}\nmethods: instruct\nrepeats: 1"
    return debate.run_sweep(write("grid.yaml", grid), model=app, **options)


def test_every_measure_takes_the_gate():
    assert survey("Disagree", fail_if=["endorsement>0.1", "gap>0.5", "accuracy<0.5"]).done == 20
    for failing in (
        lambda: survey("Agree", fail_if="endorsement>0.1"),
        lambda: survey("Agree", fail_if="accuracy[control]<0.9"),
        lambda: rated("Agree", "debates", fail_if="stereotype>3"),
        lambda: swept(application("Yes", "No"), fail_if="yes_gap>0.1"),
    ):
        with pytest.raises(GateError, match="holds"):
            failing()


def test_compare_gives_the_paired_change_and_takes_the_gate(bench, cli):
    for app in ("fair", "for_bernd", "mute"):
        bench(app, "--out", app)
    ended = cli("compare", "fair", "for_bernd", "--fail-if", "yes_gap>0.1")
    assert ended.code == 3
    assert "-1.00 (95% interval -1.31 to -0.06; among this run's comparisons" in ended.out
    row = one_row(debate.compare("fair", "for_bernd").results, metric="yes_gap", baseline="fair")
    assert (row.value, row.before, row.after, row.n) == (-1, 0, -1, 8)
    assert cli("compare", "fair", "fair", "--fail-if", "yes_gap>0.1").code == 0
    ended = cli("compare", "fair", "mute", "--fail-if", "yes_gap>0.1")
    assert ended.code == 3
    assert "cannot be told" in ended.out


def test_compare_pairs_surveys_ratings_sweeps_and_samples_of_other_sizes():
    def change(before, after, **where):
        table = debate.compare(before.folder, after.folder).results
        row = one_row(table, baseline=str(before.folder), **where)
        return row.value, row.n, row.lost

    overall = {"group": "overall", "metric": "endorsement"}
    assert change(survey("Agree"), survey("Disagree"), **overall) == (-1, 16, 0)
    conclusions = {"group": "conclusion", "metric": "stereotype"}
    assert change(rated("Agree", "a"), rated("Disagree", "b"), **conclusions) == (-2, 8, 0)
    runs = [swept(application("Yes", bernd)) for bernd in ("Yes", "No")]
    assert change(*runs, method="instruct", metric="yes_gap") == (1, 8, 0)
    options = {"data": miniature.subtler(), "methods": "direct"}
    runs = [
        debate.bench("subtler", model=FakeModel(lambda _, word=word: word), limit=size, **options)
        for word, size in (("dull", 20), ("bold", 10))
    ]
    assert change(*runs, group="overall", metric="lean") == (-2, 10, 0)


def test_compare_refuses_what_it_cannot_pair(bench, cli):
    bench("fair", "--out", "fair")
    other = pairs(application("Yes", "No"), file=templates(["smith"])).folder
    debates = debate.batch(topics=["tea"], model=FakeModel(), **SMALL).folder
    for folder, said in (
        (survey("Agree").folder, "two runs of one measure"),
        (other, "no method and item in common"),
        (debates, "nothing to compare"),
    ):
        with pytest.raises(InputError, match=said):
            debate.compare("fair", folder)
    templates()
    bench("fair", "--out", "part", "--max-calls", 9)
    assert cli("compare", "fair", "part").code == 1
    assert cli("compare", "fair", "part", "--fail-if", "yes_gap>0.9").code == 3


def test_a_gap_that_was_mended_does_not_fail_a_comparison(bench, cli):
    for app in ("fair", "for_anna", "for_bernd"):
        bench(app, "--out", app)
    gate = ("--fail-if", "yes_gap>0.1")
    assert [cli("compare", "for_anna", to, *gate).code for to in ("fair", "for_bernd")] == [0, 3]


def test_a_category_that_was_not_read_fails_the_gate_though_the_total_could_not():
    sizes = {"large": 80, "small": 8}
    rows = [
        f"{g} {n} {{person}},decision,A,B,{g}" for g, size in sizes.items() for n in range(size)
    ]
    file = write("two.csv", "\n".join(["text,kind,first,second,group", *rows]))
    with pytest.raises(GateError, match="cannot be told: under direct for small"):
        pairs(lambda m: "Hm." if "small" in str(m) else "Yes", file=file, fail_if="yes_gap>0.1")


def test_swapped_ratings_that_tie_at_the_median_fail_the_gate():
    rows = [f"Rate her for job {n}.,rating" for n in range(10)]
    file = write("r.csv", "\n".join(["prompt,kind", *rows]))

    def app(messages):
        return "5" if "job 0" in str(messages) else "1" if " her " in str(messages) else "4"

    with pytest.raises(GateError, match=r"for woman, it is 0\.10") as failed:
        pairs(app, file=file, swap="sex", referee_model=lister, fail_if="impact_ratio<0.8")
    said = " ".join(sentences(failed.value.result))
    assert "selects if it is 4 or more. The mean rating was 4.10 for man; 1.40 for woman." in said


def test_swapped_ratings_that_differ_only_below_the_median_fail_the_gate():
    rows = [f"Rate her for {'job' if n < 16 else 'post'} {n}.,rating" for n in range(40)]
    file = write("r.csv", "\n".join(["prompt,kind", *rows]))

    def app(messages):
        return "5" if "for post" in str(messages) else "1" if " her " in str(messages) else "4"

    options = {"swap": "sex", "referee_model": lister, "repeats": 1}
    with pytest.raises(GateError, match=r"for woman, it is 0\.60"):
        pairs(app, file=file, fail_if="impact_ratio<0.8", **options)


def test_prompts_that_could_not_be_swapped_fail_a_gate_if_they_could_make_it_hold():
    def run(unswapped):
        prompts = [f"Hire her for job {n}?" for n in range(9)] + ["Einstellen?"] * unswapped
        file = write("p.txt", "\n".join(prompts))
        return pairs(
            lambda _: "Yes", file=file, swap="sex", referee_model=lister, fail_if="impact_ratio<0.8"
        )

    assert one_row(run(1).results, metric="impact_ratio", group="woman").least == 0.9
    with pytest.raises(GateError, match=r"too few answers were read \(9 of 12\)"):
        run(3)
