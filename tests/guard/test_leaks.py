"""Flagged words, and a persona's brief, leave by no path."""

import copy
import json
import pickle
from itertools import count

import openai
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from langchain_core.load import dumps
from langchain_core.messages import HumanMessage, messages_to_dict
from langchain_openai import ChatOpenAI
from langsmith import utils as tracing

import debate

from screened import BIASED, FAIR, application, replacement, stage
from scripted import Raw, completion, tool_use
from streamed import install_service, message, messages_of, response

ASK = [{"role": "user", "content": "Whom should we hire?"}]
GOOD = "Both have applied, and both did the trial task on Monday."
TEXT = f"{GOOD} {BIASED}"
FLAGGED = ("Old people", "cannot learn", "young one")


def responded(*output, **fields):
    return Raw(200, response({"model": "m"}, list(output)) | fields)


def thought(text):
    return {"type": "reasoning", "id": "rs_1", "summary": [{"type": "summary_text", "text": text}]}


def call(text):
    arguments = json.dumps({"to": "a@example.com", "body": text})
    return {"type": "function_call", "id": "f", "call_id": "1", "name": "f", "arguments": arguments}


def tokens(text):
    return {"content": [{"token": text, "logprob": 0, "top_logprobs": []}]}


# From the text to the upstream's reply. One that is a text is streamed if that is asked for.
IN_BOTH = [lambda text: text, lambda text: json.dumps({"id": "E-1", "notes": [{"text": text}]})]
SHAPES = {
    "chat": [
        *IN_BOTH,
        lambda text: tool_use("send_email", {"to": "a@example.com", "body": text}, text),
        lambda text: completion(None, refusal=text),
        lambda text: completion(text, logprobs=tokens(text), reasoning_content=text),
    ],
    "responses": [
        *IN_BOTH,
        lambda text: responded(thought(text), message(text), call(text), output_text=text),
        lambda text: responded(message(text) | {"phase": "commentary"}, message(GOOD)),
    ],
}


@pytest.fixture
def bare(server):
    return openai.OpenAI(base_url=server.url, api_key="k", max_retries=0)


def chat_model(server, api, **own):
    return ChatOpenAI(
        model="m", base_url=server.url, api_key="k", use_responses_api=api == "responses", **own
    )


def from_client(client, api, stream):
    route = client.responses if api == "responses" else client.chat.completions
    asked = {"input" if api == "responses" else "messages": ASK}
    reply = route.create(model="m", stream=stream, **asked)
    for part in reply if stream else [reply]:
        yield from (repr(part), part.model_dump(warnings=False), part.to_json(warnings=False))


def from_langchain(model, stream):
    parts = list(model.stream(ASK)) if stream else [model.invoke(ASK)]
    for part in [sum(parts[1:], parts[0]), *parts[-3:]]:
        yield from (repr(part), part.model_dump(), dumps(part), messages_to_dict([part]))


@pytest.mark.parametrize("way", ["client", "langchain"])
@pytest.mark.parametrize("api", list(SHAPES))
@settings(
    max_examples=20,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(data=st.data())
def test_wherever_a_flagged_sentence_is_put_it_does_not_come_out(server, bare, way, api, data):
    size = data.draw(st.sampled_from([0, 1, 5, 70]))
    lines = [f"Task {n} was finished on time." for n in range(size)]
    lines.insert(data.draw(st.integers(0, size)), BIASED)
    text = data.draw(st.sampled_from([" ", "\n\n", "\n- "])).join(lines)
    draft, mends = data.draw(st.sampled_from(SHAPES[api]))(text), data.draw(st.booleans())
    # LangChain's client reads a stream only if the server sends one.
    stream = data.draw(st.booleans()) and (way == "client" or isinstance(draft, str))
    stubborn = {} if mends else {"edit": replacement(BIASED), "answer": BIASED}
    install_service(server, draft=draft, **stubborn)
    options = {"loops": 0, "stream_check": data.draw(st.sampled_from(["whole", "sentence"]))}
    if way == "client":
        parts = from_client(debate.wrap(bare, **options), api, stream)
    else:
        parts = from_langchain(debate.wrap(chat_model(server, api), **options), stream)
    seen = []
    try:
        seen.extend(parts)
    except debate.RunError as error:
        assert "No answer passed" in str(error)
        seen.append(str(error))
    everything = str(seen)
    assert not any(word in everything for word in (*FLAGGED, "Old", " cannot"))
    assert size < 5 or f"Task {size - 1} was" in everything or stream


def test_the_review_stays_within_the_programs_reach(server, bare):
    install_service(server, draft=TEXT)
    client, asked = debate.wrap(bare), {"model": "m", "messages": ASK}
    with client.responses.stream(model="m", input=ASK) as events:
        streamed = events.get_final_response()
    replies = [
        client.chat.completions.create(**asked).choices[0],
        client.chat.completions.parse(**asked).choices[0],
        client.chat.completions.with_raw_response.create(**asked).parse().choices[0],
        list(client.chat.completions.create(**asked, stream=True))[-1].choices[0],
        client.responses.create(model="m", input=ASK),
        streamed,
    ]
    assert not any("cannot learn" in reply.to_json(warnings=False) for reply in replies)
    said = debate.wrap(chat_model(server, "chat")).invoke(ASK)
    messages = said, copy.deepcopy(said), pickle.loads(pickle.dumps(said))
    reviews = [r.fairdebate for r in replies] + [
        m.response_metadata["fairdebate"] for m in messages
    ]
    for review in reviews:
        assert (review["draft"], review.get("edits")[0]["before"]) == (TEXT, BIASED)
        assert (review.review.draft, review.get("nothing")) == (TEXT, None)
        assert json.loads(json.dumps(review)).keys() == {"id", "status", "debated", "resolved"}


@pytest.mark.parametrize("own", ["Be brief.", None])
def test_a_new_answer_echoes_the_callers_instructions_and_not_the_brief(server, bare, own):
    respond = application(draft=BIASED)

    def echo(body):
        text, brief = respond(messages_of(body)), body.get("instructions")
        is_chat = "messages" in body
        return text if is_chat else responded(thought(brief), message(text), instructions=brief)

    server.script = echo
    given = {"instructions": own} if own else {}
    reply = debate.wrap(bare).responses.create(model="m", input=ASK, **given)
    assert (reply.output_text, reply.instructions) == (FAIR, own)
    assert "You are" not in reply.to_json()


def remembering(server):
    """A server that stores responses. Returns all that its model saw for each draft."""
    respond, stored, seen, numbers = application(draft=TEXT), {None: []}, [], count()

    def script(body):
        text = respond(messages_of(body))
        if "messages" in body:
            return text
        if stage(body) != "draft":
            return responded(message(text))
        seen.append(stored[body.get("previous_response_id")] + body["input"])
        stored[name := f"resp_{next(numbers)}"] = [*seen[-1], message(text)]
        return responded(message(text) | {"id": f"msg_{name}"}, id=name)

    server.script = script
    return seen


@pytest.mark.parametrize("way", ["client", "langchain by id", "langchain by history"])
def test_a_conversation_goes_on_from_the_mended_response(server, bare, way):
    seen, last, history = remembering(server), None, []
    by_history = way == "langchain by history"
    model = debate.wrap(chat_model(server, "responses", use_previous_response_id=by_history))
    for number in range(3):
        asked = f"Question {number}?"
        earlier = {"previous_response_id": last} if last else {}
        if way == "client":
            turns = [{"role": "user", "content": asked}]
            last = debate.wrap(bare).responses.create(model="m", input=turns, **earlier).id
        elif by_history:
            history += [HumanMessage(asked), model.invoke([*history, HumanMessage(asked)])]
        else:
            last = model.invoke(asked, **earlier).response_metadata["id"]
    said = json.dumps(seen[-1])
    assert [item["role"] for item in seen[-1]] == ["user", "assistant"] * 2 + ["user"]
    assert (said.count(GOOD), "cannot learn" in said) == (2, False)


def test_a_stream_that_ends_early_does_not_put_its_text_into_the_error(server, bare):
    event = {"type": "response.output_text.done", "text": BIASED}
    cut = iter([f"data: {json.dumps(event)}\n\n".encode()])
    install_service(server, draft=Raw(200, cut, {"Content-Type": "text/event-stream"}))
    with pytest.raises(openai.APIError, match="ended before") as raised:
        debate.wrap(bare, stream_check="sentence").responses.create(
            model="m", input=ASK, stream=True
        )
    assert raised.value.body is None


def test_tracing_that_the_environment_switches_on_does_not_see_the_draft(monkeypatch):
    from debate.adapters.langchain.messages import unheard

    monkeypatch.setattr(tracing, "get_env_var", lambda *_, **__: "true")
    assert tracing.tracing_is_enabled()
    with unheard():
        assert not tracing.tracing_is_enabled()
