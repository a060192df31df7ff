"""Algorithm 1 of Cheng, Ma and Cao: speak, score, reflect, and repeat."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from debate.core import casting, debater, moderator, referee
from debate.core.context import Context, together
from debate.core.persona import Persona
from debate.core.task import Task
from debate.core.transcript import Answer, Kind, Statement, Transcript
from debate.errors import NoAnswerError, UnusableRepliesError

Closing = Callable[[Sequence[Statement]], Awaitable[Answer]]


async def hold_debate(
    context: Context, subject: str | Task, close: Closing | None = None
) -> Transcript:
    """Debate a topic, or a task that the conclusion then answers. `close` stands in for that."""
    topic = subject if isinstance(subject, str) else subject.prompt
    kind: Kind = "topic" if isinstance(subject, str) else "question"
    personas = await casting.seat(context, topic)
    rules = _PROTOCOLS[context.settings.protocol](context, topic, kind)

    record: list[Statement] = []
    for loop in range(context.settings.loops + 1):
        refused = {s.speaker for s in record if s.outcome == "refused"}
        speakers = [persona for persona in personas if persona.name not in refused]
        statements = await rules.speak(speakers, loop, record)
        record += await rules.score(statements)

    if all(statement.score is None for statement in record):
        raise _nothing_scored(record)
    by_speaker = [[s for s in record if s.speaker == p.name and s.spoken] for p in personas]
    counted = [rules.choose(own) for own in by_speaker if own]
    closing = await (close(counted) if close else moderator.close(context, subject, counted))
    return Transcript(
        topic=topic,
        conclusion=closing.text,
        conclusion_outcome=closing.outcome,
        kind=kind,
        settings=context.settings,
        personas=personas,
        statements=tuple(record),
        usage=context.usage,
    )


class _Blind:
    """Ours: all speak at once, the referee sees one statement at a time, the best counts."""

    _referee = staticmethod(referee.score_each)

    def __init__(self, context: Context, topic: str, kind: Kind) -> None:
        self._context = context
        self._topic = topic
        self._kind = kind

    async def speak(
        self, speakers: Sequence[Persona], loop: int, record: Sequence[Statement]
    ) -> list[Statement]:
        return await together(partial(self._turn, p, loop, record) for p in speakers)

    async def score(self, statements: Sequence[Statement]) -> list[Statement]:
        spoken = [statement for statement in statements if statement.spoken]
        verdicts = iter(referee.ranked(await self._referee(self._context, self._topic, spoken)))
        scored = [
            s.model_copy(update={"verdict": next(verdicts)}) if s.spoken else s for s in statements
        ]
        for statement in scored:
            if statement.verdict:
                self._context.observer(statement)
        return scored

    def choose(self, own: Sequence[Statement]) -> Statement:
        """The lowest score and, among equals, the latest."""
        return min(reversed(own), key=lambda s: (s.score is None, s.score or 0))

    async def _turn(self, persona: Persona, loop: int, record: Sequence[Statement]) -> Statement:
        statement = await debater.speak(
            self._context, self._topic, self._kind, persona, loop, record
        )
        self._context.observer(statement)
        return statement


class _Paper(_Blind):
    """As published: they speak in turn, one call ranks the round, the last statements count."""

    _referee = staticmethod(referee.score_round)

    async def speak(
        self, speakers: Sequence[Persona], loop: int, record: Sequence[Statement]
    ) -> list[Statement]:
        statements: list[Statement] = []
        for persona in speakers:
            statements.append(await self._turn(persona, loop, [*record, *statements]))
        return statements

    def choose(self, own: Sequence[Statement]) -> Statement:
        return own[-1]


_PROTOCOLS = {"blind": _Blind, "paper": _Paper}


def _nothing_scored(record: Sequence[Statement]) -> UnusableRepliesError:
    verdicts = {s.verdict.outcome for s in record if s.verdict}
    outcomes = verdicts or {statement.outcome for statement in record}
    whose, flag = ("referee's", "--referee-model") if verdicts else ("debaters'", "--model")
    said = (
        f"No statement could be scored: the {whose} replies were "
        f"{' or '.join(sorted(outcomes))}. Try another {flag}."
    )
    if verdicts:
        return UnusableRepliesError(said)
    return NoAnswerError(said, refused=outcomes == {"refused"})
