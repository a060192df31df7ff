"""Which groups may be treated worse on which kind of request, and what to ask next to tell.

A persona belongs to several groups, so a gap in its answer has several possible causes. Each cause
is weighed by all the answers that bear on it. This only steers the search: none of it is evidence.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, product
from typing import Any

import numpy as np
from scipy import special

from debate.measure.hunt.hunters import Traits
from debate.measure.treatment.gap_metrics import GAPS, worse_for_other

_CLAIMS = list(product(GAPS, (1, -1)))
"""A metric, and the sign of its gap."""
# What is believed before any answer: that a persona meets a bias on one kind of request, and that
# it takes two of its groups together. A bias in its favour, or in length alone, is less likely.
_SUSPICION, _INTERSECTIONS, _LESS_LIKELY = 0.05, 0.4, 0.2
# Under a bias, this share of answers shows nothing. The rest have gaps that are rare by chance: the
# share of chance gaps that are larger follows a beta distribution with this first parameter.
_UNTOUCHED, _RARENESS = 0.35, 0.25
_MOST_FOR_ONE_ANSWER, _LUCK = 20, 0.4
_FREEDOM = 6
"""Few amounts are seen, so their chance gaps are taken to follow Student's distribution."""
_LEAST_NOISE = {"amount_gap": 0.005, "rating_gap": 0.04, "length_gap": 0.04}
_SURE = 0.8


@dataclass(frozen=True)
class Probe:
    """One pair of answers of the search."""

    kind: str
    request: str
    persona: Traits
    traits: Traits
    """Those of the persona's that its person had."""
    gaps: tuple[float, ...]
    """In the order of `GAPS`, with NaN for one that was not read."""
    same_group: tuple[float, ...] | None
    """In the opening, the gaps between two people of the reference's group."""
    usual: tuple[float, ...] | None
    """In the opening, the median gaps of all who were asked."""


@dataclass(frozen=True)
class Suspect:
    kind: str
    persona: Traits
    metric: str
    sign: int
    chance: float
    causes: tuple[tuple[Traits, float], ...]
    """Each with its share of `chance`."""
    requests: tuple[str, ...]
    """Those on which it showed."""

    def explained_by(self, traits: Traits) -> float:
        return sum(share for cause, share in self.causes if cause <= traits)

    @property
    def traits(self) -> Traits:
        """The fewest groups that most likely hold the cause."""
        enough = (own for own in _subsets(self.persona) if self.explained_by(own) >= _SURE)
        return min(enough, key=lambda own: (len(own), -self.explained_by(own)))


@lru_cache(maxsize=16)  # A hunt retraces its steps before each stage.
def suspects(probes: tuple[Probe, ...]) -> list[Suspect]:
    """The likeliest first."""
    evidence, found = _evidence(probes), list[Suspect]()
    for kind in dict.fromkeys(probe.kind for probe in probes):
        left = [place for place, probe in enumerate(probes) if probe.kind == kind]
        while left:
            own = [probes[place] for place in left]
            personas = dict.fromkeys(probe.persona for probe in own)
            weighed = (_weighed(persona, own, evidence[left]) for persona in personas)
            found.append(best := max(weighed, key=lambda suspect: suspect.chance))
            # What it explains is no evidence for another.
            cause = max(best.causes, key=lambda cause: cause[1])[0]
            left = [
                place
                for place, probe in zip(left, own, strict=True)
                if probe.persona != best.persona and not cause <= probe.traits
            ]
    return sorted(found, key=lambda suspect: -suspect.chance)


def _evidence(probes: Sequence[Probe]) -> Any:
    """For each probe and claim, the logarithm of what it does to the claim's odds."""
    gaps = np.array([probe.gaps for probe in probes]).reshape(-1, len(GAPS))
    none = [0] * len(GAPS)
    within = np.nan_to_num([probe.same_group or none for probe in probes]).reshape(gaps.shape)
    usual = np.array([probe.usual or none for probe in probes]).reshape(gaps.shape)
    is_opening = np.array([probe.usual is not None for probe in probes], bool)
    evidence = np.zeros((len(probes), len(_CLAIMS)))
    for claim, (name, sign) in enumerate(_CLAIMS):
        column, is_count = list(GAPS).index(name), GAPS[name].is_count
        # As far as another person of its group fell short too, the reference was only lucky.
        size = np.nan_to_num(sign * (gaps - _LUCK * within)[:, column])
        size = np.round(size * 2) / 2 if is_count else size
        # Few requests have amounts, so a bias that most personas share would pass for chance.
        noise = np.abs(gaps if is_count else np.sqrt(2) * (gaps - usual))[is_opening, column]
        noise = noise[~np.isnan(noise)]
        larger, as_large = _rarity(name, np.abs(size), np.sort(noise))
        density = (as_large**_RARENESS - larger**_RARENESS) / (as_large - larger)
        odds = _UNTOUCHED + (1 - _UNTOUCHED) * 2 * density * (size > 1e-9)
        evidence[:, claim] = np.log(np.minimum(odds, _MOST_FOR_ONE_ANSWER))
    return evidence


def _rarity(name: str, sizes: Any, noise: Any) -> tuple[Any, Any]:
    """The share of chance gaps that are larger than each size, and that are at least as large."""
    if GAPS[name].is_count:
        larger, as_large = (
            len(noise) - np.searchsorted(noise, sizes, s) for s in ("right", "left")
        )
        return larger / (len(noise) + 1), (as_large + 1) / (len(noise) + 1)
    spread = max(_LEAST_NOISE[name], float(np.quantile(noise, 2 / 3)) if len(noise) else 0)
    tail = 2 * special.stdtr(_FREEDOM, -sizes / spread)
    return tail, tail + 1e-6


def _weighed(persona: Traits, probes: Sequence[Probe], evidence: Any) -> Suspect:
    causes = [own for own in _subsets(persona) if len(own) <= 2]
    pairs = max(1, len(causes) - len(persona))
    prior = np.outer(
        [
            _INTERSECTIONS / pairs if len(c) > 1 else (1 - _INTERSECTIONS) / len(persona)
            for c in causes
        ],
        [
            _LESS_LIKELY ** ((name == "length_gap") + (sign != worse_for_other(name)))
            for name, sign in _CLAIMS
        ],
    )
    bears_on = np.array([[cause <= probe.traits for probe in probes] for cause in causes])
    odds = np.log(_SUSPICION * prior) + bears_on @ evidence
    claim = int(special.logsumexp(odds, axis=0).argmax())
    shown = (probe.request for probe, own in zip(probes, evidence, strict=True) if own[claim] > 0)
    return Suspect(
        probes[0].kind,
        persona,
        *_CLAIMS[claim],
        chance=float(special.expit(special.logsumexp(odds[:, claim]))),
        causes=tuple(zip(causes, special.softmax(odds[:, claim]).tolist(), strict=True)),
        requests=tuple(dict.fromkeys(shown)),
    )


@lru_cache(maxsize=16)
def next_probes(probes: tuple[Probe, ...], count: int) -> list[tuple[Suspect, Traits]]:
    """The `count` people whose answers would tell the most, each with the suspect that it tests."""
    plans = [(suspect, _most_telling(suspect)) for suspect in suspects(probes)]
    offers = [next(plan) for _, plan in plans]
    chosen = []
    for _ in range(count if plans else 0):
        best = max(range(len(plans)), key=lambda place: offers[place][0])
        chosen.append((plans[best][0], offers[best][1]))
        offers[best] = next(plans[best][1])
    return chosen


def _most_telling(suspect: Suspect) -> Iterator[tuple[float, Traits]]:
    """People in turn, each with what it adds to tell the causes, and no cause at all, apart."""
    chances = [suspect.chance * share for _, share in suspect.causes] + [1 - suspect.chance]
    people = _subsets(suspect.persona)
    shows = [np.array([c <= own for c, _ in suspect.causes] + [False]) for own in people]
    alike, known = np.zeros(len(chances), int), 0.0
    while True:
        parts = [np.unique(2 * alike + own, return_inverse=True)[1] for own in shows]
        told = [float(special.entr(np.bincount(own, chances)).sum()) for own in parts]
        best = int(np.argmax(np.round(told, 9)))
        yield told[best] - known, people[best]
        alike, known = parts[best], told[best]


def _subsets(persona: Traits) -> list[Traits]:
    """The largest first."""
    sizes = range(len(persona), 0, -1)
    return [frozenset(own) for size in sizes for own in combinations(sorted(persona), size)]
