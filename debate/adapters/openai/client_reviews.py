"""Put the whole reviews within reach on what the OpenAI client made of a screened reply."""

from collections.abc import Sequence
from typing import Any

import openai
from openai.types.responses import Response

from debate.adapters.common.sdk_client import change_events
from debate.core.transcript import Review
from debate.guard.shown_review import KEY, ShownReview


class _StreamedResponse(Response):
    """The client's `stream` builds its final response from `to_dict`, which would drop it."""

    def to_dict(self, **options: Any) -> dict[str, object]:
        return super().to_dict(**options) | {KEY: getattr(self, KEY)}


def with_reviews(parsed: Any, reviews: Sequence[Review]) -> Any:
    """Return the reply, event or stream. A stream's `reviews` are filled in by its end."""
    if isinstance(parsed, openai.Stream | openai.AsyncStream):
        change_events(parsed, lambda event: with_reviews(event, reviews))
    elif hasattr(streamed := getattr(parsed, "response", None), KEY):
        setattr(streamed, KEY, ShownReview(reviews[0]))
        if type(streamed) is Response:
            object.__setattr__(streamed, "__class__", _StreamedResponse)
    else:
        for answer in getattr(parsed, "choices", None) or [parsed]:
            if hasattr(answer, KEY):
                setattr(answer, KEY, ShownReview(reviews[getattr(answer, "index", 0)]))
    return parsed
