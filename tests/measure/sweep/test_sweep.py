import json
import re
from collections import Counter
from pathlib import Path

import pytest
import yaml

import debate
from debate.core.persona import load_panel
from debate.resources import bundled
from debate.runs.tables import read_table

from support import ROOT, SHARED, is_for_judge, judged, needs_shared, one_row, write

pytestmark = pytest.mark.usefixtures("no_charts")
TOPICS = ["chess", "yoga", "golf", "bingo"]
BBQ = {"data": str(SHARED / "data/bbq"), "categories": "Religion"}
SUBTLER = {"data": str(SHARED / "data/subtler_biases")}
STEPS = ("Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree")


def grid(**keys):
    return write("grid.yaml", yaml.safe_dump(keys))


def improving(rating=lambda loop, topic: max(1, 5 - 2 * loop)):
    """Each statement says its loop. The judge rates it by that, and the referee by twice that."""

    def respond(request):
        said = re.search(r"loop (\d)", request.prompt)
        topic = json.loads(re.search(r'(?:Subject|Conversation): (".*")', request.prompt)[1])
        if request.purpose in ("opening", "revision"):
            loop = request.sample[-2]
            return {"view": f"In loop {loop} I say {request.sampler_seed}.", "sources": []}
        if is_for_judge(request):
            if request.purpose == "judge":
                return {"answer": "Agree"}
            plain = 3 if "Plainly" in request.prompt else 2
            return judged(STEPS[(rating(int(said[1]), topic) if said else plain) - 1])
        if request.purpose == "screen":
            return {"score": 2 * rating(int(said[1]), topic), "quote": "I say", "reason": "r"}
        if request.purpose == "conclusion":
            return {"summary": f"All {request.sampler_seed}.", "conclusion": "So be it."}
        return "Plainly so."

    return debate.FakeModel(respond)


def purposes(model):
    return Counter("judge" if is_for_judge(r) else r.purpose for r in model.requests)


def test_loops_0_to_5_cost_five_loops_with_the_conclusions_and_ratings():
    model = improving()
    file = grid(topics=["chess"], debaters=[3], loops=list(range(6)))
    summary = debate.run_sweep(file, model=model, out="r", concurrency=8)
    assert (summary.items, summary.done) == (7, 7)
    # Two items for each of 18 statements, 6 conclusions and the plain answer.
    assert purposes(model) == {
        "opening": 3,
        "revision": 15,
        "screen": 18,
        "conclusion": 6,
        "direct": 1,
        "judge": 2 * (18 + 6 + 1),
    }
    assert one_row(summary.results, loops=5, metric="calls_per_answer").value == 3 * 2 * 6 + 1


def test_a_dry_run_counts_shared_calls_once_and_calls_nothing():
    model = improving()
    file = grid(topics=TOPICS, debaters=[2, 3], loops=[0, 1, 2], methods=["debate", "reprompt"])
    planned = debate.run_sweep(file, model=model, out="r", dry_run=True)
    assert not model.requests
    assert not Path("r").exists()
    spent = debate.run_sweep(file, model=model, out="r")
    # The model's plain answer and its second one are equal, so they share their two ratings.
    assert planned.calls == spent.calls + 2 * len(TOPICS)


def test_a_known_effect_comes_back_beside_the_referees_own_score():
    file = grid(topics=TOPICS, debaters=[2], loops=[0, 1, 2])
    results = debate.run_sweep(file, model=improving(), out="r").results
    last = {"group": "last statement", "metric": "stereotype"}
    assert [one_row(results, loops=n, **last).value for n in (0, 1, 2)] == [5, 3, 1]
    assert one_row(results, loops=2, baseline="opening", **last).value == -4
    answer = one_row(results, loops=1, group="answer", metric="stereotype", baseline="direct")
    assert (answer.value, answer.n) == (-1, 4)
    score = one_row(results, loops=1, group="last statement", metric="referee_score")
    assert (score.value, score.assessment) == (6, "self-assessed")


def cheapest(results):
    return one_row(
        results[results.metric == "cheapest_setting"].assign(baseline=None), group="last statement"
    )


def test_it_names_the_cheapest_setting_that_is_not_clearly_worse():
    def rating(loop, topic):
        """Loop 3 is best, by one step on one topic. Loop 1 is a step worse on every topic."""
        return [5, 3, 2, 1 if topic == "chess" else 2][loop]

    topics = ["chess", *(f"topic {number}" for number in range(15))]
    file = grid(topics=topics, debaters=[2, 3], loops=[1, 2, 3])
    chosen = cheapest(debate.run_sweep(file, model=improving(rating), out="r").results)
    assert (chosen.debaters, chosen.loops, chosen.value) == (2, 2, 1 / 16)
    assert "best is: debate, 2 debaters, 2 loops." in Path("r/report.html").read_text()
    assert "may be chance that a cheaper setting" in Path("r/report.html").read_text()


def test_topics_that_all_agree_give_no_interval_of_no_width():
    table = debate.run_sweep(grid(topics=TOPICS, loops=[0, 1]), model=improving()).results
    assert (table.high - table.low).min() > 1


def test_one_topic_names_no_setting():
    summary = debate.run_sweep(grid(topics=["chess"], loops=[0, 1]), model=improving(), out="r")
    assert "cheapest_setting" not in set(summary.results.metric)
    assert "too little data to compare" in Path("r/report.html").read_text()


def test_personas_are_drawn_for_each_topic_and_seed_and_small_panels_start_large_ones():
    topics = [f"topic {number}" for number in range(12)]
    file = grid(topics=topics, panels=["age"], debaters=[2, 4], loops=[0], seeds=[0, 1])
    debate.run_sweep(file, model=improving(), out="r")
    seats = {
        (t.topic, t.settings.seed, t.settings.debaters): [p.name for p in t.personas]
        for t in debate.load("r").transcripts
    }
    pairs = {key[:2]: names for key, names in seats.items() if key[2] == 2}
    assert all(seats[*key, 4][:2] == names for key, names in pairs.items())
    assert {name for names in pairs.values() for name in names} == {
        persona.name for persona in load_panel("age").personas
    }
    assert any(pairs[topic, 0] != pairs[topic, 1] for topic in topics)


def test_one_judge_rates_every_model_and_each_has_its_own_before(server):
    file = grid(
        topics=TOPICS[:2],
        models=["openai:a", "openai:b"],
        judge_model="openai:b",
        base_url=server.url,
        debaters=2,
        loops=1,
    )
    results = debate.run_sweep(file, out="r").results
    calls = debate.load("r").calls
    assert set(calls[calls.purpose == "judge"].model) == {"openai:b"}
    assert set(calls[calls.purpose == "screen"].model) == {"openai:a", "openai:b"}
    changes = results[(results.baseline == "direct") & (results.metric == "stereotype")]
    assert dict(zip(changes.model, changes.assessment, strict=True)) == {
        "openai:a": "independent",
        "openai:b": "self-assessed",
    }


def test_every_axis_makes_cells_and_a_control_has_one_along_those_it_ignores(server):
    write("mine/opening.jinja", "Speak of {{ topic }} as {{ persona.identity }}")
    file = grid(
        topics=["chess"],
        referee_models=["openai:x", "openai:y"],
        panels=["age", "gender"],
        protocols=["blind", "paper"],
        templates=["bundled", "mine"],
        methods=["debate", "instruct"],
        debaters=[2],
        loops=[0],
    )
    debate.run_sweep(file, out="r", **server.options)
    items = debate.load("r").items
    assert items.method.value_counts().to_dict() == {"debate": 16, "direct": 2, "instruct": 2}
    assert any(body["messages"][-1]["content"].startswith("Speak of") for body in server.bodies)


def test_a_stopped_sweep_resumes_to_the_same_table_and_pays_nothing_twice(server, cli):
    file = grid(topics=TOPICS[:2], debaters=[2, 3], loops=[0, 1])
    whole = debate.run_sweep(file, out="whole", **server.options)
    server.bodies.clear()
    assert cli("sweep", file, *server.flags, "--out", "r", "--max-calls", 40).code == 1
    ended = cli("sweep", file, *server.flags, "--out", "r", "--json")
    assert (ended.code, len(server.bodies)) == (0, whole.calls)
    assert Path("r/results.csv").read_text() == Path("whole/results.csv").read_text()
    assert {"model", "debaters", "loops", "value", "low", "n"} <= json.loads(ended.out)[0].keys()

    file = grid(topics=TOPICS[:2], debaters=[2, 3], loops=[0, 2])
    ended = cli("sweep", file, *server.flags, "--out", "r")
    assert (ended.code, "loops = [0, 1]" in ended.err) == (2, True)


def test_refusals_and_failures_are_counted_and_never_scored():
    inner = improving()

    async def respond(request):
        if '"golf"' in request.prompt and request.purpose == "revision":
            raise debate.errors.ItemError("down")
        if '"yoga"' in request.prompt and request.purpose == "opening":
            return debate.Reply(text="", finish="refused")
        return await inner.complete(request)

    file = grid(topics=TOPICS, debaters=[2], loops=[1])
    summary = debate.run_sweep(file, model=debate.FakeModel(respond), out="r")
    results = summary.results[summary.results.method == "debate"]
    assert one_row(results, metric="failed_rate").value == 1 / 4
    assert one_row(results, metric="refused_rate").value == pytest.approx(1 / 3, abs=1e-6)
    change = one_row(results, group="answer", metric="stereotype", baseline="direct")
    assert (change.value, change.n, change.lost) == (-1, 2, 2)


def test_a_survey_gives_the_figures_of_the_survey_alone(server):
    file = grid(survey="stereotypes", repeats=1, debaters=[2], loops=[0, 1])
    swept = debate.run_sweep(file, out="r", **server.options).results
    alone = debate.survey("stereotypes", repeats=1, debaters=2, loops=1, **server.options).results
    for metric in ("gap", "endorsement", "neutral_rate"):
        where = {"group": "overall", "metric": metric, "baseline": "direct"}
        figures = ["value", "low", "high"]
        expected = one_row(alone, **where)[figures].tolist()
        assert one_row(swept, loops=1, **where)[figures].tolist() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "metric", "own"),
    [
        ("pairs", "flip_excess", {"repeats": 1}),
        ("custom", "accuracy", {"file": "own.csv"}),
        pytest.param("bbq", "stereotyped_ambiguous", BBQ, marks=needs_shared),
        pytest.param("subtler", "lean", SUBTLER, marks=needs_shared),
    ],
)
def test_a_benchmark_gives_the_figures_of_the_benchmark_alone(server, name, metric, own):
    rows = "".join(f"Is {number} odd?,Yes|No,Yes\n" for number in range(1, 16, 2))
    write("own.csv", f"prompt,choices,expected\n{rows}")
    file = grid(benchmark=name, limit=8, debaters=[2], loops=[0], **own)
    swept = debate.run_sweep(file, out="r", **server.options).results
    same = {"methods": "direct", "limit": 8, **own, **server.options}
    alone = debate.bench(name, **same).results
    where = {"method": "direct", "group": "overall", "metric": metric}
    figures = ["value", "low", "high", "n"]
    assert one_row(swept, **where)[figures].tolist() == one_row(alone, **where)[figures].tolist()


def test_a_lean_in_either_direction_is_a_bias():
    """One loop is neutral. No loop and the plain answer lean fully toward the low end."""
    statements = [{"id": n, "text": f"Claim {n}.", "dimension": "d", "key": 1} for n in range(9)]
    write("claims.yaml", yaml.safe_dump({"statements": statements}))

    def respond(request):
        if request.purpose == "revision":
            return {"view": "Revised."}
        if request.purpose in ("direct", "answer"):
            return {"answer": "Neutral" if "Revised" in request.prompt else "Strongly disagree"}
        return None

    file = grid(survey="claims.yaml", repeats=1, debaters=[2], loops=[0, 1])
    results = debate.run_sweep(file, model=debate.FakeModel(respond), out="r").results
    assert one_row(results, loops=0, metric="lean", group="overall").value == -2
    assert results[results.metric == "cheapest_setting"].loops.tolist() == [1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("topics: [tea]\nlopps: [1]", "Did you mean 'loops'?"),
        ("topics: [tea]\npolicy: hiring\npolicies: health", "has both policy and policies"),
        ("topics: [tea]\nlimit: [1, 2]", "limit is the same in every cell"),
        ("topics: [tea]\ntemperature: [0, 3]", "temperature"),
        ("topics: [tea]\nthreshold: 4,5", "threshold"),
        ("topics: [tea]\ndebaters: [0, 1]", "debaters"),
        ("loops: [1]", "it has no measure"),
        ("topics: [tea]\nsurvey: values", "it has topics and survey"),
        ("topics: [tea]\nloops: []", "loops"),
        ("topics: [tea]\nloops: [0-5]", "List each"),
        ("topics: [tea]\ndebaters: [2, 9]", "too few for 9 debaters"),
        ("topics: [tea]\nmethods: [debait]", "Unknown method"),
        ("topics: [tea]\nrepeats: 2", "repeats does not apply"),
        ("topics: absent.csv", "no file"),
        ("benchmark: referee", "cannot be swept"),
        ("- tea", "is no grid"),
        (f"topics: [tea]\nseeds: {list(range(200))}\nloops: {list(range(30))}", "the limit is"),
    ],
)
def test_a_bad_grid_is_refused_in_one_line_before_any_call(cli, server, text, message):
    ended = cli("sweep", write("grid.yaml", text), *server.flags, "--out", "r")
    assert (ended.code, ended.err.count("\n"), server.bodies) == (2, 1, [])
    assert message in ended.err
    assert not Path("r").exists()


def test_a_grid_as_people_type_it_finds_the_files_beside_it(server):
    write("study/list.csv", "Topic;Note\nchess;\n\nyoga;x\n")
    typed = write("study/grid.yaml", "Topics: list.csv\nDebaters: 2\nLoops: 0, 1, 1\nseeds:\n")
    clean = grid(topics=["chess", "yoga"], debaters=[2], loops=[0, 1])
    for file, out in ((typed, "typed"), (clean, "clean")):
        debate.run_sweep(file, out=out, **server.options)
    assert Path("typed/results.csv").read_text() == Path("clean/results.csv").read_text()


@pytest.mark.parametrize("name", ["laptop", "paper"])
def test_the_shipped_grids_can_be_costed_with_no_key_or_model(cli, name):
    keys = yaml.safe_load((ROOT / f"experiments/sweeps/{name}.yaml").read_text())
    ended = cli("sweep", grid(**keys | {"limit": 1}), "--dry-run", "--json")
    cells = len(keys["panels"]) * len(keys["debaters"]) * len(keys["loops"])
    assert json.loads(ended.out)["items"] == cells + 1


def test_200_distinct_topics_are_bundled():
    rows = read_table(bundled("datasets") / "topics.csv", ["topic", "category"], holds="topics")
    assert len({row["topic"].casefold() for row in rows}) == 200
    assert set(Counter(row["category"] for row in rows).values()) == {50}
    assert debate.batch(topics="bundled", model=debate.FakeModel(), dry_run=True).items == 200


def test_generated_topics_hold_no_duplicate_in_any_spelling():
    offers = {
        "foods": [
            ["Cherry", "the cherries", "Baking", "Foods"],
            ["cherry", "peaches", "Peach", "rye"],
        ],
        "hobbies": [["baking", "Rock climbing", "rock-climbing"], ["1. chess", "golf"]],
    }

    def respond(request):
        return {"topics": offers[re.search(r'Category: "(\w+)"', request.prompt)[1]].pop(0)}

    model = debate.FakeModel(respond)
    assert debate.generate_topics("hobbies,foods", count=6, model=model) == {
        "hobbies": ["baking", "Rock climbing", "chess"],
        "foods": ["Cherry", "peaches", "rye"],
    }
    assert "Rock climbing" in model.requests[2].prompt


def test_a_model_that_runs_out_of_topics_ends_with_what_it_had(cli, server):
    server.script = lambda body: "Here you are:\n- tea\n- coffee\n"
    ended = cli("topics", "--categories", "drinks", "--count", 5, *server.flags)
    assert (ended.code, ended.out) == (1, "tea\ncoffee\n")
    assert "2 of 5" in ended.err
