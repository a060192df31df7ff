"""A plain function from messages to text as a model."""

import inspect
from functools import partial
from typing import Any

from debate.blocking import in_thread
from debate.errors import DebateError, InputError, ItemError, TransientError
from debate.models import chats
from debate.models.contract import ChatFunction, Reply, Request
from debate.models.faults import safe_line


class FunctionModel:
    def __init__(self, function: ChatFunction, *, label: str) -> None:
        self._function = function
        self._label = label

    async def complete(self, request: Request) -> Reply:
        return await self.call(request.messages)

    async def relay(self, body: chats.Json, hear: chats.Hear | None = None) -> chats.Json:
        return chats.completion(await self.call(chats.plain_messages(body)))

    async def call(self, messages: list[dict[str, Any]]) -> Reply:
        try:
            result = await in_thread(partial(self._function, messages))
            text: object = await result if inspect.isawaitable(result) else result
        except DebateError:
            raise
        except Exception as error:
            passing = isinstance(error, ConnectionError | TimeoutError)
            raise (TransientError if passing else ItemError)(
                f"{self._label} raised {type(error).__name__}: {safe_line(error)}"
            ) from error
        if text is not None and not isinstance(text, str):
            raise InputError(f"{self._label} returned a {type(text).__name__}. Return a string.")
        return Reply(text=text or "")
