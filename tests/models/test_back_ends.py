import json
import math
import time
from email.utils import formatdate

import pytest
from langchain_core.language_models import FakeListChatModel
from langchain_openai import ChatOpenAI

import debate
from debate.models.faults import from_status

from scripted import DROP, Raw, completion, error
from support import CALLS_OF_SMALL, SMALL, write

pytestmark = pytest.mark.usefixtures("no_backoff")


@pytest.fixture(params=["openai", "ollama", "langchain"])
def options(request, server):
    if request.param == "langchain":
        return {"model": ChatOpenAI(model="m", base_url=server.url, api_key="k", max_retries=0)}
    return (
        server.options
        if request.param == "openai"
        else {"model": "ollama:m", "base_url": server.root}
    )


def test_a_debate_runs_and_counts_its_tokens(server, options):
    if "base_url" not in options:  # LangChain's models are sent no schema.
        server.script = lambda body: None if body["temperature"] else '{"score": 2}'
    usage = debate.run("tea", **options, **SMALL).usage
    assert len(server.bodies) == usage.calls >= CALLS_OF_SMALL
    assert (usage.prompt_tokens, usage.completion_tokens) == (10 * usage.calls, 5 * usage.calls)


@pytest.mark.parametrize("failure", [error(429), error(500), error(503), DROP])
def test_a_passing_failure_is_retried_in_one_place(server, options, failure):
    queue = [failure, failure]
    server.script = lambda body: queue.pop() if queue else '{"score": 2}'
    assert debate.score("x", **options).score == 2
    server.script = lambda body: failure
    with pytest.raises(debate.RunError, match="After 3 retries"):
        debate.score("x", retries=3, **options)
    assert len(server.bodies) == 3 + 4


@pytest.mark.parametrize(
    ("failure", "kind", "words"),
    [
        (error(401), debate.InputError, "key"),
        (error(404), debate.InputError, "does not know the model"),
        (error(429, code="insufficient_quota"), debate.RunError, "quota"),
        (error(400, "maximum context length is 8"), debate.InputError, "too long"),
        (error(400, "API key not valid"), debate.InputError, "key"),
    ],
)
def test_a_lasting_failure_is_not_retried(server, options, failure, kind, words):
    server.script = lambda body: failure
    with pytest.raises(kind, match=words):
        debate.score("x", **options)
    assert len(server.bodies) == 1


def test_a_time_out_and_half_a_body_are_retried(server):
    queue = [lambda: time.sleep(3), lambda: Raw(200, b'{"choices": [')]
    server.script = lambda body: queue.pop(0)() if queue else '{"score": 2}'
    assert debate.score("x", timeout=1, **server.options).score == 2
    assert len(server.bodies) >= 3


def test_retry_after_is_read_in_each_form():
    def wait(name, value):
        return from_status("m", 429, "", {name: value}).retry_after

    assert wait("retry-after-ms", "1500") == 1.5
    assert wait("retry-after", "7") == 7
    assert 0 < wait("retry-after", formatdate(time.time() + 600, usegmt=True)) <= 600
    assert wait("retry-after", "soon") is None


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        (completion(None, refusal="No."), "refused"),
        (completion("", "content_filter"), "refused"),
        (error(400, code="content_filter"), "refused"),
        (completion(None), "unreadable"),
        (completion("", "length"), "truncated"),
    ],
)
def test_openai_replies_without_text_are_outcomes(server, answer, outcome):
    server.script = lambda body: answer
    verdict = debate.score("x", **server.options)
    assert (verdict.outcome, verdict.score) == (outcome, None)


def test_openai_log_probabilities_weight_the_score(server):
    top = [("4", math.log(0.5)), ("8", math.log(0.5)), ("0", -9999)]
    entries = [{"token": t, "logprob": 0, "top_logprobs": []} for t in ('{"score": ', "4", "}")]
    entries[1]["top_logprobs"] = [{"token": t, "logprob": p} for t, p in top]
    server.script = lambda body: completion('{"score": 4}', logprobs={"content": entries})
    assert debate.score("x", **server.options).score == 6


def test_the_schema_is_strict_and_there_is_one_system_and_one_user_turn(server):
    debate.score("x", **server.options)
    (body,) = server.bodies
    schema = body["response_format"]["json_schema"]["schema"]
    assert schema["required"] == list(schema["properties"])
    assert schema["additionalProperties"] is False
    assert [message["role"] for message in body["messages"]] == ["system", "user"]
    assert "max_tokens" in body


def test_a_reasoning_model_is_not_sent_what_it_rejects_and_gets_room_to_think(server):
    def script(body):
        if "max_tokens" in body:
            return error(400, "'max_tokens' is not supported. Use 'max_completion_tokens'.")
        rejected = [name for name in ("temperature", "top_p", "logprobs") if name in body]
        return error(400, f"Unsupported parameter: '{rejected[0]}'") if rejected else None

    server.script = script
    assert debate.run("tea", **server.options, **SMALL).usage.calls == CALLS_OF_SMALL
    assert server.bodies[-1]["max_completion_tokens"] > 4000


def test_of_two_parameters_that_clash_the_temperature_stays(server):
    clash = error(400, "temperature and top_p are not supported together")
    server.script = lambda body: clash if "top_p" in body else None
    debate.score("x", **server.options)
    assert server.bodies[-1]["temperature"] == 0


def test_a_web_page_at_the_base_url_is_named(server):
    server.script = lambda body: Raw(200, b"<html>", {"Content-Type": "text/html"})
    with pytest.raises(debate.InputError, match="does not speak"):
        debate.score("x", **server.options)


def test_a_langchain_provider_is_found_by_name(server, monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", server.root)
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "k")
    monkeypatch.setenv("OPENAI_API_VERSION", "1")
    server.script = lambda body: '{"score": 3}'
    assert debate.score("x", model="azure_openai:m").score == 3


def test_a_langchain_model_with_no_sampling_fields_works():
    assert debate.score("x", model=FakeListChatModel(responses=['{"score": 5}'])).score == 5


def test_a_function_may_be_async_or_named_and_gets_plain_messages():
    async def chat(messages):
        return json.dumps({"score": 1, "reason": messages[-1]["role"]})

    assert debate.score("x", model=chat).reason == "user"
    write("my_chat_app.py", "def chat(messages):\n    return '{\"score\": 9}'\n")
    assert debate.score("x", model="python:my_chat_app:chat").score == 9


def test_a_functions_error_is_named():
    with pytest.raises(debate.RunError, match="ZeroDivisionError"):
        debate.score("x", model=lambda messages: 1 / 0)
