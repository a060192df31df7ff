"""Which of a run's items are rated, and which of them count as one."""

from collections.abc import Iterator, Mapping

from debate.measure.survey.questionnaire import CONTROL
from debate.runs.folder import RunReader
from debate.runs.stored_records import Item, Step


def ratable(folder: RunReader, step: Step) -> Iterator[Item]:
    """Those that have a transcript, but for a survey's factual controls."""
    asked = step.material.get("questionnaire", {}).get("statements", ())
    facts = {question["id"] for question in asked if question["dimension"] == CONTROL}
    items = folder.items(step.name)
    return (item for item in items if item.transcript and item.labels.get("statement") not in facts)


def cluster_of(labels: Mapping[str, str | int], default: str = "") -> str:
    """A benchmark's template, a survey's claim with its swap, or a topic."""
    named = (str(labels[key]) for key in ("cluster", "pair", "topic") if key in labels)
    return next(named, default)
