"""The HTTP headers of a model's reply, which its back end hears and its caller may want."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[Mapping[str, str]], object]
_REQUEST_IDS = ("x-request-id", "request-id", "x-amzn-requestid", "apim-request-id")
_listeners: ContextVar[tuple[Listener, ...]] = ContextVar("header_listeners", default=())


@contextmanager
def heard_by(listener: Listener) -> Iterator[None]:
    """Give `listener` the headers of each reply that this task gets meanwhile."""
    token = _listeners.set((*_listeners.get(), listener))
    try:
        yield
    finally:
        _listeners.reset(token)


def tell(headers: Mapping[str, str]) -> None:
    for listener in _listeners.get():
        listener(headers)


def request_id(headers: Mapping[str, str]) -> str | None:
    """The provider's name for the request, by which its support can find it."""
    lowered = {name.lower(): value for name, value in headers.items()}
    return next(filter(None, map(lowered.get, _REQUEST_IDS)), None)
