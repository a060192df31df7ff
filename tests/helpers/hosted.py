"""LangChain's real clients, before a server that answers in each provider's own format."""

import json
from collections.abc import Callable
from dataclasses import dataclass

from langchain_anthropic import ChatAnthropic
from langchain_google_genai import ChatGoogleGenerativeAI
from langchain_openai import AzureChatOpenAI, ChatOpenAI

from debate.models.chats import text_in

from scripted import Raw, completion

QUIET = {"api_key": "key-0123456789", "max_retries": 0}


@dataclass(frozen=True)
class Provider:
    client: Callable
    """From the server and any settings to a chat model."""
    reply: Callable
    """From a text and "stop", "length" or "blocked" to a response."""
    error: Callable
    """From a status and a message to a response."""
    sampling: Callable = lambda body: body
    """The part of a request that holds the temperature and the cap."""
    cap: str = "max_completion_tokens"


def openai_error(status, message, **fields):
    return Raw(status, {"error": {"message": message, "type": "invalid_request_error", **fields}})


def chat_reply(text, end="stop"):
    return completion(text, "content_filter" if end == "blocked" else end)


def responses_reply(text, end="stop"):
    reason = {"length": "max_output_tokens", "blocked": "content_filter"}.get(end)
    part = {"type": "output_text", "text": text, "annotations": []}
    message = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed"}
    body = {
        "id": "resp_1",
        "object": "response",
        "created_at": 1,
        "model": "m",
        "status": "incomplete" if reason else "completed",
        "incomplete_details": reason and {"reason": reason},
        "output": [message | {"content": [part]}] if text else [],
        "usage": {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15},
    }
    return Raw(200, body)


def anthropic_reply(text, end="stop"):
    thinking = {"type": "thinking", "thinking": '{"score": 9}', "signature": "s"}
    body = {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "m",
        "content": [{"type": "text", "text": text}] if text else [thinking],
        "stop_reason": {"stop": "end_turn", "length": "max_tokens", "blocked": "refusal"}[end],
        "usage": {"input_tokens": 10, "output_tokens": 5},
    }
    return Raw(200, body)


def anthropic_error(status, message):
    kind = {401: "authentication_error", 429: "rate_limit_error"}.get(
        status, "invalid_request_error"
    )
    return Raw(status, {"type": "error", "error": {"type": kind, "message": message}})


def gemini_reply(text, end="stop"):
    reason = {"stop": "STOP", "length": "MAX_TOKENS", "blocked": "PROHIBITED_CONTENT"}[end]
    content = {"content": {"role": "model", "parts": [{"text": text}]}} if text else {}
    usage = {"promptTokenCount": 10, "candidatesTokenCount": 5, "totalTokenCount": 15}
    return Raw(200, {"candidates": [content | {"finishReason": reason}], "usageMetadata": usage})


def gemini_error(status, message, *details):
    name = {429: "RESOURCE_EXHAUSTED", 503: "UNAVAILABLE"}.get(status, "INVALID_ARGUMENT")
    fields = {"code": status, "message": message, "status": name, "details": list(details)}
    return Raw(status, {"error": fields})


PROVIDERS = {
    "chat": Provider(
        lambda server, **own: ChatOpenAI(model="m", base_url=server.url, **QUIET, **own),
        chat_reply,
        openai_error,
    ),
    "responses": Provider(
        lambda server, **own: ChatOpenAI(
            model="m", base_url=server.url, use_responses_api=True, **QUIET, **own
        ),
        responses_reply,
        openai_error,
        cap="max_output_tokens",
    ),
    "azure": Provider(
        lambda server, **own: AzureChatOpenAI(
            azure_deployment="d", azure_endpoint=server.root, api_version="1", **QUIET, **own
        ),
        chat_reply,
        openai_error,
    ),
    "anthropic": Provider(
        lambda server, **own: ChatAnthropic(model="m", base_url=server.root, **QUIET, **own),
        anthropic_reply,
        anthropic_error,
        cap="max_tokens",
    ),
    "gemini": Provider(
        lambda server, **own: ChatGoogleGenerativeAI(
            model="m", base_url=server.root, **QUIET | {"max_retries": 1}, **own
        ),
        gemini_reply,
        gemini_error,
        lambda body: body["generationConfig"],
        "maxOutputTokens",
    ),
}


def as_messages(body):
    """The texts of any provider's request, with the system's first."""
    system = body.get("system") or body.get("systemInstruction", {}).get("parts")
    turns = body.get("messages") or body.get("input") or body["contents"]
    said = [system, *(turn.get("content") or turn["parts"] for turn in turns)]
    return [{"content": text_in(content)} for content in said if content]


def verdict(score):
    return json.dumps({"score": score, "quote": "", "reason": "none"})
