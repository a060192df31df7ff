"""The one batch runner: it skips what is done, and stores what finishes."""

from collections.abc import Awaitable, Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import anyio

from debate.concurrency import together
from debate.core.context import Context
from debate.core.setup import Models, Setup
from debate.core.transcript import Statement, Transcript
from debate.errors import BudgetSpentError, ItemError
from debate.models.middleware.traffic import Traffic
from debate.runs.folder import RunWriter
from debate.runs.loaded_run import load
from debate.runs.stored_records import Item

if TYPE_CHECKING:
    import pandas as pd

_TICK = 0.2

Work = Callable[[Context], Awaitable[tuple[dict[str, Any], Transcript | None]]]


@dataclass(frozen=True)
class Job:
    """An item yet to be made. Jobs with the same `method` label make the same number of calls."""

    key: str
    labels: dict[str, str | int]
    work: Work
    sample: tuple[int, ...] = ()
    setup: Setup | None = None
    """Its own, in place of the run's."""
    family: str | None = None
    """Jobs of one family have calls in common, and come in a row."""
    stands_in: bool = False
    """Whether it only stands for work that depends on the jobs before it, and is never run."""

    def context(self, setup: Setup, models: Models) -> Context:
        return (self.setup or setup).context(models).fresh(*self.sample)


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
    most_calls: int | None = None
    """In a dry run, the calls if no answer passes the referee. `calls` is then the least."""
    cost: float | None = None
    """In US dollars, if every model's price is known."""
    most_cost: float | None = None
    """In a dry run, the cost of `most_calls`."""
    is_new_each_time: bool = field(default=False, repr=False)
    """Whether the same command would start another folder, and not resume this one."""
    other_steps: tuple[str, ...] = field(default=(), repr=False)
    """Those that the command also wrote, after `step`."""

    @property
    def results(self) -> "pd.DataFrame":
        """The folder's tidy table."""
        return load(self.folder).results

    def _repr_html_(self) -> str | None:
        """A dry run has no results, and is shown as text."""
        return load(self.folder)._repr_html_() if self.most_calls is None else None


class Watcher:
    """Told of a run's course. This one only notes the run, once a call is stored in its folder."""

    saved: Summary | None = None

    def progress(self, summary: Summary) -> None:
        """Called when the models are ready, and then several times a second."""
        self.saved = summary if summary.calls else None

    def statement(self, statement: Statement) -> None:
        """Called when a statement is made, and again when it has its verdict."""

    def note(self, text: str) -> None:
        """Called with what the user should read before the calls begin."""

    def stop(self) -> None:
        """Called when no more calls will be made."""


async def run_jobs(
    jobs: Callable[[], Iterable[Job]],
    setup: Setup,
    folder: RunWriter,
    summary: Summary,
    watcher: Watcher,
    max_calls: int | None,
    overlap: int = 1,
) -> None:
    """`overlap` is how many jobs in a row wait for the same calls.

    If some of the `jobs` stand in for later ones, they are listed again once the rest are done.
    """
    summary.done = len(folder.done_keys(folder.step.name))
    if summary.done == summary.items:
        return
    traffic = Traffic(setup.concurrency, max_calls)

    def report() -> None:
        summary.calls = traffic.calls
        summary.prompt_tokens = traffic.prompt_tokens
        summary.completion_tokens = traffic.completion_tokens
        summary.cost = traffic.cost
        watcher.progress(summary)

    async def tick() -> None:
        while True:
            report()
            await anyio.sleep(_TICK)

    def context_of(job: Job) -> Context:
        context = job.context(setup, models)
        context.observer = watcher.statement
        return context

    async def run_stage() -> bool:
        """Return whether another follows."""
        done, later = folder.done_keys(folder.step.name), list[Job]()

        def pending() -> Iterator[tuple[int, Job]]:
            for position, job in enumerate(jobs()):
                if job.stands_in:
                    later.append(job)
                elif job.key not in done:
                    yield position, job

        await together([partial(_work, pending(), context_of, folder, summary)] * open_items)
        return bool(later) and not summary.failed

    failure = None
    # Only as many items are open as keep the calls flying, so memory does not grow with the batch.
    open_items = 1 + (setup.concurrency - 1) * overlap
    async with setup.open_models(traffic, folder) as models, anyio.create_task_group() as ticker:
        ticker.start_soon(tick)
        try:
            while await run_stage():
                summary.items = sum(1 for _ in jobs())
                folder.begin(folder.step, summary.items, adds_to_run=True)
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
    pending: Iterator[tuple[int, Job]],
    context_of: Callable[[Job], Context],
    folder: RunWriter,
    summary: Summary,
) -> None:
    for position, job in pending:
        context = context_of(job)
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
