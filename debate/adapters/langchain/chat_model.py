"""A LangChain chat model that screens another."""

from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import aclosing
from typing import Any, Self

from langchain_core.language_models import BaseChatModel, LangSmithParams, LanguageModelInput
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGenerationChunk, ChatResult
from langchain_core.runnables import (
    Runnable,
    RunnableBinding,
    RunnableParallel,
    RunnableSequence,
    ensure_config,
)
from pydantic import Field, InstanceOf

from debate.adapters.langchain import messages as lc
from debate.adapters.langchain.chat_call import ANSWER_TOOLS, SCHEMA, ChatCall, first_message
from debate.adapters.langchain.named_model import NamedChatModel
from debate.blocking import aiterate, iterate, wait_for
from debate.errors import InputError
from debate.guard.reviewer import Guard

_METADATA = "fairdebate_metadata"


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
        return self.inner._llm_type  # noqa: SLF001  (LangChain's hook)

    @property
    def _identifying_params(self) -> Any:
        return self.inner._identifying_params  # noqa: SLF001  (LangChain's hook)

    def _get_ls_params(self, stop: list[str] | None = None, **kwargs: Any) -> LangSmithParams:
        return self.inner._get_ls_params(stop, **kwargs)  # noqa: SLF001  (LangChain's hook)

    def get_token_ids(self, text: str) -> list[int]:
        return self.inner.get_token_ids(text)

    def get_num_tokens_from_messages(self, *args: Any, **kwargs: Any) -> int:
        return self.inner.get_num_tokens_from_messages(*args, **kwargs)

    def bind_tools(
        self, tools: Sequence[Any], *, tool_choice: Any = None, **kwargs: Any
    ) -> Runnable[LanguageModelInput, AIMessage]:
        chosen = {} if tool_choice is None else {"tool_choice": tool_choice}
        answers = {ANSWER_TOOLS: found} if (found := lc.answer_tools(tools)) else {}
        return self._in_place_of_inner(self.inner.bind_tools(tools, **chosen, **kwargs), answers)

    def with_structured_output(self, schema: Any = None, **kwargs: Any) -> Runnable[Any, Any]:
        chain = self.inner.with_structured_output(schema, **kwargs)
        return self._in_place_of_inner(chain, {SCHEMA: schema})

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

    def stream(self, input: Any, config: Any = None, **kwargs: Any) -> Iterator[Any]:
        return super().stream(input, config, **kwargs | _told(config))

    def astream(self, input: Any, config: Any = None, **kwargs: Any) -> AsyncIterator[Any]:
        return super().astream(input, config, **kwargs | _told(config))

    def _generate(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **kwargs: Any
    ) -> ChatResult:
        return wait_for(self._call(messages, stop, run_manager, kwargs, blocking=True).result)

    async def _agenerate(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **kwargs: Any
    ) -> ChatResult:
        return await self._call(messages, stop, run_manager, kwargs, blocking=False).result()

    def _stream(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **kwargs: Any
    ) -> Iterator[ChatGenerationChunk]:
        call = self._call(messages, stop, run_manager, kwargs, blocking=True)
        if call.is_live:
            yield from iterate(call.live)
        else:
            yield from lc.chunks_of(first_message(wait_for(call.result)))

    async def _astream(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **kwargs: Any
    ) -> AsyncIterator[ChatGenerationChunk]:
        call = self._call(messages, stop, run_manager, kwargs, blocking=False)
        if call.is_live:
            async with aclosing(aiterate(call.live)) as chunks:
                async for chunk in chunks:
                    yield chunk
        else:
            for chunk in lc.chunks_of(first_message(await call.result())):
                yield chunk

    def _combine_llm_outputs(self, outputs: list[dict[str, Any] | None], /) -> dict[str, Any]:
        return self.inner._combine_llm_outputs(outputs)  # noqa: SLF001  (LangChain's hook)

    def _call(
        self,
        messages: list[BaseMessage],
        stop: Any,
        run: Any,
        options: dict[str, Any],
        *,
        blocking: bool,
    ) -> ChatCall:
        blocking = blocking and not isinstance(self.inner, NamedChatModel)
        options = dict(options)
        given = options.pop(_METADATA, None) or ensure_config().get("metadata") or {}
        metadata = run.metadata if run else (self.metadata or {}) | given
        return ChatCall.of(
            self.inner, self.guard, messages, stop, options, blocking=blocking, metadata=metadata
        )


def _told(config: Any) -> dict[str, Any]:
    """LangChain gives a stream no manager of its run, which would have the metadata."""
    return {_METADATA: metadata} if (metadata := ensure_config(config).get("metadata")) else {}
