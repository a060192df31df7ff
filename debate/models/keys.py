"""Which server of a command may get a key from the environment."""

import os
from collections.abc import Collection
from typing import NamedTuple
from urllib.parse import urlsplit

from debate.models.endpoint import DEFAULT_URLS, Endpoint, is_azure

_AZURE = "azure_openai"
_HOMES = DEFAULT_URLS | {_AZURE: ("AZURE_OPENAI_ENDPOINT", "")}


class Server(NamedTuple):
    provider: str
    """Whose key it would get."""
    origin: str


def server_of(endpoint: Endpoint) -> Server:
    """A LangChain object counts as its provider's server, as it may take the same key."""
    provider = "openai" if hasattr(endpoint.source, "openai_api_base") else endpoint.provider
    url = endpoint.url or _home(provider)
    if provider == "openai" and is_azure(url) and "AZURE_OPENAI_API_KEY" in os.environ:
        provider = _AZURE
    return Server(provider, _origin(url))


def may_have_key(server: Server, servers: Collection[Server]) -> bool:
    """A provider's only server gets its key. Of several, only the environment's own does."""
    rivals = [other for other in servers if other.provider == server.provider and other != server]
    return not rivals or server.origin == _origin(_home(server.provider))


def _home(provider: str) -> str:
    variable, default = _HOMES.get(provider, ("", ""))
    return os.environ.get(variable) or default


def _origin(url: str) -> str:
    parts = urlsplit(url if "://" in url else f"http://{url}")
    return f"{parts.scheme}://{parts.netloc}".lower()
