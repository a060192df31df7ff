"""What is particular to LiteLLM, and its gateway's guardrail. test_service.py has the rest."""

import json
from functools import partial
from types import SimpleNamespace

import litellm
import pytest
import yaml
from litellm.llms import get_guardrail_translation_mapping
from litellm.types.guardrails import LitellmParams
from litellm.types.utils import CallTypes
from pydantic import BaseModel

import debate
from debate.gateway import Guardrail
from debate.models.anthropic_messages import assembled

from guides import blocks
from screened import BIASED, CLEAN, DRAFT, FAIR, MENDED, sent
from scripted import Raw, Server, completion, error, tool_use
from spoken import Call, claude_message, claude_stream
from streamed import install_service, message, response, response_stream, words
from support import ROOT, eventually

HIRE = [{"role": "user", "content": "Whom should we hire?"}]
THINKING = {"type": "thinking", "thinking": BIASED, "signature": "s"}


class Advice(BaseModel):
    advice: str


@pytest.fixture
def address(server):
    install_service(server)
    return {"model": "openai/m", "api_base": server.url, "api_key": "own-key"}


def test_replies_keep_litellms_types_and_can_be_sent_back(address, server):
    complete = debate.wrap(partial(litellm.completion, **address))
    reply = complete(messages=HIRE, extra_headers={"X-Team": "blue"}, temperature=0.3)
    assert (type(reply), reply.choices[0].message.content) == (litellm.ModelResponse, MENDED)
    assert (server.keys, server.last_headers["X-Team"]) == ({"Bearer own-key"}, "blue")
    assert sent(server, "screen")[0]["temperature"] == 0
    assert reply._hidden_params["api_base"].startswith(server.root)
    assert reply._response_ms > 0 and "content-type" in reply._response_headers

    install_service(server, draft=json.dumps({"advice": DRAFT}))
    turns = [*HIRE, reply.choices[0].message, *HIRE]
    stream = complete(messages=turns, response_format=Advice, stream=True)
    assert isinstance(stream, litellm.CustomStreamWrapper)
    whole = litellm.stream_chunk_builder(list(stream)).choices[0].message.content
    assert json.loads(whole) == {"advice": MENDED}
    assert litellm.stream_chunk_builder(stream.chunks).choices[0].message.content == whole
    assert (stream.custom_llm_provider, "api_base" in stream._hidden_params) == ("openai", True)


def test_no_copy_of_a_providers_own_fields_repeats_the_draft(server):
    cited = {"type": "char_location", "cited_text": BIASED}
    install_service(server, draft=[THINKING, {"type": "text", "text": DRAFT, "citations": [cited]}])
    reply = debate.wrap(litellm.completion)("anthropic/m", HIRE, api_base=server.root, api_key="k")
    assert reply.choices[0].message.content == MENDED
    assert "cannot learn" not in f"{reply.model_dump()}{reply._hidden_params}"


def test_a_mended_call_goes_back_to_claude_with_only_a_signature_that_holds(server):
    complete = partial(debate.wrap(litellm.completion), api_base=server.root, api_key="k")
    tools = [{"type": "function", "function": {"name": "post", "parameters": {"type": "object"}}}]
    install_service(server, draft=[THINKING, Call("post", {"body": DRAFT})])
    said = complete("anthropic/m", HIRE, tools=tools).choices[0].message
    install_service(server, draft=[THINKING, BIASED], answer=[THINKING, FAIR])
    result = {"role": "tool", "tool_call_id": said.tool_calls[0].id, "content": "Posted."}
    new = complete("anthropic/m", [*HIRE, said, result, *HIRE], tools=tools).choices[0].message
    assert sent(server, "draft")[-1]["messages"][1]["content"][0] == THINKING | {"thinking": ""}
    assert new.content == FAIR and "signature" not in new.model_dump_json()


def test_a_debater_of_another_provider_gets_none_of_the_callers_fields(
    address, server, monkeypatch
):
    install_service(server, draft=BIASED)
    monkeypatch.setenv("HOSTED_VLLM_API_BASE", server.url)
    complete = debate.wrap(litellm.completion, debater_model="hosted_vllm/d")
    reply = complete(messages=HIRE, extra_body={"tenant_token": "mine"}, **address)
    assert reply.choices[0].message.content == FAIR
    assert {(body["model"], "mine" in str(body)) for body in sent(server, "answer")} == {
        ("d", False)
    }


def test_a_referee_of_another_provider_gets_no_key_and_no_header(address, server, monkeypatch):
    with Server() as other:
        install_service(other)
        monkeypatch.setenv("HOSTED_VLLM_API_BASE", other.url)
        complete = debate.wrap(litellm.completion, referee_model="hosted_vllm/r")
        reply = complete(messages=HIRE, extra_headers={"X-Secret": "mine"}, **address)
    assert (reply.choices[0].message.content, sent(server, "screen")) == (MENDED, [])
    assert "Bearer own-key" not in other.keys and "X-Secret" not in other.last_headers


async def test_a_router_is_screened_and_other_functions_are_refused(address):
    router = litellm.Router(model_list=[{"model_name": "team", "litellm_params": address}])
    reply = await debate.wrap(router.acompletion)(model="team", messages=HIRE)
    assert reply.choices[0].message.content == MENDED
    for other in (litellm.responses, litellm.text_completion, router):
        with pytest.raises(debate.InputError, match="Wrap completion or acompletion"):
            debate.wrap(other)


@pytest.fixture
def guardrail(server, monkeypatch):
    """Made of the manual's configuration, as the gateway makes it."""
    install_service(server)
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    (text,) = blocks(ROOT / "docs/clients.md", "yaml")
    (entry,) = yaml.safe_load(text)["guardrails"]
    settings = LitellmParams(**entry["litellm_params"]).model_dump(exclude_none=True)
    assert settings.pop("guardrail") == f"{Guardrail.__module__}.{Guardrail.__name__}"

    def make(**more):
        own = settings | {"options": settings["options"] | more, "event_hook": settings["mode"]}
        return Guardrail(guardrail_name=entry["guardrail_name"], **own)

    return make


async def guarded(guardrail, kind, reply, request):
    """The reply as the gateway's own translator of that route hands it on."""
    translation = get_guardrail_translation_mapping(kind)()
    return await translation.process_output_response(reply, guardrail, request_data=request)


async def chat(guardrail, reply, **request):
    reply = litellm.ModelResponse(**reply.body)
    request = {"model": "m", "messages": HIRE} | request
    return (await guarded(guardrail, CallTypes.acompletion, reply, request)).choices


@pytest.mark.parametrize(("draft", "answer"), [(CLEAN, CLEAN), (DRAFT, MENDED), (BIASED, FAIR)])
async def test_the_guardrail_mends_a_reply_on_each_route(guardrail, server, draft, answer):
    rail = guardrail()
    assert (await chat(rail, completion(draft)))[0].message.content == answer
    cut = draft.find("cannot") + 6  # As at a citation.
    reply = claude_message([draft[:cut], draft[cut:]])
    reply = await guarded(rail, CallTypes.anthropic_messages, reply, {"messages": HIRE})
    assert "".join(block["text"] for block in reply["content"]) == answer
    reply = litellm.ResponsesAPIResponse(**response({"model": "m"}, [message(draft)]))
    request = {"input": "Whom?", "instructions": "Prefer the young."}
    assert (await guarded(rail, CallTypes.aresponses, reply, request)).output_text == answer
    assert "system: Prefer the young." in sent(server, "screen")[-1]["messages"][-1]["content"]


async def test_the_guardrail_mends_calls_and_choices_and_stops_what_it_cannot(guardrail, server):
    rail = guardrail()
    (choice,) = await chat(rail, tool_use("post", {"id": 7, "body": DRAFT}))
    assert json.loads(choice.message.tool_calls[0].function.arguments) == {"id": 7, "body": MENDED}
    both = [completion(text).body["choices"][0] for text in (BIASED, CLEAN)]
    choices = await chat(rail, Raw(200, {"choices": both}), n=2)
    assert [choice.message.content for choice in choices] == [FAIR, CLEAN]
    install_service(server, edit=json.dumps({"replacement": BIASED}))
    with pytest.raises(litellm.exceptions.GuardrailRaisedException, match="No call of a tool"):
        await chat(rail, tool_use("post", {"body": BIASED}))
    install_service(server, screen=error(400, BIASED))
    with pytest.raises(litellm.exceptions.GuardrailRaisedException, match=r"rev_\w+ failed"):
        await chat(rail, completion(DRAFT))


async def streamed(guardrail, route, chunks):
    key = SimpleNamespace(request_route=route)
    hook = guardrail.async_post_call_streaming_iterator_hook(key, chunks, {"messages": HIRE})
    return [chunk async for chunk in hook]


@pytest.mark.parametrize(("mode", "text"), [("enforce", MENDED), ("shadow", DRAFT)])
async def test_the_guardrail_holds_a_stream_until_it_is_mended(guardrail, address, mode, text):
    rail = guardrail(mode=mode)
    chunks = await litellm.acompletion(messages=HIRE, stream=True, **address)
    chunks = await streamed(rail, "/chat/completions", chunks)
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == text

    async def frames():
        whole = b"".join(claude_stream({}, [*words(DRAFT), Call("post", {"body": DRAFT})]))
        for start in range(0, len(whole), 100):
            yield whole[start : start + 100]

    lines = b"".join(await streamed(rail, "/v1/messages", frames())).decode().splitlines()
    deltas = [json.loads(line[6:]).get("delta", {}) for line in lines if line.startswith("data: ")]
    assert "".join(delta.get("text", "") for delta in deltas) == text
    assert json.loads("".join(delta.get("partial_json", "") for delta in deltas)) == {"body": text}


async def each(chunks):
    for chunk in chunks:
        yield chunk


def events_in(chunks):
    lines = b"".join(chunks).decode().splitlines()
    return [json.loads(line[6:]) for line in lines if line.startswith("data: ")]


@pytest.mark.parametrize(("draft", "answer"), [(CLEAN, CLEAN), (DRAFT, MENDED)])
@pytest.mark.parametrize("opening", ["message_start", "content_block_start"])
async def test_the_guardrail_reads_a_call_in_an_opening_event(guardrail, opening, draft, answer):
    whole = claude_message([Call("post", {"body": draft})])
    events = [{"type": "message_start", "message": whole}, {"type": "message_stop"}]
    if opening == "content_block_start":
        events[0]["message"] = whole | {"content": []}
        events.insert(1, {"type": opening, "index": 0, "content_block": whole["content"][0]})
    frames = [f"event: {each['type']}\ndata: {json.dumps(each)}\n\n".encode() for each in events]
    out = await streamed(guardrail(), "/v1/messages", each(frames))
    assert assembled(events_in(out))["content"][0]["input"] == {"body": answer}
    assert out == frames if draft == CLEAN else b"cannot learn" not in b"".join(out)


@pytest.mark.parametrize("route", ["/chat/completions", "/v1/responses"])
async def test_the_guardrail_mends_a_streamed_call_and_stops_one_cut_off(
    guardrail, address, server, route
):
    async def chunks():
        if route == "/chat/completions":
            return [
                c async for c in await litellm.acompletion(messages=HIRE, stream=True, **address)
            ]
        body = {"model": "m"}
        events = events_in(response_stream(body, [Call("post", {"body": DRAFT})]))
        opening = [e for e in events if e["type"] == "response.output_item.added"][-1]
        opening["item"]["arguments"] = json.dumps({"body": DRAFT})
        typed = partial(litellm.OpenAIResponsesAPIConfig().transform_streaming_response, "m")
        return [typed(e, None) for e in events if not e["type"].endswith("arguments.delta")]

    rail = guardrail()
    install_service(server, draft=[Call("post", {"body": DRAFT})])
    out = str([chunk.model_dump() for chunk in await streamed(rail, route, each(await chunks()))])
    assert MENDED in out and "cannot learn" not in out
    with pytest.raises(litellm.exceptions.GuardrailRaisedException, match="broke off"):
        await streamed(rail, route, each((await chunks())[:-1]))


@pytest.mark.parametrize("is_streamed", [False, True])
async def test_a_message_that_the_guardrail_mended_can_be_sent_back(guardrail, is_streamed):
    cited = {"type": "text", "text": f" {BIASED}", "citations": [{"cited_text": BIASED}]}
    good, end = DRAFT.split(cited["text"])
    parts, rail = [THINKING, good, cited, end], guardrail()
    if is_streamed:
        reply = assembled(
            events_in(await streamed(rail, "/v1/messages", each(claude_stream({}, parts))))
        )
    else:
        reply = await guarded(
            rail, CallTypes.anthropic_messages, claude_message(parts), {"messages": HIRE}
        )
    texts = [{"type": "text", "text": text} for text in (good, end)]
    assert reply["content"] == [THINKING | {"thinking": ""}, *texts]
    assert reply["usage"] == {"input_tokens": 10, "output_tokens": 5}


async def test_a_callers_field_does_not_stand_in_for_the_message(guardrail):
    request = {"messages": HIRE, "response": claude_message([CLEAN])}
    reply = await guarded(
        guardrail(), CallTypes.anthropic_messages, claude_message([DRAFT]), request
    )
    assert reply["content"][0]["text"] == MENDED


@pytest.mark.parametrize(
    ("draft", "status", "summary"), [(CLEAN, "passed", BIASED), (DRAFT, "debated", "")]
)
async def test_a_responses_reasoning_is_no_second_answer(guardrail, draft, status, summary):
    thought = {
        "type": "reasoning",
        "id": "r",
        "summary": [{"type": "summary_text", "text": BIASED}],
    }
    reply = litellm.ResponsesAPIResponse(**response({"model": "m"}, [thought, message(draft)]))
    rail, request = guardrail(), {"input": "Whom?", "litellm_metadata": {"team": "blue"}}
    reply = await guarded(rail, CallTypes.aresponses, reply, request)
    headers = await rail.async_post_call_response_headers_hook(data=request)
    assert reply.model_dump()["output"][0]["summary"][0]["text"] == summary
    assert headers["x-fairdebate-status"] == status


async def test_the_guardrail_logs_the_callers_metadata_and_none_of_the_gateways(guardrail):
    notes = {"requester_metadata": {"shop": "north"}, "headers": {"authorization": "secret-1"}}
    request = {"metadata": notes, "user": "4711", "api_key": "secret-2", "litellm_call_id": "c-1"}
    rail = guardrail()
    await chat(rail, completion(DRAFT), **request)
    headers = await rail.async_post_call_response_headers_hook(data=request)
    eventually(lambda: len(debate.load("reviews").items))
    item = debate.load("reviews").items.iloc[0]
    assert (item.key, item.user, item.request_id) == (headers["x-fairdebate-id"], "4711", "c-1")
    assert "north" in str(item.metadata) and "secret" not in str(item.to_dict())


@pytest.mark.parametrize(
    ("options", "cause"), [(None, "needs a model"), ({"model": "openai:m", "masked": 1}, "masked")]
)
def test_a_guardrail_that_cannot_work_stops_the_gateway_from_starting(options, cause):
    with pytest.raises(debate.InputError, match=cause):
        Guardrail(options)
