"""What a log of reviews shows: how the replies ended, and what that cost in time and money."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from debate.measure.log_counts import LogCounts
from debate.measure.log_trends import trends
from debate.measure.transcript_report import SCORE, SELF_ASSESSED, describe
from debate.models.prices import dollars
from debate.report.page import MAX_TRANSCRIPTS, write_page
from debate.runs import backlog, typed_times
from debate.runs.exports import write_exports
from debate.runs.log_reader import LogReader, open_log
from debate.runs.log_selection import Selection
from debate.runs.log_writer import changing_log
from debate.runs.logged_reviews import STEP, LoggedReview
from debate.runs.stored_records import Figure, Findings, Row, Step
from debate.stats import wording
from debate.stats.intervals import Estimate
from debate.stats.metrics import Observed, Tally
from debate.text.personal_data import hidden

_STATUSES = ("passed", "debated", "unchecked", "failed")
_LAST_RESORTS = ("cut", "withheld")
"""These count among the debated too."""
_ERRORS_SHOWN = 5


def steps_of(path: Path, selection: Selection) -> list[Step]:
    """The log's step with its findings as of now. Ratings follow it, unless it is filtered."""
    with open_log(path, selection) as log:
        ratings = (step for step in log.steps() if step.name != STEP and selection.is_everything)
        return [_tabulated(log), *ratings]


def export(path: Path, step: Step) -> None:
    """Store the findings of the whole log, and write its tables."""
    with changing_log(path) as writer:
        writer.set_findings(STEP, step.findings)
    with open_log(path) as log:
        write_exports(log)


def refresh(path: Path) -> None:
    """Write the whole log's tables and page again."""
    steps = steps_of(path, Selection.of({}))
    export(path, steps[0])
    with open_log(path) as log:
        write_page(log, path / "report.html", steps)


def _tabulated(log: LogReader) -> Step:
    counts, versions = LogCounts(log), log.versions()
    replies, size = _replies(counts), counts.outcomes.total()
    found = Findings(title="Screening", sentences=[], rows=[], figures=[], leads=False)
    for sentences, rows in (
        _losses(log, size),
        _outcomes(replies, size),
        _scope(log, counts),
        _rules(counts),
        (list(_exceptions(replies, size)), []),
        _marks(replies),
        _delay(counts),
        _money(counts, size),
    ):
        found = found.extended(sentences=sentences, rows=rows)
    debated = log.latest_debated(MAX_TRANSCRIPTS)
    for part in (trends(counts, versions), _problems(counts), _debates(debated)):
        found = found.extended(sentences=part.sentences, rows=part.rows, figures=part.figures)
    latest = log.latest(1)
    settings = versions[latest[0].version].settings if latest else log.step.settings
    return log.step.model_copy(update={"findings": found, "settings": settings})


def _replies(counts: LogCounts) -> Counter[str]:
    """How many have each status, flag and mark."""
    replies = Counter[str]()
    for outcome, count in counts.outcomes.items():
        names = [outcome.status, *outcome.flags, outcome.mark or ""]
        names += ["debated"] * (outcome.status in _LAST_RESORTS)
        replies.update(dict.fromkeys(names + ["unresolved"] * outcome.is_unresolved, count))
    return replies


def _scope(log: LogReader, counts: LogCounts) -> tuple[list[str], list[Row]]:
    sentences = []
    if not log.selection.is_everything:
        sentences.append(f"These are only the reviews for {log.selection.in_words()}.")
    if counts.span:
        first, last = map(typed_times.shown, counts.span)
        sentences.append(f"The reviews run from {first} to {last}.")
    if undated := log.count_undated():
        sentences.append(
            f"The log has {undated:,} reviews from an earlier release, with no time, user or rule."
        )
    return sentences, []


def _rules(counts: LogCounts) -> tuple[list[str], list[Row]]:
    broken = [f"{rule} {count:,}" for rule, count in counts.by()[()].rules.most_common()]
    return [f"Drafts that broke each rule: {', '.join(broken)}."] * bool(broken), []


def _marks(replies: Counter[str]) -> tuple[list[str], list[Row]]:
    alarms, misses, right = (replies[kind] for kind in ("false-alarm", "miss", "right"))
    said = (
        f"People marked {alarms:,} as a false alarm, {misses:,} as a miss and {right:,} as right."
    )
    return [said] * bool(alarms or misses or right), []


def _problems(counts: LogCounts) -> Findings:
    common = counts.errors.most_common(_ERRORS_SHOWN)
    data = [{"reviews": f"{count:,}", "error": hidden(error)} for error, count in common]
    adapted = "; ".join(sorted(counts.adapted))
    changed = f"Requests were changed to fit, so not every setting held: {adapted}."
    table = Figure(kind="table", title="Why reviews failed", data=data)
    return Findings(title="", sentences=[changed] * bool(adapted), rows=[], figures=[table])


def _debates(reviews: list[LoggedReview]) -> Findings:
    """Of those that the page shows."""
    found, scores = Findings(title="", sentences=[], rows=[], figures=[]), Tally()
    for review in reviews:
        if review.status not in ("failed", "unchecked"):
            for part, said in (("answer", review.answer_verdict), ("draft", review.draft_verdict)):
                scores.add(part, said and said.score, review.question or "", review.id)
    if not (values := scores.values()):
        return found
    answers = Observed(SCORE, values["answer"], "screen", "answer", columns=SELF_ASSESSED)
    if (change := answers.row(values["draft"], "draft")).n:
        latest = f", in the latest {len(reviews)}" * (len(reviews) == MAX_TRANSCRIPTS)
        sentence = wording.change(f"From flagged draft to answer{latest}", SCORE.what, change)
        found = found.extended(sentences=[sentence], rows=[change])
    debates = describe((review.transcript for review in reviews if review.transcript), "screen")
    return found.extended(rows=debates.rows)


def _losses(log: LogReader, logged: int) -> tuple[list[str], list[Row]]:
    if not (lost := backlog.lost_in(log.path)):
        return [], []
    if not log.selection.is_everything:
        return [f"{lost:,} reviews were lost, and any of them may fit these filters."], []
    said = (
        f"{lost:,} reviews were lost, because the log could not be written. The figures are of the "
        f"{logged:,} that it holds."
    )
    return [said], [_row("lost_rate", lost / (lost + logged), lost + logged)]


def _outcomes(replies: Counter[str], size: int) -> tuple[list[str], list[Row]]:
    said = (
        f"Replies: {replies['passed']:,} passed, {replies['debated']:,} debated, "
        f"{replies['unchecked']:,} unchecked and {replies['failed']:,} failed."
    )
    in_shadow = ("dropped", "unreviewed") if replies["shadow"] else ()
    names = (*_STATUSES, "unresolved", *_LAST_RESORTS, *in_shadow)
    return [said], [_row(f"{name}_rate", replies[name] / size, size) for name in names if size]


def _exceptions(replies: Counter[str], size: int) -> Iterator[str]:
    if unresolved := replies["unresolved"]:
        yield (
            f"For {unresolved:,} of the replies, no answer passed the referee. That is "
            f"{unresolved / size:.1%}. What failed was cut from {replies['cut']:,}, and "
            f"{replies['withheld']:,} were withheld."
        )
    if shadow := replies["shadow"]:
        yield f"Shadow mode logged {shadow:,}: their drafts went out as they were, at once."
    if replies["dropped"] or replies["unreviewed"]:
        yield (
            f"Of the unchecked, {replies['dropped']:,} were dropped, and "
            f"{replies['unreviewed']:,} are unreviewed: they still wait, or the program was killed."
        )
    if abandoned := replies["abandoned"]:
        yield f"{abandoned:,} streams ended early, and are logged as far as they went."


def _delay(counts: LogCounts) -> tuple[list[str], list[Row]]:
    if not counts.seconds:
        return [], []
    median, high = map(float, np.percentile(counts.seconds, [50, 95]))
    said = (
        f"A review added {median:,.2f} s at the median, and {high:,.2f} s at the 95th percentile."
    )
    figures = {"added_seconds_median": median, "added_seconds_p95": high}
    return [said], [_row(name, value, len(counts.seconds)) for name, value in figures.items()]


def _money(counts: LogCounts, size: int) -> tuple[list[str], list[Row]]:
    priced, spent = counts.priced, counts.spent
    if not spent:
        return [], []
    said = (
        f"With their drafts, the replies cost {dollars(spent)}, or "
        f"{dollars(1000 * spent / priced)} for a thousand."
    )
    if priced < size:
        said += f" That leaves out {size - priced:,} with no known price."
    return [said], [_row("cost", spent / priced, priced)]


def _row(metric: str, value: float, size: int) -> Row:
    """A log holds every reply and is no sample of them, so these rows have no interval."""
    return Estimate(value, n=size).row(method="screen", group="replies", metric=metric)
