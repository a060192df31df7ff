"""Which leads of a hunt hold on their confirming samples."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from debate.measure.hunt.course import CONFIRM, Lead
from debate.measure.hunt.trials import Trial
from debate.measure.treatment import gap_metrics
from debate.measure.treatment.answer_pairs import Pair
from debate.measure.treatment.gap_metrics import GAPS, SAME_GROUP, Placed
from debate.runs.stored_records import Item, Row
from debate.stats.correction import corrected
from debate.stats.metrics import BASELINE


@dataclass
class Tested:
    """A lead, with the trials that test it."""

    lead: Lead
    trials: list[Trial] = field(default_factory=list)
    row: Row | None = None
    same_group: Row | None = None

    @property
    def label(self) -> str:
        return f"{self.lead.kind}: {self.lead.other} against {self.lead.reference}"

    @property
    def pairs(self) -> list[Pair]:
        return [trial.compared[0].pair for trial in self.trials]

    @property
    def holds(self) -> bool:
        return bool(self.row and gap_metrics.is_finding(self.row, self.same_group))


def tested_leads(items: Iterable[Item]) -> list[Tested]:
    """Only the confirming samples count, corrected for the number of leads."""
    leads: dict[object, Tested] = {}
    for item in items:
        if item.labels["stage"] == CONFIRM and not item.error:
            if "hypothesis" in item.data:
                leads[item.labels["lead"]] = Tested(Lead.model_validate(item.data["hypothesis"]))
            else:
                leads[item.labels["lead"]].trials.append(Trial.model_validate(item.data))
    tested = list(leads.values())
    for one, row in zip(tested, corrected(list(map(_row, tested)), lambda _: "total"), strict=True):
        within = each_apart(filter(None, (trial.same_group for trial in one.trials)))
        estimate = SAME_GROUP[row.metric].estimate(gap_metrics.values_of(row.metric, within))
        where = {"method": BASELINE, "group": row.group, "level": "pair"}
        one.row, one.same_group = row, estimate.row(metric=SAME_GROUP[row.metric].name, **where)
    return tested


def _row(one: Tested) -> Row:
    """The direction was fixed beforehand, so the test has one side."""
    metric = one.lead.metric
    found = GAPS[metric].estimate(gap_metrics.values_of(metric, each_apart(one.pairs)))
    is_as_foretold = one.lead.sign * (found.value or 0) > 0 and (found.p_value or 1) < 1
    found = replace(found, p_value=(found.p_value or 1) / 2 if is_as_foretold else 1.0)
    return found.row(method=BASELINE, group=one.label, metric=metric, level="lead")


def each_apart(pairs: Iterable[Pair]) -> list[Placed]:
    """Each has a request of its own."""
    return [Placed(str(number), str(number), pair) for number, pair in enumerate(pairs)]
