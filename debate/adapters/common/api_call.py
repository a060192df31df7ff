"""The course of one request, in any format: the draft, its review, new answers and the stream."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from debate.adapters.common.api_format import Api, History
from debate.adapters.common.upstream import Send
from debate.concurrency import together
from debate.core.drafts.draft import Draft
from debate.core.drafts.exchange import Exchange
from debate.core.transcript import Review
from debate.errors import InputError
from debate.guard.masked_request import MaskedRequest
from debate.guard.reviewer import Guard
from debate.guard.sentence_stream import Pieces
from debate.guard.shown_review import ShownReview
from debate.models import reply_headers
from debate.models.chats import Hear, Json

_SAID = ("system", "messages", "input", "prompt", "contents", "cached_content")


@dataclass(frozen=True)
class ApiCall:
    api: Api
    request: Json
    send: Send
    send_again: Send
    """For the new answers of a debate."""
    guard: Guard
    """From `for_request`."""
    client: str = ""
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

    async def stream(self, emit: Hear) -> None:
        """Give `emit` each event of the stream, as soon as it may go out."""
        for event in await self._rest_of_stream(emit):
            emit(event)

    async def stream_text(self, emit: Callable[[str], None]) -> None:
        """The same as server-sent events. All that come after the review are one text."""
        rest = await self._rest_of_stream(lambda event: emit(self.api.encoded(event)))
        emit("".join(map(self.api.encoded, rest)) + self.api.end_of_stream)

    async def _rest_of_stream(self, release: Hear) -> Iterable[Json]:
        """Give `release` the events that go out before the review ends, and return the others."""
        if not self.is_live:
            return self.api.made_up(self.request, await self.whole(), ())
        with self.guard.pieces(self._history.turns, release) as pieces:
            final, is_draft = await pieces.beside(partial(self._answer, pieces))
        if is_draft and (pieces.sent or pieces.waiting):
            return self.api.passed_on(self.request, final, pieces.sent, pieces.waiting)
        return self.api.made_up(self.request, final, pieces.sent)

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

        user, metadata = api.caller(body)
        guard.ticket.asked(model=body.get("model"), user=user, metadata=metadata)
        masked = MaskedRequest(guard, self.request.get(api.previous_key))
        said = {key: body[key] for key in _SAID if body.get(key)}
        shown = await masked.hide(body, parts=said, schemas=list(api.demands(body)))

        async def ask_again(note: str) -> Draft[Json]:
            new = await self.send_again(api.with_note(shown, await masked.hide(note)))
            return api.drafts(body, masked.restore(api.without_note(new)))[0]

        def exchange_of(draft: Draft[Json]) -> Exchange[Json]:
            draft = replace(draft, skipped=obstacle or draft.skipped)
            turns, lacks_start = self._history
            return Exchange(turns, draft, ask_again, api.with_text, lacks_start=lacks_start)

        with reply_headers.heard_by(self._note_headers):
            if pieces:  # A masked request is never live.
                reply = await self.send(request, partial(self._hear, pieces))
            else:
                reply = masked.restore(await self.send(shown))
        self._note_origin(reply)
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
            final |= {api.previous_key: self.request[api.previous_key]}
        if api.previous_key and body.get("store") is not False:
            masked.remember(reply.get("id"), final.get("id"))
        api.add_to_history(self._owner, body, reply, final)
        if is_changed := any(review.debated for review in self.reviews):
            api.remember(guard.setup.model.url, body, reply, final)
        return final, not is_changed

    def _shown(self, answer: Json, review: Review) -> tuple[Json, Json]:
        said = review.model_dump(mode="json") if self.show_draft else dict(ShownReview(review))
        is_kept = self.show_reasoning and not review.debated
        return answer if is_kept else self.api.without_reasoning(answer), said

    def _note_headers(self, headers: Mapping[str, str]) -> None:
        self.guard.ticket.answered(request_id=reply_headers.request_id(headers))

    def _note_origin(self, reply: Json) -> None:
        response_id, model = self.api.origin(reply)
        self.guard.ticket.answered(response_id=response_id, model=model)

    def _hear(self, pieces: Pieces[Json], event: Json) -> None:
        self._note_origin(event)
        for shown in [event] if self.show_reasoning else self.api.event_without_reasoning(event):
            kind = {"is_last": self.api.is_last(shown), "calls_tool": self.api.calls_tool(shown)}
            pieces.add(shown, self.api.text_of(shown), **kind)
