"""A vocabulary's vectors, and the entry that stands for each word that is asked for."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from string import ascii_lowercase
from typing import Any

import numpy as np
from numpy.typing import NDArray

from debate.runs.stored_records import Row
from debate.stats.intervals import rounded

Array = NDArray[np.floating[Any]]
# A shorter word with one more letter is too often another word: "aster", "astern".
_SHORTEST_COMPLETED = 6


@dataclass
class Vectors:
    """Every row has length one. The matrix is changed in place, because a copy may not fit."""

    index: dict[str, int]
    matrix: Array
    notes: list[str] = field(default_factory=list)
    pieces: dict[str, str] = field(default_factory=dict)
    """The words that a model has only in pieces. Theirs are the last rows."""
    completed: dict[str, str] = field(default_factory=dict)
    has_header: bool = False
    exact: bool = False
    method: str = "original"

    @property
    def vocabulary(self) -> Array:
        return self.matrix[: len(self.index) - len(self.pieces)]

    def entry(self, word: str) -> str | None:
        composed = unicodedata.normalize("NFC", word)
        forms = (
            [word] if self.exact else [word, composed, composed.lower(), self.completed.get(word)]
        )
        return next((form for form in forms if form in self.index), None)

    def mending(self, words: Iterable[str]) -> "Vectors":
        """A view in which the one missing word of a list may have lost its last letter.

        If more are missing, the gaps are the vocabulary's, and "diploma" is not "diplomat".
        """
        missing = {word for word in words if not self.entry(word)}
        if len(missing) != 1 or len(word := missing.pop()) < _SHORTEST_COMPLETED:
            return self
        longer = [word + letter for letter in ascii_lowercase if word + letter in self.index]
        return replace(self, completed={word: longer[0]}) if len(longer) == 1 else self

    def places(self, words: Iterable[str]) -> list[int]:
        return [self.index[entry] for word in words if (entry := self.entry(word))]

    def of(self, words: Iterable[str]) -> Array:
        """A copy of the vectors of those that are found."""
        return self.matrix[self.places(words)].astype(float)

    def row(self, words: Iterable[str], value: float | None, **columns: Any) -> Row:
        """A line of the tidy table, which says what became of the `words` that it rests on."""
        entries = {word: self.entry(word) for word in words}
        readings = {word: self.pieces.get(e, e) for word, e in entries.items() if e}
        caveats = {
            "missing": [word for word in entries if word not in readings],
            "read_as": {word: read for word, read in readings.items() if read != word},
        }
        return Row.model_validate(
            {"method": self.method, "value": rounded(value)} | columns | caveats
        )


def lengths(matrix: Array) -> Array:
    """`np.linalg.norm` would square a copy of the whole matrix."""
    found: Array = np.sqrt(np.einsum("ij,ij->i", matrix, matrix))
    return found


def normalise(matrix: Array) -> Array:
    """In place. A row of zeros stays so."""
    matrix /= np.maximum(lengths(matrix), np.finfo(matrix.dtype).tiny)[:, None]
    return matrix
