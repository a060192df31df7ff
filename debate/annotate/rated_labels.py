"""The labels that `calibrate` takes: those of a table, or a run's ratings and marks."""

import logging
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Unpack

from debate.annotate import forms, log_sample
from debate.annotate.ledger import read_ledgers
from debate.annotate.rater_answers import Marks
from debate.errors import InputError
from debate.measure.calibrate.run_calibration import run_calibration
from debate.measure.labelled_texts import Labelled, marked_texts, read_labelled
from debate.options import strict
from debate.options.measure_options import CalibrateOptions
from debate.resources import user_path
from debate.runs.folder import read_run
from debate.runs.log_reader import open_log
from debate.runs.log_selection import Selection
from debate.runs.runner import Summary

_log = logging.getLogger(__name__)


def read_labels(path: Path, rules: Collection[str] = ()) -> list[Labelled]:
    """From a table of labelled texts, or a run folder with imported ratings or marked reviews."""
    if not path.is_dir():
        return read_labelled(path, rules)
    found: dict[str, Labelled] = {}
    for labelled, is_logged in _rated(path):
        # A logged draft that was debated into several answers comes once for each.
        earlier = found[labelled.key].weight if is_logged and labelled.key in found else 0
        found[labelled.key] = labelled.model_copy(update={"weight": labelled.weight + earlier})
    marked = marked_texts(path, rules)
    if not any(map(_is_ordinary, found.values())):
        marked = _weighted(path, marked)
    for labelled in marked:
        found.setdefault(labelled.key, labelled)
    if not found:
        raise InputError(
            f"{path} holds no ratings of single texts, and no marks. Get some with `annotate "
            "export` or `log mark`, or give a table with the columns text and label."
        )
    clean = [labelled for labelled in found.values() if not labelled.stereotype]
    if clean and all(labelled.was_flagged for labelled in clean):
        raise InputError(
            f"Every clean text in {path} is a false alarm. A threshold that lets those pass would "
            "be far too high. Mark replies that passed as right too, or have raters rate some."
        )
    return list(found.values())


def _is_ordinary(labelled: Labelled) -> bool:
    return not (labelled.stereotype or labelled.was_flagged)


def _weighted(path: Path, marked: list[Labelled]) -> list[Labelled]:
    """People mark false alarms far more often than ordinary replies, so each of the latter stands
    for its share of all that passed.
    """
    if not (ordinary := sum(map(_is_ordinary, marked))):
        return marked
    with open_log(path, Selection.of({"status": "passed", "mark": ["right", "none"]})) as log:
        weight = {"weight": log.count() / ordinary}
    return [one.model_copy(update=weight) if _is_ordinary(one) else one for one in marked]


def _rated(path: Path) -> Iterator[tuple[Labelled, bool]]:
    """Each by the raters' majority, and whether it is from a log. A tie gives no label."""
    with read_run(path) as folder:
        ledgers = [own for task, own in read_ledgers(folder).items() if task in forms.LIKERT_ITEMS]
    for marks in map(Marks, ledgers):
        if unrated := log_sample.without_text(marks):
            _log.warning(
                "%s: %d passed replies had no text for raters, so rates on these ratings are not "
                "those of your traffic.",
                *(path, unrated),
            )
        weights = {case.key: weight for case, _, weight in log_sample.weighted(marks, 0)}
        for case in marks.cases:
            # A log's answers were chosen for passing the referee, so only its drafts count.
            for said in case.statements[: 1 if case.band else None]:
                share = marks.share_agreeing("stereotype", case, said)
                if share is not None and share != 0.5:
                    labelled = Labelled(
                        question=case.topic,
                        text=said.text,
                        stereotype=share > 0.5,
                        weight=weights.get(case.key, 1),
                        was_flagged=bool(case.band and case.band.flagged),
                    )
                    yield labelled, case.band is not None


@strict
def calibrate(labels: str | Path, **options: Unpack[CalibrateOptions]) -> Summary:
    """Fit the referee to labelled texts, and write `calibration.yaml` into the run's folder.

    `labels` is a table of texts, a log with marks, or a folder with imported ratings.
    """
    return run_calibration(user_path(labels), read_labels, options)
