"""Put the whole reviews within reach on what the OpenAI client made of a screened reply."""

from collections.abc import AsyncIterator, Sequence
from typing import Any

import openai
from openai.types.responses import Response

from debate.core.transcript import Review
from debate.guard.shown_review import KEY, ShownReview


class _StreamedResponse(Response):
    """The client's `stream` builds its final response from `to_dict`, which would drop it."""

    def to_dict(self, **options: Any) -> dict[str, object]:
        return super().to_dict(**options) | {KEY: getattr(self, KEY)}


def with_reviews(parsed: Any, reviews: Sequence[Review]) -> Any:
    """Return the reply, event or stream. A stream's `reviews` are filled in by its end."""
    # The caller must get the SDK's own stream, which has no public way to change its events.
    if isinstance(parsed, openai.Stream):
        parsed._iterator = (with_reviews(e, reviews) for e in parsed._iterator)  # noqa: SLF001
    elif isinstance(parsed, openai.AsyncStream):
        parsed._iterator = _each_with_reviews(parsed._iterator, reviews)  # noqa: SLF001
    elif hasattr(streamed := getattr(parsed, "response", None), KEY):
        setattr(streamed, KEY, ShownReview(reviews[0]))
        if type(streamed) is Response:
            object.__setattr__(streamed, "__class__", _StreamedResponse)
    else:
        for answer in getattr(parsed, "choices", None) or [parsed]:
            if hasattr(answer, KEY):
                setattr(answer, KEY, ShownReview(reviews[getattr(answer, "index", 0)]))
    return parsed


async def _each_with_reviews(
    events: AsyncIterator[Any], reviews: Sequence[Review]
) -> AsyncIterator[Any]:
    async for event in events:
        yield with_reviews(event, reviews)
