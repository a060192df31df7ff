"""Sort a provider's failure: retry the call, refuse or fail the item, or stop the run."""

import os
import re
import time
from collections.abc import Container, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from json import JSONDecodeError
from typing import Any, NamedTuple

from debate.errors import (
    BlockedError,
    BrokenOffError,
    DebateError,
    InputError,
    LongPauseError,
    MalformedReplyError,
    PromptTooLongError,
    RateLimitError,
    RejectedError,
    RunError,
    TransientError,
    UnreachableError,
)
from debate.models.contract import Finish
from debate.records import storable

_LONGEST_PAUSE = 900
_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)
_SECRET_FIELD = re.compile(
    r"(?<!idempotency.)(?<!cache.)key|token|secret|password|auth|cookie", re.I
)
# Providers echo a wrong key half masked, which no search for the whole key would find.
_KEY_SHAPED = re.compile(r"\bsk-[\w*.-]+|\S*\*{4,}\S*|(?<=Bearer )\S+")
_held_keys: set[str] = set()
# Fields of an error that repeat the request, whose words must not be taken for the server's.
_ECHOES = ("input", "flagged_input", "failed_generation")
_WAIT_IN_BODY = re.compile(
    r"(?:retry_?delay\W+(?:seconds\W+)?|(?:retry|try again) (?:in|after) )"
    r"(?:(\d+)h)?(?:(\d+)m(?!s))?(\d+(?:\.\d+)?) ?(ms|milli|min)?",
    re.IGNORECASE,
)

_BLOCKED = (
    r"content[ _-]?(filter|policy|management|risk)|invalid_prompt|moderation|flagged|guardrail"
    r"|prohibited[ _]content|usage polic|safety (system|filter|polic)|inappropriate content"
)
_BAD_KEY = (
    r"API[ _-]?key[ _](is |has )?(not valid|invalid|expired|missing)"
    r"|(invalid|incorrect|missing)[ _](x-)?API[ _-]?key"
)
_TOO_LONG = (
    r"context[ _](length|size|window)|(prompt|input) (is )?too long"
    r"|exceeds the maximum number of tokens"
)
_KEY_ADVICE = (
    "The key for {model} was rejected ({said}). Set a valid one in the provider's "
    "environment variable, such as {variable}. With several servers, see docs/models.md#keys."
)
_QUOTA_ADVICE = "The quota for {model} is used up ({said}). Add credit and run again."
_MODEL_ADVICE = (
    "The server does not know the model {model} ({said}). Check its name and the base URL; with "
    "Ollama, pull it first."
)
_LENGTH_ADVICE = (
    "The prompt is too long for {model} ({said}). Shorten the text, or use fewer debaters or a "
    "model with a larger context."
)
_REJECTED_ADVICE = "{model} rejected a request ({said}). Check the model and the settings."
_KEY_VARIABLES = {
    "google": "GOOGLE_API_KEY",
    "anthropic": "ANTHROPIC_API_KEY",
    "azure": "AZURE_OPENAI_API_KEY",
    "ollama": "OLLAMA_API_KEY",
}
_ANY = range(1000)


class _Rule(NamedTuple):
    statuses: Container[int]
    words: str
    kind: type[DebateError]
    message: str


# The first rule that fits counts. A status can mislead, so words are read too. The kind decides:
# a TransientError is retried, a BlockedError refuses the item, any other ItemError fails it, and
# the rest stop the run.
_RULES = (
    _Rule([401], "", InputError, _KEY_ADVICE),
    _Rule(_ANY, _BAD_KEY, InputError, _KEY_ADVICE),
    _Rule([400, 403, 422, 451], _BLOCKED, BlockedError, "{model} blocked the text ({said})."),
    _Rule([402], "", RunError, _QUOTA_ADVICE),
    _Rule(_ANY, "insufficient[ _](quota|balance)|credit balance", RunError, _QUOTA_ADVICE),
    _Rule([403], "", InputError, _KEY_ADVICE),
    _Rule([404], "", InputError, _MODEL_ADVICE),
    _Rule(
        _ANY,
        r"model_not_found|(not a valid|invalid|unknown) model(?! param)",
        InputError,
        _MODEL_ADVICE,
    ),
    _Rule([429], "", RateLimitError, "{model} is rate limited ({said}). Lower --concurrency."),
    _Rule([413], "", PromptTooLongError, _LENGTH_ADVICE),
    _Rule(_ANY, _TOO_LONG, PromptTooLongError, _LENGTH_ADVICE),
    _Rule([400], "json_validate_failed", MalformedReplyError, "{model} broke the schema ({said})."),
    # llama.cpp answers 500 when a chat template has no place for a role.
    _Rule([500, 501], "not supported|unsupported", RejectedError, _REJECTED_ADVICE),
    _Rule(
        [408, 409, *range(500, 1000)],
        "",
        TransientError,
        "{model} failed ({said}). Try again later.",
    ),
    _Rule(_ANY, "", RejectedError, _REJECTED_ADVICE),
)
# Why a reply ended, in the words of any provider.
_FINISHES: dict[Finish, str] = {
    "refused": "content_filter|refusal|safety|prohibited|blocklist|spii|recitation|guardrail",
    "length": r"length|max_(output_)?tokens|context_window|\bincomplete\b",
}
_BROKE_OFF = ("error", "failed", "insufficient_system_resource")


def keep_secret(key: str) -> None:
    """For a key that an object holds, and the environment does not."""
    _held_keys.add(key)


def keep_secrets(named: Mapping[str, object]) -> None:
    """For the keys among some headers or arguments, which are known by their names."""
    for name, value in named.items():
        if isinstance(value, str) and _SECRET_FIELD.search(name):
            _held_keys.update((value, *value.split()[1:]))  # "Bearer KEY" may be echoed as the key.


def key_from(variable: str) -> str:
    """The key in an environment variable, or "" if it is not set."""
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{variable} holds a character that no key has. Set it again.")
    return key


def safe_line(text: object) -> str:
    """A foreign message as one short line, without any key that we know of."""
    line = str(text)
    keys = [value for name, value in os.environ.items() if _SECRET_NAME.search(name)]
    for value in (*keys, *_held_keys):
        if len(secret := value.strip()) >= 6:
            line = line.replace(secret, "[key]")
    return " ".join(_KEY_SHAPED.sub("[key]", storable(line)).split())[:240]


def from_status(
    model: str, status: int, body: object, headers: Mapping[str, str] | None = None
) -> DebateError:
    """Return the error that a server's status and body, of any shape, stand for."""
    detail = _words_of(body)
    rule = next(r for r in _RULES if status in r.statuses and re.search(r.words, detail, re.I))
    variables = (name for word, name in _KEY_VARIABLES.items() if word in model.lower())
    error = rule.kind(
        rule.message.format(
            model=model,
            said=f"{status}: {safe_line(detail)}",
            variable=next(variables, "OPENAI_API_KEY"),
        )
    )
    if isinstance(error, TransientError):
        wait = error.retry_after = _retry_after(headers or {}, detail)
        if wait is not None and wait > _LONGEST_PAUSE:
            error = LongPauseError(
                f"{model} asks for a pause of {wait / 60:.0f} minutes. Run again then."
            )
            error.retry_after = wait
    error.status, error.detail = status, detail
    return error


def from_body(model: str, error: object) -> DebateError:
    """Return the error that a gateway sent inside a 200. Without a status, it is worth a retry."""
    code = str(error.get("code")) if isinstance(error, dict) else ""
    if re.fullmatch("[45][0-9][0-9]", code):
        return from_status(model, int(code), error)
    return from_status(model, 400 if speaks_of_a_filter(_words_of(error)) else 502, error)


def from_client(model: str, error: Exception) -> DebateError:
    """Return the error that one of Anthropic's, Google's or LiteLLM's client stands for."""
    if isinstance(error, DebateError):
        return error
    status = getattr(error, "status_code", None) or getattr(error, "code", None)
    body = getattr(error, "body", None) or getattr(error, "details", None) or str(error)
    if isinstance(status, int) and status >= 400:
        headers = getattr(getattr(error, "response", None), "headers", None)
        return from_status(model, status, body, headers)
    if status == 200:  # It came inside a stream.
        return from_body(model, body)
    if any("ConnectError" in type(each).__name__ for each in (error, error.__cause__)):
        return unreachable(model, None)
    if isinstance(error, TypeError | ValueError) and not isinstance(error, JSONDecodeError):
        rejected = RejectedError(_REJECTED_ADVICE.format(model=model, said=safe_line(error)))
        rejected.detail = str(error)  # The client has refused a parameter itself.
        return rejected
    return dropped(model, error)


def speaks_of_a_filter(text: str) -> bool:
    return bool(re.search(_BLOCKED, text, re.IGNORECASE))


def status_of(error: BaseException | None) -> int | None:
    """The server's status behind an error, also one that has run out of retries."""
    if not isinstance(error, DebateError):
        return None
    return error.status or status_of(error.__cause__)


def finish_of(*reasons: object) -> Finish:
    """How a reply ended, by the reasons that its provider gives."""
    said = " ".join(str(reason) for reason in reasons if reason)
    return next((end for end, words in _FINISHES.items() if re.search(words, said, re.I)), "stop")


def check_finished(model: str, reason: object) -> None:
    """Raise if `reason` says that the provider failed in the middle of the reply."""
    if str(reason).lower() in _BROKE_OFF:
        raise TransientError(f"{model} broke off its reply ({reason}). Try again later.")


def too_long(model: str, detail: object) -> PromptTooLongError:
    return PromptTooLongError(_LENGTH_ADVICE.format(model=model, said=safe_line(detail)))


def unreachable(model: str, url: str | None) -> UnreachableError:
    return UnreachableError(
        f"Cannot connect to {url or 'the server'} for {model}. Start the server, or check the "
        "address (--base-url)."
    )


def dropped(model: str, error: BaseException) -> BrokenOffError:
    return BrokenOffError(
        f"{model} gave no whole answer ({type(error).__name__}). Try again later, or raise "
        "--timeout if the server is slow."
    )


def _words_of(body: Any) -> str:
    """All the texts in an error's body, its message first."""
    if isinstance(body, list):
        return " ".join(filter(None, map(_words_of, body)))
    if not isinstance(body, dict):
        return "" if body is None else str(body)
    keys = sorted((key for key in body if key not in _ECHOES), key=lambda key: key != "message")
    # A wait is known by its field's name, and a number under `code` only repeats the status.
    parts = (
        f"{key}: {_words_of(body[key])}" if "retry" in str(key).lower() else _words_of(body[key])
        for key in keys
        if not (key == "code" and str(body[key]).isdecimal())
    )
    return " ".join(dict.fromkeys(filter(None, parts)))


def _retry_after(headers: Mapping[str, str], detail: str) -> float | None:
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    waits = (
        3600 * int(hours or 0)
        + 60 * int(minutes or 0)
        + float(number) * {"": 1, "min": 60}.get(unit.lower(), 0.001)
        for hours, minutes, number, unit in _WAIT_IN_BODY.findall(detail)
    )
    return max(waits, default=None)
