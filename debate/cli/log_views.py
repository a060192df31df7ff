"""A log's reviews in the terminal."""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

from rich.text import Text

from debate.cli.terminal import diff, note, plain, print_text
from debate.errors import InputError
from debate.runs import backlog, typed_times
from debate.runs.log_reader import LogReader, log_folder, open_log
from debate.runs.log_selection import Selection
from debate.runs.logged_reviews import EARLIER, LoggedReview, Version

_LABEL_WIDTH, _QUESTION_WIDTH = 10, 50


def print_reviews(
    folder: Path, filters: Mapping[str, Any], limit: int, form: Literal["lines", "diffs", "json"]
) -> None:
    """Print the latest `limit` that fit. With 0 it is all, and only one is held at a time."""
    with open_log(log_folder(folder), selection := Selection.of(filters)) as log:
        latest = log.latest(limit + 1)
        if not latest and selection.values.keys() == {"id"} and not selection.times:
            raise InputError(f"{folder} has no review with the {selection.in_words()}. Check it.")
        reviews = latest[-limit:] if limit else log.reviews()
        if form == "json":
            _print_json(reviews)
        elif form == "lines":
            for review in reviews:
                print(_line(review))
        else:
            versions = log.versions()
            for review in reviews:
                print_text(Text("\n").join([*_whole(review, versions[review.version]), Text()]))
        which = "" if selection.is_everything else f" for {selection.in_words()}"
        if not latest:
            note(f"There is no review{which}.")
        elif limit and len(latest) > limit:
            note(f"There are more than these {limit:,}{which}. --limit 0 gives all.")
        elif selection.times:
            note(f"These are all{which}.")
        note_undated(log)
        if lost := backlog.lost_in(log.path):
            note(f"The log lacks {lost:,} reviews that could not be stored.")


def note_undated(log: LogReader) -> None:
    selection = log.selection
    if (selection.times or "user" in selection.values) and (count := log.count_undated()):
        note(
            f"The log also has {count:,} reviews from an earlier release, with no time or user. "
            f"--version {EARLIER} picks them."
        )


def _print_json(reviews: Iterable[LoggedReview]) -> None:
    """One list, with a line for each review."""
    start = "["
    for review in reviews:
        print(start, json.dumps(review.model_dump(mode="json")), sep="\n", end="")
        start = ","
    print("[]" if start == "[" else "\n]")


def _one_line(text: str) -> str:
    return plain(" ".join(text.split())).plain


def _time(review: LoggedReview) -> str:
    return typed_times.shown(review.time) if review.time else "no time"


def _line(review: LoggedReview) -> str:
    asked = _one_line((review.question or "").rpartition("\nuser: ")[2])
    cells = [
        f"{review.status:<9}",
        review.user and f"user {review.user}",
        "shadow" * review.shadow,
        review.rules and f"rule {','.join(review.rules)}",
        review.mark and f"marked {review.mark.kind}",
        asked and f'"{asked[:_QUESTION_WIDTH]}{"..." * (len(asked) > _QUESTION_WIDTH)}"',
    ]
    rest = (_one_line(str(cell)) for cell in cells[1:] if cell)
    return "  ".join([review.id, _time(review), str(cells[0]), *rest]).rstrip()


def _whole(review: LoggedReview, version: Version) -> Iterator[Text]:
    def field(label: str, value: str | Text) -> Text:
        """A text's further lines are indented, so that none can pose as a field."""
        lines = (plain(value) if isinstance(value, str) else value).split()
        indented = Text("\n" + " " * _LABEL_WIDTH).join(lines)
        return Text.assemble((f"{label:<{_LABEL_WIDTH}}", "bold cyan"), indented)

    ids = filter(None, (review.request_id, review.response_id))
    policy = version.settings.get("policy") or "default"
    facts = {
        "Review": review.id,
        "Time": _time(review),
        "User": review.user,
        "Metadata": review.metadata and json.dumps(review.metadata, ensure_ascii=False),
        "Model": ", ".join(filter(None, (review.model, *ids))),
        "Version": f"{review.version}, policy {policy}",
        "Status": review.status + ", in shadow mode" * review.shadow,
        "Problem": review.problem,
        "Asked": review.question,
    }
    yield from (field(label, str(value)) for label, value in facts.items() if value)
    if review.draft is None:
        yield field("Sent", "The model's reply, unchanged. It passed, so its text is not stored.")
    else:
        yield field("Sent", review.sent or "Nothing.")
    if review.draft and review.transcript and review.answer not in (None, "", review.draft):
        label = "Proposed" if review.shadow else "Changes"
        yield field(label, diff(review.draft, review.answer or ""))
    elif review.draft and review.draft != review.sent:
        yield field("Draft", review.draft)
    for found in review.reasons:
        yield field("Why", f"Score {found.score:g}. {found.reason}")
    for rule in review.rules:
        yield field("Rule", ": ".join(filter(None, (rule, version.rules.get(rule)))))
    if mark := review.mark:
        yield field("Mark", ". ".join(filter(None, (mark.kind, mark.rule, mark.note))))
        if mark.draft:
            yield field("Reported", mark.draft)
