"""What a sweep asks in each cell: a survey or a benchmark. `topic_ratings.py` has the topics."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from debate import defaults
from debate.core.setup import Setup
from debate.errors import InputError
from debate.measure.bench.benchmark import Plan, find_benchmark
from debate.measure.option_values import checked_repeats
from debate.measure.survey.questionnaire import load_questionnaire
from debate.measure.survey.run_survey import stored, stored_name, survey_jobs
from debate.measure.sweep.grid import Grid
from debate.methods import Method
from debate.options import refuse_unused
from debate.options.measure_options import ItemOptions, JudgeOptions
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
    """Its own findings, which follow the sweep's, and get half of the chance of a false one."""


def check_options(grid: Grid, measure: str, *taken: str) -> None:
    refuse_unused(grid.given(ItemOptions, JudgeOptions).keys() - set(taken), measure)


def of_survey(grid: Grid, source: str) -> Measure:
    check_options(grid, "a survey", "repeats")
    asked = load_questionnaire(source)
    repeats = checked_repeats(grid.options.get("repeats", defaults.SURVEY_REPEATS))

    def jobs(material: dict[str, Any], methods: dict[str, Method], _seed: int) -> Iterable[Job]:
        return survey_jobs(stored(material), methods, repeats, [], classify=False)

    return Measure(
        name=asked.name,
        settings={"survey": stored_name(source, asked), "repeats": repeats},
        jobs=jobs,
        usual={"temperature": defaults.SURVEY_TEMPERATURE},
        material={"questionnaire": asked.model_dump(exclude_defaults=True)},
    )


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
