"""The code and the servers that the user has run with. A run folder may name any others."""

from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from debate.models.endpoint import Endpoint, resolve
from debate.records import digest
from debate.resources import cache_folder


def remember(endpoint: Endpoint) -> None:
    if not is_known(endpoint.name, endpoint.url):
        with suppress(OSError):  # Then the user is asked to name it again.
            (mark := _mark(endpoint.name, endpoint.url)).parent.mkdir(parents=True, exist_ok=True)
            mark.touch()


def is_known(name: str, url: str | None) -> bool:
    """Whether using this model runs no code, and sends no key to a server, of another's choice."""
    if name.startswith("object:"):  # No name brings it back.
        return True
    if not name.startswith("python:") and (url is None or _is_usual(name, url)):
        return True
    with suppress(OSError):
        return _mark(name, url).exists()
    return False


def _is_usual(name: str, url: str) -> bool:
    """On this machine, or where the provider's calls go anyway."""
    with suppress(ValueError):
        if urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1"):
            return True
    return ":" in name and resolve(name).url == url


def _mark(name: str, url: str | None) -> Path:
    return cache_folder() / "known-models" / digest(name, url)
