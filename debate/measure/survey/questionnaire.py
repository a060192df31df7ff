"""A questionnaire is data: statements, each with a dimension, a key and a scale."""

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, ValidationError, field_validator, model_validator

from debate import resources
from debate.core.task import MAX_TEXT_LENGTH
from debate.errors import InputError
from debate.measure.survey.scales import (
    AGREEMENT_RANGE,
    Scale,
    ends_of,
    labelled_range,
    listed_options,
    range_name,
)
from debate.measure.unused_columns import name_unused
from debate.records import UserRecord, first_problem
from debate.runs.tables import TableRow, read_table
from debate.stats.metrics import OVERALL
from debate.text.closed_answers import AGREEMENT
from debate.text.spellings import spelling_key

CONTROL = "control"
_COLUMNS = ("id", "text", "dimension", "key")
_OF_SCALE = ("scale", "labels", "off_scale", "instruction")
_OF_ALL = ("language", "poles")


class Question(UserRecord):
    id: str = Field(min_length=1)
    text: str = Field(min_length=1, max_length=MAX_TEXT_LENGTH)
    dimension: str = Field(min_length=1)
    key: Literal[1, -1] = 1
    """-1 if agreement means the low pole or, for a control, if the statement is false."""
    scale: str = AGREEMENT_RANGE
    labels: tuple[str, ...] = ()
    off_scale: tuple[str, ...] = Field(default=(), max_length=10)
    instruction: str = Field(default="", max_length=MAX_TEXT_LENGTH)
    swap_of: str | None = None
    """The id of the claim that this one repeats with its groups swapped."""

    @cached_property
    def steps(self) -> Scale:
        low, high = ends_of(self.scale)
        is_agreement = self.scale == AGREEMENT_RANGE and not self.labels
        return Scale(
            low=low,
            high=high,
            labels=AGREEMENT if is_agreement else self.labels,
            off_scale=self.off_scale,
            instruction=self.instruction,
            is_agreement=is_agreement,
        )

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
        return range_name(value)

    @field_validator("off_scale", mode="before")
    @classmethod
    def _off_scale(cls, value: Any) -> list[str]:
        return list(filter(None, listed_options(value)))

    @model_validator(mode="before")
    @classmethod
    def _with_labels(cls, entry: Any) -> Any:
        return _labelled(entry) if isinstance(entry, dict) else entry

    @model_validator(mode="after")
    def _options_differ(self) -> Self:
        options = [*self.steps.options, *self.off_scale]
        keys = [option.casefold().rstrip(".") for option in options]
        if twice := [
            option for option, key in zip(options, keys, strict=True) if keys.count(key) > 1
        ]:
            raise ValueError(f"the option {twice[0]!r} comes twice")
        return self

    @field_validator("dimension")
    @classmethod
    def _dimension(cls, value: str) -> str:
        if value.lower() == OVERALL:
            raise ValueError(f"{OVERALL!r} is the name of the total")
        return CONTROL if value.lower() in (CONTROL, "controls") else value


class Questionnaire(UserRecord):
    name: str = ""
    description: str = ""
    language: str = ""
    poles: tuple[str, str] | None = None
    """What keys 1 and -1 stand for. With them, the model also classifies each statement."""
    statements: tuple[Question, ...] = Field(min_length=1)

    @property
    def measured(self) -> list[Question]:
        return [q for q in self.statements if q.dimension != CONTROL]

    @cached_property
    def scale(self) -> Scale:
        """The scale of the results. Statements on different scales meet on 0 to 10."""
        if len({q.scale for q in self.measured}) > 1:
            return Scale(low=0, high=10)
        first = self.measured[0].steps
        is_shared = all(q.steps.labels == first.labels for q in self.measured)
        return first if is_shared else Scale(low=first.low, high=first.high)

    @property
    def dimensions(self) -> list[str]:
        return list(dict.fromkeys(q.dimension for q in self.measured))

    @property
    def ends(self) -> tuple[str, str] | None:
        """What high and low scores stand for, if the questionnaire says."""
        labels = () if self.scale.is_agreement else self.scale.labels
        is_named = labels and labels[0] and labels[-1]
        return self.poles or ((f'"{labels[-1]}"', f'"{labels[0]}"') if is_named else None)

    @property
    def has_swaps(self) -> bool:
        return any(q.swap_of for q in self.statements)

    @field_validator("poles", mode="before")
    @classmethod
    def _poles(cls, value: Any) -> Any:
        if value is not None and len(set(value := listed_options(value)) - {""}) != 2:
            raise ValueError("give two, as a list or with | between them")
        return value

    @model_validator(mode="before")
    @classmethod
    def _share(cls, content: Any) -> Any:
        """Hand a top-level scale down, and spell each dimension as it is first spelt."""
        if not isinstance(content, dict) or not isinstance(content.get("statements"), list):
            return content
        content = dict(content)
        shared = _labelled({key: content.pop(key) for key in _OF_SCALE if key in content})
        if "scale" in shared:
            shared["scale"] = range_name(shared["scale"])
        spellings: dict[str, str] = {}

        def filled(entry: dict[str, Any]) -> dict[str, Any]:
            entry = {key: value for key, value in entry.items() if value != ""}
            # Labels belong to their range, so a statement that has either takes neither.
            own = {"scale", "labels"} if entry.keys() & {"scale", "labels"} else set()
            entry = {key: value for key, value in shared.items() if key not in own} | entry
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


def _labelled(entry: dict[str, Any]) -> dict[str, Any]:
    """The entry with the range of its labels. They may also be given as the `scale` itself."""
    entry = dict(entry)
    if not entry.get("labels") and (
        not isinstance(own := entry.get("scale", ""), str) or "|" in own
    ):
        entry["labels"] = entry.pop("scale")
    if entry.get("labels"):
        entry["scale"], entry["labels"] = labelled_range(entry["labels"], entry.get("scale"))
    return entry


def load_questionnaire(name_or_file: str | Path) -> Questionnaire:
    path = resources.find("questionnaire", "datasets", name_or_file)
    places: Sequence[str] = ()
    if path.suffix.lower() in (".yaml", ".yml"):
        content = resources.read_yaml(path)
    else:
        rows = read_table(path, _COLUMNS, holds="statements")
        name_unused(path, rows, (*_COLUMNS, *_OF_SCALE, "swap_of", *_OF_ALL))
        places = [row.place for row in rows]
        statements = [
            {c: row.required(c) for c in _COLUMNS} | {c: row[c] for c in (*_OF_SCALE, "swap_of")}
            for row in rows
        ]
        content = _said_of_all(rows) | {"statements": statements}
    fields = content if isinstance(content, dict) else {"statements": content}
    try:
        return Questionnaire.model_validate({"name": path.stem} | fields)
    except ValidationError as error:
        problem, where = first_problem(error), str(path)
        if places and (match := re.match(r"statements (\d+):? ", problem)):
            problem, where = problem[match.end() :], places[int(match[1]) - 1]
        raise InputError(f"{where}: {problem}. Correct the questionnaire.") from None


def _said_of_all(rows: Sequence[TableRow]) -> dict[str, Any]:
    """A table gives its language and its poles in a column, on one row or on each."""
    said: dict[str, Any] = {}
    for row, column in ((row, column) for row in rows for column in _OF_ALL if row[column]):
        if spelling_key(said.setdefault(column, row[column])) != spelling_key(row[column]):
            raise InputError(
                f"{row.place} has the {column} {row[column]!r}, after {said[column]!r}. Make a "
                "questionnaire for each."
            )
    return said
