"""What a batch would cost, from a sample of its jobs on a stand-in for the models."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import count
from typing import Any

from debate.core.setup import Setup
from debate.models.cache import Cached, MemoryStore
from debate.models.contract import Model, Request
from debate.models.endpoint import Endpoint
from debate.models.fake import FakeModel, placeholder
from debate.models.traffic import Metered, Traffic
from debate.runs.runner import Job, Summary

_REHEARSALS = 40
_SENTENCE = "Sentence {:04} stands in for one that a model would write, and is about as long."


async def rehearse(jobs: Iterable[Job], setup: Setup, summary: Summary) -> None:
    """A family is run whole, so that the calls which its jobs share count once."""
    kinds: dict[object, dict[str, list[Job]]] = defaultdict(lambda: defaultdict(list))
    for job in jobs:
        kind = None if job.family else job.labels.get("method")
        kinds[kind][job.family or job.key].append(job)
    for families in (list(named.values()) for named in kinds.values()):
        size = sum(map(len, families))
        tried = families[:: -(-size // _REHEARSALS)]
        spent = Traffic(1)
        for family in tried:
            await _run(family, setup, spent)
        scale = size / sum(map(len, tried))
        summary.calls += round(scale * spent.calls)
        summary.prompt_tokens += round(scale * spent.prompt_tokens)
        summary.completion_tokens += round(scale * spent.completion_tokens)


async def _run(family: list[Job], setup: Setup, spent: Traffic) -> None:
    numbers, store = count(), MemoryStore()

    def respond(request: Request) -> Any:
        # Equal replies would make equal calls of those that follow, which a real model's do not.
        sentence = _SENTENCE.format(next(numbers))
        schema = request.json_schema
        return placeholder(schema, sentence) if schema else " ".join([sentence] * 5)

    @cache
    def named(name: str, url: str | None) -> Model:
        return Cached(Metered(FakeModel(respond), spent), Endpoint(name, url), store)

    for job in family:
        await job.work(job.context(setup, lambda endpoint: named(endpoint.name, endpoint.url)))
