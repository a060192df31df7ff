"""The run folder of `wrap` and `serve`: an item for each reply, from any number of processes."""

import secrets
import stat
from functools import partial
from pathlib import Path

from debate.core.setup import Setup
from debate.core.transcript import Review
from debate.runs import backlog
from debate.runs.folder import append_items, holds_run, read_run, restrict, write_run
from debate.runs.logged_reviews import STEP
from debate.runs.stored_records import Item, Step

_SECONDS_FOR_OTHERS_TO_START = 10
# How a flagged draft is debated may change within one log, since each transcript says so itself.
_IN_EACH_TRANSCRIPT = ("protocol", "panel", "debaters")


class ReviewLog:
    def __init__(self, path: Path, setup: Setup, *, screen: bool) -> None:
        self._path = path = path.resolve()
        step = Step(
            name=STEP,
            settings={"screen": screen, **setup.settings.model_dump()},
            material=setup.material,
        )
        if holds_run(path):
            with read_run(path) as reader:
                if old := reader.step_named(STEP):
                    begun = {name: old.settings[name] for name in _IN_EACH_TRANSCRIPT}
                    step = step.model_copy(update={"settings": step.settings | begun})
                    restrict(path, stat.S_IRWXO)  # A group may have been let in on purpose.
                reader.continued(step)
                if any(old.settings == step.settings for old in reader.steps()):
                    return
        with write_run(path, wait=_SECONDS_FOR_OTHERS_TO_START, private=True) as folder:
            folder.begin(folder.continued(step), 0, adds_to_run=False)

    @property
    def lost(self) -> int:
        """How many reviews this process could not store."""
        return backlog.lost_here(self._path)

    def add(
        self,
        question: str,
        conversation: str,
        review: Review,
        key: str = "",
        *,
        failed: bool = False,
        **marks: bool,
    ) -> str:
        """Return at once, with the `key` by which a later review may take this one's place.

        `conversation` is what the referee saw. It is no part of the review, which clients may get.
        `marks` are stored with it: `shadow`, `unreviewed`, `dropped` and `abandoned`.
        """
        seen = {} if conversation == question else {"conversation": conversation}
        item = Item(
            key=key or secrets.token_hex(12),
            labels={"method": "screen", "topic": question},
            data=review.model_dump(mode="json", exclude={"transcript", "usage"}) | seen | marks,
            transcript=review.transcript,
            usage=review.usage,
            error=review.problem if failed else None,
        )
        write = partial(append_items, self._path, STEP)
        backlog.put(self._path, item, write, is_final=not marks.get("unreviewed"))
        return item.key
