"""Whether the work in a folder goes on, is asked afresh, or is refused."""

from debate.errors import InputError
from debate.measure.study import Study
from debate.runs import archive
from debate.runs.folder import (
    RunReader,
)
from debate.runs.stored_records import Step


def continued(study: Study, folder: RunReader, step: Step) -> Step:
    """Return `step` as the folder began it, or raise if it was begun with other settings."""
    try:
        return folder.continued(step, study.widen)
    except InputError:
        old = folder.step_named(step.name)
        if old and old.is_retired:  # The same settings would not help.
            raise _retired(folder) from None
        raise


def is_outdated(study: Study, folder: RunReader, *, is_gated: bool, is_named: bool) -> bool:
    """Without a gate, failed items are tried again, and `--out` asks for the stored answers."""
    # A step that joins a run has no choice of its folder.
    is_asked_for = is_named and not study.adds_to_run
    old, code = folder.step_named(study.name), study.own_code
    if old and study.adds_to_run and cannot_go_on(study, folder, old):
        return True
    is_edited = old is not None and old.material.get("own_code", code) != code
    if is_gated or ((study.may_have_changed or is_edited) and not is_asked_for):
        return archive.has_finished(folder, study.name, failures_count=is_gated)
    return False


def cannot_go_on(study: Study, folder: RunReader, step: Step) -> bool:
    """Answers from prompts that are gone must not be pooled with those of today's."""
    if not step.is_retired:
        return False
    done = folder.done_keys(step.name)
    return any(job.key not in done for job in study.jobs(folder, step))


def require_same_method(study: Study, folder: RunReader, step: Step) -> None:
    if cannot_go_on(study, folder, step):
        raise _retired(folder)


def _retired(folder: RunReader) -> InputError:
    return InputError(
        f"{folder.path} was begun by an earlier release, whose referee and prompts are gone. It "
        "still opens, but cannot go on. Choose another --out, or finish it with that release."
    )
