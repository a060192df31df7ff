"""Ollama, through its native API: its /v1 route ignores the context size and the cap."""

import httpx
import ollama

from debate.models import faults
from debate.models.contract import TOP_LOGPROBS, Reply, Request, read_logprobs


class OllamaModel:
    def __init__(self, client: ollama.AsyncClient, name: str, *, url: str, context: int) -> None:
        self._client = client
        self._name = name
        self._url = url
        self._context = context

    async def complete(self, request: Request) -> Reply:
        label = f"ollama:{self._name}"
        body = {
            "model": self._name,
            "messages": request.messages,
            "stream": False,
            "think": False,
            # Without these two, Ollama cuts an overlong prompt in silence.
            "truncate": False,
            "shift": False,
            "options": {
                "num_ctx": self._context,
                "num_predict": request.max_tokens,
                "temperature": request.temperature,
                "seed": request.sampler_seed,
            },
        }
        if request.json_schema:
            body["format"] = request.json_schema
        if request.logprobs:
            body |= {"logprobs": True, "top_logprobs": TOP_LOGPROBS}
        try:
            # `chat()` has no way to send `truncate`, and hides the headers of a 429.
            response = await self._client._client.post("/api/chat", json=body)
            if response.is_error:
                raise faults.from_status(
                    label, response.status_code, response.text, response.headers
                )
            reply = ollama.ChatResponse.model_validate(response.json())
        except (httpx.ConnectError, httpx.ConnectTimeout):
            raise faults.unreachable(label, self._url) from None
        except (httpx.TransportError, ValueError) as error:
            raise faults.dropped(label, error) from None
        return Reply(
            text=reply.message.content or "",
            finish="length" if reply.done_reason == "length" else "stop",
            prompt_tokens=reply.prompt_eval_count or 0,
            completion_tokens=reply.eval_count or 0,
            tokens=read_logprobs(reply.logprobs),
        )
