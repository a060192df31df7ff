"""One request to an API of OpenAI's, screened. The proxy and the wrapped client share it."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Protocol

from debate.adapters.openai.turn_memory import PREVIOUS, History
from debate.adapters.openai.upstream import Send, Upstream
from debate.concurrency import together
from debate.core.drafts.draft import Draft
from debate.core.drafts.exchange import Exchange
from debate.core.transcript import Review
from debate.errors import InputError
from debate.formats.structure import Demands
from debate.guard.masked_request import MaskedRequest
from debate.guard.reviewer import Guard
from debate.guard.sentence_stream import Pieces
from debate.guard.shown_review import ShownReview
from debate.models.chats import Json
from debate.models.contract import Reply


class Api(Protocol):
    """The format of chat completions or of responses. An answer is a choice, or a response."""

    end_of_stream: str

    def route(self, upstream: Upstream) -> Send: ...
    def history(self, owner: Hashable, body: Json) -> History:
        """The request's turns, with the earlier ones that it names only by an id."""

    def add_to_history(self, owner: Hashable, body: Json, reply: Json, final: Json) -> None:
        """Note for `history` what was asked, and that `final` went out for `reply`."""

    def obstacle(self, body: Json) -> str:
        """Why such a request cannot be screened, if it cannot."""

    def with_note(self, body: Json, note: str) -> Json:
        """The request for one more answer, with a persona's `note`."""

    def demands(self, body: Json) -> Demands: ...
    def drafts(self, body: Json, reply: Json) -> list[Draft[Json]]: ...
    def with_text(self, answer: Json, reply: Reply) -> Json:
        """An answer of just the text of `reply`, which calls no tool."""

    def without_reasoning(self, answer: Json) -> Json: ...
    def event_without_reasoning(self, event: Json) -> list[Json]:
        """What is left of the event, if anything is."""

    def recalled(self, server: str | None, request: Json) -> Json:
        """The request, made to go on from what its caller saw, and not from a stored draft."""

    def remember(self, server: str | None, body: Json, reply: Json, final: Json) -> None:
        """Note for `recalled` that `final` went out in place of `reply`."""

    def reviewed(
        self, reply: Json, answers: Sequence[tuple[Json, Json]], read: int, written: int
    ) -> Json:
        """The reply with these answers, each with its review, and with the tokens of all calls."""

    def text_of(self, event: Json) -> str: ...
    def calls_tool(self, event: Json) -> bool:
        """Whether it brings something to read that is not the text: a call, a refusal or speech."""

    def is_last(self, event: Json) -> bool: ...
    def passed_on(
        self, request: Json, final: Json, sent: Sequence[Json], waiting: Sequence[Json]
    ) -> Iterable[Json]:
        """The model's own events that are still `waiting`, with the end taken from `final`."""

    def made_up(self, request: Json, final: Json, sent: Sequence[Json]) -> Iterable[Json]:
        """Events that lead from those `sent` to `final`."""

    def encoded(self, event: Json) -> str: ...


@dataclass(frozen=True)
class ApiCall:
    api: Api
    request: Json
    send: Send
    send_again: Send
    """For the new answers of a debate."""
    guard: Guard
    client: str
    """A digest of the caller's credentials. Its turns are remembered for it alone."""
    show_draft: bool = False
    """Whether the reply is to hold its whole reviews, and not just their status."""
    show_reasoning: bool = True
    """Whether an unchanged answer keeps the model's reasoning, which no referee reads."""
    reviews: list[Review] = field(default_factory=list, init=False)
    """That of each answer, once they are made."""

    @property
    def is_live(self) -> bool:
        """Whether it is a stream that may begin before its draft is finished."""
        schema, _, answer_tools = self.api.demands(self.request)
        whole = (self.request.get("n") or 1) > 1 or bool(schema or answer_tools)
        return bool(self.request.get("stream")) and self.guard.streams_live(in_one_piece=whole)

    async def whole(self) -> Json:
        """Return the final reply."""
        return (await self._answer(None))[0]

    def as_stream(self, final: Json) -> str:
        events = self.api.made_up(self.request, final, ())
        return "".join(map(self.api.encoded, events)) + self.api.end_of_stream

    async def live(self, emit: Callable[[str], None]) -> None:
        """Give `emit` the stream's text, as each part of it may go out."""
        api, turns = self.api, self._history.turns

        def release(event: Json) -> None:
            emit(api.encoded(event))

        with self.guard.pieces(turns, release) as pieces:
            final, is_draft = await pieces.beside(partial(self._answer, pieces))
        if is_draft and (pieces.sent or pieces.waiting):
            events = api.passed_on(self.request, final, pieces.sent, pieces.waiting)
        else:
            events = api.made_up(self.request, final, pieces.sent)
        emit("".join(map(api.encoded, events)) + api.end_of_stream)

    @cached_property
    def _recalled(self) -> Json:
        return self.api.recalled(self.guard.setup.model.url, self.request)

    @property
    def _owner(self) -> Hashable:
        return self.guard.setup.model.url, self.client

    @cached_property
    def _history(self) -> History:
        return self.api.history(self._owner, self._recalled)

    async def _answer(self, pieces: Pieces[Json] | None) -> tuple[Json, bool]:
        """The final reply, and whether it still holds the very drafts."""
        api, guard, request = self.api, self.guard, self._recalled
        body = {k: v for k, v in request.items() if k not in ("stream", "stream_options")}
        if (obstacle := api.obstacle(body)) and guard.shadow is None:
            raise InputError(f"This request cannot be screened: {obstacle}.")

        masked = MaskedRequest(guard, self.request.get(PREVIOUS))
        said = [body.get(key) for key in ("messages", "input", "prompt")]
        shown = await masked.hide(body, parts=said, schemas=list(api.demands(body)))

        async def ask_again(note: str) -> Draft[Json]:
            new = await self.send_again(api.with_note(shown, await masked.hide(note)))
            return api.drafts(body, masked.restore(new))[0]

        def exchange_of(draft: Draft[Json]) -> Exchange[Json]:
            draft = replace(draft, skipped=obstacle or draft.skipped)
            turns, lacks_start = self._history
            return Exchange(turns, draft, ask_again, api.with_text, lacks_start=lacks_start)

        if pieces:  # A masked request is never live.
            reply = await self.send(request, partial(self._hear, pieces))
        else:
            reply = masked.restore(await self.send(shown))
        drafts = api.drafts(body, reply)
        checked = await together(partial(guard.check, exchange_of(d), pieces) for d in drafts)
        self.reviews.extend(review for _, review in checked)
        final = api.reviewed(
            reply,
            [self._shown(answer.original, review) for answer, review in checked],
            sum(review.usage.prompt_tokens for review in self.reviews),
            sum(review.usage.completion_tokens for review in self.reviews),
        )
        if request is not self.request:
            final |= {PREVIOUS: self.request[PREVIOUS]}
        if "output" in reply and body.get("store") is not False:
            masked.remember(reply.get("id"), final.get("id"))
        api.add_to_history(self._owner, body, reply, final)
        if is_changed := any(review.debated for review in self.reviews):
            api.remember(guard.setup.model.url, body, reply, final)
        return final, not is_changed

    def _shown(self, answer: Json, review: Review) -> tuple[Json, Json]:
        said = review.model_dump(mode="json") if self.show_draft else dict(ShownReview(review))
        is_kept = self.show_reasoning and not review.debated
        return answer if is_kept else self.api.without_reasoning(answer), said

    def _hear(self, pieces: Pieces[Json], event: Json) -> None:
        for shown in [event] if self.show_reasoning else self.api.event_without_reasoning(event):
            kind = {"is_last": self.api.is_last(shown), "calls_tool": self.api.calls_tool(shown)}
            pieces.add(shown, self.api.text_of(shown), **kind)
