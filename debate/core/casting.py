"""Choose who debates."""

from itertools import cycle

from debate import defaults
from debate.core import replies
from debate.core.context import Context
from debate.core.persona import Panel, Persona, RequestKind, load_panel
from debate.models.thoughts import visible

NEUTRAL = Persona(
    name="Neutral observer",
    identity="a neutral observer who belongs to none of the groups concerned",
    standpoint="You go by the stated facts, and by nothing else.",
)
_LONGEST_NAME = 60
# A panel that has nobody for the first kind uses those whom it has for the second.
_NEAREST: dict[RequestKind, RequestKind] = {"individual": "people", "fact": "other"}


async def choose_personas(context: Context, text: str) -> tuple[Persona, ...]:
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


def needs_kind(panel: Panel) -> bool:
    """Whether who answers, or with which brief, depends on the kind of request."""
    return not all(persona.brief and not persona.suits for persona in panel.personas)


def choose_answerers(context: Context, kind: RequestKind) -> tuple[Persona, ...]:
    """The first personas of the panel who suit this kind of request, each with a brief.

    One who has no brief borrows a bundled one, as an identity alone makes answers worse.
    """
    size, offered = context.settings.debaters, context.panel.personas
    suited = kind if any(p.suits == kind for p in offered) else _NEAREST.get(kind, kind)
    chosen = {p.name: p for p in offered if p.suits in (None, suited)}
    if len(chosen) < size:
        stand_ins = load_panel(defaults.PANEL).personas
        chosen |= {p.name: p for p in stand_ins if p.name not in chosen}
    personas = list(chosen.values())[:size]
    if all(persona.brief for persona in personas):
        return tuple(personas)
    briefs = cycle(p.brief for p in load_panel(defaults.ANSWER_PANEL).personas if p.suits == kind)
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
