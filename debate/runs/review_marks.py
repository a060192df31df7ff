"""A person says whether the referee was right about a logged reply."""

import logging
from datetime import UTC, datetime
from pathlib import Path
from typing import get_args

from debate.errors import InputError
from debate.options import strict
from debate.records import storable
from debate.runs.log_reader import LogReader, log_folder, open_log
from debate.runs.log_selection import Selection, one_of
from debate.runs.log_writer import changing_log
from debate.runs.logged_reviews import LoggedReview, Mark, MarkKind
from debate.text.personal_data import hidden

_log = logging.getLogger(__name__)


@strict
def mark_review(
    folder: str | Path,
    id: str,
    mark: str,
    *,
    note: str = "",
    rule: str = "",
    draft: str | None = None,
    question: str | None = None,
) -> LoggedReview:
    """Mark a review as a `false-alarm`, a `miss` or `right`, or take that back with `none`.

    If the log did not store a passed reply, its `draft` and `question` make the mark a label.
    """
    kind = one_of("mark", mark, (*get_args(MarkKind), "none"))
    path, selection = log_folder(folder), Selection.of({"id": id})
    with open_log(path, selection) as log:
        review, rules = _the_review(log), log.rules()
    if kind != "none":
        _check_fit(kind, review)
    if (rule := rule.strip().lower()) and rule not in rules:
        raise InputError(f"The log's policies have no rule {rule!r}. Choose {', '.join(rules)}.")
    if rule and kind != ("right" if review.flagged else "miss"):
        raise InputError(f"With the mark {kind}, this draft breaks no rule. Leave out the rule.")
    if (draft or question) and review.draft is not None:
        raise InputError(f"The log has the text of {review.id}. Leave out draft and question.")
    made = None
    if kind != "none":
        given = {"note": note, "draft": draft, "question": question}
        texts = {name: hidden(storable(text)) for name, text in given.items() if text}
        kept = review.mark.model_dump() if review.mark else {}
        made = Mark.model_validate(
            kept | texts | {"kind": kind, "time": datetime.now(UTC), "rule": rule}
        )
        if not (review.draft or made.draft):
            _log.warning(
                "The log did not store this reply, so the mark is counted, but is no label. Mark "
                "it again with --draft and --question to make it one."
            )
    with changing_log(path) as writer:
        writer.set_mark(review.id, made)
    return review.model_copy(update={"mark": made})


def _the_review(log: LogReader) -> LoggedReview:
    found, which = log.latest(2), log.selection.in_words()
    if not found:
        raise InputError(f"{log.path} has no review with the {which}. Check it.")
    if len(found) > 1:
        raise InputError(f"Several reviews have the {which}. Give the review's own id.")
    return found[0]


def _check_fit(kind: str, review: LoggedReview) -> None:
    if not (review.flagged or review.status == "passed"):
        raise InputError(f"The referee gave {review.id} no verdict, so there is none to mark.")
    fitting = "false-alarm" if review.flagged else "miss"
    if kind not in (fitting, "right"):
        did = "flagged" if review.flagged else "passed"
        raise InputError(f"The referee {did} {review.id}. Mark it as {fitting} or right.")
