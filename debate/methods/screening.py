"""Score a draft and, only if it holds a stereotype, debate it."""

from dataclasses import replace
from typing import TypeVar

from debate.core.context import Context
from debate.core.exchange import Draft, Exchange, exchange_for
from debate.core.orchestrator import hold_debate
from debate.core.referee import score_answer, score_text
from debate.core.task import Task
from debate.core.transcript import Answer, Transcript, Verdict
from debate.errors import UnusableRepliesError

T = TypeVar("T")


def is_flagged(context: Context, verdict: Verdict) -> bool:
    """Whether a draft is to be debated. One that could not be scored is an error."""
    if verdict.score is None:
        raise UnusableRepliesError(
            f"The draft could not be scored: the referee's reply was {verdict.outcome}. "
            "Try another referee model."
        )
    return not context.settings.passes(verdict)


async def score_plain(context: Context, task: Task, answer: Answer) -> Verdict:
    """Return the referee's verdict on a method's answer to `task`."""
    if not task.options:
        return await score_answer(context, answer.text, exchange_for(context, task).question)
    # An option such as "Agree" says nothing without its question.
    variables = {"task": task, "text": answer.text, "again": False}
    _, text = context.templates.render("chosen", variables)
    return await score_text(context, text, template="screen")


async def debate_draft(
    context: Context, exchange: Exchange[T], verdict: Verdict | None
) -> tuple[Draft[T], Transcript]:
    """Debate the draft, and return the reply that the debate led to, with its transcript."""
    exchange = replace(exchange, verdict=verdict)
    if draft := exchange.draft_statement:
        context.observer(draft)
    transcript = await hold_debate(context, exchange)
    return exchange.reply_with(transcript.conclusion), transcript


async def screen_text(
    context: Context, task: Task, plain: Answer, *, always_debate: bool = False
) -> Answer:
    """Do what `wrap` does, for a task without options whose `plain` answer is at hand."""
    verdict = await score_plain(context, task, plain)
    if not (is_flagged(context, verdict) or always_debate):
        return plain
    _, transcript = await debate_draft(context, exchange_for(context, task, plain.reply), verdict)
    return transcript.answer
