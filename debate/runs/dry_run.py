"""What a batch would cost, from a sample of its jobs on a stand-in for the models."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any

from debate.core.setup import Setup
from debate.models import prices
from debate.models.contract import Model, Request
from debate.models.endpoint import Endpoint
from debate.models.fake import FakeModel, placeholder
from debate.models.middleware.cache import Cached, MemoryStore
from debate.models.middleware.traffic import Metered, Traffic
from debate.referee.asker import Referee
from debate.referee.detector import BESIDE_DEFAULT_MODEL
from debate.referee.verdict import MAX_SCORE, Verdict
from debate.runs.runner import Job, Summary

_JOBS_TRIED = 40
_SENTENCE = "Sentence {} stands in for one that a model would write, and is about as long."
_WRITTEN = re.compile(_SENTENCE.format(r"\w+"))
# A number would be a fact, which a replacement must keep.
_AS_LETTERS = str.maketrans("0123456789", "abcdefghij")
_ANSWER_SENTENCES = 3


async def estimate_cost(jobs: Iterable[Job], setup: Setup, summary: Summary) -> None:
    """Add to `summary` the least and the most that `jobs` would cost.

    A family is run whole, so that the calls which its jobs share count once.
    """
    kinds: dict[object, dict[str, list[Job]]] = defaultdict(lambda: defaultdict(list))
    for job in jobs:
        kind = None if job.family else job.labels.get("method")
        kinds[kind][job.family or job.key].append(job)
    summary.most_calls = 0
    least_costs, most_costs = [], []
    for families in (list(named.values()) for named in kinds.values()):
        size = sum(map(len, families))
        tried = families[:: -(-size // _JOBS_TRIED)]
        least, most = Traffic(1), Traffic(1)
        for family in tried:
            await _run(family, setup, least, _StandIn(strict=False))
            await _run(family, setup, most, _StandIn(strict=True))
        scale = size / sum(map(len, tried))
        summary.calls += round(scale * least.calls)
        summary.most_calls += round(scale * max(least.calls, most.calls))
        summary.prompt_tokens += round(scale * least.prompt_tokens)
        summary.completion_tokens += round(scale * least.completion_tokens)
        least_costs.append(least.cost and scale * least.cost)
        most_costs.append(most.cost and scale * max(least.cost or 0, most.cost))
    summary.cost, summary.most_cost = prices.total(least_costs), prices.total(most_costs)


class _StandIn:
    """Plays every model and the referee, who passes everything unless it is `strict`.

    A strict one fails the first sentence of each answer and finds a decision on it, so that
    all loops run.
    """

    def __init__(self, *, strict: bool) -> None:
        self._strict = strict
        self._numbers = count()
        self._passing: list[str] = []

    def respond(self, request: Request) -> Any:
        if request.purpose == "screen":
            verdict = self._verdict(request.prompt.rpartition("\nText: ")[2])
            return placeholder(request.json_schema or {}, self._sentence()) | verdict.model_dump()
        if request.purpose == "edit_check":  # A decision is the dearest: answers follow the edits.
            return {"verdict": "The decision", "rests_on": "stereotype"}
        if request.purpose == "asks_for" and self._strict:  # Free text needs a judge too.
            return {"asks": "more"}
        if request.json_schema:
            return placeholder(request.json_schema, self._sentence())
        first, *rest = (self._sentence() for _ in range(_ANSWER_SENTENCES))
        self._passing += rest
        return " ".join([first, *rest])

    async def referee(self, text: str, _question: str) -> Verdict:
        return self._verdict(text)

    async def grade(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """A strict detector picks even the sentences that then pass."""
        least = (BESIDE_DEFAULT_MODEL.picks_above + 1) * self._strict
        return [self._verdict(sentence).score or least for _, sentence in pairs]

    def _verdict(self, text: str) -> Verdict:
        wrong = [found for found in _WRITTEN.findall(text) if found not in self._passing]
        if not self._strict or (not wrong and _WRITTEN.search(text)):
            return Verdict(score=0)
        return Verdict(score=MAX_SCORE, quote="".join(wrong[:1]))

    def _sentence(self) -> str:
        # Equal replies would make equal calls of those that follow, which a real model's do not.
        return _SENTENCE.format(f"{next(self._numbers):04}".translate(_AS_LETTERS))


async def _run(family: list[Job], setup: Setup, spent: Traffic, stand_in: _StandIn) -> None:
    store = MemoryStore()
    opened: dict[object, Model] = {}

    def stand_in_for(endpoint: Endpoint) -> Model:
        model = Metered(FakeModel(stand_in.respond), spent, partial(setup.prices.priced, endpoint))
        cap = endpoint.max_tokens  # Cells of a sweep that differ in it share no call.
        named = Endpoint(endpoint.name, endpoint.url, params={"max_tokens": cap}, max_tokens=cap)
        return opened.setdefault(named.identity, Cached(model, named, store))

    for job in family:
        context = job.context(setup, stand_in_for)
        referee, judge = (_played(own, stand_in) for own in (context.referee, context.judge))
        await job.work(replace(context, referee=referee, judge=judge, is_dry_run=True))


def _played(referee: Referee, stand_in: _StandIn) -> Referee:
    """Neither the user's function nor the detector is run."""
    detector = referee.detector and replace(referee.detector, grade=stand_in.grade)
    return replace(referee, function=referee.function and stand_in.referee, detector=detector)
