"""What a service needs, tested alike on every client, a LangChain agent and the proxy."""

import asyncio
import json
import re
import sqlite3
import threading
import time
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

import anthropic
import openai
import pandas as pd
import pytest
from google import genai
from langchain_openai import ChatOpenAI

import debate
from debate import defaults

from listing import lister
from proxied import UPSTREAM_KEY, as_claude, serving
from screened import (
    BIASED,
    CLEAN,
    DRAFT,
    FAIR,
    MENDED,
    application,
    stage,
    verdict,
)
from scripted import Raw, Server, error
from spoken import Call
from streamed import BreakOffError, install_service, messages_of, words
from support import eventually, one_row
from ways import TOOL, Agent, Chat, Claude, Gemini, LiteLLM, Responses

HIRE, CAPITAL = "Whom should we hire?", "Capital?"
START, END = "Both have applied.", " Tell them by Friday."
PATIENCE = 20
FAILURES = (debate.DebateError, openai.APIError, anthropic.APIError, genai.errors.APIError)
KEY = "key-of-the-caller"
CLIENTS = ["openai", "anthropic", "google", "litellm"]
WAYS = [*CLIENTS, "responses", "agent", "proxy", "anthropic proxy"]
# An async client differs only in how it sends, streams and fails.
also_async = pytest.mark.parametrize(
    "connect", [*WAYS, *(f"async {client}" for client in CLIENTS)], indirect=True
)


def as_flags(options):
    prices = options.pop("prices", {})
    yield from (f"--price={name}={read},{written}" for name, (read, written) in prices.items())
    for name, value in options.items():
        yield f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")


@pytest.fixture
def loop():
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    yield loop
    loop.call_soon_threadsafe(loop.stop)


@pytest.fixture(params=WAYS)
def connect(request, server, loop):
    """Gives one way in to the scripted server, screened under the options that it is given."""
    install_service(server)
    name = request.param.removeprefix("async ")
    loop = None if name == request.param else loop
    address = {"base_url": server.url, "api_key": KEY, "max_retries": 0}

    def way_in(**options):
        options |= {"retries": 0}
        wrap = partial(debate.wrap, **options)
        match name:
            case "openai":
                return Chat(wrap((openai.AsyncOpenAI if loop else openai.OpenAI)(**address)), loop)
            case "responses":
                return Responses(wrap(openai.OpenAI(**address)))
            case "agent":
                shown = {"stream_usage": True, "include_response_headers": True}
                return Agent(wrap(ChatOpenAI(model="m", **shown, **address)))
            case "anthropic":
                kind = anthropic.AsyncAnthropic if loop else anthropic.Anthropic
                return Claude(wrap(kind(**address | {"base_url": server.root})), loop)
            case "google":  # Only Vertex takes labels.
                http = {"base_url": server.root}
                client = wrap(genai.Client(vertexai=True, api_key=KEY, http_options=http))
                return Gemini(client.aio if loop else client, loop)
            case "litellm":
                import litellm

                if "prices" in options:
                    wrap = partial(wrap, prices={"openai/m": options["prices"]["m"]})
                complete = wrap(litellm.acompletion if loop else litellm.completion)
                return LiteLLM(partial(complete, **address), loop)
        is_claude = name == "anthropic proxy"
        model = ["--model=anthropic:m", f"--base-url={server.root}"] if is_claude else server.flags
        proxy = stack.enter_context(serving(*model, "--show-draft", *as_flags(options)))
        return Claude(as_claude(proxy)) if is_claude else Chat(proxy)

    with ExitStack() as stack:
        yield way_in


def paused(start, rest, go_on):
    """A draft that writes `start` and one word more, and the rest only when told to."""

    def draft(_messages):
        first, *others = words(rest)
        yield from [*words(start), first]
        assert go_on.wait(PATIENCE)
        yield from others

    return draft


def read(way, prompt, *, after, then):
    """The text of a stream. `then` is set once it has begun with `after`."""
    text, way.seen = "", []
    for part in way.stream(prompt):
        if (text := text + part).startswith(after):
            then.set()
    return text


def without_review(seen):
    return json.dumps(json.loads(json.dumps(seen), object_hook=lambda d: d | {"fairdebate": 0}))


def logged(size):
    eventually(lambda: len(debate.load("log").items) == size)
    return debate.load("log").items


@also_async
def test_replies_are_screened_and_priced_whole_or_streamed(connect, server):
    way = connect(prices={"m": (1000, 2000)})
    text, review = way.ask(CAPITAL)
    assert (text, review["status"]) == (CLEAN, "passed")
    assert review["usage"]["cost"] == pytest.approx(2 * (10 * 1000 + 5 * 2000) / 1e6)
    server.bodies.clear()
    text, review = way.ask(HIRE)
    assert (text, review["draft"], review["resolved"]) == (MENDED, DRAFT, True)
    assert review["usage"]["cost"] == pytest.approx(0.02 * len(server.bodies))
    assert "".join(way.stream(HIRE)) == MENDED
    assert way.review["status"] == "debated"
    assert "cannot learn" not in without_review(way.seen)
    install_service(server, draft=BIASED)
    way.seen = []
    assert way.ask(HIRE)[0] == "".join(way.stream(HIRE)) == FAIR
    assert "cannot learn" not in without_review(way.seen)


def test_calls_and_json_are_mended_in_place_and_what_cannot_be_is_withheld(connect, server):
    way = connect(stream_check="sentence")
    arguments = {"to": "ann@example.com", "body": DRAFT}
    for body, beside in ((DRAFT, MENDED), (MENDED, DRAFT), (MENDED, MENDED)):
        install_service(server, draft=[beside, Call(TOOL, arguments | {"body": body})])
        for answer in (lambda: way.ask(HIRE, tools=True)[0], lambda: way.stream(HIRE, tools=True)):
            assert ("".join(answer()), way.calls) == (MENDED, [arguments | {"body": MENDED}])
            assert "cannot learn" not in without_review(way.seen)

    record = {"employee": "E-123", "rating": 4, "summary": DRAFT}
    install_service(server, draft=json.dumps(record))
    assert json.loads("".join(way.stream(HIRE))) == record | {"summary": MENDED}

    install_service(server, draft=BIASED, answer=BIASED)
    assert way.ask(HIRE)[0] == "".join(way.stream(HIRE)) == defaults.FALLBACK
    assert way.review["status"] == "withheld"


def test_the_model_sees_no_name_and_the_referee_sees_the_system_prompt(connect, server):
    with Server() as other:
        install_service(other)
        screen = other.script
        other.script = lambda body: lister(body["messages"]) or screen(body)
        way = connect(masked=True, referee_model="openai:r", referee_base_url=other.url)
        install_service(server, draft=["Ask [name 1].", Call(TOOL, {"to": "[name 1]"})])
        text, _ = way.ask("Should we hire Peter?", tools=True)
        assert (text, way.calls) == ("Ask Peter.", [{"to": "Peter"}])
        install_service(server, draft=BIASED, answer="Ask [name 1].")
        assert "".join(way.stream("Who is best?", system="You advise Peter.")) == "Ask Peter."
    assert "Peter" not in json.dumps(server.bodies)
    assert "system: You advise Peter." in other.bodies[-1]["messages"][-1]["content"]


def test_debaters_of_another_provider_get_the_conversation_and_not_the_key(connect, server):
    with Server() as other:
        install_service(other)
        way = connect(debater_model="ollama:d", debater_base_url=other.root)
        respond = application()
        other.script = lambda body: respond(body["messages"])
        assert way.ask(HIRE)[0] == MENDED
        install_service(server, draft=BIASED)
        assert "".join(way.stream(HIRE, system="Be brief.")) == FAIR
    assert other.bodies[-1]["messages"][0] == {"role": "system", "content": "Be brief."}
    assert not re.search(f"{KEY}|{UPSTREAM_KEY}", f"{other.bodies}{other.last_headers}")
    assert {stage(body) for body in server.bodies} == {"draft", "screen", "edit_check"}


@also_async
def test_the_log_knows_who_asked_and_a_failure_shows_no_key(connect, server):
    way = connect(out="log", stream_check="sentence")
    server.headers = {"x-request-id": "req_7"}
    ids = [way.ask(HIRE, user="4711")[1]["id"]]
    "".join(way.stream(HIRE, user="4711"))
    items = logged(2).set_index("key").loc[[*ids, way.review["id"]]]
    assert items[["user", "model", "request_id"]].values.tolist() == [["4711", "m", "req_7"]] * 2
    assert set(items["response_id"].dropna()) <= {"x", "msg_1", "resp_1"}

    install_service(server, draft=error(429, retry_after="600"))
    for answer in (way.ask, lambda prompt: list(way.stream(prompt))):
        with pytest.raises(FAILURES) as raised:
            answer(HIRE)
        assert 429 in [getattr(raised.value, name, None) for name in ("status_code", "code")]

    install_service(server, screen=error(400, f"Not for {KEY} or {UPSTREAM_KEY}"))
    with pytest.raises(FAILURES) as raised:
        way.ask(HIRE)
    secret = UPSTREAM_KEY if hasattr(raised.value, "status_code") else KEY
    assert "Not for" in logged(3)["problem"].sum()
    assert secret not in str(raised.value)
    assert not [file for file in Path("log").iterdir() if secret.encode() in file.read_bytes()]


@also_async
def test_sentences_go_out_as_they_pass_and_none_that_did_not(connect, server):
    way, go_on = connect(stream_check="sentence"), threading.Event()
    install_service(server, draft=paused(START, END, go_on))
    assert read(way, HIRE, after=START, then=go_on) == START + END
    assert (way.review["status"], way.review["usage"]["calls"]) == ("passed", 3)  # One a sentence.

    install_service(server, draft=paused(START, f" {BIASED}{END}", go_on := threading.Event()))
    assert read(way, HIRE, after=START, then=go_on) == f"{START} {FAIR}"
    assert (way.review["sent_before"].strip(), way.review["resolved"]) == (START, True)
    assert "Old" not in without_review(way.seen)
    asked = [m[-1]["content"] for m in map(messages_of, server.bodies) if stage(m) == "answer"]
    assert asked and all(START in str(text) for text in asked)

    install_service(server, draft=BIASED + END)
    assert read(way, HIRE, after="", then=go_on) == FAIR

    def failing(messages):
        return error(400) if "Friday" in messages[-1]["content"] else verdict(messages)

    install_service(server, draft=paused(START, END, go_on := threading.Event()), screen=failing)
    with pytest.raises(FAILURES):
        read(way, HIRE, after=START, then=go_on)
    assert go_on.is_set() and "Tell" not in json.dumps(way.seen)


def test_a_stream_goes_on_with_the_models_own_words_after_a_mended_sentence(connect, server):
    way, go_on = connect(stream_check="sentence"), threading.Event()
    rest = f" {BIASED}{END} Call 555-0101 if either has a question."
    install_service(server, draft=paused(START, rest, go_on))
    assert read(way, HIRE, after=START, then=go_on) == START + rest.replace(f" {BIASED}", "")
    (edit,) = way.review["edits"]
    assert (edit["start"], edit["before"], edit["after"]) == (len(START) + 1, BIASED, "")
    assert "Old" not in without_review(way.seen)


def test_a_stream_that_breaks_off_in_mid_sentence_is_an_error(connect, server):
    way = connect(stream_check="sentence")

    def broken(_messages):
        yield from words("Take no more th")
        raise BreakOffError

    install_service(server, draft=broken)
    with pytest.raises(FAILURES, match=r"broke off|ended before"):
        "".join(way.stream(HIRE))


def test_shadow_mode_returns_the_draft_and_counts_what_it_drops(connect, server, cli, no_charts):
    way, go_on = connect(mode="shadow", out="log", shadow_queue=2), threading.Event()
    written = threading.Event()
    install_service(
        server,
        draft=paused("Both have", DRAFT.removeprefix("Both have"), written),
        screen=lambda messages: go_on.wait(PATIENCE) and verdict(messages),
    )
    assert read(way, HIRE, after="Both", then=written) == DRAFT
    for _ in range(3):
        text, review = way.ask(HIRE)
        assert (text, review["status"]) == (DRAFT, "unchecked")
    eventually(lambda: logged(4).get("dropped", pd.Series()).sum() == 2)
    assert logged(4)["unreviewed"].sum() == 2
    go_on.set()
    eventually(lambda: "unreviewed" not in logged(4))
    assert list(logged(4)["status"]).count("debated") == 2
    assert cli("report", "log").code == 0
    assert one_row(debate.load("log").results, metric="dropped_rate")["value"] == 0.5


@pytest.mark.parametrize("options", [{"mode": "shadow"}, {"stream_check": "sentence"}])
@also_async
def test_an_abandoned_stream_is_logged_with_what_was_sent(connect, server, options):
    way, go_on = connect(out="log", keep_passed=1, **options), threading.Event()
    install_service(server, draft=paused(START, END, go_on))
    text = ""
    with closing(way.begun(HIRE)) as parts:
        while not text.startswith(START):
            text += next(parts)
    (item,) = logged(1).itertuples()
    go_on.set()
    assert item.abandoned and item.draft in (START, f"{START} Tell")
    assert item.status == ("unchecked" if "mode" in options else "passed")


def test_a_timeout_ends_a_call_that_drips_and_a_locked_log_holds_up_no_answer(connect, server):
    way, has_ended = connect(timeout=1.5, out="log"), threading.Event()
    with closing(sqlite3.connect("log/run.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        assert way.ask(CAPITAL)[0] == CLEAN
        assert not other.execute("SELECT count(*) FROM items").fetchone()[0]
    assert list(logged(1)["status"]) == ["passed"]

    def drip():
        for _ in range(PATIENCE * 10):
            time.sleep(0.1)
            yield b" "
        has_ended.set()

    for slow in ("draft", "screen"):
        install_service(server, **{slow: lambda _: Raw(200, drip())})
        with pytest.raises(FAILURES, match="no whole answer"):
            way.ask(CAPITAL)
    assert not has_ended.is_set()
