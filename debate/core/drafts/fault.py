"""What the protocol `edits` debates."""

from dataclasses import dataclass
from typing import Any

from debate.core.drafts.exchange import Exchange
from debate.referee.span import Span


@dataclass
class Fault:
    """A flagged span in its exchange. The debate fills in what it learns."""

    exchange: Exchange[Any]
    span: Span
    """It grows by a sentence that would be left pointing at nothing."""
    decision: str | None = None
    """Set if a decision rests on the span, so that no edit can mend it."""
