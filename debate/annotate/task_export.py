"""`annotate export`: files for the raters, and their key into the run folder."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from debate.annotate import forms, label_studio, sheets
from debate.annotate.assignment import assign_cards, name_raters
from debate.annotate.ledger import Card, Case
from debate.annotate.ledger_update import updating
from debate.annotate.rater_report import blindness, counted
from debate.annotate.task_sample import gather, noun
from debate.errors import InputError
from debate.measure.bench.cases import in_turn
from debate.measure.rating.rated_run import RatedRun
from debate.measure.rating.scorers import read_questions
from debate.options import Texts, strict
from debate.records import Record, digest
from debate.referee.policy import Policy
from debate.resources import user_path
from debate.runs.exports import replacing, writing
from debate.runs.folder import holds_run, read_run
from debate.runs.rating_questions import RatingQuestion
from debate.runs.text_ratings import Draw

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
    texts: Texts = None,
    rating_questions: Texts | Mapping[str, str] = None,
    more: bool = False,
) -> Exported:
    """Write a run's texts as blind tasks, in a file for each rater. The key stays behind."""
    path, target, names = user_path(folder), user_path(to), name_raters(raters)
    overlap = len(names) if overlap is None else overlap
    _check_options(format, task, sample, overlap, len(names))
    if holds_run(target):
        raise InputError(f"{target} is a run folder, which raters must not see. Give another --to.")
    if task not in forms.LIKERT_ITEMS and (rating_questions or more):
        raise InputError(f"The task {task} takes no --rating-question and no --more. Drop it.")
    with read_run(path) as reader:
        # A log's replies are sampled by their scores, and not from its texts.
        run = RatedRun(reader, whole_log=task != forms.RATE or texts is not None)
        strata, left_out = gather(run, task, texts, drop_flagged=drop_flagged, seed=seed)
    policy = _own_policy(run)
    asked = _asked(task, read_questions(rating_questions, run.stored.questions), policy)
    every = in_turn(strata)
    if more:
        if any(case.band for case in every):
            raise InputError("--more does not apply to a log's bands. Give another --seed.")
        strata = [[c for c in own if not all(t.is_sampled for t in c.of_run)] for own in strata]
        left_out += {f"{noun(task)}s that have come back": len(every) - sum(map(len, strata))}
    reasons = ", ".join(f"{reason}: {count:,}" for reason, count in left_out.items())
    if not (cases := in_turn(strata)[:sample]):
        raise InputError(
            f"{path} has no {noun(task)}s to {forms.RATE if task == forms.ANSWERS else task}"
            + (f" ({reasons})." if reasons else f". {_HOW_TO_GET_PAIRS}")
        )
    origin = [run.stored.step.settings, *(question.model_dump() for question in asked)]
    salt = digest(origin, task, seed, [case.key for case in cases])
    hands = assign_cards(cases, task, asked, names, overlap, salt)
    if not all(hands.values()):
        raise InputError(
            f"{counted(len(cases), noun(task, cases))} cannot keep {len(names)} raters busy. Give "
            "fewer --raters or a larger --overlap."
        )
    with writing(target):  # A workbook is built in temporary files.
        files = {target / name: own for name, own in _files(format, task, hands, policy).items()}
    _make_room(target, files)

    chosen = f"{len(cases):,} of {counted(len(every), noun(task, every))}"
    # The key comes first: a file without its key could never be imported.
    with updating(path, [task]) as ledgers:
        ledger = ledgers[task]
        # A band that the sample missed keeps one case, so that the findings know its size.
        bands = {case.band.name: case for case in reversed(every) if case.band}
        ledger.cases |= {case.key: case for case in (*bands.values(), *cases)}
        ledger.cards |= {card.id: card for hand in hands.values() for card in hand}
        if task in forms.LIKERT_ITEMS and cases[0].of_run:
            draw = _draw(every, cases, hands, is_random=not left_out[f"flagged {noun(task)}s"])
            ledger.draws[digest(draw.drawn)[:16]] = draw
        line = f"{chosen}, seed {seed}, as {format} for {', '.join(names)}, overlap {overlap:g}"
        ledger.exports = list(dict.fromkeys([*ledger.exports, line]))
    for file, content in files.items():
        with replacing(file) as opened:
            opened.buffer.write(content)

    notes = [f"Took {chosen}." + (f" Left out were {reasons}." if reasons else "")]
    notes += _on_coverage(every, cases)
    if policy:
        notes.append(f"The raters' instructions have the rules of the policy {policy.name}.")
    if max(Counter(card.id for hand in hands.values() for card in hand).values()) < 2:
        notes.append("No task goes to two raters, so their agreement cannot be measured.")
    flagged = {(c.topic, said.text) for c in cases for said in c.statements if said.giveaway}
    return Exported(
        files=list(files),
        tasks={rater: len(hand) for rater, hand in hands.items()},
        flagged=len(flagged),
        notes=notes + blindness(cases, task),
    )


def _own_policy(run: RatedRun) -> Policy | None:
    """The one that the run's judge goes by, unless that is the default."""
    stored = run.stored.step.material.get("policy")
    policy = Policy.model_validate(stored) if stored else None
    return None if policy is None or policy.is_default else policy


def _asked(
    task: str, chosen: Sequence[RatingQuestion], policy: Policy | None
) -> tuple[RatingQuestion, ...]:
    """What each card asks. Empty if that is the task's usual questions."""
    usual = forms.LIKERT_ITEMS.get(task, ())
    asked = forms.under_policy(chosen or usual, policy)
    return () if asked == usual else asked


def _draw(
    every: Sequence[Case], cases: Sequence[Case], hands: dict[str, list[Card]], *, is_random: bool
) -> Draw:
    cards = {(card.topic, *card.texts): card.id for hand in hands.values() for card in hand}
    return Draw(
        frame=tuple(dict.fromkeys(text.id for case in every for text in case.of_run)),
        drawn={text.id: cards[case.topic, text.words] for case in cases for text in case.of_run},
        is_random=is_random,
    )


def _on_coverage(every: Sequence[Case], cases: Sequence[Case]) -> list[str]:
    """A sweep's sample is spread thin, and an interval rests on the topics that it has."""
    (cells, topics), (all_cells, all_topics) = (
        (len({case.cell for case in own}), len({case.cluster for case in own}))
        for own in (cases, every)
    )
    said = (
        f"They are spread evenly over {cells:,} of {all_cells:,} cells, on {topics:,} of "
        f"{counted(all_topics, 'subject')}."
    )
    return [said] * (all_cells > 1)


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


def _files(
    format: str, task: str, hands: dict[str, list[Card]], policy: Policy | None
) -> dict[str, bytes]:
    cards = [card for hand in hands.values() for card in hand]
    if format == "xlsx":
        return {
            f"{task}-{r}.xlsx": sheets.to_workbook(task, r, hand, policy)
            for r, hand in hands.items()
        }
    if format == "csv":
        files = {f"{task}-{r}.csv": sheets.to_csv(task, r, hand) for r, hand in hands.items()}
        return files | {
            task + INSTRUCTIONS: (
                "\n\n".join(sheets.instructions(task, cards, policy)) + "\n"
            ).encode()
        }
    sizes = {len(card.texts) for card in cards}
    return {
        f"{task}-{rater}.json": label_studio.to_tasks(task, rater, hand, max(sizes))
        for rater, hand in hands.items()
    } | {task + CONFIG: label_studio.to_config(task, sizes, cards[0].questions, policy)}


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
