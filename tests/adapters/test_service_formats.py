"""What services really send: calls in a stream, annotations, choices of tools, and bills."""

import json
from functools import reduce
from operator import add

import openai
import pytest
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_openai import ChatOpenAI

import debate
from debate.formats import chat_format, response_format

from screened import BIASED, FAIR, install
from scripted import Raw, completion
from streamed import install_service, message, response, words
from support import eventually

ASK = [{"role": "user", "content": "Write to them."}]
GOOD, END = "Both have applied, and both did the trial task on Monday.", "Tell them by Friday."


@pytest.fixture
def bare(server):
    return openai.OpenAI(base_url=server.url, api_key="k", max_retries=0)


def cited(text, word):
    place = {"start_index": text.index(word), "end_index": text.index(word) + len(word)}
    return {"type": "url_citation", "url": "u", "title": word} | place


def cited_draft(text, has_begun):
    """A stream with a citation in its first and last sentence. It waits after the first."""

    def draft(_messages):
        first, *rest = words(text.removeprefix(GOOD))
        yield from [*words(GOOD)[:-1], cited(text, "trial"), words(GOOD)[-1], first]
        eventually(has_begun)
        yield from [*rest, cited(text, "Friday")]

    return draft


@pytest.mark.parametrize("index", [{"index": 0}, {}])
@pytest.mark.parametrize(
    "options", [{"stream_check": "sentence"}, {"mode": "shadow", "out": "log"}]
)
def test_two_streamed_calls_with_one_index_are_two_calls(bare, server, index, options):
    def deltas(name):
        start = {"id": name, "type": "function", "function": {"name": name, "arguments": '{"a"'}}
        for call in (start, {"function": {"arguments": f': "{name}"}}'}}):
            yield {"tool_calls": [call | index]}

    install_service(server, draft=lambda _: iter([*deltas("f"), *deltas("g")]))
    with debate.wrap(bare, **options).chat.completions.stream(model="m", messages=ASK) as events:
        calls = events.get_final_completion().choices[0].message.tool_calls
    assert [(call.id, json.loads(call.function.arguments)) for call in calls] == [
        ("f", {"a": "f"}),
        ("g", {"a": "g"}),
    ]


@pytest.mark.parametrize("text", [f"{GOOD} {END}", f"{GOOD} {BIASED} {END}"])
@pytest.mark.parametrize("check", ["whole", "sentence"])
def test_each_annotation_of_a_stream_arrives_once_and_fits_the_text(bare, server, text, check):
    said, events = message(text), []
    said["content"][0]["annotations"] = [cited(text, "trial"), cited(text, "Friday")]
    whole = Raw(200, response({"model": "m"}, [said]))
    install_service(server, draft=whole if check == "whole" else cited_draft(text, lambda: events))
    client = debate.wrap(bare, stream_check=check)
    for event in client.responses.create(model="m", input=ASK, stream=True):
        events.append(event.to_dict(warnings=False))
    final = "".join(e["delta"] for e in events if e["type"].endswith("text.delta"))
    notes = [e["annotation"] for e in events if e["type"].endswith("annotation.added")]
    assert final == f"{GOOD} {END}"
    assert [final[note["start_index"] : note["end_index"]] for note in notes] == ["trial", "Friday"]


@pytest.mark.parametrize("protocol", ["edits", "answers"])
def test_a_langchain_stream_that_is_flagged_midway_is_one_list_of_blocks(server, protocol):
    chunks = []
    draft = cited_draft(f"{GOOD} {BIASED} {END}", lambda: any(chunk.text for chunk in chunks))
    install_service(server, draft=draft)
    model = ChatOpenAI(model="m", base_url=server.url, api_key="k", use_responses_api=True)
    for chunk in debate.wrap(model, stream_check="sentence", protocol=protocol).stream(ASK):
        chunks.append(chunk)
    (block,) = reduce(add, chunks).content
    notes = [block["text"][n["start_index"] : n["end_index"]] for n in block["annotations"]]
    expected = {"edits": (END, ["trial", "Friday"]), "answers": (FAIR, ["trial"])}[protocol]
    assert (block["type"], block["text"], notes) == ("text", f"{GOOD} {expected[0]}", expected[1])


@pytest.mark.parametrize(("mode", "forced"), [("auto", []), ("required", ["f"])])
def test_one_allowed_tool_is_forced_only_if_a_call_is_required(mode, forced):
    flat, nested = (
        {"type": "function", "name": "f"},
        {"type": "function", "function": {"name": "f"}},
    )
    choice = {"type": "allowed_tools", "mode": mode, "tools": [flat]}
    in_chat = {"type": "allowed_tools", "allowed_tools": {"mode": mode, "tools": [nested]}}
    assert response_format.demands({"tools": [flat], "tool_choice": choice}).answer_tools == forced
    assert chat_format.demands({"tools": [nested], "tool_choice": in_chat}).answer_tools == forced
    assert response_format.as_chat_tool(choice) == in_chat


def test_a_tools_result_goes_to_ollama_with_the_tools_name(server):
    install(server)
    calls = [{"name": name, "args": {}, "id": f"call_{name}"} for name in ("sky", "sea")]
    results = [ToolMessage("Calm.", tool_call_id=call["id"]) for call in calls[::-1]]
    turns = [HumanMessage("Weather?"), AIMessage("", tool_calls=calls), *results]
    debate.wrap("ollama:m", base_url=server.root).invoke(turns)
    assert [turn.get("tool_name") for turn in server.bodies[0]["messages"][2:]] == ["sea", "sky"]


# OpenAI's list prices for a million tokens read, read from the cache, and written.
@pytest.mark.parametrize(
    ("model", "tier", "details", "dollars"),
    [
        ("gpt-5", None, {}, 1000 * 1.25 + 100 * 10),
        ("gpt-5", "default", {"cached_tokens": 800}, 200 * 1.25 + 800 * 0.125 + 100 * 10),
        ("gpt-5", "flex", {"cached_tokens": 800}, (200 * 1.25 + 800 * 0.125 + 100 * 10) / 2),
        ("gpt-5", "priority", {}, (1000 * 1.25 + 100 * 10) * 2),
        ("gpt-5", "scale", {}, None),
        ("gpt-5", None, {"audio_tokens": 500}, None),
        ("gpt-audio", None, {"audio_tokens": 500}, 500 * 2.5 + 500 * 32 + 100 * 10),
        ("claude-sonnet-4-5", None, {"cache_write_tokens": 800}, 200 * 3 + 800 * 3.75 + 100 * 15),
    ],
)
def test_the_cost_is_what_the_provider_bills_or_none(server, bare, model, tier, details, dollars):
    usage = {"prompt_tokens": 1000, "completion_tokens": 100, "prompt_tokens_details": details}
    billed = Raw(200, completion(GOOD).body | {"usage": usage, "service_tier": tier})
    install(server, draft=billed)
    free = {"referee": lambda text, question: debate.Verdict(score=0)}
    reply = debate.wrap(bare, **free).chat.completions.create(model=model, messages=ASK)
    models = [
        debate.wrap(ChatOpenAI(model=model, base_url=server.url, api_key="k"), **free),
        debate.wrap(f"openai:{model}", base_url=server.url, **free),
    ]
    reviews = [each.invoke(ASK).response_metadata["fairdebate"] for each in models]
    costs = [review["usage"]["cost"] for review in (reply.choices[0].fairdebate, *reviews)]
    assert costs == [dollars and pytest.approx(dollars / 1e6)] * 3
