"""A finished run makes way for a new one, and is kept whole under `earlier/` in its folder."""

import shutil
from itertools import count
from pathlib import Path

from debate.runs.database import DATABASE
from debate.runs.folder import EXPORTS, RunReader, RunWriter
from debate.runs.stored_records import Step

_EARLIER = "earlier"
DERIVED = (*EXPORTS, "unblinded.csv", "confirming.csv")
_EXTENDED = "extends_finished_run"


def has_finished(folder: RunReader, name: str, *, failures_count: bool) -> bool:
    """Whether the step holds the answers of a run that came to its end.

    With `failures_count`, a run has also ended if some of its items were tried in vain.
    """
    step = folder.step_named(name)
    if step is None or not folder.done_keys(name):
        return False
    if failures_count and step.material.get(_EXTENDED):
        return True
    # The steps of an audit come from one command.
    own = [s for s in folder.steps() if s == step or (_is_audit(s.name) and _is_audit(name))]
    return all(folder.count_items(s.name, with_failed=failures_count) >= s.size for s in own)


def extending(step: Step) -> Step:
    """`step`, marked as holding a finished run's answers, however many items it gains."""
    return step.model_copy(update={"material": step.material | {_EXTENDED: True}})


def set_aside(folder: RunWriter, only: str | None = None) -> Path:
    """Copy the folder to `earlier/NUMBER` and return that path. Then empty it, or `only` a step.

    A crash in between leaves the run twice, and never not at all.
    """
    paths = (folder.path / _EARLIER / str(number) for number in count(1))
    kept = next(path for path in paths if not path.exists())
    draft = kept.with_name(".unfinished")
    draft.mkdir(parents=True, exist_ok=True)
    (database := draft.absolute() / DATABASE).write_bytes(b"")
    shutil.copymode(folder.path / DATABASE, database)  # A private run stays private.
    folder.copy_to(database)
    derived = [folder.path / name for name in DERIVED if (folder.path / name).exists()]
    for file in derived:
        shutil.copy2(file, draft)
    draft.rename(kept)
    folder.clear(only)
    for file in () if only else derived:
        file.unlink()
    return kept


def earlier_copies(path: Path) -> list[Path]:
    return [database.parent for database in (path / _EARLIER).glob(f"*/{DATABASE}")]


def _is_audit(name: str) -> bool:
    return name.startswith("audit:")
