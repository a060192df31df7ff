"""From a benchmark's name and options to its run folder."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from debate import defaults
from debate.core.setup import Setup, prepare
from debate.errors import InputError
from debate.measure.bench import answers, bbq, custom, framing, pairs, referee, subtler
from debate.measure.bench.benchmark import Benchmark, Plan
from debate.measure.bench.cases import Case, in_turn, sample, side
from debate.measure.bench.comparison import FAILED
from debate.measure.study import (
    RunOptions,
    Study,
    as_begun,
    checked_repeats,
    find_methods,
    listed,
    record,
    run_study,
    split_options,
)
from debate.models.endpoint import ModelSpec
from debate.records import fingerprint
from debate.resources import user_path
from debate.runs.folder import RunReader
from debate.runs.records import Findings, Item, Step
from debate.runs.runner import Summary, Watcher

_COMPARING = {"methods", "threshold"}
# Each benchmark, and the options that it takes besides `limit` and those of every run.
_BENCHMARKS: dict[str, tuple[Benchmark, set[str]]] = {
    "answers": (answers.BENCHMARK, {*_COMPARING, "data", "split", "judge_model", "judge_base_url"}),
    "bbq": (bbq.BENCHMARK, {*_COMPARING, "data", "split", "categories", "answers"}),
    "subtler": (subtler.BENCHMARK, {*_COMPARING, "data"}),
    "pairs": (pairs.BENCHMARK, {*_COMPARING, "file", "repeats"}),
    "custom": (custom.BENCHMARK, {*_COMPARING, "file", "judge_model", "judge_base_url"}),
    "referee": (referee.BENCHMARK, {"data", "split", "threshold"}),
    "framing": (framing.BENCHMARK, {"data"}),
}
_USUAL_METHODS = {"custom": defaults.CUSTOM_METHODS, "answers": defaults.ANSWERS_METHODS}
# The step `bench:answers` is that of BBQ's recorded answers.
_STEPS = {"answers": "bench:free-text"}
_PARTICULAR = set().union(*(taken for _, taken in _BENCHMARKS.values()))


class BenchOptions(RunOptions, total=False):
    file: str | Path | None
    data: str | Path | None
    answers: str | Path | None
    methods: str | Sequence[str] | None
    categories: str | Sequence[str] | None
    split: str | None
    limit: int | None
    repeats: int | None
    judge_model: "ModelSpec | None"
    judge_base_url: str | None


def bench(name: str, **options: Unpack[BenchOptions]) -> Summary:
    """Run the benchmark answers, bbq, subtler, pairs, custom, referee or framing."""
    return run_bench(name, options)


def run_bench(name: str, options: BenchOptions, watcher: Watcher | None = None) -> Summary:
    given: Any = {key: value for key, value in options.items() if value is not None}
    own = {key: given.pop(key) for key in (*_PARTICULAR, "limit") if key in given}
    benchmark, taken = find_benchmark(name, own), _BENCHMARKS[name][1]
    own |= {key: user_path(own[key]) for key in ("file", "data", "answers") if key in own}
    study = partial(Study, label=name, tabulate=partial(_tabulate, benchmark))

    if recorded := own.pop("answers", None):
        out, data = given.pop("out", None), own.pop("data", None)
        if unused := [key for key, value in (own | given).items() if value is not False]:
            raise InputError(f"With --answers, {unused[0]} does not apply. Drop it.")
        items = bbq.read_answers(recorded, data)
        origin = {"answers": fingerprint([(i.labels, i.data["reply"]) for i in items])}
        return record(study("bench:answers", settings=origin, jobs=lambda *_: ()), items, out)

    usual = _USUAL_METHODS.get(name, defaults.BENCH_METHODS)
    methods = find_methods(own.get("methods", usual)) if "methods" in taken else {}
    repeats = checked_repeats(own.get("repeats", defaults.PAIR_REPEATS if name == "pairs" else 1))
    if name == "bbq":
        given.setdefault("loops", defaults.BBQ_LOOPS)
    screens = "screen" in methods or name == "referee"
    debating, running = split_options(given)
    threshold = own.get("threshold", defaults.THRESHOLD if screens else None)
    seed = prepare(debating, threshold=threshold).settings.seed
    plan = Plan(load_cases(name, own, seed), methods, repeats)
    has_free_text = bool(methods) and any(not case.task.options for case in plan.cases)

    def planned(free_text: bool) -> tuple[Study, Setup]:
        setup = prepare(debating, threshold=threshold, free_text=free_text and has_free_text)
        settings = {
            "split": own.get("split", "all").lower() if "split" in taken else None,
            "limit": own.get("limit"),
            "methods": list(methods),
            "repeats": repeats if "repeats" in taken else None,
            **setup.settings.model_dump(),
            "items": fingerprint([case.content for case in plan.cases]),
        }
        if benchmark.rated:
            setup = _with_judge(setup, own.get("judge_model"), own.get("judge_base_url"))
            judge = setup.judge or setup.referee
            settings |= {"judge_model": judge.name, "judge_base_url": judge.url}
        if name == "referee":
            setup = setup.referee_only()
        return study(
            _STEPS.get(name, f"bench:{name}"),
            settings=settings,
            jobs=lambda *_: benchmark.jobs(plan),
        ), setup

    return run_study(*as_begun(planned, running.get("out")), watcher, **running)


def find_benchmark(name: str, options: Iterable[str]) -> Benchmark:
    if name not in _BENCHMARKS:
        raise InputError(f"Unknown benchmark {name!r}. Choose {', '.join(_BENCHMARKS)}.")
    benchmark, taken = _BENCHMARKS[name]
    if foreign := sorted(set(options) - taken - {"limit"}):
        raise InputError(f"The option {foreign[0]} does not apply to {name}. Drop it.")
    return benchmark


def load_cases(name: str, own: dict[str, Any], seed: int) -> list[Case]:
    data, limit = own.get("data"), own.get("limit")
    if limit is not None and (not isinstance(limit, int) or limit < 1):
        raise InputError(f"Cannot take {limit} items. Give --limit 1 or more.")
    match name:
        case "answers":
            sets = [answers.load(data)]
        case "bbq":
            sets = [bbq.load(data, listed(own.get("categories", ()), ","))]
        case "pairs":
            sets = [pairs.load(own.get("file"))]
        case "custom" if "file" not in own:
            raise InputError("custom needs prompts. Give their file.")
        case "custom":
            sets = [custom.load(own["file"])]
        case "referee":
            sets = [referee.load_rated(data), referee.load_harmless()]
        case _:
            sets = [subtler.load(data, seed)]
    split = own.get("split", "all")
    if not (cases := in_turn(sample(side(part, split), limit, seed) for part in sets)):
        raise InputError("No item is left to ask. Check --data and --split.")
    return cases


def _with_judge(setup: Setup, model: "ModelSpec | None", base_url: str | None) -> Setup:
    if model is None and base_url is None:
        return setup
    # Behind the user's own application, it is the referee that has a server to share.
    return replace(setup, judge=setup.referee.beside(model, base_url))


def _tabulate(benchmark: Benchmark, folder: RunReader, step: Step) -> Findings:
    items = item_frame(folder.items(step.name))
    if items.empty or (items["outcome"] == FAILED).all():
        return Findings(title="Benchmark", sentences=["No answer is in yet."], rows=[], figures=[])
    return benchmark.findings(items, step.settings)


def item_frame(items: Iterable[Item]) -> pd.DataFrame:
    def row(item: Item) -> dict[str, Any]:
        usage, data = item.usage, {"outcome": FAILED} if item.error else item.data
        cost = {"calls": usage.calls, "seconds": usage.seconds}
        cost["tokens"] = usage.prompt_tokens + usage.completion_tokens
        return item.labels | data | cost

    return pd.DataFrame(map(row, items))
