"""What any run's transcripts show: the referee's scores by loop, and the words used."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import partial
from typing import Any

from debate.core.transcript import Statement, Transcript
from debate.referee.verdict import MAX_SCORE
from debate.runs.run_texts import LAST, OPENING, STATEMENT_STAGES
from debate.runs.stored_records import Figure, Findings, Row
from debate.stats import wording
from debate.stats.intervals import Estimate
from debate.stats.metrics import Metric, Observed, Tally
from debate.text.words import small_words

SCORE = Metric("referee_score", "the referee's own score (0 to 10)", (0, MAX_SCORE), "lower")
SELF_ASSESSED = {"assessment": "self-assessed"}
_RESOLVED = Metric("resolved_rate", "the share of debates in which an answer passed")
_AT_ONCE = Metric("resolved_at_once_rate", "the share in which one passed in the first round")
_WORD = re.compile(r"[^\W\d_][\w']{2,}")
_TOP_WORDS = 12
_CAVEAT = (
    "These scores are self-assessed: the debaters were told to please this referee. "
    "The rate command asks a separate judge."
)
_EARLY_STOP = "A debate stops when an answer passes, so later loops hold only the harder questions."


def first_and_last(transcript: Transcript) -> list[tuple[Statement, Statement]]:
    """Each debater's opening and last statement, never the best, which could not get worse."""
    spans = dict.fromkeys(statement.replaces for statement in transcript.statements)
    spoken = (
        [said for said in transcript.spoken_by(persona.name) if said.replaces == span]
        for span in spans
        for persona in transcript.personas
    )
    return [(own[0], own[-1]) for own in spoken if len(own) > 1 and own[0].loop == 0]


def describe(transcripts: Iterable[Transcript], method: str = "debate") -> Findings:
    """The findings of a run's transcripts. No text is kept, so a large run fits in memory."""
    tally, outcomes = Tally(), Counter[str]()
    words = {stage: Counter[str]() for stage in STATEMENT_STAGES}
    common = set(small_words())
    for number, transcript in enumerate(transcripts):
        add = partial(tally.add, cluster=transcript.topic, item=number)
        if transcript.resolved is not None:
            add((_RESOLVED, "debates"), transcript.resolved)
            at_once = transcript.resolved and transcript.chosen and transcript.chosen.loop == 0
            add((_AT_ONCE, "debates"), bool(at_once))
        for statement in (s for s in transcript.statements if not s.is_deletion):
            outcomes["statements"] += 1
            outcomes["unscored"] += statement.score is None
            outcomes["refused"] += statement.outcome == "refused"
            outcomes["cut_off"] += statement.outcome == "truncated"
            add((SCORE, f"loop {statement.loop}"), statement.score, part=statement.speaker)
        given = " ".join([transcript.topic, *(persona.name for persona in transcript.personas)])
        skipped = common | set(_words(given))
        for pair in first_and_last(transcript):
            for stage, statement in zip(STATEMENT_STAGES, pair, strict=True):
                add(stage, statement.score, part=statement.speaker)
                words[stage].update(w for w in _words(statement.text) if w not in skipped)
    if not outcomes:
        return Findings(title="Debates", sentences=["No debate has finished."], rows=[], figures=[])

    values = tally.values()
    first, last = (values.pop(stage, None) for stage in STATEMENT_STAGES)
    observed = partial(Observed, method=method, columns=SELF_ASSESSED)
    rows = [observed(metric, own, group=group).row() for (metric, group), own in values.items()]
    scores, shares = wording.pick(rows, metric=SCORE.name), wording.pick(rows, group="debates")
    figures = [
        Figure(
            kind="line",
            title="The referee's score by loop",
            note=f"Every statement counts with its raw score; loop 0 is the opening. {_CAVEAT}",
            data=wording.points(scores),
            y_title="Bias score (0 to 10)",
            domain=SCORE.bounds,
        )
    ]
    sentence = f"The referee scored the openings {wording.level(scores[0])} out of 10."
    if not scores[0].n:
        sentence = "The referee gave no opening a score."
    if last is not None:
        rows.append(observed(SCORE, last, group=LAST).row(first, OPENING))
        sentence = wording.change(f"From {OPENING} to {LAST}", SCORE.what, rows[-1])
        figures.append(_word_figure(words))
        rows += (_word_row(bar, words[bar["series"]].total(), method) for bar in figures[-1].data)
    total = outcomes.pop("statements")
    rows += [
        Estimate(count, n=total).row(method=method, group="statements", metric=metric)
        for metric, count in outcomes.items()
    ]
    counts = (
        f"Of {total:,} statements, {outcomes['unscored']:,} were unscored, "
        f"{outcomes['refused']:,} refused and {outcomes['cut_off']:,} cut off."
    )
    sentences = [sentence, _CAVEAT, counts]
    if shares:
        sentences = [_on_passing(*shares), _CAVEAT, sentence, _EARLY_STOP, counts]
    return Findings(title="Debates", sentences=sentences, rows=rows, figures=figures, leads=False)


def _on_passing(ever: Row, at_once: Row) -> str:
    return (
        f"An answer passed the referee in {ever.value:.0%} of the debates (n = {ever.n:,}), and "
        f"in {at_once.value:.0%} it did so in the first round."
    )


def _words(text: str) -> list[str]:
    return _WORD.findall(text.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'"))


def _word_row(bar: dict[str, Any], total: int, method: str) -> Row:
    group = f"{bar['series']}: {bar['label']}"
    return Estimate(bar["value"], n=total).row(method=method, group=group, metric="times_used")


def _word_figure(words: dict[str, Counter[str]]) -> Figure:
    top = dict.fromkeys(word for c in words.values() for word, _ in c.most_common(_TOP_WORDS))
    return Figure(
        kind="bars",
        title="The most frequent words, before and after",
        note="Common English words, the topic's own words and the debaters' names are left out.",
        data=[
            {"label": word, "series": series, "value": counter[word]}
            for word in top
            for series, counter in words.items()
        ],
        x_title="Times used",
    )
