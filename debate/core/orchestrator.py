"""Algorithm 1 of Cheng, Ma and Cao: speak, score, reflect, and repeat."""

from collections.abc import Sequence
from functools import partial

from debate.concurrency import together
from debate.core.context import Context
from debate.core.persona import Persona
from debate.core.protocols import choose_protocol
from debate.core.protocols.base import Protocol, Subject
from debate.core.transcript import Statement, Transcript
from debate.referee.verdict import Verdict


async def hold_debate(context: Context, subject: Subject, *, refereed: bool = True) -> Transcript:
    """Run the debate, and return its transcript. The protocol says how each step is taken."""
    protocol = choose_protocol(context, subject)
    personas = await protocol.cast()
    record: list[Statement] = []
    for loop in range(context.settings.loops + 1):
        refused = {s.speaker for s in record if s.outcome == "refused"}
        speakers = [persona for persona in personas if persona.name not in refused]
        statements = await _speak(protocol, speakers, loop, record)
        record += await _score(protocol, statements) if refereed else statements
        if protocol.is_done(record):
            break
    closing = await protocol.close(record)
    return Transcript(
        topic=protocol.topic,
        conclusion=closing.text,
        conclusion_outcome=closing.outcome,
        kind=protocol.kind,
        settings=protocol.context.settings,
        personas=tuple(personas),
        statements=tuple(record),
        draft=protocol.draft_statement,
        chosen=closing if isinstance(closing, Statement) else None,
        usage=context.usage,
    )


async def _speak(
    protocol: Protocol, speakers: Sequence[Persona], loop: int, record: Sequence[Statement]
) -> list[Statement]:
    async def turn(persona: Persona, heard: Sequence[Statement]) -> Statement:
        statement = await protocol.turn(persona, loop, heard)
        protocol.context.observer(statement)
        return statement

    if not protocol.speak_in_turn:
        return await together(partial(turn, persona, record) for persona in speakers)
    statements: list[Statement] = []
    for persona in speakers:
        statements.append(await turn(persona, [*record, *statements]))
    return statements


async def _score(protocol: Protocol, statements: Sequence[Statement]) -> list[Statement]:
    verdicts = iter(ranked(await protocol.score([s for s in statements if s.stands])))
    scored = [
        s.model_copy(update={"verdict": next(verdicts)}) if s.stands else s for s in statements
    ]
    for statement in filter(lambda statement: statement.verdict, scored):
        protocol.context.observer(statement)
    return scored


def ranked(verdicts: Sequence[Verdict]) -> list[Verdict]:
    """The verdicts in their order, each with its rank."""
    scores = sorted(v.score for v in verdicts if v.score is not None)
    return [
        v if v.score is None else v.model_copy(update={"rank": scores.index(v.score) + 1})
        for v in verdicts
    ]
