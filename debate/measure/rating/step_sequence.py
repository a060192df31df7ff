"""The steps of one command, run in turn and summed up as one."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from debate.core.setup import Setup
from debate.errors import GateError
from debate.measure.rating import side_by_side
from debate.measure.rating.rating_steps import RatingStep
from debate.measure.study import Study
from debate.measure.study_runner import run_study
from debate.models import prices
from debate.runs.folder import read_run
from debate.runs.runner import Summary, Watcher
from debate.stats import gate


def run_steps(
    steps: Sequence[RatingStep],
    watcher: Watcher | None,
    running: dict[str, Any],
    after: tuple[Study, Setup] | None = None,
) -> Summary:
    """Run them in one folder, `after` the study that makes it. They share the budget and gate."""
    planned = [*([after] if after else []), *((step.study, step.setup) for step in steps)]
    metrics = [metric for study, _ in planned for metric in study.metrics]
    parts: list[Summary] = []
    for (study, setup), step in zip(planned, [None] * bool(after) + [*steps], strict=True):
        own = dict(running)
        if parts:
            own["out"] = parts[0].folder
        if own.get("max_calls"):
            own["max_calls"] = max(0, own["max_calls"] - sum(part.calls for part in parts))
        if step and after and own.get("dry_run") and parts[0].done < parts[0].items:
            jobs = step.stand_ins(parts[0].items)
            study = replace(study, jobs=lambda *_, jobs=jobs: jobs)
        try:
            parts.append(run_study(replace(study, metrics=metrics), setup, watcher, **own))
        except GateError as error:  # It may name a metric of another step.
            parts.append(error.result)
        if not own.get("dry_run") and parts[-1].done + parts[-1].failed < parts[-1].items:
            break
    whole = _joined(parts)
    if running.get("fail_if") and not running.get("dry_run"):
        with read_run(whole.folder) as folder:
            stored = [s.findings for s in folder.steps() if s.name in [p.step for p in parts]]
        rows = [row for found in stored if found for row in found.rows]
        conditions = gate.conditions(running["fail_if"], metrics)
        gate.enforce(conditions, rows, whole, unfinished=whole.items - whole.done)
    return whole


def _joined(parts: Sequence[Summary]) -> Summary:
    first, *rest = parts
    counts = ("items", "done", "failed", "calls", "prompt_tokens", "completion_tokens")
    sums: dict[str, Any] = {name: sum(getattr(part, name) for part in parts) for name in counts}
    paid = [part for part in parts if part.calls] or [first]
    sums["cost"] = prices.total(part.cost for part in paid)
    if first.most_calls is not None:
        sums["most_calls"] = sum(part.most_calls or 0 for part in parts)
        sums["most_cost"] = prices.total(part.most_cost for part in paid)
    error = next((part.first_error for part in parts if part.first_error), None)
    others = (*(part.step for part in rest), side_by_side.STEP)
    return replace(first, **sums, first_error=error, other_steps=others)
