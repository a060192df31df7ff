"""One of our own back ends as a LangChain chat model, so that `wrap` can take its name."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import aclosing
from functools import partial
from typing import Any

from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import (
    AIMessage,
    AIMessageChunk,
    BaseMessage,
    convert_to_openai_messages,
)
from langchain_core.output_parsers.openai_tools import make_invalid_tool_call, parse_tool_call
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.runnables import Runnable
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import Field, InstanceOf

from debate.adapters.common.upstream import open_upstream
from debate.adapters.langchain.messages import chunks_of
from debate.blocking import aiterate, wait_for
from debate.core.setup import Setup
from debate.models import chats, chunks
from debate.models.backends.langchain_chat import usage_metadata
from debate.models.contract import Reply

_CHOICES = {"any": "required", True: "required", False: None}


class NamedChatModel(BaseChatModel):
    model_name: str
    setup: InstanceOf[Setup] = Field(repr=False, exclude=True)

    @property
    def _llm_type(self) -> str:
        return "fairdebate"

    @property
    def _identifying_params(self) -> dict[str, Any]:
        return {"model_name": self.model_name, "base_url": self.setup.model.url}

    def bind_tools(
        self, tools: Sequence[Any], *, tool_choice: Any = None, **kwargs: Any
    ) -> Runnable[LanguageModelInput, AIMessage]:
        strict = kwargs.pop("strict", None)
        described = [convert_to_openai_tool(tool, strict=strict) for tool in tools]
        if tool_choice in [tool.get("function", {}).get("name", "") for tool in described]:
            tool_choice = {"type": "function", "function": {"name": tool_choice}}
        elif isinstance(tool_choice, str | bool):
            tool_choice = _CHOICES.get(tool_choice, tool_choice)
        chosen = {"tool_choice": tool_choice} if tool_choice else {}
        return self.bind(tools=described, **chosen, **kwargs)

    def _generate(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **kwargs: Any
    ) -> ChatResult:
        return wait_for(partial(self._agenerate, messages, stop, **kwargs))

    async def _agenerate(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **kwargs: Any
    ) -> ChatResult:
        answers = await self._send(messages, stop, kwargs)
        return ChatResult(generations=[ChatGeneration(message=answer) for answer in answers])

    async def _astream(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **kwargs: Any
    ) -> AsyncIterator[ChatGenerationChunk]:
        counted = {"stream_options": {"include_usage": kwargs.pop("stream_usage", True)}}

        async def stream(emit: Callable[[ChatGenerationChunk], None]) -> None:
            texts: list[str] = []

            def hear(chunk: chats.Json) -> None:
                texts.append(chunks.text_of(chunk))
                emit(ChatGenerationChunk(message=AIMessageChunk(content=texts[-1])))

            answer = (await self._send(messages, stop, counted | kwargs, hear))[0]
            for last in chunks_of(answer, sent="".join(texts)):
                emit(last)

        async with aclosing(aiterate(stream)) as streamed:
            async for chunk in streamed:
                yield chunk

    async def _send(
        self, messages: list[BaseMessage], stop: Any, options: Any, hear: chats.Hear | None = None
    ) -> list[AIMessage]:
        body = {"messages": convert_to_openai_messages(messages), **options}
        async with open_upstream(self.setup, self.setup.model) as upstream:
            completion = await upstream.chat(body | ({"stop": stop} if stop else {}), hear)
        return [_message(completion, choice) for choice in completion["choices"]]


def _message(completion: chats.Json, choice: chats.Json) -> AIMessage:
    said = choice["message"]
    calls, invalid = [], []
    for call in said.get("tool_calls") or ():
        try:
            calls.append(parse_tool_call(call))
        except ValueError as error:
            invalid.append(make_invalid_tool_call(call, str(error)))
    billed = Reply(text="", **chats.tokens_of(completion), **chats.billing_of(completion))
    tier = {"service_tier": billed.service_tier} if billed.service_tier else {}
    return AIMessage(
        chats.text_in(said.get("content")),
        tool_calls=calls,
        invalid_tool_calls=invalid,
        additional_kwargs={"refusal": said["refusal"]} if said.get("refusal") else {},
        response_metadata={
            "model_name": completion["model"],
            "finish_reason": choice.get("finish_reason"),
            **tier,
        },
        usage_metadata=usage_metadata(billed),
    )
