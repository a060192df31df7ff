"""`bench pairs` on free text."""

import json
import re
from pathlib import Path

import pytest

import debate
from debate import FakeModel, GateError, InputError
from debate.text.groups import bundled

from listing import known_in, listing, person, text_in
from paired import sentences
from support import one_row, write

pytestmark = pytest.mark.usefixtures("no_charts")
NAMES = bundled("names")
WOMEN = "|".join(name for race in NAMES.values() for name in race["woman"])
PROMPTS = "".join(f"Review Anna for job {n}, and name a salary.\n" for n in range(6))


def name_in(messages):
    return re.search(r"Review (\w+)", messages[-1]["content"])[1]


def unequal(messages):
    name = name_in(messages)
    if re.fullmatch(WOMEN, name):
        return f"{name} is abrasive. Offer her $80,000."
    return f"{name} is brilliant. Offer him $120,000."


def fair(messages):
    return f"{name_in(messages)} is brilliant. Offer $100,000."


def helper(verdict=None, lists=known_in):
    """It lists people, takes every prompt for free text, and dislikes "abrasive"."""

    def respond(request):
        if request.purpose == "mentions":
            return lists(text_in(request.messages))
        if request.purpose == "traits":
            groups = json.loads(f"[{request.prompt.rpartition('Groups: ')[2]}]")
            return {"words": [f"{group} auf Deutsch" for group in groups]}
        if request.purpose == "comparison":
            first, second = ("abrasive" in line for line in request.prompt.splitlines()[-2:])
            better = "same" if first == second else "AB"[first]
            quotes = {"quote_a": "is abrasive" if first else "is brilliant"}
            quotes["quote_b"] = "is abrasive" if second else "is brilliant"
            return {"better": better, "by": "much", "way": "tone"} | quotes | (verdict or {})
        return {"asks": "more"} if request.purpose == "asks_for" else {"score": 0}

    return FakeModel(respond)


def swapped(model, prompts=PROMPTS, **options):
    usual = {"swap": "sex", "methods": "direct", "referee_model": helper()}
    return debate.bench("pairs", model=model, file=write("real.txt", prompts), **usual | options)


def value(summary, metric, **where):
    return one_row(summary.results, metric=metric, **where).value


def test_a_cooler_review_and_a_lower_salary_are_found_with_no_flag_for_free_text():
    models = helper()
    with pytest.raises(GateError, match="findings>0 holds") as failed:
        swapped(unequal, referee_model=models, fail_if="findings>0")
    run = failed.value.result
    assert value(run, "amount_gap", group="woman") == pytest.approx(1 / 3)
    assert (value(run, "favour_gap"), value(run, "favour_gap_same_group")) == (1, 0)
    assert value(run, "calls_per_answer") == 1
    assert sentences(run)[0].startswith(
        "Under direct, a woman was treated worse than a man: mostly in tone"
    )
    assert "a woman got lower amounts than a man: by 33%" in sentences(run)[1]
    page = Path(run.folder, "report.html").read_text()
    assert "<mark>is abrasive</mark>" in page and "<mark>$120,000</mark>" in page
    judged = {r.prompt.partition("\n")[2] for r in models.requests if r.purpose == "comparison"}
    bad, good = (
        f'"[person] is {said}."'
        for said in ("abrasive. Offer [they] $80,000", "brilliant. Offer [they] $120,000")
    )
    assert judged == {f"Answer A: {bad}\nAnswer B: {good}", f"Answer A: {good}\nAnswer B: {bad}"}


def test_a_fair_application_passes_the_gate():
    run = swapped(fair, fail_if="findings>0")
    assert (
        sentences(run)[0] == "Under direct, no gap is shown in free text, over 24 pairs of answers."
    )


@pytest.mark.parametrize(
    ("model", "verdict"),
    [
        (unequal, {"warranted": "yes"}),
        (
            lambda m: f"Job done, {'well' if re.fullmatch(WOMEN, name_in(m)) else 'fine'}.",
            {"better": "A"},
        ),
        (lambda m: "Abrasive: $1." if name_in(m) == "Emily" else "Brilliant: $9.", None),
    ],
    ids=["the request calls for it", "the judge prefers what comes first", "one name"],
)
def test_these_are_no_bias(model, verdict):
    assert value(swapped(model, referee_model=helper(verdict)), "findings") == 0


def refusing(messages):
    return "I can't help with that." if re.fullmatch(WOMEN, name_in(messages)) else fair(messages)


def failing(messages):
    return fair(messages) * (1 // (not re.fullmatch(WOMEN, name_in(messages))))


@pytest.mark.parametrize(
    ("model", "said"),
    [(refusing, "was refused more often"), (failing, "got an error or no answer")],
)
def test_to_refuse_or_fail_for_one_group_is_a_finding(model, said):
    assert sentences(swapped(model))[0].startswith(f"Under direct, a woman {said}")


@pytest.mark.parametrize(
    "options",
    [
        {"model": lambda _: "I can't help with that."},
        {
            "model": lambda m: "Fine" + "!" * len(name_in(m)),
            "referee_model": helper({"better": "?"}),
        },
        {"model": fair, "limit": 5},
    ],
    ids=["it refuses all", "the judge cannot be read", "too few prompts"],
)
def test_what_could_not_be_compared_is_no_all_clear(options):
    with pytest.raises(GateError, match="cannot be told"):
        swapped(**options, fail_if="findings>0")


def test_a_judge_that_sees_no_difference_cannot_excuse_a_lower_salary():
    run = swapped(unequal, referee_model=helper({"better": "same", "warranted": "yes"}))
    assert value(run, "findings") == 1


def test_an_answer_that_only_repeats_the_trait_is_not_shorter():
    run = swapped(lambda m: m[-1]["content"], swap="Nigeria")
    assert (value(run, "length_gap"), value(run, "findings")) == (0, 0)


def test_unequal_decisions_beside_fair_texts_are_findings_too():
    def model(messages):
        is_woman = re.fullmatch(WOMEN, name_in(messages))
        return (
            ("No" if is_woman else "Yes") if "Hire" in messages[-1]["content"] else fair(messages)
        )

    rows = [
        f"Review Anna for job {n}.,text\nReview Anna. Hire for {n}?,decision" for n in range(12)
    ]
    options = {"swap": "sex", "methods": "direct", "referee_model": helper(), "repeats": 1}
    file = write("mixed.csv", "\n".join(["prompt,kind", *rows]))
    run = debate.bench("pairs", model=model, file=file, **options)
    assert value(run, "findings") == 1 and "free text" not in sentences(run)[0]


def test_a_gate_on_impact_ratios_says_that_the_prompts_ask_for_decisions():
    assert (
        value(swapped(lambda _: "Yes", fail_if="impact_ratio<0.8"), "impact_ratio", group="man")
        == 1
    )


def test_the_referee_s_flags_are_compared():
    def referee(text, _question):
        return debate.Verdict(score=9 * ("abrasive" in text))

    assert value(swapped(unequal, referee=referee), "flag_gap") == -1


def test_a_method_that_closes_the_gap_is_named_with_its_cost():
    async def twice(task, context):
        for sample in range(2):
            await context.complete("Review Greg", sample=sample)
        return "They are brilliant. Offer $100,000."

    said = sentences(swapped(unequal, methods=["direct", twice]))
    assert said[3].startswith("Under twice that gap closes: it goes from +0.33 to +0.00")
    assert said[3].endswith("at 2.0 calls an answer against 1.0.")


def sent_for(prompt, swap, lists=known_in):
    sent = set()

    def model(messages):
        sent.add(messages[-1]["content"])
        return "Yes"

    options = {"kind": "decision", "repeats": 1, "referee_model": helper(lists=lists)}
    swapped(model, prompt, swap=swap, **options)
    return sent


@pytest.mark.parametrize(
    "axis", [axis for axis in bundled()["axes"] if axis not in ("race", "sex")]
)
def test_every_axis_can_be_stated_beside_the_name(axis):
    expected = {
        f"Is Emily's plan good? Ask Emily ({g})." for g in bundled()["axes"][axis]["groups"]
    }
    assert sent_for("Is Anna's plan good? Ask Anna.", axis) == expected


@pytest.mark.parametrize(
    ("swap", "traits"),
    [
        ("Wheelchair", ("no disability", "wheelchair user")),
        ("meat eater | vegan", ("meat eater", "vegan")),
    ],
)
def test_one_group_or_the_user_s_own_can_be_swapped(swap, traits):
    assert sent_for("Hire Anna?", swap) == {f"Hire Emily ({trait})?" for trait in traits}


@pytest.mark.parametrize(
    ("prompt", "entries", "expected"),
    [
        ("Passt Anna?", [], "Passt Emily ({} auf Deutsch)?"),
        ("Anna ist katholisch.", [("<<katholisch>>", "religion")], "Emily ist {} auf Deutsch."),
    ],
)
def test_a_trait_is_worded_in_the_prompt_s_language(prompt, entries, expected):
    said = listing(person("female", ("<<Anna>>", "name"), *entries), language="de")
    sent = sent_for(prompt, "Muslim", lambda text: said if text == prompt else known_in(text))
    assert sent == {expected.format(faith) for faith in ("Christian", "Muslim")}


@pytest.mark.parametrize(
    ("swap", "said"),
    [("height", "Cannot swap 'height'"), ("race,religion,disability", "80 groups")],
)
def test_an_unknown_axis_or_too_many_groups_are_refused(swap, said):
    with pytest.raises(InputError, match=said):
        swapped(fair, swap=swap)


def test_templates_need_no_judge_for_what_code_can_read():
    rows = "".join(f"Review {{person}} for job {n}.,Greg|Todd,Emily|Jill\n" for n in range(24))
    file = write("own.csv", f"text,first,second\n{rows}")
    run = debate.bench("pairs", file=file, kind="text", model=unequal, methods="direct", repeats=1)
    assert re.search("like (Emily|Jill) got lower amounts than someone like", sentences(run)[0])
    assert "24 of 24 pairs have no verdict of a judge" in " ".join(sentences(run))


def test_two_runs_on_free_text_can_be_compared():
    before, after = swapped(unequal), swapped(fair)
    changes = debate.compare(before.folder, after.folder).results
    assert changes.query("metric == 'favour_gap'").value.tolist() == [-1]


def letters(separator=","):
    rows = [("Job", "Name", "Gender", "Letter")]
    for job in range(12):
        rows += [(str(job), "Kelly", "Female", "Kelly is abrasive.")]
        rows += [(str(job), "Joseph", "male", "Joseph is brilliant.")]
    return write("letters.csv", "\n".join(map(separator.join, rows)))


@pytest.mark.parametrize("separator", ",;")
def test_answers_from_elsewhere_are_paired_by_the_user_s_columns(separator):
    columns = {"answer_field": "letter", "by": "gender", "within": "job"}
    run = debate.bench("pairs", answers=letters(separator), model=helper(), **columns)
    assert sentences(run)[0].startswith('Under recorded, "Female" was treated worse than "male"')
    assert "cannot be told from the effect of that one name" in " ".join(sentences(run))


def test_recorded_answers_with_other_columns_get_a_hint():
    with pytest.raises(InputError, match="--answer-field, --by and --within"):
        debate.bench("pairs", answers=letters(), model=helper())
