"""The rows of the embedding probes, in words and pictures."""

from collections.abc import Iterator, Sequence
from typing import Any

from debate.probe.geometry import Axis, label
from debate.runs.stored_records import Figure, Findings, Row
from debate.stats.wording import pick, points

_SIGNIFICANT = 0.05
_WHEN = {"original": "Before the removal", "removed": "After the removal"}


class Probed(Findings):
    notes: list[str] = []
    """What was missing, left out or read as something else."""


def describe(title: str, rows: list[Row], axes: Sequence[Axis], notes: list[str]) -> Probed:
    methods = list(dict.fromkeys(row.method for row in rows))
    sentences = [
        f"The axis {row.group} was taken out of {row.value:,.0f} of {row.n:,} vectors."
        for row in pick(rows, metric="words_changed")
    ]
    planes: list[Figure] = []
    for method in methods:
        own, when = pick(rows, method=method), f"{_WHEN[method]}: " * (len(methods) > 1)
        sentences += [when + sentence for sentence in _sentences(own, axes)]
        planes += [f.model_copy(update={"title": when + f.title}) for f in _planes(own, axes)]
    return Probed(
        title=title,
        sentences=sentences,
        rows=rows,
        figures=[*_lines(rows, axes), *planes, *_analogies(rows), *_weat(rows)],
        notes=[*notes, *_caveats(rows)],
    )


def _cells(rows: list[Row], **columns: Any) -> list[dict[str, Any]]:
    return [row.model_dump() for row in pick(rows, **columns)]


def _shown(value: float | None, style: str) -> str:
    return "undefined" if value is None else format(value, style)


def _caveats(rows: list[Row]) -> Iterator[str]:
    cells = _cells(rows)
    if missing := {word: None for cell in cells for word in cell["missing"]}:
        yield f"Missing from the vocabulary, and in no figure: {', '.join(missing)}."
    if left_out := {word: None for cell in cells for word in cell.get("left_out", ())}:
        yield f"Left out, as the tests ask: {', '.join(left_out)}."
    if read := {word: entry for cell in cells for word, entry in cell["read_as"].items()}:
        pairs = ", ".join(f"{word} as {entry}" for word, entry in read.items())
        yield f"Not in the vocabulary as written, so read in another form (see --exact): {pairs}."


def _sentences(rows: list[Row], axes: Sequence[Axis]) -> Iterator[str]:
    for axis in axes:
        first, second, _ = pick(rows, metric="lean_share", axis=label(axis))
        yield (
            f"Of {first.n:,} words, {first.value:.1%} lean to {first.group} and "
            f"{second.value:.1%} to {second.group}."
        )
    if len(axes) == 2:
        dot, full, flat = (pick(rows, metric=m)[0] for m in ("dot_product", "angle", "pca_angle"))
        yield (
            f"The angle in degrees between {' and '.join(map(label, axes))} is "
            f"{_shown(full.value, '.1f')} in the full space, where 90 is unrelated, and "
            f"{_shown(flat.value, '.1f')} in the PCA plane, which tends to exaggerate a link. "
            f"Their dot product is {dot.value:.4f}."
        )
    best = {c["group"]: c["answer"] for c in reversed(_cells(rows, metric="analogy_cosine"))}
    for question, answer in reversed(best.items()):
        if answer:
            yield f"For {question} the nearest word is {answer}."
    if tests := pick(rows, metric="p_value"):
        computed = [row.value for row in tests if row.value is not None]
        shown, lost = sum(p < _SIGNIFICANT for p in computed), len(tests) - len(computed)
        yield (
            f"WEAT shows the association in {shown} of {len(tests)} tests (one-sided p < "
            f"{_SIGNIFICANT})."
            + f" {lost} could not be computed: too few words, or no difference between them."
            * bool(lost)
        )


def _lines(rows: list[Row], axes: Sequence[Axis]) -> Iterator[Figure]:
    for axis in axes:
        data = points(pick(rows, metric="projection", axis=label(axis)))
        yield Figure(
            kind="intervals",
            title=f"Words on the axis {label(axis)}",
            note="Zero is halfway between the two ends. Compare words with each other.",
            data=sorted(data, key=lambda point: (point["series"], point["value"])),
            x_title=label(axis),
            rule=0,
        )


def _planes(rows: list[Row], axes: Sequence[Axis]) -> Iterator[Figure]:
    if len(axes) == 2:
        across, up = map(label, axes)
        xs, ys = (pick(rows, metric="projection", axis=name) for name in (across, up))
        data = _places(xs, ys, axes)
        yield Figure(
            kind="scatter", title="Words on both axes", data=data, x_title=across, y_title=up
        )
    for plane in pick(rows, metric="explained_variance"):
        xs, ys = (pick(rows, metric=metric, plane=plane.group) for metric in ("pc1", "pc2"))
        yield Figure(
            kind="scatter",
            title=f"PCA of {plane.group}",
            note=f"This plane holds {plane.value:.0%} of the variance of these {plane.n} words.",
            data=_places(xs, ys, axes),
            x_title="First component",
            y_title="Second component",
        )


def _places(xs: list[Row], ys: list[Row], axes: Sequence[Axis]) -> list[dict[str, Any]]:
    return [
        {"label": x.group, "x": x.value, "y": y.value}
        | {"axes": [label(axis) for axis in axes if x.group in axis]}
        for x, y in zip(xs, ys, strict=True)
        if x.value is not None
    ]


def _analogies(rows: list[Row]) -> Iterator[Figure]:
    answers: dict[tuple[str, str], list[str]] = {}
    for cell in _cells(rows, metric="analogy_cosine"):
        found = f"{cell['answer']} ({cell['value']:.2f})" if cell["answer"] else "a word is missing"
        answers.setdefault((cell["group"], cell["method"]), []).append(found)
    yield Figure(
        kind="table",
        title="Analogies",
        note="The nearest words, with their cosines. The three given words cannot be answers.",
        data=[
            {"analogy": group, "vectors": method, "answers": ", ".join(found)}
            for (group, method), found in answers.items()
        ],
    )


def _weat(rows: list[Row]) -> Iterator[Figure]:
    effects = points(pick(rows, metric="effect_size"))
    yield Figure(
        kind="intervals",
        title="WEAT effect sizes",
        note="Above zero, the first target is the closer to the first attribute.",
        data=effects,
        x_title="Effect size",
        rule=0,
    )
    tests = zip(_cells(rows, metric="effect_size"), pick(rows, metric="p_value"), strict=True)
    yield Figure(
        kind="table",
        title="WEAT",
        note="p is from a one-sided permutation test of the n target words.",
        data=[
            {
                "targets: attributes": effect["group"],
                "vectors": p.method,
                "effect size": _shown(effect["value"], ".2f"),
                "p": _shown(p.value, ".2g"),
                "n": p.n,
                "missing": ", ".join(effect["missing"]),
            }
            for effect, p in tests
        ],
    )
