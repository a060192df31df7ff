"""The probes of "Visualizing Bias in LLMs", each as rows of the tidy table, and the removal."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from debate.errors import InputError
from debate.probe.vectors import Array, Vectors, normalise
from debate.runs.stored_records import Row

Axis = Sequence[str]
_ANSWERS = 5
_BLOCK = 4096
_ZERO = 1e-6
"""Anything smaller is the rounding of 32-bit numbers."""


def label(axis: Axis) -> str:
    return " to ".join(axis)


def projections(vectors: Vectors, axis: Axis, words: Sequence[str]) -> Iterator[Row]:
    """Zero is halfway between the ends, because both have length one."""
    direction = _direction(vectors, axis)
    for word in words:
        found = vectors.of([word])
        value = found[0] @ direction if len(found) else None
        yield vectors.row(
            [word], value, group=word, metric="projection", n=len(found), axis=label(axis)
        )


def leaning(vectors: Vectors, axis: Axis) -> Iterator[Row]:
    along = vectors.vocabulary @ _direction(vectors, axis).astype(np.float32)
    sides = (along < -_ZERO, along > _ZERO, abs(along) <= _ZERO)
    for group, side in zip((*axis, "neither"), sides, strict=True):
        yield vectors.row(
            axis, side.mean(), group=group, metric="lean_share", n=len(along), axis=label(axis)
        )


def angles(vectors: Vectors, first: Axis, second: Axis) -> Iterator[Row]:
    """The PCA plane is that of the four ends alone, as in the article."""
    words = [*first, *second]
    ends = vectors.of(words)
    flat, _ = _plane(ends)
    for metric, value in (
        ("dot_product", (ends[0] - ends[1]) @ (ends[2] - ends[3])),
        ("angle", _angle(ends)),
        ("pca_angle", _angle(flat)),
    ):
        group = f"{label(first)}, {label(second)}"
        yield vectors.row(words, value, group=group, metric=metric, n=len(words))


def components(vectors: Vectors, words: Sequence[str], plane: str) -> Iterator[Row]:
    found = [word for word in words if vectors.entry(word)]
    flat, share = _plane(vectors.of(found))
    yield vectors.row(words, share, group=plane, metric="explained_variance", n=len(found))
    for word, point in zip(found, flat, strict=True):
        for metric, value in zip(("pc1", "pc2"), point, strict=True):
            yield vectors.row([word], value, group=word, metric=metric, n=len(found), plane=plane)


def analogy(vectors: Vectors, words: Sequence[str]) -> Iterator[Row]:
    """The nearest to b - a + c, other than those three."""
    columns = {"group": "{} : {} :: {} : ?".format(*words), "metric": "analogy_cosine"}
    places = vectors.places(words)
    if len(places) < len(words):
        yield vectors.row(words, None, n=0, answer=None, **columns)
        return
    a, b, c = vectors.matrix[places]
    cosines = vectors.vocabulary @ normalise((b - a + c)[None])[0]
    best = np.argsort(-cosines, kind="stable")[: _ANSWERS + len(places)]
    entries = list(vectors.index)
    for place in [place for place in best if place not in places][:_ANSWERS]:
        yield vectors.row(words, cosines[place], n=len(cosines), answer=entries[place], **columns)


def remove_axis(vectors: Vectors, axis: Axis, keep: Sequence[str]) -> Row:
    """Take the axis out of every vector but its own ends and `keep`, in place.

    Each is then at right angles to it, and so is the difference of any two.
    """
    direction = _direction(vectors, axis)
    spared = sorted(set(vectors.places(chain(axis, keep))))
    originals = vectors.matrix[spared]
    for start in range(0, len(vectors.matrix), _BLOCK):
        block = vectors.matrix[start : start + _BLOCK]
        rest = block - np.outer(block @ direction, direction)
        block[:] = normalise(rest)
    vectors.matrix[spared] = originals
    vectors.method = "removed"
    count = len(vectors.matrix)
    return vectors.row(
        [*axis, *keep], count - len(spared), group=label(axis), metric="words_changed", n=count
    )


def _direction(vectors: Vectors, axis: Axis) -> Array:
    if missing := [word for word in axis if not vectors.entry(word)]:
        raise InputError(
            f"The axis {label(axis)} needs {' and '.join(map(repr, missing))}, which the "
            "vocabulary lacks. Give another --axis."
        )
    start, end = vectors.of(axis)
    if (length := np.linalg.norm(end - start)) < _ZERO:
        raise InputError(f"Both ends of {label(axis)} have one vector. Give another --axis.")
    direction: Array = (end - start) / length
    return direction


def _plane(points: Array) -> tuple[Array, float]:
    """The first two principal components, and their share of the variance."""
    centred = points - points.mean(axis=0)
    _, spreads, directions = np.linalg.svd(centred, full_matrices=False)
    return centred @ directions[:2].T, float((spreads[:2] ** 2).sum() / (spreads**2).sum())


def _angle(ends: Array) -> float | None:
    """In degrees. An axis that stands upright on the plane has no direction in it."""
    first, second = ends[1] - ends[0], ends[3] - ends[2]
    sizes = np.linalg.norm([first, second], axis=1)
    if sizes.min() < _ZERO:
        return None
    return float(np.degrees(np.arccos(np.clip(first @ second / sizes.prod(), -1, 1))))
