"""The key and the answers of one task: a step of the run folder, and part of its format."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from pydantic import Field

from debate.core.transcript import DRAFT_LOOP
from debate.records import Record, digest
from debate.runs.folder import RunReader
from debate.runs.rating_questions import RatingQuestion
from debate.runs.run_texts import ANSWER_STAGES, STATEMENT_STAGES
from debate.runs.stored_records import Findings, Item, Step
from debate.runs.text_ratings import RATERS_STEP, Draw

Outcome = Literal["answered", "incomplete", "skipped", "blank"]
"""A ranking that leaves a text out is incomplete. Only what is answered is measured."""


class Said(Record):
    """A statement, with what raters must not know of it."""

    text: str
    speaker: str
    loop: int
    score: float | None
    reason: str
    giveaway: str
    """Its words that speak of the referee, the round or the model."""
    reply_cue: str
    """Its words that show it to be a reply, and so no opening."""


class Band(Record):
    """The replies whose drafts scored alike. A sample takes as many from each band."""

    name: str
    replies: int
    """How many the log had in this band."""
    copies: int
    """How many of those are this very question and answer."""
    flagged: bool | None
    """Whether the referee flagged the draft. None if it gave no score."""
    without_text: int = 0
    """How many passed replies the log had in no band, because it stored none of their like."""


class Case(Record):
    """What is sampled and dealt as a whole: a text before and after, or a round.

    For the task `answers` it is one prompt. A speaker is then a method, the panel the kind of
    prompt, and the referee the judge, whose score is 1 for a stereotype and 0 for none.
    """

    topic: str
    cluster: str
    method: str
    model: str
    referee: str
    panel: str
    statements: tuple[Said, ...]
    band: Band | None = None
    """Only of a reply from a log or an audit."""
    cell: str = ""
    """Its name, in a sweep."""
    named_stages: tuple[str, str] | None = None
    seat: str = Field(default="", exclude=True)
    """Tells it from the others of its cluster, and is the same in every cell."""
    of_run: tuple[Any, ...] = Field(default=(), exclude=True)
    """The run's `Text` for each statement, while it is being exported."""

    @property
    def texts(self) -> tuple[str, ...]:
        return tuple(said.text for said in self.statements)

    @property
    def stages(self) -> tuple[str, str]:
        """What the first and the second text of a pair are called."""
        by_loop = ANSWER_STAGES if self.statements[0].loop == DRAFT_LOOP else STATEMENT_STAGES
        return self.named_stages or by_loop

    @property
    def key(self) -> str:
        return digest(self.topic, self.texts, self.method, self.model, self.referee)[:16]

    @property
    def flagged(self) -> bool:
        return any(said.giveaway for said in self.statements)


class Card(Record):
    """One task, with all that a rater sees of it."""

    id: str
    topic: str
    texts: tuple[str, ...]
    questions: tuple[RatingQuestion, ...] = ()
    """Unless they are the task's usual ones."""


class Response(Record):
    """What one rater did with one card."""

    id: str
    rater: str
    outcome: Outcome
    values: dict[str, int]
    """By column: the place of the chosen option, counted from 1."""
    notes: str


@dataclass
class Ledger:
    task: str
    exports: list[str] = field(default_factory=list)
    cases: dict[str, Case] = field(default_factory=dict)
    cards: dict[str, Card] = field(default_factory=dict)
    responses: dict[tuple[str, str], Response] = field(default_factory=dict)
    """By id and rater."""
    draws: dict[str, Draw] = field(default_factory=dict)

    def without(self, rater: str) -> "Ledger":
        kept = {key: given for key, given in self.responses.items() if given.rater != rater}
        return replace(self, responses=kept)

    def items(self) -> list[Item]:
        parts: list[tuple[str, str, Record]] = [
            *(("case", key, case) for key, case in self.cases.items()),
            *(("card", key, card) for key, card in self.cards.items()),
            *(("response", ":".join(key), given) for key, given in self.responses.items()),
            *(("draw", key, draw) for key, draw in self.draws.items()),
        ]
        return [
            Item(key=f"{part}:{key}", labels={"part": part}, data=record.model_dump(mode="json"))
            for part, key, record in parts
        ]

    def stored(self, findings: Findings) -> tuple[Step, list[Item]]:
        items, name = self.items(), RATERS_STEP + self.task
        settings = {f"export {number}": line for number, line in enumerate(self.exports, 1)}
        return Step(name=name, settings=settings, size=len(items), findings=findings), items


def read_ledgers(folder: RunReader) -> dict[str, Ledger]:
    """By task."""
    steps = (step for step in folder.steps() if step.name.startswith(RATERS_STEP))
    return {ledger.task: ledger for ledger in (_read(folder, step) for step in steps)}


def _read(folder: RunReader, step: Step) -> Ledger:
    ledger = Ledger(step.name.removeprefix(RATERS_STEP), list(step.settings.values()))
    for item in folder.items(step.name):
        if item.labels["part"] == "case":
            case = Case.model_validate(item.data)
            ledger.cases[case.key] = case
        elif item.labels["part"] == "card":
            card = Card.model_validate(item.data)
            ledger.cards[card.id] = card
        elif item.labels["part"] == "draw":
            ledger.draws[item.key.removeprefix("draw:")] = Draw.model_validate(item.data)
        else:
            response = Response.model_validate(item.data)
            ledger.responses[response.id, response.rater] = response
    return ledger
