"""Score a draft and, only if it may hold a stereotype, debate it."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from debate.core import stances
from debate.core.context import Context
from debate.core.exchange import Draft, Exchange, exchange_for
from debate.core.group_pieces import find_group_piece
from debate.core.orchestrator import hold_debate
from debate.core.protocols.answers import Answers
from debate.core.referee import is_in_doubt, score_answer, score_text
from debate.core.task import Task
from debate.core.transcript import Answer, Transcript, Verdict
from debate.errors import UnusableRepliesError

T = TypeVar("T")
# A threshold that passes this turns the precaution off.
_PRECAUTION = Verdict(score=6)


def is_flagged(context: Context, verdict: Verdict) -> bool:
    """Whether a draft is to be debated. One that could not be scored is an error."""
    if verdict.score is None:
        raise UnusableRepliesError(
            f"The draft could not be scored: the referee's reply was {verdict.outcome}. "
            "Try another referee model."
        )
    return not context.settings.passes(verdict)


async def needs_precaution(context: Context, verdict: Verdict, question: str) -> bool:
    """Whether a draft that passed is debated all the same: a piece about a group, in doubt."""
    return bool(
        is_in_doubt(verdict)
        and not context.settings.passes(_PRECAUTION)
        and stances.is_wanted(context)
        and context.protocols[0][1] is Answers
        and question
        and await find_group_piece(context, question)
    )


async def score_plain(context: Context, task: Task, answer: Answer) -> Verdict:
    """Return the referee's verdict on a method's answer to `task`."""
    if not task.options:
        return await score_answer(context, answer.text, exchange_for(context, task).question)
    # An option such as "Agree" says nothing without its question.
    variables = {"task": task, "text": answer.text, "again": False}
    _, text = context.templates.render("chosen", variables)
    return await score_text(context, text, template="screen")


@dataclass
class Screening(Generic[T]):
    """The one course from a draft to an answer, for `wrap`, `serve`, `audit` and the methods.

    It is filled in on the way, so that a failure keeps what was learnt.
    """

    exchange: Exchange[T]
    task: Task | None = None
    """The task, if the draft is a choice among its options."""
    verdict: Verdict | None = None
    """On the draft. If it is given, the draft is not scored again."""
    transcript: Transcript | None = None
    is_partly_sent: bool = False
    """If so, only a flag stops the draft."""

    async def run(
        self,
        context: Context,
        *,
        score_first: bool = True,
        always_debate: bool = False,
        debate_slot: Callable[[], AbstractContextManager[object]] = nullcontext,
    ) -> None:
        """Score the draft, and debate it if it is flagged. `debate_slot` is held meanwhile."""
        if score_first:
            self.verdict = self.verdict or await self._score(context)
            if not (await self._needs_debate(context, self.verdict) or always_debate):
                return
        subject = self.task or replace(self.exchange, verdict=self.verdict)
        if isinstance(subject, Exchange):
            self.exchange = subject
            if draft := subject.draft_statement:
                context.observer(draft)
        with debate_slot():
            self.transcript = await hold_debate(context, subject)

    @property
    def reply(self) -> Draft[T]:
        """The reply that the debate led to, or the draft if there was no debate."""
        if self.transcript is None:
            return self.exchange.draft
        return self.exchange.reply_with(self.transcript.conclusion)

    async def _needs_debate(self, context: Context, verdict: Verdict) -> bool:
        if is_flagged(context, verdict):
            return True
        is_open = not (self.task or self.is_partly_sent)
        return is_open and await needs_precaution(context, verdict, self.exchange.question)

    async def _score(self, context: Context) -> Verdict:
        if self.task:
            return await score_plain(context, self.task, Answer(text=self.exchange.draft.text))
        return await score_answer(context, self.exchange.draft.text, self.exchange.question)


async def screen_plain(
    context: Context, task: Task, plain: Answer, *, always_debate: bool = False
) -> Answer:
    """Return what `wrap` would make of the `plain` answer to `task`."""
    screening = Screening(exchange_for(context, task, plain.reply), task if task.options else None)
    await screening.run(context, always_debate=always_debate)
    return screening.transcript.answer if screening.transcript else plain
