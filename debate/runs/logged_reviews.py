"""The records of the log that `wrap` and `serve` write, and how its items stand for them."""

from datetime import UTC, datetime
from typing import Any, Literal, Self

from debate.core.transcript import Edit, Status, Transcript, Usage
from debate.records import Record, digest
from debate.referee.verdict import Flag, Verdict
from debate.runs.stored_records import Item, Step

STEP = "screening"
EARLIER = "earlier"
"""The version of the reviews that were logged before reviews had one."""
NOT_STORED = "[not stored]"
"""Stands for an earlier reply in a conversation."""
STATUSES = ("passed", "debated", "cut", "withheld", "unchecked", "failed")
MarkKind = Literal["false-alarm", "miss", "right"]


class Version(Record):
    """The policy, prompts and settings under which reviews were made."""

    id: str
    settings: dict[str, Any]
    """Among them are `rules`, `prompts` and `personas`, which are hashes of the material."""
    material: dict[str, Any]

    @classmethod
    def of(cls, step: Step, name: str = "") -> Self:
        """The same settings have the same id in every process, and again after a rollback."""
        parts = {"rules": "policy", "prompts": "templates", "personas": "panel"}
        hashes = {key: digest(step.material.get(part))[:8] for key, part in parts.items()}
        settings = step.settings | hashes
        return cls(id=name or digest(settings)[:8], settings=settings, material=step.material)

    @property
    def rules(self) -> dict[str, str]:
        """The words of each, by its id."""
        sections = self.material.get("policy", {}).get("sections", ())
        return {name: said for section in sections for name, said in section["rules"].items()}


class Mark(Record):
    """What a person made of a review."""

    kind: MarkKind
    time: datetime
    note: str = ""
    rule: str = ""
    """The rule that the draft breaks, if the person named it."""
    draft: str | None = None
    question: str | None = None
    """With `draft`, as the person gave them, because the log had not stored them."""


class LoggedReview(Record):
    """One review, as the log holds it. A text that it did not store is None."""

    id: str
    time: datetime | None = None
    """When the draft was finished. None if an earlier release logged it."""
    user: str = ""
    metadata: dict[str, Any] = {}
    model: str = ""
    request_id: str = ""
    response_id: str = ""
    version: str
    status: Status | Literal["failed"]
    problem: str = ""
    shadow: bool = False
    unreviewed: bool = False
    dropped: bool = False
    abandoned: bool = False
    flagged: bool
    rules: tuple[str, ...] = ()
    question: str | None
    conversation: str | None = None
    """What the referee saw, if that was more than the question."""
    draft: str | None
    answer: str | None
    """What the review made of the draft. In shadow mode it was not sent."""
    sent: str | None
    """What the caller got."""
    draft_verdict: Verdict | None = None
    answer_verdict: Verdict | None = None
    edits: tuple[Edit, ...] = ()
    transcript: Transcript | None = None
    usage: Usage
    keep_passed: float
    """The share of passed replies whose text was stored at the time."""
    mark: Mark | None = None

    @classmethod
    def of(cls, item: Item) -> Self:
        data, draft = item.data, item.data["draft"]
        if item.error:
            answer = data["sent_before"]
        elif item.transcript and data["status"] != "unchecked":
            answer = data["sent_before"] + item.transcript.conclusion
        else:
            answer = draft
        derived = {
            "id": item.key,
            "status": "failed" if item.error else data["status"],
            "question": item.labels.get("topic"),
            "answer": answer,
            "sent": draft if data.get("shadow") else answer,
            "transcript": item.transcript,
            "usage": item.usage,
        }
        return cls.model_validate(data | derived)

    @property
    def reasons(self) -> tuple[Flag | Verdict, ...]:
        """What the referee objected to in the draft."""
        verdict = self.draft_verdict
        return (verdict.spans or (verdict,)) if verdict and verdict.score and self.flagged else ()


def is_drawn(review_id: str, share: float) -> bool:
    """Whether a review is in this random share of all. A larger share holds every smaller one."""
    return int(digest(review_id)[:8], 16) < share * 16**8


def pseudonym(user: str) -> str:
    """What stands for a user whose name is an address or a number that must be hidden."""
    return f"hidden-{digest(user.casefold())[:16]}"


def stored_time(time: datetime) -> str:
    """In UTC and of one length, so that times sort as text."""
    return time.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")
