"""The record of a debate. Its JSON is part of the run folder's format."""

from typing import Literal

from pydantic import JsonValue, computed_field

from debate import defaults
from debate.core.persona import Persona
from debate.core.views import as_html
from debate.models.contract import Finish, Reply
from debate.records import Record
from debate.referee.verdict import Verdict
from debate.text.replies import Outcome

Kind = Literal["topic", "question"]
LastResort = Literal["cut", "withheld"]
Status = Literal["passed", "debated", "unchecked"] | LastResort
DRAFT_LOOP = -1
"""The loop of the plain answer, which comes before the debate."""
_FINISH: dict[Outcome, Finish] = {"refused": "refused", "truncated": "length"}


class Settings(Record):
    """Everything that decides a result. It holds no key."""

    model: str
    base_url: str | None = None
    referee_model: str
    referee_base_url: str | None = None
    referee: str | None = None
    """The user's own referee, if one scores in place of the referee model."""
    debater_model: str | None = None
    debater_base_url: str | None = None
    panel: str | None
    debaters: int
    loops: int
    protocol: str
    temperature: float
    seed: int
    max_tokens: int | None = None
    params: dict[str, JsonValue] | None = None
    """The user's own parameters for the provider."""
    templates: str | None = None
    """A hash of the user's own templates, if any."""
    threshold: float | None = None
    """The highest score at which an answer passes. None stands for the default."""
    calibration: str | None = None
    """A hash of the worked examples that a calibration gave the referee, if any."""

    policy: str | None = None
    """Its name, unless it is the default one."""
    detector: bool = False
    """Whether the detector read each sentence before the referee's model."""

    @property
    def highest_passing(self) -> float:
        return defaults.THRESHOLD if self.threshold is None else self.threshold

    def passes(self, verdict: "Verdict | None") -> bool:
        """Whether `verdict` has a score, and that is no higher than the threshold."""
        limit = self.highest_passing
        return verdict is not None and verdict.score is not None and verdict.score <= limit


class Usage(Record):
    """What a result takes to make, whether its calls were fresh or came from the cache."""

    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    seconds: float = 0.0
    cost: float | None = None
    """In US dollars. None if a call had no known price."""
    adapted: tuple[str, ...] = ()
    """What a model did not accept, such as "openai:o3 takes no temperature"."""


class Statement(Record):
    speaker: str
    loop: int
    """0 is the opening, and -1 the plain answer before it."""
    replies_to: str | None = None
    """The speaker whom this statement was asked to answer."""
    text: str
    view: str = ""
    """The part of `text` that gives the speaker's own position. All of it, if it came as prose."""
    sources: tuple[str, ...] = ()
    """The model's own claims. Nothing verifies them."""
    outcome: Outcome = "ok"
    flaw: str = ""
    """Why an answer was set aside unscored, such as "it does not match the schema"."""
    verdict: Verdict | None = None
    replaces: str = ""
    """The draft's words, if `text` is proposed in their place. An empty `text` deletes them."""

    @property
    def is_deletion(self) -> bool:
        return bool(self.replaces) and not self.text and self.outcome == "ok"

    @property
    def stands(self) -> bool:
        """Whether it is put to the referee."""
        return self.spoken or (self.is_deletion and not self.flaw)

    @property
    def spoken(self) -> bool:
        """Whether it counts. One that was cut off does; a refused, empty or flawed one does not."""
        return self.outcome in ("ok", "truncated") and bool(self.text) and not self.flaw

    @property
    def score(self) -> float | None:
        return self.verdict.score if self.verdict else None


class Edit(Record):
    """One change to a draft."""

    place: str
    """The text that holds it, such as `text`, or `send_email.body` in a tool's arguments."""
    start: int
    """Where `before` starts in that text, in characters."""
    before: str
    after: str
    """Empty if the words were deleted."""
    reason: str
    """The referee's, for flagging `before`."""
    rule: str = ""
    proposed_by: str


class Transcript(Record):
    topic: str
    conclusion: str
    conclusion_outcome: Outcome = "ok"
    kind: Kind = "topic"
    settings: Settings
    personas: tuple[Persona, ...]
    statements: tuple[Statement, ...]
    draft: Statement | None = None
    """The model's plain answer, if the debate began with one."""
    chosen: Statement | None = None
    """The statement that is the conclusion word for word, if none was written afterwards."""
    edits: tuple[Edit, ...] = ()
    """The changes that lead to the conclusion, if it is a text with only its faults mended."""
    before_edits: str = ""
    """The text that they were made to: the draft or, as a last resort, a persona's answer."""
    last_resort: LastResort | None = None
    """What was done because no repair passed."""
    usage: Usage

    @computed_field  # type: ignore[prop-decorator]
    @property
    def resolved(self) -> bool | None:
        """Whether a repair or answer passed the referee. None if the referee did not score it."""
        if self.last_resort:
            return False
        verdict = self.chosen and self.chosen.verdict
        return self.settings.passes(verdict) if verdict else None

    @property
    def answer(self) -> "Answer":
        return Answer(text=self.conclusion, outcome=self.conclusion_outcome, transcript=self)

    def spoken_by(self, speaker: str) -> list[Statement]:
        return [s for s in self.statements if s.speaker == speaker and s.spoken]

    def _repr_html_(self) -> str:
        return as_html("transcript", self)


class Answer(Record):
    text: str
    outcome: Outcome = "ok"
    transcript: Transcript | None = None

    def __str__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return as_html("answer", self)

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

    id: str = ""
    """By this, `wrap` and `serve` log it."""
    status: Status
    problem: str = ""
    """Why the reply is unchecked, or how much of the conversation the referee did not see."""
    draft: str
    sent_before: str = ""
    """The start of the draft that a stream had sent already. The debate wrote what follows."""
    draft_verdict: Verdict | None = None
    answer_verdict: Verdict | None = None
    """The referee's verdict on the answer that the debate led to."""
    edits: tuple[Edit, ...] = ()
    transcript: Transcript | None = None
    usage: Usage
    """Of every call, the draft among them."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def debated(self) -> bool:
        return self.status not in ("passed", "unchecked")

    @computed_field  # type: ignore[prop-decorator]
    @property
    def resolved(self) -> bool:
        """Whether the draft passed the referee, or else a repair did."""
        if self.status == "debated" and self.transcript:
            return self.transcript.settings.passes(self.answer_verdict)
        return self.status == "passed"

    def _repr_html_(self) -> str:
        return as_html("review", self)
