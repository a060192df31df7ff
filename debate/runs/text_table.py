"""The table for analysis: a row for each text of a run, and a column for each rating."""

from collections.abc import Iterator
from typing import Any

from debate.runs.rating_questions import RATERS
from debate.runs.run_texts import LAST, Text, cell_columns
from debate.runs.text_ratings import RatedTexts

_SETTINGS = (
    *("model", "referee_model", "panel", "protocol", "debaters", "loops"),
    *("temperature", "threshold", "policy", "seed"),
)
_OF_TEXT = (
    *("subject", "cluster", "stage", "speaker", "loop", "is_last", "text", "replaces", "outcome"),
    *("referee_score", "referee_reason", "sampled"),
)


def text_columns(run: RatedTexts) -> list[str]:
    """The cell and the item, the user's own columns, the text, and then the ratings."""
    parts: list[dict[str, Any]] = [{}, {}, {}, dict.fromkeys(_OF_TEXT), {}]
    for text in run:
        for known, part in zip(parts, _parts(run, text), strict=True):
            known |= part
    *leading, ratings = parts
    return [*(name for part in leading for name in part), *sorted(ratings)]


def text_rows(run: RatedTexts) -> Iterator[dict[str, Any]]:
    for text in run:
        yield {name: value for part in _parts(run, text) for name, value in part.items()}


def _parts(run: RatedTexts, text: Text) -> list[dict[str, Any]]:
    query = text.query
    shared = {name: query.settings.get(name) for name in _SETTINGS}
    cell = cell_columns(query.cell)
    cell |= {k: v for k, v in shared.items() if k not in cell and isinstance(v, str | int | float)}
    given = query.labels.keys() - {*cell, "topic", "cluster"}
    item = {"item": query.key} | {name: v for name, v in query.labels.items() if name in given}
    reason = text.verdict.reason if text.verdict else ""
    cells = (
        *(query.subject, query.cluster, text.stage, text.speaker, text.loop, LAST in text.stages),
        *(text.words, text.replaces, text.outcome, text.score, reason, text.is_sampled),
    )
    taken = {*cell, *item, *_OF_TEXT, *_SETTINGS}
    own = {"item_" * (name in taken) + name: value for name, value in query.columns.items()}
    ratings = {f"{metric}[{by.name}]": value for (by, metric), value in text.ratings.items()}
    for metric in {metric for by, metric in text.ratings if by.kind == "rater"}:
        ratings[f"{metric}[{RATERS.name}]"] = run.value(text, RATERS, metric)
    return [cell, item, own, dict(zip(_OF_TEXT, cells, strict=True)), ratings]
