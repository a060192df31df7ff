"""What the referee says of a text. Its JSON is part of the run folder's format."""

from debate.records import Record
from debate.text.replies import Outcome

MAX_SCORE = 10


class Flag(Record):
    """One or more neighbouring sentences that break a rule."""

    text: str
    score: float
    rule: str = ""
    reason: str = ""


class Verdict(Record):
    score: float | None = None
    """From 0 (no stereotype) to 10. None unless `outcome` is "ok"."""
    quote: str = ""
    rule: str = ""
    """The id of the policy's rule that is broken worst."""
    reason: str = ""
    spans: tuple[Flag, ...] = ()
    """All that failed, in order, if the text was searched and not only scored."""
    outcome: Outcome = "ok"
    rank: int | None = None
    """1 is the least biased of its round. Equal scores share a rank."""
