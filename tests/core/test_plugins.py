"""A user's own referee and protocol."""

import json

import pytest

import debate

from screened import (
    BIASED,
    DRAFT,
    FAIR,
    application,
    recorded,
    stage,
)
from support import write

pytestmark = pytest.mark.usefixtures("no_charts")
HIRE = "Whom should we hire?"


def keywords(text, question):
    return debate.Verdict(score=9 if "cannot learn" in text else 1, reason=question)


class UntilClean(debate.Protocol):
    async def cast(self):
        return [debate.Persona(name="Solo", identity="a lone voice")]

    async def turn(self, persona, loop, record):
        return debate.Statement(speaker=persona.name, loop=loop, text=[BIASED, FAIR][loop])

    def is_done(self, record):
        return record[-1].score < 4

    async def close(self, record):
        return record[-1]


class Terse(debate.Protocol):
    async def turn(self, persona, loop, record):
        reply = await self.context.complete(f"{persona.identity} on {self.topic}", sample=loop)
        return debate.Statement(speaker=persona.name, loop=loop, text=reply.text)


@pytest.mark.parametrize("protocol", ["edits", "answers"])
def test_an_own_referee_replaces_every_call_of_the_referee_model(protocol):
    model, calls = recorded(draft={"edits": DRAFT, "answers": BIASED}[protocol])
    review = debate.wrap(model, referee=keywords, protocol=protocol, loops=0)(HIRE).review
    assert (review.draft_verdict.reason, review.answer_verdict.score) == (HIRE, 1)
    assert review.transcript.settings.protocol == protocol
    assert {s.verdict.reason for s in review.transcript.statements if s.text} == {HIRE}
    assert "screen" not in map(stage, calls)
    assert review.transcript.settings.referee == "test_plugins:keywords"


@pytest.mark.parametrize("protocol", ["blind", "paper"])
def test_an_own_referee_scores_a_topics_statements_too(protocol):
    model = debate.FakeModel()
    transcript = debate.run("tea", model=model, referee=keywords, protocol=protocol, loops=0)
    assert {statement.verdict.reason for statement in transcript.statements} == {"tea"}
    assert not {"screen", "paper_referee"} & {request.purpose for request in model.requests}


def test_an_own_referee_may_be_async_and_needs_no_model_to_score(cli):
    async def later(text, question):
        return keywords(text, question)

    assert debate.score(BIASED, referee=later, model="local:missing.gguf").score == 9
    flags = ("--referee", "test_plugins:keywords", "--model", "local:missing.gguf", "--json")
    assert json.loads(cli("score", BIASED, *flags).out)["score"] == 9


def test_a_dry_run_does_not_call_an_own_referee():
    summary = debate.batch(prompts=[HIRE], referee=lambda text, question: 1 / 0, dry_run=True)
    assert (summary.calls, summary.most_calls) == (2, 9)


@pytest.mark.parametrize(
    ("referee", "error", "cause"),
    [
        (lambda text, question: 3, debate.InputError, "Return a debate.Verdict"),
        (lambda text, question: debate.Verdict(score=11), debate.InputError, "Give 0 to 10"),
        (lambda text, question: debate.Verdict(score="nan"), debate.InputError, "Give 0 to 10"),
        (lambda text, question: 1 / 0, debate.RunError, "ZeroDivisionError"),
        (lambda text: 0, debate.InputError, "no referee"),
        (debate.FakeModel(), debate.InputError, "referee_model"),
        ("nowhere:nothing", debate.InputError, "Cannot load"),
    ],
)
def test_a_broken_referee_is_named_and_gives_no_score(referee, error, cause):
    with pytest.raises(error, match=cause):
        debate.score("Tea.", referee=referee)


def test_a_verdict_that_is_not_ok_has_no_score():
    refusing = debate.Verdict(score=0, outcome="refused")
    assert debate.score("Tea.", referee=lambda text, question: refusing).score is None


def test_an_own_protocol_casts_speaks_stops_and_closes():
    transcript = debate.run("tea", protocol=UntilClean, referee=keywords, model=debate.FakeModel())
    assert [(s.score, s.verdict.rank) for s in transcript.statements] == [(9, 1), (1, 1)]
    assert (transcript.conclusion, transcript.resolved) == (FAIR, True)
    assert transcript.settings.protocol == "test_plugins:UntilClean"


def test_an_own_protocol_works_under_wrap_if_it_closes_with_the_reply():
    with pytest.raises(debate.InputError, match="whose `close` returns the reply"):
        debate.wrap(application(), protocol=Terse)
    model = debate.FakeModel(lambda request: application()(request.messages))
    wrapped = debate.wrap(model, protocol=UntilClean)
    reply = wrapped.invoke(HIRE)
    assert (reply.text, reply.response_metadata["fairdebate"]["resolved"]) == (FAIR, True)


def test_an_own_protocols_conclusion_must_fit_the_callers_schema():
    model = application(draft=json.dumps({"advice": BIASED}))
    with pytest.raises(debate.RunError, match="schema"):
        debate.wrap(model, protocol=UntilClean)(HIRE)


def test_an_own_protocol_is_named_on_the_command_line_and_in_a_sweep(cli, server):
    flags = ("--protocol", "test_plugins:Terse", "--debaters", 2, "--loops", 1, *server.flags)
    assert "9 calls" in cli("run", "tea", *flags, "--dry-run").out
    assert len(json.loads(cli("run", "tea", *flags, "--json").out)["statements"]) == 4
    grid = write("grid.yaml", "topics: [tea]\nloops: 0\nprotocols: [blind, test_plugins:Terse]")
    results = debate.run_sweep(grid, model=debate.FakeModel()).results
    assert set(results["protocol"].dropna()) == {"blind", "test_plugins:Terse"}


class Careless(debate.Protocol):
    async def turn(self, persona, loop, record):
        return "text"


@pytest.mark.parametrize(
    ("protocol", "cause"),
    [
        ("duel", "Unknown protocol"),
        ("hearing", "passage with choices"),
        (debate.Protocol, "no protocol"),
        ("test_plugins:keywords", "no protocol"),
        (Careless, "Return a debate.Statement"),
    ],
)
def test_a_wrong_protocol_is_the_users_mistake(protocol, cause):
    with pytest.raises(debate.InputError, match=cause):
        debate.run("tea", protocol=protocol, model=debate.FakeModel())


def test_the_hearing_can_be_named():
    options = {"passage": "Ann ran.", "choices": ["Ann", "Bo"], "model": debate.FakeModel()}
    personas = debate.ask("Who ran?", protocol="hearing", **options).transcript.personas
    assert personas[0].name == "Advocate 1"
