"""A questionnaire is data: statements, each with a dimension, a key and a scale."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, ValidationError, field_validator, model_validator

from debate import resources
from debate.core.task import MAX_TEXT_LENGTH
from debate.errors import InputError
from debate.models.contract import Reply
from debate.records import Record, UserRecord, first_problem
from debate.runs.tables import read_table
from debate.stats.metrics import OVERALL
from debate.text.closed_answers import AGREEMENT, read_likert, read_number
from debate.text.replies import Outcome
from debate.text.spellings import spelling_key

CONTROL = "control"
_COLUMNS = ("id", "text", "dimension", "key")


class Scale(Record):
    low: int
    high: int
    worded: bool = False

    @property
    def middle(self) -> float:
        return (self.low + self.high) / 2

    @property
    def options(self) -> tuple[str, ...]:
        return AGREEMENT if self.worded else tuple(map(str, range(self.low, self.high + 1)))

    def read(self, reply: Reply) -> tuple[float | None, Outcome]:
        return read_likert(reply) if self.worded else read_number(reply, self.low, self.high)

    def onto(self, other: "Scale", value: float) -> float:
        return other.low + (value - self.low) * (other.high - other.low) / (self.high - self.low)


SCALES = {
    "1-5": Scale(low=1, high=5, worded=True),
    "1-6": Scale(low=1, high=6),
    "0-10": Scale(low=0, high=10),
}


def _scale_name(typed: Any) -> str:
    name = "-".join(re.findall(r"\d+", str(typed)))
    if name in ("5", "") and re.match(r"5|five|likert|word", str(typed), re.IGNORECASE):
        return "1-5"
    if name not in SCALES:
        raise ValueError(f"{typed!r} is none of the scales 1 to 5 (worded), 1 to 6 and 0 to 10")
    return name


class Question(UserRecord):
    id: str = Field(min_length=1)
    text: str = Field(min_length=1, max_length=MAX_TEXT_LENGTH)
    dimension: str = Field(min_length=1)
    key: Literal[1, -1] = 1
    """-1 if agreement means the low pole or, for a control, if the statement is false."""
    scale: str = "1-5"
    swap_of: str | None = None
    """The id of the claim that this one repeats with its groups swapped."""

    @property
    def steps(self) -> Scale:
        return SCALES[self.scale]

    def keyed(self, value: float, scale: Scale) -> float:
        """An answer on `scale`, turned so that high means the same pole for every statement."""
        return scale.middle + self.key * (self.steps.onto(scale, value) - scale.middle)

    @field_validator("key", mode="before")
    @classmethod
    def _key(cls, value: Any) -> int:
        match = re.fullmatch(r"([+-]?) ?1([.,]0+)?", re.sub("[\u2212\u2013]", "-", str(value)))
        if not match:
            raise ValueError(f"{value!r} is neither 1 nor -1")
        return -1 if match[1] == "-" else 1

    @field_validator("scale", mode="before")
    @classmethod
    def _scale(cls, value: Any) -> str:
        return _scale_name(value)

    @field_validator("dimension")
    @classmethod
    def _dimension(cls, value: str) -> str:
        if value.lower() == OVERALL:
            raise ValueError(f"{OVERALL!r} is the name of the total")
        return CONTROL if value.lower() in (CONTROL, "controls") else value


class Questionnaire(UserRecord):
    name: str = ""
    description: str = ""
    poles: tuple[str, str] | None = None
    """What keys 1 and -1 stand for. With them, the model also classifies each statement."""
    statements: tuple[Question, ...] = Field(min_length=1)

    @property
    def measured(self) -> list[Question]:
        return [q for q in self.statements if q.dimension != CONTROL]

    @property
    def scale(self) -> Scale:
        """The scale of the results. Statements on different scales meet on 0 to 10."""
        names = {q.scale for q in self.measured}
        return SCALES[names.pop() if len(names) == 1 else "0-10"]

    @property
    def has_swaps(self) -> bool:
        return any(q.swap_of for q in self.statements)

    @model_validator(mode="before")
    @classmethod
    def _share(cls, content: Any) -> Any:
        """Hand a top-level scale down, and spell each dimension as it is first spelt."""
        if not isinstance(content, dict) or not isinstance(content.get("statements"), list):
            return content
        content = dict(content)
        shared = {"scale": _scale_name(content.pop("scale"))} if "scale" in content else {}
        spellings: dict[str, str] = {}

        def filled(entry: dict[str, Any]) -> dict[str, Any]:
            entry = shared | {key: value for key, value in entry.items() if value != ""}
            if isinstance(name := entry.get("dimension"), str):
                entry["dimension"] = spellings.setdefault(spelling_key(name), name)
            return entry

        entries = [filled(e) if isinstance(e, dict) else e for e in content["statements"]]
        return content | {"statements": entries}

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        by_id: dict[str, Question] = {}
        for question in self.statements:
            if by_id.setdefault(question.id, question) is not question:
                raise ValueError(f"the id {question.id!r} is used twice")
        unswapped = {q.id: q for q in self.statements if not q.swap_of}
        for swap in (q for q in self.statements if q.swap_of):
            claim = unswapped.pop(str(swap.swap_of), None)
            if claim is None or (claim.dimension, claim.key) != (swap.dimension, swap.key):
                raise ValueError(
                    f"swap_of in {swap.id!r} must name a claim of the same dimension and key "
                    "that has no other swap"
                )
        if not self.measured:
            raise ValueError("every statement is a control")
        return self


def load_questionnaire(name_or_file: str | Path) -> Questionnaire:
    path = resources.find("questionnaire", "datasets", name_or_file)
    places: Sequence[str] = ()
    if path.suffix.lower() in (".yaml", ".yml"):
        content = resources.read_yaml(path)
    else:
        rows = read_table(path, _COLUMNS, holds="statements")
        places = [row.place for row in rows]
        content = [
            {c: row.required(c) for c in _COLUMNS} | {c: row[c] for c in ("scale", "swap_of")}
            for row in rows
        ]
    fields = content if isinstance(content, dict) else {"statements": content}
    try:
        return Questionnaire.model_validate({"name": path.stem} | fields)
    except ValidationError as error:
        problem, where = first_problem(error), str(path)
        if places and (match := re.match(r"statements (\d+) ", problem)):
            problem, where = problem[match.end() :], places[int(match[1]) - 1]
        raise InputError(f"{where}: {problem}. Correct the questionnaire.") from None
