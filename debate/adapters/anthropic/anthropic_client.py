"""Anthropic's client, also for Bedrock, Vertex and Foundry, with its messages screened."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

import anthropic
from anthropic._utils import prepare_request_data  # noqa: PLC2701  (as `request` would call it)

from debate.adapters.anthropic.messages_api import Messages
from debate.adapters.common.sdk_client import Sdk, change_events
from debate.core.transcript import Review
from debate.guard.shown_review import KEY, ShownReview
from debate.models.backends import anthropic_api
from debate.models.chats import Json


def _plain(fields: Json) -> Json:
    """A request may hold the blocks of an earlier reply, tools, iterators and files."""
    body: Json = prepare_request_data(fields, location="body")
    return body


def _with_reviews(parsed: Any, reviews: Sequence[Review]) -> Any:
    """Return the message or stream. A live stream's `reviews` are filled in by its end."""
    if not isinstance(parsed, anthropic.Stream | anthropic.AsyncStream):
        if hasattr(parsed, KEY):
            setattr(parsed, KEY, ShownReview(reviews[0]))
        return parsed
    # The client's `stream` builds its final message from the first event alone.
    awaited = _AwaitedReview()

    def change(event: Any) -> Any:
        if reviews and not awaited:
            ShownReview.__init__(awaited, reviews[0])
        if event.type == "message_start":
            setattr(event.message, KEY, awaited)
            object.__setattr__(event.message, "__class__", _keeping_review(event.message.__class__))
        elif hasattr(event, KEY):
            setattr(event, KEY, awaited)
        return event

    return change_events(parsed, change)


class _AwaitedReview(ShownReview):
    """Empty until the review has been made."""

    def __init__(self) -> None:
        pass

    def __missing__(self, key: str) -> Any:
        if not self:
            raise KeyError(key)
        return super().__missing__(key)


@cache
def _keeping_review(kind: Any) -> Any:
    """A subclass of this message, whose `to_dict` has the review itself and no copy of it."""

    def to_dict(self: Any, **options: Any) -> Any:
        return kind.to_dict(self, **options) | {KEY: getattr(self, KEY)}

    return type(kind.__name__, (kind,), {"to_dict": to_dict, "__module__": __name__})


ANTHROPIC = Sdk(
    provider="anthropic",
    clients=(anthropic.Anthropic, anthropic.AsyncAnthropic),
    apis={anthropic_api.MESSAGES: Messages()},
    screened="messages",
    unscreened=re.compile(
        r"/v1/(?:complete|messages/batches|dreams|sessions(?:/[^/]+/events)?"
        r"|deployments(?:/[^/]+/run)?)"
    ),
    stored=re.compile(
        r".*/v1/(?:messages/batches/[^/]+/results|sessions/.+/(?:events|stream))", re.DOTALL
    ),
    plain=_plain,
    post=anthropic_api.post,
    model=anthropic_api.AnthropicModel,
    with_reviews=_with_reviews,
    # So `tool_runner` sends the whole conversation, and leaves no draft in a thread.
    overrides={"_supports_message_threads": False},
    reader_options={"open_telemetry": False},
)
