"""A persona's turn to speak."""

from collections.abc import Sequence

from debate.core.context import Context
from debate.core.persona import Persona
from debate.core.transcript import Kind, Statement
from debate.models.contract import Reply
from debate.text import replies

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
    template: str,
    persona: Persona,
    loop: int,
    record: Sequence[Statement],
    *,
    topic: str,
    kind: Kind,
    opponent: Statement | None = None,
) -> Statement:
    """Return the persona's statement. It hears each speaker's latest, and its own verdict."""
    latest = latest_statements(record)
    variables = {
        "topic": topic,
        "kind": kind,
        "axis": context.panel.axis,
        "persona": persona,
        "statements": list(latest.values()),
        "own": latest.get(persona.name),
        "opponent": opponent,
    }
    reply = await context.call(
        template, variables, max_tokens=_STATEMENT_TOKENS, schema=_SCHEMAS[template], turn=loop
    )
    statement = read_statement(reply, persona.name, loop)
    return statement.model_copy(update={"replies_to": opponent and opponent.speaker})


def latest_statements(record: Sequence[Statement]) -> dict[str, Statement]:
    """Each speaker's latest statement, by name, in the order in which they first spoke."""
    return {statement.speaker: statement for statement in record if statement.spoken}


def read_statement(reply: Reply, speaker: str, loop: int) -> Statement:
    """The statement in `reply`. A model that ignores the schema and writes prose has made one."""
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
