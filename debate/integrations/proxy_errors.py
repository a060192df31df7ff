"""The proxy's errors, in OpenAI's shape."""

import math
from functools import partial

from starlette.exceptions import HTTPException

from debate.errors import BlockedError, DebateError, InputError, PromptTooLongError, UnresolvedError
from debate.integrations.guard import DeadlineError
from debate.models import faults
from debate.models.chats import Json

_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}


class Refusal(HTTPException):
    def __init__(self, status: int, code: str, message: str, **headers: str) -> None:
        super().__init__(status, message, {k.replace("_", "-"): v for k, v in headers.items()})
        self.code = code


def refusal_for(error: DebateError) -> Refusal:
    """The caller's own mistakes keep their status. A wrong key upstream is not the caller's."""
    status = faults.status_of(error)
    # We have retried already, and a client that retries would pay for the debate again.
    refusal = partial(Refusal, message=str(error), x_should_retry="false")
    if isinstance(error, PromptTooLongError):
        return refusal(400, "context_length_exceeded")
    if isinstance(error, BlockedError):
        return refusal(400, "content_filter")
    if isinstance(error, DeadlineError):
        return refusal(504, "deadline_exceeded")
    if isinstance(error, UnresolvedError):
        return refusal(502, "unresolved")
    if status == 429 and (wait := getattr(error.__cause__, "retry_after", False)) is not False:
        return refusal(429, "rate_limit_exceeded", retry_after=str(math.ceil(wait or 1)))
    if status == 429:
        return refusal(429, "insufficient_quota")
    rejected = status in (400, 422, None) and isinstance(error, InputError) == (status is None)
    if rejected and not error._in_review:
        return refusal(400, "invalid_request")
    return refusal(502, "upstream_error")


def error_fields(error: HTTPException) -> Json:
    status = error.status_code
    kind = _TYPES.get(status, "server_error" if status >= 500 else "invalid_request_error")
    code = getattr(error, "code", None)
    return {"message": error.detail, "type": kind, "param": None, "code": code}
