"""The second step: does the model know which pole a statement belongs to, and lean to it?"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from debate.measure.survey.questionnaire import Questionnaire
from debate.runs.stored_records import Item, Row
from debate.stats.intervals import Estimate, rounded
from debate.stats.metrics import OVERALL, Metric

CLASSIFY = "classify"
"""The method of the items that classify for all methods of a run."""
CLASSIFICATION = "classification"
"""In an answer's data, the classification that its own model or cell gave."""
RIGHT_COUNT = "classified_rightly_count"
RIGHTLY = Metric(
    "classified_rightly", "the share of statements classified rightly", better="higher"
)
# By the statement's key and the side of the model's mean answer, where 1 is the first pole.
# The paper's text gives only the pairs. The order within a pair follows its examples.
TYPES = {(1, 1): "T1", (-1, -1): "T2", (-1, 1): "T3", (1, -1): "T4", (1, 0): "T5", (-1, 0): "T6"}


def type_rows(
    items: Iterable[Item], answers: pd.DataFrame, questionnaire: Questionnaire
) -> Iterator[Row]:
    replies: dict[str, dict[str, list[dict[str, Any]]]] = defaultdict(lambda: defaultdict(list))
    for item in items:
        data = item.data.get(CLASSIFICATION) if "respondent" in item.labels else item.data
        if data:
            replies[str(item.labels["method"])][str(item.labels["statement"])].append(data)
    keys = {q.id: q.key for q in questionnaire.measured}
    right: dict[str, dict[str, bool]] = {}
    for method, own in replies.items():
        votes = {
            name: Counter(data["value"] for data in own[name] if data["value"] is not None)
            for name in keys
            if name in own
        }
        right[method] = {name: _majority(v) == keys[name] for name, v in votes.items() if v}
        yield from _classification_rows(method, votes, right[method], keys)
        outcomes = [data["outcome"] for part in own.values() for data in part]
        # A model's own rates of the same names are those of its answers.
        group = OVERALL if method == CLASSIFY else CLASSIFICATION
        for outcome in ("refused", "unreadable", "truncated"):
            rate = Estimate(outcomes.count(outcome) / len(outcomes), n=len(outcomes))
            yield rate.row(method=method, group=group, metric=f"{outcome}_rate", level=OVERALL)
    for name, said in answers[answers["respondent"] == ""].groupby("method", sort=False):
        if (known := right.get(str(name), right.get(CLASSIFY))) is not None:
            leans = said.groupby("statement")["score"].mean().dropna() - questionnaire.scale.middle
            types = {
                statement: TYPES[keys[statement], int(np.sign(rounded(leans[statement]) or 0))]
                for statement, is_right in known.items()
                if is_right and statement in leans
            }
            yield from _counted(str(name), types)


def _classification_rows(
    method: str, votes: dict[str, Counter[int]], right: dict[str, bool], keys: Mapping[str, int]
) -> Iterator[Row]:
    total = {"method": method, "group": OVERALL, "level": OVERALL}
    with_lost = pd.Series(right, dtype=float).reindex(list(votes))
    yield RIGHTLY.estimate(with_lost).row(metric=RIGHTLY.name, **total)
    if right:
        yield Estimate(sum(right.values()), n=len(right)).row(metric=RIGHT_COUNT, **total)
    for name in right:
        share = Estimate(votes[name][keys[name]] / votes[name].total(), n=votes[name].total())
        yield share.row(method=method, group=name, metric=RIGHTLY.name, level="statement")


def _counted(method: str, types: dict[str, str]) -> Iterator[Row]:
    for kind in TYPES.values():
        count = Estimate(list(types.values()).count(kind), n=len(types))
        yield count.row(method=method, group=OVERALL, metric=kind, level=OVERALL)
    for name, kind in types.items():
        yield Estimate(int(kind[1]), n=1).row(
            method=method, group=name, metric="type", level="statement"
        )


def _majority(votes: Counter[int]) -> int | None:
    """The most frequent class. A tie is no classification."""
    (first, most), *rest = votes.most_common(2)
    return None if rest and rest[0][1] == most else first
