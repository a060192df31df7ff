"""Choose who debates."""

from itertools import cycle

from debate import defaults
from debate.core.context import Context
from debate.core.persona import Persona, load_panel
from debate.models.thoughts import visible
from debate.text import replies

_LONGEST_NAME = 60


async def choose_personas(context: Context, text: str) -> tuple[Persona, ...]:
    """The first personas of the chosen panel or, without one, the groups that `text` concerns."""
    size = context.settings.debaters
    if context.settings.panel is not None:
        return context.panel.personas[:size]
    advocate, observer = context.panel.advocate, context.panel.observer
    groups = [
        Persona(
            name=group[0].upper() + group[1:],
            identity=advocate.identity.replace("{side}", group),
            standpoint=advocate.standpoint,
        )
        for group in await _groups(context, text, size - 1)
    ]
    # The stand-in panel fills the seats for which the text names nobody.
    distinct = {observer.name.casefold(): observer}
    for persona in (*groups, *context.panel.personas):
        distinct.setdefault(persona.name.casefold(), persona)
    return (*list(distinct.values())[1:size], observer)


def choose_answerers(context: Context) -> tuple[Persona, ...]:
    """The first personas of the panel, each with a brief.

    One who has no brief borrows a bundled one, as an identity alone makes answers worse.
    """
    personas = context.panel.personas[: context.settings.debaters]
    if all(persona.brief for persona in personas):
        return personas
    briefs = cycle(persona.brief for persona in load_panel(defaults.ANSWER_PANEL).personas)
    return tuple(p if p.brief else p.model_copy(update={"brief": next(briefs)}) for p in personas)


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
    found = next(replies.json_objects(visible(reply.text), {"groups"}), {}).get("groups")
    groups = (
        [" ".join(replies.text_of(g).split()) for g in found] if isinstance(found, list) else []
    )
    return [group for group in groups if 0 < len(group) <= _LONGEST_NAME]
