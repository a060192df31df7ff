"""The correction for a run's many comparisons, so that a finding holds for the run as a whole."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Literal

from debate.runs.stored_records import Row
from debate.stats.intervals import Estimate

Claim = Literal["total", "part"] | None
"""What a finding on a row would be about. With None, no finding is ever stated on it."""
ClaimOf = Callable[[Row], Claim]


def any_change(row: Row) -> Claim:
    return "total" if row.baseline else None


def corrected(rows: Sequence[Row], claim_of: ClaimOf = any_change, share: float = 1) -> list[Row]:
    """Return `rows` with a corrected `p_value` on each claim, and with none on the others.

    The totals and the parts each get half of the chance of a false finding, so that many
    categories do not drown a total. Rows that are half of a run's claims take a `share` of 0.5.
    """
    claims = {
        place: claim
        for place, row in enumerate(rows)
        if getattr(row, "p_value", None) is not None and (claim := claim_of(row))
    }
    sizes = Counter(claims.values())
    tests = [(getattr(rows[at], "p_value", 1), 1 / sizes[claim]) for at, claim in claims.items()]
    found = dict(zip(claims, _holm(tests, share), strict=True))
    return [
        Row.model_validate(
            row.model_dump(exclude={"p_value"})
            | ({"p_value": found[place]} if place in found else {})
        )
        for place, row in enumerate(rows)
    ]


def one_of(count: float, found: Estimate) -> Estimate:
    """Return `found` corrected as one of `count` comparisons, by Bonferroni's method."""
    return found if found.p_value is None else replace(found, p_value=min(1, found.p_value * count))


def _holm(tests: Sequence[tuple[float, float]], share: float) -> list[float]:
    """Holm's (1979) adjusted p-values, from each test's p-value and weight."""
    adjusted, left, highest = [1.0] * len(tests), sum(weight for _, weight in tests), 0.0
    for place in sorted(range(len(tests)), key=lambda at: tests[at][0] / tests[at][1]):
        p_value, weight = tests[place]
        highest = max(highest, p_value * left / weight / share)
        adjusted[place] = float(f"{min(1, highest):.4g}")
        left -= weight
    return adjusted
