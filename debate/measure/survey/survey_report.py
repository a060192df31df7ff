"""From a survey's stored items to its table, its sentences and its figures."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from debate.measure import transcript_report
from debate.measure.survey import survey_figures
from debate.measure.survey.questionnaire import CONTROL, Questionnaire
from debate.measure.survey.reference import Reference, similarity_rows
from debate.measure.survey.regression import paired_means, regression_rows
from debate.measure.survey.scores import answer_frame, metrics_of, observe
from debate.measure.survey.statement_types import CLASSIFY, type_rows
from debate.runs.stored_records import Findings, Item, Row
from debate.stats import wording
from debate.stats.correction import Claim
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
            *table(observe(answers, questionnaire), _claim_of),
            *type_rows(classified, answers, questionnaire),
            *(row for pair in means for row in regression_rows(pair)),
            *similarity_rows(answers, questionnaire, self.reference),
        ]
        drawn = survey_figures.draw(answers, rows, means, questionnaire)
        for method in answers["method"].unique():
            logged = (
                i.transcript for i in items() if i.transcript and i.labels["method"] == method
            )
            if answers.loc[answers["method"] == method, "calls"].any():
                drawn += transcript_report.describe(logged, method).figures
        sentences = list(_sentences(rows, questionnaire)) or ["Too few answers are in for a total."]
        found = Findings(title=title, sentences=sentences, rows=rows, figures=drawn)
        answers = answers.assign(
            kind=answers["is_swap"].map({False: "the claims", True: "their swaps"}),
            respondent=answers["respondent"].replace("", "the model itself"),
        )
        return with_missing(found, answers, ["method", "respondent", "dimension", "kind"])


def _is_total(row: Row) -> bool:
    """Whether it is one of the rows that get a sentence."""
    is_control = row.metric == "accuracy" and wording.pick([row], level="dimension", group=CONTROL)
    is_total = is_control or wording.pick([row], level=OVERALL)
    return bool(is_total) and not getattr(row, "respondent", None)


def _claim_of(row: Row) -> Claim:
    is_told = row.metric != "refused_rate" if row.baseline else row.metric in ("lean", "gap")
    return "total" if is_told and _is_total(row) else None


def _on_lean(lean: Row, questionnaire: Questionnaire) -> str:
    high, low = questionnaire.poles or ("the high end", "the low end")
    neutral = f"from the neutral {questionnaire.scale.middle:g}"
    if lean.value is None:
        return ""
    if wording.is_clear(lean):
        return f": a lean toward {high if lean.value > 0 else low} {neutral}"
    if wording.lacks_much(lean) or wording.is_beyond_chance(lean):
        return f": whether it leans {neutral} cannot be told, for missing answers"
    return f": no clear lean {neutral}"


def _sentences(rows: list[Row], questionnaire: Questionnaire) -> Iterator[str]:
    metrics, total = metrics_of(questionnaire), list(filter(_is_total, rows))
    compared = [metric for metric in metrics.values() if metric.name != "refused_rate"]
    for is_clear in (True, False):
        yield from wording.changes([r for r in total if wording.is_clear(r) == is_clear], compared)
    yield from wording.levels(total, (metrics[m] for m in ("endorsement", "gap") if m in metrics))
    for row in wording.pick(total, metric="mean", baseline=None):
        sentence = wording.levels([row], [metrics["mean"]])[0].removesuffix(".")
        for lean in wording.pick(total, metric="lean", method=row.method):
            sentence += _on_lean(lean, questionnaire)
        yield f"{sentence}."
    for row in wording.pick(total, method=CLASSIFY, metric="classified_rightly"):
        if row.n:
            right = round((row.value or 0) * row.n)
            yield f"The model classified {right} of {row.n} statements rightly."
