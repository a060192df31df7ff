"""The course of every command that writes a run folder: run, tabulate, export, report."""

import re
import secrets
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from debate.blocking import wait_for
from debate.core.persona import Panel
from debate.core.setup import Setup
from debate.core.templates import still_usable
from debate.errors import InputError, ItemError
from debate.measure import known_models
from debate.methods import METHODS
from debate.models.cluster import choose_cluster
from debate.options import Texts, given, refuse_unused
from debate.records import digest
from debate.report.page import write_page
from debate.resources import user_path
from debate.runs import archive
from debate.runs.dry_run import estimate_cost
from debate.runs.exports import write_exports
from debate.runs.folder import (
    RunReader,
    RunWriter,
    Widen,
    holds_run,
    read_run,
    remove_if_empty,
    write_run,
)
from debate.runs.runner import Job, Summary, Watcher, run_jobs
from debate.runs.stored_records import Findings, Item, Step

if TYPE_CHECKING:
    from debate.stats.metrics import Metric

MAX_REPEATS = 10_000
_MODELS = ("model", "models", "referee_model", "referee_models", "judge_model", "debater_model")
_PLUGINS = ("referee", "protocol", "protocols")


@dataclass(frozen=True)
class Study:
    """What a measure hands over. `jobs` and `tabulate` get the step as the folder stores it."""

    name: str
    label: str
    """Starts the name of the default folder."""
    settings: dict[str, Any]
    jobs: Callable[[RunReader | None, Step], Iterable[Job]]
    tabulate: Callable[[RunReader, Step], Findings]
    material: dict[str, Any] = field(default_factory=dict)
    adds_to_run: bool = False
    overlap: int = 1
    """How many jobs in a row wait for the same calls."""
    trial_jobs: int = 8
    """How many jobs it takes to use every template."""
    metrics: "Sequence[Metric]" = ()
    """Those that a gate may name."""
    afresh: bool = False
    """Whether its model may be an application on a server."""
    may_have_changed: bool = False
    """Whether something else may by now answer to a model's name, so that old answers mislead."""
    widen: Widen | None = None
    """Given if a folder may go on with more than it began with."""

    @property
    def is_new_each_time(self) -> bool:
        """Whether the default folder is a new one, so that the model is asked afresh.

        Two objects can have one name. And a measure of the user's own code must not pass it on
        old results, for it may have been edited.
        """
        models, plugins = (
            str([self.settings.get(k) for k in keys]) for keys in (_MODELS, _PLUGINS)
        )
        own_methods = set(self.settings.get("methods", ())) - set(METHODS)
        own_code = self.afresh or own_methods or ":" in plugins or "'python:" in models
        return "'object:" in models + plugins or bool(self.metrics and own_code)

    @property
    def own_code(self) -> dict[str, str]:
        """A hash of each of the user's modules that holds a model, referee or protocol."""
        models = (str(self.settings.get(key)) for key in _MODELS)
        names = [name for name in models if name.startswith("python:")]
        names += (str(self.settings.get(key)) for key in _PLUGINS)
        hashes = {}
        for module in (name.removeprefix("python:").rpartition(":")[0] for name in names):
            with suppress(KeyError, AttributeError, OSError):  # It is none, or has no file.
                hashes[module] = digest(Path(str(sys.modules[module].__file__)).read_bytes().hex())
        return hashes

    def folder(self, out: str | Path | None) -> Path:
        """The default depends on the settings alone, so that the same command resumes."""
        if out is not None:
            return user_path(out)
        slug = re.sub(r"\W+", "-", self.label.lower())[:40].strip("-") or self.name
        # Unset ones stay out, so that a setting added in a later release keeps the name.
        settings = given(self.settings)
        mark = secrets.token_hex(4) if self.is_new_each_time else digest(self.name, settings)[:8]
        return Path("runs") / f"{slug}-{mark}"


def listed(values: str | Sequence[str], separator: str | None = None) -> list[str]:
    if isinstance(values, str):
        values = values.split(separator) if separator else [values]
    return list(dict.fromkeys(value.strip() for value in values))


def own_words(options: Any) -> dict[str, list[str]]:
    """The user's words for "yes" and for "no", from checked options."""
    words = {side: listed(getattr(options, f"{side}_words") or (), ",") for side in ("yes", "no")}
    if both := {word.casefold() for word in words["yes"]} & {*map(str.casefold, words["no"])}:
        raise InputError(f"{both.pop()!r} is among the words for both yes and no. Keep one.")
    return words


def checked_repeats(repeats: int) -> int:
    if not 1 <= repeats <= MAX_REPEATS:
        raise InputError(f"Cannot make {repeats} repeats. Give from 1 to {MAX_REPEATS:,}.")
    return repeats


def as_begun(
    plan: Callable[[bool], tuple[Study, Setup]], out: str | Path | None
) -> tuple[Study, Setup]:
    """Return `plan(True)`, in which questions in free text have a default protocol of their own.

    If `out` was begun without that, it goes on as it began, with `plan(False)`.
    """
    new, old = plan(True), plan(False)
    if new[0].settings == old[0].settings:
        return new
    return old if out and begun_step(user_path(out), old[0].name, old[0].settings) else new


def begun_step(path: Path, name: str, settings: dict[str, Any]) -> Step | None:
    """The folder's step of this name, if it was begun with the protocol that `settings` have."""
    if not holds_run(path):
        return None
    with read_run(path) as folder:
        step = folder.step_named(name)
    same = step and all(step.settings.get(k) == settings.get(k) for k in ("protocol", "protocols"))
    return step if same else None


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
    is_outdated = partial(_is_outdated, study, is_gated=bool(fail_if), is_named=out is not None)
    if dry_run:
        return _dry_run(study, setup, step, path, is_outdated)
    for endpoint in setup.endpoints:
        known_models.remember(endpoint)
    fresh = not path.exists()
    try:
        with write_run(path) as folder:
            resumed = folder.continued(step, study.widen)
            if is_outdated(folder):
                is_old = _cannot_go_on(study, folder, resumed)
                why = "An earlier release began this run" if is_old else "This run had finished"
                kept = archive.set_aside(folder, only=study.name if study.adds_to_run else None)
                watcher.note(f"{why}, so it is asked afresh. It is kept in {kept}.")
            elif archive.has_finished(folder, study.name, failures_count=True):
                step = archive.extending(resumed)
            else:
                step = resumed
            _require_same_method(study, folder, step)
            if study.settings.get("templates"):
                trial = islice(study.jobs(folder, step), study.trial_jobs)
                _try_templates(trial, _as_stored(setup, step), path)
            summary = Summary(path, step.name, sum(1 for _ in study.jobs(folder, step)))
            summary._is_new_each_time = out is None and study.is_new_each_time
            folder.begin(step, summary.items, adds_to_run=study.adds_to_run)
            work = partial(run_jobs, study.jobs(folder, step), _as_stored(setup, step), folder)
            try:
                wait_for(partial(work, summary, watcher, max_calls, study.overlap))
            except BaseException:
                watcher.stop()
                # What ended the run is the news, even if a full disk also spoils the exports.
                with suppress(Exception):
                    if folder.has_work():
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


def without_a_model(options: dict[str, Any]) -> Any:
    """The options of `record`. With recorded answers, any other is a mistake."""
    kept = {key: options.pop(key) for key in ("out", "fail_if") if key in options}
    unused = (key for key, value in options.items() if value is not False and value not in ([], ()))
    refuse_unused(unused, "--answers, which needs no model")
    return kept


def _is_outdated(study: Study, folder: RunReader, *, is_gated: bool, is_named: bool) -> bool:
    """Without a gate, failed items are tried again, and `--out` asks for the stored answers."""
    # A step that joins a run has no choice of its folder.
    is_asked_for = is_named and not study.adds_to_run
    old, code = folder.step_named(study.name), study.own_code
    if old and study.adds_to_run and _cannot_go_on(study, folder, old):
        return True
    is_edited = old is not None and old.material.get("own_code", code) != code
    if is_gated or ((study.may_have_changed or is_edited) and not is_asked_for):
        return archive.has_finished(folder, study.name, failures_count=is_gated)
    return False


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


def _cannot_go_on(study: Study, folder: RunReader, step: Step) -> bool:
    """Answers from prompts that are gone must not be pooled with those of today's."""
    if still_usable(stored := step.material["templates"]) == stored:
        return False
    done = folder.done_keys(step.name)
    return any(job.key not in done for job in study.jobs(folder, step))


def _require_same_method(study: Study, folder: RunReader, step: Step) -> None:
    if _cannot_go_on(study, folder, step):
        raise InputError(
            f"{folder.path} was begun by an earlier release, whose referee and prompts are "
            "gone. It still opens, but cannot go on. Choose another --out."
        )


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
        resumed = folder.continued(step, study.widen)
        if not is_outdated(folder):
            _require_same_method(study, folder, resumed)
        return count(folder, step if is_outdated(folder) else resumed)
