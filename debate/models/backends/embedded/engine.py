"""The embedded engine: llama.cpp's server on a thread of this process."""

import os
import secrets
import threading
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from functools import cache
from pathlib import Path
from typing import Any

import openai
import xllamacpp
from anyio import to_thread

from debate.errors import InputError
from debate.models import chats, chunks
from debate.models.backends.embedded.weights import locate
from debate.models.backends.openai_api import OpenAIModel, http_client
from debate.models.contract import Model, Reply, Request

# llama.cpp's own defaults drop every unlikely answer, which would skew a survey.
_SAMPLING = {"top_k": 40, "min_p": 0, "chat_template_kwargs": {"enable_thinking": False}}
_MAX_THREADS = 512
_starting = threading.Lock()


class Engine:
    """One loaded model. It is shared by every run, and ends with the process."""

    def __init__(self, file: Path, context: int, slots: int = 1) -> None:
        self.key = secrets.token_urlsafe()
        params = xllamacpp.CommonParams()
        params.model.path = str(file)
        params.hostnames = ["127.0.0.1"]
        params.port = 0
        params.api_keys = [self.key]
        params.ui = False
        params.n_ctx = context * slots
        # One is fastest: a prefix is reused only inside a slot.
        params.n_parallel = slots
        params.cache_ram_mib = 2048
        params.verbosity = -1
        params.cpuparams.n_threads = params.cpuparams_batch.n_threads = _threads()
        try:
            self._server = xllamacpp.Server(params)
        except RuntimeError as error:
            raise InputError(
                f"{file} could not be loaded. Check that it is a whole GGUF file of a chat "
                "model, and that it fits in memory."
            ) from error
        self.url: str = self._server.listening_address


def _threads() -> int:
    """-1 leaves it to llama.cpp, which takes every core.

    Its threads spin. Passive waiting is faster on a busy machine, but slower on an idle one.
    """
    if (threads := os.environ.get("FAIRDEBATE_THREADS")) is None:
        return -1
    if not threads.isdecimal() or not 1 <= int(threads) <= _MAX_THREADS:
        raise InputError(f"FAIRDEBATE_THREADS must be a number from 1 to {_MAX_THREADS}.")
    return int(threads)


@cache
def _engine(file: Path, context: int) -> Engine:
    return Engine(file, context)


def start(name: str, context: int) -> Engine:
    file = locate(name).absolute()  # Not resolved: the parts of a file are found by their names.
    with _starting:
        return _engine(file, context)


class _LocalModel:
    def __init__(self, server: OpenAIModel, switches: str) -> None:
        self._server = server
        self._switches = switches

    async def complete(self, request: Request) -> Reply:
        turns = {
            "system": self._switches + _inert(request.system),
            "prompt": _inert(request.prompt),
        }
        return await self._server.complete(request.model_copy(update=turns))

    async def relay(self, body: chats.Json, hear: chats.Hear | None = None) -> chats.Json:
        messages = [
            m | {"role": chats.role_of(m), "content": _inert(chats.text_in(m.get("content")))}
            for m in body["messages"]
        ]
        # The override would also drop the part of the template that lists the tools.
        if self._switches and not body.get("tools"):
            system = messages.pop(0)["content"] if messages[0]["role"] == "system" else ""
            messages.insert(0, {"role": "system", "content": self._switches + system})
        body = {"top_p": 1} | body | {"messages": messages}
        completion = await self._server.relay(body, hear and _tidying(hear))
        for message in (choice["message"] for choice in completion["choices"]):
            # A line break is left over from the template's empty thought.
            message["content"] = message.get("content") and message["content"].removeprefix("\n")
        return completion | {"model": None}  # The server's name for it is a path on this machine.


def _tidying(hear: chats.Hear) -> chats.Hear:
    """Do to a stream's chunks what `relay` does to the completion."""
    begun: set[int] = set()

    def tidied(event: chats.Json) -> None:
        choices = []
        for choice in chunks.choices_of(event):
            if (text := choice["delta"].get("content")) and choice["index"] not in begun:
                begun.add(choice["index"])
                choice = choice | {"delta": choice["delta"] | {"content": text.removeprefix("\n")}}
            choices.append(choice)
        hear(event | {"model": None, "choices": choices})

    return tidied


def _inert(text: str) -> str:
    """llama.cpp would read `<|im_end|>` inside a message as the end of the turn."""
    return text.replace("<|", "<\N{ZERO WIDTH SPACE}|")


@asynccontextmanager
async def connect(name: str, context: int, params: Mapping[str, Any]) -> AsyncIterator[Model]:
    engine = await to_thread.run_sync(start, name, context, abandon_on_cancel=True)
    async with client_of(engine, name, params) as model:
        yield model


@asynccontextmanager
async def client_of(
    engine: Engine, name: str, params: Mapping[str, Any] | None = None
) -> AsyncIterator[_LocalModel]:
    # A proxy from the environment must not see loopback traffic, and a slow machine is no fault.
    http = http_client(trust_env=False)
    async with openai.AsyncOpenAI(
        base_url=f"{engine.url}/v1",
        api_key=engine.key,
        max_retries=0,
        timeout=None,
        http_client=http,
    ) as client:
        about = await http.get(f"{engine.url}/props", headers=client.auth_headers)
        # SmolLM3 otherwise thinks first and writes today's date into every prompt.
        dated = "/system_override" in about.json().get("chat_template", "")
        server = OpenAIModel(
            client, "local", label=f"local:{name}", params={**_SAMPLING, **(params or {})}
        )
        yield _LocalModel(server, "/no_think/system_override" if dated else "")
