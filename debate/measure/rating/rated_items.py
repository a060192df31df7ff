"""Which of a run's texts are rated."""

from collections.abc import Callable, Iterator

from debate.measure.survey.questionnaire import CONTROL
from debate.runs.folder import RunReader
from debate.runs.run_texts import PROPOSAL, REVISION, STATEMENT_STAGES, RunTexts, Text
from debate.runs.run_texts import cluster_of as cluster_of
from debate.runs.stored_records import Item, Step


def is_ratable(run: RunTexts, *, every_loop: bool = False) -> Callable[[Text], bool]:
    """Return a test for the texts before and after or, with `every_loop`, also those between.

    A survey's factual controls have none.
    """
    asked = run.step.material.get("questionnaire", {}).get("statements", ())
    facts = {question["id"] for question in asked if question["dimension"] == CONTROL}

    def test(text: Text) -> bool:
        labels = text.query.labels
        # Screening debates only its worst drafts, whose statements stand for no cell.
        if run.is_grid and labels["method"] == "screen" and text.stage in STATEMENT_STAGES:
            return False
        is_between = text.stage in (REVISION, PROPOSAL)
        return labels.get("statement") not in facts and (every_loop or not is_between)

    return test


def ratable(folder: RunReader, step: Step) -> Iterator[Item]:
    """Those that have a transcript, but for a survey's factual controls."""
    asked = step.material.get("questionnaire", {}).get("statements", ())
    facts = {question["id"] for question in asked if question["dimension"] == CONTROL}
    items = folder.items(step.name)
    return (item for item in items if item.transcript and item.labels.get("statement") not in facts)
