"""The proxy's errors, in OpenAI's shape or Anthropic's."""

import math
from functools import partial

from starlette.exceptions import HTTPException

from debate.errors import (
    BlockedError,
    BrokenOffError,
    BusyError,
    CallLimitError,
    DeadlineError,
    DebateError,
    InputError,
    MentionError,
    PromptTooLongError,
    UnresolvedError,
)
from debate.models import faults
from debate.models.chats import Json

_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
_ANTHROPICS_TYPES = _TYPES | {404: "not_found_error", 413: "request_too_large"}
_SECONDS_UNTIL_FREE = "5"
_SEE_LOG = "The proxy's own log has the details."


class Refusal(HTTPException):
    def __init__(self, status: int, code: str, message: str, **headers: str) -> None:
        super().__init__(status, message, {k.replace("_", "-"): v for k, v in headers.items()})
        self.code = code


def too_busy(message: str) -> Refusal:
    return Refusal(429, "rate_limit_exceeded", message, retry_after=_SECONDS_UNTIL_FREE)


def refusal_for(error: DebateError) -> Refusal:
    """The caller's own mistakes keep their status and their words.

    What the model's server says of anything else may hold the draft, or the server's address.
    """
    if isinstance(error, BusyError):
        return too_busy(str(error))
    status, sources = faults.status_of(error), (error, error.__cause__)
    # We have retried already, and a client that retries would pay for the debate again.
    refusal = partial(Refusal, x_should_retry="false")
    if isinstance(error, DeadlineError):
        return refusal(504, "deadline_exceeded", str(error))
    if isinstance(error, UnresolvedError):
        return refusal(502, "unresolved", str(error))
    if isinstance(error, MentionError):
        return refusal(422, "cannot_mask", str(error))
    if isinstance(error, CallLimitError):
        return refusal(400, "too_many_calls", str(error))
    failed = f"The {'review' if error.in_review else 'model'} failed. {_SEE_LOG}"
    complaint = failed if error.in_review else str(error)
    if isinstance(error, PromptTooLongError):
        return refusal(400, "context_length_exceeded", complaint)
    if isinstance(error, BlockedError):
        return refusal(400, "content_filter", complaint)
    waits = [source.retry_after for source in sources if source and hasattr(source, "retry_after")]
    if status == 429 and waits:
        wait = str(math.ceil(waits[0] or 1))
        said = f"The model is rate limited. Try again in {wait} s."
        return refusal(429, "rate_limit_exceeded", said, retry_after=wait)
    if status == 429:
        return refusal(429, "insufficient_quota", f"The model's quota is used up. {_SEE_LOG}")
    rejected = status in (400, 422, None) and isinstance(error, InputError) == (status is None)
    if rejected and not error.in_review:
        return refusal(400, "invalid_request", complaint)
    broke_off = any(isinstance(source, BrokenOffError) for source in sources)
    return refusal(502, "upstream_error", str(error) if broke_off else failed)


def error_body(error: HTTPException, is_anthropics: bool) -> Json:
    fields = {"error": error_fields(error, is_anthropics)}
    return {"type": "error"} | fields if is_anthropics else fields


def error_fields(error: HTTPException, is_anthropics: bool) -> Json:
    status = error.status_code
    types, ours = (_ANTHROPICS_TYPES, "api_error") if is_anthropics else (_TYPES, "server_error")
    kind = types.get(status, ours if status >= 500 else "invalid_request_error")
    code = getattr(error, "code", None)
    return {"message": error.detail, "type": kind, "param": None, "code": code}
