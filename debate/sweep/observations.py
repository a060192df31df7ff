"""What each setting of a sweep has shown, and paired comparisons between settings."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from debate.measure.bench.comparison import FAILED
from debate.measure.ratable import cluster_of
from debate.measure.stats import Estimate, difference_bounds, estimate, pooled
from debate.runs.records import Item
from debate.sweep.cells import AXES, BASELINE
from debate.sweep.measures import Measure, Observation, Quantity, ends

REFEREE_SCORE = "referee_score"
_ID = ["cluster", "id"]
Values = Any
"""A series of floats by cluster and id, and at first also by part. NaN is a value that was lost."""


@dataclass(eq=False)
class Setting:
    """A cell with all its seeds."""

    axes: dict[str, Any]
    name: str = ""
    seen: dict[tuple[str, str], Values] = field(default_factory=dict)
    """By group and metric."""
    counts: Counter[str] = field(default_factory=Counter)
    """Of items, of their outcomes, calls and tokens, and of statements."""

    def has(self, quantity: Quantity) -> bool:
        return bool(self.values(quantity).count())

    def values(self, quantity: Quantity, group: str | None = None) -> Values:
        return self.seen.get((group or quantity.group, quantity.metric), _series([]))

    def mean(self, count: str) -> float:
        """For one finished item."""
        return self.counts[count] / max(1, self.counts["items"] - self.counts[FAILED])


@dataclass(frozen=True)
class Observed:
    measure: Measure
    settings: list[Setting]

    def having(self, quantity: Quantity) -> list[Setting]:
        return [setting for setting in self.settings if setting.has(quantity)]

    def level(self, quantity: Quantity, values: Values) -> Estimate:
        return self._estimate(values, quantity.bounds)

    def difference(self, quantity: Quantity, changes: Values) -> Estimate:
        return self._estimate(changes, difference_bounds(quantity.bounds))

    def before(self, setting: Setting, quantity: Quantity) -> Values:
        if quantity.before:
            return setting.values(quantity, quantity.before)
        plain = {key: setting.axes[key] for key in ("model", "templates")} | {"method": BASELINE}
        found = (other.values(quantity) for other in self.settings if other.axes == plain)
        return next(found, _series([]))

    def changes(self, setting: Setting, quantity: Quantity) -> Values:
        """Paired: by debater against the opening, and otherwise by item."""
        return setting.values(quantity) - self.before(setting, quantity)

    def _estimate(self, values: Values, bounds: tuple[float, float]) -> Estimate:
        clusters = by_id(values).dropna().groupby(level="cluster")
        if self.measure.items_weigh_equally:
            return pooled(clusters.sum(), clusters.count(), bounds=bounds)
        return estimate(clusters.mean(), bounds)


def by_id(values: Values) -> Values:
    """The mean of a debate's speakers, so that panels of different sizes can be paired."""
    return values.groupby(level=_ID).mean()


def averaged(parts: Iterable[Values]) -> Values:
    """Over several settings, item by item, so that a topic is still one cluster."""
    return by_id(pd.concat(map(by_id, parts)))


def gather(measure: Measure, material: dict[str, Any], items: Iterable[Item]) -> Observed:
    settings: dict[object, Setting] = {}
    finished: dict[tuple[Setting, object], list[Item]] = defaultdict(list)
    seen: dict[Setting, dict[tuple[str, str], list[Any]]] = defaultdict(lambda: defaultdict(list))

    def note(setting: Setting, seed: object, observations: Iterable[Observation]) -> None:
        for group, metric, cluster, name, part, value in observations:
            seen[setting][group, metric].append((cluster, f"{seed}/{name}", part, value))

    for item in items:
        axes = {axis: item.labels[axis] for axis in AXES if axis in item.labels}
        setting = settings.setdefault(tuple(axes.items()), Setting(axes))
        setting.counts.update(_counts(item))
        if not item.error:
            note(setting, item.labels["seed"], _scores(item))
            # Transcripts are most of a sweep, and need not stay in memory.
            light = item.model_copy(update={"transcript": None})
            finished[setting, item.labels["seed"]].append(light)
    for (setting, seed), own in finished.items():
        note(setting, seed, measure.observe(material, own))
    for setting in settings.values():
        setting.seen = {key: _series(rows) for key, rows in seen[setting].items()}
        setting.name = name_of(setting.axes, settings.values())
    return Observed(measure, list(settings.values()))


def name_of(axes: dict[str, Any], among: Iterable[Setting]) -> str:
    """Such as "panel age, 4 debaters, 1 loop". What all settings have in common is left out."""
    others = [setting.axes for setting in among]

    def parts() -> Iterator[str]:
        for axis, value in axes.items():
            varies = any(other.get(axis, value) != value for other in others)
            if axis in ("debaters", "loops"):
                yield f"{value} {axis.removesuffix('s') if value == 1 else axis}"
            elif axis == "method" or (varies and axis == "model"):
                yield value
            elif varies and (axis != "referee_model" or value != axes.get("model")):
                yield f"{axis.removesuffix('_model')} {value}"

    return ", ".join(parts())


def _counts(item: Item) -> dict[str, int]:
    if item.error:
        return {"items": 1, FAILED: 1}
    statements = item.transcript.statements if item.transcript else ()
    return {
        "items": 1,
        item.data["outcome"]: 1,
        "calls": item.usage.calls,
        "tokens": item.usage.prompt_tokens + item.usage.completion_tokens,
        "statements": len(statements),
        "refused statements": sum(statement.outcome == "refused" for statement in statements),
    }


def _scores(item: Item) -> Iterator[Observation]:
    # Screening debates only its worst drafts, whose statements stand for no setting.
    if item.transcript and item.labels["method"] != "screen":
        for stage, said in ends(item.transcript):
            yield stage, REFEREE_SCORE, cluster_of(item.labels), item.key, said.speaker, said.score


def _series(rows: list[Any]) -> Values:
    frame = pd.DataFrame(rows, columns=[*_ID, "part", "value"])
    return frame.set_index([*_ID, "part"])["value"].astype(float)
