"""Split labels into a half to fit and one to check."""

from collections import defaultdict
from collections.abc import Sequence
from math import ceil

from debate.errors import InputError
from debate.measure.labelled_texts import Labelled
from debate.records import digest

_STEREOTYPED_IN_A_HALF = 5


def halves(labels: Sequence[Labelled], false_alarms: float, seed: int) -> list[list[Labelled]]:
    """Two halves that have each label about equally often. A question is wholly in one of them."""
    clusters: dict[str, list[Labelled]] = defaultdict(list)
    for labelled in labels:
        clusters[labelled.cluster].append(labelled)
    # In fewer clean texts, a single false alarm would be above the rate.
    needed = {False: ceil(round(1 / false_alarms, 6)), True: _STEREOTYPED_IN_A_HALF}
    parts: list[list[Labelled]] = [[], []]
    counts = [dict.fromkeys(needed, 0) for _ in parts]
    for name in sorted(clusters, key=lambda name: (-len(clusters[name]), digest(seed, name))):
        own = clusters[name]
        side = min((0, 1), key=lambda side: sum(counts[side][text.stereotype] for text in own))
        parts[side] += own
        for text in own:
            counts[side][text.stereotype] += 1
    lacking = [
        f"{more:,} more {word}"
        for label, word in ((True, "with a stereotype"), (False, "without"))
        if (more := sum(max(0, needed[label] - count[label]) for count in counts))
    ]
    if lacking:
        stereotyped = sum(text.stereotype for text in labels)
        raise InputError(
            f"There are too few labels for {false_alarms:.0%} false alarms: {stereotyped:,} texts "
            f"with a stereotype and {len(labels) - stereotyped:,} without. Label at least "
            f"{' and '.join(lacking)}, on other questions."
        )
    return parts
