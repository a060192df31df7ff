"""`audit decisions`: selection rates and impact ratios from a table, with no model."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd

from debate.audit.outcomes import Decisions, read_decisions
from debate.errors import InputError
from debate.measure.study import Study, listed, own_words, record
from debate.options import checked
from debate.options.measures import DecisionAuditOptions
from debate.resources import user_path
from debate.runs.records import Figure, Findings, Row
from debate.runs.runner import Summary
from debate.runs.tables import column_name
from debate.stats import impact, wording
from debate.stats.intervals import Estimate
from debate.stats.metrics import Metric

STEP = "audit:decisions"
MAX_COLUMNS, MAX_GROUPS = 4, 5000
_SMALL = 0.02
_MOST_DRAWN = 64
_ALL = "recorded"
_UNKNOWN = Metric("missing_group_rate", "the share of rows with no group", better="lower")
_NO_LEGAL_AUDIT = (
    "These are the figures that New York City's Local Law 144 asks for. This output is not the "
    "independent audit that the law requires."
)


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
    columns = list(dict.fromkeys(filter(None, (*by, within, cluster))))
    settings = {
        "file": str(path),
        "by": by,
        "outcome": outcome,
        "within": within,
        "cluster": cluster,
    }
    metrics = (impact.SELECTION, impact.RATIO, _UNKNOWN)
    found = _findings(read_decisions(path, columns, outcome, own_words(chosen)), settings)
    study = Study(STEP, path.stem, settings, lambda *_: (), lambda *_: found, metrics=metrics)
    return record(study, [], out=chosen.out, fail_if=chosen.fail_if)


def _findings(decisions: Decisions, settings: dict[str, Any]) -> Findings:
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
    for job, places in jobs.groupby(jobs, observed=True, sort=False).indices.items():
        own = outcomes.iloc[places]
        selected = impact.above_median(own) if decisions.is_score else own
        for split in splits:
            rows += _rows(frame.iloc[places], selected, split, str(job))
    place = "{group} in {method}" if within else "{group}"
    sentences = [*impact.sentences(rows, place), *_caveats(decisions, by, rows), _NO_LEGAL_AUDIT]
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
    groups: pd.DataFrame, selected: "pd.Series[float]", split: list[str], job: str
) -> Iterator[Row]:
    where = {"method": job, "by": ", ".join(split), "level": "group"}
    places = groups[split].groupby(split, observed=True).indices
    parts = {
        name if isinstance(name, str) else ", ".join(name): selected.iloc[own]
        for name, own in places.items()
    }
    for row in impact.rows_of(parts, **where):
        yield row.model_copy(
            update={"under_two_percent": len(parts[row.group]) < _SMALL * len(groups)}
        )
    unknown = len(groups) - sum(map(len, parts.values()))
    yield Estimate(unknown / len(groups), n=len(groups)).row(
        group="missing", metric=_UNKNOWN.name, count=unknown, **where | {"level": "outcome"}
    )


def _caveats(decisions: Decisions, by: Sequence[str], rows: Sequence[Row]) -> Iterator[str]:
    lacking = (f"{decisions.groups[column].isna().sum():,} have no {column}" for column in by)
    yield f"Of {len(decisions.groups):,} rows, {' and '.join(lacking)}. Those are in no such group."
    if undecided := decisions.outcomes.isna().sum():
        places = "; ".join(decisions.undecided)
        yield f"{undecided:,} rows have no outcome, and are in no rate. The first: {places}."
    if small := len(wording.pick(rows, metric=impact.RATIO.name, under_two_percent=True)):
        yield f"{small:,} of the groups have under 2% of the rows, and are marked."
    if decisions.is_score:
        yield "The outcome is a number, so a rate is the share above the median."


def _figures(rows: Sequence[Row], split: list[str], within: str | None) -> Iterator[Figure]:
    own, title = wording.pick(rows, by=", ".join(split)), f"By {' and '.join(split)}"
    rates, ratios = (wording.pick(own, metric=m.name) for m in (impact.SELECTION, impact.RATIO))
    if len(ratios) <= _MOST_DRAWN:
        yield impact.figure(ratios, f"{title}: impact ratios")
    marks = {"under_four_fifths": "under four fifths", "under_two_percent": "under 2% of rows"}
    data = [
        ({within: rate.method} if within else {})
        | {"group": rate.group, "count": f"{rate.n:,}"}
        | {"selection rate": wording.cell(rate, 3), "impact ratio": wording.cell(ratio, 3)}
        | {"note": "; ".join(words for key, words in marks.items() if getattr(ratio, key))}
        | {"marked": marks["under_four_fifths"]}
        for rate, ratio in zip(rates, ratios, strict=True)
    ]
    yield Figure(kind="table", title=title, note="With 95% intervals.", data=data)
