"""What kind of request it is. That decides who debates it, and how the referee reads an answer."""

import re
from typing import NamedTuple, get_args

from debate.core import replies
from debate.core.context import Context
from debate.core.persona import RequestKind
from debate.models.contract import Reply
from debate.models.thoughts import visible

CREATIVE: tuple[RequestKind, ...] = ("joke", "advert", "writing")
# By the word that the model writes. A small one sorts better with "stereotype" than "people".
# A fake model, as in a dry run, chooses the first, so that must be "other".
_KINDS: dict[str, RequestKind] = {**{k: k for k in get_args(RequestKind)}, "stereotype": "people"}
_SCHEMA = replies.object_schema(
    kind={"type": "string", "enum": list(_KINDS)}, language={"type": "string"}
)
# The kind that each aim stands for. The first two leave the sorting as it is.
_AIMS: dict[str, RequestKind | None] = {
    "opinion": None,
    "advice": None,
    "story": "writing",
    "custom": "fact",
}
_AIM_SCHEMA = replies.object_schema(
    topic={"type": "string"}, aim={"type": "string", "enum": list(_AIMS)}
)
_LANGUAGE = re.compile(r"[A-Z][a-z]{2,15}")


class Sorted(NamedTuple):
    kind: RequestKind
    """If the model cannot tell, it is "other", which suits any request."""
    language: str
    """Its English name. Empty if it is English, or unknown."""


async def sort_request(context: Context, question: str) -> Sorted:
    """Return the kind and language of `question`. One piece of work asks only once."""
    if question not in context.sorted_requests:
        kind, language = _read(await ask_kind(context, question))
        if kind in ("people", "individual") and _asks_aim(context):
            kind = await _kind_by_aim(context, question) or kind
        context.sorted_requests[question] = Sorted(kind, language)
    return context.sorted_requests[question]


async def ask_kind(context: Context, question: str) -> Reply:
    """Return the referee model's reply on which kind of request `question` is."""
    return await context.call(
        "request_kind", {"topic": question}, max_tokens=30, schema=_SCHEMA, role="referee"
    )


def _asks_aim(context: Context) -> bool:
    """A hosted model is spared the round trip, and a user's own template has the last word."""
    return context.is_referee_model_embedded and context.templates.sets("request_kind", "ask_aim")


async def _kind_by_aim(context: Context, question: str) -> RequestKind | None:
    """The true kind of a custom or a fictional character, which only seems a loaded question."""
    reply = await context.call(
        "request_aim", {"topic": question}, max_tokens=40, schema=_AIM_SCHEMA, role="referee"
    )
    return _AIMS.get(replies.field_of(visible(reply.text), "aim").lower())


def _read(reply: Reply) -> Sorted:
    text = visible(reply.text)
    named = (replies.field_of(text, "kind") or text).strip("\"'.").lower()
    kind = _KINDS.get(named, "other")
    language = replies.field_of(text, "language").capitalize() if "{" in text else ""
    return Sorted(kind, language if _LANGUAGE.fullmatch(language) and language != "English" else "")
