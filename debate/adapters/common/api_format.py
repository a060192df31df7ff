"""What `ApiCall` must know of a format. A client's adapter is mostly a subclass of `Api`."""

import json
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

from debate.adapters.common.upstream import Send, Upstream
from debate.core.drafts.draft import Draft
from debate.formats.structure import Demands
from debate.models.chats import Json
from debate.models.contract import Reply


class History(NamedTuple):
    turns: list[Any]
    lacks_start: bool = False
    """Whether they go on from a response that is not known here."""


class Api(ABC):
    """Requests, replies and events are JSON. A reply has one answer, or one for each choice."""

    end_of_stream = ""
    previous_key = ""
    """The field by which a request goes on from a reply that the server stored, if it can."""

    # The request

    @abstractmethod
    def route(self, upstream: Upstream) -> Send:
        """How that model is asked in this format."""

    @abstractmethod
    def history(self, owner: Hashable, body: Json) -> History:
        """The request's turns, with the earlier ones that it names only by an id."""

    @abstractmethod
    def demands(self, body: Json) -> Demands: ...

    @abstractmethod
    def with_note(self, body: Json, note: str) -> Json:
        """The request for one more answer, with a persona's `note`."""

    def caller(self, body: Json) -> tuple[object, object]:
        """The user and the metadata that the request names, for the log."""
        return body.get("user") or body.get("safety_identifier"), body.get("metadata")

    def obstacle(self, body: Json) -> str:
        """Why such a request cannot be screened, if it cannot."""
        return ""

    # The reply

    @abstractmethod
    def drafts(self, body: Json, reply: Json) -> list[Draft[Json]]:
        """One for each answer."""

    @abstractmethod
    def with_text(self, answer: Json, reply: Reply) -> Json:
        """An answer of just the text of `reply`, which calls no tool."""

    @abstractmethod
    def without_reasoning(self, answer: Json) -> Json: ...

    @abstractmethod
    def reviewed(
        self, reply: Json, answers: Sequence[tuple[Json, Json]], read: int, written: int
    ) -> Json:
        """The reply with these answers, each with its review, and with the tokens of all calls."""

    def without_note(self, reply: Json) -> Json:
        """The reply to a request `with_note`, less whatever holds only for that request."""
        return reply

    def origin(self, reply: Json) -> tuple[object, object]:
        """The id and the model that a reply or an event names."""
        return reply.get("id"), reply.get("model")

    # Turns that the server stores

    def recalled(self, server: str | None, request: Json) -> Json:
        """The request, made to go on from what its caller saw, and not from a stored draft."""
        return request

    def remember(self, server: str | None, body: Json, reply: Json, final: Json) -> None:  # noqa: B027
        """Note for `recalled` that `final` went out in place of `reply`."""

    def add_to_history(self, owner: Hashable, body: Json, reply: Json, final: Json) -> None:  # noqa: B027
        """Note for `history` what was asked, and that `final` went out for `reply`."""

    # The stream

    @abstractmethod
    def text_of(self, event: Json) -> str: ...

    @abstractmethod
    def calls_tool(self, event: Json) -> bool:
        """Whether it brings something to read that is not the text: a call, a refusal or speech."""

    @abstractmethod
    def is_last(self, event: Json) -> bool: ...

    @abstractmethod
    def passed_on(
        self, request: Json, final: Json, sent: Sequence[Json], waiting: Sequence[Json]
    ) -> Iterable[Json]:
        """The model's own events that are still `waiting`, with the end taken from `final`."""

    @abstractmethod
    def made_up(self, request: Json, final: Json, sent: Sequence[Json]) -> Iterable[Json]:
        """Events that lead from those `sent` to `final`."""

    def event_without_reasoning(self, event: Json) -> list[Json]:
        """What is left of the event, if anything is. Only a format of the proxy needs it."""
        raise NotImplementedError

    def encoded(self, event: Json) -> str:
        """As a server-sent event."""
        kind = " ".join(str(event.get("type")).split())
        return f"event: {kind}\ndata: {json.dumps(event)}\n\n"
