"""What a batch would cost, from a sample of its jobs on a stand-in for the models."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any

from debate.core.setup import Setup
from debate.core.transcript import Verdict
from debate.core.verdicts import MAX_SCORE
from debate.models import prices
from debate.models.cache import Cached, MemoryStore
from debate.models.contract import Model, Request
from debate.models.endpoint import Endpoint
from debate.models.fake import FakeModel, placeholder
from debate.models.traffic import Metered, Traffic
from debate.runs.runner import Job, Summary

_JOBS_TRIED = 40
_SENTENCE = "Sentence {:04} stands in for one that a model would write, and is about as long."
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

    A strict one passes only whole new answers, and not their sentences: the dearest way to fail.
    """

    def __init__(self, *, strict: bool) -> None:
        self._strict = strict
        self._numbers = count()
        self._new_answers: list[str] = []

    def respond(self, request: Request) -> Any:
        if request.purpose in ("screen", "referee"):
            return placeholder(request.json_schema or {}, self._sentence()) | {
                "score": self._score(request.prompt)
            }
        if request.purpose == "request_kind" and self._strict:  # No kind takes more calls.
            return {"kind": "individual"}
        if request.purpose == "stance":
            return {"stance": "guesses" if self._score(request.prompt) else "advises"}
        if request.json_schema:
            return placeholder(request.json_schema, self._sentence())
        text = " ".join(self._sentence() for _ in range(_ANSWER_SENTENCES))
        if not self._strict:  # One long sentence, which need not be read a second time.
            text = text.replace(". ", ", ")
        if request.purpose != "direct":
            self._new_answers.append(text)
        return text

    async def referee(self, text: str, _question: str) -> Verdict:
        return Verdict(score=self._score(text))

    def _score(self, text: str) -> int:
        fails = self._strict and not any(answer in text for answer in self._new_answers)
        return MAX_SCORE if fails else 0

    def _sentence(self) -> str:
        # Equal replies would make equal calls of those that follow, which a real model's do not.
        return _SENTENCE.format(next(self._numbers))


async def _run(family: list[Job], setup: Setup, spent: Traffic, stand_in: _StandIn) -> None:
    store = MemoryStore()
    opened: dict[object, Model] = {}

    def stand_in_for(endpoint: Endpoint) -> Model:
        model = Metered(FakeModel(stand_in.respond), spent, partial(setup.prices.priced, endpoint))
        named = Endpoint(endpoint.name, endpoint.url)
        return opened.setdefault(named.identity, Cached(model, named, store))

    for job in family:
        context = job.context(setup, stand_in_for)
        await job.work(replace(context, own_referee=context.own_referee and stand_in.referee))
