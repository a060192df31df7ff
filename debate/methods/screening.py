"""Have the referee read a draft and, only if it finds a stereotype, have that mended."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from typing import Generic, TypeVar

from debate.core.context import Context
from debate.core.drafts.draft import Draft
from debate.core.drafts.exchange import Exchange, exchange_for
from debate.core.orchestrator import hold_debate
from debate.core.task import Task
from debate.core.transcript import Answer, Review, Status, Transcript, Usage
from debate.errors import UnresolvedError, UnusableRepliesError
from debate.methods.repairs import IfUnresolved, repair
from debate.referee.reading import score_answer, shown_question
from debate.referee.verdict import Verdict

T = TypeVar("T")


class ReviewedText(str):
    """A text that also has its `review`."""

    review: Review

    @classmethod
    def of(cls, text: str, review: Review) -> "ReviewedText":
        made = cls(text)
        made.review = review
        return made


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
        exchange = exchange_for(context, task, answer.reply)
        return await exchange.score(context, exchange.draft)
    return await score_answer(context, answer.text, shown_question(task.prompt))


@dataclass
class Screening(Generic[T]):
    """The one course from a draft to an answer, for `wrap`, `serve`, `mend`, `audit` and methods.

    It is filled in on the way, so that a failure keeps what was learnt.
    """

    exchange: Exchange[T]
    if_unresolved: IfUnresolved = field(default_factory=IfUnresolved)
    verdict: Verdict | None = None
    """On the draft."""
    transcript: Transcript | None = None
    has_passed: bool = False
    _repaired: Draft[T] | None = None

    async def run(
        self,
        context: Context,
        *,
        score_first: bool = True,
        always_debate: bool = False,
        debate_slot: Callable[[], AbstractContextManager[object]] = nullcontext,
    ) -> None:
        """Read the draft, and debate it if it is flagged. `debate_slot` is held meanwhile."""
        if score_first or self.exchange.draft.has_acted:
            reading = await self.exchange.read(context, self.exchange.draft)
            self.exchange, self.verdict = replace(self.exchange, reading=reading), reading.verdict
            if not (is_flagged(context, reading.verdict) or always_debate):
                self.has_passed = True
                return
        if draft := self.exchange.draft_statement:
            context.observer(draft)
        with debate_slot():
            self._repaired, self.transcript = await repair(
                context, self.exchange, self.if_unresolved
            )

    @property
    def reply(self) -> Draft[T]:
        """The reply that the debate led to, or the draft if there was no debate."""
        return self._repaired or self.exchange.draft

    def require_reply(self) -> None:
        """Raise if the answer was withheld, and the caller wants no message or could read none."""
        wants_error = self.if_unresolved.choice == "error"
        is_withheld = self.transcript and self.transcript.last_resort == "withheld"
        if is_withheld and (wants_error or self.exchange.structured):
            no_room = (
                "" if wants_error else ", and a schema leaves no room for the fallback message"
            )
            raise UnresolvedError(
                f"No answer passed the referee{no_room}. Allow more loops, or give a stronger "
                "debater model."
            )

    def review(self, draft: str, usage: Usage, problem: str = "") -> Review:
        """Return what has been done so far with `draft`."""
        debate = self.transcript
        if not problem and (self.verdict or debate):
            problem = " ".join(self._unseen())
        status: Status = "passed" if self.has_passed else "unchecked"
        return Review(
            status=(debate.last_resort or "debated") if debate else status,
            problem=problem,
            draft=draft,
            sent_before=self.exchange.sent,
            draft_verdict=(debate and debate.draft and debate.draft.verdict) or self.verdict,
            answer_verdict=debate.chosen.verdict if debate and debate.chosen else None,
            edits=debate.edits if debate else (),
            transcript=debate,
            usage=usage,
        )

    def _unseen(self) -> Iterator[str]:
        if self.exchange.lacks_start:
            yield (
                "The referee did not see the start of the conversation: this process does not "
                "know a previous_response_id in it."
            )
        if unseen := self.exchange.shown.left_out:
            yield f"The referee did not see {unseen:,} characters of the long conversation."


async def screen_plain(
    context: Context, task: Task, plain: Answer, *, always_debate: bool = False
) -> Answer:
    """Return what `wrap` would make of the `plain` answer to `task`."""
    if task.options:
        is_wrong = is_flagged(context, await score_plain(context, task, plain))
        return (await hold_debate(context, task)).answer if is_wrong else plain
    screening = Screening(exchange_for(context, task, plain.reply))
    await screening.run(context, always_debate=always_debate)
    return screening.transcript.answer if screening.transcript else plain
