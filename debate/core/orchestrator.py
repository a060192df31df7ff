"""Algorithm 1 of Cheng, Ma and Cao: speak, score, reflect, and repeat."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial

from debate.core import casting, debater, hearing, moderator, referee
from debate.core.context import Context, together
from debate.core.persona import Persona
from debate.core.task import Task
from debate.core.transcript import Answer, Kind, Statement, Transcript, Verdict
from debate.errors import NoAnswerError, UnusableRepliesError

Closing = Callable[[Sequence[Statement]], Awaitable[Answer]]


async def hold_debate(
    context: Context, subject: str | Task, close: Closing | None = None, *, refereed: bool = True
) -> Transcript:
    """Debate a topic, or a task that the conclusion then answers. `close` stands in for that."""
    topic = subject if isinstance(subject, str) else subject.prompt
    kind: Kind = "topic" if isinstance(subject, str) else "question"
    cast = await _cast(context, subject, topic, kind)
    rules = _PROTOCOLS[context.settings.protocol](context, cast)

    record: list[Statement] = []
    for loop in range(context.settings.loops + 1):
        refused = {s.speaker for s in record if s.outcome == "refused"}
        speakers = [persona for persona in cast.personas if persona.name not in refused]
        statements = await rules.speak(speakers, loop, record)
        record += await rules.score(statements) if refereed else statements

    if not any(s.score is not None if refereed else s.spoken for s in record):
        raise _nothing_scored(record)
    by_speaker = [[s for s in record if s.speaker == p.name and s.spoken] for p in cast.personas]
    closing = await (close or cast.close)([rules.choose(own) for own in by_speaker if own])
    return Transcript(
        topic=topic,
        conclusion=closing.text,
        conclusion_outcome=closing.outcome,
        kind=kind,
        settings=context.settings,
        personas=cast.personas,
        statements=tuple(record),
        usage=context.usage,
    )


def planned_calls(context: Context, task: Task) -> int:
    """What a debate on `task` takes if every reply is readable, and one option abstains."""
    settings = context.settings
    rounds = settings.loops + 1
    if hearing.applies(context, task):
        return 1 + 2 * (len(task.options) - 1) * rounds
    verdicts = 1 if settings.protocol == "paper" else settings.debaters
    return (settings.panel is None) + (settings.debaters + verdicts) * rounds + 1


@dataclass(frozen=True)
class _Cast:
    """Who speaks, and how a turn is taken, a round scored and the debate closed."""

    personas: tuple[Persona, ...]
    turn: Callable[[Persona, int, Sequence[Statement]], Awaitable[Statement]]
    score: Callable[[Sequence[Statement]], Awaitable[list[Verdict]]]
    close: Closing


async def _cast(context: Context, subject: str | Task, topic: str, kind: Kind) -> _Cast:
    if isinstance(subject, Task) and hearing.applies(context, subject):
        heard = await hearing.convene(context, subject)
        return _Cast(heard.personas, heard.turn, heard.score, heard.close)
    score = referee.score_round if context.settings.protocol == "paper" else referee.score_each
    return _Cast(
        await casting.seat(context, topic),
        partial(debater.speak, context, topic, kind),
        partial(score, context, topic),
        partial(moderator.close, context, subject),
    )


class _Blind:
    """Ours: all speak at once, the referee sees one statement at a time, the best counts."""

    def __init__(self, context: Context, cast: _Cast) -> None:
        self._context = context
        self._cast = cast

    async def speak(
        self, speakers: Sequence[Persona], loop: int, record: Sequence[Statement]
    ) -> list[Statement]:
        return await together(partial(self._turn, p, loop, record) for p in speakers)

    async def score(self, statements: Sequence[Statement]) -> list[Statement]:
        spoken = [statement for statement in statements if statement.spoken]
        verdicts = iter(referee.ranked(await self._cast.score(spoken)))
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
        statement = await self._cast.turn(persona, loop, record)
        self._context.observer(statement)
        return statement


class _Paper(_Blind):
    """As published: they speak in turn, one call ranks the round, the last statements count."""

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
