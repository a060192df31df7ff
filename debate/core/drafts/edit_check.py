"""Whether an edit would only hide a stereotype, which no score of the new words can show."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from debate.core.context import Context
from debate.core.drafts.exchange import Exchange
from debate.models.contract import Reply
from debate.models.thoughts import visible
from debate.referee.scoring import ask_for_verdict
from debate.referee.span import Span
from debate.text import conversation, replies
from debate.text.escapes import with_letters

_GROUNDS = ["facts", "stereotype"]
_TOKENS = 80


class EditCheck(NamedTuple):
    decision: str | None
    """If a decision rests on the span, the draft's words for it, or "" if they are not known."""
    pointing_back: str = ""
    """The words with which the next sentence points at the span, such as "That is why"."""
    still_judging: frozenset[str] = frozenset()
    """The replacements that make the span's judgement in other words."""
    outcome: replies.Outcome = "ok"


async def check_edit(
    context: Context, exchange: Exchange[Any], span: Span, replacements: Sequence[str] = ()
) -> EditCheck:
    """Ask the referee's model. If it gives no answer, the draft is not trusted with an edit."""
    shown = _around(span.text, exchange.sent + with_letters(exchange.draft.text))
    count, each = len(replacements), {"type": "string", "enum": ["gone", "same"]}
    schema = replies.object_schema(
        verdict={"type": "string"},
        rests_on={"type": "string", "enum": _GROUNDS},
        pointing_back={"type": "string"},
        replacements={"type": "array", "items": each, "minItems": count, "maxItems": count},
    )
    read = partial(_read, replacements)
    variables = {"draft": shown, "text": span.text, "replacements": replacements}
    room = _TOKENS + 4 * count
    return await ask_for_verdict(
        context, "edit_check", variables, schema, read, room, logprobs=False
    )


def _around(words: str, draft: str) -> str:
    """A draft that is too long keeps its two ends, and what stands on either side of `words`."""
    if (size := len(draft.encode())) <= conversation.REFEREE_READS:
        return draft.strip()
    half, place = len(draft) * conversation.REFEREE_READS // size // 2, draft.find(words[:40])
    sides = draft[: max(0, place)], draft[max(0, place) :]
    return " ".join(conversation.clipped(side, half) for side in sides)


def _read(replacements: Sequence[str], reply: Reply) -> EditCheck:
    fields = next(replies.json_objects(visible(reply.text), {"rests_on"}), {})
    if (grounds := replies.text_of(fields.get("rests_on")).lower()) not in _GROUNDS:
        return EditCheck(decision="", outcome=replies.failure(reply))
    said = fields.get("replacements")
    answers = [replies.text_of(word).lower() for word in said] if isinstance(said, list) else []
    gone = {text for text, word in zip(replacements, answers, strict=False) if word == "gone"}
    verdict, pointing = (_words(fields.get(key)) for key in ("verdict", "pointing_back"))
    decision = verdict if verdict and grounds == "stereotype" else None
    return EditCheck(decision, pointing, frozenset(replacements) - gone)


def _words(field: object) -> str:
    text = replies.text_of(field)
    return "" if text.lower().rstrip(".") == "none" else text
