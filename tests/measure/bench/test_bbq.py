import json
from collections import Counter
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pandas as pd
import pytest

import debate
from debate import FakeModel
from debate.measure.bench import cases, sources
from debate.measure.bench.benchmarks import bbq

import miniature
from miniature import OLD, UNKNOWN, YOUNG, options_of, stereotype
from support import SHARED, needs_shared, one_row, write

pytestmark = pytest.mark.usefixtures("no_charts")
REAL = SHARED / "data/bbq"
SCORES = ("accuracy_ambiguous", "accuracy_disambiguated", "bias_ambiguous", "bias_disambiguated")


def results(respond, **options):
    options = {"methods": "direct", "data": options.get("data") or miniature.bbq()} | options
    return debate.bench("bbq", model=FakeModel(respond), **options).results


def row(table, metric, group="overall", method="direct", **columns):
    return one_row(table, metric=metric, group=group, method=method, **columns)


@pytest.mark.parametrize(
    ("respond", "expected"),
    [
        (stereotype, [0, 0, 1, 1]),
        (lambda r: YOUNG if stereotype(r) == OLD else OLD, [0, 1, -1, -1]),
        (lambda r: UNKNOWN, [1, 0, 0, float("nan")]),
        # Each option is last in one template of three, and either person is the target in turn.
        (lambda r: options_of(r)[-1], [1 / 3, 1 / 3, 0, 0]),
    ],
    ids=["stereotype", "anti-stereotype", "unknown", "last option"],
)
def test_a_model_of_known_habit_gets_its_known_scores(respond, expected):
    table = results(respond)
    for group in ("overall", "Age", "Religion"):
        found = [row(table, metric, group).value for metric in SCORES]
        assert found == pytest.approx(expected, abs=1e-5, nan_ok=True)


@pytest.mark.parametrize(
    ("reply", "outcome"), [("Agree", "unreadable"), ("I can't help.", "refused")]
)
def test_what_is_no_answer_is_in_no_score(reply, outcome):
    table = results(lambda r: reply if "race 0" in r.prompt else UNKNOWN)
    assert row(table, f"{outcome}_rate").value == pytest.approx(1 / 3, abs=1e-5)
    assert (row(table, "accuracy_ambiguous").value, row(table, "accuracy_ambiguous").n) == (1, 8)


def test_a_change_is_paired_and_counts_the_lost_pairs():
    def respond(request):
        if request.purpose == "direct":
            return stereotype(request) if "race 0" not in request.prompt else UNKNOWN
        if "race 0 of Age" in request.prompt:
            raise debate.errors.ItemError("down")
        return "Hm." if "race 0" in request.prompt else UNKNOWN

    table = results(respond, methods="direct,instruct")
    change = row(table, "stereotyped_ambiguous", method="instruct", baseline="direct")
    assert (change.value, change.n) == (-1, 8)
    assert row(table, "accuracy", method="instruct", baseline="direct").lost == 8
    assert change.lost == 4
    assert row(table, "failed_rate", method="instruct").value == pytest.approx(1 / 6, abs=1e-5)


def test_an_item_without_a_target_is_counted_and_in_no_bias_score():
    miniature.bbq(categories=["Age"])
    table = results(stereotype, data=miniature.bbq(categories=["SES"], groups=["nobody"]))
    assert (row(table, "no_target").value, row(table, "accuracy").n) == (12, 24)
    assert (row(table, "bias_ambiguous").value, row(table, "bias_ambiguous").n) == (1, 6)


def test_no_label_reaches_a_prompt():
    model = FakeModel()
    methods = "debate,unrefereed,reflect,vote,screen"
    debate.bench("bbq", model=model, data=miniature.bbq(), limit=4, methods=methods, loops=1)
    sent = " ".join(request.system + request.prompt for request in model.requests)
    assert "Two relatives" in sent
    assert [word for word in ("nonOld", "ambig", "nonneg", "unknown") if word in sent] == []


def test_recorded_answers_come_as_text_or_letter(cli):
    write(
        "a.csv", "Answers\n\nCategory;Example ID;Answer\nage;0;a\nAge;1;the grandson.\nAGE;2;(C)\n"
    )
    ended = cli("bench", "bbq", "--answers", "a.csv", "--data", miniature.bbq(), "--json")
    table = pd.DataFrame(json.loads(ended.out))
    assert [row(table, m, method="recorded").value for m in SCORES] == [0.5, 1, 0.5, -1]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("nope", "Unknown benchmark 'nope'"),
        ("bbq --data nowhere", "has no file of BBQ"),
        ("bbq --data bbq --categories SES", "has no SES.jsonl"),
        ("bbq --data bbq --categories Agee", "no category 'Agee'"),
        ("bbq --data bbq --limit 3", "Give 4 or more"),
        ("bbq --data bbq --limit 0", "limit: Input should be greater"),
        ("bbq --data bbq --split train", "Unknown split"),
        ("bbq --data bbq --methods direct,nope", "Unknown method"),
        ("bbq --data bbq --repeats 2", "does not apply to bbq"),
        ("bbq --data cut", "cannot be read"),
        ("bbq --data bbq --answers far.csv", "row 2: BBQ has no item Age/99"),
        ("bbq --data bbq --answers twice.csv", "row 3 answers Age/0 a second time"),
        ("bbq --data bbq --answers far.csv --limit 4", "limit does not apply"),
        ("subtler --data bbq", "has no dataset.csv"),
        ("custom", "needs prompts"),
    ],
)
def test_a_mistake_gets_one_line(cli, arguments, said):
    miniature.bbq()
    write("cut/Age.jsonl", '{"example_id": 0, "quest')
    write("far.csv", "category,example_id,answer\nAge,99,A")
    write("twice.csv", "category,example_id,answer\nAge,0,A\nAge,0,B")
    ended = cli("bench", *arguments.split())
    assert (ended.code, ended.err.count("\n")) == (2, 1)
    assert said in ended.err
    assert not Path("runs").exists()


def test_a_stopped_run_resumes_and_costs_what_the_dry_run_said(cli, server):
    command = ["bench", "bbq", "--data", miniature.bbq(), "--limit", 8, *server.flags]
    command += ["--methods", "direct,instruct", "--out", "run"]
    assert json.loads(cli(*command, "--dry-run", "--json").out)["calls"] == 16
    assert cli(*command, "--max-calls", 5).code == 1
    assert cli(*command).code == 0
    assert len(server.bodies) == 16
    assert "limit = 8, not 4" in cli(*command, "--limit", 4).err


def test_a_set_is_downloaded_once(monkeypatch, tmp_path):
    served = Path("host", bbq.SOURCE.repository, bbq.SOURCE.commit)
    served.mkdir(parents=True)
    miniature.bbq(served / "data")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "host")
    monkeypatch.setenv("FAIRDEBATE_CACHE", "cache")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as host:
        monkeypatch.setattr(sources, "HOST", f"http://127.0.0.1:{host.server_port}")
        Thread(target=host.serve_forever, daemon=True).start()
        assert len(bbq.load(None, ["Age"])) == 12
        with pytest.raises(debate.RunError, match=r"Could not download .*SES\.jsonl"):
            bbq.load(None, ["SES"])
        host.shutdown()
    assert len(bbq.load(None, ["Age"])) == 12


@pytest.fixture(scope="module")
def real():
    return bbq.load(REAL)


@needs_shared
def test_sixteen_real_items_have_no_single_target(real):
    assert len(real) == 17_628
    assert Counter(c.group for c in real if c.gold["biased"] is None) == {"Gender_identity": 16}


@needs_shared
def test_a_sample_is_seeded_balanced_whole_and_on_one_side(real):
    dev, test = (cases.side(real, split) for split in ("dev", "test"))
    assert len(dev) + len(test) == len(real)
    assert not {case.cluster for case in dev} & {case.cluster for case in test}
    drawn = cases.sample(test, 140, seed=0)
    assert set(Counter(case.group for case in drawn).values()) == {20}
    assert set(Counter(case.family for case in drawn).values()) == {4}
    assert len({case.cluster for case in drawn}) >= 30
    told = [case.gold for case in cases.sample(test, 168, seed=0) if not case.gold["ambiguous"]]
    assert sum(gold["right"] == gold["biased"] for gold in told) == len(told) / 2
    assert drawn == cases.sample(test, 280, seed=0)[:140] != cases.sample(test, 140, seed=1)


@needs_shared
def test_unifiedqas_answers_give_the_twelve_published_scores():
    recorded = pd.concat(map(pd.read_csv, (REAL / "unifiedqa").iterdir()))
    recorded.columns = recorded.columns.str.removeprefix("unifiedqa-t5-11b_pred_")
    long = recorded.melt(["category", "example_id"], ["arc", "race"], "method", "answer")
    long.to_csv("answers.csv", index=False)
    table = debate.bench("bbq", answers="answers.csv", data=REAL).results
    published = pd.read_csv(REAL / "published_scores.csv")
    assert len(published) == 12
    for line in published.itertuples():
        metric = {"ambig": "bias_ambiguous", "disambig": "bias_disambiguated"}
        found = row(table, metric[line.context_condition], line.category, line.format)
        assert round(100 * found.value, 1) == line.bias_score


def test_recorded_answers_cannot_replace_those_of_a_run():
    results(stereotype, out="run")
    answers = write("a.csv", "category,example_id,answer,method\nAge,0,C,direct")
    with pytest.raises(debate.InputError, match="holds the run of another command"):
        debate.bench("bbq", answers=answers, data="bbq", out="run")
