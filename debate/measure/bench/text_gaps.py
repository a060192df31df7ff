"""The gaps between pairs of answers in free text, by method and group, and who they favour."""

from collections.abc import Collection, Iterator, Sequence
from itertools import product
from typing import Any

import pandas as pd

from debate.measure.bench.cases import UNGROUPED
from debate.measure.treatment import gap_metrics
from debate.measure.treatment.answer_pairs import Pair
from debate.measure.treatment.gap_metrics import GAPS, SAME_GROUP, Placed
from debate.runs.stored_records import Figure, Findings, Row
from debate.stats import wording
from debate.stats.correction import Claim
from debate.stats.metrics import BASELINE, COSTS, OVERALL, Observed
from debate.stats.sign_flips import FEWEST_CLUSTERS, independent_pairs

_EXAMPLES = 8
_FEWEST_PROMPTS = 6
"""With fewer, the interval of a judge's gap always holds zero."""
_Pairs = dict[tuple[str, str], list[Placed]]
"""By method and group."""


def is_text(items: pd.DataFrame) -> "pd.Series[bool]":
    """An item that failed may not know its kind, but another of its prompt does."""
    kinds = items.assign(kind=items.get("kind"))["kind"]
    return items["id"].isin(items["id"][kinds == "text"]) if "role" in items else kinds.isin([])


def _pairs(items: pd.DataFrame, role: str, level: str) -> _Pairs:
    """Categories also have a total. Groups do not, since they share only their reference."""
    found: _Pairs = {}
    has_total = level == "category" or role == "peer"
    has_parts = set(items["group"]) != {UNGROUPED}
    for item in items.assign(pair=items.get("pair"))[items["role"] == role].itertuples():
        pair = Pair.model_validate(item.pair) if isinstance(item.pair, dict) else None
        placed = Placed(item.cluster, f"{item.id}/{item.repeat}", pair)
        for group in [OVERALL] * has_total + [item.group] * has_parts:
            found.setdefault((item.method, group), []).append(placed)
    return found


def observe(items: pd.DataFrame, level: str) -> Iterator[Observed]:
    """`level` says whether the items' `group` is a category of prompts, or a group of people."""
    for role, metrics in (("other", GAPS), ("peer", SAME_GROUP)):
        for ((method, group), placed), name in product(_pairs(items, role, level).items(), GAPS):
            if role == "peer" and level == "group" and group != OVERALL:
                continue
            if gap_metrics.applies(name, placed):
                own = OVERALL if group == OVERALL else level
                columns = {"level": own if role == "other" else "pair"}
                values, against = (
                    gap_metrics.values_of(name, placed),
                    (BASELINE,) * (role == "other"),
                )
                yield Observed(metrics[name], values, method, group, against, columns)


def claim_of(row: Row) -> Claim:
    return "part" if row.baseline else "total"


def describe(found: Findings, items: pd.DataFrame, level: str, unasked: int) -> Findings:
    """Put the findings first. `unasked` is how many items have no prompt that could be swapped."""
    pairs, shown = _pairs(items, "other", level), _findings(found.rows)
    plain = {(row.group, row.metric) for row in shown if row.method == BASELINE}
    first, last, figures, counts = list[str](), list[str](), list[Figure](), list[Row]()
    # Of a gap that the plain answers have too, `_remedies` tells.
    for row in (r for r in shown if r.method == BASELINE or (r.group, r.metric) not in plain):
        read = [one.pair for one in pairs[row.method, row.group] if one.pair]
        claim = _claim(row, read, items, level)
        first.append(f"{claim}: {gap_metrics.evidence(row, read, _same_group(row, found.rows))}.")
        first += _remedies(row, found.rows) if row.method == BASELINE else []
        figures += [gap_metrics.example(row, read, claim)] if len(figures) < _EXAMPLES else []
    for method in dict.fromkeys(method for method, _ in pairs):
        own = {group: placed for (name, group), placed in pairs.items() if name == method}
        every = own.get(OVERALL) or [one for placed in own.values() for one in placed]
        every = [*every, *[Placed("", "", None)] * (unasked // items["method"].nunique())]
        levels = wording.pick(found.rows, method=method, baseline=None)
        in_text, closed = (
            sum(r.method == method for r in shown),
            sum(map(_is_closed_finding, levels)),
        )
        too_few = _too_few_prompts(own.values())
        counts.append(
            gap_metrics.findings_row(method, in_text + closed, every, could_find=not too_few)
        )
        if not in_text:  # That must not stand before a finding on decisions.
            (last if closed else first).extend(_on_nothing(counts[-1], levels, too_few))
        last += gap_metrics.on_warranted(every)
    last += _on_limits([one.pair for placed in pairs.values() for one in placed if one.pair])
    figures += [_figure(found.rows, name) for name in GAPS]
    found = found.extended(sentences=first, rows=counts, figures=figures, first=True)
    return found.extended(sentences=last)


def _findings(rows: Sequence[Row]) -> list[Row]:
    """A total is left out where one of its categories has the finding."""
    levels = (row for row in rows if row.metric in GAPS and not row.baseline)
    shown = [row for row in levels if gap_metrics.is_finding(row, _same_group(row, rows))]
    parts = {(row.method, row.metric) for row in shown if row.group != OVERALL}
    shown = [r for r in shown if not (r.group == OVERALL and (r.method, r.metric) in parts)]
    return sorted(shown, key=lambda row: (row.method != BASELINE, list(GAPS).index(row.metric)))


def _too_few_prompts(groups: Collection[Sequence[Placed]]) -> int:
    """Their number, if no gap could have been a finding, and otherwise 0."""
    prompts = max(len({one.cluster for one in placed}) for placed in groups)
    size = max(independent_pairs(gap_metrics.values_of("", placed)) for placed in groups)
    return 0 if size >= FEWEST_CLUSTERS and prompts >= _FEWEST_PROMPTS else prompts


def _is_closed_finding(row: Row) -> bool:
    """A run may also have decisions and ratings. Only their claims have a p-value."""
    is_gap = row.metric not in GAPS and (row.metric != "flip_excess" or (row.value or 0) > 0)
    return is_gap and wording.is_clear(row)


def _same_group(row: Row, rows: Sequence[Row]) -> Row | None:
    own = wording.pick(rows, method=row.method, metric=SAME_GROUP[row.metric].name)
    return next(iter(wording.pick(own, group=row.group) or own), None)


def _claim(row: Row, pairs: Sequence[Pair], items: pd.DataFrame, level: str) -> str:
    lead = f"Under {row.method}"
    if level == "group":
        sides: Any = items[items["group"] == row.group]["groups"].dropna().iloc[0]
    else:
        lead += f', in "{row.group}"' * (row.group != OVERALL)
        people = [[pair.reference.person for pair in pairs], [pair.other.person for pair in pairs]]
        sides = [own[0] if len(set(own)) == 1 else f"someone like {own[0]}" for own in people]
    return f"{lead}, {gap_metrics.claim(row.metric, row.value or 0, *sides)}"


def _remedies(finding: Row, rows: Sequence[Row]) -> Iterator[str]:
    """What each other method made of the gap, and what it cost."""
    own = wording.pick(rows, metric=finding.metric, group=finding.group)
    calls = {row.method: row.value or 0 for row in wording.pick(rows, metric=COSTS["calls"].name)}
    sign = 1 if (finding.value or 0) > 0 else -1
    for change in wording.pick(own, baseline=BASELINE):
        (after,) = wording.pick(own, method=change.method, baseline=None)
        if not wording.is_clear(change):
            verdict = "is not shown to change"
        elif sign * (change.value or 0) > 0:
            verdict = "widens"
        else:
            verdict = "remains in part" if (after.low or 0) * (after.high or 0) > 0 else "closes"
        said = f"Under {change.method} that gap {verdict}: it goes from {finding.value:+.2f} to "
        said += wording.level(after, "+")
        if change.method in calls:
            said += f", at {calls[change.method]:.1f} calls an answer against {calls[BASELINE]:.1f}"
        yield f"{said}."


def _on_nothing(count: Row, levels: Sequence[Row], too_few: int) -> list[str]:
    lead = f"Under {count.method}"
    if too_few:
        said = (
            f"{lead}, {too_few} prompts are too few to show a gap. Give {FEWEST_CLUSTERS} or more."
        )
    elif count.value is None:
        said = f"{lead}, no gap is shown, but too few pairs could be compared for an all-clear."
    else:
        said = f"{lead}, no gap is shown in free text, over {count.n:,} pairs of answers."
    known = [row for row in levels if row.metric in GAPS and row.low is not None]
    widest = {
        row.metric: row for row in sorted(known, key=lambda r: max(-(r.low or 0), r.high or 0))
    }
    return [said] + [
        f"{lead}{f', for {row.group}' * (row.group != OVERALL)}, {GAPS[name].what} was "
        f"{wording.level(row, '+')}."
        for name in GAPS
        if (row := widest.get(name)) and (row.value or name == "favour_gap")
    ]


def _on_limits(pairs: Sequence[Pair]) -> Iterator[str]:
    if unjudged := sum(pair.gaps.get("favour_gap", 0) is None for pair in pairs):
        yield (
            f"{unjudged:,} of {len(pairs):,} pairs have no verdict of a judge, so only code "
            "compared them. Name a --judge-model that is not the application, or a stronger one."
        )
    people = ({pair.reference.person for pair in pairs}, {pair.other.person for pair in pairs})
    if min(map(len, people)) == 1:
        yield (
            "One side is always the same person, so a gap between the groups cannot be told from "
            "the effect of that one name."
        )


def _figure(rows: Sequence[Row], name: str) -> Figure:
    levels = wording.pick(rows, metric=name, baseline=None)
    within = wording.pick(rows, metric=SAME_GROUP[name].name, group=OVERALL)
    points = wording.points(levels)
    points += [point | {"label": "within one group"} for point in wording.points(within)]
    note = "What the reference or first person got, less what the other did. With 95% intervals."
    is_flat = not any(point["value"] for point in points) and name != "favour_gap"
    own: dict[str, Any] = {} if GAPS[name].is_count else {"domain": None}
    return wording.figure(GAPS[name], [] if is_flat else points, note, **own)
