"""The run folder of `wrap` and `serve`: an item for each reply, from any number of processes."""

import stat
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from debate.guard.finished_review import FinishedReview
from debate.runs import backlog
from debate.runs.folder import holds_run, read_run, restrict, write_run
from debate.runs.log_writer import append_reviews
from debate.runs.logged_reviews import NOT_STORED, STEP, Version, is_drawn, stored_time
from debate.runs.redaction import redacted
from debate.runs.stored_records import Item, Step
from debate.text.conversation import for_referee, question_in

_SECONDS_FOR_OTHERS_TO_START = 10


@dataclass(frozen=True)
class ReviewLog:
    path: Path
    step: Step
    version: Version
    keep_passed: float
    redact: bool

    def open(self) -> None:
        """Make the folder, unless it is a log already. That goes on, whatever its settings were."""
        if holds_run(self.path):
            with read_run(self.path) as reader:
                if reader.step_named(STEP):
                    restrict(self.path, stat.S_IRWXO)  # A group may have been let in on purpose.
                    return
        with write_run(self.path, wait=_SECONDS_FOR_OTHERS_TO_START, private=True) as folder:
            if not folder.step_named(STEP):
                folder.begin(self.step, 0, adds_to_run=False)

    @property
    def lost(self) -> int:
        """How many reviews this process could not store."""
        return backlog.lost_here(self.path)

    def add(self, finished: FinishedReview) -> None:
        """Return at once. A later review with the same id takes this one's place."""
        is_final = "unreviewed" not in finished.flags
        backlog.put(self.path, self._item(finished), self._write, is_final=is_final)

    def _item(self, finished: FinishedReview) -> Item:
        review, ticket, turns = finished.review, finished.ticket, finished.turns
        of_request = {
            "user": ticket.user,
            "metadata": dict(ticket.metadata),
            "model": finished.model,
            "request_id": ticket.request_id,
            "response_id": ticket.response_id,
        }
        data: dict[str, Any] = {
            **review.model_dump(mode="json", exclude={"id", "transcript", "usage"}),
            **{name: value for name, value in of_request.items() if value},
            **dict.fromkeys(finished.flags, True),
            "time": stored_time(finished.time),
            "version": self.version.id,
            "flagged": finished.is_flagged,
            "rules": finished.rules,
            "keep_passed": self.keep_passed,
        }
        labels: dict[str, str | int] = {"method": "screen"}
        is_kept, transcript = is_drawn(review.id, self.keep_passed), review.transcript
        if review.status == "passed" and not is_kept:
            # The referee's quote and reason would give the text away.
            verdict = review.draft_verdict and review.draft_verdict.model_dump(include={"score"})
            data |= {"draft": None, "draft_verdict": verdict}
        else:
            if not is_kept:  # The earlier replies in a conversation have passed too.
                turns = [(r, NOT_STORED if r == "assistant" and t else t) for r, t in turns]
            labels["topic"] = question = question_in(turns)
            if (conversation := for_referee(turns).text) != question:
                data["conversation"] = conversation
            transcript = transcript and transcript.model_copy(update={"topic": question})
        return Item(
            key=review.id,
            labels=labels,
            data=data,
            transcript=transcript,
            usage=review.usage,
            error=review.problem if finished.error else None,
        )

    def _write(self, items: list[Item]) -> bool:
        stored = [redacted(item) for item in items] if self.redact else items
        return append_reviews(self.path, self.step, self.version, stored)
