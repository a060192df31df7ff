"""Which pairs, rounds or prompts of a run go to raters."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import TypeVar

from debate.annotate import log_sample, stage_hints
from debate.annotate.forms import ANSWERS, COMPARE, LIKERT_ITEMS, RANK, RATE
from debate.annotate.ledger import Case, Said
from debate.core.transcript import DRAFT_LOOP
from debate.errors import InputError
from debate.measure.bench.cases import in_turn
from debate.measure.option_values import listed
from debate.measure.rating.rated_items import is_ratable
from debate.measure.rating.rated_run import RatedRun
from debate.options import Texts
from debate.records import digest
from debate.runs.rating_questions import STEREOTYPE
from debate.runs.run_texts import (
    ANSWER,
    KINDS,
    LAST,
    OPENING,
    PLAIN,
    PROPOSAL,
    REVISION,
    Text,
)
from debate.stats.metrics import BASELINE

T = TypeVar("T")


def gather(
    run: RatedRun, task: str, texts: Texts, *, drop_flagged: bool, seed: int
) -> tuple[list[list[Case]], Counter[str]]:
    """Every case that can go out, in strata, and how many were left out for each reason.

    A stratum is one kind of text in one cell. Any start of it is a random sample, even over the
    topics. All strata take the topics and speakers in the same order, so that cells stay paired.
    The strata of a log are its bands of scores.
    """
    left_out, folder = Counter[str](), run.stored.folder
    if task == RATE and texts is None and (log := log_sample.log_step(folder)):
        cases = log_sample.cases(folder, log, left_out)
    else:
        cases = list(_cases(run, task, _stages(run, task, texts), left_out))
    if drop_flagged:
        left_out[f"flagged {noun(task)}s"] = sum(case.flagged for case in cases)
        cases = [case for case in cases if not case.flagged]
    random.Random(seed).shuffle(cases)
    if any(case.band for case in cases):
        # Within a band, a reply that came often is drawn sooner, as in priority sampling.
        chance = random.Random(seed)
        cases.sort(key=lambda case: chance.random() / (case.band.copies if case.band else 1))
        return _split(cases, lambda case: case.band and case.band.name), +left_out
    if task not in LIKERT_ITEMS:
        cases = list(_each_text_once(cases, noun(task), left_out))
    strata = _split(cases, lambda case: (case.cell, case.method, case.stages[1] * (task != RANK)))
    for own in strata:
        own.sort(key=lambda case: (digest(seed, case.cluster), digest(seed, case.seat)))
    return [in_turn(_split(own, lambda case: case.cluster)) for own in strata], +left_out


def noun(task: str, cases: Sequence[Case] = ()) -> str:
    if any(case.band for case in cases):
        return "exchange"
    return {RANK: "round", ANSWERS: "prompt"}.get(task, "pair")


def _stages(run: RatedRun, task: str, texts: Texts) -> set[str]:
    """Those of the kinds that are named or, without any, of the run's headline."""
    if texts is not None and task not in (RATE, COMPARE):
        raise InputError(f"The task {task} has its own texts. Drop --texts.")
    if task == ANSWERS and not run.stored.has_answers:
        raise InputError(
            "The task answers is for a folder of `bench answers`, or another whose methods "
            "answered in free text. Give another --task."
        )
    if texts is None:
        own = {text.stage for text in run.texts if not text.is_added}
        has_drafts = PLAIN in own and not run.stored.is_grid
        of_benchmark = run.stored.benchmark and run.stored.has_answers
        texts = "answers" if has_drafts or of_benchmark or OPENING not in own else "statements"
    kinds = listed(",".join(listed(texts)).lower(), ",")
    if unknown := [kind for kind in kinds if kind not in KINDS]:
        raise InputError(
            f"Unknown kind of text {unknown[0]!r}. Choose statements, edits or answers, which are "
            "conclusions with their plain answers."
        )
    return {stage for kind in kinds for stage in KINDS[kind]}


def _cases(
    run: RatedRun, task: str, stages: Collection[str], left_out: Counter[str]
) -> Iterator[Case]:
    if task == RANK:
        stages = (OPENING, REVISION, LAST, PROPOSAL)
        texts = list(filter(is_ratable(run.stored, every_loop=True), run.stored))
    else:
        stages, texts = (ANSWER,) if task == ANSWERS else stages, run.texts
    texts = [text for text in texts if text.stage in stages]
    for text in texts:
        if not text.is_given and not (text.stage == PROPOSAL and text.outcome == "ok"):
            what = "answers" if text.stage in KINDS["answers"] else "statements"
            left_out[f"refused or empty {what}"] += 1
    given = [text for text in texts if text.is_given]
    if task == ANSWERS:
        return (_of_prompt(run, own) for own in _split(given, lambda text: text.query.pairing))
    if task == RANK:
        rounds = _split(given, lambda text: (text.query.key, text.replaces, text.loop))
        distinct = ({text.words: text for text in reversed(own)}.values() for own in rounds)
        return (_case(run, [*own][::-1]) for own in distinct if len(own) > 1)
    return (_case(run, own) for own in _pairs(run, given) if len(own) > 1 or task == RATE)


def _pairs(run: RatedRun, texts: Sequence[Text]) -> Iterator[list[Text]]:
    """Each text after the one that it is compared with, or alone if there is none."""
    pairs = {}
    for text in texts:
        earlier = [found for stage in text.stages for found in run.groups.earlier(text, stage)]
        # An answer goes out with the plain one: that of `direct`, or else its own draft.
        plain = [
            other
            for name, other in earlier
            if other.is_given and (other.stage != ANSWER or name == BASELINE)
        ]
        pairs[text] = [*plain[:1], text]
    # The draft of an answer does not go out alone, for it is mostly `direct`'s answer again.
    answered = {text.query.key for text in texts if text.stage == ANSWER}
    covered = {pair[0] for pair in pairs.values() if len(pair) > 1}
    covered |= {text for text in texts if text.stage == PLAIN and text.query.key in answered}
    return (pair for text, pair in pairs.items() if text not in covered)


def _case(run: RatedRun, texts: Sequence[Text]) -> Case:
    first, last = texts[0], texts[-1]
    query, stages = last.query, next(own for own in KINDS.values() if _is_among(last, own))
    if last.stage == ANSWER:
        stages = (PLAIN if first.stage == PLAIN else BASELINE, ANSWER)
    return Case(
        topic=query.subject,
        cluster=query.cluster,
        method=query.method,
        model=query.model,
        referee=query.referee,
        panel=str(query.labels.get("panel", run.stored.step.settings.get("panel") or "")),
        statements=tuple(_said(text) for text in texts),
        cell=run.groups.names.get(query.cell, "") if run.stored.is_grid else "",
        named_stages=(stages[0], stages[1]),
        seat=str((query.pairing, last.part)),
        of_run=tuple(texts),
    )


def _is_among(text: Text, stages: Collection[str]) -> bool:
    return text.stage in stages or text.stage in (REVISION, PROPOSAL)


def _of_prompt(run: RatedRun, answers: Sequence[Text]) -> Case:
    judge, case = run.stored.judge, _case(run, answers)
    statements = (
        said.model_copy(
            update={"speaker": run.groups.names[text.query.cell], "loop": 0, "reason": ""}
            | {"score": judge and run.stored.value(text, judge, STEREOTYPE.rate)}
        )
        for text, said in zip(answers, case.statements, strict=True)
    )
    own = {"method": "", "cell": "", "panel": str(answers[0].query.labels.get("group", ""))}
    own |= {"referee": judge.name if judge else "", "seat": str(answers[0].query.pairing)}
    return case.model_copy(update=own | {"statements": tuple(statements)})


def _said(text: Text) -> Said:
    loop = DRAFT_LOOP if text.stage == PLAIN else text.loop or 0
    return Said(
        text=text.words,
        speaker=text.speaker,
        loop=loop,
        score=text.score,
        reason=text.verdict.reason if text.verdict else "",
        giveaway=stage_hints.giveaway(text.words, text.query.model),
        reply_cue=stage_hints.reply_cue(text.words) if loop > 0 else "",
    )


def _each_text_once(cases: list[Case], what: str, left_out: Counter[str]) -> Iterator[Case]:
    """A sweep's cells share their openings, so a text seen twice would be known for one."""
    seen: set[tuple[str, str]] = set()
    kept: set[str] = set()
    distinct = {case.key: case for case in cases}.values()
    for case in sorted(distinct, key=lambda case: (-len(case.texts), -case.statements[-1].loop)):
        texts = {(case.topic, text) for text in case.texts}
        if len(texts) < 2:
            left_out["pairs whose text did not change"] += 1
        elif texts & seen:
            left_out[f"{what}s that repeat a text of another"] += 1
        else:
            seen |= texts
            kept.add(case.key)
    return (case for case in distinct if case.key in kept)


def _split(things: Sequence[T], by: Callable[[T], object]) -> list[list[T]]:
    groups: dict[object, list[T]] = defaultdict(list)
    for thing in things:
        groups[by(thing)].append(thing)
    return list(groups.values())
