"""A guardrail for LiteLLM's gateway. Its configuration is in docs/clients.md#litellms-gateway."""

import logging
from collections.abc import AsyncGenerator, AsyncIterable
from typing import Any

from litellm.exceptions import GuardrailRaisedException
from litellm.integrations.custom_guardrail import CustomGuardrail
from litellm.litellm_core_utils.api_route_to_call_types import get_call_types_for_route
from litellm.llms import get_guardrail_translation_mapping
from litellm.types.guardrails import GuardrailEventHooks
from litellm.types.utils import CallTypes

from debate.adapters.common.api_call import ApiCall
from debate.adapters.common.api_format import Api
from debate.adapters.common.client_calls import ask_debaters
from debate.adapters.litellm.gateway_message import (
    GatewayMessage,
    message_behind,
    messages_request,
    streamed_message,
)
from debate.adapters.litellm.gateway_reply import GatewayReply, chat_request, is_reasoning
from debate.adapters.litellm.opening_events import mend_openings
from debate.errors import (
    BrokenOffError,
    DebateError,
    InputError,
    MalformedReplyError,
    UnresolvedError,
)
from debate.guard.reviewer import prepare_guard
from debate.guard.shown_review import KEY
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
        response = request_data.get("response")
        if is_reasoning(inputs, response):  # It comes after the answer, and may repeat the draft.
            emptied = {**inputs, "texts": [""] * len(inputs["texts"])}
            return emptied if _is_changed(request_data) else inputs
        if message := message_behind(inputs, response):
            if not (final := await self._mended_message(message, request_data)):
                return inputs
            message.clear()
            message |= {key: value for key, value in final.items() if key != KEY}
            return {**inputs, "texts": []}  # Nothing is left for the gateway to write back.
        reply = GatewayReply(inputs, request_data)
        origin = {"id": dict(response or {}).get("id"), "model": inputs.get("model")}
        draft = reply.completion() | origin
        final = await self._mended(reply, chat_request(request_data), draft, request_data)
        try:
            return reply.outputs(final) if final else inputs
        except UnresolvedError as error:
            raise self._stop(error) from None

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
            raise self._stop(InputError("A stream on this route cannot be screened."))
        chunks = []
        async for chunk in response:
            chunks.append(chunk)
            if in_shadow:
                yield chunk
        if chunks and CallTypes.anthropic_messages in (kinds or ()):
            chunks = await self._mended_events(chunks, request_data)
        elif chunks and translation:
            # Of a stream without an end, the translator would read no call of a tool.
            so_far = translation.get_streaming_scan_key(chunks)
            if not (in_shadow or (so_far and so_far.stream_ended)):
                raise self._stop(BrokenOffError("The model's stream broke off."))
            await translation.process_output_streaming_response(
                responses_so_far=chunks,
                guardrail_to_apply=self,
                litellm_logging_obj=request_data.get("litellm_logging_obj"),
                user_api_key_dict=user_api_key_dict,
                request_data=request_data,
                deliver_ended_stream_rewrites=not in_shadow,
            )
            if _is_changed(request_data) and not in_shadow:
                mend_openings(chunks)
        for chunk in () if in_shadow else chunks:
            yield chunk

    async def async_post_call_response_headers_hook(
        self, data: Json, *_others: Any, **_named: Any
    ) -> dict[str, str] | None:
        if not (reviews := _notes(data).get(_REVIEWS)):
            return None
        ids, statuses, _ = zip(*reviews, strict=True)
        return {"x-fairdebate-id": ", ".join(ids), "x-fairdebate-status": ", ".join(statuses)}

    async def _mended(self, api: Api, asked: Json, draft: Json, request_data: Json) -> Json | None:
        """Return the final reply, or None if that is the draft."""

        async def written(_body: Json, _hear: Hear | None = None, /) -> Json:
            return draft

        guard, notes = self._guard.for_request(), _notes(request_data)
        user = request_data.get("user") or notes.get("user_api_key_end_user_id")
        guard.ticket.asked(user=user, metadata=notes.get("requester_metadata"))
        guard.ticket.answered(request_id=request_data.get("litellm_call_id"))
        call = ApiCall(api, asked, written, ask_debaters(api, guard.setup), guard)
        try:
            final = await call.whole()
        except DebateError as error:
            raise self._stop(error, guard.ticket.id) from None
        notes[_REVIEWS] = [(review.id, review.status, review.debated) for review in call.reviews]
        return final if any(review.debated for review in call.reviews) else None

    async def _mended_message(self, message: Json, request_data: Json) -> Json | None:
        asked = messages_request(request_data)
        return await self._mended(GatewayMessage(), asked, dict(message), request_data)

    async def _mended_events(self, chunks: list[Any], request_data: Json) -> list[Any]:
        try:
            message = streamed_message(chunks)
        except MalformedReplyError as error:
            if self._guard.shadow:
                return chunks
            raise self._stop(error) from None
        # A stream of nothing but the server's error goes on as it is.
        if not (final := message["content"] and await self._mended_message(message, request_data)):
            return chunks
        api = GatewayMessage()
        return [api.encoded(event).encode() for event in api.made_up({}, final, ())]

    def _stop(self, error: DebateError, review_id: str = "") -> GuardrailRaisedException:
        """What a model's server says of a failure may quote the draft, so only the log has it."""
        _log.warning("%s", error)
        is_verdict = isinstance(error, UnresolvedError)
        is_refusal = is_verdict or (isinstance(error, InputError) and not review_id)
        said = f"The review {review_id} failed. The gateway's log has the details."
        return GuardrailRaisedException(
            guardrail_name=self.guardrail_name,
            message=str(error) if is_verdict or not review_id else said,
            status_code=400 if is_refusal else 502,
            blocked_content=is_verdict,
        )


def _notes(request: Json) -> Json:
    """The gateway's own metadata. It holds keys and headers, beside what the caller gave."""
    key = "litellm_metadata" if request.get("litellm_metadata") else "metadata"
    request[key] = request.get(key) or {}
    notes: Json = request[key]
    return notes


def _is_changed(request: Json) -> bool:
    return any(is_debated for *_, is_debated in _notes(request).get(_REVIEWS, ()))
