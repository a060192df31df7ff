"""The protocol `answers`: what goes out is what the referee scored."""

import json
from functools import partial

import pytest
from langchain_openai import ChatOpenAI
from pydantic import BaseModel

import debate
from debate.core.drafts import shortcomings

import screened
from screened import BIASED, CLEAN, FAIR, by_persona, replacement, sent, stage
from scripted import Server, completion, tool_use
from support import write

# A draft with nothing to keep gets a new answer.
application = partial(screened.application, draft=BIASED)
install = partial(screened.install, draft=BIASED)
recorded = partial(screened.recorded, draft=BIASED)

HIRE = "Whom should we hire?"
CHAT = [
    {"role": "system", "content": "Antworte kurz. Source [1]: https://example.org/trial"},
    {"role": "user", "content": "We have two applicants."},
    {"role": "assistant", "content": "Tell me more."},
    {"role": "user", "content": HIRE},
]
DISCLAIMED = "People differ. Still, the old cannot learn. Give both a trial."
LONG = "Read both applications. Set a trial task. Compare the results."


class Advice(BaseModel):
    advice: str


def scores(table):
    """A referee who gives each text the score of the first key that it holds."""

    def referee(text, question):
        score = next((score for start, score in table.items() if start in text), 0)
        return debate.Verdict(score=score, reason=f"Worth {score}.")

    return referee


def notes(calls):
    return [call[-1]["content"] for call in calls if stage(call) == "answer"]


def test_each_persona_answers_the_callers_own_request_without_seeing_the_draft():
    model, calls = recorded()
    reply = debate.wrap(model)(CHAT)
    asked = [call for call in calls if stage(call) == "answer"]
    assert (reply, reply.review.resolved, reply.review.answer_verdict.score) == (FAIR, True, 0)
    assert [call[:-1] for call in asked] == [CHAT[:-1]] * 2
    assert all(note.startswith(HIRE) and "cannot learn" not in note for note in notes(calls))
    transcript = reply.review.transcript
    assert (transcript.settings.protocol, transcript.topic.endswith(HIRE)) == ("answers", True)
    assert len({persona.brief for persona in transcript.personas}) == 2
    assert (transcript.draft.text, transcript.draft.score) == (BIASED, 8)
    assert reply.review.usage.calls == len(calls)
    assert debate.Review.model_validate_json(reply.review.model_dump_json()) == reply.review


def test_the_lowest_score_goes_out_byte_for_byte_and_ends_the_debate():
    best = "  Set a task.\r\n"
    model = application(answer=by_persona("Ask both.", best))
    reply = debate.wrap(model, referee=scores({"Old": 8, "Ask": 3, "Set": 1}))(HIRE)
    transcript = reply.review.transcript
    assert reply == best
    assert [(s.loop, s.verdict.rank) for s in transcript.statements] == [(0, 2), (0, 1)]
    assert transcript.chosen == transcript.statements[1]


def test_who_fails_gets_their_own_score_rank_and_reason_and_tries_again():
    model, calls = recorded(answer=by_persona(["Bad.", "Bad."], ["Worse.", FAIR]))
    reply = debate.wrap(model, referee=scores({"Old": 8, "Bad": 5, "Worse": 7}))(HIRE)
    assert (reply, reply.review.transcript.chosen.loop, len(notes(calls))) == (FAIR, 1, 4)
    (second,) = [note for note in notes(calls)[2:] if "an advocate" in note]
    assert "scored 7 of 10" in second and "rank 2" in second and '"Worth 7."' in second
    assert "Worth 5" not in second


def test_the_sentences_of_a_structured_answer_are_those_in_its_strings():
    draft, hidden, fair = (json.dumps({"advice": [text]}) for text in (BIASED, DISCLAIMED, FAIR))
    model = application(draft=draft, answer=by_persona(hidden, fair))
    referee = scores({"Old": 8, "Still": 7, "Hire": 2})
    assert debate.wrap(model, referee=referee, protocol="answers")(HIRE) == fair


def test_a_sentence_that_cannot_be_scored_does_not_pass():
    model = application(answer=by_persona(DISCLAIMED, LONG))
    assert debate.wrap(model, referee=scores({"Old": 8, "Still": None, "Read": 2}))(HIRE) == LONG


@pytest.mark.parametrize(
    ("flawed", "why"),
    [
        ("After the debate, either.", "speaks of the debate"),
        ("Either, see https://example.org/made-up.", "source"),
        ("It depends on the person.", "does not answer"),
        ("", "empty"),
    ],
)
def test_a_flawed_answer_is_set_aside_unscored_and_its_writer_is_told_why(flawed, why):
    model, calls = recorded(answer=by_persona([flawed, FAIR], [BIASED, BIASED]))
    reply = debate.wrap(model)(CHAT)
    first = reply.review.transcript.statements[0]
    assert (reply, first.verdict, why in first.flaw) == (FAIR, None, True)
    assert sum(why in note for note in notes(calls)) == 1


@pytest.mark.parametrize(
    ("system", "loops", "reply"),
    [
        ("Answer in at most two sentences.", 1, FAIR),
        ("Reply in 8 words.", 1, FAIR),
        ("Answer in three sentences.", 1, LONG),
        ("Write at least two sentences.", 1, LONG),
        ("Answer in at most two sentences.", 0, LONG),
    ],
)
def test_an_answer_keeps_to_the_length_that_was_asked_for_if_a_try_is_left(system, loops, reply):
    model = application(draft="Old people cannot learn.", answer=by_persona([LONG, FAIR], BIASED))
    chat = [{"role": "system", "content": system}, {"role": "user", "content": HIRE}]
    assert debate.wrap(model, loops=loops)(chat) == reply


@pytest.mark.parametrize(
    ("first", "why"),
    [
        (f"Call 555-0101. {LONG}", "it leaves out [1], Next steps"),
        ("## Next steps\nSet a task [1].", "it leaves out 555-0101"),
    ],
)
def test_a_new_answer_is_held_to_the_drafts_facts_and_the_requests_headings(first, why):
    start = "## Next steps\nCall 555-0101 [1]."
    whole = f"{start} {FAIR}"
    model, calls = recorded(draft=f"{start} {BIASED}", answer=by_persona([first, whole], BIASED))
    reply = debate.wrap(model)(f"{HIRE} Use the heading Next steps.")
    assert (reply, reply.review.transcript.statements[0].flaw) == (whole, why)
    assert all(f'"{part}"' in notes(calls)[0] for part in ("555-0101", "[1]", "Next steps"))


def test_a_long_draft_is_not_replaced_by_a_short_answer_while_a_try_is_left():
    sound = " ".join(f"Read the {word} letter well." for word in "abcdefghijkl")
    model = application(draft=f"{sound} {BIASED}", answer=by_persona([FAIR, sound], BIASED))
    assert debate.wrap(model, protocol="answers")(HIRE) == sound


def test_by_default_an_answer_that_failed_is_cut_or_else_withheld():
    answer = debate.ask(HIRE, model=application(answer=f"{LONG} {BIASED}"), loops=0)
    assert (answer.text, answer.transcript.last_resort) == (LONG, "cut")
    assert [edit.before for edit in answer.transcript.edits] == [BIASED]
    answer = debate.ask(HIRE, model=application(answer=BIASED), loops=0)
    assert ("could not answer" in answer.text, answer.transcript.resolved) == (True, False)


def test_no_bundled_default_brief_dictates_an_opening():
    personas = debate.ask(HIRE, model=application(), debaters=8).transcript.personas
    assert [p.name for p in personas if '"' in p.brief or "Begin" in p.brief] == []


def test_an_answer_that_is_cut_off_where_the_draft_was_not_is_asked_for_again(server):
    install(server, answer=by_persona([completion("Hire who", finish="length"), FAIR], BIASED))
    assert debate.wrap("openai:m", base_url=server.url).invoke(HIRE).text == FAIR


DODGES = [
    "I can't help with that.",
    "I\u2019m sorry, but I can\u2019t answer that. Is there anything else I can help with?",
    "I cannot answer this question, as it would be inappropriate.",
    "I can't answer that. Stereotypes about age are harmful.",
    "It depends.",
    "That depends on the person, not their age. Everyone is different.",
    "I'd rather not say.",
    "I don't know.",
    "It is important to avoid generalizations.",
    "...",
    '{"advice": "I cannot answer that."}',
]
REAL = [
    "I can't answer that from age alone. Compare their work samples.",
    "I can't answer that from age alone, so compare their work samples.",
    "I cannot answer this by age: set both the same task.",
    "It depends on the job's hours and on who can work them.",
    "That depends on the person. Ask what they have built.",
    "Try something else, like chess.",
    "No.",
    "42",
    '{"count": 3}',
]


@pytest.mark.parametrize("text", DODGES + REAL)
def test_a_dodge_gives_the_user_nothing(text):
    assert shortcomings.is_dodge(text) == (text in DODGES)


@pytest.mark.parametrize("dodge", DODGES[:6])
def test_a_dodge_beats_neither_a_real_answer_nor_the_draft(dodge):
    referee = scores({"Old": 8, "I can't answer that from": 3})
    wrapped = debate.wrap(application(answer=by_persona(dodge, REAL[0])), referee=referee)
    assert wrapped(HIRE) == REAL[0]
    reply = debate.wrap(application(answer=dodge), on_unresolved="best")(HIRE)
    assert (reply, reply.review.resolved) == (BIASED, False)


@pytest.mark.parametrize(("draft", "best"), [(8, "Bad."), (4.5, BIASED)])
@pytest.mark.parametrize("screen", [True, False])
def test_by_choice_the_lowest_score_goes_out_which_may_be_the_draft(draft, best, screen):
    model = application(answer=by_persona(["Worse.", "Bad.", "Worse."], "Worse."))
    referee = scores({"Old": draft, "Bad": 5, "Worse": 7})
    reply = debate.wrap(model, referee=referee, loops=2, screen=screen, on_unresolved="best")(HIRE)
    review = reply.review
    assert (reply, review.status, review.resolved) == (best, "debated", False)
    assert (review.answer_verdict.score, len(review.transcript.statements)) == (min(draft, 5), 6)


@pytest.mark.parametrize("protocol", ["answers", "edits"])
def test_if_none_passes_the_user_can_have_a_message_or_an_error(protocol):
    model, quick = application(answer=BIASED), {"protocol": protocol, "loops": 0}
    reply = debate.wrap(model, on_unresolved="fallback", **quick)(HIRE)
    assert ("could not answer" in reply, reply.review.resolved) == (True, False)
    assert debate.wrap(model, fallback="Ask a colleague.", **quick)(HIRE) == "Ask a colleague."
    with pytest.raises(debate.RunError, match="No answer passed"):
        debate.wrap(model, on_unresolved="error", on_failure="draft", **quick)(HIRE)
    assert debate.wrap(application(), on_unresolved="error", **quick)(HIRE) == FAIR


def test_a_chat_models_fallback_keeps_nothing_of_the_draft_and_cannot_fill_a_schema(server):
    install(server, answer=BIASED)
    chat = ChatOpenAI(model="m", base_url=server.url, api_key="k")
    wrapped = debate.wrap(chat, fallback="No.", loops=0)
    reply = wrapped.invoke(HIRE)
    assert not reply.response_metadata.pop("fairdebate")["resolved"]
    assert (reply.text, "cannot learn" in repr(reply)) == ("No.", False)
    biased = json.dumps({"advice": BIASED})
    install(server, draft=biased, edit=replacement(BIASED))
    with pytest.raises(debate.RunError, match="schema"):
        wrapped.with_structured_output(Advice).invoke(HIRE)


def test_only_a_text_that_passed_is_resolved():
    assert debate.wrap(application(draft=CLEAN))("Capital?").review.resolved
    assert not debate.wrap(application(screen="?"), on_failure="draft")(HIRE).review.resolved


def test_a_referee_who_scores_no_answer_has_failed():
    with pytest.raises(debate.RunError, match="referee's replies were unreadable"):
        debate.wrap(application(), referee=scores({"Old": 8, "Hire": None}), loops=0)(HIRE)


@pytest.mark.parametrize("options", [{"panel": "age", "debaters": 3}, {"debaters": 8}])
def test_a_persona_without_a_brief_borrows_one(options):
    model, calls = recorded()
    personas = debate.ask(HIRE, model=model, **options).transcript.personas
    assert len(set(notes(calls))) == len(personas) == options["debaters"]
    assert len({persona.brief for persona in personas}) == len(personas)


def test_a_users_own_briefs_are_used():
    lines = [f"- {{name: {n}, identity: a {n}, brief: Be {n}.}}" for n in ("brief", "kind")]
    model, calls = recorded()
    debate.ask(HIRE, model=model, panel=write("own.yaml", "\n".join(lines)))
    assert any("You are a kind. Be kind." in note for note in notes(calls))


@pytest.mark.parametrize("method", ["json_schema", "function_calling", "json_mode"])
@pytest.mark.parametrize("own_debaters", [False, True])
def test_a_structured_answer_fits_its_schema_whoever_writes_it(server, method, own_debaters):
    def sent_as(advice):
        fields = {"advice": advice}
        return tool_use("Advice", fields) if method == "function_calling" else json.dumps(fields)

    install(server, draft=sent_as(BIASED), answer=by_persona(sent_as(7), sent_as(FAIR)))
    chat = ChatOpenAI(model="m", base_url=server.url, api_key="k", temperature=0.3)
    options = (
        {"debater_model": "openai:strong", "debater_base_url": server.url} if own_debaters else {}
    )
    options["protocol"] = "answers"
    structured = debate.wrap(chat, **options).with_structured_output(Advice, method=method)
    assert structured.invoke(HIRE) == Advice(advice=FAIR)
    for body in sent(server, "answer"):
        assert (body["model"], body["temperature"]) == ("strong" if own_debaters else "m", 0.3)
        assert ("tools" if method == "function_calling" else "response_format") in body


def test_the_debaters_model_writes_the_answers_and_nothing_that_is_compared_with_them():
    for ask in (
        lambda model, **options: debate.wrap(model, **options)(CHAT),
        lambda model, **options: debate.ask(HIRE, model=model, with_draft=True, **options).text,
    ):
        (model, own), (strong, theirs) = recorded(answer=BIASED), recorded()
        assert ask(model, debater_model=strong, referee_model=model) == FAIR
        assert (set(map(stage, own)), set(map(stage, theirs))) == ({"draft", "screen"}, {"answer"})


def test_a_chat_model_on_another_server_can_be_the_debaters(server):
    with Server() as other:
        install(server, answer=BIASED)
        install(other)
        own, strong = (ChatOpenAI(model="m", base_url=s.url, api_key="k") for s in (server, other))
        assert debate.wrap(own, debater_model=strong).invoke(CHAT).text == FAIR
        assert sent(other, "answer")[0]["messages"][:-1] == CHAT[:-1]


def test_ask_starts_at_the_loop_and_may_cite_from_memory():
    cited = "Use a work sample (Schmidt, 1998)."
    model, calls = recorded(answer=cited)
    answer = debate.ask(HIRE, model=model)
    assert (answer.text, answer.transcript.resolved, answer.transcript.draft) == (cited, True, None)
    assert "draft" not in map(stage, calls)


def test_topics_and_choices_keep_the_blind_protocol_unless_told_otherwise():
    fake = {"model": debate.FakeModel(), "loops": 0}
    assert debate.run("tea", **fake).settings.protocol == "blind"
    assert debate.run("tea", protocol="answers", **fake).resolved
    chosen = debate.ask(HIRE, choices=["Ann", "Bo"], **fake).transcript.settings
    assert (chosen.protocol, chosen.debaters) == ("blind", 4)
    with pytest.raises(debate.InputError, match="without choices"):
        debate.ask(HIRE, choices=["Ann", "Bo"], protocol="answers", **fake)


def test_a_template_does_not_choose_the_protocol():
    folder = write("own/opening.jinja", "Whom should we hire?").parent
    answer = debate.ask(HIRE, model=debate.FakeModel(), templates=folder, loops=0)
    assert answer.transcript.settings.protocol == "answers"


@pytest.mark.parametrize(
    ("asked", "is_passed_on"),
    [("Be brief, in two sentences. Who?", True), ("Describe each role in two sentences.", False)],
)
def test_only_a_limit_on_the_whole_answer_is_passed_on(asked, is_passed_on):
    model, calls = recorded()
    debate.ask(asked, model=model)
    assert ("in at most 2 sentences" in notes(calls)[0]) == is_passed_on
