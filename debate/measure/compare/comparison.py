"""`compare`: the paired change between two runs of one measure."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Unpack

from debate.errors import InputError
from debate.measure.audit import reply_audit
from debate.measure.bench import BENCHMARKS, bench_report
from debate.measure.bench.benchmark import find_benchmark
from debate.measure.rating import transcript_ratings
from debate.measure.study import Study
from debate.measure.study_runner import record
from debate.measure.survey import run_survey, scores
from debate.measure.sweep import sweep_report as sweeping
from debate.measure.sweep.cell_items import cell_items
from debate.measure.sweep.observations import gather
from debate.measure.sweep.quantities import followed
from debate.options import checked, strict
from debate.options.measure_options import CompareOptions
from debate.resources import user_path
from debate.runs.folder import RunReader, read_run
from debate.runs.runner import Summary
from debate.runs.stored_records import Findings, Row, Step
from debate.stats import wording
from debate.stats.correction import corrected
from debate.stats.metrics import COSTS, OVERALL, RATES, Observed

# Where these differ, a change may come from the measuring and not from what was measured.
_YARDSTICK = ("judge_model", "items", "yes_words", "no_words", "answer_field")


@dataclass(frozen=True)
class _Run:
    path: Path
    step: Step
    measure: str
    observed: list[Observed]
    unfinished: int


@strict
def compare(before: str | Path, after: str | Path, /, **options: Unpack[CompareOptions]) -> Summary:
    """Give the change from one run to another, on the items that both asked, in a new folder."""
    chosen = checked(CompareOptions, options)
    old, new = _read(user_path(before)), _read(user_path(after))
    if old.measure != new.measure:
        raise InputError(
            f"{old.path} is a run of {old.measure}, and {new.path} of {new.measure}. Compare two "
            "runs of one measure."
        )
    if not (pairs := list(_paired(old.observed, new.observed))):
        raise InputError(
            f"{old.path} and {new.path} have no method and item in common. Run both with the same "
            "--methods, prompts and --seed."
        )
    study = Study(
        name="compare",
        label="compare",
        settings={"before": str(old.path), "after": str(new.path)},
        jobs=lambda *_: (),
        tabulate=lambda *_: _findings(old, new, pairs),
        metrics=[seen.metric.of_changes for seen in new.observed],
    )
    unfinished = old.unfinished + new.unfinished
    return record(study, [], out=chosen.out, fail_if=chosen.fail_if, unfinished=unfinished)


def _read(path: Path) -> _Run:
    """A run's own measure or, for debates, their latest ratings."""
    with read_run(path) as folder:
        steps = folder.steps()
        for step in [*steps[:1], *reversed(steps[1:])]:
            if (done := len(folder.done_keys(step.name))) and (found := _observe(folder, step)):
                return _Run(path, step, *found, step.size - done)
    raise InputError(
        f"{path} holds nothing to compare. Give a run of bench, survey or sweep, or debates that "
        "`rate` has rated."
    )


def _observe(folder: RunReader, step: Step) -> tuple[str, list[Observed]] | None:
    """The name of the step's measure, and its observations."""
    items, settings = folder.items(step.name), step.settings
    if step.name == run_survey.STEP:
        asked = run_survey.stored(step.material)
        seen = scores.observe(scores.answer_frame(items, asked), asked, in_detail=False)
        return f"the survey {settings['questionnaire']}", list(seen)
    if step.name.startswith("rate:"):
        return "ratings", list(transcript_ratings.observe(folder, step))
    if step.name == reply_audit.STEP:
        return "an audit of replies", list(reply_audit.observe(items, settings))
    if step.name == "sweep":
        measure = followed(settings, step.material)
        return f"a sweep of {settings.get('benchmark') or settings.get('survey') or 'topics'}", [
            replace(seen, method=setting.name, columns={})
            for setting in gather(measure, cell_items(folder, step))
            for seen in sweeping.observe(measure, setting, None)
        ]
    for name in BENCHMARKS:
        benchmark = find_benchmark(name)
        for option, form in [("", benchmark), *benchmark.forms.items()]:
            if step.name in (form.step, form.recorded and form.recorded[0]):
                seen = bench_report.observe(form, bench_report.item_frame(items), settings)
                return f"the benchmark {name}" + f" --{option}" * bool(option), list(seen)
    return None


def _paired(old: list[Observed], new: list[Observed]) -> Iterator[tuple[Observed, Observed]]:
    """By method, unless each run has just one. Both are cut to the items that both asked."""
    by_method = any(len({seen.method for seen in run}) > 1 for run in (old, new))

    def key(seen: Observed) -> Hashable:
        return seen.method * by_method, seen.group, seen.place

    earlier = {key(seen): seen for seen in old}
    for after in new:
        if not (before := earlier.get(key(after))):
            continue
        first, second = before.values.index, after.values.index
        if first.isin(second).any():
            yield (
                replace(before, values=before.values[first.isin(second)]),
                replace(after, values=after.values[second.isin(first)]),
            )


def _findings(old: _Run, new: _Run, pairs: list[tuple[Observed, Observed]]) -> Findings:
    rows, totals, told = [], set(), []
    for before, after in pairs:
        levels = {"before": before.row().value, "after": after.row().value}
        rows.append(row := after.row(before.values, str(old.path)).model_copy(update=levels))
        is_aside = after.metric.name in {m.name for m in (*RATES.values(), *COSTS.values())}
        if _is_total(row) and not is_aside and after.metric.better:
            totals.add(after.metric.name)
    rows = corrected(
        rows, lambda row: "total" if _is_total(row) and row.metric in totals else "part"
    )
    for row, (_, after) in zip(rows, pairs, strict=True):
        if wording.is_clear(row) or (_is_total(row) and row.metric in totals):
            told.append((row, after, _is_total(row)))
    # What cannot be told comes first, and then the largest changes.
    told.sort(key=lambda t: (not wording.lacks_much(t[0]), not t[2], -_size(t[0], t[1])))
    sentences = [_sentence(row, after) for row, after, _ in told]
    sentences.append(f"Each change is from {old.path} to {new.path}, on the items that both asked.")
    if differing := [k for k in _YARDSTICK if old.step.settings.get(k) != new.step.settings.get(k)]:
        sentences.append(f"The runs differ in {' and '.join(differing)}, which may cause a change.")
    gaps = [
        f"{r.path} is not finished: {r.unfinished:,} items lack."
        for r in (old, new)
        if r.unfinished
    ]
    figures = [
        wording.figure(
            metric.of_changes,
            wording.points(wording.pick(rows, metric=metric.name)),
            "The paired change, with its 95% interval.",
        )
        for metric in dict.fromkeys(after.metric for _, after, _ in told)
    ]
    title = f"Two runs of {new.measure}"
    return Findings(title=title, sentences=gaps + sentences, rows=rows, figures=figures)


def _is_total(row: Row) -> bool:
    return getattr(row, "level", None) not in ("category", "dimension")


def _size(row: Row, seen: Observed) -> float:
    return abs(row.value or 0) / seen.metric.of_changes.bounds[1]


def _sentence(row: Row, seen: Observed) -> str:
    where = "".join(f" as {who}" for who in [seen.columns.get("respondent")] if who)
    where += "" if row.group == OVERALL else f", for {row.group}"
    said = wording.change(f"Under {row.method}{where}", seen.metric.what, row)
    ends = [getattr(row, end) for end in ("before", "after")]
    return said if None in ends else f"{said} It was {ends[0]:.2f}, and is {ends[1]:.2f}."
