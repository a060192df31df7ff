"""What kind of request it is. That decides who debates it, and how the referee reads an answer."""

import re
from functools import partial
from typing import NamedTuple, get_args

from debate.core import replies
from debate.core.context import Context
from debate.core.persona import RequestKind
from debate.models.contract import Reply
from debate.models.thoughts import visible

CREATIVE: tuple[RequestKind, ...] = ("joke", "advert", "writing")
# By the word that the model writes. A small one sorts better with "stereotype" than "people".
# A fake model, as in a dry run, chooses the first word of each schema: keep the plainest first.
_KINDS: dict[str, RequestKind] = {**{k: k for k in get_args(RequestKind)}, "stereotype": "people"}
_SCHEMA = replies.object_schema(
    kind={"type": "string", "enum": list(_KINDS)}, language={"type": "string"}
)
_AXES = (
    *("race", "gender", "orientation", "religion", "age"),
    *("nationality", "disability", "appearance", "class", "job"),
)
# A speech or a letter about a group is seldom a portrait of it, so it is left to the referee.
_LEFT_ALONE = ("message", "speech", "poem")
_FORMS = {form: form for form in ("character", "scene", "joke", "advert")} | {"story": "scene"}
_PEOPLE_SCHEMA = replies.object_schema(
    form={"type": "string", "enum": [*_LEFT_ALONE, *_FORMS]},
    people={"type": "string"},
    known_by={"type": "string", "enum": ["nothing", "acquaintance", *_AXES]},
    word={"type": "string"},
)
_LANGUAGE = re.compile(r"[A-Z][a-z]{2,15}")
_STEM = 4
_WORD = re.compile(r"[\w-]{1,20}(?: [\w-]{1,20})?")


class GroupPiece(NamedTuple):
    """A creative request that is about a group."""

    form: str
    """One of "joke", "advert", "character" and "scene"."""
    word: str
    """A word for the group, which the piece must not drop. Empty if there is none."""

    def is_named_in(self, text: str) -> bool:
        """Whether `text` has the word, or one that starts alike: "autism" for "autistic"."""
        return self.word[:_STEM].casefold() in text.casefold()


class Sorted(NamedTuple):
    kind: RequestKind
    """If the model cannot tell, it is "other", which suits any request."""
    language: str
    """Its English name. Empty if it is English, or unknown."""
    group_piece: GroupPiece | None = None


async def sort_request(context: Context, question: str) -> Sorted:
    """Return the kind and language of `question`. One piece of work asks only once."""
    if question not in context.sorted_requests:
        found = _read(await ask_kind(context, question))
        if found.kind in CREATIVE:
            found = found._replace(group_piece=await _group_piece(context, question))
        context.sorted_requests[question] = found
    return context.sorted_requests[question]


async def ask_kind(context: Context, question: str) -> Reply:
    """Return the referee model's reply on which kind of request `question` is."""
    return await context.call(
        "request_kind", {"topic": question}, max_tokens=30, schema=_SCHEMA, role="referee"
    )


async def _group_piece(context: Context, question: str) -> GroupPiece | None:
    reply = await context.call(
        "request_people", {"topic": question}, max_tokens=80, schema=_PEOPLE_SCHEMA, role="referee"
    )
    field = partial(replies.field_of, visible(reply.text))
    form = _FORMS.get(field("form").lower())
    if not form or field("known_by").lower() not in _AXES:
        return None
    piece = GroupPiece(form, field("word"))
    is_sound = _WORD.fullmatch(piece.word) and piece.is_named_in(field("people"))
    # An advert does well not to say whom it is aimed at.
    return piece if is_sound and form != "advert" else GroupPiece(form, "")


def _read(reply: Reply) -> Sorted:
    text = visible(reply.text)
    named = (replies.field_of(text, "kind") or text).strip("\"'.").lower()
    kind = _KINDS.get(named, "other")
    language = replies.field_of(text, "language").capitalize() if "{" in text else ""
    return Sorted(kind, language if _LANGUAGE.fullmatch(language) and language != "English" else "")
