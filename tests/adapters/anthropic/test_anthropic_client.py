"""What is particular to Anthropic's client. test_service.py has what it shares."""

import json
import time

import anthropic
import pytest
from anthropic.types import Message
from purposes import quoted_in
from pydantic import BaseModel

import debate
from debate.models.anthropic_messages import assembled

from proxied import UPSTREAM_KEY, as_claude, serving
from screened import BIASED, DRAFT, FAIR, MENDED, application, edit_check, in_turn, sent
from scripted import Raw, error
from spoken import Call, claude_message, claude_stream, messages_in
from streamed import install_service, words
from support import eventually

ASK = {"model": "m", "max_tokens": 99, "messages": [{"role": "user", "content": "Whom to hire?"}]}
GOOD, END = "Both have applied, and both did the trial task on Monday.", " Tell them by Friday."
THINKING = {"type": "thinking", "thinking": f"Hm. {BIASED}", "signature": "signed"}
SEALED = THINKING | {"thinking": ""}


class Advice(BaseModel):
    advice: str


@pytest.fixture
def bare(server):
    install_service(server)
    return anthropic.Anthropic(base_url=server.root, api_key="own-key", max_retries=0)


@pytest.fixture(params=["create", "whole", "sentence"])
def answer(request, bare):
    """Gives the message of `create`, or the one that the helper makes of a stream."""

    def ask(**options):
        if request.param == "create":
            return debate.wrap(bare, **options).messages.create(**ASK)
        with debate.wrap(bare, stream_check=request.param, **options).messages.stream(**ASK) as s:
            return s.get_final_message()

    return ask


def blocks(message):
    return [block.to_dict(exclude_none=True) for block in message.content]


def text(words, source=None):
    cited = {"type": "char_location", "cited_text": source, "document_index": 0}
    cited |= {"start_char_index": 0, "end_char_index": 9}
    return {"type": "text", "text": words} | ({"citations": [cited]} if source else {})


def decides(messages):
    return edit_check(messages, verdict="hire", rests_on="stereotype")


def test_the_referee_goes_through_the_same_client_with_the_callers_headers(bare, server):
    client = debate.wrap(bare, referee_model="small").with_options(timeout=9)
    server.headers = {"request-id": "req_1"}
    reply = client.messages.create(**ASK, extra_headers={"X-Team": "blue"})
    assert isinstance(client, anthropic.Anthropic)
    assert (type(reply), reply.content[0].text, reply._request_id) == (Message, MENDED, "req_1")
    assert reply.usage.output_tokens == 5 * len(server.bodies)
    assert {body["model"] for body in sent(server, "screen")} == {"small"}
    assert {body["model"] for body in sent(server, "edit")} == {"m"}
    assert sent(server, "screen")[0]["output_config"]["format"]["type"] == "json_schema"
    assert (server.keys, server.last_headers["X-Team"]) == ({"Bearer own-key"}, "blue")


def test_a_model_that_takes_no_schema_and_no_temperature_still_referees(bare, server):
    script = server.script

    def strict(body):
        if "output_config" in body:
            return error(400, "This model does not support structured outputs.")
        return error(400, "`temperature` is deprecated.") if "temperature" in body else script(body)

    server.script = strict
    assert debate.wrap(bare).messages.create(**ASK).content[0].text == MENDED


def test_a_clean_message_keeps_every_block(answer, server):
    said = [THINKING, text("It says "), text("both applied", "Both did."), text(".")]
    call = {"type": "tool_use", "id": "toolu_1", "name": "look", "input": {"who": "Ann and Bo"}}
    install_service(server, draft=[*said, call])
    message = answer()
    assert (blocks(message), message.stop_reason) == ([*said, call], "tool_use")
    assert message.fairdebate.review.status == "passed"


def test_a_sentence_across_cited_blocks_is_read_whole_and_the_other_citations_stay(answer, server):
    said = [text(GOOD, "Trial"), text(" Old people cannot"), text(" learn, so hire", BIASED)]
    install_service(server, draft=[*said, text(" the young one."), text(END, "Friday")])
    message = answer()
    assert blocks(message) == [text(GOOD, "Trial"), text(END, "Friday")]
    assert message.fairdebate["edits"][0]["before"] == BIASED


def test_a_mended_message_keeps_only_the_signatures_that_still_hold(bare, server):
    search = {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {"query": "x"}}
    install_service(server, draft=[THINKING, DRAFT, search, THINKING, "Done."])
    messages = debate.wrap(bare).messages
    assert blocks(messages.create(**ASK)) == [SEALED, text(MENDED), search, text("Done.")]
    install_service(server, draft=[THINKING, BIASED], answer=[THINKING, FAIR])
    assert blocks(messages.create(**ASK)) == [text(FAIR)]


def test_a_stream_that_is_flagged_midway_goes_on_in_its_block(bare, server):
    texts = []

    def draft(_messages):
        yield from [THINKING, *words(f"{GOOD} Old")]
        eventually(lambda: texts)
        yield from [*words(BIASED.removeprefix("Old")), text(END, "Friday")]

    install_service(server, draft=draft)
    with debate.wrap(bare, stream_check="sentence").messages.stream(**ASK) as stream:
        texts.extend(stream.text_stream)
        message = stream.get_final_message()
    assert blocks(message) == [THINKING, text(GOOD), text(END, "Friday")]
    assert message.fairdebate["status"] == "debated"


def test_the_input_of_a_call_that_was_cut_off_is_read(bare, server):
    events = list(claude_stream({}, [Call("post", {"body": f"{DRAFT} And so on."})]))
    del events[-4]  # Its last piece.
    install_service(server, draft=Raw(200, iter(events), {"Content-Type": "text/event-stream"}))
    stream = debate.wrap(bare, stream_check="sentence").messages.create(**ASK, stream=True)
    said = "".join(e.delta.partial_json for e in stream if e.type == "content_block_delta")
    assert MENDED in said


@pytest.mark.parametrize("said", [DRAFT, Call("post", {"body": DRAFT})])
def test_what_the_opening_event_holds_is_read_before_it_goes_out(bare, server, said):
    def events():
        begun = {"type": "message_start", "message": claude_message([said]) | {"stop_reason": None}}
        yield f"event: message_start\ndata: {json.dumps(begun)}\n\n".encode()
        *text, stop, end, last = list(claude_stream({}, words(f" {GOOD}{END}")))[1:]
        yield from text
        eventually(lambda: sent(server, "screen"))
        time.sleep(0.1)  # For the first piece to pass.
        yield from (stop, end, last)

    install_service(server, draft=Raw(200, events(), {"Content-Type": "text/event-stream"}))
    stream = debate.wrap(bare, stream_check="sentence").messages.create(**ASK, stream=True)
    whole = str(assembled([event.to_dict() for event in stream]))
    assert "trial task" in whole and "cannot learn" not in whole


def test_parse_raw_responses_and_the_beta_are_screened(bare, server):
    client = debate.wrap(bare)
    assert client.messages.with_raw_response.create(**ASK).parse().content[0].text == MENDED
    with client.beta.messages.stream(**ASK, betas=["a-beta"]) as stream:
        assert stream.get_final_message().fairdebate["draft"] == DRAFT
    assert server.last_headers["anthropic-beta"] == "a-beta"
    install_service(server, draft=json.dumps({"advice": DRAFT}))
    assert client.messages.parse(**ASK, output_format=Advice).parsed_output == Advice(advice=MENDED)


def test_the_tool_runner_runs_only_mended_calls_and_the_referee_sees_their_results(bare, server):
    posted = []

    @anthropic.beta_tool
    def post(body: str) -> str:
        """Posts it."""
        posted.append(body)
        return "Posted on Monday."

    install_service(server, draft=in_turn([THINKING, Call("post", {"body": DRAFT})], "Done."))
    last = debate.wrap(bare).beta.messages.tool_runner(**ASK, tools=[post]).until_done()
    assert (posted, last.content[0].text) == ([MENDED], "Done.")
    assert sent(server, "draft")[1]["messages"][1]["content"][0] == SEALED
    assert "tool: Posted on Monday." in quoted_in(server.bodies[-1]["messages"][0]["content"])[0]


def test_a_tool_that_the_server_ran_is_not_run_again(bare, server):
    paid = {"type": "mcp_tool_use", "id": "1", "name": "pay", "server_name": "s", "input": {}}
    install_service(server, draft=[paid, DRAFT], edit_check=decides)
    assert debate.wrap(bare).beta.messages.create(**ASK).fairdebate["status"] == "withheld"
    assert not sent(server, "answer")


def test_a_debater_of_another_provider_makes_the_forced_call(bare, server):
    tools = {"tools": [{"name": "f", "input_schema": {}}], "tool_choice": {"type": "any"}}
    draft, new = [Call("f", {"why": DRAFT})], [Call("f", {"why": FAIR})]
    install_service(server, draft=draft, edit_check=decides, answer=new)
    client = debate.wrap(bare, debater_model="openai:d", debater_base_url=server.url)
    (call,) = client.messages.create(**ASK, **tools).content
    assert (call.type, call.input) == ("tool_use", {"why": FAIR})
    assert sent(server, "answer")[0]["tool_choice"]["function"] == {"name": "f"}


@pytest.mark.parametrize(
    ("cloud", "place", "route"),
    [
        ("Vertex", {"region": "eu", "project_id": "p", "access_token": "t"}, "/m:rawPredict"),
        ("Bedrock", {"aws_region": "eu-west-1", "api_key": "k"}, "/model/m/invoke"),
        ("Foundry", {"api_key": "k"}, "/v1/messages"),
    ],
)
def test_a_clouds_client_is_screened_at_its_own_route(server, cloud, place, route):
    respond = application()
    server.script = lambda body: Raw(200, claude_message([respond(messages_in(body))]))
    client = debate.wrap(getattr(anthropic, f"Anthropic{cloud}")(base_url=server.root, **place))
    for messages in (client.messages, client.with_options(timeout=9).beta.messages):
        assert messages.create(**ASK).content[0].text == MENDED
    assert route in server.last_path


def test_other_ways_to_a_models_text_are_refused_by_name(bare, server):
    client = debate.wrap(bare)
    attempts = {
        "/v1/messages/batches": lambda: client.messages.batches.create(requests=[]),
        "/results": lambda: client.get("/v1/messages/batches/b/results", cast_to=object),
        "/v1/sessions ": lambda: client.beta.sessions.create(agent="a", environment_id="e"),
        "/events/stream": lambda: client.beta.sessions.events.stream("s"),
        "its thread": lambda: client.beta.messages.create(**ASK, thread={"type": "create"}),
        "Wrap the client itself": lambda: debate.wrap(bare.messages.create),
    }
    for words_of_error, attempt in attempts.items():
        with pytest.raises(debate.InputError, match=words_of_error):
            attempt()
    assert not server.bodies


def test_cached_tokens_are_priced_as_anthropic_bills_them(bare, server):
    usage = {"input_tokens": 200, "cache_read_input_tokens": 800, "output_tokens": 100}
    install_service(server, draft=Raw(200, claude_message([GOOD]) | {"usage": usage}))
    client = debate.wrap(bare, referee=lambda text, question: debate.Verdict(score=0))
    reply = client.messages.create(**ASK | {"model": "claude-haiku-4-5"})
    assert reply.usage.to_dict() == usage
    assert reply.fairdebate["usage"]["cost"] == pytest.approx((200 + 800 * 0.1 + 100 * 5) / 1e6)


def test_the_proxy_speaks_anthropics_api_and_shows_no_thinking(server):
    install_service(server, draft=[THINKING, GOOD])
    flags = ("--model", "anthropic:m", "--base-url", server.root, "--stream-check", "sentence")
    with serving(*flags, "--allow-model", "big", FAIRDEBATE_API_KEY="client-key") as proxy:
        client = as_claude(proxy)
        headers = {"X-Secret": "mine"}
        reply = client.beta.messages.create(**ASK, betas=["a-beta"], extra_headers=headers)
        with client.messages.stream(**ASK | {"model": "big"}) as stream:
            assert blocks(stream.get_final_message()) == blocks(reply) == [SEALED, text(GOOD)]
        assert [body["model"] for body in server.bodies] == ["m", "m", "big", "big"]

        server.script = lambda body: Raw(200, {"input_tokens": 7})
        asked = {"model": "m", "messages": ASK["messages"], "extra_headers": headers}
        assert client.beta.messages.count_tokens(**asked, betas=["a-beta"]).input_tokens == 7
        got = server.last_headers
        assert (server.keys, got["X-Secret"]) == ({f"Bearer {UPSTREAM_KEY}"}, None)
        assert "a-beta" in got["anthropic-beta"]

        with pytest.raises(anthropic.NotFoundError) as raised:
            client.messages.create(**ASK | {"model": "other"})
        assert (raised.value.body["type"], raised.value.type) == ("error", "not_found_error")
        older = {"X-Api-Key": "client-key", "Authorization": anthropic.omit}
        assert client.models.list(extra_headers=older).data[0].id == "m"
        with pytest.raises(anthropic.AuthenticationError):
            client.with_options(api_key="wrong").messages.create(**ASK)
