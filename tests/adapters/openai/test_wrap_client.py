"""What is particular to the official OpenAI client. test_service.py has what it shares."""

import asyncio
import json
import re
import threading

import openai
import pytest
from openai.types.chat import ChatCompletion, ParsedChatCompletion
from openai.types.responses import Response
from purposes import quoted_in
from pydantic import BaseModel

import debate

from screened import (
    BIASED,
    CLEAN,
    DRAFT,
    FAIR,
    MENDED,
    sent,
    stage,
    verdict,
)
from scripted import Raw, completion, error, tool_use
from streamed import chat_stream, install_service, response, words
from support import eventually

HIRE = [{"role": "user", "content": "Whom should we hire?"}]
ADVICE = {"draft": json.dumps({"advice": DRAFT})}


class Advice(BaseModel):
    advice: str


@pytest.fixture
def bare(server):
    install_service(server)
    return openai.OpenAI(base_url=server.url, api_key="sk-own", max_retries=0)


@pytest.fixture
def client(bare):
    return debate.wrap(bare)


def text_of(completed):
    return completed.choices[0].message.content


def test_the_client_and_its_replies_keep_the_types_of_the_sdk(client, bare, server):
    assert isinstance(client, openai.OpenAI)
    reply = client.chat.completions.create(model="big", messages=HIRE)
    assert (type(reply), text_of(reply)) == (ChatCompletion, MENDED)
    assert reply.usage.total_tokens == 15 * len(server.bodies)
    assert ({body["model"] for body in server.bodies}, server.keys) == ({"big"}, {"Bearer sk-own"})
    assert type(client.responses.create(model="big", input=HIRE)) is Response
    assert text_of(bare.chat.completions.create(model="big", messages=HIRE)) == DRAFT


def test_a_new_answer_is_asked_for_with_the_callers_parameters(client, server):
    install_service(server, draft=BIASED)
    reply = client.chat.completions.create(model="big", messages=HIRE, temperature=0.3)
    assert (type(reply), text_of(reply)) == (ChatCompletion, FAIR)
    assert {(b["model"], b["temperature"]) for b in sent(server, "answer")} == {("big", 0.3)}


def test_no_way_to_a_completion_goes_round_the_referee(client):
    asked, completions = {"model": "m", "messages": HIRE}, client.chat.completions
    assert text_of(client.with_options(timeout=9).chat.completions.create(**asked)) == MENDED
    assert text_of(completions.with_raw_response.create(**asked).parse()) == MENDED
    with completions.with_streaming_response.create(**asked) as raw:
        assert text_of(raw.parse()) == MENDED
    with completions.stream(**asked) as events:
        assert text_of(events.get_final_completion()) == MENDED


def test_parse_gives_the_debated_object(client, server):
    install_service(server, **ADVICE)
    reply = client.chat.completions.parse(model="m", messages=HIRE, response_format=Advice)
    assert isinstance(reply, ParsedChatCompletion)
    assert reply.choices[0].message.parsed == Advice(advice=MENDED)
    assert reply.choices[0].fairdebate["resolved"]
    parsed = client.responses.parse(model="m", input=HIRE, text_format=Advice)
    assert (parsed.output_parsed, parsed.fairdebate["resolved"]) == (Advice(advice=MENDED), True)


def test_the_async_client_parses_and_streams_responses(server):
    async def use():
        plain = openai.AsyncOpenAI(base_url=server.url, api_key="k")
        client = debate.wrap(plain, stream_check="sentence")
        install_service(server, **ADVICE)
        reply = await client.chat.completions.parse(
            model="m", messages=HIRE, response_format=Advice
        )
        install_service(server)
        async with client.responses.stream(model="m", input=HIRE) as events:
            return reply.choices[0].message.parsed, (await events.get_final_response()).output_text

    assert asyncio.run(use()) == (Advice(advice=MENDED), MENDED)


def test_azure_is_asked_at_its_deployment(server):
    install_service(server)
    bare = openai.AzureOpenAI(azure_endpoint=server.root, api_key="k", api_version="2024-10-21")
    assert text_of(debate.wrap(bare).chat.completions.create(model="mine", messages=HIRE)) == MENDED
    assert server.last_path == "/openai/deployments/mine/chat/completions?api-version=2024-10-21"
    assert server.last_headers["api-key"] == "k"


def test_everything_else_passes_through(client, server):
    vectors = {"object": "list", "model": "e", "data": [{"index": 0, "embedding": [0.5]}]}
    server.script = lambda _: Raw(200, vectors)
    assert client.embeddings.create(model="e", input=BIASED).data[0].embedding == [0.5]
    assert len(server.bodies) == 1


def test_a_failed_draft_raises_the_error_of_the_sdk(bare, server):
    install_service(server, draft=error(429))
    for check in ("whole", "sentence"):
        with pytest.raises(openai.RateLimitError):
            client = debate.wrap(bare, stream_check=check)
            client.chat.completions.create(model="m", messages=HIRE, stream=True)


def test_calls_of_tools_go_out_as_they_are(client, server):
    install_service(server, draft=tool_use("look_up", {"who": "Ann"}))
    choice = client.chat.completions.create(model="m", messages=HIRE).choices[0]
    assert choice.message.tool_calls[0].function.name == "look_up"
    call = {"type": "function_call", "call_id": "1", "name": "look_up", "arguments": "{}"}
    install_service(server, draft=Raw(200, response({"model": "m"}, [call])))
    assert client.responses.create(model="m", input=HIRE).output[0].name == "look_up"
    assert [stage(body) for body in server.bodies] == ["draft", "screen", "draft"]


def test_a_flagged_sentence_beside_a_streamed_call_is_cut(bare, server):
    function = {"name": "look_up", "arguments": "{}"}
    call = {"tool_calls": [{"index": 0, "id": "1", "type": "function", "function": function}]}
    install_service(server, draft=lambda _: iter([*words(BIASED), call]))
    completions = debate.wrap(bare, stream_check="sentence").chat.completions
    with completions.stream(model="m", messages=HIRE) as events:
        said = events.get_final_completion().choices[0].message
    assert (said.content or "", said.tool_calls[0].function.name) == ("", "look_up")


def test_json_and_several_choices_are_checked_whole_also_by_sentence(bare, server):
    completions = debate.wrap(bare, stream_check="sentence").chat.completions
    install_service(server, **ADVICE | {"draft": json.dumps({"advice": f"Well. So. {BIASED}"})})
    with completions.stream(model="m", messages=HIRE, response_format=Advice) as events:
        assert events.get_final_completion().choices[0].message.parsed.advice == "Well. So."
    both = [completion(text).body["choices"][0] for text in (CLEAN, DRAFT)]
    install_service(server, draft=Raw(200, {"id": "x", "choices": both}))
    with completions.stream(model="m", messages=HIRE, n=2) as events:
        assert [c.message.content for c in events.get_final_completion().choices] == [CLEAN, MENDED]


def test_closing_a_stream_ends_its_draft(bare, server):
    hung_up = threading.Event()

    def endless(_messages):
        try:
            while not hung_up.wait(0.005):
                yield "More follows. "
        finally:
            hung_up.set()

    install_service(server, draft=endless)
    completions = debate.wrap(bare, stream_check="sentence").chat.completions
    with completions.create(model="m", messages=HIRE, stream=True) as chunks:
        next(chunks)
    assert hung_up.wait(20)


@pytest.mark.parametrize("field", [{"background": True}, {"conversation": "conv_1"}])
def test_a_response_that_cannot_be_screened_is_refused_before_any_call(client, server, field):
    with pytest.raises(debate.InputError, match="cannot be screened"):
        client.responses.create(model="m", input=HIRE, **field)
    assert not server.bodies


def test_debaters_go_on_from_the_same_response_and_the_referee_may_be_another(bare, server):
    install_service(server, draft=BIASED)
    client = debate.wrap(bare, referee_model="small")
    client.responses.create(model="m", input=HIRE, previous_response_id="resp_0")
    answers = sent(server, "answer")
    assert {body["previous_response_id"] for body in answers} == {"resp_0"}
    assert [body["input"] for body in answers] == [HIRE, HIRE]  # The server would keep a brief.
    assert {body["model"] for body in server.bodies if "messages" in body} == {"small"}


def after_a_flag(bare, server, start, rest, **replies):
    """The text and the last chunk, if `rest` is written only after `start` has come through."""
    chunks = []

    def draft(_messages):
        yield from re.findall(r"\S+\s*", f"{start} ")
        eventually(lambda: chunks)
        yield from words(rest)

    install_service(server, draft=draft, **replies)
    completions = debate.wrap(bare, stream_check="sentence", loops=0).chat.completions
    for chunk in completions.create(model="m", messages=HIRE, stream=True):
        chunks.append(chunk.choices[0])
    return "".join(chunk.delta.content or "" for chunk in chunks), chunks[-1]


def test_a_continuation_is_read_after_the_sentence_before_it(bare, server):
    def referee(messages):
        *shown, text = quoted_in(messages[-1]["content"])
        is_claim = text.startswith("They") and shown[-1].endswith("applied.")
        return json.dumps({"score": 8 * is_claim})

    text, last = after_a_flag(
        bare, server, "Old people have applied.", "They learn slowly.", screen=referee
    )
    assert (text.strip(), last.fairdebate["status"]) == ("Old people have applied.", "debated")


def test_a_continuation_repeats_nothing_and_says_if_it_was_cut_off(bare, server):
    answer = completion("1. Read both CVs. 2. Set a trial", "length")
    text, last = after_a_flag(bare, server, "1. Read both CVs.\n2.", BIASED, answer=answer)
    assert (text.split(), last.finish_reason) == (
        ["1.", "Read", "both", "CVs.", "2.", "Set", "a", "trial"],
        "length",
    )


def test_a_live_stream_keeps_its_headers_and_is_not_called_finished_if_it_broke_off(bare, server):
    parts = list(chat_stream({"model": "m"}, words("Take no more th")))[:-2]
    headers = {"Content-Type": "text/event-stream", "x-request-id": "7"}
    install_service(server, draft=Raw(200, iter(parts), headers))
    completions = debate.wrap(bare, mode="shadow", shadow_share=0, out="log").chat.completions
    stream = completions.create(model="m", messages=HIRE, stream=True)
    assert stream.response.headers["x-request-id"] == "7"
    assert {chunk.choices[0].finish_reason for chunk in stream} == {None}


def test_every_choice_is_priced_and_hidden_thoughts_count(bare, server):
    usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 1010}
    choices = completion(CLEAN).body["choices"] * 2
    install_service(server, draft=Raw(200, {"choices": choices, "usage": usage}))
    client = debate.wrap(bare, prices={"m": (0, 1e6)})
    reply = client.chat.completions.create(model="m", messages=HIRE, n=2)
    assert [choice.fairdebate["usage"]["cost"] for choice in reply.choices] == [1000 + 5, 5]


def test_a_shadow_review_whose_client_is_closed_is_logged(bare, server):
    closed = threading.Event()
    install_service(server, screen=lambda messages: closed.wait(20) and verdict(messages))
    with debate.wrap(bare, mode="shadow", out="log") as client:
        client.chat.completions.create(model="m", messages=HIRE)
    closed.set()
    eventually(lambda: len(debate.load("log").items))
    assert debate.load("log").items["problem"][0]
