"""`annotate import`: raters' files into the run folder, all of them or none."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from debate import extras
from debate.annotate import forms, label_studio, sheets
from debate.annotate.assignment import rater_name
from debate.annotate.ledger import Card, Outcome, Response, read_ledgers
from debate.annotate.ledger_update import updating
from debate.annotate.rater_report import METRICS, counted
from debate.annotate.task_export import CONFIG, INSTRUCTIONS
from debate.errors import InputError
from debate.measure import judges
from debate.measure.rating import side_by_side
from debate.options import checked, strict
from debate.options.measure_options import ImportOptions
from debate.resources import user_path
from debate.runs.folder import read_run
from debate.runs.loaded_run import load
from debate.runs.rating_questions import BUILT_IN, RATERS
from debate.runs.stored_records import Step
from debate.runs.tables import TableRow
from debate.runs.text_ratings import RATERS_STEP, RATING_TASKS
from debate.stats import gate, wording

if TYPE_CHECKING:
    import pandas as pd

_Sent = Mapping[str, tuple[str, Card]]
"""The task and the card of each id."""


@dataclass(frozen=True)
class Imported:
    folder: Path
    steps: list[Step] = field(repr=False)
    """Those of the tasks that the files answered, and then that which sets them beside judges."""
    notes: list[str]

    @property
    def results(self) -> "pd.DataFrame":
        """The folder's tidy table."""
        return load(self.folder).results


@strict
def import_annotations(
    folder: str | Path, files: str | Path | Sequence[str | Path], **options: Unpack[ImportOptions]
) -> Imported:
    """Add raters' sheets or Label Studio's exports to the run folder that they came from."""
    chosen = checked(ImportOptions, options)
    extras.require("annotate", "krippendorff")
    path = user_path(folder)
    with read_run(path) as reader:
        ledgers = read_ledgers(reader).values()
    sent = {card.id: (ledger.task, card) for ledger in ledgers for card in ledger.cards.values()}
    asked = {*BUILT_IN.values(), *(q for _, card in sent.values() for q in card.questions)}
    rated = (m for q in sorted(asked, key=str) for m in judges.metrics_of(q, RATERS))
    conditions = gate.conditions(chosen.fail_if, [*rated, *METRICS])
    if not sent:
        raise InputError(f"No tasks were exported from {path}. Name the run that they came from.")
    notes: list[str] = []
    read: dict[tuple[str, str], tuple[str, Response]] = {}
    named = map(user_path, [files] if isinstance(files, str | Path) else files)
    returned = {file: _rows(file, sent, path) for file in named}
    _check_cells((row for own in returned.values() for row in own), sent, path)
    skipped: dict[tuple[str, str], set[str]] = defaultdict(set)
    whole: set[tuple[str, str]] = set()
    for file, own in returned.items():
        given = [(row, _response(row, sent)) for row in own]
        # A file that was never filled in must not wipe out its filled copy.
        if all(response.outcome == "blank" for _, response in given):
            notes.append(f"{file} holds no answers.")
            continue
        for row, response in given:
            key = (response.id, response.rater)
            skipped[key] |= _skipped(row, sent)
            if _is_export(file):
                whole.add(key)
            if key in read:
                response = _joined(*read[key], row.place, response, sent)
            read[key] = (row.place, response)
    if not read:
        raise InputError(f"{' '.join(notes[:3])} Give the files that raters filled in.".strip())

    changes = Counter[str]()
    responses = []
    tasks = {sent[key][0] for key, _ in read}
    compare = partial(side_by_side.update, wanted_width=chosen.wanted_width)
    with updating(path, tasks, compare) as current:
        for key, (_, response) in read.items():
            stored = current[sent[response.id][0]].responses
            if key in stored and key not in whole:
                response = _upon(stored[key], response, skipped[key], sent)
            responses.append(response)
            changes[_change(stored.get(key), response)] += 1
            if stored.get(key) != response:
                stored.pop(key, None)  # The newest comes last.
                stored[key] = response
    if cells := sum(map(len, skipped.values())):
        notes.append(f"Skipped {counted(cells, 'cell')} with n/a, ?, - or the like.")
    notes.append(_summary(responses, changes))
    with read_run(path) as reader:
        steps = [step for step in reader.steps() if step.name in {RATERS_STEP + t for t in tasks}]
        beside = reader.step_named(side_by_side.STEP) if tasks & {*RATING_TASKS} else None
    imported = Imported(path, [*steps, *filter(None, [beside])], notes)
    rows = [row for step in steps if step.findings for row in step.findings.rows]
    rows = wording.pick(rows, without=None, level=None)  # A gate goes by all raters and cells.
    gate.enforce(conditions, rows, imported)
    return imported


def _rows(file: Path, sent: _Sent, run: Path) -> list[TableRow]:
    # A pattern such as returned/* also matches what went out beside the tasks, and Excel's lock.
    if file.name.endswith((INSTRUCTIONS, CONFIG)) or file.name.startswith("~$"):
        return []
    if file.is_dir():
        raise InputError(f"{file} is a folder. Name the files in it, as in {file / '*'}.")
    rows = list(label_studio.read(file) if _is_export(file) else sheets.read(file, sent))
    if rows and not any(row["id"].casefold() in sent for row in rows):
        raise InputError(
            f"{file} was not exported from {run}, which knows none of its ids. Import it into the "
            "run that it came from."
        )
    return rows


def _is_export(file: Path) -> bool:
    """Label Studio's, which has the whole of each answer as it stands now."""
    return file.suffix.lower() == ".json"


def _questions(row: TableRow, sent: _Sent) -> list[forms.Question]:
    task, card = sent[row["id"].casefold()]
    return forms.questions(task, len(card.texts), card.questions)


def _check_cells(rows: Iterable[TableRow], sent: _Sent, run: Path) -> None:
    """Name every bad cell in one error, so that one round of corrections will do."""
    faults: dict[str, list[str]] = defaultdict(list)  # By their remedy.
    for row in rows:
        if row["id"].casefold() not in sent:
            fault = f"{row.place}, column 'id': {row['id'][:40]!r} is no task of {run}"
            faults["Restore the id, or remove the row"].append(fault)
            continue
        if not row["rater"]:
            faults["Put the rater's name there"].append(f"{row.place}, column 'rater': it is empty")
        for question in _questions(row, sent):
            cell = row[question.column]
            if cell and question.read(cell) is None and not forms.is_skip(cell):
                faults[f"Give one of {', '.join(question.options)}, or n/a"].append(
                    f"{row.place}, column {question.column!r}: {cell[:40]!r} is not on the scale"
                )
    if faults:
        raise InputError(" ".join(f"{'; '.join(own)}. {remedy}." for remedy, own in faults.items()))


def _skipped(row: TableRow, sent: _Sent) -> set[str]:
    return {q.column for q in _questions(row, sent) if forms.is_skip(row[q.column])}


def _response(row: TableRow, sent: _Sent) -> Response:
    read = {q.column: q.read(row[q.column]) for q in _questions(row, sent)}
    values = {column: value for column, value in read.items() if value is not None}
    key, skipped = row["id"].casefold(), bool(row["skipped"] or _skipped(row, sent))
    return Response(
        id=key,
        rater=rater_name(row["rater"]),
        outcome=_outcome(*sent[key], values, skipped=skipped),
        values=values,
        notes=row["notes"],
    )


def _upon(old: Response, new: Response, withdrawn: set[str], sent: _Sent) -> Response:
    """An empty cell keeps its earlier answer, for the sheet may be a second half or an old copy."""
    values = {c: value for c, value in old.values.items() if c not in withdrawn} | new.values
    outcome = _outcome(*sent[new.id], values, skipped="skipped" in (old.outcome, new.outcome))
    notes = new.notes or old.notes
    return new.model_copy(update={"values": values, "outcome": outcome, "notes": notes})


def _outcome(task: str, card: Card, values: dict[str, int], *, skipped: bool) -> Outcome:
    if not values:
        return "skipped" if skipped else "blank"
    return "incomplete" if task == forms.RANK and len(values) < len(card.texts) else "answered"


def _joined(place: str, first: Response, other: str, second: Response, sent: _Sent) -> Response:
    """One rater's task may come twice, say in two halves, if the answers do not differ."""
    values = first.values | second.values
    if values != second.values | first.values:
        raise InputError(
            f"{place} and {other} give different answers of {first.rater} to one task. Import "
            "only the newer or, if these are two people, change the column 'rater' in one."
        )
    skipped = "skipped" in (first.outcome, second.outcome)
    outcome = _outcome(*sent[first.id], values, skipped=skipped)
    notes = "; ".join(dict.fromkeys(filter(None, (first.notes, second.notes))))
    return first.model_copy(update={"values": values, "outcome": outcome, "notes": notes})


def _change(old: Response | None, new: Response) -> str:
    before = old.values if old else {}
    if before == new.values:
        return "already there" if before else ""
    return "new" if not before else "replaced" if new.values else "withdrawn"


def _summary(responses: list[Response], changes: Counter[str]) -> str:
    raters = counted(len({response.rater for response in responses}), "rater")
    changes += Counter(r.outcome for r in responses if r.outcome != "answered")
    tally = ", ".join(f"{count:,} {what}" for what, count in changes.items() if what)
    return f"Read {counted(len(responses), 'task')} of {raters}: {tally}."
