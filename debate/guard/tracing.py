"""Each review as a span of OpenTelemetry, if its API is installed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from debate.core.transcript import Review

Describe = Callable[[Review, Exception | None, dict[str, Any]], None]
"""Takes a review, the error that the caller gets in its place, and further attributes."""


@cache
def _trace() -> Any:
    try:
        from opentelemetry import trace
    except ImportError:
        return None
    return trace


@contextmanager
def review_span() -> Iterator[Describe]:
    """An error's message may quote the chat, so the span gets only its type."""
    if (trace := _trace()) is None:
        yield lambda *_: None
        return
    with trace.get_tracer("fairdebate").start_as_current_span(
        "fairdebate.review", record_exception=False, set_status_on_exception=False
    ) as span:

        def describe(review: Review, error: Exception | None, more: dict[str, Any]) -> None:
            values = more | {
                "status": review.status,
                "resolved": review.resolved,
                "draft_score": review.draft_verdict and review.draft_verdict.score,
                "answer_score": review.answer_verdict and review.answer_verdict.score,
                **review.usage.model_dump(exclude={"adapted", "seconds"}),
            }
            span.set_attributes({f"fairdebate.{k}": v for k, v in values.items() if v is not None})
            if error:
                span.set_attribute("error.type", type(error).__name__)
                span.set_status(trace.StatusCode.ERROR)

        yield describe
