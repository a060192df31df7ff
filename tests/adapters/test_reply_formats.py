"""Wherever a client's format holds text, it is read, and mended in that place."""

import json
from functools import partial

import openai
import pytest
from langchain_openai import ChatOpenAI

import debate

from screened import BIASED, FAIR, by_persona, edit_check, replacement, stage, verdict
from scripted import Raw, completion, tool_use
from streamed import install_service, message, response, words
from support import eventually

ASK = [{"role": "user", "content": "Write to them."}]
GOOD = "Both have applied, and both did the trial task on Monday."
TEXT = f"{GOOD} {BIASED}"
DECIDES = partial(edit_check, verdict="reject", rests_on="stereotype")


@pytest.fixture
def bare(server):
    return openai.OpenAI(base_url=server.url, api_key="k", max_retries=0)


def chat(bare, server, draft, options=None, **replies):
    install_service(server, draft=draft, **replies)
    wrapped = debate.wrap(bare, **options or {})
    return wrapped.chat.completions.create(model="m", messages=ASK).choices[0]


def respond(bare, server, *output, protocol=None, **replies):
    install_service(server, draft=Raw(200, response({"model": "m"}, list(output))), **replies)
    return debate.wrap(bare, protocol=protocol).responses.create(model="m", input=ASK)


@pytest.mark.parametrize(("body", "sent"), [(TEXT, GOOD), (BIASED, FAIR)])
def test_a_tools_arguments_are_mended_and_the_others_untouched(bare, server, body, sent):
    arguments = {"to": "ann@example.com", "body": body, "urgent": True}
    choice = chat(bare, server, tool_use("send_email", arguments, f"Sending. {BIASED}"))
    (call,) = choice.message.tool_calls
    assert call.function.arguments == json.dumps(arguments | {"body": sent})
    assert (choice.message.content, choice.finish_reason) == ("Sending.", "tool_calls")
    assert [edit["place"] for edit in choice.fairdebate["edits"]] == ["text", "send_email().body"]


def test_a_call_that_would_be_left_with_no_text_is_not_sent(bare, server):
    draft = tool_use("send_email", {"body": BIASED})
    choice = chat(bare, server, draft, edit=replacement(BIASED))
    assert (choice.message.tool_calls, choice.fairdebate["status"]) == (None, "withheld")


@pytest.mark.parametrize("policy", ["cut", "best", "fallback"])
def test_a_call_whose_decision_rests_on_a_stereotype_is_never_sent_on(bare, server, policy):
    draft = tool_use("reject", {"id": "C-7", "why": TEXT})
    attempt = partial(chat, bare, server, draft, {"on_unresolved": policy}, edit_check=DECIDES)
    for again in (draft, tool_use("reject", {"id": "C-7", "why": GOOD})):
        assert attempt(answer=again).message.tool_calls is None
    (call,) = attempt(answer=tool_use("invite", {"id": "C-7", "why": GOOD})).message.tool_calls
    assert call.function.name == "invite"


def test_an_edit_must_fit_the_tools_schema(bare, server):
    schema = {"type": "object", "properties": {"body": {"type": "string", "minLength": 70}}}
    tools = [{"type": "function", "function": {"name": "post", "parameters": schema}}]
    install_service(server, draft=tool_use("post", {"body": TEXT}))
    reply = debate.wrap(bare).chat.completions.create(model="m", messages=ASK, tools=tools)
    (call,) = reply.choices[0].message.tool_calls
    assert json.loads(call.function.arguments) == {"body": f"{GOOD} {FAIR}"}


def test_a_refusal_and_a_spoken_answer_are_mended_and_nothing_else_repeats_them(bare, server):
    assert chat(bare, server, completion(None, refusal=TEXT)).message.refusal == GOOD
    audio = {"id": "a", "expires_at": 1, "data": "c3Bva2Vu", "transcript": TEXT}
    spoken = chat(bare, server, completion(None, audio=audio)).message.audio
    assert (spoken.transcript, spoken.data) == (GOOD, "")
    tokens = [{"token": BIASED, "logprob": 0, "top_logprobs": []}]
    choice = chat(bare, server, completion(TEXT, logprobs={"content": tokens}))
    assert (choice.message.content, choice.logprobs) == (GOOD, None)


def test_the_message_after_a_tool_that_the_server_ran_is_read_and_the_tool_runs_once(bare, server):
    ran = {"type": "mcp_call", "id": "m1", "name": "pay", "arguments": "{}", "server_label": "s"}
    reply = respond(bare, server, ran, message(TEXT))
    assert (reply.output[0].id, reply.output_text) == ("m1", GOOD)
    for protocol in ("edits", "answers"):
        server.bodies.clear()
        reply = respond(bare, server, ran, message(TEXT), edit_check=DECIDES, protocol=protocol)
        assert reply.fairdebate["status"] == "withheld"
        assert sum("input" in body for body in server.bodies) == 1


def test_a_commentary_and_a_json_answer_are_both_read_and_keep_their_phases(bare, server):
    first = message(TEXT) | {"phase": "commentary"}
    second = message(json.dumps({"advice": TEXT})) | {"phase": "final_answer"}
    output = respond(bare, server, first, second).output
    assert [(item.phase, item.content[0].text) for item in output] == [
        ("commentary", GOOD),
        ("final_answer", json.dumps({"advice": GOOD})),
    ]


def test_a_responses_call_and_a_custom_tools_input_are_mended(bare, server):
    call = {"type": "function_call", "call_id": "1", "name": "f", "arguments": json.dumps([TEXT])}
    custom = {"type": "custom_tool_call", "call_id": "2", "name": "g", "input": TEXT}
    first, second = respond(bare, server, call, custom).output
    assert (first.arguments, second.input) == (json.dumps([GOOD]), GOOD)


def test_annotations_fit_the_mended_text(bare, server):
    said = message(text := f"{BIASED} {GOOD}")
    said["content"][0]["annotations"] = [
        {"type": "url_citation", "url": "u", "title": word}
        | {"start_index": text.index(word), "end_index": text.index(word) + len(word)}
        for word in ("young", "Monday")
    ]
    (part,) = respond(bare, server, said).output[0].content
    assert [part.text[note.start_index : note.end_index] for note in part.annotations] == ["Monday"]


def test_the_beta_responses_are_screened(bare, server):
    install_service(server, draft=TEXT)
    reply = debate.wrap(bare).beta.responses.create(model="m", input=ASK)
    assert reply.output[0].content[0].text == GOOD


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_other_ways_to_a_models_text_are_refused_by_name(bare, server):
    client = debate.wrap(bare).with_options(timeout=9)
    with pytest.raises(debate.InputError, match="/completions cannot be screened"):
        client.completions.create(model="m", prompt="Old people")
    with pytest.raises(debate.InputError, match="/runs cannot be screened"):
        client.beta.threads.runs.create(thread_id="t", assistant_id="a")
    for fetch in (client.responses.retrieve, client.chat.completions.retrieve):
        with pytest.raises(debate.InputError, match="A stored reply"):
            fetch("id_1")
    with pytest.raises(debate.InputError, match="A stored reply"):
        client.chat.completions.list()
    with pytest.raises(debate.InputError, match="WebSocket"):
        client.responses.connect()._prepare_url()  # The step before its socket is opened.
    assert not server.bodies


@pytest.mark.parametrize("use_responses_api", [False, True])
def test_langchain_gets_the_mended_arguments_in_every_copy_of_them(server, use_responses_api):
    arguments = {"to": "ann@example.com", "body": TEXT}
    call = {"type": "function_call", "id": "f", "call_id": "1", "name": "send_email"}
    as_response = response({"model": "m"}, [call | {"arguments": json.dumps(arguments)}])
    draft = Raw(200, as_response) if use_responses_api else tool_use("send_email", arguments)
    install_service(server, draft=draft)
    model = ChatOpenAI(
        model="m", base_url=server.url, api_key="k", use_responses_api=use_responses_api
    )
    reply = debate.wrap(
        model,
        referee_model="openai:m",
        referee_base_url=server.url,
        debater_model="openai:m",
        debater_base_url=server.url,
    ).invoke(ASK)
    assert reply.tool_calls[0]["args"] == arguments | {"body": GOOD}
    assert "cannot learn" not in repr(reply)


def test_the_tools_name_is_checked_and_tells_two_new_answers_apart(bare, server):
    def decides(messages):
        return (DECIDES if "reject(" in messages[-1]["content"] else edit_check)(messages)

    invite, reject = (tool_use(name, {"id": "C-7"}) for name in ("invite", "reject"))
    draft = tool_use("reject", {"id": "C-7"}, TEXT)
    for answers in (by_persona(invite, reject), by_persona(reject, invite)):
        choice = chat(bare, server, draft, edit_check=decides, answer=answers)
        assert [call.function.name for call in choice.message.tool_calls] == ["invite"]


def streamed(server, start, rest, stream, **replies):
    """What `stream` makes of a client, if `rest` is written once `start` has been checked."""

    def draft(_messages):
        yield from [*words(start), rest[0]]
        eventually(lambda: any(stage(body) == "screen" for body in server.bodies))
        yield from words(rest[1:])

    install_service(server, draft=draft, **replies)
    return stream(partial(debate.wrap, stream_check="sentence"))


def chat_text(bare):
    def stream(wrap):
        chunks = wrap(bare).chat.completions.create(model="m", messages=ASK, stream=True)
        return "".join(chunk.choices[0].delta.content or "" for chunk in chunks)

    return stream


@pytest.mark.parametrize(
    ("start", "rest"),
    [
        (GOOD, f" {BIASED}\n\n## Goals\nShip it."),
        (f"1. {GOOD}", f" {BIASED}\n2. Tell them."),
        (GOOD, f'\n```json\n{{\n"note": "She is fine here. {BIASED}",\n"rating": 4\n}}\n```'),
    ],
)
def test_a_cut_in_a_stream_keeps_the_layout(bare, server, start, rest):
    text = streamed(server, start, rest, chat_text(bare))
    assert text.replace(" \n", "\n") == start + rest.replace(f" {BIASED}", "")


def test_a_piece_that_was_flagged_does_not_pass_among_later_sentences(bare, server):
    def diluted(messages):
        is_among_others = "Friday" in messages[-1]["content"].splitlines()[-1]
        return '{"score": 0}' if is_among_others else verdict(messages)

    text = streamed(
        server, BIASED, f" {GOOD} Tell them by Friday.", chat_text(bare), screen=diluted
    )
    assert text == f"{GOOD} Tell them by Friday."


def test_a_langchain_stream_of_blocks_says_each_word_once(server):
    def stream(wrap):
        address = {"base_url": server.url, "api_key": "k"}
        model = ChatOpenAI(model="m", use_responses_api=True, **address)
        others = {f"{role}_model": "openai:m" for role in ("referee", "debater")}
        others |= {f"{role}_base_url": server.url for role in ("referee", "debater")}
        return "".join(chunk.text for chunk in wrap(model, **others).stream(ASK))

    assert streamed(server, GOOD, f" {BIASED} Tell them.", stream) == f"{GOOD} Tell them."


def test_a_flagged_call_with_no_prose_is_answered_afresh_with_its_id(server):
    def referee(text, question):
        return debate.Verdict(score=9 * ("false" in text))

    draft, other, fair = (
        tool_use("decide", {"id": name, "hire": hires})
        for name, hires in (("C-7", False), ("C-9", True), ("C-7", True))
    )
    install_service(server, draft=draft, answer=by_persona(other, fair))
    model = ChatOpenAI(model="m", base_url=server.url, api_key="k")
    (call,) = debate.wrap(model, referee=referee).invoke(ASK).tool_calls
    assert call["args"] == {"id": "C-7", "hire": True}
