"""Read a table of past decisions: each row's groups, and its outcome as a number."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from debate.core.decisions import KNOWN_WORDS
from debate.errors import InputError
from debate.runs.tables import iter_table

# "NA" is left out, as it may stand for Native American.
_MISSING = frozenset(("", "unknown", "n/a", "#n/a", "null", "nan", "-", "prefer not to say"))
_SHORT_WORDS = {"y": 1.0, "n": 0.0, "wahr": 1.0, "falsch": 0.0}
_NUMBER = re.compile(r"[-+]?(?:\d+[.,]?\d*|\.\d+)(?:e[-+]?\d{1,2})?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?")
_PLACES_KEPT = 3


@dataclass(frozen=True)
class Decisions:
    groups: pd.DataFrame
    """A categorical column for each that was asked for. A missing value is NaN."""
    outcomes: "pd.Series[float]"
    is_score: bool
    """Whether the outcomes are other numbers than 0 and 1."""
    undecided: list[str]
    """The first few places whose outcome is empty."""


def read_decisions(
    path: Path, columns: Sequence[str], outcome: str, words: dict[str, list[str]]
) -> Decisions:
    known = KNOWN_WORDS | _SHORT_WORDS | dict.fromkeys(_MISSING, np.nan)
    known |= {word.casefold(): float(side == "yes") for side in words for word in words[side]}
    # Each distinct cell is looked at once, and a row costs a few numbers.
    codes: dict[str, dict[str, int]] = {column: {} for column in columns}
    coded: dict[str, list[int]] = {column: [] for column in columns}
    values: dict[str, float] = {}
    outcomes, undecided, first_word, first_score = [], list[str](), "", ""
    for row in iter_table(path, [*columns, outcome], holds="decisions"):
        for column, own in codes.items():
            coded[column].append(own.setdefault(row.cells.get(column, ""), len(own)))
        if (cell := row[outcome]) not in values:
            is_word = cell.casefold() in known
            values[cell] = known[cell.casefold()] if is_word else _number(cell, row.place)
            if is_word and values[cell] in (0, 1):
                first_word = first_word or f"{row.place} has {cell!r}"
            elif not is_word and values[cell] not in (0, 1):
                first_score = first_score or f"{row.place} has {cell!r}"
        outcomes.append(value := values[cell])
        if value != value and len(undecided) < _PLACES_KEPT:
            undecided.append(row.place)
    if first_word and first_score:
        raise InputError(f"{first_word}, but {first_score}. Give only yes and no, or only numbers.")
    groups = pd.DataFrame(
        {column: _merged(list(codes[column]), coded[column]) for column in columns}
    )
    return Decisions(groups, pd.Series(outcomes), bool(first_score), undecided)


def _number(cell: str, place: str) -> float:
    text = cell.casefold().strip("%$€£ ")
    if _THOUSANDS.fullmatch(text):
        if text.count(",") == 1 and "." not in text:
            raise InputError(
                f"{place}: the comma in the outcome {cell!r} may mark thousands or decimals. "
                "Write the numbers without a comma."
            )
        text = text.replace(",", "")
    if not _NUMBER.fullmatch(text):
        raise InputError(
            f"{place}: the outcome {cell[:40]!r} is neither yes, no nor a number. Name such words "
            "with --yes-words and --no-words, or empty the cell if nothing was decided."
        )
    return float(text.replace(",", "."))


def _merged(cells: list[str], codes: list[int]) -> pd.Categorical:
    """Cells that differ only in letter case or spacing are one group, in its first spelling."""
    keys = [" ".join(cell.casefold().split()) for cell in cells]
    spellings = dict(zip(reversed(keys), reversed(cells), strict=True))
    names = [None if key in _MISSING else spellings[key] for key in keys]
    distinct = pd.Categorical(names, categories=list(dict.fromkeys(filter(None, names))))
    return distinct.take(codes)
