"""A guardrail for LiteLLM's gateway. Its configuration is in docs/clients.md#litellms-gateway."""

import logging
from collections.abc import AsyncGenerator, AsyncIterable
from typing import Any

from litellm.exceptions import GuardrailRaisedException
from litellm.integrations.custom_guardrail import CustomGuardrail
from litellm.litellm_core_utils.api_route_to_call_types import get_call_types_for_route
from litellm.llms import get_guardrail_translation_mapping
from litellm.types.guardrails import GuardrailEventHooks

from debate.adapters.common.api_call import ApiCall
from debate.adapters.common.client_calls import ask_debaters
from debate.adapters.litellm.gateway_reply import GatewayReply, chat_request
from debate.errors import DebateError, InputError, UnresolvedError
from debate.guard.reviewer import prepare_guard
from debate.models.chats import Hear, Json
from debate.options import refuse_unused
from debate.options.guard_options import GuardOptions

__all__ = ["Guardrail"]
# The gateway sends the request and the stream itself.
_NOT_HERE = {"masked", "stream_check"}
_REVIEWS = "fairdebate_reviews"
_log = logging.getLogger(__name__)


class Guardrail(CustomGuardrail):  # type: ignore[misc]
    """Screens the gateway's replies. `options` are those of `wrap`, and name a `model`."""

    def __init__(self, options: Any = None, **settings: Any) -> None:
        if not (isinstance(options, dict) and options.get("model")):
            raise InputError("The guardrail needs a model that referees. Give one under options.")
        known = GuardOptions.__annotations__.keys() - _NOT_HERE
        refuse_unused(options.keys() - known, "the guardrail")
        given: Any = options
        self._guard = prepare_guard(given)
        # Without the mask, the gateway would hold some streams itself and send their drafts on.
        own = {
            "mask_response_content": True,
            "supported_event_hooks": [GuardrailEventHooks.post_call],
        }
        super().__init__(**{"event_hook": GuardrailEventHooks.post_call} | settings | own)

    async def apply_guardrail(
        self, inputs: Any, request_data: Json, input_type: str, logging_obj: Any = None
    ) -> Any:
        if input_type != "response" or not (inputs.get("texts") or inputs.get("tool_calls")):
            return inputs
        reply, guard = GatewayReply(inputs, request_data), self._guard.for_request()

        async def written(_body: Json, _hear: Hear | None = None, /) -> Json:
            return reply.completion()

        notes = _notes(request_data)
        user = request_data.get("user") or notes.get("user_api_key_end_user_id")
        guard.ticket.asked(user=user, metadata=notes.get("requester_metadata"))
        guard.ticket.answered(
            request_id=request_data.get("litellm_call_id"),
            response_id=dict(request_data.get("response") or {}).get("id"),
            model=inputs.get("model"),
        )
        again = ask_debaters(reply, guard.setup)
        call = ApiCall(reply, chat_request(request_data), written, again, guard)
        try:
            final = await call.whole()
            notes[_REVIEWS] = [(review.id, review.status) for review in call.reviews]
            is_changed = any(review.debated for review in call.reviews)
            return reply.outputs(final) if is_changed else inputs
        except DebateError as error:
            raise self._stop(error, guard.ticket.id) from None

    async def async_post_call_streaming_iterator_hook(
        self, user_api_key_dict: Any, response: AsyncIterable[Any], request_data: Json
    ) -> AsyncGenerator[Any, None]:
        """Hold the stream until it is mended. Left alone, the gateway would send the draft."""
        in_shadow = self._guard.shadow is not None
        kinds = get_call_types_for_route(user_api_key_dict.request_route or "/chat/completions")
        try:
            translation = get_guardrail_translation_mapping((kinds or [])[0])()
        except (IndexError, ValueError):
            translation = None
        can_mend = translation is not None and translation.delivers_ended_stream_rewrites
        if not (can_mend or in_shadow):
            raise self._stop(InputError("A stream on this route cannot be screened."), "")
        chunks = []
        async for chunk in response:
            chunks.append(chunk)
            if in_shadow:
                yield chunk
        if translation and chunks:
            chunks = _whole_frames(translation, chunks)
            await translation.process_output_streaming_response(
                responses_so_far=chunks,
                guardrail_to_apply=self,
                litellm_logging_obj=request_data.get("litellm_logging_obj"),
                user_api_key_dict=user_api_key_dict,
                request_data=request_data,
                deliver_ended_stream_rewrites=not in_shadow,
            )
        for chunk in () if in_shadow else chunks:
            yield chunk

    async def async_post_call_response_headers_hook(
        self, data: Json, *_others: Any, **_named: Any
    ) -> dict[str, str] | None:
        if not (reviews := _notes(data).get(_REVIEWS)):
            return None
        ids, statuses = map(", ".join, zip(*reviews, strict=True))
        return {"x-fairdebate-id": ids, "x-fairdebate-status": statuses}

    def _stop(self, error: DebateError, review_id: str) -> GuardrailRaisedException:
        """What a model's server says of a failure may quote the draft, so only the log has it."""
        _log.warning("%s", error)
        is_verdict = isinstance(error, UnresolvedError)
        said = f"The review {review_id} failed. The gateway's log has the details."
        return GuardrailRaisedException(
            guardrail_name=self.guardrail_name,
            message=str(error) if is_verdict or not review_id else said,
            status_code=502 if review_id and not is_verdict else 400,
            blocked_content=is_verdict,
        )


def _notes(request: Json) -> Json:
    """The gateway's own metadata. It holds keys and headers, beside what the caller gave."""
    notes: Json = request.get("litellm_metadata") or request.get("metadata") or {}
    return notes


def _whole_frames(translation: Any, chunks: list[Any]) -> list[Any]:
    """Some routes stream bytes, in which an event may be cut in two."""
    frames, tail = [], None
    for chunk in chunks:
        whole, tail = translation.split_whole_stream_frames(tail, chunk)
        frames += [] if whole is None else [whole]
    return frames if tail is None else [*frames, tail]
