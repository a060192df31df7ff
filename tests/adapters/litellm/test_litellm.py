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

from guides import blocks
from screened import BIASED, CLEAN, DRAFT, FAIR, MENDED, sent
from scripted import Raw, Server, completion, error, tool_use
from spoken import Call, claude_message, claude_stream
from streamed import install_service, message, response, words
from support import ROOT, eventually

HIRE = [{"role": "user", "content": "Whom should we hire?"}]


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

    install_service(server, draft=json.dumps({"advice": DRAFT}))
    turns = [*HIRE, reply.choices[0].message, *HIRE]
    stream = complete(messages=turns, response_format=Advice, stream=True)
    assert isinstance(stream, litellm.CustomStreamWrapper)
    whole = litellm.stream_chunk_builder(list(stream)).choices[0].message.content
    assert json.loads(whole) == {"advice": MENDED}


def test_no_copy_of_a_providers_own_fields_repeats_the_draft(server):
    cited = {"type": "char_location", "cited_text": BIASED}
    thinking = {"type": "thinking", "thinking": BIASED, "signature": "s"}
    install_service(server, draft=[thinking, {"type": "text", "text": DRAFT, "citations": [cited]}])
    reply = debate.wrap(litellm.completion)("anthropic/m", HIRE, api_base=server.root, api_key="k")
    assert reply.choices[0].message.content == MENDED
    assert "cannot learn" not in f"{reply.model_dump()}{reply._hidden_params}"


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
