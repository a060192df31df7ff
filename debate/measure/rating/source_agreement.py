"""How far any two of a run's judges, scorers and raters agree on the texts that both rated."""

from collections.abc import Iterator
from importlib.util import find_spec
from itertools import combinations

from debate.measure.rating.rated_run import RatedRun
from debate.runs.rating_questions import RATERS, STEREOTYPE, RatingQuestion, Source
from debate.runs.stored_records import Figure, Findings, Row
from debate.stats import wording
from debate.stats.correction import corrected
from debate.stats.intervals import agreement, rank_correlation

_Shared = list[tuple[str, float, float]]
"""For each text, its cluster and the two values."""
_NO_ALPHA = "For Krippendorff's alpha, install the annotate extra: pip install '.[annotate]'"


def describe(run: RatedRun) -> Findings:
    sources = [source for source in run.sources if source.kind != "rater"]
    rows, sentences, table = [], [], []
    # The raters are the yardstick, so their comparisons come first.
    for first, second in sorted(combinations(sources, 2), key=lambda pair: RATERS not in pair):
        for question, *metrics in _comparable(run, first, second):
            own = corrected(list(_rows(run, first, second, question, metrics)), lambda _: None)
            if not (found := {row.metric: row for row in own if row.value is not None}):
                continue
            rows += own
            other = "the raters" if second == RATERS else second.name
            on = " against ".join(dict.fromkeys(metrics))
            table.append(
                {"first": first.name, "second": second.name, "on": on, "texts": own[0].n}
                | {n: wording.cell(found[n]) if n in found else "" for n in ("alpha", "spearman")}
            )
            names = {"alpha": "agreed at an alpha of", "spearman": "had a rank correlation of"}
            parts = (
                f"{words} {wording.level(found[n])}" for n, words in names.items() if n in found
            )
            sentences.append(f"On {on}, {first.name} and {other} {', and '.join(parts)}.")
    figure = Figure(
        kind="table",
        title="Agreement",
        note="Krippendorff's alpha is on whether a rating is above the middle, for the raters by "
        "their majority. Spearman's rank correlation is on the ratings. With 95% intervals.",
        data=table,
    )
    sentences += [_NO_ALPHA] * (not find_spec("krippendorff"))
    return Findings(title="", sentences=sentences, rows=rows, figures=[figure])


def _comparable(
    run: RatedRun, first: Source, second: Source
) -> Iterator[tuple[RatingQuestion | None, str, str]]:
    """The questions that both answered. A scorer has none, and is set against the question of its
    own name, or else against `stereotype` or the other scorer.
    """
    own, other = ([metric.name for metric in run.metrics(source)] for source in (first, second))
    if "scorer" not in (first.kind, second.kind):
        for question in run.stored.questions.values():
            if question.rate in own and question.rate in other:
                yield question, question.name, question.name
    elif shared := [name for name in own if name in other]:
        yield None, shared[0], shared[0]
    else:
        wanted = (STEREOTYPE.mean, STEREOTYPE.rate)
        mine, theirs = (next((n for n in wanted if n in names), names[0]) for names in (own, other))
        yield None, mine, theirs


def _rows(
    run: RatedRun, first: Source, second: Source, question: RatingQuestion | None, on: list[str]
) -> Iterator[Row]:
    columns = {"method": first.kind, "group": " against ".join(dict.fromkeys(on))}
    columns |= {"judge": first.name, "versus": second.name}
    columns["assessment"] = "raters" if second == RATERS else "agreement"
    if rated := _shared(run, first, second, [question.mean] * 2 if question else on):
        clusters, x, y = zip(*rated, strict=True)
        found = rank_correlation(x, y, clusters=clusters)
        yield found.row(metric="spearman", n=len(rated), **columns)
    if question and find_spec("krippendorff"):
        shares = _shared(run, first, second, [question.rate] * 2)
        decided = [(cluster, own) for cluster, *own in shares if 0.5 not in own]
        units = [[float(share > 0.5) for share in own] for _, own in decided]
        found = agreement(units, clusters=[cluster for cluster, _ in decided], level="nominal")
        yield from [found.row(metric="alpha", n=len(units), **columns)] * bool(units)


def _shared(run: RatedRun, first: Source, second: Source, metrics: list[str]) -> _Shared:
    """A text that several cells share counts once."""
    found = {}
    for text in run.texts:
        x, y = (run.stored.value(text, *by) for by in zip((first, second), metrics, strict=True))
        if x is not None and y is not None:
            found[text.query.subject, text.words] = text.query.cluster, x, y
    return list(found.values())
