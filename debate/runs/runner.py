"""The one batch runner: it skips what is done, stores what finishes, and can only rehearse."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import anyio

from debate.core.context import Context, together
from debate.core.setup import Setup
from debate.core.transcript import Statement, Transcript
from debate.errors import BudgetSpentError, ItemError
from debate.models.contract import Request
from debate.models.fake import FakeModel, placeholder
from debate.models.traffic import Metered, Traffic
from debate.runs.folder import RunWriter
from debate.runs.loading import load
from debate.runs.records import Item

if TYPE_CHECKING:
    import pandas as pd

_REHEARSALS = 40
_TICK = 0.2
_SENTENCE = "This sentence stands in for one that a model would write, and is about as long."

Work = Callable[[Context], Awaitable[tuple[dict[str, Any], Transcript | None]]]


@dataclass(frozen=True)
class Job:
    """An item yet to be made. Jobs with the same `method` label make the same number of calls."""

    key: str
    labels: dict[str, str | int]
    work: Work
    sample: tuple[int, ...] = ()


@dataclass
class Summary:
    """How far a command got. Calls and tokens are what it spent or, in a dry run, would spend."""

    folder: Path
    step: str
    items: int
    done: int = 0
    failed: int = 0
    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    first_error: ItemError | None = field(default=None, repr=False)

    @property
    def results(self) -> "pd.DataFrame":
        """The folder's tidy table."""
        return load(self.folder).results


class Watcher:
    """Told of a run's course. This one only notes the folder, once a call is stored in it."""

    folder: Path | None = None

    def progress(self, summary: Summary) -> None:
        """Called when the models are ready, and then several times a second."""
        self.folder = summary.folder if summary.calls else None

    def statement(self, statement: Statement) -> None:
        """Called when a statement is made, and again when it has its verdict."""

    def stop(self) -> None:
        """Called when no more calls will be made."""


async def run_jobs(
    jobs: Iterable[Job],
    setup: Setup,
    folder: RunWriter,
    summary: Summary,
    watcher: Watcher,
    max_calls: int | None,
) -> None:
    done = folder.done_keys(folder.step.name)
    summary.done = len(done)
    if summary.done == summary.items:
        return
    pending = ((position, job) for position, job in enumerate(jobs) if job.key not in done)
    traffic = Traffic(setup.concurrency, max_calls)

    def report() -> None:
        summary.calls = traffic.calls
        summary.prompt_tokens = traffic.prompt_tokens
        summary.completion_tokens = traffic.completion_tokens
        watcher.progress(summary)

    async def tick() -> None:
        while True:
            report()
            await anyio.sleep(_TICK)

    failure = None
    async with setup.open(traffic, folder) as context, anyio.create_task_group() as ticker:
        context.observer = watcher.statement
        ticker.start_soon(tick)
        try:
            # Only as many items are open as calls may fly, so memory does not grow with the batch.
            await together([lambda: _work(pending, context, folder, summary)] * setup.concurrency)
        except BudgetSpentError:
            pass
        except Exception as error:  # Raised in here, it would come out wrapped in a group.
            failure = error
        finally:
            ticker.cancel_scope.cancel()
            report()
    if failure:
        raise failure


async def _work(
    pending: Iterator[tuple[int, Job]], shared: Context, folder: RunWriter, summary: Summary
) -> None:
    for position, job in pending:
        context = shared.fresh(*job.sample)
        try:
            data, transcript = await job.work(context)
        except ItemError as error:
            item = Item(key=job.key, labels=job.labels, error=str(error))
            folder.add_items([(position, item)])
            summary.failed += 1
            summary.first_error = summary.first_error or error
        else:
            usage = transcript.usage if transcript else context.usage
            item = Item(
                key=job.key, labels=job.labels, data=data, transcript=transcript, usage=usage
            )
            folder.add_items([(position, item)])
            summary.done += 1


async def rehearse(jobs: Iterable[Job], setup: Setup, summary: Summary) -> None:
    """Add up what `jobs` would cost, by running an even sample of them on a stand-in."""
    by_method: dict[object, list[Job]] = defaultdict(list)
    for job in jobs:
        by_method[job.labels.get("method")].append(job)
    for group in by_method.values():
        spent = Traffic(setup.concurrency)
        model = Metered(FakeModel(_stand_in), spent)
        tried = group[:: -(-len(group) // _REHEARSALS)]
        for job in tried:
            await job.work(setup.context(model, model).fresh(*job.sample))
        scale = len(group) / len(tried)
        summary.calls += round(scale * spent.calls)
        summary.prompt_tokens += round(scale * spent.prompt_tokens)
        summary.completion_tokens += round(scale * spent.completion_tokens)


def _stand_in(request: Request) -> Any:
    if request.json_schema is None:
        return " ".join([_SENTENCE] * 5)
    return placeholder(request.json_schema, _SENTENCE)
