"""Delete reviews from a log, and from all that judges, raters and reports made of them."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from debate import invocation
from debate.annotate import ledger
from debate.errors import InputError, RunError
from debate.options import strict
from debate.options.log_options import LogFilters
from debate.runs import archive, backlog
from debate.runs.database import storage_errors
from debate.runs.folder import write_run
from debate.runs.log_reader import fit_to_show, log_folder, open_log
from debate.runs.log_selection import Selection
from debate.runs.log_writer import LogWriter, changing_log, wipe_free_space
from debate.runs.logged_reviews import STEP, LoggedReview
from debate.runs.redaction import strings_in
from debate.runs.stored_records import Findings
from debate.stats import wording

_SECONDS_FOR_OTHERS = 60
_WRITTEN = (*archive.DERIVED, "preferences.jsonl")
_log = logging.getLogger(__name__)
_OUTDATED = Findings(
    title="Ratings",
    sentences=["Reviews were deleted since these were measured. Run their command again."],
    rows=[],
    figures=[],
    leads=False,
)


@strict
def delete_reviews(
    folder: str | Path, *, dry_run: bool = False, **filters: Unpack[LogFilters]
) -> int:
    """Delete the reviews that fit the filters, for good, and return how many they were."""
    return delete_selected(log_folder(folder), Selection.of(filters), dry_run=dry_run)


def delete_selected(path: Path, selection: Selection, *, dry_run: bool) -> int:
    if selection.is_everything:
        raise InputError("Say which reviews to delete, such as --user 4711 or --older-than 30d.")
    with open_log(path, selection) as log:
        if dry_run:
            return log.count()
    had_report = (path / "report.html").exists()
    # The folder's lock keeps out `rate` and `annotate`. A service needs none.
    with write_run(path, wait=_SECONDS_FOR_OTHERS):
        for copy in archive.earlier_copies(path):
            _delete_in(copy, selection)
        count, tasks = _delete_in(path, selection)
    if tasks:
        from debate.annotate.ledger_update import updating

        # The step notes its command, which must not name the user.
        with invocation.running(["log", "delete"]), updating(path, tasks):
            pass
    elif had_report:
        from debate.measure import log_report

        log_report.refresh(path)
    ours = ("run.", "earlier", "figures", backlog.LOST, *_WRITTEN)
    if count and (others := sorted(f.name for f in path.iterdir() if not f.name.startswith(ours))):
        _log.warning(
            "%s also holds %s. If you exported reviews there, delete that too.",
            *(path, wording.some(others)),
        )
    return count


def _delete_in(path: Path, selection: Selection) -> tuple[int, list[str]]:
    """Return how many reviews went, and the raters' tasks that are left.

    The files are wiped even if none fit, which finishes a deletion that was cut short.
    """
    with changing_log(path, selection) as log:
        others = [step for step in log.steps() if step.name != STEP]
        if others:
            _delete_ratings(log, [step.name for step in others])
        if count := log.delete_reviews():
            log.delete_calls()  # A judge's prompts, which do not say whose text they hold.
            log.set_findings(STEP, None)
            for step in others:
                log.set_findings(step.name, _OUTDATED)
        tasks = [task for task, own in ledger.read_ledgers(log).items() if own.cards]
    try:
        is_wiped = wipe_free_space(path)
    finally:
        # Last, since the wipe has waited for any report that was being written.
        with storage_errors(path):
            for file in _exports(path):
                file.unlink(missing_ok=True)
    if not is_wiped:
        raise RunError(
            f"The reviews are deleted, but their bytes stay while another program reads {path}. "
            "Close it, and run this again."
        )
    return count, tasks


def _exports(path: Path) -> Iterator[Path]:
    """With the halves that a killed command left of them."""
    for name in _WRITTEN:
        yield from (path / name, *path.glob(f".{name}.*"))
    yield from path.glob("figures/[0-9][0-9]-*")


def _delete_ratings(log: LogWriter, steps: list[str]) -> None:
    """A judge's item has its review's key. A raters' case has only its texts."""
    ledgers, keys = ledger.read_ledgers(log), []
    topics = {case.topic for own in ledgers.values() for case in own.cases.values()}
    lengths = set(map(len, topics))
    texts: dict[str | None, set[str]] = defaultdict(set)
    for review in log.reviews():
        if review.transcript:
            keys.append(review.id)
        if review.question is not None and len(review.question) in lengths:
            # Raters may have seen it with its numbers hidden, which keeps each text's length.
            shown = LoggedReview.of(fit_to_show(log.item(STEP, review.id)))
            for form in (form for form in (review, shown) if form.question in topics):
                texts[form.question].update(strings_in(form.model_dump(mode="json")))
    for name in steps:
        log.delete_items(name, keys)
    for own in ledgers.values():
        cases = {key: c for key, c in own.cases.items() if not {*c.texts} <= texts[c.topic]}
        left = {(case.topic, text) for case in cases.values() for text in case.texts}
        cards = {k: c for k, c in own.cards.items() if {(c.topic, t) for t in c.texts} <= left}
        responses = {key: given for key, given in own.responses.items() if given.id in cards}
        step, before = own.stored(_OUTDATED)
        _, after = replace(own, cases=cases, cards=cards, responses=responses).stored(_OUTDATED)
        log.delete_items(step.name, {item.key for item in before} - {item.key for item in after})
