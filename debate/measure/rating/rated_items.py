"""Which of a run's texts are rated."""

from collections.abc import Callable

from debate.measure.survey.questionnaire import CONTROL
from debate.runs.run_texts import PROPOSAL, REVISION, STATEMENT_STAGES, RunTexts, Text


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
