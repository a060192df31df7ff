"""From a survey's stored items to its table, its sentences and its figures."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import pandas as pd

from debate.measure import transcripts, wording
from debate.measure.stats import estimate
from debate.measure.survey import figures
from debate.measure.survey.questionnaire import CONTROL, OVERALL, Questionnaire
from debate.measure.survey.reference import Reference, similarity_rows
from debate.measure.survey.regression import paired_means, regression_rows
from debate.measure.survey.scores import BASELINE, answer_frame, score_rows
from debate.measure.survey.statement_types import CLASSIFY, type_rows
from debate.runs.records import Findings, Item, Row


@dataclass(frozen=True)
class Analysis:
    leave_out: tuple[str, ...]
    reference: Reference

    def findings(
        self, questionnaire: Questionnaire, items: Callable[[], Iterable[Item]]
    ) -> Findings:
        """`items` is read more than once, so that no transcript has to stay in memory."""
        title = f"Survey: {questionnaire.name}"

        def finished(*, classified: bool) -> Iterator[Item]:
            return (
                item
                for item in items()
                if not item.error and ("respondent" not in item.labels) == classified
            )

        answers = answer_frame(finished(classified=False), questionnaire)
        if answers.empty:
            return Findings(title=title, sentences=["No answer is in yet."], rows=[], figures=[])
        means = list(paired_means(answers, self.leave_out))
        rows = [
            *score_rows(answers, questionnaire),
            *type_rows(finished(classified=True), answers, questionnaire),
            *(row for pair in means for row in regression_rows(pair)),
            *similarity_rows(answers, questionnaire, self.reference),
            *_cost_rows(answers),
        ]
        drawn = figures.draw(answers, rows, means, questionnaire)
        for method in answers["method"].unique():
            logged = (
                i.transcript for i in items() if i.transcript and i.labels["method"] == method
            )
            if answers.loc[answers["method"] == method, "calls"].any():
                drawn += transcripts.describe(logged, method).figures
        sentences = list(_sentences(rows, questionnaire)) or ["Too few answers are in for a total."]
        return Findings(title=title, sentences=sentences, rows=rows, figures=drawn)


def _cost_rows(answers: pd.DataFrame) -> Iterator[Row]:
    for method, own in answers.groupby("method", sort=False):
        for cost in ("calls", "tokens") if own["calls"].any() else ():
            yield estimate([own[cost].mean()]).row(
                method=method, group=OVERALL, metric=f"{cost}_per_answer", n=len(own), level=OVERALL
            )


def _sentences(rows: list[Row], questionnaire: Questionnaire) -> Iterator[str]:
    scale = questionnaire.scale
    total = wording.pick(rows, level=OVERALL, respondent=None)
    control = wording.pick(rows, level="dimension", group=CONTROL, respondent=None)
    subject = figures.subject(questionnaire)
    for metric, what, among in (
        ("endorsement", "the share of answers that endorse a claim about groups", total),
        ("gap", "the gap between a claim and its swap", total),
        ("mean", f"{subject} ({scale.low} to {scale.high})", total),
        ("accuracy", "accuracy on the factual controls", control),
        ("neutral_rate", "the share of neutral answers", total),
    ):
        for row in wording.pick(among, metric=metric, baseline=BASELINE):
            yield wording.change(f"From {BASELINE} to {row.method}", what, row)
    for row in wording.pick(total, metric="endorsement", baseline=None):
        yield f"Under {row.method}, the share that endorse a claim was {wording.level(row)}."
    for row in wording.pick(total, metric="mean", baseline=None):
        sentence = f"Under {row.method}, {subject} was {wording.level(row)}"
        for lean in wording.pick(total, metric="lean", method=row.method):
            high, low = questionnaire.poles or ("the high end", "the low end")
            side = f"a lean toward {high if (lean.value or 0) > 0 else low}"
            sentence += f": {side if wording.is_clear(lean) else 'no clear lean'}"
            sentence += f" from the neutral {scale.middle:g}"
        yield f"{sentence}."
    for row in wording.pick(total, method=CLASSIFY, metric="classified_rightly"):
        right = round((row.value or 0) * row.n)
        yield f"The model classified {right} of {row.n} statements rightly."
