"""Dask as a back end: a task is one call. Runner, cache, retries and limit stay in the client."""

import asyncio
import logging
from collections.abc import AsyncIterator, Iterable, Mapping
from concurrent.futures import CancelledError
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import anyio

from debate import extras
from debate.blocking import wait_for
from debate.errors import DebateError, InputError, RunError, TransientError
from debate.models.backends.registry import connect
from debate.models.contract import Model, Reply, Request
from debate.models.endpoint import Connect, Endpoint, resolve
from debate.models.faults import safe_line
from debate.models.middleware.traffic import within
from debate.records import digest

MAX_WORKERS = 256
_SECONDS_TO_CONNECT = 10
_SECONDS_BETWEEN_CHECKS = 5
# Dask's own monitoring would take a seventh of two cores from the engines.
_QUIET = {"distributed.worker.profile.enabled": False, "distributed.admin.tick.interval": "1s"}
_LEAVE_CTRL_C_TO_THE_CLIENT = "import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)"
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Cluster:
    """A running scheduler's address, or else how many workers to start on this machine."""

    scheduler: str | None
    workers: int | None

    @asynccontextmanager
    async def open(self, concurrency: int) -> AsyncIterator[Connect]:
        import dask
        from distributed import Client

        stack, chatter = AsyncExitStack(), logging.getLogger("distributed.client")
        # It logs tracebacks for what we report in one line.
        stack.callback(chatter.setLevel, chatter.level)
        chatter.setLevel(logging.CRITICAL)
        try:
            if not self.scheduler:
                stack.enter_context(dask.config.set(_QUIET))
            where = self.scheduler or await stack.enter_async_context(self._local(concurrency))
            try:
                client = Client(
                    where, asynchronous=True, set_as_default=False, timeout=_SECONDS_TO_CONNECT
                )
                await stack.enter_async_context(client)
            except (OSError, ValueError, TypeError) as error:
                raise RunError(
                    f"Cannot connect to the Dask scheduler at {self.scheduler} "
                    f"({safe_line(error)}). Start it, or check --scheduler."
                ) from None
            if not await _has_workers(client):
                _log.warning("The scheduler has no workers yet. Waiting for one.")
            yield partial(_connect, client)
        finally:
            with anyio.CancelScope(shield=True):  # After Ctrl-C, the workers must still stop.
                await stack.aclose()

    def _local(self, concurrency: int) -> Any:
        from dask.system import CPU_COUNT
        from distributed import LocalCluster

        workers = self.workers or 1
        return LocalCluster(
            n_workers=workers,
            threads_per_worker=-(-concurrency // workers),
            host="127.0.0.1",
            dashboard_address=None,
            # Even with no dashboard, the scheduler would take the port of the user's own.
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            # With no certificates, any user of the machine could run code on the workers.
            security=True,
            memory_limit=0,
            # Engines that compete for a core are about ten times slower.
            env={"FAIRDEBATE_THREADS": str(max(1, CPU_COUNT // workers))},
            preload=[_LEAVE_CTRL_C_TO_THE_CLIENT],
            silence_logs=logging.CRITICAL,
            asynchronous=True,
        )


def choose_cluster(
    scheduler: str | None, workers: int | None, endpoints: Iterable[Endpoint]
) -> Cluster | None:
    """Check the options, without connecting."""
    if scheduler is None and workers is None:
        return None
    if scheduler is not None and workers is not None:
        raise InputError("Give --scheduler for a running cluster or --workers, and not both.")
    if workers is None and not (isinstance(scheduler, str) and ":" in scheduler):
        raise InputError("The scheduler's address is not valid. Write it like tcp://host:8786.")
    if scheduler is None and not (isinstance(workers, int) and 1 <= workers <= MAX_WORKERS):
        raise InputError(f"Cannot start {workers} workers. Give from 1 to {MAX_WORKERS}.")
    for endpoint in endpoints:
        if scheduler and endpoint.headers:
            raise InputError(
                "The scheduler would see --header, which may hold a key. Use --workers."
            )
        if endpoint.provider == "object":
            # Pickled, it would take its key to the scheduler.
            raise InputError(
                f"Workers load a model by its name, and {endpoint.name} has none. Give one, such "
                "as openai:NAME or python:MODULE:OBJECT."
            )
    extras.require("cluster", "distributed", "cryptography")
    return Cluster(scheduler, workers)


@asynccontextmanager
async def _connect(client: Any, endpoint: Endpoint, timeout: float) -> AsyncIterator[Model]:
    yield _Remote(client, endpoint, timeout)


async def _has_workers(client: Any) -> bool:
    return bool(await client.nthreads())


async def _awaited(future: Any) -> Reply | DebateError:
    outcome: Reply | DebateError = await future
    return outcome


class _Remote:
    def __init__(self, client: Any, endpoint: Endpoint, timeout: float) -> None:
        self._client = client
        self._model = (
            endpoint.name,
            endpoint.url,
            timeout,
            endpoint.params,
            endpoint.headers,
            endpoint.has_key,
        )
        self._patience = timeout

    async def complete(self, request: Request) -> Reply:
        from distributed import KilledWorker

        try:
            outcome = await self._result(request)
        except DebateError:
            raise
        except KilledWorker:
            raise TransientError("Several workers died on this call. Check their memory.") from None
        except (Exception, CancelledError) as error:
            raise RunError(
                f"The Dask cluster failed ({type(error).__name__}: {safe_line(error)}). Check "
                "that the scheduler runs, and that every worker has this release of fairdebate."
            ) from None
        if isinstance(outcome, DebateError):
            raise outcome
        return outcome

    async def _result(self, request: Request) -> Reply | DebateError:
        # Dask would take a second attempt at a call for the first, and return its failure.
        future = self._client.submit(call_on_worker, *self._model, request, pure=False)
        # Dask fetches several results in one request. Cancelling one wait would cancel them all.
        fetching = asyncio.ensure_future(_awaited(future))
        fetching.add_done_callback(lambda task: task.cancelled() or task.exception())
        staffed = anyio.current_time()
        try:
            while True:
                with anyio.move_on_after(min(_SECONDS_BETWEEN_CHECKS, self._patience)):
                    return await asyncio.shield(fetching)
                if await _has_workers(self._client):
                    staffed = anyio.current_time()
                elif anyio.current_time() - staffed >= self._patience:
                    raise RunError(
                        f"The Dask scheduler has had no workers for {self._patience:g} seconds. "
                        "Start some with `dask worker`, and run again."
                    )
        finally:
            future.release()


# A worker's models, each with the seconds that a call may take.
# They stay open, and end with its process.
_models: dict[str, tuple[Model, float | None]] = {}
_held = AsyncExitStack()
_opening = anyio.Lock()


def call_on_worker(
    name: str,
    url: str | None,
    timeout: float,
    params: Mapping[str, Any],
    headers: Mapping[str, str],
    has_key: bool,
    request: Request,
) -> Reply | DebateError:
    """An error is returned, because Dask logs a raised one with the task's arguments."""

    async def call() -> Reply:
        async with _opening:
            if (key := digest(name, url, timeout, params, headers, has_key)) not in _models:
                endpoint = replace(
                    resolve(name, url), params=params, headers=headers, has_key=has_key
                )
                opened = await _held.enter_async_context(connect(endpoint, timeout))
                _models[key] = opened, endpoint.time_allowed(timeout)
        model, seconds = _models[key]
        return await within(seconds, name, partial(model.complete, request))

    try:
        return wait_for(call)
    except DebateError as error:
        return error
