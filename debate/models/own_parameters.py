"""A user's own cap, parameters, headers and keys, and which of a command's models get them."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from debate.errors import InputError
from debate.models import faults
from debate.models.endpoint import Endpoint
from debate.models.keys import Server, may_have_key, server_of

_SET_BY_US = ("model", "messages", "stream", "n", "response_format")
_SECRET = re.compile(
    r"api_?key|secret|password|authori[sz]ation|(?<!_)token$|headers", re.IGNORECASE
)
_HEADER_NAME = re.compile(r"[\w-]+", re.ASCII)


@dataclass(frozen=True)
class OwnParameters:
    max_tokens: int | None = None
    params: Mapping[str, Any] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    server: tuple[str, str | None] | None = None
    """The provider and URL that `params` and `headers` are meant for. No other may see them."""
    servers: frozenset[Server] = frozenset()
    """Those of all the command's models."""

    def among(self, endpoints: Iterable[Endpoint]) -> "OwnParameters":
        """The same, for a command that has these models too."""
        return replace(self, servers=self.servers | set(map(server_of, endpoints)))

    def given_to(self, endpoint: Endpoint) -> Endpoint:
        endpoint = replace(endpoint, has_key=may_have_key(server_of(endpoint), self.servers))
        most = self.max_tokens if endpoint.max_tokens is None else endpoint.max_tokens
        cap = {"max_tokens": most} if most else {}
        if (endpoint.provider, endpoint.url) != self.server:
            return replace(endpoint, params=cap)
        for value in self.headers.values():
            for part in (value, *value.split()[1:]):  # "Bearer KEY" may be echoed as the key alone.
                faults.keep_secret(part)
        return replace(endpoint, params={**self.params, **cap}, headers=self.headers)


def own_parameters(
    max_tokens: int | None,
    params: Mapping[str, Any],
    headers: Mapping[str, str],
    endpoints: Sequence[Endpoint],
) -> OwnParameters:
    """Check them, and aim them at the server of the first model that is given by its name."""
    try:
        params = json.loads(json.dumps(dict(params)))
    except (TypeError, ValueError):
        raise InputError("Bad option params: each value must be one that JSON can hold.") from None
    for name in params:
        if name == "max_tokens":
            raise InputError("max_tokens is an option of its own. Give --max-tokens.")
        if name in _SET_BY_US:
            raise InputError(f"The parameter {name} is set for each call. Leave it out.")
        if _SECRET.search(name):
            raise InputError(f"The parameter {name} would be stored. Send a key with --header.")
    for name, value in headers.items():
        if not (_HEADER_NAME.fullmatch(name) and value.isascii() and value.isprintable()):
            raise InputError("A header holds a character that none may have. Write NAME: VALUE.")
    named = next((endpoint for endpoint in endpoints if endpoint.source is None), None)
    if (params or headers) and named is None:
        raise InputError(
            "params and headers go with a model's name. Set them on the object instead."
        )
    return OwnParameters(
        max_tokens, params, headers, (named.provider, named.url) if named else None
    ).among(endpoints)
