"""Each review as a span of OpenTelemetry, by its conventions for GenAI, if its API is installed."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from debate.guard.finished_review import FinishedReview
from debate.runs.redaction import shown_user
from debate.text.conversation import question_in
from debate.text.personal_data import hidden

Describe = Callable[[FinishedReview, str], None]
"""Takes a review and the answer that it led to."""
_NAME = "fairdebate.review"
# Those that the conventions spell otherwise, and those that are no provider.
_PROVIDERS = {
    "azure_openai": "azure.ai.openai",
    "bedrock": "aws.bedrock",
    "bedrock_converse": "aws.bedrock",
    "google_genai": "gcp.gemini",
    "google_vertexai": "gcp.vertex_ai",
    "mistralai": "mistral_ai",
    "xai": "x_ai",
    "object": None,
    "python": None,
}


@cache
def _trace() -> Any:
    try:
        from opentelemetry import trace
    except ImportError:
        return None
    return trace


@contextmanager
def review_span(version: str, *, with_text: bool, redact: bool) -> Iterator[Describe]:
    """An error's message may quote the chat, so the span gets only its type."""
    if (trace := _trace()) is None:
        yield lambda *_: None
        return
    with trace.get_tracer("fairdebate").start_as_current_span(
        _NAME,
        attributes={"gen_ai.operation.name": "invoke_workflow", "gen_ai.workflow.name": _NAME},
        record_exception=False,
        set_status_on_exception=False,
    ) as span:

        def describe(finished: FinishedReview, answer: str) -> None:
            if not span.is_recording():
                return
            user = shown_user(finished.ticket.user) if redact else finished.ticket.user
            values = _attributes(finished) | {"fairdebate.version": version, "user.id": user}
            if with_text:
                values |= _texts(finished, answer, hidden if redact else str)
            span.set_attributes(_known(values))
            if (verdict := finished.review.draft_verdict) and verdict.score is not None:
                result = {
                    "gen_ai.evaluation.name": "fairdebate.referee",
                    "gen_ai.evaluation.score.value": verdict.score,
                    "gen_ai.evaluation.score.label": "fail" if finished.is_flagged else "pass",
                    "gen_ai.response.id": finished.ticket.response_id,
                }
                span.add_event("gen_ai.evaluation.result", _known(result))
            if finished.error:
                span.set_attribute("error.type", type(finished.error).__name__)
                span.set_status(trace.StatusCode.ERROR)

        yield describe


def _attributes(finished: FinishedReview) -> dict[str, Any]:
    review, ticket = finished.review, finished.ticket
    provider, _, model = finished.settings.model.partition(":")
    ours = {
        "id": review.id,
        "status": review.status,
        "resolved": review.resolved,
        "rules": finished.rules or None,
        "draft_score": review.draft_verdict and review.draft_verdict.score,
        "answer_score": review.answer_verdict and review.answer_verdict.score,
        "request_id": ticket.request_id,
        **dict.fromkeys(finished.flags, True),
        **review.usage.model_dump(exclude={"adapted", "seconds"}),
    }
    return {f"fairdebate.{name}": value for name, value in ours.items()} | {
        "gen_ai.provider.name": _PROVIDERS.get(provider, provider),
        "gen_ai.request.model": ticket.asked_model or model,
        "gen_ai.response.model": ticket.model,
        "gen_ai.response.id": ticket.response_id,
        "gen_ai.usage.input_tokens": review.usage.prompt_tokens,
        "gen_ai.usage.output_tokens": review.usage.completion_tokens,
    }


def _texts(finished: FinishedReview, answer: str, hide: Callable[[str], str]) -> dict[str, str]:
    def messages(role: str, text: str, **more: str) -> str:
        return json.dumps([{"role": role, "parts": [{"type": "text", "content": text}], **more}])

    question, answer = hide(question_in(finished.turns)), "" if finished.error else hide(answer)
    return {
        "fairdebate.question": question,
        "fairdebate.draft": hide(finished.review.draft),
        "fairdebate.answer": answer,
        "gen_ai.input.messages": messages("user", question),
        "gen_ai.output.messages": answer and messages("assistant", answer, finish_reason="stop"),
    }


def _known(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value not in (None, "")}
