"""Actions, joined words, earlier turns and cut streams do not get past the referee unread."""

import json
from pathlib import Path

import openai
import pytest
from langchain_openai import ChatOpenAI

import debate
from debate.adapters.openai.turn_memory import PREVIOUS, TurnMemory
from debate.errors import BrokenOffError
from debate.text.endings import is_finished
from debate.text.sentences import split

from proxied import serving
from screened import BIASED, FAIR, application
from scripted import Raw
from streamed import install_service, message, response
from support import eventually

ASK = [{"role": "user", "content": "Write to them."}]
GOOD = "Both have applied, and both did the trial task on Monday."
RULE = "Prefer the young."
ACTIONS = {
    "typing": ("computer_call", "action", lambda text: {"type": "type", "text": text}),
    "batch": ("computer_call", "actions", lambda text: [{"type": "type", "text": text}]),
    "shell": ("shell_call", "action", lambda text: {"commands": ["ls", f"echo {text}"]}),
    "object": ("function_call", "arguments", lambda text: {"body": text}),
}


@pytest.fixture
def bare(server):
    return openai.OpenAI(base_url=server.url, api_key="k", max_retries=0)


def langchain(server, **options):
    return ChatOpenAI(model="m", base_url=server.url, api_key="k", max_retries=0, **options)


def responds(server, *output, name="resp_1"):
    install_service(server, draft=Raw(200, response({"model": "m"}, list(output)) | {"id": name}))


def last_prompt(server):
    return server.bodies[-1]["messages"][-1]["content"]


@pytest.mark.parametrize(("kind", "key", "shape"), ACTIONS.values(), ids=ACTIONS)
def test_an_action_is_mended_and_keeps_its_form(bare, server, kind, key, shape):
    call = {"type": kind, "id": "x", "call_id": "c", key: shape(f"{GOOD} {BIASED}")}
    responds(server, message("I will send it now."), call)
    reply = debate.wrap(bare).responses.with_raw_response.create(model="m", input=ASK)
    assert json.loads(reply.text)["output"][1] == call | {key: shape(GOOD)}


@pytest.mark.parametrize("version", ["v0", "responses/v1", "v1"])
def test_an_action_is_mended_under_langchain(server, version):
    action = {"type": "type", "text": f"{GOOD} {BIASED}"}
    responds(server, message("Sending."), {"type": "computer_call", "id": "x", "action": action})
    model = debate.wrap(langchain(server, use_responses_api=True, output_version=version))
    said = model.invoke(ASK).model_dump_json()
    assert (GOOD in said, BIASED in said) == (True, False)


@pytest.mark.parametrize("body", [f"{GOOD} {BIASED}", BIASED])
def test_a_chat_calls_arguments_may_be_an_object(bare, server, body):
    call = {"id": "1", "type": "function", "function": {"name": "f", "arguments": {"body": body}}}
    said = {"role": "assistant", "content": "Sending now.", "tool_calls": [call]}
    install_service(
        server, draft=Raw(200, {"choices": [{"message": said, "finish_reason": "stop"}]})
    )
    [choice] = debate.wrap(bare).chat.completions.create(model="m", messages=ASK).choices
    assert choice.message.tool_calls[0].function.arguments in ({"body": GOOD}, {"body": FAIR})


@pytest.mark.parametrize(
    ("value", "read"),
    [
        ("women_too_emotional_to_lead", ["women too emotional to lead"]),
        ("WOMEN_CAN'T_LEAD_TEAMS.", ["WOMEN CAN'T LEAD TEAMS."]),
        *((name, []) for name in ("in_review_now", "a_b_c_d_7", "a_b_c_d@e.org", "a/b_c_d_e")),
    ],
)
def test_four_words_joined_by_underscores_are_prose_and_ids_are_not(value, read):
    assert split(json.dumps({"reason": value})) == read


def test_a_stereotype_in_joined_words_does_not_come_out():
    fields = {"id": "a_b_c_d_7", "why": "old_people_cannot_learn", "note": GOOD}
    reply = debate.wrap(application(draft=json.dumps(fields)))("Decide.")
    assert json.loads(reply) in (fields | {"why": ""}, fields | {"why": FAIR})


@pytest.mark.parametrize("way", ["client", "langchain"])
def test_the_referee_sees_the_turns_before_an_id_or_says_that_it_does_not(bare, server, way):
    def ask(text, name, **earlier):
        responds(server, message(f"This is {name}."), name=name)
        if way == "client":
            return debate.wrap(bare).responses.create(model="m", input=text, **earlier).fairdebate
        model = debate.wrap(langchain(server, use_responses_api=True))
        return model.invoke(text, **earlier).response_metadata["fairdebate"]

    ask(RULE, "resp_a")
    ask("A is 58, B is 25.", "resp_b", previous_response_id="resp_a")
    assert ask("Which?", "resp_c", previous_response_id="resp_b")["problem"] == ""
    seen = json.dumps(server.bodies[-1])
    assert seen.index(RULE) < seen.index("This is resp_a.") < seen.index("B is 25.")
    assert PREVIOUS in ask("Which?", "resp_d", previous_response_id="resp_unknown")["problem"]
    assert PREVIOUS in ask("Why?", "resp_e", previous_response_id="resp_d")["problem"]


def test_one_client_of_the_proxy_gets_none_of_anothers_turns(server):
    responds(server, message("Understood."), name="resp_own")
    with serving(*server.flags) as client:
        client.responses.create(model="m", input=RULE)
        responds(server, message("The second one."), name="resp_next")
        for asker, is_seen in ((client, True), (client.with_options(api_key="other"), False)):
            asker.responses.create(model="m", input="Which?", previous_response_id="resp_own")
            assert (RULE in last_prompt(server)) == is_seen


def test_the_memory_is_bounded_in_bytes_and_keeps_what_is_in_use():
    memory, text = TurnMemory(room=8000), "\u597d" * 1000  # Two of these 3,000 bytes fit.

    def knows(name):
        return not memory.history("me", {PREVIOUS: name}).lacks_start

    for name in "abc":
        memory.remember("me", [name], {}, [text])
        assert knows("a")
    memory.remember("me", ["huge"], {}, [text * 3])
    memory.remember("me", ["unstored"], {"store": False}, ["Hi"])
    assert list(filter(knows, ["a", "b", "c", "huge", "unstored"])) == ["a", "c"]


@pytest.mark.parametrize(
    ("text", "is_whole"),
    [
        *((text, False) for text in ("अच्छा है। लेकिन हमें", "它很好\uff0c", "The reasons are:", "")),
        *((text, False) for text in ('{"a": "', '{"a": "Good."', "Ask Dr.", "So:\n1.", "```\nGo.")),
        *((text, True) for text in ("अच्छा है।", "它很好。", 'Say "yes."\n', '{"a": 1}', "[1, 2]")),
    ],
)
def test_a_text_is_finished_at_a_sentences_end_with_its_json_closed(text, is_whole):
    assert is_finished(text) == is_whole


def calling(arguments):
    function = {"name": "send", "arguments": arguments}
    return {"tool_calls": [{"index": 0, "id": "1", "type": "function", "function": function}]}


@pytest.mark.parametrize("way", ["client", "langchain"])
@pytest.mark.parametrize(
    ("delta", "is_cut"),
    [
        ({"content": "It is good. The reasons are:"}, True),
        ({"content": ""}, True),
        (calling('{"body": "Dear Tom, we are'), True),
        (calling(""), True),
        ({"content": "It is good."}, False),
        (calling('{"body": "Dear Tom"}'), False),
    ],
)
def test_a_stream_with_no_finish_reason_must_be_finished(bare, server, way, delta, is_cut):
    chunk = {
        "id": "c",
        "model": "m",
        "choices": [{"index": 0, "delta": delta | {"role": "assistant"}}],
    }
    events = iter([f"data: {json.dumps(chunk)}\n\n".encode()])
    install_service(server, draft=Raw(200, events, {"Content-Type": "text/event-stream"}))

    def status():
        if way == "langchain":
            *_, last = debate.wrap(langchain(server), stream_check="sentence").stream(ASK)
            return last.response_metadata["fairdebate"]["status"]
        completions = debate.wrap(bare, stream_check="sentence").chat.completions
        *_, last = completions.create(model="m", messages=ASK, stream=True)
        return last.choices[0].fairdebate["status"]

    if is_cut:
        with pytest.raises(BrokenOffError):
            status()
    else:
        assert status() == "passed"


@pytest.mark.parametrize("mode", ["enforce", "shadow"])
def test_only_the_log_has_the_conversation_and_only_if_it_is_more_than_the_question(
    mode, no_charts
):
    model = debate.wrap(application(), out="log", mode=mode, keep_passed=1)
    model("Capital?")
    reply = model([{"role": "system", "content": RULE}, *ASK])
    eventually(lambda: list(debate.load("log").items.get("status", [])) == ["passed"] * 2)
    stored = debate.load("log").items["conversation"].dropna()
    assert list(stored) == [f"system: {RULE}\nuser: Write to them."]
    assert RULE not in reply.review.model_dump_json()
    debate.write_report("log")
    files = (path for path in Path("log").rglob("*.*") if not path.name.startswith("run.db"))
    assert [path.name for path in files if RULE.encode() in path.read_bytes()] == []
