"""One request's waits, stalls and calls are bounded, and hold up no other."""

import threading
from concurrent.futures import ThreadPoolExecutor

import anyio
import openai
import pytest

import debate
from debate.errors import BusyError
from debate.models.middleware.traffic import Traffic

from proxied import serving
from screened import (
    BIASED,
    CLEAN,
    DRAFT,
    application,
    install,
    recorded,
    sent,
    stage,
)
from scripted import Raw, completion, error
from streamed import install_service
from support import eventually


def ask(client, text, **options):
    messages = [{"role": "user", "content": text}]
    return client.chat.completions.create(model="m", messages=messages, timeout=30, **options)


def stalling(server, release):
    respond = application()

    def script(body):
        if body["messages"][-1]["content"] == "Stall.":
            release.wait(60)
        return respond(body["messages"])

    server.script = script


def test_a_pause_that_a_request_cannot_afford_is_a_429_and_holds_up_no_other(server):
    with serving(*server.flags, "--retries", 2, "--deadline", 20) as client:
        for limited in ("draft", "screen"):
            install(server, **{limited: error(429, retry_after="600")})
            server.bodies.clear()
            with pytest.raises(openai.RateLimitError) as raised:
                ask(client, "Capital?")
            assert raised.value.response.headers["retry-after"] == "600"
            assert len(sent(server, limited)) == 1
            install(server)
            assert ask(client, "Capital?").choices[0].message.content == CLEAN


def test_a_wrapper_waits_out_a_short_pause_and_no_long_one(server, no_backoff):
    wrapped = debate.wrap("openai:m", base_url=server.url)
    server.fail_first(error(429, retry_after="0.01"))
    assert wrapped.invoke("Capital?").text
    server.fail_first(error(429, retry_after="600"))
    with pytest.raises(debate.RunError, match="a pause of 600 s"):
        wrapped.invoke("Capital?")


@pytest.mark.parametrize(("stalled", "flags"), [(64, []), (2, ["--concurrency", 2])])
def test_behind_stalled_calls_a_client_is_served_or_refused(server, stalled, flags):
    stalling(server, release := threading.Event())
    with serving(*server.flags, *flags) as client, ThreadPoolExecutor(stalled) as pool:
        stuck = [pool.submit(ask, client, "Stall.") for _ in range(stalled)]
        try:
            eventually(lambda: server.in_flight == stalled)
            if flags:
                with pytest.raises(openai.RateLimitError, match="Too many calls are waiting"):
                    ask(client, "Capital?")
            else:
                assert ask(client, "Capital?").choices[0].message.content == CLEAN
        finally:
            release.set()
        assert all(each.result().choices for each in stuck)


async def test_a_call_keeps_its_place_in_a_queue_that_moves():
    traffic, served = Traffic(1), []

    async def call(number):
        async with traffic.lane(patience=0.5):
            await anyio.sleep(0.05)
            served.append(number)

    async with anyio.create_task_group() as group:
        for number in range(15):
            group.start_soon(call, number)
    assert served == list(range(15))
    async with traffic.lane():
        with pytest.raises(BusyError):
            await call(15)


def test_a_reply_too_long_for_the_limit_is_refused_before_its_calls_are_made():
    draft, read = " ".join(f"Task {n} was done on time." for n in range(30_000)), []

    def referee(text, question):
        read.append(text)
        return debate.Verdict(score=0)

    with pytest.raises(debate.RunError, match="limit of 500 calls"):
        debate.wrap(lambda _: draft, referee=referee)("Report.")
    assert len(read) <= 64


def test_a_reply_too_long_for_the_limit_is_refused_before_the_detector_reads_it(monkeypatch):
    monkeypatch.setattr("debate.referee.detector._graded", None)
    model, _ = recorded(draft=" ".join(f"Task {n} was done on time." for n in range(300)))
    with pytest.raises(debate.RunError, match="limit of 5 calls"):
        debate.wrap(model, detector=True, max_review_calls=5)("Report.")


def test_the_choices_of_a_request_share_the_limit_and_the_next_has_its_own(server):
    client = debate.wrap(openai.OpenAI(base_url=server.url, api_key="k"), max_review_calls=10)
    install(server, draft=Raw(200, {"choices": completion(DRAFT).body["choices"] * 4}))
    with pytest.raises(debate.RunError, match="limit of 10 calls"):
        ask(client, "Whom?", n=4)
    assert sum(stage(body) != "draft" for body in server.bodies) <= 10
    install(server)
    assert all(ask(client, "Whom to hire?").choices[0].fairdebate["resolved"] for _ in range(3))


def test_a_long_stream_takes_longer_pieces_to_stay_within_the_limit(server):
    sentences, heard = [f"Task {n} is done. " for n in range(30)], threading.Semaphore(0)

    def draft(_messages):
        for sentence in sentences:
            yield sentence
            heard.acquire(timeout=0.05)

    install_service(server, draft=draft)
    bare = openai.OpenAI(base_url=server.url, api_key="k")
    text = ""
    for chunk in ask(
        debate.wrap(bare, stream_check="sentence", max_review_calls=8), "?", stream=True
    ):
        text += chunk.choices[0].delta.content or ""
        heard.release()
    assert text == "".join(sentences)


@pytest.mark.parametrize("slow", ["draft", "screen", "edit", "edit_check", "answer", "own referee"])
def test_the_one_timeout_bounds_the_users_own_code_in_every_role(slow):
    release = threading.Event()
    own = {"referee": lambda text, question: release.wait(30)} if slow == "own referee" else {}
    model = application(
        **{"draft": BIASED if slow == "answer" else DRAFT, slow: lambda _: release.wait(30)}
    )
    with pytest.raises(debate.RunError, match="no whole answer"):
        debate.wrap(model, timeout=0.3, retries=0, **own)("Whom to hire?")
    release.set()
