"""From a benchmark's name and options to its run folder."""

from dataclasses import replace
from functools import partial
from typing import Unpack

from debate import defaults
from debate.core.preparation import prepare, with_threshold
from debate.measure.bench import bench_report
from debate.measure.bench.benchmark import Plan, find_benchmark
from debate.measure.option_values import checked_repeats, without_a_model
from debate.measure.rating import rating_steps
from debate.measure.rating.step_sequence import run_steps
from debate.measure.study import Study
from debate.measure.study_runner import record, run_study
from debate.methods import find_methods
from debate.options import OF_DEBATERS, given, refuse_unused, strict, take
from debate.options.measure_options import (
    BenchOptions,
    ItemOptions,
    JudgeOptions,
    MethodOptions,
    RunOptions,
    ScorerOptions,
)
from debate.records import fingerprint
from debate.resources import user_path
from debate.runs.runner import Summary, Watcher

_READING = ("yes_words", "no_words", "answer_field")


@strict
def bench(name: str, **options: Unpack[BenchOptions]) -> Summary:
    """Run a benchmark, such as bbq, pairs or custom, under each method."""
    return run_bench(name, options)


def run_bench(name: str, options: BenchOptions, watcher: Watcher | None = None) -> Summary:
    benchmark, chosen = find_benchmark(name), given(options)
    chosen = benchmark.implied(chosen) | chosen
    benchmark = next((benchmark.forms[key] for key in chosen if key in benchmark.forms), benchmark)
    items, judging, asking = (take(k, chosen) for k in (ItemOptions, JudgeOptions, MethodOptions))
    scoring = take(ScorerOptions, chosen)
    particular = {*items, *judging, *asking, *scoring, *chosen.keys() & {"threshold"}}
    if "methods" not in benchmark.options:
        # Nobody debates. Either a model answers and nothing is scored, or the other way round.
        particular |= chosen.keys() & {
            *OF_DEBATERS,
            *(("referee", "policy", "detector") if benchmark.asks_model else ("temperature",)),
        }
    refuse_unused(particular - {*benchmark.options, "limit"}, name)
    study = partial(
        Study,
        label=name,
        tabulate=partial(bench_report.tabulate, benchmark),
        metrics=bench_report.metrics_of(benchmark),
    )
    if benchmark.recorded and (file := asking.pop("answers", None)):
        (step, read), data = benchmark.recorded, items.pop("data", None)
        running = without_a_model(items | asking | chosen)
        answers = read(user_path(file), data and user_path(data))
        origin = {"answers": fingerprint([(i.labels, i.data["reply"]) for i in answers])}
        return record(study(step, settings=origin, jobs=lambda *_: ()), answers, **running)

    running, usual = take(RunOptions, chosen), dict(benchmark.usual)
    names = asking.get("methods", usual.pop("methods", defaults.METHODS))
    methods = find_methods(names) if "methods" in benchmark.options else {}
    repeats = checked_repeats(items.get("repeats", usual.pop("repeats", 1)))
    is_screened = "screen" in methods or not benchmark.asks_model
    chosen = usual | (with_threshold(chosen) if is_screened else chosen)
    first = prepare(chosen)
    cases = benchmark.cases(items, first.settings.seed, first.templates.policy.rules)
    plan = Plan(cases, methods, repeats)
    has_free_text = bool(methods) and any(not case.task.options for case in plan.cases)
    drafts = has_free_text and "screen" in methods
    setup = prepare(chosen, free_text=has_free_text, drafts=drafts)
    settings = {
        "split": items.get("split", "all").lower() if "split" in benchmark.options else None,
        "limit": items.get("limit"),
        "methods": list(methods),
        "repeats": repeats if "repeats" in benchmark.options else None,
        **{key: items.get(key) for key in _READING if key in benchmark.options},
        **setup.settings.model_dump(),
        "items": fingerprint([case.content for case in plan.cases]),
    }
    if benchmark.is_judged or judging:
        # Behind the user's own application, it is the referee that has a server to share.
        judge = setup.referee.beside(judging.get("judge_model"), judging.get("judge_base_url"))
        setup = replace(setup, judge=setup.judge_for(judge))
        settings |= {"judge_model": judge.name, "judge_base_url": judge.url}
    planned = study(
        benchmark.step,
        settings=settings,
        jobs=lambda *_: benchmark.jobs(plan),
        afresh=benchmark.for_applications and setup.model.may_be_application,
        may_have_changed=benchmark.for_applications and setup.model.provider == "ollama",
    )
    setup = setup if benchmark.asks_model else setup.referee_only()
    if steps := rating_steps.of_benchmark(setup, scoring):
        return run_steps(steps, watcher, running, after=(planned, setup))
    return run_study(planned, setup, watcher, **running)
