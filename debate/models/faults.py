"""Sort a provider's failure: retry the call, give up on the item, or stop the run."""

import os
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

from debate.errors import (
    DebateError,
    InputError,
    ItemError,
    PromptTooLongError,
    RateLimitError,
    RunError,
    TransientError,
    UnreachableError,
)

_LONGEST_PAUSE = 900
_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)
# Providers echo a wrong key half masked, which no search for the whole key would find.
_KEY_SHAPED = re.compile(r"\bsk-[\w*.-]+|\S*\*{4,}\S*|(?<=Bearer )\S+")
# Some providers send these three as a plain 400, so that only the words tell.
_BAD_KEY = re.compile(r"API[ _]key (is )?(not valid|invalid)|invalid[ _]API[ _]key", re.IGNORECASE)
_NO_CREDIT = re.compile(r"insufficient_quota|credit balance", re.IGNORECASE)
_NO_MODEL = re.compile(r"model_not_found|(not a valid|invalid|unknown) model", re.IGNORECASE)
_TOO_LONG = re.compile(r"context[ _](length|size|window)|prompt (is )?too long", re.IGNORECASE)
_held_keys: set[str] = set()


def keep_secret(key: str) -> None:
    """For a key that an object holds, and the environment does not."""
    _held_keys.add(key)


def safe_line(text: object) -> str:
    """A foreign message as one short line, without any key that we know of."""
    line = str(text)
    keys = [value for name, value in os.environ.items() if _SECRET_NAME.search(name)]
    for value in (*keys, *_held_keys):
        if len(secret := value.strip()) >= 6:
            line = line.replace(secret, "[key]")
    return " ".join(_KEY_SHAPED.sub("[key]", line).split())[:240]


def from_status(
    model: str, status: int, detail: object, headers: Mapping[str, str] | None = None
) -> DebateError:
    error = _sorted(model, status, detail, headers or {})
    error._status = status
    return error


def status_of(error: BaseException | None) -> int | None:
    """The server's status behind an error, also one that has run out of retries."""
    if not isinstance(error, DebateError):
        return None
    return error._status or status_of(error.__cause__)


def _sorted(model: str, status: int, detail: object, headers: Mapping[str, str]) -> DebateError:
    said = f"{status}: {safe_line(detail)}"
    if status in (401, 403) or _BAD_KEY.search(str(detail)):
        return InputError(
            f"The key for {model} was rejected ({said}). Set a valid one in the provider's "
            "environment variable, such as OPENAI_API_KEY."
        )
    if status == 402 or _NO_CREDIT.search(str(detail)):
        return RunError(f"The quota for {model} is used up ({said}). Add credit and run again.")
    if status == 404 or _NO_MODEL.search(str(detail)):
        return InputError(
            f"The server does not know the model {model} ({said}). Check its name and the base "
            "URL; with Ollama, pull it first."
        )
    wait = _retry_after(headers)
    if wait is not None and wait > _LONGEST_PAUSE:
        return RunError(f"{model} asks for a pause of {wait / 60:.0f} minutes. Run again then.")
    if status == 429:
        return RateLimitError(
            f"{model} is rate limited ({said}). Lower --concurrency.", retry_after=wait
        )
    if status == 413 or _TOO_LONG.search(str(detail)):
        return too_long(model, detail)
    if status >= 500 or status in (408, 409):
        return TransientError(f"{model} failed ({said}). Try again later.", retry_after=wait)
    return ItemError(f"{model} rejected a request ({said}). Check the model and the settings.")


def too_long(model: str, detail: object) -> PromptTooLongError:
    return PromptTooLongError(
        f"The prompt is too long for {model} ({safe_line(detail)}). Shorten the text, or use "
        "fewer debaters or a model with a larger context."
    )


def unreachable(model: str, url: str | None) -> UnreachableError:
    return UnreachableError(
        f"Cannot connect to {url or 'the server'} for {model}. Start the server, or check the "
        "address (--base-url)."
    )


def dropped(model: str, error: BaseException) -> TransientError:
    return TransientError(
        f"{model} gave no whole answer ({type(error).__name__}). Try again later, or raise "
        "--timeout if the server is slow."
    )


def _retry_after(headers: Mapping[str, str]) -> float | None:
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return None
