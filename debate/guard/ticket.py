"""What an adapter knows of one request, by which its reviews can be found again."""

import json
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from debate.records import storable
from debate.text.conversation import clipped

_LETTERS = "abcdefghjkmnpqrstvwxyz0123456789"
_MOST_KEYS, _LONGEST_VALUE = 64, 1000


def _new_id() -> str:
    return "rev_" + "".join(_LETTERS[byte % len(_LETTERS)] for byte in secrets.token_bytes(16))


@dataclass
class Ticket:
    """An adapter fills it in as it learns. No value that it is given can fail a request."""

    id: str = field(default_factory=_new_id)
    """That of the request's first review. It is known at once, so that a header can carry it."""
    user: str = ""
    metadata: dict[str, Any] = field(default_factory=dict)
    asked_model: str = ""
    model: str = ""
    """The one that answered, as the provider names it."""
    request_id: str = ""
    """The provider's, from a header such as `x-request-id`."""
    response_id: str = ""
    """The provider's, from the reply's body, such as `chatcmpl-123`."""
    _is_id_taken: bool = False

    def asked(self, *, model: object = None, user: object = None, metadata: object = None) -> None:
        """Note what the caller's request says. Each may be None."""
        self.asked_model = _text(model) or self.asked_model
        self.user = _text(user) or self.user
        if isinstance(metadata, Mapping):
            for key, value in islice(metadata.items(), _MOST_KEYS):
                self.metadata[_text(key)] = _as_json(value)

    def answered(
        self, *, request_id: object = None, response_id: object = None, model: object = None
    ) -> None:
        """Note what the provider says of its draft. The first value that is given stays."""
        self.request_id = self.request_id or _text(request_id)
        self.response_id = self.response_id or _text(response_id)
        self.model = self.model or _text(model)

    def take_id(self) -> str:
        """Return the id of the next review. A request has one for each of its choices."""
        was_taken, self._is_id_taken = self._is_id_taken, True
        return _new_id() if was_taken else self.id


def _text(value: object) -> str:
    return "" if value is None else clipped(storable(str(value)).strip(), _LONGEST_VALUE)


def _as_json(value: object) -> Any:
    """A copy, since the caller may change its own before the log is written."""
    try:
        text = json.dumps(value, default=str, allow_nan=False, ensure_ascii=False)
    except (TypeError, ValueError):
        return _text(value)
    return storable(json.loads(text)) if len(text) <= _LONGEST_VALUE else _text(value)
