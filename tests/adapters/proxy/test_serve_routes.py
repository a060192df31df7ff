"""The proxy's routes beside chat completions, and how it treats connections."""

import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import anthropic
import httpx
import openai
import pytest

from proxied import as_claude, interrupt, serving
from screened import (
    BIASED,
    DRAFT,
    FAIR,
    MENDED,
    application,
    verdict,
)
from scripted import Raw, Server, completion, error, tool_use
from streamed import install_service
from support import eventually, write

HIRE = "Whom should we hire?"
CHAT = {"model": "any", "messages": [{"role": "user", "content": HIRE}]}
LIVE = ("--stream-check", "sentence")


@pytest.fixture(scope="module")
def running():
    with (
        Server() as upstream,
        serving(*upstream.flags, *LIVE, "--max-debates", 1) as client,
    ):
        yield upstream, client


@pytest.fixture
def upstream(running):
    install_service(running[0])
    return running[0]


@pytest.fixture
def client(running, upstream):
    return running[1]


def test_responses_are_screened_and_the_draft_is_left_out(client, upstream):
    reply = client.responses.create(model="any", input=HIRE)
    assert (reply.output_text, reply.fairdebate["status"]) == (MENDED, "debated")
    with client.responses.stream(model="any", input=HIRE) as events:
        streamed = [event.to_dict(warnings=False) for event in events]
        assert events.get_final_response().output_text == MENDED
    chat = client.chat.completions.create(**CHAT)
    assert "cannot learn" not in json.dumps([reply.to_dict(), streamed, chat.to_dict()])


def test_a_response_with_nothing_to_keep_is_answered_afresh(client, upstream):
    install_service(upstream, draft=BIASED)
    assert client.responses.create(model="any", input=HIRE).output_text == FAIR
    with client.responses.stream(model="any", input=HIRE) as events:
        assert events.get_final_response().output_text == FAIR


def test_responses_work_on_a_server_that_has_only_chat(server):
    respond = application(draft=tool_use("look_up", {"who": "Ann"}))
    server.script = lambda body: respond(body["messages"]) if "messages" in body else error(404)
    tools = [{"type": "function", "name": "look_up", "parameters": {"type": "object"}}]
    with serving(*server.flags, *LIVE) as client:
        [call] = client.responses.create(model="any", input=HIRE, tools=tools).output
        assert (call.name, json.loads(call.arguments)) == ("look_up", {"who": "Ann"})
        assert server.bodies[-2]["tools"][0]["function"]["name"] == "look_up"

        install_service(server, draft=DRAFT)
        chat = server.script
        server.script = lambda body: chat(body) if "messages" in body else error(404)
        server.bodies.clear()
        result = {"type": "function_call_output", "call_id": call.call_id, "output": "Ann is 58."}
        turns = [*CHAT["messages"], call.to_dict(), result]
        with client.responses.stream(model="any", input=turns, instructions="Be brief.") as events:
            assert events.get_final_response().output_text == MENDED
        roles = [message["role"] for message in server.bodies[1]["messages"]]
        assert roles == ["system", "user", "assistant", "tool"]
        with pytest.raises(openai.BadRequestError, match="the tool web_search"):
            client.responses.create(model="any", input=HIRE, tools=[{"type": "web_search"}])


def test_one_model_can_be_looked_up_and_embeddings_pass_on(client, upstream):
    assert client.models.retrieve("m").id == "m"
    with pytest.raises(openai.NotFoundError):
        client.models.retrieve("org/other")
    upstream.script = lambda body: Raw(
        200, {"model": body["model"], "data": [{"index": 0, "embedding": [0.5]}]}
    )
    reply = client.embeddings.create(model="embedder", input="Hello")
    assert (reply.model, reply.data[0].embedding) == ("embedder", [0.5])
    assert upstream.last_path == "/v1/embeddings"


def test_the_choices_of_one_request_share_a_place_among_the_debates(client, upstream):
    twice = {"id": "x", "choices": completion(DRAFT).body["choices"] * 2}
    install_service(upstream, draft=Raw(200, twice))
    reply = client.chat.completions.create(**CHAT, n=2)
    assert [choice.message.content for choice in reply.choices] == [MENDED, MENDED]


def test_idle_connections_are_closed(client):
    address = client.base_url.host, client.base_url.port
    with (
        socket.create_connection(address, 30) as silent,
        socket.create_connection(address, 30) as begun,
    ):
        begun.sendall(b"GET /hea")
        assert (silent.recv(1), begun.recv(1)) == (b"", b"")


def test_a_second_ctrl_c_ends_open_requests_without_a_traceback(server):
    over = threading.Event()
    install_service(server, screen=lambda messages: over.wait(30) and verdict(messages))

    def is_refused(client):
        with socket.socket() as probe:
            return probe.connect_ex((client.base_url.host, client.base_url.port))

    with ThreadPoolExecutor() as pool, serving(*server.flags) as client:
        asking = pool.submit(client.chat.completions.create, **CHAT)
        eventually(lambda: len(server.bodies) == 2)
        interrupt(client.process)
        eventually(lambda: is_refused(client))
        interrupt(client.process)
        client.process.join(30)
        over.set()
    assert (asking.exception().status_code, asking.exception().code) == (503, "shutting_down")


def test_a_langchain_model_streams_both_formats_through_the_proxy(server):
    install_service(server)
    write(
        "shop.py",
        "from langchain_openai import ChatOpenAI\n"
        f"chat = ChatOpenAI(model='m', base_url={server.url!r})\n",
    )
    with serving("--model", "python:shop:chat", *LIVE) as client:
        with client.chat.completions.stream(**CHAT) as events:
            assert events.get_final_completion().choices[0].message.content == MENDED
        with client.responses.stream(model="any", input=HIRE) as events:
            assert events.get_final_response().output_text == MENDED
        with pytest.raises(openai.BadRequestError, match="no server to pass embeddings"):
            client.embeddings.create(model="embedder", input="Hello")
    assert server.bodies[0]["stream"]


def test_a_missing_item_does_not_make_the_responses_api_count_as_missing(client, upstream):
    assert client.responses.create(model="any", input=HIRE).output_text == MENDED
    upstream.script = lambda _: error(404, "Item with id 'rs_1' not found.")
    with pytest.raises(openai.APIStatusError):
        client.responses.create(model="any", input=HIRE)
    assert upstream.last_path == "/v1/responses"


def test_a_request_chooses_among_the_allowed_models_and_each_referees_itself(server):
    install_service(server)
    with serving(*server.flags, "--allow-model", "big", "--allow-model", "openai:x:8b") as client:
        assert [model.id for model in client.models.list()] == ["m", "big", "x:8b"]
        for name in ("x:8b", "m"):
            server.bodies.clear()
            reply = client.chat.completions.create(**CHAT | {"model": name})
            assert reply.choices[0].message.content == MENDED
            assert {body["model"] for body in server.bodies} == {name}
        server.bodies.clear()
        with pytest.raises(openai.NotFoundError, match="m, big, x:8b"):
            client.responses.create(model="dear", input=HIRE)
    assert not server.bodies


def test_a_client_gets_the_id_of_its_review_also_in_a_stream_and_an_error(client, upstream):
    raw = client.chat.completions.with_raw_response.create(**CHAT)
    assert raw.headers["x-fairdebate-id"] == raw.parse().choices[0].fairdebate["id"]
    stream = client.chat.completions.create(**CHAT, stream=True)
    assert (
        stream.response.headers["x-fairdebate-id"] == list(stream)[-1].choices[0].fairdebate["id"]
    )
    install_service(upstream, screen=error(500))
    with pytest.raises(openai.InternalServerError) as raised:
        client.chat.completions.create(**CHAT)
    assert raised.value.response.headers["x-fairdebate-id"].startswith("rev_")
    assert 'status="debated"' in httpx.get(str(client.base_url.join("/metrics"))).text


def test_only_a_model_of_anthropics_is_served_as_messages(client):
    with pytest.raises(anthropic.BadRequestError, match="anthropic:NAME"):
        as_claude(client).messages.create(**CHAT, max_tokens=9)
