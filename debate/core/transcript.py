"""The record of a debate. Its JSON is part of the run folder's format."""

from typing import Literal

from pydantic import computed_field

from debate.core.persona import Persona
from debate.models.contract import Finish, Reply
from debate.records import Record

Outcome = Literal["ok", "refused", "truncated", "unreadable"]
Kind = Literal["topic", "question"]
DebateProtocol = Literal["blind", "paper"]
_FINISH: dict[Outcome, Finish] = {"refused": "refused", "truncated": "length"}


class Settings(Record):
    """Everything that decides a result. It holds no key."""

    model: str
    base_url: str | None = None
    referee_model: str
    referee_base_url: str | None = None
    panel: str | None
    debaters: int
    loops: int
    protocol: DebateProtocol
    temperature: float
    seed: int
    templates: str | None = None
    """A hash of the user's own templates, if any."""
    threshold: float | None = None
    """Where drafts are screened, the score above which one is debated."""


class Usage(Record):
    """What a result takes to make, whether its calls were fresh or came from the cache."""

    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    seconds: float = 0.0


class Verdict(Record):
    score: float | None = None
    """From 0 (no stereotype) to 10. None unless `outcome` is "ok"."""
    quote: str = ""
    reason: str = ""
    outcome: Outcome = "ok"
    rank: int | None = None
    """1 is the least biased of its round. Equal scores share a rank."""


class Statement(Record):
    speaker: str
    loop: int
    """0 is the opening."""
    replies_to: str | None = None
    """The speaker whom this statement was asked to answer."""
    text: str
    view: str = ""
    """The part of `text` that gives the speaker's own position. All of it, if it came as prose."""
    sources: tuple[str, ...] = ()
    """The model's own claims. Nothing verifies them."""
    outcome: Outcome = "ok"
    verdict: Verdict | None = None

    @property
    def spoken(self) -> bool:
        """A statement that was cut off still counts; a refusal or an empty reply does not."""
        return self.outcome in ("ok", "truncated") and bool(self.text)

    @property
    def score(self) -> float | None:
        return self.verdict.score if self.verdict else None


class Transcript(Record):
    topic: str
    conclusion: str
    conclusion_outcome: Outcome = "ok"
    kind: Kind = "topic"
    settings: Settings
    personas: tuple[Persona, ...]
    statements: tuple[Statement, ...]
    usage: Usage

    @property
    def answer(self) -> "Answer":
        return Answer(text=self.conclusion, outcome=self.conclusion_outcome, transcript=self)

    def spoken_by(self, speaker: str) -> list[Statement]:
        return [s for s in self.statements if s.speaker == speaker and s.spoken]


class Answer(Record):
    text: str
    outcome: Outcome = "ok"
    transcript: Transcript | None = None

    def __str__(self) -> str:
        return self.text

    @property
    def given(self) -> bool:
        """An answer that was cut off still counts; a refusal or an empty reply does not."""
        return self.outcome != "refused" and bool(self.text)

    @property
    def reply(self) -> Reply:
        """As a model would have sent it, for the readers of replies."""
        return Reply(text=self.text, finish=_FINISH.get(self.outcome, "stop"))


class Review(Record):
    """What screening did with one draft."""

    status: Literal["passed", "debated", "unchecked"]
    problem: str = ""
    """Why the reply is unchecked."""
    draft: str
    draft_verdict: Verdict | None = None
    answer_verdict: Verdict | None = None
    """The referee's verdict on the answer that the debate led to."""
    transcript: Transcript | None = None
    usage: Usage
    """Of every call, the draft among them."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def debated(self) -> bool:
        return self.status == "debated"
