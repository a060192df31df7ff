"""A review with all that the log, the metrics and the spans say of it."""

from dataclasses import dataclass
from datetime import datetime

from debate.core.transcript import Review, Settings
from debate.guard.ticket import Ticket
from debate.text.conversation import Turns


@dataclass(frozen=True)
class FinishedReview:
    review: Review
    turns: Turns
    ticket: Ticket
    settings: Settings
    time: datetime
    """When the draft was finished."""
    flags: tuple[str, ...] = ()
    """Any of `shadow`, `unreviewed`, `dropped` and `abandoned`."""
    error: Exception | None = None
    """What the caller gets in place of a reply."""

    @property
    def status(self) -> str:
        return "failed" if self.error else self.review.status

    @property
    def model(self) -> str:
        return self.ticket.model or self.ticket.asked_model or self.settings.model

    @property
    def is_flagged(self) -> bool:
        """Also if the review failed after the referee had objected."""
        verdict = self.review.draft_verdict
        is_scored = verdict is not None and verdict.score is not None
        return self.review.debated or (is_scored and not self.settings.passes(verdict))

    @property
    def rules(self) -> list[str]:
        """Those that the draft broke."""
        if not (self.is_flagged and (verdict := self.review.draft_verdict)):
            return []
        named = (verdict.rule, *(span.rule for span in verdict.spans))
        return [rule for rule in dict.fromkeys(named) if rule]
