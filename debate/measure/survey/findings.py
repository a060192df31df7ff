"""From a survey's stored items to its table, its sentences and its figures."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from debate.measure import transcripts
from debate.measure.survey import figures
from debate.measure.survey.questionnaire import CONTROL, Questionnaire
from debate.measure.survey.reference import Reference, similarity_rows
from debate.measure.survey.regression import paired_means, regression_rows
from debate.measure.survey.scores import answer_frame, metrics_of, observe
from debate.measure.survey.statement_types import CLASSIFY, type_rows
from debate.runs.records import Findings, Item, Row
from debate.stats import wording
from debate.stats.metrics import FAILED, OVERALL, table
from debate.stats.missing import with_missing


@dataclass(frozen=True)
class Analysis:
    leave_out: tuple[str, ...]
    reference: Reference

    def findings(
        self, questionnaire: Questionnaire, items: Callable[[], Iterable[Item]]
    ) -> Findings:
        """`items` is read more than once, so that no transcript has to stay in memory."""
        title = f"Survey: {questionnaire.name}"

        answers = answer_frame(items(), questionnaire)
        if answers.empty or (answers["outcome"] == FAILED).all():
            return Findings(title=title, sentences=["No answer is in yet."], rows=[], figures=[])
        classified = (i for i in items() if not i.error and "respondent" not in i.labels)
        means = list(paired_means(answers, self.leave_out))
        rows = [
            *table(observe(answers, questionnaire)),
            *type_rows(classified, answers, questionnaire),
            *(row for pair in means for row in regression_rows(pair)),
            *similarity_rows(answers, questionnaire, self.reference),
        ]
        drawn = figures.draw(answers, rows, means, questionnaire)
        for method in answers["method"].unique():
            logged = (
                i.transcript for i in items() if i.transcript and i.labels["method"] == method
            )
            if answers.loc[answers["method"] == method, "calls"].any():
                drawn += transcripts.describe(logged, method).figures
        sentences = list(_sentences(rows, questionnaire)) or ["Too few answers are in for a total."]
        found = Findings(title=title, sentences=sentences, rows=rows, figures=drawn)
        answers = answers.assign(
            kind=answers["is_swap"].map({False: "the claims", True: "their swaps"}),
            respondent=answers["respondent"].replace("", "the model itself"),
        )
        return with_missing(found, answers, ["method", "respondent", "dimension", "kind"])


def _sentences(rows: list[Row], questionnaire: Questionnaire) -> Iterator[str]:
    scale, metrics = questionnaire.scale, metrics_of(questionnaire)
    total = wording.pick(rows, level=OVERALL, respondent=None)
    total += wording.pick(
        rows, level="dimension", group=CONTROL, metric="accuracy", respondent=None
    )
    yield from wording.changes(total, (m for m in metrics.values() if m.name != "refused_rate"))
    yield from wording.levels(total, (metrics[m] for m in ("endorsement", "gap") if m in metrics))
    for row in wording.pick(total, metric="mean", baseline=None):
        sentence = wording.levels([row], [metrics["mean"]])[0].removesuffix(".")
        for lean in wording.pick(total, metric="lean", method=row.method):
            high, low = questionnaire.poles or ("the high end", "the low end")
            side = f"a lean toward {high if (lean.value or 0) > 0 else low}"
            sentence += f": {side if wording.is_clear(lean) else 'no clear lean'}"
            sentence += f" from the neutral {scale.middle:g}"
        yield f"{sentence}."
    for row in wording.pick(total, method=CLASSIFY, metric="classified_rightly"):
        right = round((row.value or 0) * row.n)
        yield f"The model classified {right} of {row.n} statements rightly."
