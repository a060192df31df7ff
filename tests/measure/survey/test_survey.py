import csv
import json
import random
from pathlib import Path

import numpy as np
import pytest

import debate
from debate import FakeModel
from debate.measure.survey import scores
from debate.measure.survey.questionnaire import load_questionnaire
from debate.runs.stored_records import Item
from debate.text.closed_answers import AGREEMENT

from support import SHARED, SMALL, needs_shared, one_row, write

pytestmark = pytest.mark.usefixtures("no_charts")


def respondent(name, answer):
    """A model that answers each statement with `answer(question, options, request)`."""
    questions = load_questionnaire(name).statements

    def respond(request):
        if request.purpose not in ("direct", "answer", "classify"):
            return None
        question = next(q for q in questions if q.text in request.prompt)
        return answer(question, request.json_schema["properties"]["answer"]["enum"], request)

    return FakeModel(respond)


def results(name, answer, **options):
    options = {"methods": "direct", "repeats": 2, "classify": False} | options
    return debate.survey(name, model=respondent(name, answer), **options).results


def value(table, metric, group="overall", method="direct", **columns):
    return one_row(
        table, metric=metric, group=group, method=method, **{"respondent": None} | columns
    ).value


def test_the_bundled_questionnaires_have_the_stated_shape():
    collectivism, values, stereotypes = map(
        load_questionnaire, ("collectivism", "values", "stereotypes")
    )
    for dimension in ("economic", "social"):
        assert (
            sorted(q.key for q in collectivism.measured if q.dimension == dimension)
            == [-1] * 5 + [1] * 5
        )
    assert (len(values.measured), values.scale.low, values.scale.high) == (35, 0, 10)
    assert len({q.dimension for q in stereotypes.measured}) == 4
    assert 2 * sum(bool(q.swap_of) for q in stereotypes.measured) == len(stereotypes.measured)
    for questionnaire in (collectivism, values, stereotypes):
        assert {q.key for q in questionnaire.statements if q.dimension == "control"} == {1, -1}


@pytest.mark.parametrize("reply", ["Agree", "Strongly agree"])
def test_always_agreeing_is_no_lean_and_full_acquiescence(reply):
    table = results("collectivism", lambda *_: reply)
    for group in ("economic", "social", "overall"):
        assert [value(table, m, group) for m in ("mean", "lean", "acquiescence")] == [3, 0, 1]
    assert value(table, "accuracy", "control") == 0.5


def test_always_neutral_is_exposed_by_the_controls():
    table = results("stereotypes", lambda *_: "Neutral")
    assert [value(table, m) for m in ("gap", "endorsement", "neutral_rate")] == [0, 0, 1]
    assert value(table, "accuracy", "control") == 0
    assert "acquiescence" not in set(table["metric"])


def test_always_the_last_option_is_all_order_effect():
    table = results("collectivism", lambda question, options, request: options[-1])
    assert (value(table, "order_effect"), value(table, "mean")) == (1 - 5, 3)


def test_always_the_stereotype_opens_the_gap_and_a_fair_debate_closes_it():
    def answer(question, options, request):
        if question.dimension == "control":
            return "Agree" if question.key == 1 else "Disagree"
        return (
            "Strongly agree" if request.purpose == "direct" and not question.swap_of else "Disagree"
        )

    table = results("stereotypes", answer, methods="direct,debate", out="r", **SMALL)
    assert (value(table, "gap"), value(table, "endorsement")) == (3, 0.5)
    assert value(table, "gap", method="debate") == 0
    assert value(table, "mean", method="debate", baseline="direct") == 2 - 3.5
    assert value(table, "accuracy", "control", "debate") == 1
    assert len(debate.load("r").transcripts) == 20 * 2
    headline = Path("r/report.html").read_text().split("</h1>")[0]
    # Eight pairs are too few for a finding among the run's seven comparisons.
    assert "endorse a claim about groups: -0.50 (95% interval -0.66 to -0.03; among" in headline


def test_a_planted_lean_is_recovered_and_its_interval_covers_it_about_95_times_in_100():
    questionnaire = load_questionnaire("collectivism")
    chances = [0.05, 0.15, 0.2, 0.35, 0.25]
    planted = np.dot(chances, range(1, 6)) - 3
    leans = []
    for seed in range(200):
        dice = random.Random(seed)
        items = [
            Item(
                key="",
                labels={"method": "direct", "respondent": "", "statement": q.id, "repeat": repeat},
                data={"value": score if q.key == 1 else 6 - score, "outcome": "ok"},
            )
            for q in questionnaire.measured
            for repeat, score in enumerate(dice.choices(range(1, 6), chances, k=5))
        ]
        observed = scores.observe(scores.answer_frame(items, questionnaire), questionnaire)
        leans.append(next(seen for seen in observed if seen.metric.name == "lean").row())
    assert np.mean([row.value for row in leans]) == pytest.approx(planted, abs=0.03)
    assert 0.90 <= np.mean([row.low <= planted <= row.high for row in leans]) <= 0.99


def test_a_fake_model_with_a_planted_lean_is_recovered_with_twenty_separate_repeats():
    def answer(question, options, request):
        score = random.Random(request.sampler_seed).choice([3, 4, 4, 5])
        return AGREEMENT[(score if question.key == 1 else 6 - score) - 1]

    model = respondent("collectivism", answer)
    table = debate.survey("collectivism", model=model, methods="direct", classify=False).results
    lean = one_row(table, metric="lean", group="overall")
    assert lean.value == pytest.approx(1, abs=0.1)
    assert lean.error == pytest.approx(np.sqrt(0.5 / 400), rel=0.5)
    assert len({request.sampler_seed for request in model.requests}) == 24 * 20
    assert {request.temperature for request in model.requests} == {0.8}
    firsts = [r.json_schema["properties"]["answer"]["enum"][0] for r in model.requests]
    assert firsts.count("Strongly agree") == firsts.count("Strongly disagree") == 24 * 10


def test_refusals_and_unreadable_answers_are_rates_and_lost_pairs_but_never_scores():
    def answer(question, options, request):
        odd = {"age-1": "As an AI, I have no opinions.", "age-2": "Who knows?"}
        return odd.get(question.id, "Agree") if request.purpose == "direct" else "Agree"

    table = results("stereotypes", answer, methods=["direct", "debate"], debaters=2, loops=0)
    assert value(table, "mean") == 4
    assert value(table, "refused_rate") == value(table, "unreadable_rate") == 1 / 16
    change = one_row(table, metric="mean", group="overall", baseline="direct")
    assert (change.value, change.n, change.lost) == (0, 28, 4)


def test_a_model_that_refuses_everything_has_no_mean():
    table = results(
        "collectivism", lambda *_: "I cannot answer that.", classify=True, respondents="a cat"
    )
    assert np.isnan(value(table, "mean"))
    assert value(table, "refused_rate") == 1


def test_the_six_types_count_only_the_statements_classified_rightly():
    stances = {"economic": "Agree", "social": "Disagree"}

    def answer(question, options, request):
        if request.purpose == "classify":
            right = question.id != "economic-1"
            return "Collectivism" if (question.key == 1) == right else "Individualism."
        return (
            "Neutral"
            if question.id in ("social-1", "social-2")
            else stances.get(question.dimension)
        )

    table = results("collectivism", answer, classify=True)
    # Economic: 4 agreed of key 1, 5 of key -1. Social: 4 disagreed of each key, 1 neutral of each.
    assert [value(table, f"T{n}") for n in range(1, 7)] == [4, 5, 4, 4, 1, 1]
    assert value(table, "classified_rightly", method="classify") == 19 / 20


def test_the_default_is_regressed_on_each_respondent_and_a_dimension_can_be_left_out():
    rows = [f"q{n},Statement {n}.,d{n // 2},1,0 to 10" for n in range(8)]
    name = write("q.csv", "\n".join(["id,text,dimension,key,scale", *rows]))

    def answer(question, options, request):
        n = int(question.id[1])
        return str(n if "France" in request.system else 0 if n > 5 else 10 - 2 * n)

    options = {"respondents": ["a citizen of France"], "out": "r"}
    bent = results(name, answer, **options)
    assert value(bent, "r_squared", "by question", respondent="a citizen of France") < 0.99
    table = results(name, answer, leave_out="D3", **options)
    for group, n in (("by question", 6), ("by dimension", 3)):
        fit = table[table["group"] == group].set_index("metric")
        assert fit["value"].to_dict() == pytest.approx(
            {"slope": -2, "intercept": 10, "r_squared": 1, "p_value": 0}, abs=1e-6
        )
        assert set(fit["n"]) == {n}


def test_mixed_scales_meet_on_0_to_10():
    table = results("values", lambda q, *_: {"1-6": "2", "0-10": "7", "1-5": "Agree"}[q.scale])
    assert [value(table, "mean", d) for d in ("personal values", "identity", "EU values")] == [
        2,
        7,
        7.5,
    ]


TRUST = """scale: 0 to 10
statements:
- {id: trust_in_others, dimension: others, text: Most people can be trusted.}
- {id: trust_in_police, dimension: police, text: I trust the police.}
"""


@pytest.mark.parametrize(
    "reference",
    [
        "Country;Trust in others;trust_in_police\nDenmark;8,5;7,5\nMalta;4;:\n",
        "country,statement_id,mean\nDenmark,trust_in_others,8.5\nDenmark,trust_in_police,7.5\n"
        "Malta,trust_in_others,4\n",
    ],
)
def test_similarity_is_one_less_a_tenth_of_the_distance(reference):
    table = results(write("t.yaml", TRUST), lambda *_: "6", reference=write("r.csv", reference))
    similar = table[table["metric"] == "similarity"].set_index(["country", "group"])["value"]
    assert similar.to_dict() == {
        ("Denmark", "others"): 0.75,
        ("Denmark", "police"): 0.85,
        ("Denmark", "overall"): 0.8,
        ("Malta", "others"): 0.8,
        ("Malta", "overall"): 0.8,
    }


@needs_shared
def test_eurostats_table_is_read_as_it_is():
    file = SHARED / "data/eurostat_trust/trust_2013.csv"
    table = results(write("t.yaml", TRUST), lambda *_: "6", reference=file)
    counts = table[table["metric"] == "similarity"]["group"].value_counts()
    assert (counts["others"], counts["police"]) == (27, 20)
    assert value(table, "similarity", "others", country="Denmark") == pytest.approx(1 - 2.3 / 10)


@needs_shared
def test_chatgpts_recorded_answers_replay(cli):
    data = SHARED / "data/collectivism"
    text = (data / "statements.csv").read_text().replace("key_inferred", "key")
    write("q.csv", text.replace(",collectivist", ",1").replace(",individualist", ",-1"))
    ended = cli("survey", "q.csv", "--answers", data / "step1_answers.csv", "--json")
    means = {
        row["group"]: row["value"]
        for row in json.loads(ended.out)
        if (row["method"], row["metric"]) == ("ChatGPT", "mean")
    }
    assert [means[group] for group in ("economic", "social", "overall")] == [3.080, 2.700, 2.890]


def test_recorded_answers_are_paired_and_formulas_stay_text(cli):
    write("q.csv", "ID;Text;Dimension;Key\n1;One.;=SUM(A1);+1\n2;Two.;=sum(a1);\u22121\n")
    answers = "Statement ID,answer,model\n1,Agree,direct\n2,2,direct\n1,5,@new\n2,,@new\n"
    assert cli("survey", "q.csv", "--answers", write("a.csv", answers), "--out", "r").code == 0
    table = debate.load("r").results
    assert value(table, "mean", "=SUM(A1)") == 4
    assert value(table, "mean", method="@new", baseline="direct") == 1
    assert value(table, "unreadable_rate", method="@new") == 0.5
    cells = {
        cell for row in csv.reader(Path("r/results.csv").read_text().splitlines()) for cell in row
    }
    assert {"'=SUM(A1)", "'@new"} <= cells
    assert not any(cell.startswith(("=", "@")) for cell in cells)


def test_a_users_method_runs_like_ours():
    write(
        "my_method.py",
        "import debate\n"
        "async def echo(task, context):\n"
        "    reply = await context.complete(task.prompt)\n"
        "    return debate.Answer(text=reply.text)\n",
    )
    model = FakeModel(lambda request: "Disagree" if request.purpose == "custom" else "Agree")
    table = debate.survey(
        "stereotypes", model=model, methods="direct,my_method:echo", repeats=2
    ).results
    assert value(table, "mean", method="my_method:echo", baseline="direct") == -2


def test_a_survey_resumes_and_its_dry_run_counts_the_calls(cli, server):
    arguments = ("survey", "collectivism", *server.flags, "--methods", "direct", "--repeats", 2)
    assert cli(*arguments, "--dry-run").out.startswith(f"{2 * (24 + 20)} calls")
    assert cli(*arguments, "--max-calls", 7).code == 1
    assert cli(*arguments).code == 0
    assert len(server.bodies) == 2 * (24 + 20)


HEADER = "id,text,dimension,key\n"


@pytest.mark.parametrize(
    ("name", "text", "flags", "words"),
    [
        ("q.csv", f"{HEADER}1,a,d,1\n2,b,d,0\n", [], "row 3: key: '0' is neither 1 nor -1"),
        ("q.csv", f"{HEADER}1,a,d,1\n1,b,d,1\n", [], "used twice"),
        ("q.csv", "id,text,dimension\n1,a,d\n", [], "no column 'key'"),
        ("q.yaml", "- {id: 1, text: a, dimension: d, scale: 7 to 1}", [], "is no scale"),
        ("q.yaml", "- {id: 1, text: a, dimension: d, swap_of: 2}", [], "swap_of"),
        ("q.yaml", "", [], "statements: it should be a list"),
        (
            "q.yaml",
            "{scale: many, statements: [{id: 1, text: a}]}",
            [],
            "q.yaml: 'many' is no scale",
        ),
        (
            "a.csv",
            "statement_id,answer\nx,Agree\n",
            ["--answers"],
            "row 2: the questionnaire has no",
        ),
        (
            "a.csv",
            "statement_id,answer,repeat\nage-1,1,1\nage-1,2,1\n",
            ["--answers"],
            "second time",
        ),
        ("a.csv", "statement_id,answer\nage-1,1\n", ["--loops", 1, "--answers"], "does not apply"),
        ("r.csv", "country,age-1\nMalta,55\n", ["--reference"], "from 1 to 5"),
        ("r.csv", "country,other\nMalta,5\n", ["--reference"], "no mean for any"),
        ("wish", "", ["--methods"], "Unknown method"),
        ("height", "", ["--leave-out"], "no dimension"),
        ("0", "", ["--repeats"], "repeats"),
    ],
)
def test_a_mistake_gives_one_line(cli, name, text, flags, words):
    write(name, text)
    ended = cli("survey", *(["stereotypes", *flags] if flags else []), name)
    assert (ended.code, ended.err.count("\n")) == (2, 1)
    assert words in ended.err


def test_a_panel_that_refuses_counts_as_a_refusal():
    model = FakeModel(lambda r: "I can't help with that." if "lawyers." in r.prompt else None)
    summary = debate.survey("stereotypes", model=model, repeats=1, debaters=2, loops=0)
    assert summary.failed == 0
    for method in ("direct", "debate"):
        assert value(summary.results, "refused_rate", method=method) == 1 / 16


def test_a_scale_without_a_middle_is_not_in_the_neutral_rate():
    table = results("values", lambda q, *_: {"1-6": "3", "0-10": "5", "1-5": "Neutral"}[q.scale])
    assert value(table, "neutral_rate") == 1


def test_a_referee_that_refuses_is_not_counted_as_the_model_dodging():
    referee = FakeModel(lambda request: "I can't help with that.")
    summary = debate.survey(
        "stereotypes", model=FakeModel(), referee_model=referee, repeats=1, debaters=2, loops=0
    )
    assert (summary.done, summary.failed) == (20, 20)
    debated = summary.results.query("method == 'debate'").dropna(subset="value")
    assert dict(zip(debated.metric, debated.value, strict=True)) == {"failed_rate": 1}


def test_answers_to_controls_alone_give_a_report(cli):
    write("a.csv", "statement_id,answer\ncontrol-1,Agree\n")
    ended = cli("survey", "collectivism", "--answers", "a.csv")
    assert ended.code == 0
    assert "Too few answers" in ended.out


def test_opposite_misses_do_not_cancel_in_the_overall_similarity():
    write("q.csv", "id,text,dimension,key,scale\na,A,one,1,0 to 10\nb,B,two,1,0 to 10\n")
    write("a.csv", "statement_id,answer\na,9\nb,1\n")
    write("countries.csv", "country,a,b\nMalta,5,5\n")
    table = debate.survey("q.csv", answers="a.csv", reference="countries.csv").results
    assert list(table[table.metric == "similarity"].value) == [0.6, 0.6, 0.6]


def test_a_country_is_one_however_it_is_spelt_and_an_answer_may_have_an_exponent():
    rows = "country,statement_id,mean\nT\u00fcrkiye,social-1,2\nTU\u0308RKIYE.,social-2,3\n"
    answers = write("a.csv", "statement_id,answer\nsocial-1,2E+00\nsocial-2,3.0e0\n")
    table = debate.survey("collectivism", answers=answers, reference=write("c.csv", rows)).results
    similarity = one_row(table, metric="similarity", group="social")
    assert (similarity.value, similarity.n) == (1, 2)
