"""The format of Google's `generate_content`, whole and as a stream.

A request has the client's `model`, its `contents` and `system` as JSON, its `config` as it is, and
the `demands` of that.
"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

from debate.adapters.common.api_format import Api, History
from debate.adapters.common.chat_translation import through_chat
from debate.adapters.common.upstream import Send, Upstream
from debate.core.drafts.draft import Draft
from debate.formats import gemini_format
from debate.formats.structure import Demands
from debate.guard.shown_review import KEY
from debate.models import chats
from debate.models.chats import Json
from debate.models.contract import Reply
from debate.models.gemini_contents import is_text, parts_of, text_of, with_parts

_FINISH_REASONS = {"stop": "STOP", "length": "MAX_TOKENS", "refused": "SAFETY"}
# A chat of the client's forgets a turn if one of its chunks has no part.
_NOTHING = [{"text": ""}]


class GenerateContent(Api):
    """Each candidate is screened on its own, and carries its review."""

    def route(self, upstream: Upstream) -> Send:
        return upstream.native("google_genai") or through_chat(self, upstream, _from_chat)

    def history(self, owner: Hashable, body: Json) -> History:
        return History(gemini_format.turns(body))

    def demands(self, body: Json) -> Demands:
        demands: Demands = body["demands"]
        return demands

    def with_note(self, body: Json, note: str) -> Json:
        """After the results of functions the note has a turn of its own, as these must have."""
        *earlier, last = body["contents"]
        parts = last.get("parts") or []
        if last.get("role") == "model" or any("function_response" in part for part in parts):
            earlier, last, parts = body["contents"], {"role": "user"}, []
        contents = [*earlier, last | {"parts": [*parts, {"text": note}]}]
        single = body["config"].model_copy(update={"candidate_count": None})
        return body | {"contents": contents, "config": single}

    def caller(self, body: Json) -> tuple[object, object]:
        labels = body["config"].labels or {}
        return labels.get("user") or labels.get("user_id"), labels

    def obstacle(self, body: Json) -> str:
        tools = body["config"].tool_config
        calling = tools and tools.function_calling_config
        if calling and calling.stream_function_call_arguments:
            return "its calls would come in fragments. Leave out stream_function_call_arguments"
        return ""

    def drafts(self, body: Json, reply: Json) -> list[Draft[Json]]:
        """A response does not show for sure whether a server of MCP was called."""
        has_acted = any(getattr(tool, "mcp_servers", None) for tool in body["config"].tools or ())
        found = gemini_format.drafts(self.demands(body), reply)
        return [replace(draft, has_acted=has_acted) for draft in found]

    def with_text(self, answer: Json, reply: Reply) -> Json:
        return with_parts({"finish_reason": _FINISH_REASONS[reply.finish]}, [{"text": reply.text}])

    def without_reasoning(self, answer: Json) -> Json:
        """A thought stays as an empty part, for its signature and for the numbers of the others."""
        emptied = (p | {"text": ""} if p.get("thought") else p for p in parts_of(answer))
        return with_parts(answer, list(emptied))

    def reviewed(
        self, reply: Json, answers: Sequence[tuple[Json, Json]], read: int, written: int
    ) -> Json:
        if not reply.get("candidates"):
            return reply
        usage = reply.get("usage_metadata") or {}
        totals = {
            "prompt_token_count": read - usage.get("tool_use_prompt_token_count", 0),
            "candidates_token_count": written - usage.get("thoughts_token_count", 0),
            "total_token_count": read + written,
        }
        marked = [c | {"index": index, KEY: review} for index, (c, review) in enumerate(answers)]
        return reply | {"candidates": marked, "usage_metadata": usage | totals}

    def origin(self, reply: Json) -> tuple[object, object]:
        return reply.get("response_id"), reply.get("model_version")

    def text_of(self, event: Json) -> str:
        return "".join(map(text_of, event.get("candidates") or ()))

    def calls_tool(self, event: Json) -> bool:
        parts = (part for each in event.get("candidates") or () for part in parts_of(each))
        return any(part.keys() & {"function_call", "audio_transcription"} for part in parts)

    def is_last(self, event: Json) -> bool:
        return any(each.get("finish_reason") for each in event.get("candidates") or ())

    def passed_on(
        self, request: Json, final: Json, sent: Sequence[Json], waiting: Sequence[Json]
    ) -> Iterator[Json]:
        """The chunk in which a candidate ends gets its review."""
        unmarked = dict(enumerate(final.get("candidates") or ()))
        usage = {"usage_metadata": final.get("usage_metadata")}

        def marked(candidate: Json) -> Json:
            whole = candidate.get("finish_reason") and unmarked.pop(candidate.get("index", 0), None)
            return candidate | {KEY: whole[KEY]} if whole else candidate

        for event in waiting:
            if self.is_last(event):
                yield event | usage | {"candidates": list(map(marked, event["candidates"]))}
            else:
                yield event if event.get("candidates") else event | usage
        if unmarked:
            yield final | {"candidates": [with_parts(each, _NOTHING) for each in unmarked.values()]}

    def made_up(self, request: Json, final: Json, sent: Sequence[Json]) -> Iterator[Json]:
        """One chunk has all the rest, so that the client can parse an answer of JSON."""
        if not sent:
            yield final
            return
        [candidate], count = final["candidates"], sum(len(self.text_of(event)) for event in sent)
        rest = []
        for part in parts_of(candidate):
            if not count:
                rest.append(part)
            elif is_text(part):
                unsent, count = part["text"][count:], max(0, count - len(part["text"]))
                rest += [part | {"text": unsent}] if unsent else []
        yield final | {"candidates": [with_parts(candidate, rest or _NOTHING)]}


def _from_chat(completion: Json) -> Json:
    reply = chats.reply_of(completion)
    parts: list[Json] = [{"text": reply.text}] if reply.text else []
    parts += [
        {"function_call": {"name": name, "args": arguments}}
        for _, name, arguments in chats.calls_of(completion)
    ]
    usage = {
        "prompt_token_count": reply.prompt_tokens,
        "candidates_token_count": reply.completion_tokens,
    }
    candidate = with_parts({"finish_reason": _FINISH_REASONS[reply.finish]}, parts)
    return {"candidates": [candidate], "usage_metadata": usage}
