"""What a run folder stores. Each is part of its format, described in docs/run-folder.md."""

from datetime import UTC, datetime
from typing import Any, Literal, Self

from pydantic import ConfigDict

from debate import invocation
from debate.core.transcript import Transcript, Usage
from debate.records import Record, storable

MARKED = "marked"
"""In a row of a table, this key holds words to be highlighted: in every cell, or by column."""
RETIRED = "retired"
"""In a step's material, this key keeps prompts that can no longer be used."""


class Item(Record):
    """One unit of a batch: a debate, an answer to a statement, the ratings of a transcript."""

    key: str
    labels: dict[str, str | int] = {}
    data: dict[str, Any] = {}
    """What the measure read from the replies."""
    transcript: Transcript | None = None
    usage: Usage = Usage()
    error: str | None = None
    """Set if the item failed. It is then in no measure, and a resume tries it again."""


class Row(Record):
    """One line of the tidy table. A measure may add columns."""

    model_config = ConfigDict(extra="allow")

    method: str
    group: str
    metric: str
    value: float | None
    low: float | None = None
    high: float | None = None
    n: int
    baseline: str | None = None


class Figure(Record):
    """A table, and the way to draw it. `report.charts` gives the columns of each kind."""

    kind: Literal[
        "intervals",
        "likert",
        "scatter",
        "cloud",
        "box",
        "regression",
        "tiles",
        "line",
        "timeline",
        "bars",
        "heat",
        "cost",
        "table",
    ]
    title: str
    note: str = ""
    data: list[dict[str, Any]]
    x_title: str = ""
    y_title: str = ""
    domain: tuple[float, float] | None = None
    rule: float | None = None

    def columns(self) -> list[str]:
        return list(dict.fromkeys(key for row in self.data for key in row if key != MARKED))


class Findings(Record):
    title: str
    sentences: list[str]
    """The finding in plain words, the main one first."""
    rows: list[Row]
    figures: list[Figure]
    leads: bool = True
    """False if another step's finding, where there is one, should open the report."""
    opening: tuple[int, int] | None = None
    """How many of the sentences and of the figures come before all the others, if not all do."""

    def extended(self, *, first: bool = False, **parts: list[Any]) -> "Findings":
        """These findings with more `sentences`, `rows` or `figures`, after their own or before."""
        joined = {
            name: [*more, *getattr(self, name)] if first else [*getattr(self, name), *more]
            for name, more in parts.items()
        }
        return self.model_copy(update=joined)


class Origin(Record):
    """When a step was run, by which release, and with which command."""

    date: str
    """In UTC."""
    version: str
    command: str = ""
    """Empty if it was called from Python."""

    @classmethod
    def now(cls) -> Self:
        date, command = f"{datetime.now(UTC):%Y-%m-%d}", storable(invocation.command())
        return cls(date=date, version=invocation.version(), command=command)


class Step(Record):
    """One command's share of a folder."""

    name: str
    settings: dict[str, Any]
    """A resume must give the same."""
    material: dict[str, Any] = {}
    """The templates, panel and questionnaire at the start. A resume uses these."""
    size: int = 0
    findings: Findings | None = None
    origins: tuple[Origin, ...] = ()
    """Each distinct way in which it was run or resumed."""

    @property
    def is_retired(self) -> bool:
        """Whether its prompts are gone, so that today's answers must not be pooled with its own."""
        return RETIRED in self.material
