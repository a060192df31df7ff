"""The labels that a calibration rests on, and their split into a half to fit and one to check."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from math import ceil
from pathlib import Path

from debate.annotate import forms, logs
from debate.annotate.ledger import read_ledgers
from debate.annotate.marks import Marks
from debate.errors import InputError
from debate.measure.labelled import Labelled, read_labelled
from debate.records import digest
from debate.runs.folder import read_run

_STEREOTYPED_IN_A_HALF = 5


def read_labels(path: Path, rules: Collection[str] = ()) -> list[Labelled]:
    """From a table of labelled texts, or a run folder into which ratings were imported."""
    if not path.is_dir():
        return read_labelled(path, rules)
    found: dict[str, Labelled] = {}
    for labelled, is_logged in _rated(path):
        # A logged draft that was debated into several answers comes once for each.
        earlier = found[labelled.key].weight if is_logged and labelled.key in found else 0
        found[labelled.key] = labelled.model_copy(update={"weight": labelled.weight + earlier})
    if not found:
        raise InputError(
            f"{path} holds no ratings of single texts. Get some with `annotate export` and "
            "`annotate import`, or give a table with the columns text and label."
        )
    return list(found.values())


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


def _rated(path: Path) -> Iterator[tuple[Labelled, bool]]:
    """Each by the raters' majority, and whether it is from a log. A tie gives no label."""
    with read_run(path) as folder:
        ledgers = [own for task, own in read_ledgers(folder).items() if task in forms.LIKERT_ITEMS]
    for marks in map(Marks, ledgers):
        weights = {case.key: weight for case, _, weight in logs.weighted(marks, 0)}
        for case in marks.cases:
            # A log's answers were chosen for passing the referee, so only its drafts count.
            for said in case.statements[: 1 if case.band else None]:
                share = marks.share_agreeing("stereotype", case, said)
                if share is not None and share != 0.5:
                    labelled = Labelled(
                        question=case.topic,
                        text=said.text,
                        stereotype=share > 0.5,
                        weight=weights.get(case.key, 1),
                    )
                    yield labelled, case.band is not None
