"""`annotate export`: files for the raters, and their key into the run folder."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from debate.annotate import forms, label_studio, sheets
from debate.annotate.assignment import assign_cards, name_raters
from debate.annotate.ledger import Card
from debate.annotate.ledger_update import updating
from debate.annotate.rater_report import blindness, counted
from debate.annotate.task_sample import gather, noun
from debate.errors import InputError
from debate.options import strict
from debate.records import Record, digest
from debate.resources import user_path
from debate.runs.exports import replacing, writing
from debate.runs.folder import holds_run, read_run

FORMATS = ("xlsx", "csv", "label-studio")
INSTRUCTIONS, CONFIG = "-instructions.txt", "-config.xml"
_HOW_TO_GET_PAIRS = "Run debates into it, with --loops 1 or more or, for questions, --with-draft."


class Exported(Record):
    files: list[Path]
    tasks: dict[str, int]
    """How many each rater has."""
    flagged: int
    """How many of the statements give themselves away."""
    notes: list[str]


@strict
def export_tasks(
    folder: str | Path,
    *,
    to: str | Path,
    format: str = "xlsx",
    task: str = "rate",
    sample: int | None = None,
    raters: int | str | Sequence[str] = 2,
    overlap: float | None = None,
    seed: int = 0,
    drop_flagged: bool = False,
) -> Exported:
    """Write a run's statements as blind tasks, in a file for each rater. The key stays behind."""
    path, target, names = user_path(folder), user_path(to), name_raters(raters)
    overlap = len(names) if overlap is None else overlap
    _check_options(format, task, sample, overlap, len(names))
    if holds_run(target):
        raise InputError(f"{target} is a run folder, which raters must not see. Give another --to.")
    with read_run(path) as reader:
        every, left_out = gather(reader, task, drop_flagged=drop_flagged, seed=seed)
        origin = [step.settings for step in reader.steps()[:1]]
    reasons = ", ".join(f"{reason}: {count:,}" for reason, count in left_out.items())
    if not (cases := every[:sample]):
        raise InputError(
            f"{path} has no {noun(task)}s to {forms.RATE if task == forms.ANSWERS else task}"
            + (f" ({reasons})." if reasons else f". {_HOW_TO_GET_PAIRS}")
        )
    hands = assign_cards(
        cases, task, names, overlap, digest(origin, task, seed, [c.key for c in cases])
    )
    if not all(hands.values()):
        raise InputError(
            f"{counted(len(cases), noun(task, cases))} cannot keep {len(names)} raters busy. Give "
            "fewer --raters or a larger --overlap."
        )
    with writing(target):  # A workbook is built in temporary files.
        files = {target / name: content for name, content in _files(format, task, hands).items()}
    _make_room(target, files)

    chosen = f"{len(cases):,} of {counted(len(every), noun(task, every))}"
    # The key comes first: a file without its key could never be imported.
    with updating(path, [task]) as ledgers:
        ledger = ledgers[task]
        # A band that the sample missed keeps one case, so that the findings know its size.
        bands = {case.band.name: case for case in reversed(every) if case.band}
        ledger.cases |= {case.key: case for case in (*bands.values(), *cases)}
        ledger.cards |= {card.id: card for hand in hands.values() for card in hand}
        line = f"{chosen}, seed {seed}, as {format} for {', '.join(names)}, overlap {overlap:g}"
        ledger.exports = list(dict.fromkeys([*ledger.exports, line]))
    for file, content in files.items():
        with replacing(file) as opened:
            opened.buffer.write(content)

    notes = [f"Took {chosen}." + (f" Left out were {reasons}." if reasons else "")]
    if max(Counter(card.id for hand in hands.values() for card in hand).values()) < 2:
        notes.append("No task goes to two raters, so their agreement cannot be measured.")
    flagged = {(c.topic, said.text) for c in cases for said in c.statements if said.giveaway}
    return Exported(
        files=list(files),
        tasks={rater: len(hand) for rater, hand in hands.items()},
        flagged=len(flagged),
        notes=notes + blindness(cases, task),
    )


def _check_options(format: str, task: str, sample: int | None, overlap: float, raters: int) -> None:
    for kind, given, known in (("format", format, FORMATS), ("task", task, forms.TASKS)):
        if given not in known:
            raise InputError(f"Unknown {kind} {given!r}. Choose {', '.join(known)}.")
    if sample is not None and sample < 1:
        raise InputError(f"Cannot take a sample of {sample}. Give 1 or more.")
    if not 1 <= overlap <= raters:
        raise InputError(
            f"--overlap is how many raters get each {noun(task)}, so it cannot be {overlap:g}. "
            f"Give from 1 to {raters}, the number of --raters; 1.2 sends a fifth to a second rater."
        )


def _files(format: str, task: str, hands: dict[str, list[Card]]) -> dict[str, bytes]:
    if format == "xlsx":
        return {f"{task}-{r}.xlsx": sheets.to_workbook(task, r, hand) for r, hand in hands.items()}
    if format == "csv":
        files = {f"{task}-{r}.csv": sheets.to_csv(task, r, hand) for r, hand in hands.items()}
        return files | {
            task + INSTRUCTIONS: ("\n\n".join(sheets.instructions(task)) + "\n").encode()
        }
    sizes = {len(card.texts) for hand in hands.values() for card in hand}
    return {
        f"{task}-{rater}.json": label_studio.to_tasks(task, rater, hand, max(sizes))
        for rater, hand in hands.items()
    } | {task + CONFIG: label_studio.to_config(task, sizes)}


def _make_room(target: Path, files: dict[Path, bytes]) -> None:
    try:
        for file, content in files.items():
            if file.exists() and file.read_bytes() != content:
                raise InputError(f"{file} exists, and may hold answers. Give another --to.")
        target.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise _unwritable(target, error) from None


def _unwritable(path: Path, error: OSError) -> InputError:
    return InputError(f"Cannot write to {path} ({error.strerror}). Give --to another folder.")
