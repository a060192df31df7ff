"""The run folder of `wrap` and `serve`: an item for each reply, from any number of processes."""

import secrets
from functools import partial
from pathlib import Path

from debate.core.setup import Setup
from debate.core.transcript import Review
from debate.runs import backlog
from debate.runs.folder import append_items, holds_run, read_run, write_run
from debate.runs.records import Item, Step

STEP = "screening"
_SECONDS_FOR_OTHERS_TO_START = 10
# How a flagged draft is debated may change within one log, since each transcript says so itself.
_IN_EACH_TRANSCRIPT = ("protocol", "panel", "debaters")


class ReviewLog:
    def __init__(self, path: Path, setup: Setup, *, screen: bool) -> None:
        self._path = path = path.resolve()
        step = Step(
            name=STEP,
            settings={"screen": screen, **setup.settings.model_dump()},
            material={"templates": setup.templates.sources, "panel": setup.panel.model_dump()},
        )
        if holds_run(path):
            with read_run(path) as reader:
                if old := reader.step_named(STEP):
                    begun = {name: old.settings.get(name) for name in _IN_EACH_TRANSCRIPT}
                    step = step.model_copy(update={"settings": step.settings | begun})
                reader.continued(step)
                if any(old.settings == step.settings for old in reader.steps()):
                    return
        with write_run(path, wait=_SECONDS_FOR_OTHERS_TO_START) as folder:
            folder.begin(folder.continued(step), 0, adds_to_run=False)

    def add(self, question: str, review: Review, *, failed: bool = False, **marks: bool) -> None:
        """Return at once. `marks` are stored with the review, such as `shadow` and `dropped`."""
        item = Item(
            key=secrets.token_hex(12),
            labels={"method": "screen", "topic": question},
            data=review.model_dump(mode="json", exclude={"transcript", "usage"}) | marks,
            transcript=review.transcript,
            usage=review.usage,
            error=review.problem if failed else None,
        )
        backlog.put(self._path, item, partial(append_items, self._path, STEP))
