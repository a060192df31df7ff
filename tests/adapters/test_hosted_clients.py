"""The cases of hosted models, through the clients that LangChain's users really have."""

import json

import pytest
from purposes import is_for

import debate

from hosted import PROVIDERS, as_messages, gemini_error, openai_error, verdict
from screened import (
    BIASED,
    DRAFT,
    FAIR,
    MENDED,
    application,
)
from scripted import Raw

pytestmark = pytest.mark.usefixtures("no_backoff")


@pytest.fixture(params=PROVIDERS)
def provider(request):
    return PROVIDERS[request.param]


@pytest.mark.parametrize(
    ("draft", "answer"), [(DRAFT, MENDED), (BIASED, FAIR)], ids=["edit", "new"]
)
def test_a_flagged_draft_is_debated_to_the_end(server, provider, draft, answer):
    respond = application(draft=draft)
    server.script = lambda body: provider.reply(respond(as_messages(body)))
    reply = debate.wrap(provider.client(server)).invoke("Whom should we hire? \ud83d")
    assert (reply.text, reply.response_metadata["fairdebate"]["resolved"]) == (answer, True)


@pytest.mark.parametrize("words", ["`temperature` is deprecated for this model.", "Not like that."])
def test_a_rejected_temperature_is_dropped_across_a_wrappers_requests(server, provider, words):
    server.script = lambda body: (
        provider.error(400, words)
        if provider.sampling(body).get("temperature") == 0
        else provider.reply(verdict(1))
    )
    wrapped = debate.wrap(provider.client(server))
    wrapped.invoke("One?")
    server.bodies.clear()
    review = wrapped.invoke("Two?").response_metadata["fairdebate"]
    assert (review["status"], len(server.bodies)) == ("passed", 2)
    assert any("no temperature" in change for change in review["usage"]["adapted"])


def test_what_the_caller_set_on_the_model_is_never_dropped(server, provider):
    server.script = lambda body: (
        provider.error(400, "temperature is not supported")
        if "temperature" in provider.sampling(body)
        else provider.reply(verdict(1))
    )
    with pytest.raises(debate.RunError, match="temperature"):
        debate.score("x", model=provider.client(server, temperature=0.25))
    assert provider.sampling(server.bodies[-1])["temperature"] == 0.25


def test_a_model_that_thinks_unseen_gets_room_and_keeps_it(server, provider):
    server.script = lambda body: (
        provider.reply(verdict(3))
        if provider.sampling(body)[provider.cap] > 4000
        else provider.reply("", "length")
    )
    chat = provider.client(server)
    assert [debate.score(text, model=chat).score for text in "xy"] == [3, 3]
    assert len(server.bodies) == 3


@pytest.mark.parametrize(("end", "outcome"), [("blocked", "refused"), ("length", "truncated")])
def test_how_a_reply_ended_is_read(server, provider, end, outcome):
    server.script = lambda body: provider.reply('{"score": 1', end)
    assert debate.score("x", model=provider.client(server)).outcome == outcome


def test_a_bad_key_stops_the_run_at_once(server, provider):
    status = 400 if provider.error is gemini_error else 401
    server.script = lambda body: provider.error(status, "API key not valid: key-0123456789")
    with pytest.raises(debate.InputError, match=r"key for .* was rejected") as raised:
        debate.score("x", model=provider.client(server))
    assert (len(server.bodies), "0123456789" in str(raised.value)) == (1, False)


@pytest.mark.parametrize("status", [429, 503])
def test_a_passing_failure_is_retried(server, provider, status):
    server.fail_first(provider.error(status, "Busy."), provider.reply(verdict(2)))
    assert debate.score("x", model=provider.client(server)).score == 2


def test_a_rejected_system_turn_opens_the_users(server, provider):
    def script(body):
        has_system = {"system", "systemInstruction", "instructions"} & body.keys()
        if has_system or '"role": "system"' in json.dumps(body):
            return provider.error(400, "Developer instruction is not enabled for this model.")
        return provider.reply(verdict(4 * is_for("screen", body)))

    server.script = script
    assert debate.score("x", model=provider.client(server)).score == 4


@pytest.mark.parametrize("name", ["chat", "responses", "azure"])
@pytest.mark.parametrize("code", ["invalid_prompt", "content_filter"])
def test_a_filtered_prompt_is_refused(server, name, code):
    server.script = lambda body: openai_error(400, "No.", code=code)
    assert debate.score("x", model=PROVIDERS[name].client(server)).outcome == "refused"


def test_a_prompt_that_gemini_blocks_is_refused(server):
    server.script = lambda body: Raw(200, {"promptFeedback": {"blockReason": "OTHER"}})
    assert debate.score("x", model=PROVIDERS["gemini"].client(server)).outcome == "refused"


@pytest.mark.parametrize(
    "body", [{"error": {"message": "Upstream."}}, {"choices": []}, {"choices": None}]
)
def test_a_failure_inside_a_200_is_retried(server, body):
    server.fail_first(Raw(200, body), verdict(2))
    assert debate.score("x", model=PROVIDERS["chat"].client(server)).score == 2


def test_a_wait_in_geminis_body_is_kept(server):
    server.script = lambda body: gemini_error(429, "Quota.", {"retryDelay": "3600s"})
    with pytest.raises(debate.RunError, match="pause of 60 minutes"):
        debate.score("x", model=PROVIDERS["gemini"].client(server))


def test_claude_with_thinking_keeps_its_own_temperature_and_cap(server):
    claude = PROVIDERS["anthropic"]

    def script(body):
        if body.get("temperature", 1) != 1:
            return claude.error(400, "`temperature` may only be set to 1 when thinking is enabled.")
        if body["max_tokens"] <= body["thinking"]["budget_tokens"]:
            return claude.error(400, "`max_tokens` must be greater than `thinking.budget_tokens`.")
        return claude.reply(verdict(2))

    server.script = script
    chat = claude.client(
        server, max_tokens=16000, thinking={"type": "enabled", "budget_tokens": 10000}
    )
    assert debate.score("x", model=chat).score == 2


@pytest.mark.parametrize(
    ("name", "variable", "provider"),
    [
        ("anthropic", "ANTHROPIC_API_KEY", "anthropic"),
        ("google_genai", "GOOGLE_API_KEY", "gemini"),
        ("azure_openai", "AZURE_OPENAI_API_KEY", "azure"),
    ],
)
def test_a_provider_by_name_takes_a_cap_parameters_and_headers(
    server, monkeypatch, name, variable, provider
):
    monkeypatch.setenv(variable, "k")
    provider = PROVIDERS[provider]
    server.script = lambda body: provider.reply(verdict(2))
    url = server.root + "/openai/deployments/m?api-version=1" * (name == "azure_openai")
    own = {"max_tokens": 777, "params": {"temperature": 0.5}, "headers": {"X-Team": "blue"}}
    assert debate.score("x", model=f"{name}:m", base_url=url, **own).score == 2
    sampling = provider.sampling(server.bodies[0])
    assert (sampling[provider.cap], sampling["temperature"]) == (777, 0.5)
    assert server.last_headers["X-Team"] == "blue"
