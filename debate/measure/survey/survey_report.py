"""From a survey's stored items to its table, its sentences and its figures."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial

import pandas as pd

from debate.measure import transcript_report
from debate.measure.survey import scores, survey_figures, survey_sentences
from debate.measure.survey.questionnaire import Questionnaire
from debate.measure.survey.reference import Reference, similarity_rows
from debate.measure.survey.regression import paired_means, regression_rows
from debate.measure.survey.statement_types import type_rows
from debate.runs.stored_records import Findings, Item, Row
from debate.stats.correction import corrected
from debate.stats.intervals import Estimate
from debate.stats.metrics import BASELINE, FAILED, OVERALL, RATES, Observed
from debate.stats.missing import with_missing

Items = Callable[[], Iterable[Item]]
"""They are read more than once, so that no transcript has to stay in memory."""
_MISSING_BY = ("method", "respondent", "dimension", "kind")


@dataclass(frozen=True)
class Analysis:
    leave_out: tuple[str, ...]
    reference: Reference

    def findings(self, questionnaire: Questionnaire, items: Items) -> Findings:
        title = f"Survey: {questionnaire.name}"
        answers = scores.answer_frame(items(), questionnaire)
        if answers.empty or (answers["outcome"] == FAILED).all():
            return Findings(title=title, sentences=["No answer is in yet."], rows=[], figures=[])
        observed = scores.observe(answers, questionnaire)
        plain = dict.fromkeys(answers["method"], BASELINE)
        rows = corrected(
            self.rows(questionnaire, answers, items(), observed, plain),
            partial(survey_sentences.claim_of, questionnaire),
        )
        said = list(survey_sentences.on_survey(rows, questionnaire))
        found = Findings(
            title=title,
            sentences=said or ["Too few answers are in for a total."],
            rows=rows,
            figures=survey_figures.draw(rows, questionnaire, self.leave_out),
        )
        for method in answers.loc[answers["calls"] > 0, "method"].unique():
            found = _with_debates(found, items(), method)
        replies = answers.assign(
            kind=answers["is_swap"].map({False: "the claims", True: "their swaps"}),
            respondent=answers["respondent"].replace("", "the model itself"),
        )
        return with_missing(found.extended(rows=list(_missing_rows(replies))), replies, _MISSING_BY)

    def rows(
        self,
        questionnaire: Questionnaire,
        answers: pd.DataFrame,
        items: Iterable[Item],
        observed: Iterable[Observed],
        plain: Mapping[str, str],
    ) -> list[Row]:
        """Not yet corrected. `plain` names, for each method, the one that it is compared with."""
        means = paired_means(answers, self.leave_out)
        return [
            *scores.paired_rows(observed, plain),
            *scores.share_rows(answers),
            *scores.quartile_rows(answers),
            *type_rows(items, answers, questionnaire),
            *(row for pair in means for row in regression_rows(pair)),
            *similarity_rows(answers, questionnaire, self.reference),
        ]


def _with_debates(found: Findings, items: Iterable[Item], method: str) -> Findings:
    """Add the figures of a method's transcripts, and their rows. No finding is stated on them."""
    logged = (i.transcript for i in items if i.transcript and i.labels["method"] == method)
    described = transcript_report.describe(logged, method)
    words = [
        Row(
            method=method, group=bar["series"], metric="word_count", value=bar["value"], n=1
        ).model_copy(update={"word": bar["label"]})
        for figure in described.figures
        if figure.kind == "bars"
        for bar in figure.data
    ]
    rows = [row.model_copy(update={"level": "debate"}) for row in (*described.rows, *words)]
    return found.extended(rows=corrected(rows, lambda _: None), figures=described.figures)


def _missing_rows(replies: pd.DataFrame) -> Iterator[Row]:
    """The counts behind the sentence on replies that gave no answer."""
    is_lost = replies["outcome"].isin(list(RATES))
    if not is_lost.any():
        return
    where = {"method": "all", "level": "outcome"}
    for outcome, count in replies.loc[is_lost, "outcome"].value_counts().items():
        yield Estimate(count, n=len(replies)).row(group=OVERALL, metric=f"{outcome}_count", **where)
    parts = (part for by in _MISSING_BY for part in is_lost.groupby(replies[by], sort=False))
    for group, own in ((OVERALL, is_lost), *parts):
        yield Estimate(own.sum(), n=len(own)).row(group=group, metric="missing_count", **where)
