"""The course of every command that writes a run folder: run, tabulate, export, report."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

from debate.blocking import wait_for
from debate.core.persona import Panel
from debate.core.setup import Setup
from debate.errors import InputError, ItemError
from debate.measure import known_models, resumption
from debate.measure.study import Study
from debate.models.cluster import choose_cluster
from debate.options import Texts
from debate.report.page import write_page
from debate.runs import archive
from debate.runs.dry_run import estimate_cost
from debate.runs.exports import write_exports
from debate.runs.folder import (
    RunReader,
    RunWriter,
    holds_run,
    read_run,
    remove_if_empty,
    write_run,
)
from debate.runs.runner import Job, Summary, Watcher, run_jobs
from debate.runs.stored_records import Findings, Item, Step


def run_study(
    study: Study,
    setup: Setup,
    watcher: Watcher | None = None,
    *,
    out: str | Path | None = None,
    max_calls: int | None = None,
    dry_run: bool = False,
    scheduler: str | None = None,
    workers: int | None = None,
    fail_if: Texts = None,
) -> Summary:
    """Run the jobs that are not yet done, then tabulate, export and write the report.

    Under a gate, a run that has ended is set aside and asked again: no name or address shows
    that an application is still the same.
    """
    if max_calls is not None and max_calls < 0:
        raise InputError("--max-calls cannot be negative. Give 0 or more.")
    check = _gate(study, fail_if)
    if fail_if and setup.model.may_be_application:
        study = replace(study, afresh=True)
    setup = replace(setup, own=setup.own.among(setup.endpoints))  # A judge, or a sweep's models.
    setup = replace(setup, cluster=choose_cluster(scheduler, workers, setup.endpoints))
    watcher = watcher or Watcher()
    material = setup.material | ({"own_code": code} if (code := study.own_code) else {})
    step = Step(name=study.name, settings=study.settings, material=study.material | material)
    path = study.folder(out)
    is_outdated = partial(
        resumption.is_outdated, study, is_gated=bool(fail_if), is_named=out is not None
    )
    if dry_run:
        return _dry_run(study, setup, step, path, is_outdated)
    for endpoint in setup.endpoints:
        known_models.remember(endpoint)
    fresh = not path.exists()
    try:
        with write_run(path) as folder:
            resumed = resumption.continued(study, folder, step)
            if is_outdated(folder):
                is_old = resumption.cannot_go_on(study, folder, resumed)
                why = "An earlier release began this run" if is_old else "This run had finished"
                kept = archive.set_aside(folder, only=study.name if study.adds_to_run else None)
                watcher.note(f"{why}, so it is asked afresh. It is kept in {kept}.")
            elif archive.has_finished(folder, study.name, failures_count=True):
                step = archive.extending(resumed)
            else:
                step = resumed
            resumption.require_same_method(study, folder, step)
            if study.settings.get("templates"):
                trial = islice(study.jobs(folder, step), study.trial_jobs)
                _try_templates(trial, _as_stored(setup, step), path)
            summary = Summary(path, step.name, sum(1 for _ in study.jobs(folder, step)))
            summary.is_new_each_time = out is None and study.is_new_each_time
            folder.begin(step, summary.items, adds_to_run=study.adds_to_run)
            jobs = partial(study.jobs, folder, step)
            work = partial(run_jobs, jobs, _as_stored(setup, step), folder)
            try:
                wait_for(partial(work, summary, watcher, max_calls, study.overlap))
            except BaseException:
                watcher.stop()
                # What ended the run is the news, even if a full disk also spoils the exports.
                with suppress(Exception):
                    if folder.has_work(step.name):
                        _conclude(study, folder)
                raise
            watcher.stop()
            findings = _conclude(study, folder)
    except BaseException:
        if fresh:
            remove_if_empty(path)
        raise
    return check(summary, findings)


def record(
    study: Study,
    items: list[Item],
    *,
    out: str | Path | None = None,
    fail_if: Texts = None,
    unfinished: int = 0,
) -> Summary:
    """A study whose items were made elsewhere, where `unfinished` more are still to do."""
    check = _gate(study, fail_if)
    step = Step(name=study.name, settings=study.settings, material=study.material)
    with write_run(study.folder(out)) as folder:
        folder.begin(folder.continued(step), len(items), adds_to_run=False)
        folder.add_items(enumerate(items))
        findings = _conclude(study, folder)
    size = len(items) + unfinished
    return check(Summary(folder.path, step.name, size, done=len(items)), findings)


def _gate(study: Study, fail_if: Texts) -> Callable[[Summary, Findings], Summary]:
    """Read the conditions now, before any call. Return the function that enforces them."""
    if not fail_if:
        return lambda summary, _: summary
    from debate.stats import gate

    conditions = gate.conditions(fail_if, study.metrics, study.settings.get("methods", ()))

    def check(summary: Summary, findings: Findings) -> Summary:
        gate.enforce(conditions, findings.rows, summary, unfinished=summary.items - summary.done)
        return summary

    return check


def _conclude(study: Study, folder: RunWriter) -> Findings:
    folder.add_findings(findings := study.tabulate(folder, folder.step))
    write_exports(folder)
    write_page(folder, folder.path / "report.html")
    return findings


def _as_stored(setup: Setup, step: Step) -> Setup:
    """A run keeps the prompts and panel that it began with, whatever an upgrade ships."""
    templates = setup.templates.as_stored(step.material["templates"])
    return replace(setup, templates=templates, panel=Panel.model_validate(step.material["panel"]))


def _try_templates(jobs: Iterable[Job], setup: Setup, path: Path) -> None:
    """A typing mistake in the conclusion's template would show only after a debate is paid for."""
    with suppress(ItemError):
        wait_for(partial(estimate_cost, jobs, setup, Summary(path, "", 0)))


def _dry_run(
    study: Study, setup: Setup, step: Step, path: Path, is_outdated: Callable[[RunReader], bool]
) -> Summary:
    def count(folder: RunReader | None, step: Step) -> Summary:
        done = folder.done_keys(step.name) if folder and not is_outdated(folder) else set()
        pending = [job for job in study.jobs(folder, step) if job.key not in done]
        summary = Summary(path, step.name, len(done) + len(pending), done=len(done))
        wait_for(partial(estimate_cost, pending, _as_stored(setup, step), summary))
        return summary

    if not holds_run(path):
        return count(None, step)
    with read_run(path) as folder:
        resumed = resumption.continued(study, folder, step)
        if not is_outdated(folder):
            resumption.require_same_method(study, folder, resumed)
        return count(folder, step if is_outdated(folder) else resumed)
