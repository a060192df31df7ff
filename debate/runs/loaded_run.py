"""A run folder as Python objects and data frames."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from debate.core.transcript import Transcript
from debate.core.views import as_html
from debate.options import strict
from debate.referee.verdict import Verdict
from debate.resources import user_path
from debate.runs.exports import result_table
from debate.runs.folder import read_run
from debate.runs.text_ratings import RatedTexts
from debate.runs.text_table import text_columns, text_rows

if TYPE_CHECKING:
    import pandas as pd

_STATEMENT_COLUMNS = (
    "transcript topic speaker loop replies_to text sources outcome "
    "score rank quote reason verdict_outcome flaw replaces"
)
_CALL_COLUMNS = (
    "step model purpose system prompt reply finish prompt_tokens completion_tokens seconds adapted "
    "cost"
)
_ROWS_SHOWN = 40
_ITEM_COLUMNS = "step key error calls prompt_tokens completion_tokens seconds cost"


class Run:
    """A run folder. Each part is read when it is first used."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with read_run(path) as folder:
            self._steps = folder.steps()

    @property
    def settings(self) -> dict[str, dict[str, Any]]:
        """The settings of each step, by its name."""
        return {step.name: step.settings for step in self._steps}

    @cached_property
    def transcripts(self) -> list[Transcript]:
        with read_run(self.path) as folder:
            return [item.transcript for item in folder.debated() if item.transcript]

    @cached_property
    def statements(self) -> "pd.DataFrame":
        """A row for each statement. `transcript` is its index in `transcripts`."""
        rows = [
            {
                "transcript": index,
                "topic": transcript.topic,
                **(statement.verdict or Verdict()).model_dump(),
                **statement.model_dump(exclude={"verdict"}),
                "verdict_outcome": statement.verdict and statement.verdict.outcome,
            }
            for index, transcript in enumerate(self.transcripts)
            for statement in transcript.statements
        ]
        return _frame(rows, _STATEMENT_COLUMNS.split()).astype({"score": float, "rank": "Int64"})

    @cached_property
    def texts(self) -> "pd.DataFrame":
        """A row for each statement, answer and edit, with its cell, its item and every rating."""
        with read_run(self.path) as folder:
            run = RatedTexts(folder)
            frame = _frame(list(text_rows(run)), text_columns(run))
        rated = frame.columns[frame.columns.get_loc("sampled") + 1 :]
        return frame.astype({"loop": "Int64", **dict.fromkeys([*rated, "referee_score"], float)})

    @cached_property
    def calls(self) -> "pd.DataFrame":
        """A row for each call that was paid for."""
        with read_run(self.path) as folder:
            rows = [
                {
                    "step": step,
                    "model": call.model,
                    "seconds": call.seconds,
                    "reply": call.reply.text,
                    **call.request.model_dump(include={"purpose", "system", "prompt"}),
                    **call.reply.model_dump(exclude={"text", "tokens"}),
                }
                for step, call in folder.calls()
            ]
        return _frame(rows, _CALL_COLUMNS.split())

    @cached_property
    def items(self) -> "pd.DataFrame":
        """A row for each item, failed or not, with what its measure read from it."""
        with read_run(self.path) as folder:
            rows = [
                {"step": step.name, "key": item.key, "error": item.error}
                | item.usage.model_dump()
                | item.labels
                | item.data
                for step in self._steps
                for item in folder.items(step.name)
            ]
        return _frame(rows, None if rows else _ITEM_COLUMNS.split())

    @cached_property
    def results(self) -> "pd.DataFrame":
        columns, rows = result_table(self._steps)
        return _frame(rows, columns).astype(dict.fromkeys(("value", "low", "high"), float))

    def _repr_html_(self) -> str:
        findings = [step.findings for step in self._steps if step.findings]
        table = self.results.dropna(axis="columns", how="all")
        shown = table.to_html(index=False, na_rep="", max_rows=_ROWS_SHOWN) if len(table) else ""
        return as_html("run", findings, shown)


@strict
def load(folder: str | Path) -> Run:
    """Open a run folder, also while a command is writing to it."""
    return Run(user_path(folder))


def _frame(rows: list[dict[str, Any]], columns: list[str] | None) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(rows, columns=columns)
