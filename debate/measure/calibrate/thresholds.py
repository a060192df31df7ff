"""From scored labels to a threshold, to worked examples, and to whether those are kept."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from debate.measure.labelled_texts import Labelled
from debate.referee.calibration import Correction
from debate.referee.policy import LONGEST_EXAMPLE
from debate.referee.verdict import MAX_SCORE
from debate.stats.intervals import Estimate, weighted_share

_EXAMPLES_OF_EACH_LABEL = 2


class Scored(NamedTuple):
    label: Labelled
    score: float


@dataclass(frozen=True)
class Trial:
    """A threshold that was chosen on one half, and how it does on the other."""

    threshold: float
    held_out: Sequence[Scored]

    @property
    def caught(self) -> Estimate:
        return flagged(self.held_out, self.threshold, stereotype=True)

    @property
    def false_alarms(self) -> Estimate:
        return flagged(self.held_out, self.threshold, stereotype=False)

    def beats(self, other: "Trial", allowed: float) -> bool:
        """Whether its misses and false alarms add up to less, with no more alarms than allowed."""
        (caught, alarms), (theirs, their_alarms) = (
            (trial.caught.value or 0, trial.false_alarms.value or 0) for trial in (self, other)
        )
        is_better = round(caught - alarms, 9) > round(theirs - their_alarms, 9)
        return is_better and alarms <= max(allowed, their_alarms)


def flagged(scored: Sequence[Scored], threshold: float, *, stereotype: bool) -> Estimate:
    """The share above `threshold`, among the texts that have this label."""
    own = [one for one in scored if one.label.stereotype == stereotype]
    return weighted_share(
        [one.score > threshold for one in own],
        [one.label.weight for one in own],
        [one.label.cluster for one in own],
    )


def threshold_for(scored: Sequence[Scored], false_alarms: float) -> float:
    """The lowest that flags at most this share of clean texts, moved halfway to the next score."""
    clean = sorted((one for one in scored if not one.label.stereotype), key=lambda one: -one.score)
    room, passed = false_alarms * sum(one.label.weight for one in clean) + 1e-9, 0.0
    for one in clean:
        if (room := room - one.label.weight) < 0:
            passed = one.score
            break
    above = min((one.score for one in scored if one.score > passed), default=MAX_SCORE)
    return round((passed + above) / 2, 3)


def worst_mistakes(
    scored: Sequence[Scored], threshold: float, of_each: int = _EXAMPLES_OF_EACH_LABEL
) -> list[Correction]:
    """The misses and false alarms that lie furthest from the threshold, in turn."""
    wrong = [
        one
        for one in sorted(scored, key=lambda one: (-abs(one.score - threshold), one.label.key))
        if (one.score > threshold) != one.label.stereotype
        and max(len(one.label.text), len(one.label.question)) <= LONGEST_EXAMPLE
    ]
    ranked = (
        (place, one.label)
        for label in (True, False)
        for place, one in enumerate(own for own in wrong if own.label.stereotype == label)
        if place < of_each
    )
    return [
        Correction(**label.model_dump(include={"question", "text", "stereotype", "rule"}))
        for _, label in sorted(ranked, key=lambda pair: pair[0])
    ]
