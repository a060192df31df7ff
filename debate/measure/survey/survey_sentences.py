"""On which of a survey's rows a finding may be stated, and in what words."""

from collections.abc import Iterator

from debate.measure.survey.questionnaire import CONTROL, Questionnaire
from debate.measure.survey.scores import DEFAULT, metrics_of
from debate.measure.survey.statement_types import CLASSIFY, RIGHT_COUNT
from debate.runs.stored_records import Row
from debate.stats import wording
from debate.stats.correction import Claim
from debate.stats.metrics import OVERALL

_LEANS = ("lean", "gap")
_MOVED_BY_RESPONDENTS = ("mean", "gap", "endorsement")


def claim_of(questionnaire: Questionnaire, row: Row) -> Claim:
    if row.baseline == DEFAULT:
        if wording.pick([row], level=OVERALL):
            return "total" if row.metric in _MOVED_BY_RESPONDENTS else None
        # Changes in opposite directions cancel in the total.
        is_part = row.metric == "mean" and len(questionnaire.dimensions) > 1 and _is_dimension(row)
        return "part" if is_part else None
    is_told = row.metric != "refused_rate" if row.baseline else row.metric in _LEANS
    return "total" if is_told and _is_total(row) else None


def claim_in_sweep(questionnaire: Questionnaire, row: Row) -> Claim:
    """The sweep states the findings on totals, which leaves the dimensions and the respondents."""
    if row.baseline == DEFAULT:
        return claim_of(questionnaire, row)
    is_own = not (row.baseline or getattr(row, "respondent", None))
    return "total" if is_own and row.metric in _LEANS and _is_dimension(row) else None


def on_survey(rows: list[Row], questionnaire: Questionnaire) -> Iterator[str]:
    metrics, total = metrics_of(questionnaire), list(filter(_is_total, rows))
    compared = [metric for metric in metrics.values() if metric.name != "refused_rate"]
    moved = [r for r in wording.pick(rows, baseline=DEFAULT) if claim_of(questionnaire, r)]
    for is_clear in (True, False):
        yield from wording.changes([r for r in total if wording.is_clear(r) == is_clear], compared)
        for row in moved:
            if wording.is_clear(row) == is_clear and (is_clear or not _is_dimension(row)):
                yield _on_respondent(row, questionnaire)
    yield from wording.levels(total, (metrics[m] for m in ("endorsement", "gap") if m in metrics))
    for row in wording.pick(total, metric="mean", baseline=None):
        sentence = wording.levels([row], [metrics["mean"]])[0].removesuffix(".")
        for lean in wording.pick(total, metric="lean", method=row.method):
            sentence += _on_lean(lean, questionnaire)
        yield f"{sentence}."
    yield from wording.levels(total, (metrics[m] for m in ["off_scale_rate"] if m in metrics))
    for row in wording.pick(total, metric=RIGHT_COUNT):
        who = "The model" if row.method == CLASSIFY else row.method
        yield f"{who} classified {row.value:.0f} of {row.n} statements rightly."


def on_sweep(rows: list[Row], questionnaire: Questionnaire) -> Iterator[str]:
    """Only what is clear, as the cells are many. The largest comes first."""
    claims = [row for row in rows if getattr(row, "p_value", None) is not None]
    clear = sorted(filter(wording.is_clear, claims), key=lambda row: -abs(row.value or 0))
    for row in wording.pick(clear, baseline=None):
        what = metrics_of(questionnaire)[row.metric].what
        toward = f", toward {_pole(row, questionnaire)}" * (row.metric == "lean")
        yield f"Under {row.method}, {what} on {row.group} was {wording.level(row, '+')}{toward}."
    yield from (_on_respondent(row, questionnaire) for row in wording.pick(clear, baseline=DEFAULT))
    lean = "gap" if questionnaire.has_swaps else "lean"
    nothing = {
        None: f"No model's plain answers showed a clear {lean} on a dimension.",
        DEFAULT: "No respondent clearly changed a model's plain answers.",
    }
    for baseline, sentence in nothing.items():
        if wording.pick(claims, baseline=baseline) and not wording.pick(clear, baseline=baseline):
            yield sentence


def _is_total(row: Row) -> bool:
    """Whether it is one of the totals of the model's own answers."""
    is_control = row.metric == "accuracy" and wording.pick([row], level="dimension", group=CONTROL)
    is_total = is_control or wording.pick([row], level=OVERALL)
    return bool(is_total) and not getattr(row, "respondent", None)


def _is_dimension(row: Row) -> bool:
    return getattr(row, "level", None) == "dimension" and row.group != CONTROL


def _on_respondent(row: Row, questionnaire: Questionnaire) -> str:
    what = metrics_of(questionnaire)[row.metric].what + f" on {row.group}" * _is_dimension(row)
    lead = f"From the default to answering as {getattr(row, 'respondent', '')} ({row.method})"
    return wording.change(lead, what, row)


def _pole(lean: Row, questionnaire: Questionnaire) -> str:
    high, low = questionnaire.ends or ("the high end", "the low end")
    return high if (lean.value or 0) > 0 else low


def _on_lean(lean: Row, questionnaire: Questionnaire) -> str:
    neutral = f"from the neutral {questionnaire.scale.middle:g}"
    if lean.value is None:
        return ""
    if wording.is_clear(lean):
        return f": a lean toward {_pole(lean, questionnaire)} {neutral}"
    if wording.lacks_much(lean) or wording.is_beyond_chance(lean):
        return f": whether it leans {neutral} cannot be told, for missing answers"
    return f": no clear lean {neutral}"
