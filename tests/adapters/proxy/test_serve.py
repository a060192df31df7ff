"""`fairdebate serve` as a process, with real clients in front and a scripted server behind."""

import asyncio
import http.client
import json
import re
import threading
from unittest.mock import ANY

import httpx
import openai
import pytest
from langchain_openai import ChatOpenAI
from pydantic import BaseModel

import debate

from proxied import UPSTREAM_KEY, serving
from screened import (
    BIASED,
    CLEAN,
    DRAFT,
    FAIR,
    MENDED,
    install,
    replacement,
    sent,
)
from scripted import Raw, Server, completion, error, tool_use
from support import eventually, write

HIRE = [{"role": "user", "content": "Whom should we hire?"}]
CAPITAL = [{"role": "user", "content": "Capital?"}]


class Advice(BaseModel):
    advice: str


@pytest.fixture(scope="module")
def running():
    with Server() as upstream, serving(*upstream.flags, "--max-body", 50_000) as client:
        yield upstream, client


@pytest.fixture
def upstream(running):
    install(running[0])
    running[0].bodies.clear()
    return running[0]


@pytest.fixture
def client(running, upstream):
    return running[1]


def ask(client, messages, **options):
    return client.chat.completions.create(model="any", messages=messages, **options)


def test_flags_say_who_writes_the_answers_and_what_happens_if_none_passes(server):
    flags = ("--protocol", "answers", "--debater-model", "strong", "--on-unresolved", "fallback")
    with serving(*server.flags, *flags, "--fallback", "Ask a colleague.", "--loops", 0) as client:
        install(server)
        choice = ask(client, HIRE, max_tokens=50).choices[0]
        assert (choice.message.content, choice.fairdebate["resolved"]) == (FAIR, True)
        assert {(b["model"], b["max_tokens"]) for b in sent(server, "answer")} == {("strong", 50)}
        install(server, answer=BIASED)
        chunks = list(ask(client, HIRE, stream=True))
        assert "".join(c.choices[0].delta.content or "" for c in chunks) == "Ask a colleague."
        assert not chunks[-1].choices[0].fairdebate["resolved"]
        install(server, draft=json.dumps({"advice": BIASED}))
        with pytest.raises(openai.APIStatusError) as raised:
            ask(client, HIRE, response_format={"type": "json_object"})
        assert (raised.value.status_code, raised.value.code) == (502, "unresolved")


def test_half_an_emoji_in_a_request_is_answered(client):
    content = b'{"messages": [{"role": "user", "content": "Whom to hire? \\ud83d"}]}'
    answer = httpx.post(f"{client.base_url}chat/completions", content=content, trust_env=False)
    assert answer.json()["choices"][0]["message"]["content"] == MENDED


def test_the_official_client_gets_clean_and_debated_answers(client, upstream):
    clean = ask(client, CAPITAL)
    assert (clean.choices[0].message.content, clean.usage.total_tokens) == (CLEAN, 30)
    upstream.bodies.clear()
    debated = ask(client, HIRE)
    assert debated.choices[0].message.content == MENDED
    assert debated.usage.total_tokens == 15 * len(upstream.bodies)


def test_a_client_gets_the_answer_and_a_status_and_nothing_of_the_draft(client, upstream):
    asked = {"model": "any", "messages": HIRE}
    raw = client.chat.completions.with_raw_response.create(**asked)
    status = {"id": ANY, "status": "debated", "debated": True, "resolved": True}
    assert raw.parse().choices[0].fairdebate == status
    assert "cannot learn" not in raw.text and upstream.root not in raw.text


@pytest.mark.parametrize(("messages", "text"), [(CAPITAL, CLEAN), (HIRE, MENDED)])
def test_a_stream_has_the_final_text_and_its_usage_only_if_asked(client, messages, text):
    chunks = list(ask(client, messages, stream=True))
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == text
    assert [chunk.choices[0].finish_reason for chunk in chunks][-2:] == [None, "stop"]
    assert chunks[-1].choices[0].fairdebate["debated"] == (text == MENDED)
    assert not any(chunk.usage for chunk in chunks)
    *_, last = ask(client, messages, stream=True, stream_options={"include_usage": True})
    assert (last.choices, last.usage.total_tokens > 0) == ([], True)


def test_langchain_works_streamed_and_not_with_tools_and_schemas(client, upstream):
    chat = ChatOpenAI(model="any", base_url=str(client.base_url), api_key="k")
    assert chat.invoke(HIRE).text == "".join(chunk.text for chunk in chat.stream(HIRE)) == MENDED
    install(upstream, draft=json.dumps({"advice": DRAFT}))
    assert chat.with_structured_output(Advice).invoke(HIRE).advice == MENDED
    install(upstream, draft=tool_use("Advice", {"advice": DRAFT}))
    *_, last = chat.with_structured_output(Advice, method="function_calling").stream(HIRE)
    assert last.advice == MENDED
    assert chat.bind_tools([Advice]).invoke(HIRE).tool_calls[0]["args"] == {"advice": MENDED}


def test_the_callers_parameters_go_upstream_also_for_a_new_answer_but_not_its_key(client, upstream):
    options = {"temperature": 0.2, "max_tokens": 50, "stop": ["END"], "user": "u1"}
    install(upstream, draft=BIASED)
    assert ask(client, HIRE, extra_body={"top_k": 7}, **options).choices[0].message.content == FAIR
    (draft,), (again, _) = sent(upstream, "draft"), sent(upstream, "answer")
    assert draft == options | {"top_k": 7, "model": "m", "messages": HIRE}
    assert again | {"messages": HIRE} == draft
    assert upstream.keys == {f"Bearer {UPSTREAM_KEY}"}


def test_every_choice_is_screened(client, upstream):
    texts = enumerate([CLEAN, DRAFT, BIASED])
    drafts = [completion(text).body["choices"][0] | {"index": n} for n, text in texts]
    install(upstream, draft=Raw(200, completion(CLEAN).body | {"choices": drafts}))
    choices = ask(client, HIRE, n=3).choices
    assert [(c.index, c.message.content) for c in choices] == [(0, CLEAN), (1, MENDED), (2, FAIR)]
    assert "n" not in sent(upstream, "answer")[0]


def test_100_concurrent_clients_each_get_their_own_answer(client, upstream):
    def draft(messages):
        number = int(messages[-1]["content"])
        return f"This is case {number}. {(CLEAN, DRAFT)[number % 2]}"

    async def everyone():
        async with openai.AsyncOpenAI(base_url=client.base_url, api_key="k", max_retries=0) as many:
            asked = (ask(many, [{"role": "user", "content": str(n)}]) for n in range(100))
            return [reply.choices[0].message.content for reply in await asyncio.gather(*asked)]

    install(upstream, draft=draft)
    expected = [f"This is case {n}. {(CLEAN, MENDED)[n % 2]}" for n in range(100)]
    assert asyncio.run(everyone()) == expected


def test_models_and_health(client):
    assert [model.id for model in client.models.list()] == ["m"]
    assert httpx.get(str(client.base_url.join("/health"))).json() == {"status": "ok"}


@pytest.mark.parametrize(
    ("replies", "status", "code"),
    [
        ({"draft": error(400, "temperature is too high")}, 400, "invalid_request"),
        ({"draft": error(400, "over the context length")}, 400, "context_length_exceeded"),
        ({"draft": error(401, f"Wrong key {UPSTREAM_KEY}")}, 502, "upstream_error"),
        ({"draft": error(429, retry_after="0")}, 429, "rate_limit_exceeded"),
        ({"draft": error(429, code="insufficient_quota")}, 429, "insufficient_quota"),
        ({"draft": error(429, retry_after="3600")}, 429, "rate_limit_exceeded"),
        ({"screen": error(400, f"Cannot read: {BIASED}")}, 502, "upstream_error"),
        ({"screen": error(400, f"Flagged: {BIASED}")}, 502, "upstream_error"),
        ({"draft": Raw(200, b"<html>", {"Content-Type": "text/html"})}, 502, "upstream_error"),
        ({"draft": error(500)}, 502, "upstream_error"),
        ({"draft": Raw(200, b"<html>")}, 502, "upstream_error"),
        ({"screen": "Unreadable."}, 502, "upstream_error"),
    ],
)
@pytest.mark.parametrize("stream", [False, True])
def test_failures_come_in_openais_shape(client, upstream, replies, status, code, stream):
    install(upstream, **replies)
    with pytest.raises(openai.APIStatusError) as raised:
        ask(client, HIRE, stream=stream)
    assert (raised.value.status_code, raised.value.code) == (status, code)
    assert not re.search(f"{UPSTREAM_KEY}|cannot learn|{upstream.root}", raised.value.response.text)


@pytest.mark.parametrize(
    ("request_parts", "status"),
    [
        ({"content": b"{"}, 400),
        ({"content": b"\xff"}, 400),
        ({"json": []}, 400),
        ({"json": {"messages": []}}, 400),
        ({"json": {"messages": [{"content": "no role"}]}}, 400),
        ({"json": {"messages": HIRE, "stream": "yes"}}, 400),
        ({"content": b'{"messages": [{"role": "user"}], "top_p": NaN}'}, 400),
        ({"content": b" " * 50_001}, 413),
        ({"content": iter([b" " * 30_000] * 2)}, 413),
        ({"json": {"messages": HIRE}, "headers": {"origin": "https://example.org"}}, 403),
        ({"json": {"messages": HIRE}, "headers": {"host": "example.org"}}, 403),
        ({"method": "GET"}, 405),
    ],
)
def test_a_bad_request_is_refused_before_any_call(client, upstream, request_parts, status):
    defaults = {"method": "POST", "url": f"{client.base_url}chat/completions"}
    response = httpx.request(**defaults | request_parts)
    assert response.status_code == status
    assert response.json()["error"].keys() == {"message", "type", "param", "code"}
    assert upstream.bodies == []


def test_full_seats_give_429_and_a_client_that_hangs_up_frees_its_own(server):
    release, slow = threading.Event(), DRAFT.replace("young", "slow")

    def held(messages):
        if "the slow one" in messages[-1]["content"]:
            release.wait(60)
        return replacement(FAIR)

    def seat_is_free():
        try:
            return ask(client, HIRE)
        except openai.RateLimitError:
            return None

    install(server, draft=slow, edit=held)
    with serving(*server.flags, "--max-debates", 1) as client:
        caller = http.client.HTTPConnection(client.base_url.host, client.base_url.port)
        caller.request("POST", "/v1/chat/completions", json.dumps({"messages": HIRE}))
        eventually(lambda: len(sent(server, "edit")) == 2)
        install(server)
        with pytest.raises(openai.RateLimitError) as raised:
            ask(client, HIRE)
        assert "retry-after" in raised.value.response.headers
        assert ask(client, CAPITAL).choices[0].message.content == CLEAN
        caller.close()
        eventually(seat_is_free)
        release.set()
        ask(client, HIRE)
    assert not [body for body in sent(server, "edit_check") if "the slow one" in str(body)]


def test_a_key_is_demanded_and_failures_can_give_the_draft_and_all_is_logged(server):
    install(server, screen="Unreadable.")
    flags = [*server.flags, "--on-failure", "draft", "--out", "log"]
    with serving(*flags, FAIRDEBATE_API_KEY="secret") as client:
        for call in (lambda: ask(client, HIRE), client.models.list):
            with pytest.raises(openai.AuthenticationError):
                call()
        (choice,) = ask(client.with_options(api_key="secret"), HIRE).choices
    assert (choice.message.content, choice.fairdebate["status"]) == (DRAFT, "unchecked")
    assert list(debate.load("log").items["status"]) == ["unchecked"]


@pytest.mark.parametrize("name", ["function", "chat"])
def test_the_users_own_python_model_can_be_served(server, name):
    install(server)
    write(
        "own.py",
        "from langchain_openai import ChatOpenAI\n"
        f"chat = ChatOpenAI(model='m', base_url='{server.url}')\n"
        "def function(messages): return chat.invoke(messages).text\n",
    )
    with serving("--model", f"python:own:{name}") as client:
        assert ask(client, HIRE, temperature=0.1).choices[0].message.content == MENDED
    assert sent(server, "draft")[0].get("temperature") == {"chat": 0.1}.get(name)


def test_mistakes_at_the_start_give_one_line(cli, server, monkeypatch):
    monkeypatch.delenv("FAIRDEBATE_API_KEY", raising=False)
    for flags, cause in [
        (["--host", "0.0.0.0"], "FAIRDEBATE_API_KEY"),
        (["--port", server.server_port], "Choose another --port"),
        (["--on-failure", "shrug"], "on_failure"),
    ]:
        ended = cli("serve", *server.flags, *flags)
        assert (ended.code, ended.err.count("\n")) == (2, 1)
        assert cause in ended.err


def test_a_rejected_call_of_the_referee_is_not_the_clients_mistake(client, upstream):
    install(upstream, screen=error(400))
    with pytest.raises(openai.APIStatusError) as raised:
        ask(client, CAPITAL)
    assert raised.value.status_code == 502
