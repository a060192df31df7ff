"""One call of a wrapped LangChain model, from its draft to its screened result or stream."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, TypeVar

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult, LLMResult

from debate.adapters.common.api_format import History
from debate.adapters.common.application import for_review
from debate.adapters.langchain import messages as lc
from debate.adapters.langchain.named_model import NamedChatModel
from debate.adapters.openai.turn_memory import PREVIOUS, TurnMemory
from debate.blocking import each_in_thread, in_thread
from debate.concurrency import together
from debate.core.drafts.draft import Draft
from debate.core.drafts.exchange import Exchange
from debate.core.transcript import Review
from debate.guard.masked_request import MaskedRequest
from debate.guard.reviewer import Guard
from debate.guard.sentence_stream import Pieces
from debate.models import reply_headers
from debate.models.backends.langchain_chat import LangChainModel, joined, sort_error
from debate.models.contract import Reply
from debate.models.endpoint import Endpoint
from debate.models.middleware.traffic import within
from debate.models.turnstile import wait_for_turn

T = TypeVar("T")
SCHEMA, ANSWER_TOOLS = "fairdebate_schema", "fairdebate_answer_tools"
"""The options by which a chain tells what structured answer it wants."""
_OF_STREAMS = ("stream_usage", "stream_options")
_OF_LANGCHAIN = ("ls_", "lc_", "langgraph_", "checkpoint_")
_replaced, _seen = TurnMemory(), TurnMemory()


@dataclass(frozen=True)
class ChatCall:
    inner: BaseChatModel
    guard: Guard
    messages: list[BaseMessage]
    stop: Any
    options: dict[str, Any]
    blocking: bool
    """Whether the model's synchronous client is to be used, which is tied to no event loop."""
    previous: str | None
    """The id of the stored response that the caller goes on from."""

    @classmethod
    def of(
        cls,
        inner: BaseChatModel,
        guard: Guard,
        messages: list[BaseMessage],
        stop: Any,
        options: dict[str, Any],
        *,
        blocking: bool,
        metadata: Mapping[str, Any],
    ) -> "ChatCall":
        """The call, made to go on from what its caller saw, and not from a stored draft.

        `metadata` is that of the run.
        """
        previous = options.get(PREVIOUS)
        if getattr(inner, "use_previous_response_id", False):
            previous = next(filter(None, map(lc.response_id, messages[::-1])), previous)
        options, earlier = _replaced.recall(guard.setup.model.url, options)
        turns = [*earlier, *lc.sendable(messages)]
        guard = guard.for_request()
        own = {key: value for key, value in metadata.items() if not key.startswith(_OF_LANGCHAIN)}
        user = options.get("user") or own.get("user") or own.get("user_id")
        guard.ticket.asked(model=guard.setup.model.bare_name, user=user, metadata=own)
        return cls(inner, guard, turns, stop, options, blocking, previous)

    @property
    def is_live(self) -> bool:
        """Whether its stream may begin before the draft is finished."""
        asking = (SCHEMA, ANSWER_TOOLS, "response_format")
        return self.guard.streams_live(in_one_piece=any(map(self.options.get, asking)))

    async def result(self) -> ChatResult:
        with lc.unheard():
            shown = await self._shown()
            with reply_headers.heard_by(self._note_headers):
                drafts = await self._in_time(partial(self._generate, shown))
            return await self._screened(drafts)

    async def live(self, emit: Callable[[ChatGenerationChunk], None]) -> None:
        """Give `emit` each chunk as soon as it may go out."""
        guard = self._guard

        def release(chunk: AIMessageChunk) -> None:
            emit(ChatGenerationChunk(message=chunk))

        async def answer() -> tuple[ChatGeneration, bool]:
            with reply_headers.heard_by(self._note_headers):
                message = await self._in_time(partial(self._stream, pieces))
            draft = ChatGeneration(message=message)
            exchange = self._exchange(draft)
            read = replace(exchange.draft, has_cut_call=lc.has_cut_call(pieces.events))
            final, review = await guard.check(replace(exchange, draft=read), pieces)
            return self._marked(draft, final.original, review), not review.debated

        with lc.unheard(), guard.pieces(self._history.turns, release) as pieces:
            final, is_draft = await pieces.beside(answer)
        own = pieces.waiting if is_draft and (pieces.sent or pieces.waiting) else None
        message = first_message(ChatResult(generations=[final]))
        for chunk in lc.rest_of_stream(message, pieces.sent, own):
            emit(chunk)

    async def _stream(self, pieces: Pieces[AIMessageChunk]) -> AIMessage:
        parts: list[AIMessage] = []

        def take(part: AIMessage) -> None:
            parts.append(part)
            self._note_origin(part)
            if isinstance(part, AIMessageChunk):  # The chunk with the review will be the last.
                chunk = part.model_copy(update={"chunk_position": None})
                calls_tool = bool(part.tool_call_chunks or lc.actions_in(part))
                pieces.add(chunk, str(part.text), calls_tool=calls_tool)

        options = self._own_options | {k: self.options[k] for k in _OF_STREAMS if k in self.options}
        if self.blocking:
            await each_in_thread(self.inner.stream(self.messages, stop=self.stop, **options), take)
        else:
            async for part in self.inner.astream(self.messages, stop=self.stop, **options):
                take(part)
                await wait_for_turn()
        message: AIMessage = joined(parts)
        return message

    async def _screened(self, drafts: LLMResult) -> ChatResult:
        guard = self._guard

        async def screened(draft: ChatGeneration) -> ChatGeneration:
            self._note_origin(draft.message)
            final, review = await guard.check(self._exchange(draft))
            return self._marked(draft, final.original, review)

        finals = await together(partial(screened, draft) for draft in _generations(drafts))
        return ChatResult(generations=finals, llm_output=drafts.llm_output)

    def _note_headers(self, headers: Mapping[str, str]) -> None:
        self.guard.ticket.answered(request_id=reply_headers.request_id(headers))

    def _note_origin(self, message: BaseMessage) -> None:
        """A provider's model shows the headers only if it is set to."""
        about = message.response_metadata
        self._note_headers(about.get("headers") or {})
        is_providers = not str(message.id).startswith("lc_")
        response_id = about.get("id") or (message.id if is_providers else None)
        self.guard.ticket.answered(response_id=response_id, model=about.get("model_name"))

    def _marked(
        self, draft: ChatGeneration, final: ChatGeneration, review: Review
    ) -> ChatGeneration:
        marked = lc.marked(final, review)
        ids = lc.response_id(draft.message), lc.response_id(final.message)
        self._masked.remember(*ids)
        if ids[0]:
            server = self.guard.setup.model.url
            request = {"store": getattr(self.inner, "store", None)} | self.options
            turns = [*self.messages, *lc.sendable([marked.message])]
            _seen.remember(server, ids, request, lc.turns_of(turns))
            if review.debated:
                _replaced.remember(server, ids, request, turns)
        return marked

    @cached_property
    def _history(self) -> History:
        earlier, lacks_start = _seen.history(self.guard.setup.model.url, self.options)
        return History(earlier + lc.turns_of(self.messages), lacks_start)

    def _exchange(self, generation: ChatGeneration) -> Exchange[ChatGeneration]:
        def plain(_like: ChatGeneration, reply: Reply) -> ChatGeneration:
            return lc.plain_generation(generation, reply)  # A stream keeps the id of its draft.

        draft = self._read(generation)
        turns, lacks_start = self._history
        ask_again = partial(self._ask_again, draft)
        return Exchange(turns, draft, ask_again, plain, lacks_start=lacks_start)

    async def _ask_again(self, draft: Draft[ChatGeneration], note: str) -> Draft[ChatGeneration]:
        noted, setup = (
            lc.with_note(await self._shown(), await self._masked.hide(note)),
            self.guard.setup,
        )
        try:
            if setup.debater is None:
                result = await self._in_time(partial(self._generate, noted))
                return self._read(_generations(result)[0])
            options = lc.portable_options(self.inner, self.options, draft)
            theirs = replace(setup, model=self._direct(setup.debater))
            debaters = NamedChatModel(model_name=setup.debater.name, setup=theirs)
            result = await debaters.agenerate([noted], self.stop, **options)
            result = self._masked.restore(result, lc.in_result)
            return self._read(lc.parsed_like(draft.original, _generations(result)[0]))
        except Exception as error:
            raise sort_error(setup.model.name, error) from None

    async def _generate(self, shown: list[BaseMessage]) -> LLMResult:
        if self.blocking:
            generate = partial(self.inner.generate, [shown], self.stop, **self._own_options)
            result = await in_thread(generate)
        else:
            result = await self.inner.agenerate([shown], self.stop, **self._own_options)
        return self._masked.restore(result, lc.in_result)

    async def _shown(self) -> list[BaseMessage]:
        """The messages as the model may see them."""
        if not self.guard.policy.masked:
            return self.messages
        return await self._masked.hide(
            self.messages,
            lc.in_messages,
            parts=[message.content for message in self.messages],
            schemas=lc.schemas_in(self.options, self.options.get(SCHEMA)),
        )

    @cached_property
    def _masked(self) -> MaskedRequest:
        return MaskedRequest(self._guard, self.previous)

    def _read(self, generation: ChatGeneration) -> Draft[ChatGeneration]:
        wanted, answers = self.options.get(SCHEMA), self.options.get(ANSWER_TOOLS, ())
        return lc.read_generation(generation, self.options, wanted, answers)

    @property
    def _own_options(self) -> dict[str, Any]:
        ours = (SCHEMA, ANSWER_TOOLS, "stream", *_OF_STREAMS)
        return {key: value for key, value in self.options.items() if key not in ours}

    async def _in_time(self, call: Callable[[], Awaitable[T]]) -> T:
        """One of our own back ends bounds each of its tries itself."""
        setup = self.guard.setup
        seconds = None if isinstance(self.inner, NamedChatModel) else setup.timeout
        return await within(seconds, setup.model.name, call)

    @property
    def _guard(self) -> Guard:
        setup = self.guard.setup
        model = self._direct(setup.model)
        direct = replace(
            setup,
            model=model,
            referee=model if setup.referee is setup.model else self._direct(setup.referee),
            debater=setup.debater and self._direct(setup.debater),
        )
        return replace(self.guard, opener=for_review(direct).open)

    def _direct(self, endpoint: Endpoint) -> Endpoint:
        """A LangChain model as debater or referee: with no callbacks, on the caller's client."""
        chat = endpoint.source
        if not isinstance(chat, BaseChatModel):
            return endpoint
        quiet = chat.model_copy(update={"callbacks": None, "verbose": False})
        params = self.guard.setup.own.given_to(endpoint).params
        model = LangChainModel(quiet, label=endpoint.name, blocking=self.blocking, params=params)
        return replace(endpoint, source=model)


def first_message(result: ChatResult) -> AIMessage:
    message = result.generations[0].message
    assert isinstance(message, AIMessage)
    return message


def _generations(result: LLMResult) -> list[ChatGeneration]:
    return [g for g in result.generations[0] if isinstance(g, ChatGeneration)]
