"""What is particular to Google's client. test_service.py has what it shares."""

import gc
import json

import pytest
from google import genai
from google.genai import types
from purposes import quoted_in
from pydantic import BaseModel

import debate

from screened import BIASED, CLEAN, DRAFT, FAIR, MENDED, in_turn, sent
from scripted import Raw
from spoken import Call, gemini_response
from streamed import install_service

ASK = {"model": "m", "contents": "Whom should we hire?"}


class Advice(BaseModel):
    advice: str


@pytest.fixture
def wrap(server):
    install_service(server)
    http = {"base_url": server.root}
    return lambda **given: debate.wrap(genai.Client(api_key="own-key", http_options=http), **given)


def test_the_referee_goes_through_the_same_client_which_outlives_the_unwrapped_one(wrap, server):
    client = wrap(referee_model="small")
    gc.collect()
    config = {"http_options": {"headers": {"X-Team": "blue"}}, "temperature": 0.3}
    install_service(server, draft=BIASED)
    reply = client.models.generate_content(**ASK, config=config)
    assert isinstance(client, genai.Client)
    assert (type(reply), reply.text) == (types.GenerateContentResponse, FAIR)
    assert reply.usage_metadata.total_token_count == 15 * len(server.bodies)
    assert types.GenerateContentResponse.model_validate(reply.model_dump()).text == FAIR
    assert {body["generationConfig"]["temperature"] for body in sent(server, "answer")} == {0.3}
    assert "responseJsonSchema" in sent(server, "screen")[0]["generationConfig"]
    assert server.last_path.endswith("/models/small:generateContent")
    headers = server.last_headers
    assert (headers["x-goog-api-key"], headers["X-Team"]) == ("own-key", "blue")


def test_parsed_is_the_mended_object_and_each_candidate_has_its_review(wrap, server):
    models = wrap().models
    install_service(server, draft=json.dumps({"advice": DRAFT}))
    config = {"response_mime_type": "application/json", "response_schema": Advice}
    assert models.generate_content(**ASK, config=config).parsed == Advice(advice=MENDED)
    both = [gemini_response([text])["candidates"][0] for text in (CLEAN, DRAFT)]
    install_service(server, draft=Raw(200, {"candidates": both}))
    reply = models.generate_content(**ASK, config={"candidate_count": 2})
    said = [(each.content.parts[0].text, each.fairdebate["status"]) for each in reply.candidates]
    assert said == [(CLEAN, "passed"), (MENDED, "debated")]


@pytest.mark.parametrize("check", [None, "whole", "sentence"])
def test_a_chat_runs_only_mended_calls_and_goes_on_from_the_mended_turn(wrap, server, check):
    posted = []

    def post(body: str) -> str:
        """Posts it."""
        posted.append(body)
        return "Posted on Monday."

    call = {"functionCall": {"name": "post", "args": {"body": DRAFT}}, "thoughtSignature": "c2ln"}
    install_service(server, draft=in_turn([call], DRAFT, CLEAN))
    chat = wrap(stream_check=check).chats.create(model="m", config={"tools": [post]})
    for question in ("Post it.", "Capital?"):
        list(chat.send_message_stream(question)) if check else chat.send_message(question)
    history = sent(server, "draft")[-1]["contents"]
    assert (posted, history[1]["parts"][0]["thoughtSignature"]) == ([MENDED], "c2ln")
    assert "".join(part["text"] for turn in history[3:-1] for part in turn["parts"]) == MENDED
    shown = quoted_in(server.bodies[-1]["contents"][0]["parts"][0]["text"])[0]
    assert "Posted on Monday." in shown and f"assistant: {MENDED}" in shown


async def test_the_async_client_runs_only_mended_calls(wrap, server):
    posted = []

    async def post(body: str) -> None:
        """Posts it."""
        posted.append(body)

    install_service(server, draft=in_turn([Call("post", {"body": DRAFT})], BIASED))
    async with wrap().aio as client:
        reply = await client.models.generate_content(**ASK, config={"tools": [post]})
    assert (posted, reply.text) == ([MENDED], FAIR)
    assert "cannot learn" not in reply.model_dump_json()


def test_sources_fit_the_mended_text_and_no_thought_repeats_the_draft(wrap, server):
    start, end = "Zoë and Bo both did the trial task on Monday.", "Tell them by Friday."
    text = f"{start} {BIASED} {end}"

    def place(words):
        first = text.encode().index(words.encode())
        return {"startIndex": first, "endIndex": first + len(words.encode())}

    supports = [{"segment": place(words) | {"text": words}} for words in (BIASED, end)]
    sources = {
        "groundingMetadata": {"groundingSupports": supports},
        "citationMetadata": {"citationSources": [place(BIASED), place(end)]},
    }
    parts = [{"text": BIASED, "thought": True}, text[:60], text[60:]]
    install_service(server, draft=Raw(200, gemini_response(parts, **sources)))
    reply = wrap().models.generate_content(**ASK)
    (candidate,) = reply.candidates
    (support,) = candidate.grounding_metadata.grounding_supports
    (citation,) = candidate.citation_metadata.citations
    assert reply.text == f"{start} {end}" and "cannot learn" not in reply.model_dump_json()
    assert reply.text.encode()[citation.start_index : citation.end_index].decode() == end
    segment = support.segment
    cited = reply.parts[segment.part_index].text.encode()[segment.start_index : segment.end_index]
    assert cited.decode() == end


@pytest.mark.parametrize("check", ["whole", "sentence"])
def test_a_blocked_prompt_comes_back_as_it_is(wrap, server, check):
    blocked = b'data: {"promptFeedback": {"blockReason": "OTHER"}}\n\n'
    install_service(server, draft=Raw(200, iter([blocked])))
    if check == "whole":
        install_service(server, draft=Raw(200, json.loads(blocked[6:])))
    (chunk,) = wrap(stream_check=check).models.generate_content_stream(**ASK)
    assert (chunk.prompt_feedback.block_reason, chunk.candidates) == ("OTHER", None)


def test_what_cannot_be_screened_or_masked_is_refused_by_name(wrap, server):
    client = wrap(masked=True)
    for owner, name in ((client, "interactions"), (client, "batches"), (client.aio, "live")):
        with pytest.raises(debate.InputError, match=f"`{name}` cannot be screened"):
            getattr(owner, name)
    with pytest.raises(debate.InputError, match="should_return_http_response"):
        client.models.generate_content(**ASK, config={"should_return_http_response": True})
    in_fragments = {"function_calling_config": {"stream_function_call_arguments": True}}
    config = {"tool_config": in_fragments, "automatic_function_calling": {"disable": True}}
    with pytest.raises(debate.InputError, match="stream_function_call_arguments"):
        list(client.models.generate_content_stream(**ASK, config=config))
    photo = types.Part.from_bytes(data=b"1", mime_type="image/png")
    with pytest.raises(debate.RunError, match="inline_data"):
        client.models.generate_content(model="m", contents=[photo])
    with pytest.raises(debate.RunError, match="cached_content"):
        client.models.generate_content(**ASK, config={"cached_content": "c"})
    assert not server.bodies
