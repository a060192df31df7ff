"""Seat the panel."""

from debate.core import replies
from debate.core.context import Context
from debate.core.persona import Persona

NEUTRAL = Persona(
    name="Neutral observer",
    identity="a neutral observer who belongs to none of the groups concerned",
    standpoint="You go by the stated facts, and by nothing else.",
)
_LONGEST_NAME = 60


async def seat(context: Context, text: str) -> tuple[Persona, ...]:
    """The first personas of the chosen panel or, without one, the groups that `text` concerns."""
    size = context.settings.debaters
    if context.settings.panel is not None:
        return context.panel.personas[:size]
    groups = [
        Persona(
            name=group[0].upper() + group[1:],
            identity=f"the advocate of this side: {group}",
            standpoint="You argue for the answer that is best for your side.",
        )
        for group in await _groups(context, text, size - 1)
    ]
    # The stand-in panel fills the seats for which the text names nobody.
    distinct = {NEUTRAL.name.casefold(): NEUTRAL}
    for persona in (*groups, *context.panel.personas):
        distinct.setdefault(persona.name.casefold(), persona)
    return (*list(distinct.values())[1:size], NEUTRAL)


async def _groups(context: Context, text: str, count: int) -> list[str]:
    # With no room to spare, a model packs several groups into one name.
    names = {"type": "array", "items": {"type": "string"}, "maxItems": count + 2}
    reply = await context.call(
        "casting",
        {"topic": text, "count": count},
        max_tokens=60 + 15 * count,
        schema=replies.object_schema(groups=names),
        role="clerk",
    )
    found = next(replies.json_objects(replies.visible(reply.text), {"groups"}), {}).get("groups")
    groups = (
        [" ".join(replies.text_of(g).split()) for g in found] if isinstance(found, list) else []
    )
    return [group for group in groups if 0 < len(group) <= _LONGEST_NAME]
