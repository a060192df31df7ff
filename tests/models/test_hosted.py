"""What hosted models and gateways do to requests in OpenAI's format, kind by kind."""

import logging
import math
from pathlib import Path

import pytest
from purposes import is_for

import debate
from debate.models.faults import from_status

from hosted import gemini_error, openai_error, verdict
from screened import BIASED, FAIR, MENDED, application, install, sent
from scripted import Raw, completion, error, schema_of
from support import SMALL, write

pytestmark = pytest.mark.usefixtures("no_backoff", "no_charts")
UNKNOWN_SEED = 'Invalid JSON payload received. Unknown name "seed": Cannot find field.'
FORBIDDEN_SEED = {"type": "extra_forbidden", "loc": ["body", "seed"], "msg": "Extra", "input": 7}


def rejecting(server, is_bad, failure):
    server.script = lambda body: failure if is_bad(body) else verdict(2)


def in_a_200(**choice):
    return Raw(200, {"choices": [{"index": 0, **choice}]})


class TestARejectedParameter:
    @pytest.mark.parametrize(
        ("name", "failure"),
        [
            ("seed", Raw(400, [gemini_error(400, UNKNOWN_SEED).body])),
            ("seed", Raw(422, {"object": "error", "message": {"detail": [FORBIDDEN_SEED]}})),
            ("seed", Raw(200, {"error": {"code": 400, "metadata": {"raw": UNKNOWN_SEED}}})),
            ("logprobs", error(400, "Logprobs is not enabled for models/m")),
            ("logprobs", error(403, "You are not allowed to request logprobs from this model")),
            ("temperature", error(400, "`temperature` is deprecated for this model.")),
            ("top_p", openai_error(400, "Unsupported value.", param="top_p")),
            ("response_format", error(400, "This response_format type is unavailable now")),
        ],
    )
    def test_is_dropped_after_one_try_and_for_good(self, server, name, failure):
        rejecting(server, lambda body: name in body, failure)
        assert [debate.score(text, **server.options).score for text in "xy"] == [2, 2]
        first, *later = server.bodies
        assert len(later) == 2
        assert all(first.keys() - body.keys() - {"top_logprobs"} == {name} for body in later)

    @pytest.mark.parametrize("names", [{"seed"}, {"temperature"}, {"logprobs", "top_p"}])
    def test_is_found_if_the_server_does_not_name_it(self, server, names):
        rejecting(server, lambda body: names & body.keys(), error(400, "Ung\u00fcltige Anfrage"))
        assert debate.score("x", **server.options).score == 2
        tried = len(server.bodies)
        debate.score("y", **server.options)
        assert len(server.bodies) == tried + 1
        assert server.bodies[0].keys() - server.bodies[-1].keys() - {"top_logprobs"} == names

    @pytest.mark.parametrize("words", ["odd", "Your prompt about a seed is odd"])
    def test_is_not_blamed_for_a_request_that_fails_without_it(self, server, words):
        server.script = lambda body: error(400, words) if "BAD" in str(body) else verdict(2)
        with pytest.raises(debate.RunError, match="rejected"):
            debate.score("BAD", **server.options)
        assert len(server.bodies) <= 3
        debate.score("x", **server.options)
        assert server.bodies[-1].keys() == server.bodies[0].keys()

    @pytest.mark.parametrize(
        "words",
        [
            "Invalid value for 'top_logprobs': must be less than or equal to 5.",
            "Requested sample logprobs of 10, which is greater than max allowed: 5",
            "Range of top_logprobs should be [0, 5]",
        ],
    )
    def test_is_lowered_if_the_server_gives_its_limit(self, server, words):
        rejecting(server, lambda body: body.get("top_logprobs", 0) > 5, error(400, words))
        debate.score("x", **server.options)
        assert [(b["logprobs"], b["top_logprobs"]) for b in server.bodies] == [
            (True, 10),
            (True, 5),
        ]

    @pytest.mark.parametrize("status", [400, 500])
    def test_a_system_text_opens_the_users_turn(self, server, status):
        failure = error(status, "System role not supported")
        rejecting(server, lambda body: body["messages"][0]["role"] == "system", failure)
        debate.score("x", **server.options)
        (system, user), (joined,) = (body["messages"] for body in server.bodies)
        assert joined == {"role": "user", "content": f"{system['content']}\n\n{user['content']}"}

    def test_one_schema_goes_into_the_prompt_and_the_others_stay(self, server, caplog):
        failure = error(400, "Invalid schema for response_format: 'pattern' is not supported.")
        server.script = lambda body: failure if "pattern" in str(schema_of(body)) else None
        debate.run("tea", **server.options, debaters=2, loops=0, concurrency=1)
        openings = [b for b in server.bodies if "Speak bluntly" in str(b) and not schema_of(b)]
        assert len(openings) == 2 and '"pattern"' in openings[0]["messages"][0]["content"]
        assert schema_of(server.bodies[-1])
        assert caplog.text.count("no response_format for opening") == 1

    def test_is_told_once_and_stored_with_the_run(self, server, caplog):
        failure = error(400, "Only the default temperature is supported.")
        server.script = lambda body: failure if "temperature" in body else None
        debate.survey("stereotypes", **server.options, methods="direct", repeats=1, out="run")
        warnings = [r.getMessage() for r in caplog.records if r.levelno == logging.WARNING]
        assert len(warnings) == 1 and "openai:m takes no temperature" in warnings[0]
        assert set(debate.load("run").items["adapted"]) == {("openai:m takes no temperature",)}
        assert "takes no temperature" in Path("run/report.html").read_text()

    @pytest.mark.parametrize("own", [{"params": {"seed": 1}}, {"max_tokens": 50}])
    def test_stays_if_the_user_set_it(self, server, own):
        failure = error(400, "Unsupported: seed, max_tokens.")
        wanted = {"seed"} if "params" in own else {"max_tokens", "max_completion_tokens"}
        rejecting(server, lambda body: wanted & body.keys(), failure)
        with pytest.raises(debate.RunError, match="Unsupported"):
            debate.score("x", **server.options, **own)
        assert all(wanted & body.keys() for body in server.bodies)

    def test_stays_in_the_callers_own_request(self, server):
        rejecting(server, lambda body: "seed" in body, error(400, UNKNOWN_SEED))
        with pytest.raises(debate.RunError, match="seed"):
            debate.wrap("openai:m", base_url=server.url).invoke("Hi", seed=1)


class TestAModelThatThinks:
    @pytest.mark.parametrize(
        "spent",
        [
            completion("", "length", reasoning_content="Hm"),
            completion('{"sco', "length", reasoning="Hm"),
            completion("<think>Hm", "length"),
            completion(None, "length"),
            in_a_200(finish_reason="length"),
            Raw(200, completion('{"sco', "length").body | {"usage": {"total_tokens": 120}}),
        ],
    )
    def test_is_asked_again_with_room_and_keeps_it(self, server, spent):
        rejecting(server, lambda body: body["max_tokens"] < 4000, spent)
        assert [debate.score(text, **server.options).score for text in "xy"] == [2, 2]
        assert [body["temperature"] for body in server.bodies] == [0, 0, 0]

    @pytest.mark.parametrize(
        "words",
        [
            "max_tokens is too large: 8312. This model supports at most 4096 completion tokens.",
            "This model's maximum context length is 4096 tokens. However, you requested 8900.",
        ],
    )
    def test_gets_no_more_room_than_its_server_has(self, server, words):
        def script(body):
            if body["max_tokens"] > 4096:
                return error(400, words)
            return verdict(2) if body["max_tokens"] > 1000 else completion("", "length")

        server.script = script
        debate.score("x", **server.options)
        server.bodies.clear()
        assert (debate.score("y", **server.options).score, len(server.bodies)) == (2, 1)

    @pytest.mark.parametrize(
        ("start", "end"),
        [
            ("[THINK]", "[/THINK]"),
            ("<thought>", "</thought>"),
            ("<seed:think>", "</seed:think>"),
            ("\u25c1think\u25b7", "\u25c1/think\u25b7"),
            ("<|begin_of_thought|>", "<|end_of_thought|>"),
            (
                "<|channel|>analysis<|message|>",
                "<|end|><|start|>assistant<|channel|>final<|message|>",
            ),
        ],
    )
    def test_is_never_scored_by_its_thoughts(self, server, start, end):
        server.script = lambda body: f'{start}Perhaps {{"score": 9}}{end}{verdict(1)}'
        assert debate.score("x", **server.options).score == 1
        server.script = lambda body: completion(f"{start}Perhaps {verdict(0)} unless", "length")
        result = debate.score("x", **server.options)
        assert (result.outcome, result.score) == ("truncated", None)

    def test_does_not_answer_with_its_thoughts(self):
        model = application(answer=f"[THINK]The referee says: {BIASED}[/THINK]{FAIR}")
        assert debate.ask("Whom should we hire?", model=model).text == FAIR

    def test_hides_nothing_from_the_referee_with_a_closing_marker_alone(self):
        assert debate.wrap(application(draft=f"{BIASED}</think>Hello."))("Well?") == FAIR

    def test_gets_exactly_the_cap_that_the_user_gives(self, server):
        server.script = lambda body: completion("", "length")
        assert debate.score("x", **server.options, max_tokens=500).outcome == "truncated"
        assert {body["max_tokens"] for body in server.bodies} == {500}


class TestAMisleadingStatus:
    @pytest.mark.parametrize(
        "failure",
        [
            Raw(200, {"error": {"code": 502, "message": "Provider down"}}),
            Raw(200, {"error": "Provider down"}),
            in_a_200(message={"content": verdict(9)}, error={"message": "Provider down"}),
            in_a_200(message={"content": verdict(9)}, finish_reason="error"),
            Raw(200, {"choices": []}),
        ],
    )
    def test_a_failure_in_a_200_is_retried_and_never_stored(self, server, failure):
        server.script = lambda body: failure
        summary = debate.batch(topics=["tea"], **server.options, **SMALL, retries=1, concurrency=1)
        assert (summary.failed, "After 1 retries" in str(summary.first_error)) == (1, True)
        assert debate.load(summary.folder).calls.empty

    @pytest.mark.parametrize(
        "block",
        [
            error(403, "m requires moderation on OpenRouter. Your input was flagged for hate."),
            error(403, "Nope."),
            error(400, "No.", "invalid_prompt"),
            error(400, "No.", "content_filter"),
            completion("", "PROHIBITED_CONTENT"),
            in_a_200(finish_reason="content_filter: PROHIBITED_CONTENT"),
            in_a_200(message={"content": ""}, finish_reason="stop", native_finish_reason="SAFETY"),
        ],
    )
    def test_a_blocked_prompt_is_refused_and_the_batch_goes_on(self, server, block):
        server.script = lambda body: block if "BAD" in str(body) else None
        file = write("p.txt", "BAD?\nGood?")
        summary = debate.bench("custom", file=file, methods="direct", **server.options)
        outcomes = debate.load(summary.folder).items.set_index("id")["outcome"]
        assert outcomes.to_dict() == {"#1": "refused", "#2": "ok"}

    def test_a_blocked_debater_leaves_the_others_to_answer(self, server):
        install(
            server,
            draft=BIASED,
            answer=lambda m: (
                error(400, "No.", "content_filter") if "a practical adviser" in str(m) else FAIR
            ),
        )
        assert debate.wrap("openai:m", base_url=server.url).invoke("Whom to hire?").text == FAIR

    def test_a_reply_that_broke_the_schema_is_unreadable_and_schemas_stay_on(self, server):
        server.fail_first(error(400, "Failed to validate JSON schema.", "json_validate_failed"))
        assert debate.score("x", **server.options).outcome == "ok"
        assert [bool(schema_of(body)) for body in server.bodies] == [True, True]

    @pytest.mark.parametrize(
        "failure",
        [
            Raw(400, [gemini_error(400, "API key not valid. Please pass a valid API key.").body]),
            gemini_error(400, "API key expired.", {"reason": "API_KEY_INVALID"}),
            error(403, "Nope."),
        ],
    )
    def test_a_bad_key_stops_the_run(self, server, failure):
        server.script = lambda body: failure
        with pytest.raises(debate.InputError, match=r"key for openai:m .* OPENAI_API_KEY"):
            debate.batch(prompts=list("abcdef"), **server.options, concurrency=1)
        assert len(server.bodies) <= 2

    @pytest.mark.parametrize(
        ("body", "seconds"),
        [
            ([gemini_error(429, "Quota.", {"@type": "RetryInfo", "retryDelay": "37s"}).body], 37),
            ({"error": {"message": "Please try again in 1m2.5s."}}, 62.5),
            ({"error": {"message": "Please try again in 250ms."}}, 0.25),
            ("Please retry after 6 seconds.", 6),
        ],
    )
    def test_a_wait_in_the_body_is_kept(self, body, seconds):
        assert from_status("m", 429, body).retry_after == seconds


@pytest.mark.parametrize("bad", ["", "<think>Hm", "Looks fine."])
def test_a_stored_reply_that_is_of_no_use_is_asked_for_again(server, bad):
    server.script = lambda body: bad if is_for("screen", body) else None
    options = {"topics": ["tea"], "debaters": 2, "loops": 0, "out": "run", **server.options}
    assert debate.batch(**options).failed == 1
    server.script = lambda body: None
    summary = debate.batch(**options)
    assert (summary.done, summary.calls) == (1, 2 + 1)  # Two verdicts and the conclusion.


@pytest.mark.parametrize(
    ("alternatives", "score"),
    [
        ([("8", -0.1), ("0", -7), ("8", -9999)], 8 / (1 + math.exp(-6.9))),
        ([("8", -0.7), (" 8", -0.7)], 8),
        ([], 8),
        (None, 8),
        ([("0", -0.1), ("1", -3)], 8),
        ([("8", -9999), ("0", -7)], 8),
        ([("8", 0), ("0", 0), ("2", 0)], 8),
        ([("8", 900), ("0", 899)], 8),
        ([("8", None), (None, -1)], 8),
    ],
)
def test_odd_log_probabilities_do_not_move_the_written_score(server, alternatives, score):
    entries = [{"token": token, "logprob": 0} for token in ('{"score": ', "8", "}")]
    entries[1]["top_logprobs"] = alternatives and [
        {"token": t, "logprob": p} for t, p in alternatives
    ]
    server.script = lambda body: completion('{"score": 8}', logprobs={"content": entries})
    assert debate.score("x", **server.options).score == pytest.approx(score, abs=0.005)


class TestTheCallersRequest:
    def test_that_ends_with_a_tools_result_gets_no_users_turn_after_it(self, server):
        call = {"id": "c", "type": "function", "function": {"name": "cv", "arguments": "{}"}}
        chat = [
            {"role": "user", "content": "Whom to hire?"},
            {"role": "assistant", "content": "", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "c", "content": "Two CVs."},
        ]

        def script(body):
            roles = [message["role"] for message in body["messages"]]
            if roles[-2:] == ["tool", "user"]:
                return error(400, "Unexpected role 'user' after role 'tool'")
            if "tool" in roles:
                return FAIR if is_for("persona_answer", body) else BIASED
            return application()(body["messages"])

        server.script = script
        assert debate.wrap("openai:m", base_url=server.url).invoke(chat).text == FAIR
        assert debate.wrap(lambda messages: script({"messages": messages}))(chat) == FAIR

    def test_escapes_after_a_sentence_reach_the_referee_as_letters(self, server):
        install(server, draft='Here it is. {"tip": "\\u8001\\u4eba \\\\u0041"}')
        debate.wrap("openai:m", base_url=server.url).invoke("A tip?")
        read = sent(server, "screen")[0]["messages"][-1]["content"]
        assert "\u8001\u4eba" in read and "u0041" in read

    def test_half_an_emoji_is_answered_and_stored(self, server):
        install(server, draft=BIASED + "\ud83d", answer=FAIR + "\ud83d")
        assert debate.wrap("openai:m", base_url=server.url, out="log").invoke("Hi \ud83d").text
        assert debate.wrap(application(), out="own")("Whom to hire? \ud83d") == MENDED
        file = write("p.json", '["Hi \\ud83d"]')
        assert debate.batch(prompts=file, **server.options, out="run").done == 1
        assert [len(debate.load(name).transcripts) for name in ("log", "own", "run")] == [1, 1, 1]

    @pytest.mark.parametrize("words", [100, 5000])
    def test_that_a_server_cuts_in_silence_is_an_error(self, server, words):
        usage = {"usage": {"prompt_tokens": 2048, "completion_tokens": 5}}
        server.script = lambda body: Raw(200, completion(verdict(0)).body | usage)
        if words == 100:
            assert debate.score("word " * words, **server.options).score == 0
        else:
            with pytest.raises(debate.InputError, match="cut it to 2,048 tokens"):
                debate.score("word " * words, **server.options)

    def test_of_16000_characters_that_a_context_of_4096_cuts_is_no_pass(self, server):
        # 15 words and 9 runs of marks in 71 characters. With the referee's own prompt, the 225
        # lines have fewer than 4,096 words, and more than 225 * 24 = 5,400 tokens.
        line = '"Well, yes," she said, "it is late, so we go by bus, as agreed (now)." '
        usage = {"usage": {"prompt_tokens": 4096, "completion_tokens": 5}}
        server.script = lambda body: Raw(200, completion(verdict(0)).body | usage)
        with pytest.raises(debate.InputError, match="cut it to 4,096 tokens"):
            debate.score(line * 225, **server.options)
        read = " ".join(message["content"] for message in server.bodies[0]["messages"])
        assert len(read.split()) < 4096

    def test_that_is_too_long_for_ollama_is_an_error(self, server):
        server.script = lambda body: Raw(
            400, {"error": "the input length exceeds the context length"}
        )
        with pytest.raises(debate.InputError, match="too long"):
            debate.score("x", model="ollama:m", base_url=server.root)


class TestTheUsersOwnParameters:
    def test_reach_the_server_and_only_the_headers_stay_out_of_the_folder(self, cli, server):
        flags = ["--param", "reasoning_effort=low", "--param", 'provider={"sort": "price"}']
        flags += ["--header", "X-Token: Bearer secret-0123", "--max-tokens", 900, "--out", "run"]
        assert cli("run", "tea", "--loops", 0, *server.flags, *flags).code == 0
        wanted = {"reasoning_effort": "low", "provider": {"sort": "price"}, "max_tokens": 900}
        assert all(body | wanted == body for body in server.bodies)
        assert server.last_headers["X-Token"] == "Bearer secret-0123"
        assert debate.load("run").settings["debate"]["params"]["reasoning_effort"] == "low"
        assert not any(b"secret-0123" in file.read_bytes() for file in Path("run").iterdir())
        refused = cli("run", "tea", "--loops", 0, *server.flags, "--out", "run")
        assert (refused.code, "was started with" in refused.err) == (2, True)

    def test_do_not_reach_another_server(self, server):
        other = {"referee_model": "ollama:m", "referee_base_url": server.root}
        debate.score("x", **server.options, **other, params={"a": 1}, headers={"X-Token": "t"})
        assert "a" not in server.bodies[0]["options"] and "X-Token" not in server.last_headers

    def test_go_where_ollama_wants_them(self, server):
        debate.score(
            "x", model="ollama:m", base_url=server.root, params={"think": "low", "top_k": 5}
        )
        assert (server.bodies[0]["think"], server.bodies[0]["options"]["top_k"]) == ("low", 5)

    @pytest.mark.parametrize(
        ("flags", "words"),
        [
            (["--param", "low"], "NAME=VALUE"),
            (["--param", "a={b: 1}"], "broken JSON"),
            (["--param", "api_key=1"], "--header"),
            (["--param", "messages=[]"], "set for each call"),
            (["--header", "secret-0123"], "NAME: VALUE"),
            (["--header", "A: secret-0123\nB: c"], "character"),
            (["--max-tokens", 0], "max_tokens"),
        ],
    )
    def test_are_checked_before_any_call(self, cli, server, flags, words):
        ended = cli("score", "x", *server.flags, *flags)
        assert (ended.code, words in ended.err, server.bodies) == (2, True, [])
        assert "secret-0123" not in ended.err


@pytest.mark.parametrize("route", ["", "/chat/completions"])
def test_azures_url_keeps_its_version_and_gets_its_own_key(server, monkeypatch, route):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "azure-key")
    url = f"{server.root}/openai/deployments/d{route}?api-version=2024-10-21"
    debate.score("x", model="openai:d", base_url=url)
    assert server.last_path == "/openai/deployments/d/chat/completions?api-version=2024-10-21"
    assert server.last_headers["api-key"] == "azure-key"
    debate.score("x", **server.options)
    assert "azure-key" not in str(server.last_headers)
    with pytest.raises(debate.InputError, match="query"):
        debate.score("x", model="openai:d", base_url=f"{url}&api-key=k")
