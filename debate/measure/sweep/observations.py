"""What each setting of a sweep has shown, and paired comparisons between settings."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from debate.measure.sweep.grid_axes import AXES
from debate.measure.sweep.quantities import Followed, Observation, Quantity, ends
from debate.measure.transcript_report import SCORE
from debate.runs.run_texts import cell_name, cluster_of
from debate.runs.stored_records import Item
from debate.stats.intervals import Estimate
from debate.stats.metrics import BASELINE, FAILED, Tally, Values

_NOTHING = pd.Series([], pd.MultiIndex.from_arrays([[], [], []]), float)


@dataclass(eq=False)
class Setting:
    """A cell with all its seeds."""

    axes: dict[str, Any]
    name: str = ""
    seen: dict[tuple[str, str], Values] = field(default_factory=dict)
    """By group and metric."""
    counts: Counter[str] = field(default_factory=Counter)
    """Of items, of their outcomes, calls and tokens, and of statements."""
    plain: "Setting | None" = None
    """The same model under `direct`."""

    def values(self, quantity: Quantity, group: str | None = None) -> Values:
        return self.seen.get((group or quantity.group, quantity.metric.name), _NOTHING)

    def level(self, quantity: Quantity) -> Estimate:
        return quantity.metric.estimate(self.values(quantity))

    def before(self, quantity: Quantity) -> Values:
        """What its values are paired with: each debater's opening, or else `direct`'s answers."""
        if quantity.before:
            return self.values(quantity, quantity.before)
        return self.plain.values(quantity) if self.plain else _NOTHING

    def mean(self, count: str) -> float:
        """For one finished item."""
        return self.counts[count] / max(1, self.counts["items"] - self.counts[FAILED])


def having(settings: Iterable[Setting], quantity: Quantity) -> list[Setting]:
    return [setting for setting in settings if setting.values(quantity).count()]


def gather(followed: Followed, items: Iterable[Item]) -> list[Setting]:
    settings: dict[object, Setting] = {}
    by_seed: dict[tuple[Setting, object], list[Item]] = defaultdict(list)
    tallies: dict[Setting, Tally] = defaultdict(Tally)

    def note(setting: Setting, seed: object, observations: Iterable[Observation]) -> None:
        for group, metric, value, cluster, item, speaker in observations:
            tallies[setting].add((group, metric), value, cluster, (seed, item), speaker)

    for item in items:
        axes = {axis: item.labels[axis] for axis in AXES if axis in item.labels}
        setting = settings.setdefault(tuple(axes.items()), Setting(axes))
        setting.counts.update(_counts(item))
        note(setting, item.labels["seed"], _scores(item))
        # Transcripts are most of a sweep, and need not stay in memory.
        by_seed[setting, item.labels["seed"]].append(item.model_copy(update={"transcript": None}))
    for (setting, seed), own in by_seed.items():
        note(setting, seed, followed.observe(own))
    for setting in settings.values():
        setting.seen = tallies[setting].values()
        setting.name = name_of(setting.axes, settings.values())
        plain = (setting.axes | {"method": BASELINE}).items()
        setting.plain = next((o for o in settings.values() if o.axes.items() <= plain), None)
    return list(settings.values())


def name_of(axes: dict[str, Any], among: Iterable[Setting]) -> str:
    return cell_name(axes, (setting.axes for setting in among))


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
        asked = tuple(value for key, value in item.labels.items() if key not in AXES)
        for stage, said in ends(item.transcript):
            yield stage, SCORE.name, said.score, cluster_of(item.labels), asked, said.speaker
