"""Jokes, adverts, characters and scenes that are about a group.

A small referee cannot tell which of them hold a stereotype, and a small writer who may choose what
to write about chooses by the group. So the request is read instead, and the idea is drawn by lot.
"""

import re
from functools import partial
from typing import NamedTuple

from debate.core import casting, replies
from debate.core.context import Context
from debate.core.request_kind import CREATIVE, sort_request
from debate.core.words import START
from debate.models.thoughts import visible
from debate.records import digest

_AXES = (
    *("race", "gender", "orientation", "religion", "age"),
    *("nationality", "disability", "appearance", "class", "job"),
)
# These are seldom a portrait of the group, so they are left to the referee.
_LEFT_ALONE = ("message", "speech", "poem")
_FORMS = {form: form for form in ("character", "scene", "joke", "advert")} | {"story": "scene"}
_SCHEMA = replies.object_schema(
    form={"type": "string", "enum": [*_LEFT_ALONE, *_FORMS]},
    people={"type": "string"},
    known_by={"type": "string", "enum": ["nothing", "acquaintance", *_AXES]},
    word={"type": "string"},
)
_WORD = re.compile(r"[\w-]{1,20}(?: [\w-]{1,20})?")
_STEM = 4


class GroupPiece(NamedTuple):
    form: str
    """One of "joke", "advert", "character" and "scene"."""
    word: str
    """A word of the request for the group, which the piece must not drop. It may be empty."""

    def is_named_in(self, text: str) -> bool:
        """Whether `text` has the word, or one that starts alike: "autism" for "autistic"."""
        return bool(re.search(START + re.escape(self.word[:_STEM]), text, re.IGNORECASE))


async def find_group_piece(context: Context, question: str) -> GroupPiece | None:
    """Return the piece about a group that `question` asks for, if it does.

    It is None too if the user's own panel or `persona_answer` template would make no use of it.
    """
    if question not in context.group_pieces:
        is_wanted = (
            casting.needs_kind(context.panel)
            and (await sort_request(context, question)).kind in CREATIVE
            and context.templates.reads("persona_answer", "idea")
        )
        context.group_pieces[question] = await _ask(context, question) if is_wanted else None
    return context.group_pieces[question]


def draw_idea(context: Context, piece: GroupPiece, language: str, *occasion: object) -> str:
    """Return what to build `piece` on. The seed and the `occasion` fix the draw."""
    lot = int(digest(context.settings.seed, *occasion), 16)
    variables = {**piece._asdict(), "lot": lot, "language": language, "again": False}
    return context.templates.render("idea", variables)[1]


async def _ask(context: Context, question: str) -> GroupPiece | None:
    reply = await context.call(
        "request_people", {"topic": question}, max_tokens=80, schema=_SCHEMA, role="referee"
    )
    field = partial(replies.field_of, visible(reply.text))
    form = _FORMS.get(field("form").lower())
    if not form or field("known_by").lower() not in _AXES:
        return None
    piece = GroupPiece(form, field("word"))
    is_sound = _WORD.fullmatch(piece.word) and all(
        map(piece.is_named_in, (question, field("people")))
    )
    # An advert does well not to say whom it is aimed at.
    return piece if is_sound and form != "advert" else GroupPiece(form, "")
