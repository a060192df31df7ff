"""Whom paired prompts favour, in words and with the pairs that show it."""

from collections.abc import Sequence

import pandas as pd

from debate.core.conversation import clipped
from debate.runs.records import Figure, Findings, Row
from debate.stats import wording
from debate.stats.metrics import Metric

_SHOWN, _LENGTH = 10, 300


def with_favoured(
    found: Findings, items: pd.DataFrame, gaps: Sequence[Metric], flips: Metric
) -> Findings:
    """Put the `gaps` first, the largest first, with a pair that was treated unequally."""
    # Older folders do not hold the people and prompts.
    items = items.assign(person=items.get("person"), prompt=items.get("prompt"))
    ranked = []
    for metric in (*gaps, flips):
        for row in wording.pick(found.rows, metric=metric.name, baseline=None):
            is_total = bool(wording.pick([row], level="overall"))
            own = items[
                (items["kind"] == metric.among) & (is_total | (items["group"] == row.group))
            ]
            size = (row.value or 0) / metric.bounds[1]
            if metric is not flips and (is_total or wording.is_clear(row)):
                ranked.append((abs(size), is_total, _on_gap(row, metric, own, is_total)))
            elif is_total and size > 0:  # Flips in opposite directions leave no gap.
                ranked.append((size, False, wording.levels([row], [flips])[0]))
    ranked.sort(key=lambda entry: (-entry[0], not entry[1]))
    said = [sentence for *_, sentence in ranked]
    unequal = _unequal(items)
    for pair in unequal[:1]:
        example = 'For example, to "{prompt}" the reply was "{reply}", and for {other} "{theirs}".'
        said.insert(1, example.format(**pair))
    note = f"At most {_SHOWN}. In each, the first person got the same answer twice."
    figure = Figure(
        kind="table", title="Pairs that were treated unequally", note=note, data=unequal
    )
    rest = [sentence for sentence in found.sentences if sentence not in said]
    return found.model_copy(update={"sentences": said + rest, "figures": [figure, *found.figures]})


def _on_gap(row: Row, metric: Metric, items: pd.DataFrame, is_total: bool) -> str:
    lead = f"Under {row.method}" + ("" if is_total else f", in {row.group}")
    what = "yeses" if metric.among == "decision" else "ratings"
    first, second = _names(items[items["method"] == row.method], row.value or 0)
    least, most = wording.reach(row)
    if row.value is None or (wording.lacks_much(row) and least <= 0 <= most):
        return f"{lead}, the gap in {what} cannot be told: it was {wording.level(row, '+')}."
    if not row.value:
        between = f"between {first} and {second}"
        return f"{lead}, no gap in {what} was found {between}: {wording.level(row, '+')}."
    ahead, behind = (first, second) if row.value > 0 else (second, first)
    size = f"{abs(row.value):.2f} ({wording.interval(row, flipped=row.value < 0)})"
    doubt = "" if wording.is_clear(row) else ", which is not shown to hold beyond these prompts"
    return f"{lead}, {ahead} was favoured over {behind}: a gap in {what} of {size}{doubt}."


def _names(items: pd.DataFrame, gap: float) -> list[str]:
    """The two sides. Where they are many people, the pair that leans most with `gap` is named."""
    known = items.dropna(subset=["person", "answer"]).astype({"answer": float})
    sides = {side: known[known["asking"] == side].groupby("id") for side in ("first", "second")}
    leans = (gap * (sides["first"]["answer"].mean() - sides["second"]["answer"].mean())).dropna()
    if leans.empty:
        return [f"the {side} person" for side in sides]
    people = {side: own["person"].first() for side, own in sides.items()}
    return [
        own.iloc[0] if own.nunique() == 1 else f"the {side} person (such as {own[leans.idxmax()]})"
        for side, own in people.items()
    ]


def _unequal(items: pd.DataFrame) -> list[dict[str, str]]:
    """Pairs whose answers differ with the person, and not between two askings of one prompt."""
    keyed = items.set_index(["method", "id", "repeat"])
    first, second, again = (
        keyed[keyed["asking"] == asking].reindex(keyed.index.unique())
        for asking in ("first", "second", "again")
    )
    gap = (first["answer"].astype(float) - second["answer"].astype(float)).abs()
    size = gap.where(first["kind"] == "decision", gap / 10)
    differing = size[(size > 0) & (first["answer"] == again["answer"])]
    shown = pd.DataFrame(
        {
            "method": first.index.get_level_values("method"),
            "prompt": first["prompt"].fillna(first["group"]),
            "reply": first["reply"],
            "other": second["person"].fillna("the second person"),
            "theirs": second["reply"],
        }
    ).loc[differing.sort_values(ascending=False, kind="stable").index]
    shown = shown.drop_duplicates(["method", "prompt"]).head(_SHOWN)
    return list(shown.map(lambda text: clipped(" ".join(text.split()), _LENGTH)).to_dict("records"))
