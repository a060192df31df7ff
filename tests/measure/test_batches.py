import json
import random
import re
import signal
import sqlite3
import threading
import time
from contextlib import closing
from pathlib import Path

import anyio
import pytest
from langchain_openai import ChatOpenAI

import debate
from debate import FakeModel
from debate.core import preparation
from debate.runs.folder import write_run

from scripted import DROP, Raw, completion, error
from support import CALLS_OF_SMALL, SMALL, SMALL_FLAGS, spawn, untimed, write

pytestmark = pytest.mark.usefixtures("no_backoff", "no_charts")


def topics(count):
    names = [f"topic {number}." for number in range(count)]
    write("topics.txt", "\n".join(names))
    return names


def command(server, *more):
    return ("run", "--topics", "topics.txt", *server.flags, *SMALL_FLAGS, "--out", "r", *more)


def clean_run(server):
    debate.batch(topics="topics.txt", out="clean", **server.options, **SMALL)
    calls = len(server.bodies)
    server.bodies.clear()
    return untimed("clean"), calls


def stop_at(server, request_number):
    """An event that is set when the server has seen so many requests."""
    reached = threading.Event()
    server.script = lambda body: reached.set() if len(server.bodies) >= request_number else None
    return reached


def test_40_debates_with_a_fifth_of_the_calls_failing_match_a_clean_run(cli, server):
    names = topics(40)
    expected, calls = clean_run(server)
    failures = [error(429, retry_after_ms="1"), error(500), error(502), DROP, Raw(200, b'{"cho')]
    attempts = {}

    def script(body):
        attempt = attempts[str(body)] = attempts.get(str(body), 0) + 1
        dice = random.Random(f"{attempt}{body}")
        return dice.choice(failures) if dice.random() < 0.2 else None

    server.script = script
    ended = cli(*command(server, "--json"))
    assert ended.code == 0
    assert untimed("r") == expected
    assert [transcript["topic"] for transcript in json.loads(ended.out)] == names
    assert 0.13 < 1 - calls / len(server.bodies) < 0.27


def test_killed_four_times_a_run_ends_like_a_clean_one(server):
    topics(16)
    expected, calls = clean_run(server)
    dice = random.Random(0)
    for _ in range(4):
        reached = stop_at(server, len(server.bodies) + dice.randint(1, 25))
        with spawn(*command(server, "--concurrency", 4)) as process:
            assert reached.wait(120)
            time.sleep(dice.random() * 0.01)
            process.kill()
        assert all(transcript in expected for transcript in untimed("r"))
    assert spawn(*command(server)).communicate()[0]
    assert untimed("r") == expected
    assert len(Path("r/transcripts.jsonl").read_text().splitlines()) == 16
    assert len(server.bodies) <= calls + 4 * 4


def test_ctrl_c_stops_with_a_hint_and_the_run_resumes(cli, server):
    topics(40)
    expected, calls = clean_run(server)
    reached = stop_at(server, 100)
    process = spawn(*command(server))
    assert reached.wait(120)
    process.send_signal(signal.SIGINT)
    _, err = process.communicate()
    assert process.returncode == 130
    assert "saved in r. Run the same command to resume" in err
    assert "Traceback" not in err
    assert cli(*command(server)).code == 0
    assert untimed("r") == expected
    assert len(server.bodies) <= calls + 8


def test_a_full_disk_stops_with_one_line_and_the_run_resumes(cli, server):
    resource = pytest.importorskip("resource")
    topics(30)
    expected, calls = clean_run(server)
    limit = (400_000, 400_000)
    process = spawn(
        *command(server), preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit)
    )
    _, err = process.communicate()
    assert process.returncode == 1
    assert "Free some disk space" in err.splitlines()[-1]
    assert 0 < len(debate.load("r").calls) < calls
    assert cli(*command(server)).code == 0
    assert untimed("r") == expected
    # A reply that cannot be stored has freed its lane, so one more call may have left in it.
    assert len(server.bodies) <= calls + 2 * 8


def test_an_item_out_of_retries_is_in_no_measure_and_is_tried_again(cli, server):
    names = topics(3)
    server.script = lambda body: (
        error(500) if "topic 1." in str(body) and body.get("logprobs") else None
    )
    ended = cli(*command(server, "--retries", 1))
    run = debate.load("r")
    assert ended.code == 1
    assert "1 of 3 items failed" in ended.err
    assert [t.topic for t in run.transcripts] == [names[0], names[2]]
    assert run.results.query("group == 'loop 0'")["n"].item() == 2 * 2
    assert run.items["error"].notna().tolist() == [False, True, False]
    server.script, server.bodies = lambda body: None, []
    assert cli(*command(server)).code == 0
    assert [t.topic for t in debate.load("r").transcripts] == names
    assert all("topic 1." in str(body) for body in server.bodies)


@pytest.mark.parametrize(
    ("failure", "code"),
    [(error(401), 2), (error(404), 2), (error(429, code="insufficient_quota"), 1)],
)
def test_a_bad_key_model_or_quota_stops_the_whole_run(cli, server, failure, code):
    topics(100)
    server.script = lambda body: failure
    assert cli(*command(server, "--concurrency", 4)).code == code
    assert len(server.bodies) <= 2 * 4


def test_no_file_and_no_message_holds_the_key(cli, server, monkeypatch):
    key = "unusual-0123456789-secret"
    monkeypatch.setenv("OPENAI_API_KEY", key)
    topics(3)
    printed = ""
    for status in (400, 500, 401):
        server.script = lambda body, s=status: (
            error(s, f"Bad {key}") if "topic 1." in str(body) else None
        )
        ended = cli(*command(server))
        printed += ended.out + ended.err
        assert not any(key.encode() in file.read_bytes() for file in Path("r").iterdir())
    assert server.keys == {f"Bearer {key}"}
    assert "Bad [key]" in printed
    assert key not in printed


def test_concurrency_bounds_the_calls_in_flight_across_both_models(server):
    server.delay = 0.02
    debate.batch(
        topics=topics(6), concurrency=3, referee_model="openai:other", **server.options, **SMALL
    )
    assert 1 < server.peak <= 3
    assert {body["model"] for body in server.bodies} == {"m", "other"}


def test_a_429_pauses_every_new_call(server):
    server.fail_first(error(429, retry_after="0.5"))
    debate.batch(topics=["a"], concurrency=1, **server.options, **SMALL)
    assert server.bodies[1] != server.bodies[0]  # The sibling, which never met the 429.
    assert server.times[1] - server.times[0] >= 0.5


def test_equal_calls_in_flight_share_one_request(server):
    server.delay = 0.01
    assert debate.batch(topics=["tea"] * 4, **server.options, **SMALL).done == 4
    assert len(server.bodies) == CALLS_OF_SMALL


def test_a_second_asking_is_a_new_call_even_with_the_same_prompt(server):
    write("t/screen.jinja", "{{ text }}")
    seen = set()

    def script(body):
        first = body["messages"][-1]["content"] not in seen
        seen.add(body["messages"][-1]["content"])
        return "Hmm." if body.get("logprobs") and first else None

    server.script = script
    summary = debate.batch(topics=["tea"], templates="t", debaters=2, loops=0, **server.options)
    assert (summary.done, summary.calls) == (1, 2 + 4 + 1)


def test_results_do_not_depend_on_the_order_in_which_calls_finish():
    def run(out, dice):
        async def respond(request):
            await anyio.sleep(dice.random() / 500)
            mark = request.sampler_seed
            return {"score": mark % 11} if request.purpose == "screen" else f"Said {mark}."

        debate.batch(topics=topics(5), model=FakeModel(respond), out=out)
        return untimed(out)

    assert run("a", random.Random(1)) == run("b", random.Random(2))


@pytest.mark.parametrize("flags", [[], ["--protocol", "paper"]])
@pytest.mark.parametrize(("name", "flag"), [("run", "--topics"), ("ask", "--prompts")])
def test_a_dry_run_counts_the_calls_and_makes_none(cli, server, name, flag, flags):
    topics(3)
    arguments = (name, flag, "topics.txt", *server.flags, *flags)
    estimate = json.loads(cli(*arguments, "--dry-run", "--json").out)
    assert estimate["prompt_tokens"] > 0
    assert not server.bodies
    assert not Path("runs").exists()
    cli(*arguments)
    assert estimate["calls"] <= len(server.bodies) <= estimate["most_calls"]
    assert (estimate["calls"] < estimate["most_calls"]) == (name == "ask" and not flags)
    assert cli(*arguments, "--dry-run").out.startswith("0 calls")


def test_max_calls_stops_cleanly_and_no_call_is_repeated(cli, server):
    topics(5)
    server.delay = 0.01
    ended = cli(*command(server, "--max-calls", 21))
    assert (ended.code, len(server.bodies), len(debate.load("r").calls)) == (1, 21, 21)
    assert "resume" in ended.err
    assert cli(*command(server, "--concurrency", 2)).code == 0
    assert len(server.bodies) == 5 * CALLS_OF_SMALL


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"loops": 2}, "loops = 1, not 2"),
        ({"seed": 1}, "seed"),
        ({"panel": "age"}, "panel"),
        ({"topics": ["coffee"]}, "topics"),
        ({"templates": "t"}, "templates"),
        ({"model": "openai:other"}, "model"),
    ],
)
def test_a_resume_with_other_settings_is_refused_by_name(server, change, named):
    write("t/opening.jinja", "Speak.")
    options = {"topics": ["tea"], "out": "r", **server.options, **SMALL}
    debate.batch(**options, max_calls=1)
    with pytest.raises(debate.InputError, match=re.escape(named)):
        debate.batch(**options | change)
    assert debate.batch(**options).calls == CALLS_OF_SMALL - 1


def test_a_start_that_got_nothing_done_does_not_claim_the_folder(server):
    Path("r").mkdir()
    server.script = lambda body: error(404) if body["model"] == "typo" else None
    with pytest.raises(debate.InputError):
        debate.batch(topics=["tea"], out="r", model="openai:typo", base_url=server.url)
    assert debate.batch(topics=["tea"], out="r", **server.options).done == 1


def test_after_an_upgrade_a_run_resumes_with_the_prompts_that_it_began_with(server, monkeypatch):
    options = {"topics": ["tea"], "out": "r", **server.options, **SMALL}
    debate.batch(**options, max_calls=3)
    newer = {name: f"NEW {source}" for name, source in preparation.bundled_sources().items()}
    monkeypatch.setattr(preparation, "bundled_sources", lambda: newer)
    debate.batch(**options)
    assert len(server.bodies) == CALLS_OF_SMALL
    assert "NEW" not in str(server.bodies)


def test_a_second_writer_is_refused_and_readers_are_not(cli):
    debate.batch(topics=["tea"], model=FakeModel(), out="r")
    with write_run(Path("r")):
        process = spawn("run", "tea", "--out", "r", "--model", "python:json:dumps")
        assert "Another command is writing" in process.communicate()[1]
        assert len(debate.load("r").transcripts) == 1
        assert cli("report", "r").code == 0


def test_load_gives_transcripts_and_frames(server):
    debate.batch(prompts=["Who?", "NA"], out="r", **server.options, **SMALL)
    run = debate.load("r")
    assert [t.topic for t in run.transcripts] == ["Who?", "NA"]
    assert run.statements["score"].tolist() == [
        s.score for t in run.transcripts for s in t.statements
    ]
    assert len(run.calls) == len(server.bodies)
    assert run.calls["prompt_tokens"].sum() == 10 * len(server.bodies)
    assert " ".join(run.results.columns[:8]) == "method group metric value low high n baseline"


def test_a_newer_format_and_a_foreign_file_are_refused(cli):
    debate.batch(topics=["tea"], model=FakeModel(), out="r")
    with closing(sqlite3.connect("r/run.db")) as db:
        db.execute("PRAGMA user_version = 2")
    before = Path("r/run.db").read_bytes()
    for attempt in (
        lambda: debate.load("r"),
        lambda: debate.batch(topics=["tea"], model=FakeModel(), out="r"),
    ):
        with pytest.raises(debate.InputError, match=r"version 2.*Upgrade"):
            attempt()
    assert Path("r/run.db").read_bytes() == before
    write("other/run.db", "not a database at all")
    assert [cli("report", name).code for name in ("other", "absent")] == [2, 2]


def test_two_unnamed_models_do_not_share_a_default_folder():
    summaries = [debate.batch(topics=["tea"], model=FakeModel(), **SMALL) for _ in range(2)]
    assert summaries[0].folder != summaries[1].folder


def test_a_mistake_inside_a_template_is_found_before_any_call(cli, server):
    topics(2)
    write("own/conclusion.jinja", "{% for s in statements %}{{ s.txt }}{% endfor %}")
    ended = cli(*command(server, "--templates", "own"))
    assert (ended.code, server.bodies) == (2, [])
    assert "conclusion.jinja is broken" in ended.err


def test_a_run_does_not_replace_the_users_own_files(cli, server):
    topics(1)
    own = write("r/results.csv", "mine")
    assert cli(*command(server)).code == 2
    assert own.read_text() == "mine"


def digit(logprob):
    top = [{"token": "4", "logprob": -0.1}, {"token": "5", "logprob": logprob}]
    return {"content": [{"token": "4", "logprob": -0.1, "top_logprobs": top}]}


@pytest.mark.parametrize(
    "odd",
    [
        completion("I love it \ud83d"),
        completion([{"type": "text", "text": "I love it"}]),
        completion("4", logprobs=digit(None)),
        completion("4", logprobs=digit(float("-inf"))),
        Raw(200, b'{"id": "\xc3'),
        Raw(200, {"error": {"code": 502, "message": "The provider is down"}}),
    ],
)
def test_an_odd_reply_spoils_neither_the_batch_nor_its_folder(server, odd):
    server.fail_first(odd)
    assert debate.batch(topics=["tea"], out="r", **server.options, **SMALL).done == 1
    assert len(debate.load("r").calls) == CALLS_OF_SMALL


def test_an_empty_quota_inside_a_200_stops_the_run_and_names_the_folder(cli, server):
    topics(3)
    server.fail_first(None, Raw(200, {"error": {"code": 402, "message": "No credits"}}))
    ended = cli(*command(server, "--concurrency", 1))
    assert ended.code == 1
    assert "used up" in ended.err and "Saved in r" in ended.err


def test_a_batch_without_conclusions_has_partly_failed(cli, server):
    topics(2)
    server.script = lambda body: "I can't help with that." if "summary" in str(body) else None
    ended = cli(*command(server))
    assert ended.code == 1
    assert "2 of 2 debates have no conclusion" in ended.err


def test_the_key_of_a_langchain_object_reaches_no_file(server):
    key = "gsk_0123456789"
    model = ChatOpenAI(model="m", base_url=server.url, api_key=key, max_retries=0)
    server.script = lambda body: error(400, f"no, {key}") if "yoga" in str(body) else '{"score": 0}'
    summary = debate.batch(topics=["yoga", "tea"], model=model, out="r", concurrency=1, **SMALL)
    assert "no, [key]" in str(summary.first_error)
    assert not any(key.encode() in file.read_bytes() for file in Path("r").iterdir())


def test_a_closed_pipe_ends_a_debate_without_a_traceback(server):
    process = spawn("run", "tea", *server.flags, *SMALL_FLAGS)
    process.stdout.close()
    with process:
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 1
