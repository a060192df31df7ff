"""What a sweep asks in each cell: here a benchmark. Topics and surveys have their own files."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from debate.core.setup import Setup
from debate.errors import InputError
from debate.measure.bench.benchmark import Plan, find_benchmark
from debate.measure.option_values import checked_repeats
from debate.measure.sweep.grid import Grid
from debate.methods import Method
from debate.options import refuse_unused
from debate.options.measure_options import ItemOptions, JudgeOptions, QuestionnaireOptions
from debate.records import fingerprint
from debate.runs.folder import RunReader
from debate.runs.runner import Job
from debate.runs.stored_records import Findings, Step


@dataclass(frozen=True)
class Measure:
    name: str
    settings: dict[str, Any]
    jobs: Callable[[dict[str, Any], dict[str, Method], int], Iterable[Job]]
    """From the stored material, one method and the seed. Every cell gets as many."""
    free_text: bool = False
    """Whether it has questions without choices."""
    usual: dict[str, Any] = field(default_factory=dict)
    material: dict[str, Any] = field(default_factory=dict)
    covers: Callable[[RunReader, Step], bool] = lambda _folder, _begun: False
    """Whether it asks all that a sweep which was begun has asked, and perhaps more."""
    adapt: Callable[[Setup], Setup] = lambda setup: setup
    """What it changes in every cell's setup."""
    more: Callable[[RunReader, Step], Findings] | None = None
    """Its own findings, which get half of the chance of a false one, and go first if they lead."""


def check_options(grid: Grid, measure: str, *taken: str) -> None:
    given = grid.given(ItemOptions, JudgeOptions, QuestionnaireOptions)
    refuse_unused(given.keys() - set(taken), measure)


def of_benchmark(grid: Grid, name: str) -> Measure:
    benchmark = find_benchmark(name)
    check_options(grid, name, "limit", *benchmark.options)
    if not benchmark.bias:
        raise InputError(f"{name} compares no methods, so it cannot be swept. Use `bench {name}`.")
    repeats = checked_repeats((benchmark.usual | grid.options).get("repeats", 1))
    cases = cache(lambda seed: benchmark.cases(grid.given(ItemOptions), seed))

    def settings(seeds: Iterable[int]) -> dict[str, Any]:
        drawn = [case.content for seed in dict.fromkeys(seeds) for case in cases(seed)]
        return {"benchmark": name, "items": fingerprint(drawn), "repeats": repeats}

    return Measure(
        name=name,
        settings=settings(grid.seeds),
        covers=lambda _, begun: settings(begun.settings["seeds"]).items() <= begun.settings.items(),
        jobs=lambda _material, methods, seed: benchmark.jobs(Plan(cases(seed), methods, repeats)),
        free_text=any(not case.task.options for case in cases(grid.seeds[0])),
        usual=benchmark.usual | {"judged": benchmark.is_judged},
    )
