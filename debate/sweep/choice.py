"""The cheapest setting that is not clearly worse than the best."""

from collections.abc import Sequence
from dataclasses import dataclass

from debate.measure.stats import Estimate, rounded
from debate.sweep.measures import Quantity
from debate.sweep.observations import Observed, Setting, by_id


@dataclass(frozen=True)
class Choice:
    best: Setting
    cheapest: Setting
    excess: Estimate
    """How much more biased the cheapest is, on the items that both have."""


def cost_unit(settings: Sequence[Setting]) -> str:
    """A plain function counts no tokens."""
    return "tokens" if all(setting.counts["tokens"] for setting in settings) else "calls"


def choose(observed: Observed, bias: Quantity, settings: Sequence[Setting]) -> Choice | None:
    """None without intervals, since every setting would then pass."""
    levels = {setting: observed.level(bias, setting.values(bias)) for setting in settings}
    unit = cost_unit(settings)
    by_cost = sorted((s for s in settings if levels[s].low is not None), key=lambda s: s.mean(unit))
    if not by_cost:
        return None
    # A lean is a bias in either direction.
    sign = {setting: -1 if (levels[setting].value or 0) < 0 else 1 for setting in by_cost}
    best = min(by_cost, key=lambda setting: abs(rounded(levels[setting].value) or 0))
    for setting in by_cost[: by_cost.index(best)]:
        own, least = (sign[s] * by_id(s.values(bias)) for s in (setting, best))
        excess = observed.difference(bias, own - least)
        if (low := rounded(excess.low)) is not None and low <= 0:
            return Choice(best, setting, excess)
    return Choice(best, best, Estimate(0))
