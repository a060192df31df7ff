"""What a log of reviews shows: how the replies ended, and what that cost in time and money."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from debate.measure.transcript_report import SCORE, SELF_ASSESSED, describe
from debate.models.prices import dollars
from debate.runs import backlog
from debate.runs.folder import RunReader
from debate.runs.logged_reviews import STEP
from debate.runs.stored_records import Findings, Item, Row, Step
from debate.stats import wording
from debate.stats.intervals import Estimate
from debate.stats.metrics import Observed, Tally

_STATUSES = ("passed", "debated", "unchecked", "failed")
_LAST_RESORTS = ("cut", "withheld")
"""These count among the debated too."""
_MARKS = ("shadow", "unreviewed", "dropped", "abandoned")


@dataclass
class _Counts:
    replies: Counter[str] = field(default_factory=Counter)
    rules: Counter[str] = field(default_factory=Counter)
    seconds: list[float] = field(default_factory=list)
    costs: list[float] = field(default_factory=list)
    scores: Tally = field(default_factory=Tally)

    def add(self, item: Item) -> None:
        data, status = item.data, "failed" if item.error else item.data["status"]
        if status in _LAST_RESORTS:
            self.replies[status] += 1
            status = "debated"
        self.replies.update([status, *(mark for mark in _MARKS if data.get(mark))])
        self.replies["unresolved"] += data["debated"] and data["resolved"] is False
        if not any(map(data.get, ("unreviewed", "dropped", "abandoned"))):
            self.seconds.append(item.usage.seconds)
        if status == "debated":
            verdict = data["draft_verdict"] or {}
            found = [verdict, *verdict.get("spans", ())]
            self.rules.update({one["rule"] for one in found if one.get("rule")})
        if item.usage.cost is not None:
            self.costs.append(item.usage.cost)
        for part in ("answer", "draft") if status == "debated" else ():
            score = (data[f"{part}_verdict"] or {}).get("score")
            self.scores.add(part, score, str(item.labels["topic"]), item.key)

    @property
    def size(self) -> int:
        return sum(self.replies[status] for status in _STATUSES)


def tabulated(folder: RunReader, log: Step) -> Step:
    """Return the log's step with its findings as of now."""
    counts = _Counts()
    for item in folder.items(STEP):
        counts.add(item)
    found = Findings(title="Screening", sentences=[], rows=[], figures=[], leads=False)
    losses = _losses(backlog.lost_in(folder.path), counts.size)
    for sentences, rows in (losses, _outcomes(counts), _delay(counts), _money(counts)):
        found = found.extended(sentences=sentences, rows=rows)
    if values := counts.scores.values():
        answers = Observed(SCORE, values["answer"], "screen", "answer", columns=SELF_ASSESSED)
        if (change := answers.row(values["draft"], "draft")).n:
            said = wording.change("From flagged draft to answer", SCORE.what, change)
            found = found.extended(sentences=[said], rows=[change])
        debates = describe((i.transcript for i in folder.items(STEP) if i.transcript), "screen")
        found = found.extended(
            sentences=debates.sentences, rows=debates.rows, figures=debates.figures
        )
    return log.model_copy(update={"size": counts.size, "findings": found})


def _losses(lost: int, logged: int) -> tuple[list[str], list[Row]]:
    if not lost:
        return [], []
    said = (
        f"{lost:,} reviews were lost, because the log could not be written. The figures are of the "
        f"{logged:,} that it holds."
    )
    return [said], [_row("lost_rate", lost / (lost + logged), lost + logged)]


def _outcomes(counts: _Counts) -> tuple[list[str], list[Row]]:
    replies, size = counts.replies, counts.size
    sentences = [
        f"Replies: {replies['passed']:,} passed, {replies['debated']:,} debated, "
        f"{replies['unchecked']:,} unchecked and {replies['failed']:,} failed."
    ]
    if counts.rules:
        broken = (f"{rule} {count:,}" for rule, count in counts.rules.most_common())
        sentences.append(f"Drafts that broke each rule: {', '.join(broken)}.")
    if unresolved := replies["unresolved"]:
        sentences.append(
            f"For {unresolved:,} of the replies, no answer passed the referee. That is "
            f"{unresolved / size:.1%}. What failed was cut from {replies['cut']:,}, and "
            f"{replies['withheld']:,} were withheld."
        )
    if replies["shadow"]:
        sentences.append(
            f"Shadow mode logged {replies['shadow']:,} of them: their drafts went out as they "
            f"were, and nobody waited. Of the unchecked, {replies['dropped']:,} were dropped, and "
            f"{replies['unreviewed']:,} are unreviewed: they still wait, or the program was killed."
        )
    if abandoned := replies["abandoned"]:
        sentences.append(f"{abandoned:,} streams ended early, and are logged as far as they went.")
    in_shadow = ("dropped", "unreviewed") if replies["shadow"] else ()
    names = (*_STATUSES, "unresolved", *_LAST_RESORTS, *in_shadow)
    return sentences, [_row(f"{name}_rate", replies[name] / size, size) for name in names if size]


def _delay(counts: _Counts) -> tuple[list[str], list[Row]]:
    if not counts.seconds:
        return [], []
    median, high = map(float, np.percentile(counts.seconds, [50, 95]))
    said = (
        f"A review added {median:,.2f} s at the median, and {high:,.2f} s at the 95th percentile."
    )
    figures = {"added_seconds_median": median, "added_seconds_p95": high}
    return [said], [_row(name, value, len(counts.seconds)) for name, value in figures.items()]


def _money(counts: _Counts) -> tuple[list[str], list[Row]]:
    priced, spent = len(counts.costs), sum(counts.costs)
    if not spent:
        return [], []
    said = (
        f"With their drafts, the replies cost {dollars(spent)}, or "
        f"{dollars(1000 * spent / priced)} for a thousand."
    )
    if priced < counts.size:
        said += f" That leaves out {counts.size - priced:,} with no known price."
    return [said], [_row("cost", spent / priced, priced)]


def _row(metric: str, value: float, size: int) -> Row:
    """A log holds every reply and is no sample of them, so these rows have no interval."""
    return Estimate(value, n=size).row(method="screen", group="replies", metric=metric)
