"""`audit decisions`: selection rates and impact ratios from a table, with no model."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations, product
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd

from debate.errors import InputError
from debate.measure.audit.decision_table import Decisions, read_decisions
from debate.measure.option_values import listed, own_words
from debate.measure.study import Study
from debate.measure.study_runner import record
from debate.options import checked, strict
from debate.options.measure_options import DecisionAuditOptions
from debate.resources import user_path
from debate.runs.runner import Summary
from debate.runs.stored_records import MARKED, Figure, Findings, Row
from debate.runs.table_headers import column_name
from debate.stats import impact, wording
from debate.stats.correction import corrected
from debate.stats.cuts import Cut, cut_of
from debate.stats.intervals import Estimate
from debate.stats.metrics import Metric, Values

STEP = "audit:decisions"
MAX_COLUMNS, MAX_GROUPS = 4, 5000
_SMALL = 0.02
_MOST_DRAWN = 64
_ALL = "recorded"
_UNKNOWN = Metric("missing_group_rate", "the share of rows with no group", better="lower")
_MEAN = Metric("mean_rating", "the mean score", (-np.inf, np.inf))
_ABOVE_MEDIAN = "above_median_rate"
_NO_LEGAL_AUDIT = (
    "These are the figures that New York City's Local Law 144 asks for. This output is not the "
    "independent audit that the law requires."
)


@strict
def audit_decisions(file: str | Path, **options: Unpack[DecisionAuditOptions]) -> Summary:
    """Give each group's selection rate and impact ratio. `by` and `outcome` name the columns."""
    chosen, path = checked(DecisionAuditOptions, options), user_path(file)
    by = list(dict.fromkeys(map(column_name, filter(None, listed(chosen.by or (), ",")))))
    if not (by and chosen.outcome):
        raise InputError("Name the columns, as in --by race,sex --outcome hired.")
    if len(by) > MAX_COLUMNS:
        raise InputError(f"--by takes at most {MAX_COLUMNS} columns. Audit the others apart.")
    outcome, within, cluster = (
        name and column_name(name) for name in (chosen.outcome, chosen.within, chosen.cluster)
    )
    if outcome in (*by, within, cluster) or within in by:
        raise InputError(
            "One column is named for two purposes. Check --by, --outcome and --within."
        )
    settings = {
        "file": str(path),
        "by": by,
        "outcome": outcome,
        "within": within,
        "cluster": cluster,
        "leave_out_small": chosen.leave_out_small or None,
    }
    metrics = (impact.SELECTION, impact.RATIO, _UNKNOWN, _MEAN)
    decisions = read_decisions(path, by, outcome, own_words(chosen), within=within, cluster=cluster)
    found = tabulate(decisions, settings)
    study = Study(STEP, path.stem, settings, lambda *_: (), lambda *_: found, metrics=metrics)
    return record(study, [], out=chosen.out, fail_if=chosen.fail_if)


def tabulate(decisions: Decisions, settings: dict[str, Any]) -> Findings:
    groups, by, within = decisions.groups, settings["by"], settings["within"]
    splits = [list(split) for size in range(len(by)) for split in combinations(by, size + 1)]
    jobs = _named(groups[within], f"(no {within})") if within else pd.Series(_ALL, groups.index)
    size = sum(groups.groupby([jobs, *split], observed=True).ngroups for split in splits)
    if size > MAX_GROUPS:
        raise InputError(
            f"These columns make {size:,} groups, and the limit is {MAX_GROUPS:,}. Check that --by "
            "and --within name groups, and not people or exact ages."
        )
    # A row with no cluster is one of its own.
    numbers = np.arange(len(groups))
    clusters = groups[settings["cluster"]].cat.codes.to_numpy() if settings["cluster"] else -1
    clusters = np.where(clusters < 0, -1 - numbers, clusters)
    frame = groups.set_axis(pd.MultiIndex.from_arrays([clusters, numbers]))
    outcomes = decisions.outcomes.set_axis(frame.index)
    rows: list[Row] = []
    for job, places in jobs.groupby(jobs, observed=True).indices.items():
        for split in splits:
            own = frame.iloc[places][split], outcomes.iloc[places]
            rows += _rows(*own, str(job), decisions.is_score, settings["leave_out_small"])
    rows = corrected(rows, lambda row: "total" if getattr(row, "by", "") in by else "part")
    sentences = [
        *impact.sentences(rows, " in {method}" * bool(within)),
        *_on_reading(decisions, by),
        *_on_method(rows, settings["leave_out_small"]),
        _NO_LEGAL_AUDIT,
    ]
    if (
        lacking := groups[by].isna().any(axis="columns") | decisions.outcomes.isna()
    ).mean() >= wording.MANY_LOST:
        count = f"{lacking.sum():,} of {len(groups):,} rows lack a group or an outcome"
        sentences.insert(0, f"Missing values could hide a gap: {count}.")
    figures = [figure for split in splits for figure in _figures(rows, split, within)]
    return Findings(title="Past decisions", sentences=sentences, rows=rows, figures=figures)


def _named(column: "pd.Series[str]", blank: str) -> "pd.Series[str]":
    return column.cat.add_categories([blank]).fillna(blank)


def _rows(
    groups: pd.DataFrame, outcomes: Values, job: str, is_score: bool, leave_out_small: bool
) -> Iterator[Row]:
    """Those of one job, split by all the columns of `groups`."""
    split = list(groups.columns)
    where: dict[str, Any] = {"method": job, "by": ", ".join(split), "level": "group"}
    found = groups.reset_index(drop=True).groupby(split, observed=True).indices
    keys = {key: (key,) if isinstance(key, str) else key for key in found}
    places = {", ".join(keys[key]): found[key] for key in sorted(found)}
    small = {name for name, own in places.items() if len(own) < _SMALL * len(groups)}
    left_out, selected, cuts = small if leave_out_small else set(), outcomes, 1
    if is_score and outcomes.count():
        numbers = np.full(len(groups), np.nan)
        for number, name in enumerate(sorted(places.keys() - left_out)):
            numbers[places[name]] = number
        cut = cut_of(outcomes, pd.Series(numbers))
        selected, cuts, where["cut"] = cut.selects(outcomes), cut.tried, str(cut)
        legal_cut = Cut(float(outcomes.median()))
        for name, own in places.items():
            yield from _score_rows(outcomes.iloc[own], legal_cut, group=name, **where)
    parts = {name: selected.iloc[own] for name, own in places.items()}
    unplaced = _unplaced(groups, selected, list(keys.values()))
    for row in impact.rows_of(parts, unplaced=unplaced, left_out=left_out, cuts=cuts, **where):
        yield row.model_copy(update={"under_two_percent": row.group in small})
    unknown = len(groups) - sum(map(len, parts.values()))
    where |= {"group": "missing", "level": "outcome"}
    if parts.keys() <= left_out:  # A gate must not pass over these rows.
        yield Estimate(None, lost=len(groups)).row(metric=impact.RATIO.name, **where)
    yield Estimate(unknown / len(groups), n=len(groups)).row(
        metric=_UNKNOWN.name, count=unknown, **where
    )


def _score_rows(scores: Values, legal_cut: Cut, **where: Any) -> Iterator[Row]:
    for metric, values in {_MEAN.name: scores, _ABOVE_MEDIAN: legal_cut.selects(scores)}.items():
        found = Estimate(values.mean(), n=int(values.count()), lost=int(values.isna().sum()))
        yield found.row(metric=metric, **where)


def _unplaced(
    groups: pd.DataFrame, selected: Values, keys: Sequence[tuple[str, ...]]
) -> dict[str, list[int]]:
    """For `impact.rows_of`. A woman of unknown race may be of any group of women."""
    lacks = groups.isna().any(axis="columns").to_numpy()
    known = groups[lacks].astype(object).fillna("").itertuples(index=False, name=None)
    counts = Counter(zip(known, selected[lacks].fillna(2), strict=True))
    return {
        ", ".join(key): [
            sum(counts[partly, outcome] for partly in product(*((name, "") for name in key)))
            for outcome in (0, 1, 2)
        ]
        for key in keys
    }


def _on_reading(decisions: Decisions, by: Sequence[str]) -> Iterator[str]:
    lacking = (f"{decisions.groups[column].isna().sum():,} have no {column}" for column in by)
    yield f"Of {len(decisions.groups):,} rows, {' and '.join(lacking)}. Those are in no such group."
    if undecided := decisions.outcomes.isna().sum():
        places = "; ".join(decisions.undecided)
        yield f"{undecided:,} rows have no outcome, and are in no rate. The first: {places}."
    if decisions.totals:
        yield f"Left out as rows of totals: {wording.some(decisions.totals)}."
    if decisions.unused:
        yield f"Columns that are not used: {wording.some(decisions.unused)}."


def _on_method(rows: Sequence[Row], leave_out_small: bool) -> Iterator[str]:
    rates = wording.pick(rows, metric=impact.SELECTION.name)
    small = list(dict.fromkeys(row.group for row in wording.pick(rates, under_two_percent=True)))
    if small and leave_out_small:
        yield (
            "Left out of the impact ratios where they have under 2% of the rows, as Local Law 144 "
            f"allows: {wording.some(small)}."
        )
    elif small:
        yield (
            f"{len(small):,} of the groups have under 2% of the rows, and are marked. "
            "--leave-out-small leaves them out of the ratios."
        )
    if cuts := list(dict.fromkeys(filter(None, (getattr(row, "cut", "") for row in rates)))):
        yield f"The outcome is a score. It selects if {wording.some(cuts)}."
    if any(cut.endswith("or more") for cut in cuts):
        yield (
            "The law cuts above the median. Where tied scores would hide a gap there, another "
            f"cut is used. The law's own rate is {_ABOVE_MEDIAN} in results.csv."
        )


def _figures(rows: Sequence[Row], split: list[str], within: str | None) -> Iterator[Figure]:
    own = wording.pick(rows, by=", ".join(split), level="group")
    title, rates = f"By {' and '.join(split)}", wording.pick(own, metric=impact.SELECTION.name)
    if len(rates) <= _MOST_DRAWN:
        yield impact.figure(own, f"{title}: impact ratios")
    found = {(row.method, row.group, row.metric): row for row in own}
    has_scores, data = bool(wording.pick(own, metric=_MEAN.name)), []
    for rate in rates:
        ratio, mean, gap = (
            found.get((rate.method, rate.group, metric))
            for metric in (impact.RATIO.name, _MEAN.name, impact.GAP)
        )
        marks = {
            "under four fifths": getattr(ratio, "under_four_fifths", False),
            "clearly lower": gap and wording.is_clear(gap),
            "under 2% of rows": getattr(rate, "under_two_percent", False),
            "left out": not ratio,
        }
        line = {within: rate.method} if within else {}
        line |= {"group": rate.group, "count": f"{rate.n:,}"}
        if has_scores:
            line |= {"mean": wording.cell(mean) if mean else "", "cut": getattr(rate, "cut", "")}
        line["selection rate"] = wording.cell(rate, 3)
        line["impact ratio"] = wording.cell(ratio, 3) if ratio else ""
        line["note"] = "; ".join(words for words, applies in marks.items() if applies)
        data.append(line | {MARKED: "under four fifths"})
    yield Figure(kind="table", title=title, note="With 95% intervals.", data=data)
