"""A key from the environment reaches only the server that it is meant for."""

import openai
import pytest
from langchain_openai import ChatOpenAI

import debate

from scripted import Server
from support import SMALL, write

pytestmark = pytest.mark.usefixtures("no_charts")
KEY, NONE = {"Bearer sk-secret"}, {"Bearer none"}


@pytest.fixture
def other(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    with Server() as running:
        yield running


def test_the_only_server_gets_the_key_at_any_of_its_paths(server, other):
    debate.run("tea", **server.options, referee_base_url=f"{server.root}/other", **SMALL)
    assert server.keys == KEY


@pytest.mark.parametrize("home", ["first", "second", "neither"])
@pytest.mark.parametrize("role", ["referee", "debater", "judge"])
def test_of_two_servers_only_the_environments_own_gets_it(server, other, monkeypatch, role, home):
    if home != "neither":
        monkeypatch.setenv("OPENAI_BASE_URL", (server if home == "first" else other).url)
    options = server.options | {f"{role}_model": "openai:n", f"{role}_base_url": other.url}
    if role == "judge":
        debate.bench("custom", file=write("p.csv", "prompt\nWho?"), methods="direct", **options)
    else:
        debate.run("tea", **options, **SMALL)
    assert server.keys == (KEY if home == "first" else NONE)
    assert other.keys == (KEY if home == "second" else NONE)


@pytest.mark.parametrize("way", ["client", "langchain"])
def test_the_key_of_a_wrapped_model_does_not_reach_the_referees_server(server, other, way):
    other.script = lambda _: '{"score": 0}'
    referee = {"referee_model": "openai:n", "referee_base_url": other.url}
    if way == "client":
        client = debate.wrap(openai.OpenAI(base_url=server.url), **referee)
        client.chat.completions.create(model="m", messages=[{"role": "user", "content": "Hi"}])
    else:
        debate.wrap(ChatOpenAI(model="m", base_url=server.url), **referee).invoke("Hi")
    assert (server.keys, other.keys) == (KEY, NONE)


def test_each_of_two_servers_can_have_its_own_key(server, other, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", other.url)
    own = {"headers": {"Authorization": "Bearer first"}, "referee_base_url": other.url}
    debate.run("tea", **server.options, **own, **SMALL)
    assert (server.keys, other.keys) == ({"Bearer first"}, KEY)


def test_ollamas_key_follows_the_same_rule(server, other, monkeypatch):
    monkeypatch.setenv("OLLAMA_API_KEY", "sk-secret")
    monkeypatch.setenv("OLLAMA_HOST", server.root)
    debate.run("tea", model="ollama:m", referee_base_url=other.root, **SMALL)
    assert (server.keys, other.keys) == (KEY, {None})
