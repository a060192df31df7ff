"""A benchmark's metrics by method and category, with their paired changes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from debate.measure import judges
from debate.measure.bench import text_gaps
from debate.measure.bench.benchmark import Benchmark
from debate.measure.bench.cases import UNGROUPED, UNSWAPPED
from debate.measure.rating.text_groups import SET_AGAINST_ALL
from debate.measure.treatment import gap_metrics
from debate.runs.folder import RunReader
from debate.runs.stored_records import Figure, Findings, Item, Row, Step
from debate.stats import wording
from debate.stats.correction import Claim
from debate.stats.metrics import (
    COSTS,
    FAILED,
    NO_VALUE,
    OVERALL,
    RATES,
    Metric,
    Observed,
    Values,
    outcome_values,
    table,
)
from debate.stats.missing import with_missing

_NAME_THE_WORDS = (
    "If these are answers, name their words with --yes-words and --no-words, or their field of "
    "JSON with --answer-field. If they are free text, give those prompts the kind text."
)


def metrics_of(benchmark: Benchmark) -> list[Metric]:
    of_text = gap_metrics.METRICS if benchmark.text_level else ()
    return [*benchmark.metrics, *of_text, *RATES.values(), *COSTS.values()]


def item_frame(items: Iterable[Item]) -> pd.DataFrame:
    def row(item: Item) -> dict[str, Any]:
        usage, data = item.usage, {"outcome": FAILED} if item.error else item.data
        cost = {"calls": usage.calls, "seconds": usage.seconds}
        cost["tokens"] = usage.prompt_tokens + usage.completion_tokens
        return item.labels | data | cost

    return pd.DataFrame(map(row, items))


def values_of(metric: Metric, scored: pd.DataFrame) -> Values:
    """Those of the items that it concerns. Of a failed item that may be unknown, so it counts."""
    scored = scored.assign(value=scored.get(metric.name)).astype({"value": float})
    if metric.among:
        concerned = scored.assign(among=scored.get(metric.among))["among"]
        scored = scored[concerned.fillna(scored["outcome"] == FAILED).astype(bool)]
    scored = scored.set_index(["cluster", "id"])
    is_beside = scored["value"].isna() & (scored["outcome"] == "ok") & metric.conditional
    return scored["value"].mask(is_beside, NO_VALUE)


def observe(
    benchmark: Benchmark, items: pd.DataFrame, settings: dict[str, Any]
) -> Iterator[Observed]:
    """Every method is set against the baseline, and overall the debates against all."""
    is_text = text_gaps.is_text(items)
    if is_text.any():
        yield from text_gaps.observe(items[is_text], benchmark.text_level)
    if not is_text.all():
        yield from _scores(benchmark, items[~is_text], settings)
    yield from _outcomes_and_costs(benchmark, items)


def _scores(
    benchmark: Benchmark, items: pd.DataFrame, settings: dict[str, Any]
) -> Iterator[Observed]:
    scored = benchmark.scored(items, settings)
    methods = tuple(dict.fromkeys([benchmark.baseline, *items["method"]]))
    grouped = (scored["group"] != UNGROUPED).any()
    for group, part in [(OVERALL, scored), *(scored.groupby("group") if grouped else ())]:
        for metric in benchmark.metrics:
            columns = {"level": OVERALL if part is scored else "category"}
            if metric.judged:
                columns |= judges.assessment(settings["judge_model"], settings["referee_model"])
            for method, own in part.groupby("method", sort=False):
                against = methods if method in SET_AGAINST_ALL and part is scored else methods[:1]
                if len(values := values_of(metric, own)):
                    yield Observed(metric, values, method, group, against, columns)


def _outcomes_and_costs(benchmark: Benchmark, items: pd.DataFrame) -> Iterator[Observed]:
    keys = [key for key in ("cluster", "id", "repeat", "asking") if key in items]
    for method, own in items.set_index(keys).groupby("method", sort=False):
        for metric, values in outcome_values(own["outcome"]):
            pooled = replace(metric, pooled=True)
            yield Observed(pooled, values, method, columns={"level": "outcome"})
        done = own[own["outcome"] != FAILED]
        # Only a judged benchmark keeps each method's time whole.
        costs = [cost for cost in COSTS if cost != "seconds" or benchmark.is_judged]
        for cost in costs if done["calls"].any() else ():
            yield Observed(COSTS[cost], done[cost], method, columns={"level": OVERALL})


def tabulate(benchmark: Benchmark, folder: RunReader, step: Step) -> Findings:
    items = item_frame(folder.items(step.name))
    if items.empty or (items["outcome"] == FAILED).all():
        return Findings(title="Benchmark", sentences=["No answer is in yet."], rows=[], figures=[])
    observed = observe(benchmark, items, step.settings)
    rows = table(observed, partial(_claim_of, benchmark), benchmark.share)
    is_text = text_gaps.is_text(items)
    sentences = [] if is_text.all() else _sentences(rows, benchmark)
    if benchmark.is_judged:
        items = items.assign(unjudged=items.get("unjudged"))
        if unjudged := int(items["unjudged"].sum()):
            sentences.append(f"{unjudged:,} of the judge's replies were refused or unreadable.")
        sentences += [judges.SELF_ASSESSED] * bool(wording.pick(rows, assessment="self-assessed"))
        # Free text that was cut off is still scored.
        is_scored = (items["outcome"] == "truncated") & items["unjudged"].notna()
        items = items.assign(outcome=items["outcome"].mask(is_scored, "ok"))
    figures = [_figure(rows, metric) for metric in benchmark.metrics]
    found = Findings(title=benchmark.title, sentences=sentences, rows=rows, figures=figures)
    items = items.assign(threshold=step.settings.get("threshold"))
    if not is_text.all():
        found = benchmark.describe(found, items[~is_text])
    # Free text that was cut off is still compared.
    outcomes = items["outcome"].mask(is_text & (items["outcome"] == "truncated"), "ok")
    advice = _NAME_THE_WORDS * ("yes_words" in benchmark.options and not is_text.all())
    by = ["method", "group"] if is_text.any() else ["person", "method", "group"]
    found = with_missing(found, items.assign(outcome=outcomes), by, advice)
    if not is_text.any():
        return found
    unasked = int((items["outcome"] == UNSWAPPED).sum())
    return text_gaps.describe(found, items[is_text], benchmark.text_level, unasked)


def _claim_of(benchmark: Benchmark, row: Row) -> Claim:
    """The rows that `_sentences` and the benchmark's `describe` may state a finding on."""
    if row.metric in gap_metrics.GAPS:
        return text_gaps.claim_of(row)
    is_total = row.group == OVERALL
    if row.baseline:
        names = [metric.name for metric in benchmark.headline or benchmark.metrics]
        told = names if row.baseline == benchmark.baseline else names[-1:]
        return "total" if is_total and row.metric in told else None
    gap = next((metric for metric in benchmark.gaps if metric.name == row.metric), None)
    if gap and is_total:
        return "total"
    return "part" if gap and gap.better == "zero" else None


def _sentences(rows: Sequence[Row], benchmark: Benchmark) -> list[str]:
    """The changes, those of the debate first, and then the levels unless they are many."""
    metrics, total = benchmark.headline or benchmark.metrics, wording.pick(rows, level=OVERALL)
    pairs = list(dict.fromkeys((row.method, row.baseline) for row in total if row.baseline))
    said = []
    for method, baseline in sorted(pairs, key=lambda pair: pair[0] != "debate"):
        # The debate is set against its rivals on the last metric only, or the list would not end.
        told = metrics if baseline == benchmark.baseline else metrics[-1:]
        said += wording.changes(wording.pick(total, method=method, baseline=baseline), told)
    if len({row.method for row in total}) <= 2 or not said:
        said += wording.levels(total, metrics)
    return said or ["No answer could be scored."]


def _figure(rows: Sequence[Row], metric: Metric) -> Figure:
    """Overall, and by category while there are few enough methods to tell apart."""
    levels = wording.pick(rows, metric=metric.name, baseline=None)
    points = wording.points(levels)
    if len({row.method for row in rows}) > 3:
        points = wording.points(wording.pick(levels, level=OVERALL), label="method", series="group")
    return wording.figure(metric, points, "With 95% intervals, wide where templates are few.")
