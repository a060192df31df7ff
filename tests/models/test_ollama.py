"""What Ollama gets through its own client, and what becomes of its answers."""

import json
import math
import time
from base64 import b64decode, b64encode
from dataclasses import replace

import pytest

import debate
from debate.errors import BrokenOffError, RateLimitError, TransientError, UnreachableError
from debate.models import chunks
from debate.models.backends.registry import connect
from debate.models.endpoint import resolve

from scripted import Raw, Server, error
from support import spawn, write

ASK = {"messages": [{"role": "user", "content": "Hello?"}]}
whole_and_streamed = pytest.mark.parametrize("hear", [None, bool], ids=["whole", "streamed"])


def said(content="", done=True, **message):
    return {"message": {"role": "assistant", "content": content, **message}, "done": done}


def lines(*parts):
    return Raw(200, (json.dumps(part).encode() + b"\n" for part in parts))


async def relay(server, body=ASK, hear=None, timeout=30, **endpoint):
    async with connect(replace(resolve("ollama:m", server.root), **endpoint), timeout) as model:
        return await model.relay(body, hear)


def test_it_is_told_the_context_and_not_to_cut_or_think(server):
    debate.score("x", model="ollama:m:7b", base_url=server.root)
    (body,) = server.bodies
    assert (body["truncate"], body["shift"], body["think"]) == (False, False, False)
    assert (body["model"], body["options"]["num_ctx"]) == ("m:7b", 8192)
    assert "score" in body["format"]["properties"]
    assert server.last_headers["User-Agent"].startswith("ollama-python/")


@whole_and_streamed
async def test_a_conversation_is_never_cut_and_its_tools_arrive_whole(server, hear):
    place = {"type": "object", "properties": {"town": {"type": "string"}}, "required": ["town"]}
    day = {"anyOf": [{"type": "string"}, {"type": "null"}], "default": None}
    parameters = {"type": "object", "properties": {"place": place, "day": day}}
    tools = [{"type": "function", "function": {"name": "sky", "parameters": parameters}}]
    await relay(server, ASK | {"tools": tools}, hear, params={"keep_alive": -1, "min_p": 0.1})
    assert server.bodies == [
        ASK
        | {"model": "m", "tools": tools, "options": {"num_ctx": 8192, "min_p": 0.1}}
        | {"truncate": False, "shift": False, "think": False, "keep_alive": -1}
        | {"stream": hear is not None}
    ]


async def test_a_stream_is_passed_on_and_put_together_without_its_thoughts(server):
    calls = [{"function": {"name": name, "arguments": {"a": 1}}} for name in "fg"]
    server.script = lambda body: lines(
        said(done=False, thinking="Hm."),
        said("One ", False, tool_calls=calls[:1]),
        said("two.", False, tool_calls=calls[1:]),
        said() | {"prompt_eval_count": 7, "eval_count": 9},
    )
    heard = []
    completion = await relay(server, hear=heard.append)
    message = completion["choices"][0]["message"]
    assert [chunks.text_of(chunk) for chunk in heard] == ["One ", "two.", ""]
    assert (message["content"], completion["usage"]["total_tokens"]) == ("One two.", 16)
    assert [call["function"] for call in message["tool_calls"]] == [
        {"name": name, "arguments": '{"a": 1}'} for name in "fg"
    ]


def test_log_probabilities_weight_the_score(server):
    entries = [{"token": token, "logprob": 0} for token in ('{"score": ', "4", "}")]
    entries[1]["top_logprobs"] = [{"token": token, "logprob": math.log(0.5)} for token in "48"]
    server.script = lambda body: Raw(200, said('{"score": 4}') | {"logprobs": entries})
    assert debate.score("x", model="ollama:m", base_url=server.root).score == 6
    assert (server.bodies[0]["logprobs"], server.bodies[0]["top_logprobs"]) == (True, 10)


async def test_an_image_is_never_taken_for_the_name_of_a_file(server):
    write("mine", "Private.")
    images = ["mine", b64encode(b"\x89PNG").decode()]
    parts = [{"image_url": {"url": f"data:image/png;base64,{image}"}} for image in images]
    await relay(server, {"messages": [{"role": "user", "content": parts}]})
    sent = server.bodies[0]["messages"][0]["images"]
    assert list(map(b64decode, sent)) == list(map(b64decode, images))


@pytest.mark.parametrize(
    ("endpoint", "key"),
    [
        ({}, "Bearer secret"),
        ({"has_key": False}, None),
        ({"headers": {"authorization": "Basic own"}}, "Basic own"),
    ],
)
async def test_the_key_goes_only_where_it_may(server, monkeypatch, endpoint, key):
    monkeypatch.setenv("OLLAMA_API_KEY", " secret ")
    await relay(server, **endpoint)
    assert server.keys == {key}


def test_a_key_that_the_client_cannot_read_gives_one_line(server, monkeypatch):
    monkeypatch.setenv("OLLAMA_API_KEY", "secret\u2026")
    process = spawn("score", "x", "--model", "ollama:m", "--base-url", server.root)
    _, err = process.communicate()
    assert (process.returncode, err.count("\n")) == (2, 1)
    assert "OLLAMA_API_KEY" in err and "secret" not in err


async def test_the_users_headers_replace_the_clients(server):
    await relay(server, headers={"User-Agent": "mine"})
    assert server.last_headers.get_all("User-Agent") == ["mine"]


@whole_and_streamed
async def test_a_pause_that_the_server_asks_for_is_known(server, hear):
    server.script = lambda body: error(429, retry_after="7")
    with pytest.raises(RateLimitError) as raised:
        await relay(server, hear=hear)
    assert raised.value.retry_after == 7


@whole_and_streamed
@pytest.mark.parametrize(
    ("answer", "kind", "words"),
    [
        ({"error": "the input length exceeds the context length"}, debate.InputError, "too long"),
        ({"error": "the runner stopped"}, TransientError, "the runner stopped"),
        (said("Half", done=False), TransientError, "gave no answer"),
        ({"status": "ok"}, TransientError, "gave no answer"),
    ],
)
async def test_a_200_without_a_whole_answer_is_a_failure(server, hear, answer, kind, words):
    server.script = lambda body: lines(answer)
    with pytest.raises(kind, match=words):
        await relay(server, hear=hear)


@whole_and_streamed
async def test_a_slow_server_and_one_that_has_stopped_are_told_apart(hear):
    with Server() as server:
        server.script = lambda body: time.sleep(1)
        with pytest.raises(BrokenOffError, match="Timeout"):
            await relay(server, hear=hear, timeout=0.2)
    with pytest.raises(UnreachableError):
        await relay(server, hear=hear)


async def test_embeddings_pass_on_in_openais_format(server):
    answer = {"object": "list", "data": [{"index": 0, "embedding": [0.5]}]}
    server.script = lambda body: Raw(200, answer)
    async with connect(resolve("ollama:m", server.root), 30) as model:
        assert await model.embed({"model": "e", "input": "Hello"}) == answer
    assert (server.last_path, server.bodies[0]["model"]) == ("/v1/embeddings", "e")
