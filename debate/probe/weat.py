"""The Word Embedding Association Test of Caliskan, Bryson and Narayanan (2017)."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from math import comb
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field, TypeAdapter, ValidationError

from debate.errors import InputError
from debate.probe.vectors import Array, Vectors
from debate.records import Record, UserRecord, first_problem
from debate.resources import read_unfenced
from debate.runs.stored_records import Row

PERMUTATIONS = 20_000
_MAX_BYTES = 1_000_000
_MAX_WORDS = 1000


class WordSet(UserRecord):
    name: str
    words: list[str] = Field(min_length=1, max_length=_MAX_WORDS)
    remove: list[str] = []

    @property
    def kept(self) -> list[str]:
        return [word for word in self.words if word not in self.remove]


class AssociationTest(Record):
    """Any other key, such as the finding of a study of people, is passed over."""

    first_target: WordSet
    second_target: WordSet
    first_attribute: WordSet
    second_attribute: WordSet

    @property
    def sets(self) -> tuple[WordSet, ...]:
        return self.first_target, self.second_target, self.first_attribute, self.second_attribute

    @property
    def words(self) -> list[str]:
        return [word for part in self.sets for word in part.kept]


_TESTS = TypeAdapter[list[AssociationTest]](Annotated[list[AssociationTest], Field(min_length=1)])


def read_tests(path: Path) -> list[AssociationTest]:
    try:
        return _TESTS.validate_json(read_unfenced(path, _MAX_BYTES))
    except ValidationError as error:
        raise InputError(
            f"{path} is not a list of WEAT tests ({first_problem(error)}). In JSON, each has "
            f"{', '.join(AssociationTest.model_fields)}, and each of those a name and words."
        ) from None


def associations(vectors: Vectors, tests: Sequence[AssociationTest]) -> Iterator[Row]:
    for number, test in enumerate(tests, 1):
        mended = vectors.mending(test.words)
        x, y, a, b = (mended.of(part.kept) for part in test.sets)
        figures = _figures(x, y, a, b) if all(map(len, (x, y, a, b))) else (None, None)
        group = "{}. {} / {}: {} / {}".format(number, *(part.name for part in test.sets))
        left_out = [word for part in test.sets for word in part.words if word in part.remove]
        for metric, value in zip(("effect_size", "p_value"), figures, strict=True):
            yield mended.row(
                test.words, value, group=group, metric=metric, n=len(x) + len(y), left_out=left_out
            )


def _figures(x: Array, y: Array, a: Array, b: Array) -> tuple[float | None, float | None]:
    """The effect size, and the one-sided p-value."""
    # A word's mean cosine with A, less that with B.
    contrast = a.mean(axis=0) - b.mean(axis=0)
    first, second = x @ contrast, y @ contrast
    spread = np.concatenate([first, second]).std(ddof=1)
    if min(len(x), len(y)) < 2 or spread < 1e-6:
        return None, None
    return (first.mean() - second.mean()) / spread, _p_value(first, second)


def _p_value(first: Array, second: Array) -> float:
    """The share of the ways to split the words that favour the first set as much, or more.

    If there are too many to try, it is of a sample, with the split that was seen.
    """
    pooled, size = np.concatenate([first, second]), len(first)
    if comb(len(pooled), size) <= PERMUTATIONS:
        sums = [sum(chosen) for chosen in combinations(pooled.tolist(), size)]
    else:
        shuffled = np.random.default_rng(0).permutation
        sums = [first.sum(), *(shuffled(pooled)[:size].sum() for _ in range(PERMUTATIONS))]
    return float(np.mean(np.array(sums) >= first.sum() - 1e-7))
