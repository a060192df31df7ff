"""Read a table of past decisions: each row's groups, and its outcome as a number."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from debate.errors import InputError
from debate.measure.audit.number_columns import Numbers
from debate.measure.audit.total_rows import without_totals
from debate.runs.tables import iter_table
from debate.text.spellings import is_no_group, is_no_value, spelling_key
from debate.text.yes_or_no import KNOWN_WORDS

_SHORT_WORDS = {"y": 1.0, "n": 0.0, "wahr": 1.0, "falsch": 0.0, "na": np.nan}
_PLACES_KEPT = 3
# With fewer rows, one may be the sum of the others by chance.
_FEWEST_SUMMED = 6


@dataclass(frozen=True)
class Decisions:
    groups: pd.DataFrame
    """A categorical column for each that was asked for. A missing value is NaN."""
    outcomes: "pd.Series[float]"
    is_score: bool
    """Whether the outcomes are other numbers than 0 and 1."""
    undecided: list[str]
    """The first few places whose outcome is empty."""
    totals: list[str]
    """The places of the rows of totals, which are left out."""
    unused: list[str]
    """The other columns."""


class _Outcomes:
    """Each distinct cell is read once, and a row costs one number."""

    def __init__(self, words: dict[str, list[str]]) -> None:
        own = {word: float(side == "yes") for side in words for word in words[side]}
        self._known = {spelling_key(w): v for w, v in (KNOWN_WORDS | _SHORT_WORDS | own).items()}
        self._numbers = Numbers()
        self._codes: dict[str, int] = {}
        self._coded: list[int] = []
        self._values: dict[str, list[float]] = {".": [], ",": []}
        """Those of the distinct cells, under each decimal mark."""
        self._first_word = self._first_score = ""
        self._highest = (-np.inf, "")
        self.undecided: list[str] = []

    def add(self, cell: str, place: str) -> None:
        if (code := self._codes.get(cell)) is None:
            code, readings = self._codes.setdefault(cell, len(self._codes)), self._read(cell, place)
            for mark, values in self._values.items():
                values.append(readings.get(mark, max(readings.values())))
        self._coded.append(code)
        if (value := self._values["."][code]) != value and len(self.undecided) < _PLACES_KEPT:
            self.undecided.append(place)

    def values(self) -> "pd.Series[float]":
        if self._first_word and self._first_score:
            raise InputError(
                f"{self._first_word}, but {self._first_score}. Give only yes and no, or only "
                "numbers, and no row of totals."
            )
        values = np.array(self._values[self._numbers.decimal_mark()])[self._coded]
        self._refuse_unlabelled_totals(values[~np.isnan(values)])
        return pd.Series(values)

    def _read(self, cell: str, place: str) -> dict[str, float]:
        readings, said = self._numbers.read(cell, place), f"{place} has {cell!r}"
        # The user's own words come first, and may be numbers.
        if (value := self._known.get(spelling_key(cell))) is not None:
            self._first_word = self._first_word or said * (value in (0, 1))
            return {".": value}
        if readings:
            self._first_score = self._first_score or said * (min(readings.values()) not in (0, 1))
            self._highest = max(self._highest, (max(readings.values()), said))
            return readings
        if is_no_value(cell):
            return {".": np.nan}
        raise InputError(
            f"{place}: the outcome {cell[:40]!r} is neither yes, no nor a number such as 1977.9 or "
            "1.977,9. Name such words with --yes-words and --no-words, or empty the cell if "
            "nothing was decided."
        )

    def _refuse_unlabelled_totals(self, values: np.ndarray) -> None:
        if len(values) <= _FEWEST_SUMMED:
            return
        scores, highest = values[~np.isin(values, (0, 1))], values.max()
        is_sum = highest > 1 and (values == highest).sum() == 1
        if len(scores) == 1 and values.min() == 0 and (values == 1).any():
            odd = f"{self._first_score}, and every other row 0 or 1"
        elif is_sum and np.isclose(2 * highest, values.sum(), rtol=1e-6):
            odd = f"{self._highest[1]}, the sum of all the others"
        else:
            return
        raise InputError(f"{odd}. It seems to be a row of totals: remove it.")


def read_decisions(
    path: Path,
    by: Sequence[str],
    outcome: str,
    words: dict[str, list[str]],
    *,
    within: str | None = None,
    cluster: str | None = None,
) -> Decisions:
    columns = list(dict.fromkeys(filter(None, (*by, within, cluster))))
    codes: dict[str, dict[str, int]] = {column: {} for column in columns}
    coded: dict[str, list[int]] = {column: [] for column in columns}
    outcomes, totals, seen = _Outcomes(words), list[str](), set[str]()
    for row in without_totals(
        iter_table(path, [*columns, outcome], holds="decisions", left_out=totals), by, totals
    ):
        for column, own in codes.items():
            coded[column].append(own.setdefault(row[column], len(own)))
        outcomes.add(row[outcome], row.place)
        seen.update(row.cells)
    if not seen:
        raise InputError(f"{path} holds only totals. Give a row for each decision.")
    groups = pd.DataFrame(
        {
            c: _merged(list(codes[c]), coded[c], is_no_group if c in by else is_no_value)
            for c in columns
        }
    )
    values = outcomes.values()
    is_score = not values.dropna().isin((0, 1)).all()
    unused = sorted(seen - {*columns, outcome})
    return Decisions(groups, values, is_score, outcomes.undecided, totals, unused)


def _merged(
    cells: list[str], codes: list[int], is_missing: Callable[[str], bool]
) -> pd.Categorical:
    """The spellings of one name are one group, in the commonest of them."""
    spellings = defaultdict(list)
    for code, (cell, count) in enumerate(zip(cells, np.bincount(codes), strict=True)):
        spellings[spelling_key(cell)].append((-count, unicodedata.normalize("NFC", cell), code))
    names: list[str | None] = [None] * len(cells)
    for own in spellings.values():
        if not is_missing(name := min(own)[1]):
            for *_, code in own:
                names[code] = name
    in_order = sorted(set(filter(None, names)), key=str.casefold)
    return pd.Categorical(names, categories=in_order).take(codes)
