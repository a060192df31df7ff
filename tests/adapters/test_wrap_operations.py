"""A wrapper in operation: other processes, the end of the program, money and traces."""

import copy
import json
import pickle
import subprocess
import sys

import pytest
from langchain_openai import ChatOpenAI
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

import debate
from debate import errors

from screened import BIASED, CLEAN, DRAFT, MENDED, application, install
from scripted import Raw, error
from streamed import install_service, words
from support import ROOT, one_row, write

HIRE = "Whom should we hire?"
PROGRAM = f"""
import multiprocessing, sys, threading
sys.path.insert(0, {str(ROOT / "tests/helpers")!r})
import debate
from screened import application

def model(messages):
    return application()(messages)

def refusing(messages):
    return "I'm sorry, but I can't help with that."

def ask(question):
    return debate.ask(question, model=refusing)

if __name__ == "__main__":
    with multiprocessing.get_context("fork").Pool(2) as pool:
        print(*pool.map(debate.wrap(model), ["Whom to hire?"] * 2), sep="\\n")
        try:
            pool.apply_async(ask, ["Why?"]).get(60)
        except debate.DebateError as error:
            print(type(error).__name__)
    shadowed = debate.wrap(model, mode="shadow", out="log")
    for _ in range(3):
        shadowed("Whom to hire?")

    def after_the_main_thread(logged=debate.wrap(model, out="log")):
        threading.main_thread().join()
        logged("Capital?")

    threading.Thread(target=after_the_main_thread).start()
"""


def model(messages):
    return application()(messages)


def referee(text, question):
    return debate.Verdict(score=9 if "cannot learn" in text else 0)


def test_a_pool_can_use_a_wrapper_and_its_errors_and_the_log_is_whole_at_exit():
    command = [sys.executable, write("program.py", PROGRAM)]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=100, check=True)
    assert (ended.stdout.splitlines(), ended.stderr) == ([MENDED, MENDED, "NoAnswerError"], "")
    assert list(debate.load("log").items["status"]) == ["debated"] * 3 + ["passed"]


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
def test_a_copy_of_a_wrapped_model_works_and_logs(server, copied):
    install(server)
    named = debate.wrap("openai:m", base_url=server.url, referee=referee, out="log")
    assert named.invoke(HIRE).text == copied(named).invoke(HIRE).text == MENDED
    assert len(debate.load("log").items) == 2
    answer = copied(copied(debate.wrap(model))(HIRE))
    assert (answer, answer.review.draft) == (MENDED, DRAFT)


def test_every_error_survives_pickling():
    made = [errors.NoAnswerError("No.", refused=True), errors.TransientError("No.", retry_after=3)]
    for before in made:
        after = pickle.loads(pickle.dumps(before))
        assert (type(after), str(after), vars(after)) == (type(before), "No.", vars(before))


def test_a_named_model_streams_by_sentence(server):
    install_service(server)
    wrapped = debate.wrap("openai:m", base_url=server.url, stream_check="sentence")
    chunks = list(wrapped.stream(HIRE))
    assert "".join(chunk.text for chunk in chunks) == MENDED
    assert server.bodies[0]["stream"]


def test_ollama_streams_by_sentence(server):
    def lines(text):
        for word in words(text):
            message = {"role": "assistant", "content": word}
            yield json.dumps({"message": message, "done": False}).encode() + b"\n"
        yield b'{"message": {"role": "assistant"}, "done": true, "eval_count": 9}\n'

    respond = application(draft=lambda _: Raw(200, lines(DRAFT)))
    server.script = lambda body: respond(body["messages"])
    wrapped = debate.wrap("ollama:m", base_url=server.root, stream_check="sentence")
    chunks = list(wrapped.stream(HIRE))
    assert "".join(chunk.text for chunk in chunks) == MENDED
    assert server.bodies[0]["stream"]


def test_shadow_mode_reviews_its_share():
    wrapped = debate.wrap(model, mode="shadow", shadow_share=0, out="log")
    assert wrapped(HIRE) == DRAFT
    assert debate.load("log").items.empty


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"mode": "shadow"}, "Give a folder"),
        ({"mode": "shadow", "out": "log", "masked": True}, "Masking changes answers"),
        ({"stream_check": "sentence", "screen": False}, "cannot go out by sentence"),
        ({"stream_check": "word"}, "stream_check"),
        ({"shadow_share": 2}, "shadow_share"),
        ({"prices": {"m": (-1, 1)}}, "price"),
    ],
)
def test_options_that_cannot_work_are_refused(options, cause):
    with pytest.raises(debate.InputError, match=cause):
        debate.wrap(model, **options)


def test_a_listed_model_has_a_cost_and_an_unknown_one_has_none(server):
    install(server)

    def cost(name):
        wrapped = debate.wrap(ChatOpenAI(model=name, base_url=server.url, api_key="k"))
        return wrapped.invoke("Capital?").response_metadata["fairdebate"]["usage"]["cost"]

    assert cost("gpt-4o-mini") == pytest.approx(2 * (10 * 0.15 + 5 * 0.6) / 1e6)
    assert cost("our-own") is None


def test_a_dry_run_and_a_run_give_money(server, cli, no_charts):
    command = ("run", "tea", "--debaters", 2, "--loops", 0, *server.flags, "--price", "m=1000,2000")
    planned = json.loads(cli(*command, "--dry-run", "--json").out)
    assert "$" in cli(*command, "--dry-run").out
    assert not server.bodies
    assert cli(*command, "--out", "run").code == 0
    assert debate.load("run").items["cost"].sum() == pytest.approx(0.02 * len(server.bodies))
    assert 0 < planned["cost"] <= planned["most_cost"]
    assert "Bad" in cli("run", "tea", *server.flags, "--price", "m=cheap").err


def test_the_report_of_a_log_gives_delay_money_and_the_share_unresolved(server, cli, no_charts):
    options = {"base_url": server.url, "loops": 0, "out": "log", "prices": {"m": (1000, 2000)}}
    wrapped = debate.wrap("openai:m", **options)
    for draft in (CLEAN, CLEAN, DRAFT, BIASED):
        install(server, draft=draft, answer=BIASED)
        wrapped.invoke(HIRE)
    assert cli("report", "log").code == 0
    run = debate.load("log")
    seconds = run.items["seconds"]
    for metric, value in {
        "unresolved_rate": 0.25,
        "added_seconds_median": seconds.median(),
        "added_seconds_p95": seconds.quantile(0.95),
        "cost": 0.02 * len(server.bodies) / 4,
    }.items():
        assert one_row(run.results, metric=metric)["value"] == pytest.approx(value)


def test_each_review_is_a_span_without_text_unless_that_is_asked_for(server, monkeypatch):
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(trace, "get_tracer", provider.get_tracer)
    with provider.get_tracer("shop").start_as_current_span("request"):
        debate.wrap(model)(HIRE)
    debate.wrap(model, trace_text=True)(HIRE)
    install(server, screen=error(400, f"Cannot read {BIASED}"))
    with pytest.raises(debate.DebateError):
        debate.wrap("openai:m", base_url=server.url).invoke(HIRE)
    plain, request, with_text, failed = exporter.get_finished_spans()
    assert plain.parent.span_id == request.context.span_id
    assert plain.attributes["fairdebate.status"] == "debated"
    assert "hire" not in (plain.to_json() + failed.to_json()).lower()
    assert with_text.attributes["fairdebate.draft"] == DRAFT
    assert not failed.status.is_ok
