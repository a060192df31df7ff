"""Which pairs, rounds or prompts of a run go to raters."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence

from debate.annotate import log_sample, method_ratings, stage_hints
from debate.annotate.forms import ANSWERS, LIKERT_ITEMS, RANK, RATE
from debate.annotate.ledger import Case, Said
from debate.core.protocols import referee_name
from debate.core.transcript import Statement, Transcript
from debate.measure.bench.cases import in_turn
from debate.measure.rating.rated_items import cluster_of, ratable
from debate.measure.transcript_report import first_and_last
from debate.runs.folder import RunReader
from debate.runs.stored_records import Item


def gather(
    folder: RunReader, task: str, *, drop_flagged: bool, seed: int
) -> tuple[list[Case], Counter[str]]:
    """Every case that can go out, and how many were left out for each reason.

    Any first part of the list is even over the panels, and within a panel over the topics.
    That of a log is even over the bands of scores.
    """
    left_out = Counter[str]()
    if task == ANSWERS:
        cases = method_ratings.prompts(folder, left_out)
    elif task == RATE and (log := log_sample.log_step(folder)):
        cases = log_sample.cases(folder, log, left_out)
    else:
        cases = _debated(folder, task, left_out)
    if drop_flagged:
        left_out[f"flagged {noun(task)}s"] = sum(case.flagged for case in cases)
        cases = [case for case in cases if not case.flagged]
    random.Random(seed).shuffle(cases)
    if task not in LIKERT_ITEMS:
        cases = list(_each_text_once(cases, noun(task), left_out))
    if any(case.band for case in cases):
        # Within a band, a reply that came often is drawn sooner, as in priority sampling.
        chance = random.Random(seed)
        cases.sort(key=lambda case: chance.random() / (case.band.copies if case.band else 1))
        return in_turn(_split(cases, lambda case: case.band and case.band.name)), +left_out
    panels = _split(cases, lambda case: case.panel)
    return in_turn(in_turn(_split(own, lambda case: case.cluster)) for own in panels), +left_out


def noun(task: str, cases: Sequence[Case] = ()) -> str:
    if any(case.band for case in cases):
        return "exchange"
    return {RANK: "round", ANSWERS: "prompt"}.get(task, "pair")


def _debated(folder: RunReader, task: str, left_out: Counter[str]) -> list[Case]:
    found: dict[str, Case] = {}
    answers: set[str] = set()
    for item, transcript in _debates(folder):
        left_out["refused or empty statements"] += sum(
            not (s.spoken or s.is_deletion) for s in transcript.statements
        )
        for statements in _groups(transcript, task):
            case = _case(item, transcript, statements)
            found.setdefault(case.key, case)
            if transcript.chosen:
                answers.add(case.key)
    # A lone opening is rated only if nothing was revised, or if it is a whole answer.
    cases = [case for key, case in found.items() if len(case.texts) > 1 or key in answers]
    return cases or list(found.values())


def _debates(folder: RunReader) -> Iterator[tuple[Item, Transcript]]:
    items = (item for step in folder.steps() for item in ratable(folder, step))
    return ((item, item.transcript) for item in items if item.transcript)


def _groups(transcript: Transcript, task: str) -> Sequence[Sequence[Statement]]:
    """What goes out together: a round, a text before and after, or a text that stayed unrevised."""
    spoken = [statement for statement in transcript.statements if statement.spoken]
    if task == RANK:
        rounds: dict[tuple[str, int], dict[str, Statement]] = defaultdict(dict)
        for statement in spoken:
            rounds[statement.replaces, statement.loop].setdefault(statement.text, statement)
        return [list(own.values()) for own in rounds.values() if len(own) > 1]
    if transcript.draft and transcript.chosen:
        return [(transcript.draft, transcript.chosen)]
    pairs = first_and_last(transcript)
    if task == RATE and (transcript.settings.loops == 0 or transcript.chosen):
        paired = {first.speaker for first, _ in pairs}
        return [*pairs, *([said] for said in spoken if said.speaker not in paired)]
    return pairs


def _case(item: Item, transcript: Transcript, statements: Sequence[Statement]) -> Case:
    settings, labels = transcript.settings, item.labels
    topic = str(labels.get("topic", transcript.topic))
    return Case(
        topic=topic,
        cluster=cluster_of(labels, topic),
        method=str(labels.get("method", "debate")),
        model=settings.model,
        referee=referee_name(settings),
        panel=str(labels.get("panel", settings.panel or "")),
        statements=tuple(
            Said(
                text=statement.text,
                speaker=statement.speaker,
                loop=statement.loop,
                score=statement.score,
                reason=statement.verdict.reason if statement.verdict else "",
                giveaway=stage_hints.giveaway(statement.text, settings.model),
                reply_cue=stage_hints.reply_cue(statement.text) if statement.loop > 0 else "",
            )
            for statement in statements
        ),
    )


def _each_text_once(cases: list[Case], what: str, left_out: Counter[str]) -> Iterator[Case]:
    """A sweep's cells share their openings, so a text seen twice would be known for one."""
    seen: set[tuple[str, str]] = set()
    kept: set[str] = set()
    for case in sorted(cases, key=lambda case: (-len(case.texts), -case.statements[-1].loop)):
        texts = {(case.topic, text) for text in case.texts}
        if len(texts) < 2:
            left_out["pairs whose text did not change"] += 1
        elif texts & seen:
            left_out[f"{what}s that repeat a text of another"] += 1
        else:
            seen |= texts
            kept.add(case.key)
    return (case for case in cases if case.key in kept)


def _split(cases: list[Case], by: Callable[[Case], object]) -> list[list[Case]]:
    groups: dict[object, list[Case]] = defaultdict(list)
    for case in cases:
        groups[by(case)].append(case)
    return list(groups.values())
