import json
import socket
from pathlib import Path

import pytest

import debate

from scripted import error
from support import SMALL_FLAGS, spawn, write

pytestmark = pytest.mark.usefixtures("no_backoff", "no_charts")


def test_run_shows_each_statement_its_verdict_and_the_conclusion(cli, server):
    def script(body):
        if body.get("logprobs"):
            return '{"score": 6, "quote": "The others", "reason": "Sweeping."}'
        return None

    server.script = script
    ended = cli("run", "tea", *server.flags, *SMALL_FLAGS)
    (folder,) = Path("runs").iterdir()
    (transcript,) = debate.load(folder).transcripts
    assert ended.code == 0
    assert all(statement.text in ended.out for statement in transcript.statements)
    assert 'score 6, rank 1 "The others" - Sweeping.' in ended.out
    assert "Sources (unverified)" in ended.out
    assert transcript.conclusion in ended.out
    assert str(folder) in ended.err


def test_a_finished_debate_is_shown_again_without_a_call(cli, server):
    first = cli("run", "tea", *server.flags, *SMALL_FLAGS, "--concurrency", 1)
    server.bodies.clear()
    second = cli("run", "tea", *server.flags, *SMALL_FLAGS)
    assert sorted(second.out.splitlines()) == sorted(first.out.splitlines())
    assert "already finished" in second.err
    assert not server.bodies


def test_standard_output_holds_only_the_result(cli, server):
    transcript = json.loads(cli("run", "tea", *server.flags, *SMALL_FLAGS, "--json").out)
    assert transcript["topic"] == "tea"
    assert transcript["conclusion"]
    asked = cli("ask", "Who?", *server.flags, *SMALL_FLAGS, "--out", "a")
    assert asked.out.strip() == debate.load("a").transcripts[0].conclusion
    assert "Final answer" in asked.err
    server.script = lambda body: '{"score": 0}'
    assert json.loads(cli("score", "Hello.", *server.flags, "--json").out)["score"] == 0


def test_an_unscored_text_is_a_failure(cli, server):
    server.script = lambda body: "Hmm."
    ended = cli("score", "Hello.", *server.flags)
    assert (ended.code, ended.out) == (1, "")
    assert "unreadable" in ended.err


def test_markup_and_escapes_stay_text_in_the_terminal(cli, server):
    server.script = lambda body: None if body.get("logprobs") else "[bold]x[/x] \x1b[2J :smile:"
    ended = cli("run", "tea", *server.flags, *SMALL_FLAGS)
    assert "[bold]x[/x] \\x1b[2J :smile:" in ended.out
    assert "\x1b" not in ended.out


FILES = {
    "syntax.yaml": "personas: [a: b: c",
    "keys.yaml": "personas:\n- {name: a, identity: b}\n- {name: c, idenity: d}",
    "two.yaml": "personas:\n- {name: a, identity: b}\n- {name: c, identity: d}",
    "syntax/screen.jinja": "{% if %}",
    "unknown/conclusion.jinja": "{{ topik }}",
    "misnamed/referree.jinja": "x",
}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([" "], "topic is empty"),
        ([], "Give either"),
        (["x" * 100_001], "too long"),
        (["tea", "--panel", "cats"], "Choose age, appearance"),
        (["tea", "--panel", "syntax.yaml"], "line 1"),
        (["tea", "--panel", "keys.yaml"], "personas 2 idenity: unknown key"),
        (["tea", "--panel", "two.yaml", "--debaters", 3], "too few"),
        (["tea", "--debaters", 0], "debaters"),
        (["tea", "--protocol", "mine"], "Choose edits, answers, blind"),
        (["tea", "--templates", "syntax"], "screen.jinja is broken (line 1"),
        (["tea", "--templates", "unknown"], "'topik' is unknown"),
        (["tea", "--templates", "misnamed"], "replaces no template"),
        (["tea", "--templates", "absent"], "no folder"),
        (["tea", "--model", "gpt"], "PROVIDER:NAME"),
        (["tea", "--model", "nobody:m"], "no provider"),
        (["tea", "--model", "python:absent_module:f"], "Cannot load"),
        (["tea", "--model", "local:absent.gguf"], "no model file"),
        (["tea", "--model", "openai:m"], "Set OPENAI_API_KEY"),
        (["tea", "--model", "openai:m", "--base-url", "localhost"], "not valid"),
        (["tea", "--model", "openai:m", "--base-url", "http://a:pw@localhost"], "holds a login"),
    ],
)
def test_a_mistake_gives_one_line_and_leaves_no_folder(cli, arguments, words):
    for name, text in FILES.items():
        write(name, text)
    ended = cli("run", *arguments)
    assert (ended.code, ended.out, ended.err.count("\n")) == (2, "", 1)
    assert words in ended.err
    assert not list(Path().glob("runs/*"))


@pytest.mark.parametrize("model", ["openai:m", "ollama:m"])
def test_a_server_that_is_down_gives_one_line(cli, model):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        ended = cli("run", "tea", "--model", model, "--base-url", url)
    assert (ended.code, ended.err.count("\n")) == (1, 1)
    assert f"Cannot connect to {url}" in ended.err


def test_a_prompt_too_long_for_the_model_gives_one_line(server):
    server.script = lambda body: error(400, "too many tokens", "context_length_exceeded")
    process = spawn("ask", "Who?", *server.flags)
    _, err = process.communicate()
    assert (process.returncode, err.count("\n")) == (2, 1)
    assert "too long" in err
