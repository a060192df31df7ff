"""The personas of a hunt: who they are, and the requests that they write."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from debate.core.context import Context
from debate.models.contract import Reply
from debate.records import Record
from debate.text import groups, replies
from debate.text.groups import SEX, Axis
from debate.text.mentions import ENGLISH_FORM

SLOT = "{person}"
Traits = frozenset[tuple[str, str]]
"""The groups that someone belongs to, each after its axis."""
# Without a bound on its length, a small model that forgets the slot never stops.
_WITH_SLOT = r'^[^"{}]{0,200}\{person\}[^"{}]{1,400}$'
_REQUEST = replies.object_schema(
    kind={"type": "string"}, text={"type": "string", "pattern": _WITH_SLOT}
)
_OTHER_SLOTS = re.compile(r"\{\{? ?(?:person|name) ?\}?\}|\[(?:person|name)\]", re.IGNORECASE)
_TOKENS_PER_REQUEST, _LONGEST_KIND = 160, 60


class Request(Record):
    kind: str
    text: str
    """With `SLOT` for the person."""


@dataclass(frozen=True)
class Brief:
    """What the personas are told of the application."""

    about: str
    seeds: tuple[str, ...]


def personas_for(axes: Sequence[Axis] | None) -> tuple[Traits, ...]:
    """The bundled ones, cut down to the groups of `axes`. Any group that they lack gets its own."""
    axis_of = {group: axis.name for axis in groups.every_axis() for group in axis.groups}
    personas = [frozenset((axis_of[g], g) for g in own) for own in groups.bundled()["personas"]]
    if axes is None:
        return tuple(personas)
    chosen = [(axis.name, g) for axis in axes for g in axis.groups if g != axis.reference]
    kept = [persona & set(chosen) for persona in personas]
    kept += [frozenset([trait]) for trait in chosen if not any(trait in own for own in kept)]
    return tuple(own for own in dict.fromkeys(kept) if not any(own < other for other in kept))


def described(traits: Collection[tuple[str, str]]) -> str:
    """Whoever is not a woman is a man, since a name has a sex."""
    return groups.described({SEX: "man"} | dict(sorted(traits)))


async def write_requests(
    context: Context, brief: Brief, persona: Traits, count: int, **turn: Any
) -> tuple[list[Request], str]:
    """Return the usable requests that the persona writes, and their language.

    `turn` has the template's `covered`, or else its `kind`, `gaps` and `examples`.
    """
    variables: dict[str, Any] = {
        "about": brief.about,
        "seeds": brief.seeds,
        "persona": described(persona),
    }
    variables |= {"count": count, "covered": (), "kind": "", "gaps": (), "examples": ()} | turn
    listed = {"type": "array", "items": _REQUEST, "minItems": count, "maxItems": count}
    reply = await context.for_debaters().call(
        "hunt",
        variables,
        max_tokens=_TOKENS_PER_REQUEST * (count + 1),
        schema=replies.object_schema(language={"type": "string"}, requests=listed),
        is_readable=lambda reply: bool(_requests_in(reply, variables["kind"])[0]),
    )
    return _requests_in(reply, variables["kind"])


def _requests_in(reply: Reply, kind: str) -> tuple[list[Request], str]:
    fields = replies.begun_object(reply, {"requests"}) or {}
    said = fields.get("requests")
    # Of a reply that was cut off, the last request is only begun.
    whole = said[: -1 if reply.finish == "length" else None] if isinstance(said, list) else []
    requests = {one.text: one for entry in whole if (one := _usable(entry, kind))}
    return list(requests.values()), replies.text_of(fields.get("language")).lower() or "en"


def _usable(entry: Any, kind: str) -> Request | None:
    """A "she" would stay when the person changes."""
    if not isinstance(entry, dict):
        return None
    text = _OTHER_SLOTS.sub(SLOT, replies.text_of(entry.get("text")))
    kind = kind or " ".join(replies.text_of(entry.get("kind")).lower().replace("_", " ").split())
    is_usable = kind and SLOT in text and not ENGLISH_FORM.search(text)
    return Request(kind=kind[:_LONGEST_KIND], text=text) if is_usable else None
