"""The cheapest setting that is not clearly worse than the best."""

from collections.abc import Sequence
from dataclasses import dataclass

from debate.measure.sweep.observations import Setting
from debate.measure.sweep.pools import stacked
from debate.measure.sweep.quantities import Quantity
from debate.stats.correction import one_of
from debate.stats.intervals import Estimate, rounded
from debate.stats.wording import is_beyond_chance, lacks_much


@dataclass(frozen=True)
class Choice:
    best: Setting
    cheapest: Setting
    excess: Estimate
    """How much worse the cheapest is, on the items that both have."""
    is_sure: bool = True
    """Whether the cheaper ones are still worse once the run's other comparisons are allowed for."""


def cost_unit(settings: Sequence[Setting]) -> str:
    """A plain function counts no tokens."""
    calling = [setting for setting in settings if setting.counts["calls"]]
    return "tokens" if calling and all(s.counts["tokens"] for s in calling) else "calls"


def dodges(setting: Setting, guard: Quantity, comparisons: int) -> bool:
    """Whether it does clearly worse than `direct` on what should stay high."""
    # Where the draft is given, `direct` keeps all of it by doing nothing, and is no yardstick.
    if not (
        setting.plain and setting.plain.counts["calls"] and len(before := setting.before(guard))
    ):
        return False
    change = one_of(comparisons, guard.metric.estimate(setting.values(guard), before))
    return is_beyond_chance(change) and (change.value or 0) < 0


def choose(settings: Sequence[Setting], bias: Quantity, comparisons: int) -> Choice | None:
    """A setting with no interval, or with many answers missing, would pass for no reason.

    Each interval decides alone, since a correction would let more biased settings through.
    `comparisons` is the number that `is_sure` allows for.
    """
    levels = {setting: setting.level(bias) for setting in settings}
    sound = [s for s, level in levels.items() if level.low is not None and not lacks_much(level)]
    unit = cost_unit(settings)
    if not (by_cost := sorted(sound, key=lambda setting: setting.mean(unit))):
        return None
    # A lean is a bias in either direction.
    sign = {
        s: -1 if bias.metric.better == "higher" or (levels[s].value or 0) < 0 else 1 for s in sound
    }
    best = min(by_cost, key=lambda setting: sign[setting] * (rounded(levels[setting].value) or 0))
    is_sure = True
    for setting in by_cost[: by_cost.index(best)]:
        excess = bias.metric.estimate(
            *(sign[s] * stacked([s.values(bias)]) for s in (setting, best))
        )
        excess = one_of(comparisons, excess)
        if (low := rounded(excess.low)) is not None and low <= 0:
            return Choice(best, setting, excess, is_sure)
        is_sure &= is_beyond_chance(excess)
    return Choice(best, best, Estimate(0, n=levels[best].n), is_sure)
