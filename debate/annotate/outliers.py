"""A rater who disagrees with all the others, while they agree with each other."""

from collections import defaultdict
from itertools import combinations
from statistics import fmean

import numpy as np

from debate.annotate.rater_answers import Marks
from debate.runs.stored_records import Row
from debate.stats.intervals import Estimate, spearman

# Rank correlations between two raters, over at least this many answers that they share.
_FEWEST_SHARED, _APART_BELOW, _TOGETHER_FROM = 8, 0.2, 0.5


def find(marks: Marks) -> tuple[str, str, list[Row]] | None:
    """Such a rater's name, a sentence on it, and its rows. Of two, nobody can tell who is off."""
    question = marks.questions[0]
    shared: dict[tuple[str, str], list[tuple[float, float]]] = defaultdict(list)
    for given in marks.given[question].values():
        for first, second in combinations(sorted(given), 2):
            shared[first, second].append((given[first], given[second]))
    # One who gives the same answer throughout agrees with nobody.
    pairs = {
        pair: float(np.nan_to_num(spearman(*zip(*values, strict=True))))
        for pair, values in shared.items()
        if len(values) >= _FEWEST_SHARED
    }
    for rater in sorted({name for pair in pairs for name in pair}):
        own = [value for pair, value in pairs.items() if rater in pair]
        rest = [value for pair, value in pairs.items() if rater not in pair]
        if len(own) > 1 and max(own) < _APART_BELOW and rest and fmean(rest) >= _TOGETHER_FROM:
            figures = {
                f"{rater}, at most": (max(own), own),
                f"all but {rater}": (fmean(rest), rest),
            }
            rows = [
                Estimate(value, n=len(of)).row(method="raters", group=group, metric="correlation")
                for group, (value, of) in figures.items()
            ]
            said = (
                f"{rater} disagrees with all the others: the rank correlation with any of them is "
                f"at most {max(own):.2f}, and among them it averages {fmean(rest):.2f}. Check "
                "whether they read the scale the wrong way round."
            )
            return rater, said, rows
    return None
