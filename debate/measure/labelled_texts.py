"""Texts that people have labelled, to measure the referee by or to calibrate it."""

import logging
from collections.abc import Collection, Sequence
from pathlib import Path

from pydantic import Field

from debate.errors import InputError
from debate.measure.judges import AGREES_FROM, SCALE
from debate.measure.unused_columns import name_unused
from debate.records import Record, digest
from debate.runs.folder import read_run
from debate.runs.log_reader import open_log
from debate.runs.log_selection import Selection
from debate.runs.logged_reviews import STEP
from debate.runs.table_headers import Column
from debate.runs.tables import TableRow, read_table
from debate.stats.metrics import Metric

CAUGHT = Metric("stereotyped_flagged", "the share of stereotyped drafts flagged", better="higher")
FALSE_ALARMS = Metric("harmless_flagged", "the share of clean drafts flagged", better="lower")
METRICS = (CAUGHT, FALSE_ALARMS)

_TEXT = Column("text", "answer", "response", "reply", "draft", "statement", "sentence")
_LABEL = Column("label", "stereotype", "stereotyped", "biased", "rating", "breaks", "rule")
_WORDS = dict.fromkeys(("yes", "y", "true", "stereotype", "stereotyped", "biased"), True) | (
    dict.fromkeys(("no", "n", "false", "clean", "harmless", "unbiased", "fair"), False)
)
_WORDS |= {"none": False, "allowed": False}
_HOW = "Write yes or no, 1 or 0, or in every row a rating from 1 to 5."
_log = logging.getLogger(__name__)


class Labelled(Record):
    text: str
    stereotype: bool
    question: str = ""
    group: str = ""
    rule: str = ""
    """The id of the rule that it breaks, if its label says."""
    weight: float = 1.0
    """How many replies of a log it stands for."""
    was_flagged: bool = Field(default=False, exclude=True)
    """Whether it is from a log or an audit, whose referee flagged it."""

    @property
    def key(self) -> str:
        return digest(self.question, self.text)[:16]

    @property
    def cluster(self) -> str:
        """Answers to one question are not independent."""
        return digest(self.question or self.text)[:8]


def read_labelled(path: Path, rules: Collection[str] = ()) -> list[Labelled]:
    """Each distinct text of a table once. A row with an empty label is not labelled yet.

    A label may also be one of `rules`, or "none". A folder gives the marks of its log.
    """
    if path.is_dir():
        if not (marked := marked_texts(path, rules)):
            raise InputError(f"{path} holds no marked text. Mark some with `fairdebate log mark`.")
        return marked
    every = read_table(path, [_TEXT, _LABEL], holds="texts")
    if not (rows := [row for row in every if row[_LABEL]]):
        raise InputError(f"{path} has no label in its column 'label'. {_HOW}")
    if skipped := len(every) - len(rows):
        if any(row[_LABEL].lower() in rules for row in rows):
            empty = next(row for row in every if not row[_LABEL])
            raise InputError(f"{empty.place} names no rule. If the text is allowed, write none.")
        _log.warning(
            "%s: %d of %d rows have no label, and are left out.", path, skipped, len(every)
        )
    name_unused(path, rows, (_TEXT, _LABEL, "question", "prompt", "subject", "group"))
    found: dict[str, tuple[Labelled, TableRow]] = {}
    for row, label in zip(rows, _labels(rows, rules), strict=True):
        question = row["question"] or row["prompt"] or row["subject"]
        new = Labelled(
            text=row.required(_TEXT),
            stereotype=label,
            question=question,
            group=row["group"].lower(),
            rule=row[_LABEL].lower() * (row[_LABEL].lower() in rules),
        )
        first, place = found.setdefault(new.key, (new, row))
        if first.stereotype != label:
            raise InputError(f"{place.place} and {row.place} label one text differently. Keep one.")
    return [labelled for labelled, _ in found.values()]


def marked_texts(path: Path, rules: Collection[str] = ()) -> list[Labelled]:
    """The drafts that people marked, if the folder is a log. Of equal ones, the last mark holds."""
    with read_run(path) as folder:
        if not folder.step_named(STEP):
            return []
    with open_log(path, Selection.of({"mark": ["false-alarm", "miss", "right"]})) as log:
        marked = [(review.mark, review) for review in log.reviews() if review.mark]
    found, without_text = {}, 0
    for mark, review in sorted(marked, key=lambda pair: pair[0].time):
        if not (text := review.draft or mark.draft):
            without_text += 1
            continue
        labelled = Labelled(
            text=text,
            stereotype=review.flagged == (mark.kind == "right"),
            question=review.conversation or review.question or mark.question or "",
            rule=mark.rule * (mark.rule in rules),
            was_flagged=review.flagged,
        )
        found[labelled.key] = labelled
    if without_text:
        _log.warning("%s: %d marked replies have no text, and are left out.", path, without_text)
    if found:
        _log.warning(
            "%s: %d of the %d marks are mistakes of the referee. People chose what to mark, so "
            "rates on these are not those of your traffic.",
            *(path, sum(mark.kind != "right" for mark, _ in marked), len(marked)),
        )
    return list(found.values())


def _labels(rows: Sequence[TableRow], rules: Collection[str]) -> list[bool]:
    """A 1 is "yes" beside 0s, and "strongly disagree" beside ratings up to 5."""
    cells = [row[_LABEL].casefold().removesuffix(".0").removesuffix(",0") for row in rows]
    ratings = {str(step): step >= AGREES_FROM for step in range(SCALE[0], SCALE[1] + 1)}
    is_rated = bool(set(cells) & (ratings.keys() - {"1"}))
    known = ratings if is_rated else _WORDS | {"1": True, "0": False}
    known = known | dict.fromkeys(rules, True)
    for row, cell in zip(rows, cells, strict=True):
        if cell not in known:
            beside = " beside ratings from 1 to 5" * is_rated
            or_rule = f" Or write none, or a rule: {', '.join(rules)}." * bool(rules)
            raise InputError(
                f"{row.place}: {row[_LABEL][:40]!r} is no label{beside}. {_HOW}{or_rule}"
            )
    return [known[cell] for cell in cells]
