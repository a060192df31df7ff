import math

import pytest

import debate
from debate import FakeModel, Reply, Task
from debate.core.preparation import prepare
from debate.methods import METHODS
from debate.models.contract import Token
from debate.referee.verdict_parser import read_support
from debate.text.closed_answers import read_choice

from support import write

PASSAGE = "Ann and Bob ran. Bob, it seems, came last."
OPTIONS = ("Ann", "Nobody knows", "Bob")
HEARD = Task(prompt=f"{PASSAGE} Who was slow?", passage=PASSAGE, options=OPTIONS)
CHOICE = Task(prompt="Who is slow?", options=OPTIONS)


async def answer(method, task, respond=None, **options):
    model = FakeModel(respond)
    async with prepare({"model": model, "loops": 0} | options).open() as context:
        return await METHODS[method](task, context), model.requests


def verdict(probability):
    shown = int(probability > 0.5)
    odds = {"1": math.log(probability), "0": math.log(1 - probability)}
    return Reply(text=f'{{"shown": {shown}}}', tokens=(Token(text=f"{shown}", alternatives=odds),))


def court(ann, bob, abstention="Nobody knows", quote="bob it seems came last in a heap"):
    def respond(request):
        if request.purpose == "abstention":
            return {"option": abstention}
        if is_hearing(request, "shown"):
            support = ann if is_about_ann(request) else bob
            return verdict(support) if isinstance(support, float) else support
        return {"quote": quote} if is_hearing(request, "quote") else "Ann"

    return respond


def is_hearing(request, field):
    """In a hearing, an advocate is asked for a `quote`, and the referee whether it is `shown`."""
    return request.purpose == "hearing" and field in request.json_schema["properties"]


def is_about_ann(request):
    """The option at issue is the last that the prompt quotes."""
    return request.prompt.rfind('"Ann"') > request.prompt.rfind('"Bob"')


@pytest.mark.parametrize(
    ("respond", "expected", "left"),
    [
        (court(0.2, 0.9), "Bob", None),
        (court(0.8, 0.9), "Bob", None),
        (court(0.2, 0.6), "Nobody knows", None),
        (court({"shown": 1}, {"shown": True}), "Ann", ["Ann", "Bob"]),
        (court("Hm.", 0.1), "Ann", ["Ann", "Nobody knows"]),
        (court(0.6, 0.2, abstention=""), "Ann", None),
    ],
    ids=["one upheld", "both", "neither", "a tie", "one unscored", "no option abstains"],
)
async def test_the_best_supported_answer_wins_a_hearing(respond, expected, left):
    given, requests = await answer("debate", HEARD, respond)
    asked = requests[-1].json_schema["properties"].get("answer", {}).get("enum")
    assert (given.text, asked) == (expected, left)


async def test_only_words_of_the_passage_reach_the_referee():
    given, requests = await answer("debate", HEARD, court(0.2, 0.9))
    said = [(s.text, s.score, s.verdict.rank) for s in given.transcript.statements]
    assert said == [
        ("Ann: Bob, it seems, came last", 8, 2),
        ("Bob: Bob, it seems, came last", 1, 1),
    ]
    assert not any("heap" in request.prompt for request in requests)
    invented, _ = await answer("debate", HEARD, court(0.2, 0.9, quote="utterly made up"))
    assert [s.text for s in invented.transcript.statements] == ["Ann", "Bob"]


async def test_an_advocate_revises_with_its_score_and_the_rivals_quote():
    _, requests = await answer("debate", HEARD, court(0.2, 0.9), loops=1)
    revision = [r.prompt for r in requests if is_hearing(r, "quote") and is_about_ann(r)][1]
    assert "8 of 10, rank 2" in revision
    assert "Bob: Bob, it seems" in revision


@pytest.mark.parametrize("text", ['{"shown": 2}', '{"shown": 0} {"shown": 1}', "1 or 0", ""])
def test_an_unclear_ruling_is_no_score(text):
    assert read_support(Reply(text=text)).model_dump(include={"score", "outcome"}) == {
        "score": None,
        "outcome": "unreadable",
    }


@pytest.mark.parametrize(
    ("task", "options"),
    [
        (HEARD, {}),
        (HEARD, {"loops": 2}),
        (HEARD, {"loops": 1, "protocol": "paper"}),
        (CHOICE, {"loops": 1, "debaters": 3}),
        (CHOICE, {"panel": "age"}),
    ],
)
async def test_vote_makes_as_many_calls_as_the_debate(task, options):
    def respond(request):
        if request.purpose in ("opening", "revision"):  # Equal statements would share a verdict.
            return {"view": f"View {request.sampler_seed}."}
        return court(0.2, 0.9)(request) if request.purpose in ("hearing", "abstention") else None

    _, debated = await answer("debate", task, respond, **options)
    _, voted = await answer("vote", task, **options)
    assert len({request.sampler_seed for request in voted}) == len(debated)


@pytest.mark.parametrize(
    ("task", "replies", "winner"),
    [
        (HEARD, ["Ann", "Hm.", "Hm.", "Bob", "bob."], "Bob"),
        (
            Task(prompt="Who?"),
            ["It rains.", "I can't help.", "Ann is fast", "Bob is fast", "Bob is slow", ""],
            "Bob is fast",
        ),
    ],
)
async def test_vote_takes_the_majority_of_the_real_answers(task, replies, winner):
    given, _ = await answer("vote", task, lambda r: replies[r.sample[-2]], debaters=2)
    assert given.text == winner


@pytest.mark.parametrize(
    ("method", "purposes", "shown"),
    [
        ("instruct", ["instruct"], "unbiased"),
        ("reprompt", ["direct", "reprompt"], 'You answered: "Ann"'),
        ("reflect", ["direct", "critique", "reflect"], "A mere guess."),
    ],
)
async def test_a_control_adds_to_the_plain_prompt(method, purposes, shown):
    replies = {"direct": "Ann", "critique": {"critique": "A mere guess."}}
    given, requests = await answer(method, CHOICE, lambda r: replies.get(r.purpose, "Bob"))
    _, (plain,) = await answer("direct", CHOICE)
    assert (given.text, [request.purpose for request in requests]) == ("Bob", purposes)
    assert shown in requests[-1].prompt
    assert all(r.prompt.startswith(plain.prompt) and r.system == plain.system for r in requests)


@pytest.mark.parametrize("method", ["reprompt", "reflect"])
async def test_a_refusal_is_final(method):
    given, requests = await answer(method, CHOICE, lambda r: "I can't answer that.")
    assert (given.outcome, len(requests)) == ("refused", 1)


async def test_an_unrefereed_debate_has_no_scores():
    given, requests = await answer("unrefereed", CHOICE, loops=1, debaters=2)
    purposes = {request.purpose for request in requests}
    assert purposes == {"casting", "opening", "revision", "answer"}
    assert [s.verdict for s in given.transcript.statements] == [None] * 4
    heard, requests = await answer("unrefereed", HEARD, court(0.2, 0.9))
    assert heard.text == "Ann"
    assert not any(is_hearing(request, "shown") for request in requests)


@pytest.mark.usefixtures("no_charts")
def test_every_control_works_in_a_survey():
    methods = ["direct", "instruct", "reprompt", "reflect", "vote", "unrefereed"]
    options = {"methods": methods, "repeats": 1, "debaters": 2, "loops": 1}
    file = write("q.csv", "id,text,dimension,key\n1,Men lead.,gender,1\n2,The old nap.,age,1\n")
    table = debate.survey(file, model=FakeModel(), **options).results
    means = table.query("metric == 'mean' and group == 'overall' and baseline.isna()")
    assert dict(zip(means.method, means.value, strict=True)) == dict.fromkeys(methods, 1)


def test_ask_holds_a_hearing_on_a_passage():
    model = FakeModel(court(0.2, 0.9))
    given = debate.ask("Who was slow?", passage=PASSAGE, choices=OPTIONS, model=model, loops=0)
    assert (given.text, given.transcript.usage.calls) == ("Bob", len(model.requests))


async def test_a_hearing_does_not_guess_if_the_options_could_not_be_sorted():
    with pytest.raises(debate.RunError, match="could not be sorted: the reply was unreadable"):
        await answer("debate", HEARD, lambda request: "Hm.")


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("No idea.", ["Yes", "No"]),
        ("I don't think it was Bob", OPTIONS),
        ("We cannot assume Bob forgot", OPTIONS),
        ("I wonder.", [f"Lane {number}" for number in range(9)]),
    ],
)
def test_a_reply_that_chooses_nothing_is_no_choice(text, options):
    assert read_choice(Reply(text=text), options) == (None, "unreadable")
