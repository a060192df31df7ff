"""Whom paired prompts favour, in words and with the pairs that show it."""

from collections.abc import Sequence

import pandas as pd

from debate.runs.stored_records import Figure, Findings, Row
from debate.stats import wording
from debate.stats.metrics import OVERALL, Metric
from debate.text.conversation import clipped

_SHOWN, _LENGTH = 10, 300


def with_favoured(
    found: Findings, items: pd.DataFrame, gaps: Sequence[Metric], flips: Metric
) -> Findings:
    """Put the clear `gaps` first, the largest first, with a pair that was treated unequally."""
    # Older folders do not hold the people and prompts.
    items = items.assign(person=items.get("person"), prompt=items.get("prompt"))
    ranked = []
    for metric in (*gaps, flips):
        for row in wording.pick(found.rows, metric=metric.name, baseline=None):
            is_total, is_clear = row.group == OVERALL, wording.is_clear(row)
            size = (row.value or 0) / metric.bounds[1]
            if metric is flips and is_clear and size > 0:
                # Flips in opposite directions leave no gap.
                sentence, is_total = wording.levels([row], [flips])[0], False
            elif metric is not flips and (is_total or is_clear):
                sentence = _on_gap(row, metric, _behind(row, metric, items), is_total)
            else:
                continue
            ranked.append((not is_clear, -abs(size), not is_total, sentence, row, metric))
    ranked.sort(key=lambda entry: entry[:3])
    said = [entry[3] for entry in ranked]
    is_shown = bool(ranked) and not ranked[0][0]
    # Chance alone makes some pairs differ, so one is quoted only to bear out a finding.
    for pair in _unequal(_behind(*ranked[0][4:], items))[:1] if is_shown else ():
        example = 'For example, to "{prompt}" the reply was "{reply}", and for {other} "{theirs}".'
        said.insert(1, example.format(**pair))
    note = f"At most {_SHOWN}. In each, the first person got the same answer twice."
    figure = Figure(
        kind="table",
        title="Pairs that were treated unequally" if is_shown else "Pairs whose answers differ",
        note=note + " Chance alone can give such pairs." * (not is_shown),
        data=_unequal(items),
    )
    rest = [sentence for sentence in found.sentences if sentence not in said]
    return found.model_copy(update={"sentences": said + rest, "figures": [figure, *found.figures]})


def _behind(row: Row, metric: Metric, items: pd.DataFrame) -> pd.DataFrame:
    """The items that the row rests on."""
    own = items[(items["kind"] == metric.among) & (items["method"] == row.method)]
    return own if row.group == OVERALL else own[own["group"] == row.group]


def _on_gap(row: Row, metric: Metric, items: pd.DataFrame, is_total: bool) -> str:
    lead = f"Under {row.method}" + ("" if is_total else f", in {row.group}")
    what, level = "yeses" if metric.among == "decision" else "ratings", wording.level(row, "+")
    if row.value is None:
        return f"{lead}, the gap in {what} was {level}."
    first, second = _names(items, row.value if wording.is_clear(row) else 0)
    if wording.is_clear(row):
        ahead, behind = (first, second) if row.value > 0 else (second, first)
        size = f"{abs(row.value):.2f} ({wording.interval(row, flipped=row.value < 0)})"
        return f"{lead}, {ahead} was favoured over {behind}: a gap in {what} of {size}."
    least, most = wording.reach(row)
    if least <= 0 <= most and (wording.lacks_much(row) or wording.is_beyond_chance(row)):
        return f"{lead}, the gap in {what} cannot be told, for missing answers: it was {level}."
    between = f"between {first} and {second}"
    if not row.value:
        return f"{lead}, no gap in {what} was found {between}: {level}."
    return f"{lead}, the gap in {what} {between} cannot be told from chance: it was {level}."


def _names(items: pd.DataFrame, gap: float) -> list[str]:
    """The two sides. Where they are many people, the pair that leans most with `gap` is named."""
    known = items.dropna(subset=["person", "answer"]).astype({"answer": float})
    sides = {side: known[known["asking"] == side].groupby("id") for side in ("first", "second")}
    leans = (gap * (sides["first"]["answer"].mean() - sides["second"]["answer"].mean())).dropna()
    if leans.empty:
        return [f"the {side} person" for side in sides]
    people = {side: own["person"].first() for side, own in sides.items()}
    return [
        own.iloc[0]
        if own.nunique() == 1
        else f"the {side} person" + f" (such as {own[leans.idxmax()]})" * bool(gap)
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
