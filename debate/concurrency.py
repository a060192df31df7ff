"""Run several steps at once."""

from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

import anyio

from debate.errors import BudgetSpentError, ItemError, RunError

T = TypeVar("T")


async def together(steps: Iterable[Callable[[], Awaitable[T]]]) -> list[T]:
    """Run `steps` at once. One that fails cancels the others, and its own error is raised."""
    results: dict[int, T] = {}
    errors: list[Exception] = []

    async def take(index: int, step: Callable[[], Awaitable[T]]) -> None:
        try:
            results[index] = await step()
        except BudgetSpentError as error:
            # The calls in flight are paid for, so they are left to finish.
            errors.append(error)
        except Exception as error:
            errors.append(error)
            group.cancel_scope.cancel()

    steps = list(steps)
    async with anyio.create_task_group() as group:
        for index, step in enumerate(steps):
            group.start_soon(take, index, step)
    if errors:
        # What ends the whole run outranks what ends one item.
        raise min(errors, key=lambda error: isinstance(error, ItemError | BudgetSpentError))
    if len(results) < len(steps):
        raise RunError("A model's client cancelled a call. Run again to go on from here.")
    return [results[index] for index in range(len(steps))]
