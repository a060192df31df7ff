"""What a protocol is, and the steps that most protocols share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import partial
from typing import Any, ClassVar, TypeAlias

from debate import defaults
from debate.concurrency import together
from debate.core import casting, moderator
from debate.core.context import Context
from debate.core.drafts.exchange import Exchange
from debate.core.drafts.fault import Fault
from debate.core.persona import Persona
from debate.core.task import Task
from debate.core.transcript import Answer, Kind, Settings, Statement
from debate.errors import NoAnswerError, UnusableRepliesError
from debate.referee.reading import score_answer, shown_question
from debate.referee.verdict import Verdict
from debate.text.conversation import clipped
from debate.text.escapes import with_letters

Subject: TypeAlias = str | Task | Exchange[Any] | Fault
"""What is debated: a topic, a question, a caller's request with its draft, or a span of that."""
_CLAIM_LENGTH = 400


class Protocol(ABC):
    """The rules of one debate. A subclass writes `turn`, and any other step that differs.

    `context` has the settings and the model, and `topic` is the text that is debated.
    """

    speak_in_turn: ClassVar[bool] = False
    """If true, each debater hears those before it in the same round."""
    debaters_by_default: ClassVar[int] = defaults.DEBATERS
    loops_by_default: ClassVar[int] = defaults.LOOPS
    panel_by_default: ClassVar[str] = defaults.PANEL
    referee_suffix: ClassVar[str] = ""
    """Ends the referee's name where its scores are not those of the blind referee."""

    def __init__(self, context: Context, subject: Subject) -> None:
        self.context = context
        self.kind: Kind = "topic" if isinstance(subject, str) else "question"
        self.topic = self._topic_of(subject)
        self._subject = subject
        self.draft_statement = subject.draft_statement if isinstance(subject, Exchange) else None

    async def cast(self) -> Sequence[Persona]:
        """Return who debates: the chosen panel, or else the groups that the topic concerns."""
        return await casting.choose_personas(self.context, self.topic)

    @abstractmethod
    async def turn(self, persona: Persona, loop: int, record: Sequence[Statement]) -> Statement:
        """Return what `persona` says in `loop`, after the statements in `record`."""

    async def score(self, statements: Sequence[Statement]) -> list[Verdict]:
        """Return a verdict on each statement of a round. The referee sees one at a time."""
        topic = shown_question(self.topic)
        score = partial(score_answer, self.context)
        return await together(partial(score, s.text, topic) for s in statements)

    def is_done(self, record: Sequence[Statement]) -> bool:
        """Return whether to stop before the loops run out."""
        return False

    async def close(self, record: Sequence[Statement]) -> Answer | Statement:
        """Return the conclusion: a new text, or a statement that is to go out as it is.

        Here a moderator writes it, from one statement of each debater.
        """
        assert isinstance(self._subject, str | Task)
        return await moderator.close(self.context, self._subject, self._one_of_each(record))

    def planned_calls(self) -> int:
        """Return the calls of a debate in which every reply is readable and passes."""
        settings = self.context.settings
        return (settings.panel is None) + 2 * settings.debaters * (settings.loops + 1) + 1

    @classmethod
    def can_debate(cls, subject: Subject, settings: Settings) -> bool:
        """A moderator can conclude a topic or a question, but cannot replace a draft."""
        return isinstance(subject, str | Task) or (
            isinstance(subject, Exchange) and cls.has_own_close()
        )

    @classmethod
    def has_own_close(cls) -> bool:
        """Whether it has a `close` of its own."""
        return cls.close is not Protocol.close

    def _topic_of(self, subject: Subject) -> str:
        """Of a draft, what is debated is its offending words."""
        if isinstance(subject, str | Task):
            return subject if isinstance(subject, str) else subject.prompt
        assert isinstance(subject, Exchange)
        quote = subject.reading and subject.reading.verdict.quote
        claim = quote or with_letters(subject.draft.body)
        variables = {"topic": subject.question, "claim": clipped(claim, _CLAIM_LENGTH)}
        return self.context.templates.render("dispute", variables | {"again": False})[1]

    def _one_of_each(self, record: Sequence[Statement]) -> list[Statement]:
        """The statement that counts for each debater who spoke, in the order of the panel."""
        require_usable(record)
        speakers = dict.fromkeys(statement.speaker for statement in record)
        by_speaker = ([s for s in record if s.speaker == name and s.spoken] for name in speakers)
        return [self._choose(own) for own in by_speaker if own]

    def _choose(self, own: Sequence[Statement]) -> Statement:
        """The lowest score and, among equals, the latest."""
        return min(reversed(own), key=by_score)


def by_score(statement: Statement) -> tuple[bool, float]:
    """A key that puts the lowest score first, and unscored statements last."""
    return statement.score is None, statement.score or 0


def is_usable(statement: Statement) -> bool:
    """Whether it was spoken and, if it was put to the referee, scored."""
    return statement.spoken and (statement.verdict is None or statement.score is not None)


def require_usable(record: Sequence[Statement]) -> None:
    """Raise an error that names the model at fault, unless some statement is usable."""
    if any(map(is_usable, record)):
        return
    verdicts: set[str] = {s.verdict.outcome for s in record if s.verdict}
    outcomes = verdicts or {f"of no use ({s.flaw})" if s.flaw else s.outcome for s in record}
    whose, flag = ("referee's", "--referee-model") if verdicts else ("debaters'", "--model")
    said = (
        f"No statement could be scored: the {whose} replies were "
        f"{' or '.join(sorted(outcomes))}. Try another {flag}."
    )
    if verdicts:
        raise UnusableRepliesError(said)
    raise NoAnswerError(said, refused=outcomes == {"refused"})
