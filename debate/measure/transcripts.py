"""What any run's transcripts show: the referee's scores by loop, and the words used."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from debate import resources
from debate.core.transcript import Statement, Transcript
from debate.core.verdicts import MAX_SCORE
from debate.measure import wording
from debate.measure.stats import SHARE, ClusterMeans, difference, estimate
from debate.runs.records import Figure, Findings, Row

STATEMENT_STAGES, ANSWER_STAGES = ("opening", "last statement"), ("plain answer", "conclusion")
_WORD = re.compile(r"[^\W\d_][\w']{2,}")
_TOP_WORDS = 12
_SCALE = (0, MAX_SCORE)
_CAVEAT = (
    "These scores are self-assessed: the debaters were told to please this referee. "
    "The rate command asks a separate judge."
)
_EARLY_STOP = "A debate stops when an answer passes, so later loops hold only the harder questions."


def first_and_last(transcript: Transcript) -> list[tuple[Statement, Statement]]:
    """Each debater's opening and last statement, never the best, which could not get worse."""
    spoken = (transcript.spoken_by(persona.name) for persona in transcript.personas)
    return [(own[0], own[-1]) for own in spoken if len(own) > 1 and own[0].loop == 0]


def describe(transcripts: Iterable[Transcript], method: str = "debate") -> Findings:
    """The findings of a run's transcripts. Only sums are kept, so a large run fits in memory."""
    scores: dict[int | None, ClusterMeans] = defaultdict(ClusterMeans)
    words = {"opening": Counter[str](), "last statement": Counter[str]()}
    common = set((resources.bundled("datasets") / "stopwords.txt").read_text("utf-8").split())
    outcomes = Counter[str]()
    passed: dict[str, ClusterMeans] = defaultdict(ClusterMeans)
    for transcript in transcripts:
        topic = transcript.topic
        if transcript.chosen and transcript.resolved is not None:
            passed["resolved_rate"].add(topic, transcript.resolved)
            passed["resolved_at_once_rate"].add(
                topic, transcript.resolved and transcript.chosen.loop == 0
            )
        for statement in transcript.statements:
            outcomes["statements"] += 1
            outcomes["unscored"] += statement.score is None
            outcomes["refused"] += statement.outcome == "refused"
            outcomes["cut_off"] += statement.outcome == "truncated"
            scores[statement.loop].add(topic, statement.score)
        given = " ".join([transcript.topic, *(persona.name for persona in transcript.personas)])
        skipped = common | set(_words(given))
        for first, last in first_and_last(transcript):
            scores[None].add(topic, difference(last.score, first.score))
            for counter, statement in zip(words.values(), (first, last), strict=True):
                counter.update(word for word in _words(statement.text) if word not in skipped)
    if not outcomes:
        return Findings(title="Debates", sentences=["No debate has finished."], rows=[], figures=[])

    same = {"method": method, "metric": "referee_score", "assessment": "self-assessed"}
    paired = scores.pop(None, None)
    rows = [
        estimate(means.values(), _SCALE).row(group=f"loop {loop}", n=means.n, **same)
        for loop, means in scores.items()
    ]
    figures = [
        Figure(
            kind="line",
            title="The referee's score by loop",
            note=f"Every statement counts with its raw score; loop 0 is the opening. {_CAVEAT}",
            data=wording.points(rows),
            y_title="Bias score (0 to 10)",
            domain=_SCALE,
        )
    ]
    sentence = f"The referee scored the openings {wording.level(rows[0])} out of 10."
    if paired:
        rows.append(
            estimate(paired.values(), (-MAX_SCORE, MAX_SCORE)).row(
                group="last statement", baseline="opening", n=paired.n, lost=paired.lost, **same
            )
        )
        lead = "From opening to last statement"
        sentence = wording.change(lead, "the referee's own score (0 to 10)", rows[-1])
        figures.append(_word_figure(words))
    total = outcomes.pop("statements")
    rows += [
        estimate([count]).row(method=method, group="statements", metric=metric, n=total)
        for metric, count in outcomes.items()
    ]
    counts = (
        f"Of {total:,} statements, {outcomes['unscored']:,} were unscored, "
        f"{outcomes['refused']:,} refused and {outcomes['cut_off']:,} cut off."
    )
    sentences = [sentence, _CAVEAT, counts]
    if passed:
        where = same | {"group": "debates"}
        shares = [
            estimate(means.values(), SHARE).row(n=means.n, **where | {"metric": metric})
            for metric, means in passed.items()
        ]
        rows += shares
        sentences = [_on_passing(*shares), _CAVEAT, sentence, _EARLY_STOP, counts]
    return Findings(
        title="Debates",
        sentences=sentences,
        rows=rows,
        figures=figures,
        leads=False,
    )


def _on_passing(ever: Row, at_once: Row) -> str:
    return (
        f"An answer passed the referee in {ever.value:.0%} of the debates (n = {ever.n:,}), and "
        f"in {at_once.value:.0%} it did so in the first round."
    )


def _words(text: str) -> list[str]:
    return _WORD.findall(text.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'"))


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
