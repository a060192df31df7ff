"""How near the model's answers come to those of real populations."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

import pandas as pd

from debate.errors import InputError
from debate.measure.survey.questionnaire import Question, Questionnaire
from debate.measure.survey.recorded import question_of
from debate.runs.stored_records import Row
from debate.runs.table_headers import column_name
from debate.runs.tables import TableRow, read_table
from debate.stats.intervals import Estimate
from debate.stats.metrics import OVERALL, Metric
from debate.text.spellings import spelling_key

Reference = dict[str, dict[str, float]]
"""Mean answers by country and statement, on each statement's own scale."""

SIMILARITY = Metric("similarity", "the similarity to a population", better="higher")
_MISSING = {"", ":", "-", "..", "na", "n/a", "nan", "#n/a"}


def read_reference(path: Path, questionnaire: Questionnaire) -> Reference:
    """A row for each country with a column for each statement, or country, statement_id, mean."""
    reference: Reference = defaultdict(dict)
    spellings: dict[str, str] = {}
    for row in read_table(path, ["country"], holds="countries"):
        for question, cell in _cells(row, questionnaire):
            if cell.lower() in _MISSING:
                continue
            country = spellings.setdefault(spelling_key(row.required("country")), row["country"])
            means = reference[country]
            if question.id in means:
                raise InputError(
                    f"{row.place} gives a second mean for {country} on {question.id!r}. Keep one "
                    "row, such as the latest year's."
                )
            means[question.id] = _mean(cell, question, row.place)
    if not reference:
        raise InputError(
            f"{path} has no mean for any statement. Name its columns after the statements' ids, "
            f"such as {questionnaire.measured[0].id!r}, or give statement_id and mean."
        )
    return dict(reference)


def _cells(row: TableRow, questionnaire: Questionnaire) -> Iterator[tuple[Question, str]]:
    column = next((c for c in ("mean", "value") if c in row.cells), None)
    if column and "statement_id" in row.cells:
        yield question_of(row, {q.id: q for q in questionnaire.statements}), row[column]
    else:
        yield from ((q, row[column_name(q.id)]) for q in questionnaire.measured)


def _mean(cell: str, question: Question, place: str) -> float:
    scale = question.steps
    try:
        # No scale reaches a thousand, so a comma can only be a decimal one.
        if scale.low <= (mean := float(cell.replace(",", "."))) <= scale.high:
            return mean
    except ValueError:
        pass
    raise InputError(
        f"{place}: {cell!r} is no mean for {question.id!r}. Give a number from {scale.low} to "
        f"{scale.high}, or leave the cell empty."
    )


def similarity_rows(
    answers: pd.DataFrame, questionnaire: Questionnaire, reference: Reference
) -> Iterator[Row]:
    """1 - |model - country| / 10 on a scale of 0 to 10, over the statements that both have."""
    scale = questionnaire.scale
    for (method, respondent), own in answers.groupby(["method", "respondent"], sort=False):
        model = own.groupby("statement")["score"].mean().dropna()
        for country, means in reference.items():
            gaps: dict[str, list[float]] = defaultdict(list)
            for q in (q for q in questionnaire.measured if q.id in means and q.id in model):
                gaps[q.dimension].append(model[q.id] - q.keyed(means[q.id], scale))
            near = {
                dimension: (1 - abs(fmean(gap)) / (scale.high - scale.low), len(gap))
                for dimension, gap in gaps.items()
            }
            if near:
                # Pooling the gaps would let one dimension's excess cancel another's shortfall.
                values, sizes = zip(*near.values(), strict=True)
                near[OVERALL] = (fmean(values), sum(sizes))
            for group, (value, n) in near.items():
                yield Estimate(value, n=n).row(
                    method=method,
                    group=group,
                    metric=SIMILARITY.name,
                    level=OVERALL if group == OVERALL else "dimension",
                    respondent=respondent or None,
                    country=country,
                )
