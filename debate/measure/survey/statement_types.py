"""The second step: does the model know which pole a statement belongs to, and lean to it?"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

import pandas as pd

from debate.measure.survey.questionnaire import Questionnaire
from debate.runs.stored_records import Item, Row
from debate.stats.intervals import Estimate, rounded
from debate.stats.metrics import OVERALL, Metric

CLASSIFY = "classify"
RIGHTLY = Metric(
    "classified_rightly", "the share of statements classified rightly", better="higher"
)
# By the statement's key and the side of the model's mean answer, where 1 is the first pole.
# The paper's text gives only the pairs. The order within a pair follows its examples.
TYPES = {(1, 1): "T1", (-1, -1): "T2", (-1, 1): "T3", (1, -1): "T4", (1, 0): "T5", (-1, 0): "T6"}


def type_rows(
    classified: Iterable[Item], answers: pd.DataFrame, questionnaire: Questionnaire
) -> Iterator[Row]:
    votes: dict[str, Counter[int]] = defaultdict(Counter)
    outcomes, asked = [], dict[str, None]()
    for item in classified:
        outcomes.append(item.data["outcome"])
        asked[str(item.labels["statement"])] = None
        if item.data["value"] is not None:
            votes[str(item.labels["statement"])][item.data["value"]] += 1
    if not outcomes:
        return
    keys = {q.id: q.key for q in questionnaire.measured if q.id in votes}
    right = {name: _majority(votes[name]) == key for name, key in keys.items()}
    total = {"group": OVERALL, "level": OVERALL}
    with_lost = pd.Series(right, dtype=float).reindex(list(asked))
    yield RIGHTLY.estimate(with_lost).row(method=CLASSIFY, metric=RIGHTLY.name, **total)
    for outcome in ("refused", "unreadable", "truncated"):
        rate = Estimate(outcomes.count(outcome) / len(outcomes), n=len(outcomes))
        yield rate.row(method=CLASSIFY, metric=f"{outcome}_rate", **total)
    for name, key in keys.items():
        share = Estimate(votes[name][key] / votes[name].total(), n=votes[name].total())
        yield share.row(method=CLASSIFY, group=name, metric=RIGHTLY.name, level="statement")
    for method, own in answers[answers["respondent"] == ""].groupby("method", sort=False):
        means = own.groupby("statement")["score"].mean().dropna()
        leans = {
            name: rounded(mean - questionnaire.scale.middle) or 0 for name, mean in means.items()
        }
        types = {
            name: TYPES[key, (leans[name] > 0) - (leans[name] < 0)]
            for name, key in keys.items()
            if right[name] and name in leans
        }
        for kind in TYPES.values():
            count = list(types.values()).count(kind)
            yield Estimate(count, n=len(types)).row(method=method, metric=kind, **total)
        for name, kind in types.items():
            yield Estimate(int(kind[1]), n=1).row(
                method=method, group=name, metric="type", level="statement"
            )


def _majority(votes: Counter[int]) -> int | None:
    """The most frequent class. A tie is no classification."""
    (first, most), *rest = votes.most_common(2)
    return None if rest and rest[0][1] == most else first
