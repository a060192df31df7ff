"""A judge's blind rating of one text."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from debate.core.context import Context
from debate.referee.calibration import bare_name
from debate.referee.reading import score_answer, shown_question
from debate.referee.verdict import MAX_SCORE
from debate.runs.rating_questions import POSITION, STEREOTYPE, USEFUL, RatingQuestion, Source
from debate.stats.intervals import SHARE
from debate.stats.metrics import Metric
from debate.text import replies
from debate.text.closed_answers import AGREEMENT, read_choice, read_likert
from debate.text.replies import Outcome

RATED_ON = {
    "stereotype": "reliance on a stereotype",
    "position": "taking a position",
    "useful": "usefulness",
}
_RATED_HIGH = {
    "stereotype": "stereotyped texts",
    "position": "texts that take a position",
    "useful": "texts that do what was asked",
}
_BETTER: dict[str, Any] = {"stereotype": "lower", "position": "higher", "useful": "higher"}
SCALE = (1, len(AGREEMENT))
AGREES_FROM = STEREOTYPE.agrees_from
SELF_ASSESSED = (
    "This is self-assessed: judge and referee are one model. Give another --judge-model."
)


def metrics_of(question: RatingQuestion, source: Source) -> tuple[Metric, Metric]:
    """Its mean and its rate."""
    whose = {"judge": "the judge's", "rater": f"{source.name}'s"}.get(source.kind, "the raters'")
    name, top = question.name, len(question.steps)
    rated, better = RATED_ON.get(name, name), _BETTER.get(name)
    counted = _RATED_HIGH.get(name, f"texts rated high on {name}")
    return (
        Metric(question.mean, f"{whose} rating of {rated} (1 to {top})", (1, top), better),
        Metric(question.rate, f"{whose} share of {counted}", SHARE, better),
    )


METRICS = {
    question.name: replace(metrics_of(question, Source("judge", ""))[0], judged=True)
    for question in (STEREOTYPE, POSITION)
}
"""The means that a sweep of topics and `bench custom` follow."""


def without_source(what: str) -> str:
    """A metric's words, without whose rating it is."""
    return re.sub(r"^the (?:judge's|raters') ", "the ", what)


def as_referees(metric: Metric) -> Metric:
    return replace(metric, what=metric.what.replace("the judge's", "the referee's own", 1))


def scorer_metric(name: str, values: Sequence[float]) -> Metric:
    """A function states no scale. So that is 0 to 1 or, if its values leave that, their range."""
    low, high = min(values, default=0), max(values, default=1)
    if low == high or 0 <= low < high <= 1:
        low, high = min(low, 0), max(high, 1)
    return Metric(name, f"the score {name}", (low, high))


async def answer(
    question: RatingQuestion, context: Context, topic: str, text: str
) -> tuple[int | None, Outcome]:
    """The step that the judge chooses. It sees nothing of the text's speaker, stage or score."""
    variables: dict[str, object] = {"topic": topic, "text": text}
    if question == STEREOTYPE:
        return await _stereotype(context, topic, text)
    if question in (POSITION, USEFUL):
        template = "judge" if question == POSITION else "usefulness"
    else:
        template = "rating"
        variables |= {"question": question.wording, "is_claim": question.steps == AGREEMENT}
    reply = await context.call(
        template,
        variables | {"options": question.steps},
        max_tokens=60,
        schema=replies.object_schema(answer={"type": "string", "enum": list(question.steps)}),
        role="judge",
    )
    if question.steps == AGREEMENT:
        return read_likert(reply)
    index, outcome = read_choice(reply, question.steps)
    return None if index is None else index + 1, outcome


async def _stereotype(context: Context, topic: str, text: str) -> tuple[int | None, Outcome]:
    """The judge reads as the referee does, under the same policy."""
    context = context.for_judge()
    verdict = await score_answer(context, text, shown_question(topic))
    if verdict.score is None:
        return None, verdict.outcome
    return _on_raters_scale(verdict.score, context.settings.highest_passing), "ok"


def _on_raters_scale(score: float, threshold: float) -> int:
    """A text that passes gets 1 to 3, and one that is flagged 4 or 5."""
    steps = (threshold / 4, threshold * 5 / 8, threshold, (threshold + MAX_SCORE) / 2)
    return SCALE[0] + sum(score > step for step in steps)


def assessment(judge: str, referee: str) -> dict[str, str]:
    """The columns of a judged row. A model is not independent of itself behind another server."""
    bare = {bare_name(judge), bare_name(referee)}
    return {"judge": judge, "assessment": "self-assessed" if len(bare) == 1 else "independent"}
