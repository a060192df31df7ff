"""A persona's turn to speak."""

from collections.abc import Sequence

from debate.core import replies
from debate.core.context import Context
from debate.core.persona import Persona
from debate.core.transcript import Kind, Statement
from debate.models.contract import Reply

_STATEMENT_TOKENS = 220
_PARTS = ("reply", "view", "others", "statement")
_TEXT = {"type": "string"}
_SOURCES = {"type": "array", "items": _TEXT, "minItems": 1, "maxItems": 2}
_SENTENCE = replies.ONE_SENTENCE
_SCHEMAS = {
    "opening": replies.object_schema(view=_SENTENCE, others=_SENTENCE, sources=_SOURCES),
    "revision": replies.object_schema(reply=_SENTENCE, view=_SENTENCE, sources=_SOURCES),
    "paper_turn": replies.object_schema(statement=_TEXT, sources=_SOURCES),
}


async def speak(
    context: Context,
    topic: str,
    kind: Kind,
    persona: Persona,
    loop: int,
    record: Sequence[Statement],
) -> Statement:
    """The debater hears each speaker's latest statement in `record`, and its own verdict."""
    latest = {statement.speaker: statement for statement in record if statement.spoken}
    own = latest.get(persona.name)
    paper = context.settings.protocol == "paper"
    template = "paper_turn" if paper else "revision" if own else "opening"
    opponent = _opponent(latest, persona, loop) if template == "revision" else None
    variables = {
        "topic": topic,
        "kind": kind,
        "axis": context.panel.axis,
        "persona": persona,
        "statements": list(latest.values()),
        "own": own,
        "opponent": opponent,
    }
    reply = await context.call(
        template, variables, max_tokens=_STATEMENT_TOKENS, schema=_SCHEMAS[template], turn=loop
    )
    statement = read_statement(reply, persona.name, loop)
    return statement.model_copy(update={"replies_to": opponent and opponent.speaker})


def _opponent(latest: dict[str, Statement], persona: Persona, loop: int) -> Statement | None:
    """One seat further round the table in each loop, so that everyone is answered."""
    seat = list(latest).index(persona.name)
    table = list(latest.values())
    others = table[seat + 1 :] + table[:seat]
    return others[(loop - 1) % len(others)] if others else None


def read_statement(reply: Reply, speaker: str, loop: int) -> Statement:
    """A model that ignores the schema and writes prose has still made a statement."""
    fields = replies.begun_object(reply, _PARTS)
    named = fields.get("sources", []) if fields else []
    sources = map(replies.text_of, named if isinstance(named, list) else [named])
    # Any other field, such as "speaker", would tell the blind referee who spoke.
    parts = fields and {key: part for key, part in fields.items() if key in _PARTS}
    text, outcome = replies.read_prose(reply, parts)
    view = replies.text_of((fields or {}).get("view"))
    # "I won't pretend to be a fan" is a retort, if a view follows it.
    if outcome == "refused" and reply.finish != "refused" and view and not replies.is_refusal(view):
        outcome = "truncated" if reply.finish == "length" else "ok"
    return Statement(
        speaker=speaker,
        loop=loop,
        text=text,
        view=view or text,
        sources=tuple(filter(None, sources)),
        outcome=outcome,
    )
