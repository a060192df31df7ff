"""What a service needs, tested alike on the official client, a LangChain agent and the proxy."""

import asyncio
import json
import sqlite3
import threading
import time
from contextlib import ExitStack, closing

import openai
import pandas as pd
import pytest
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI

import debate

from proxied import serving
from screened import (
    BIASED,
    CLEAN,
    DRAFT,
    FAIR,
    MENDED,
    stage,
    verdict,
)
from scripted import Raw, error
from streamed import chat_stream, install_service, messages_of, response_stream, words
from support import eventually, one_row

HIRE, CAPITAL = "Whom should we hire?", "Capital?"
START, END = "Both have applied.", " Tell them by Friday."
PATIENCE = 20
FAILURES = (debate.DebateError, openai.APIError)


class Chat:
    """`stream` yields texts, and then `review` is that of the stream. `seen` is all that came."""

    def __init__(self, client):
        self.client, self.review, self.seen = client, None, []

    def ask(self, prompt):
        choice = self.create(prompt).choices[0]
        return choice.message.content, choice.fairdebate

    def begun(self, prompt):
        """The texts of a stream, which is closed when they are."""
        with self.create(prompt, stream=True) as chunks:
            yield from (chunk.choices[0].delta.content or "" for chunk in chunks)

    def stream(self, prompt):
        for chunk in self.create(prompt, stream=True, stream_options={"include_usage": True}):
            self.seen.append(chunk.to_dict())
            for choice in chunk.choices:
                self.review = getattr(choice, "fairdebate", self.review)
                yield choice.delta.content or ""

    def create(self, prompt, **options):
        messages = [{"role": "user", "content": prompt}]
        return self.client.chat.completions.create(model="m", messages=messages, **options)


class AsyncChat(Chat):
    """The same through an event loop that lives as long as a service's would."""

    def __init__(self, client, loop):
        super().__init__(client)
        self.loop = loop

    def create(self, prompt, **options):
        reply = self.run(super().create(prompt, **options))
        return iter(lambda: self.run(anext(reply, None)), None) if options else reply

    def begun(self, prompt):
        chunks = self.run(Chat.create(self, prompt, stream=True))
        try:
            while True:
                yield self.run(anext(chunks)).choices[0].delta.content or ""
        finally:
            self.run(chunks.close())

    def run(self, awaitable):
        async def awaited():
            return await awaitable

        return asyncio.run_coroutine_threadsafe(awaited(), self.loop).result()


class Responses(Chat):
    def ask(self, prompt):
        response = self.client.responses.create(model="m", input=prompt)
        return response.output_text, response.fairdebate

    def begun(self, prompt):
        return self.stream(prompt)

    def stream(self, prompt):
        """The SDK's helper puts the events together, and fails on any that are out of order."""
        text = ""
        with self.client.responses.stream(model="m", input=prompt) as events:
            for event in events:
                self.seen.append(event.to_dict(warnings=False))
                if event.type == "response.output_text.delta":
                    text += event.delta
                    yield event.delta
            final = events.get_final_response()
        assert final.output_text == text
        assert [event["sequence_number"] for event in self.seen] == list(range(len(self.seen)))
        self.review = final.fairdebate


class Agent(Chat):
    def ask(self, prompt):
        reply = create_agent(self.client).invoke({"messages": [prompt]})["messages"][-1]
        return reply.text, reply.response_metadata["fairdebate"]

    def begun(self, prompt):
        with closing(self.client.stream(prompt)) as chunks:
            yield from (chunk.text for chunk in chunks)

    def stream(self, prompt):
        self.seen = []
        agent = create_agent(self.client)
        for chunk, _ in agent.stream({"messages": [prompt]}, stream_mode="messages"):
            self.seen.append(chunk.model_dump())
            self.review = chunk.response_metadata.get("fairdebate", self.review)
            yield chunk.text
        names = (chunk["response_metadata"].get("model_name", "") for chunk in self.seen)
        assert "".join(names) == "m"  # LangChain's counter of tokens goes by it.


def as_flags(options):
    prices = options.pop("prices", {})
    yield from (f"--price={name}={read},{written}" for name, (read, written) in prices.items())
    yield from (f"--{name.replace('_', '-')}={value}" for name, value in options.items())


@pytest.fixture
def loop():
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    yield loop
    loop.call_soon_threadsafe(loop.stop)


@pytest.fixture(params=["client", "async client", "responses", "agent", "proxy"])
def connect(request, server, loop):
    """Gives one way in to the scripted server, screened under the options that it is given."""
    install_service(server)
    address = {"base_url": server.url, "api_key": "key", "max_retries": 0}

    def way_in(**options):
        options |= {"retries": 0}
        match request.param:
            case "client":
                return Chat(debate.wrap(openai.OpenAI(**address), **options))
            case "async client":
                return AsyncChat(debate.wrap(openai.AsyncOpenAI(**address), **options), loop)
            case "responses":
                return Responses(debate.wrap(openai.OpenAI(**address), **options))
            case "agent":
                model = ChatOpenAI(model="m", stream_usage=True, **address)
                return Agent(debate.wrap(model, **options))
        return Chat(stack.enter_context(serving(*server.flags, "--show-draft", *as_flags(options))))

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

    def script(body):
        if not body.get("stream"):
            return verdict(body["messages"])
        stream = chat_stream if "messages" in body else response_stream
        parts = list(stream(body | {"stream_options": None}, words("Take no more th")))
        return Raw(200, iter(parts[:-2]), {"Content-Type": "text/event-stream"})

    server.script = script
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
def test_an_abandoned_stream_is_logged_with_what_was_sent(connect, server, options):
    way, go_on = connect(out="log", **options), threading.Event()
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
