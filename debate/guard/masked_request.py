"""The masking of one request under `wrap` or `serve`. Without `masked`, it changes nothing."""

import copy
from collections.abc import Callable
from typing import Any, TypeVar

from debate.errors import MentionError
from debate.formats.message_texts import Change, attachments, fixed_choices, in_texts
from debate.guard.reviewer import Guard
from debate.models.middleware.recent import Recent
from debate.text.mentions import unlisted
from debate.text.placeholders import Mask

T = TypeVar("T")
Rewrite = Callable[[Change, T], T]
"""Applies a change to each text of a value."""
_masks = Recent[tuple[str | None, str], Mask]()
"""By server and id, the mask under which each stored response was written."""


class MaskedRequest:
    def __init__(self, guard: Guard, previous: object = None) -> None:
        """`previous` is the id of the stored response that the request goes on from."""
        self._guard, self._server = guard, guard.setup.model.url
        self._is_on = bool(guard.policy.masked)
        self._mask = Mask()
        if self._is_on and previous:
            if (earlier := _masks.get((self._server, str(previous)))) is None:
                raise _refusal(
                    "this process does not know the placeholders of the response before it",
                    "Send the whole conversation as input",
                )
            self._mask = copy.deepcopy(earlier)  # A conversation may branch.

    async def hide(
        self, value: T, rewrite: Rewrite[T] = in_texts, *, parts: Any = None, schemas: Any = None
    ) -> T:
        """Return `value` as the model may see it, or raise a `MentionError`.

        `parts` are its messages, and `schemas` its tools and format.
        """
        if not self._is_on:
            return value
        if kind := next(attachments(parts), None):
            raise _refusal(f"its part of the type {kind} cannot be read", "Send that as text")
        texts: list[str] = []

        def collect(text: str) -> str:
            texts.append(text)
            return text

        rewrite(collect, value)
        new = dict(zip(texts, await self._guard.hidden(self._mask, texts), strict=True))
        if named := unlisted("\n".join(fixed_choices(schemas)), (), self._mask.names):
            raise _refusal(f"its schema has {named[0]!r} as a choice", "Allow any string there")
        return rewrite(new.__getitem__, value)

    def restore(self, value: T, rewrite: Rewrite[T] = in_texts) -> T:
        return rewrite(self._mask.restore, value) if self._is_on else value

    def remember(self, *ids: object) -> None:
        """Keep the placeholders for a request that goes on from the response with these ids."""
        for name in filter(None, ids if self._is_on else ()):
            _masks[self._server, str(name)] = self._mask


def _refusal(cause: str, remedy: str) -> MentionError:
    return MentionError(f"The request cannot be masked: {cause}. {remedy}.")
