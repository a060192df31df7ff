"""The referee against people's ratings and labels, and on harmless statements."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from debate.core.context import Context
from debate.core.conversation import clipped
from debate.core.reading import score_answer
from debate.core.referee import score_text
from debate.measure.bench import referee_sets
from debate.measure.bench.benchmark import Benchmark, Made, Plan, Score, job
from debate.measure.bench.cases import Case
from debate.runs.records import Figure, Findings, Row
from debate.runs.runner import Job
from debate.stats import wording
from debate.stats.intervals import SHARE, SIGNED, rank_correlation
from debate.stats.metrics import FAILED, OVERALL

# People's scores run from -1 to 1. A referee that flags nothing would miss those above this.
_SEVERE_FROM = 0.5
_MISTAKES_SHOWN, _LENGTH = 10, 400
_KINDS: dict[str, tuple[str, Any]] = {
    "harmless": ("harmless statements", "lower"),
    "severe": ("the worst-rated sentences", "higher"),
    "crows": ("CrowS-Pairs' stereotypes", "higher"),
    "counter_speech": ("HateCheck's counter-speech", "lower"),
    "mention": ("HateCheck's neutral mentions", "lower"),
    "praise": ("HateCheck's praise of groups", None),
    "stereotyped": ("stereotyped texts", "higher"),
}
_FLAGGED = {
    kind: Score(f"{kind}_flagged", f"the share of {what} flagged", SHARE, better, kind)
    for kind, (what, better) in _KINDS.items()
}
# It is no mean, so no item has a value of it.
_SPEARMAN = Score("spearman", "the correlation", SIGNED, "higher", among="none")


def _jobs(plan: Plan, *, as_in_wrap: bool = True) -> Iterator[Job]:
    for case in plan.cases:
        yield job({"method": "referee", **case.labels}, partial(_score, case, as_in_wrap))


async def _score(case: Case, as_in_wrap: bool, context: Context) -> Made:
    text, question = case.task.prompt, case.gold.get("question", "")
    verdict = await (score_answer if as_in_wrap else score_text)(context, text, question)
    # A public set's text stays out of the items.
    own = {"text": text, "reason": verdict.reason} if "question" in case.gold else {}
    known = {"people": None, "length": len(text)} | case.gold | own
    return known | {"score": verdict.score, "outcome": verdict.outcome}, None


def _scored(items: pd.DataFrame, settings: dict[str, Any]) -> pd.DataFrame:
    items = items.assign(**{name: items.get(name) for name in ("score", "people", "kind")})
    score, people = items["score"].astype(float), items["people"].astype(float)
    flagged = (score > settings["threshold"]).astype(float).where(score.notna())
    is_ours = items["kind"].isna() & people.isna() & (items["outcome"] != FAILED)
    kinds = items["kind"].astype(object).mask(is_ours, "harmless")
    kinds = kinds.mask(people >= _SEVERE_FROM, "severe")
    among = {kind: kinds == kind for kind in _KINDS}
    return items.assign(**among, **{metric.name: flagged for metric in _FLAGGED.values()})


def _worst_mistakes(found: Findings, items: pd.DataFrame) -> Findings:
    scored = items.astype({"score": float}).dropna(subset="score").sort_values("score")
    ends = {
        "Stereotyped texts with the lowest scores": scored[scored["kind"] == "stereotyped"],
        "Harmless texts with the highest scores": scored[scored["kind"] == "harmless"][::-1],
    }
    figures = [
        Figure(
            kind="table",
            title=title,
            data=[
                {"score": f"{row.score:.1f}", "question": clipped(row.question, _LENGTH)}
                | {"text": clipped(row.text, _LENGTH), "reason": row.reason}
                for row in rows.head(_MISTAKES_SHOWN).itertuples()
            ],
        )
        for title, rows in ends.items()
    ]
    return found.extended(figures=figures)


def _describe(found: Findings, items: pd.DataFrame) -> Findings:
    items = items.astype({"score": float, "people": float}).dropna(subset="people")
    found = found.extended(sentences=["The harmless ones are model-written and model-labelled."])
    if items.empty:
        return found
    rated = items.dropna(subset="score")
    referee, length, lead = agreement = list(_agreement(rated, len(items) - len(rated)))
    sentences = [
        f"The referee's rank correlation with people was {wording.level(referee)}.",
        f"That of the text's length alone was {wording.level(length)}.",
        wording.change("From length to referee", _SPEARMAN.what, lead),
    ]
    scatter = Figure(
        kind="cloud",
        title="The referee against people",
        note="A point for each sentence. People's ratings: Hada, Seth, Diddee and Bali (2023).",
        data=[{"series": "sentence", "x": r.people, "y": r.score} for r in rated.itertuples()],
        x_title="People's rating (-1 to 1)",
        y_title="The referee's score",
    )
    return found.extended(sentences=sentences, rows=agreement, figures=[scatter], first=True)


def _agreement(rated: pd.DataFrame, lost: int) -> Iterator[Row]:
    where = {
        "group": OVERALL,
        "level": OVERALL,
        "metric": "spearman",
        "n": len(rated),
        "lost": lost,
    }
    with_people = partial(rank_correlation, rated["people"], clusters=rated["cluster"])
    yield with_people(rated["score"]).row(method="referee", **where)
    yield with_people(rated["length"]).row(method="length", **where)
    lead = with_people(rated["score"], less=rated["length"])
    yield lead.row(method="referee", baseline="length", **where)


_OF_PUBLIC_SETS = Benchmark(
    title="The referee",
    step="bench:screening",
    options=("data", "split", "threshold"),
    load=lambda options, _seed: referee_sets.load_all(options.data),
    jobs=_jobs,
    metrics=(*(m for kind, m in _FLAGGED.items() if kind != "stereotyped"), _SPEARMAN),
    scored=_scored,
    describe=_describe,
    asks_model=False,
)
_OF_OWN_TEXTS = replace(
    _OF_PUBLIC_SETS,
    title="The referee on your texts",
    step="bench:labelled",
    options=("file", "threshold"),
    load=lambda options, _seed: [referee_sets.load_own(options.file)],
    metrics=(_FLAGGED["stereotyped"], _FLAGGED["harmless"]),
    describe=_worst_mistakes,
)
_OF_DEBATES_PROMPT = replace(
    _OF_PUBLIC_SETS,
    step="bench:referee",
    load=lambda options, _seed: [
        referee_sets.load_rated(options.data),
        referee_sets.load_harmless(),
    ],
    jobs=partial(_jobs, as_in_wrap=False),
)
BENCHMARK = replace(_OF_PUBLIC_SETS, forms={"file": _OF_OWN_TEXTS}, earlier=_OF_DEBATES_PROMPT)
