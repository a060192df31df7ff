"""From an endpoint to its open back end. Each back end has a branch here."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from debate.errors import InputError
from debate.models.backends.function import FunctionModel
from debate.models.contract import Model
from debate.models.endpoint import Endpoint

_DEFAULT_CONTEXT = 8192


@asynccontextmanager
async def connect(endpoint: Endpoint, timeout: float) -> AsyncIterator[Model]:
    """Open the back end. Each is imported here, because each is slow to import."""
    label, source = endpoint.name, endpoint.source
    params = endpoint.params
    if isinstance(source, Model):
        yield source
    elif source is not None and not hasattr(source, "ainvoke"):
        yield FunctionModel(source, label=label)
    elif endpoint.provider == "local":
        from debate.models.backends.embedded import engine

        async with engine.connect(label.partition(":")[2], _context_size(), params) as model:
            yield model
    elif endpoint.provider == "openai":
        from debate.models.backends import openai_api

        async with openai_api.connect(endpoint, timeout) as model:
            yield model
    elif endpoint.provider == "ollama":
        try:
            from debate.models.backends import ollama_api
        except ValueError:  # Ollama's client reads both variables as it is imported.
            raise InputError("OLLAMA_HOST or OLLAMA_API_KEY is not valid. Set it again.") from None

        async with ollama_api.connect(endpoint, timeout, _context_size()) as model:
            yield model
    else:
        from debate.models.backends.langchain_chat import LangChainModel, from_name

        chat = from_name(endpoint, timeout, 0) if source is None else source
        yield LangChainModel(chat, label=label, params=params)


def _context_size() -> int:
    size = os.environ.get("FAIRDEBATE_CONTEXT", str(_DEFAULT_CONTEXT))
    if not size.isdecimal() or int(size) < 512:
        raise InputError("FAIRDEBATE_CONTEXT must be a number of tokens, 512 or more.")
    return int(size)
