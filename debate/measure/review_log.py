"""The run folder of `wrap` and `serve`: an item for each reply, from any number of processes."""

import logging
import secrets
from pathlib import Path

from debate.core.setup import Setup
from debate.core.transcript import Review
from debate.errors import DebateError
from debate.measure.study import begun_step
from debate.runs.folder import append_item, holds_run, read_run, write_run
from debate.runs.records import Item, Step

STEP = "screening"
_SECONDS_FOR_OTHERS_TO_START = 10
_log = logging.getLogger(__name__)


def is_begun_with(path: Path, setup: Setup) -> bool:
    """Whether `path` holds a log with the protocol of `setup`."""
    return begun_step(path, STEP, setup.settings.model_dump()) is not None


class ReviewLog:
    def __init__(self, path: Path, setup: Setup, *, screen: bool) -> None:
        self._path = path = path.absolute()
        step = Step(
            name=STEP,
            settings={"screen": screen, **setup.settings.model_dump()},
            material={"templates": setup.templates.sources, "panel": setup.panel.model_dump()},
        )
        if holds_run(path):
            with read_run(path) as reader:
                reader.continued(step)
                if any(old.settings == step.settings for old in reader.steps()):
                    return
        with write_run(path, wait=_SECONDS_FOR_OTHERS_TO_START) as folder:
            folder.begin(folder.continued(step), 0, adds_to_run=False)

    def add(self, question: str, review: Review, raised: bool) -> None:
        """A log that cannot be written costs the caller no answer."""
        item = Item(
            key=secrets.token_hex(12),
            labels={"method": "screen", "topic": question},
            data=review.model_dump(mode="json", exclude={"transcript", "usage"}),
            transcript=review.transcript,
            usage=review.usage,
            error=review.problem if raised else None,
        )
        try:
            append_item(self._path, STEP, item)
        except DebateError as error:
            _log.warning("A review was not logged. %s", error)
