"""A LangChain chat model that screens another."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self

from langchain_core.language_models import BaseChatModel, LangSmithParams, LanguageModelInput
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.messages.ai import UsageMetadata
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult, LLMResult
from langchain_core.runnables import Runnable, RunnableBinding, RunnableParallel, RunnableSequence
from pydantic import Field, InstanceOf

from debate.blocking import in_thread, wait_for
from debate.core.context import together
from debate.core.exchange import Draft, Exchange
from debate.core.masking import Mask
from debate.core.setup import Setup
from debate.core.transcript import Review
from debate.errors import InputError
from debate.integrations import messages as lc
from debate.integrations.guard import KEY, Guard
from debate.integrations.named_model import NamedChatModel
from debate.models.endpoint import Endpoint
from debate.models.langchain_chat import LangChainModel, sort_error

_SCHEMA, _ANSWER_TOOLS = "fairdebate_schema", "fairdebate_answer_tools"
_Generate = Callable[[list[BaseMessage]], Awaitable[LLMResult]]


class ScreenedChatModel(BaseChatModel):
    inner: InstanceOf[BaseChatModel] = Field(exclude=True)
    guard: InstanceOf[Guard] = Field(repr=False, exclude=True)
    streaming: bool = False

    @classmethod
    def around(cls, inner: BaseChatModel, guard: Guard) -> "ScreenedChatModel":
        """The model's own callbacks move out here, where only screened replies reach them."""
        shared = ("callbacks", "verbose", "tags", "metadata", "profile", "output_version", "name")
        streams: Any = {"streaming": True} if getattr(inner, "streaming", False) else {}
        return cls(
            inner=inner.model_copy(update={"callbacks": None, "verbose": False}),
            guard=guard,
            cache=False,  # The inner model keeps its cache, and a cached draft is screened too.
            **{name: getattr(inner, name) for name in shared},
            **streams,
        )

    def __getattr__(self, name: str) -> Any:
        """Settings such as `model_name` are the inner model's."""
        inner = self.__dict__.get("inner")
        if inner is not None and name in type(inner).model_fields:
            return getattr(inner, name)
        return super().__getattr__(name)  # type: ignore[misc]

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        own = {k: v for k, v in (update or {}).items() if k in type(self).model_fields}
        if theirs := {k: v for k, v in (update or {}).items() if k not in own}:
            own["inner"] = own.get("inner", self.inner).model_copy(update=theirs)
        return super().model_copy(update=own, deep=deep)

    @property
    def _llm_type(self) -> str:
        return self.inner._llm_type

    @property
    def _identifying_params(self) -> Any:
        return self.inner._identifying_params

    def _get_ls_params(self, stop: list[str] | None = None, **kwargs: Any) -> LangSmithParams:
        return self.inner._get_ls_params(stop, **kwargs)

    def get_token_ids(self, text: str) -> list[int]:
        return self.inner.get_token_ids(text)

    def get_num_tokens_from_messages(self, *args: Any, **kwargs: Any) -> int:
        return self.inner.get_num_tokens_from_messages(*args, **kwargs)

    def bind_tools(
        self, tools: Sequence[Any], *, tool_choice: Any = None, **kwargs: Any
    ) -> Runnable[LanguageModelInput, AIMessage]:
        chosen = {} if tool_choice is None else {"tool_choice": tool_choice}
        answers = {_ANSWER_TOOLS: found} if (found := lc.answer_tools(tools)) else {}
        return self._in_place_of_inner(self.inner.bind_tools(tools, **chosen, **kwargs), answers)

    def with_structured_output(self, schema: Any = None, **kwargs: Any) -> Runnable[Any, Any]:
        chain = self.inner.with_structured_output(schema, **kwargs)
        return self._in_place_of_inner(chain, {_SCHEMA: schema})

    def _in_place_of_inner(self, chain: Any, bound: dict[str, Any]) -> Runnable[Any, Any]:
        """The provider knows how to bind tools and parse a schema. We only take its place."""
        if isinstance(chain, RunnableSequence):
            return RunnableSequence(self._in_place_of_inner(chain.first, bound), *chain.steps[1:])
        if isinstance(chain, RunnableParallel):
            steps = chain.steps__.items()
            return RunnableParallel({k: self._in_place_of_inner(s, bound) for k, s in steps})
        if isinstance(chain, RunnableBinding):
            seated = self._in_place_of_inner(chain.bound, {}).bind(**chain.kwargs, **bound)
            return seated.with_config(chain.config) if chain.config else seated
        if isinstance(chain, BaseChatModel):
            model = self if chain is self.inner else self.model_copy(update={"inner": chain})
            return model.bind(**bound) if bound else model
        raise InputError(f"{type(self.inner).__name__} builds a chain that cannot be screened.")

    def _generate(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **kwargs: Any
    ) -> ChatResult:
        if isinstance(self.inner, NamedChatModel):
            return wait_for(partial(self._agenerate, messages, stop, **kwargs))
        options, messages = _upstream(kwargs), lc.sendable(messages)

        def generate(turns: list[BaseMessage]) -> LLMResult:
            shown, restore = self._hidden(turns)
            return restore(self.inner.generate([shown], stop, **options))

        async def again(turns: list[BaseMessage]) -> LLMResult:
            return await in_thread(partial(generate, turns))

        with lc.unheard():
            drafts = generate(messages)
            return wait_for(
                partial(self._screen, messages, stop, kwargs, drafts, again, blocking=True)
            )

    async def _agenerate(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **kwargs: Any
    ) -> ChatResult:
        async def generate(turns: list[BaseMessage]) -> LLMResult:
            shown, restore = self._hidden(turns)
            return restore(await self.inner.agenerate([shown], stop, **_upstream(kwargs)))

        messages = lc.sendable(messages)
        with lc.unheard():
            drafts = await generate(messages)
            return await self._screen(messages, stop, kwargs, drafts, generate, blocking=False)

    def _hidden(
        self, messages: list[BaseMessage]
    ) -> tuple[list[BaseMessage], Callable[[LLMResult], LLMResult]]:
        """What the model is shown, and the function that restores its result."""
        if not self.guard.policy.masked:
            return messages, lambda result: result
        mask = Mask()
        return [lc.rewritten(mask.hide, m) for m in messages], partial(lc.restored, mask)

    def _stream(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **kwargs: Any
    ) -> Iterator[ChatGenerationChunk]:
        yield from lc.chunks_of(_first(self._generate(messages, stop, **kwargs)))

    async def _astream(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **kwargs: Any
    ) -> AsyncIterator[ChatGenerationChunk]:
        for chunk in lc.chunks_of(_first(await self._agenerate(messages, stop, **kwargs))):
            yield chunk

    def _combine_llm_outputs(self, outputs: list[dict[str, Any] | None], /) -> dict[str, Any]:
        return self.inner._combine_llm_outputs(outputs)

    async def _screen(
        self,
        messages: list[BaseMessage],
        stop: Any,
        kwargs: dict[str, Any],
        drafts: LLMResult,
        generate: _Generate,
        *,
        blocking: bool,
    ) -> ChatResult:
        read = partial(
            lc.read_generation,
            options=kwargs,
            wanted=kwargs.get(_SCHEMA),
            answers=kwargs.get(_ANSWER_TOOLS, ()),
        )

        setup = self.guard.setup

        async def ask_again(draft: Draft[ChatGeneration], note: str) -> Draft[ChatGeneration]:
            noted = lc.with_note(messages, note)
            try:
                if setup.debater is None:
                    return read(_generations(await generate(noted))[0])
                options = lc.portable_options(self.inner, kwargs, draft)
                theirs = replace(setup, model=_direct(setup, setup.debater, blocking))
                debaters = NamedChatModel(model_name=setup.debater.name, setup=theirs)
                shown, restore = self._hidden(noted)
                result = restore(await debaters.agenerate([shown], stop, **options))
                return read(lc.parsed_like(draft.original, _generations(result)[0]))
            except Exception as error:
                raise sort_error(setup.model.name, error) from None

        def exchange_of(generation: ChatGeneration) -> Exchange[ChatGeneration]:
            draft, plain = read(generation), partial(lc.plain_generation, generation)
            return Exchange(lc.turns_of(messages), draft, partial(ask_again, draft), plain)

        model, referee = (_direct(setup, e, blocking) for e in (setup.model, setup.referee))
        opener = replace(
            setup,
            model=model,
            referee=model if setup.referee is setup.model else referee,
            debater=setup.debater and _direct(setup, setup.debater, blocking),
        ).open
        checked = await together(
            partial(self.guard.check, exchange_of(g), opener) for g in _generations(drafts)
        )
        return ChatResult(
            generations=[_marked(final.original, review) for final, review in checked],
            llm_output=drafts.llm_output,
        )


def _direct(setup: Setup, endpoint: Endpoint, blocking: bool) -> Endpoint:
    """A LangChain model as debater or referee: with no callbacks, on the caller's client."""
    chat = endpoint.source
    if not isinstance(chat, BaseChatModel):
        return endpoint
    quiet = chat.model_copy(update={"callbacks": None, "verbose": False})
    params = setup.own.given_to(endpoint).params
    model = LangChainModel(quiet, label=endpoint.name, blocking=blocking, params=params)
    return replace(endpoint, source=model)


def _upstream(kwargs: dict[str, Any]) -> dict[str, Any]:
    ours = (_SCHEMA, _ANSWER_TOOLS, "stream", "stream_usage", "stream_options")
    return {key: value for key, value in kwargs.items() if key not in ours}


def _generations(result: LLMResult) -> list[ChatGeneration]:
    return [g for g in result.generations[0] if isinstance(g, ChatGeneration)]


def _first(result: ChatResult) -> AIMessage:
    message = result.generations[0].message
    assert isinstance(message, AIMessage)
    return message


def _marked(generation: ChatGeneration, review: Review) -> ChatGeneration:
    """A copy, because the inner model's cache may hold the original."""
    message = generation.message
    assert isinstance(message, AIMessage)
    update: dict[str, Any] = {
        "response_metadata": message.response_metadata | {KEY: review.model_dump(mode="json")}
    }
    read, written = review.usage.prompt_tokens, review.usage.completion_tokens
    if message.usage_metadata or read or written:
        totals = UsageMetadata(
            input_tokens=read, output_tokens=written, total_tokens=read + written
        )
        update["usage_metadata"] = {**(message.usage_metadata or {}), **totals}
    return generation.model_copy(update={"message": message.model_copy(update=update)})
