"""Write a folder's report on demand. A log of reviews has no end, so it is tabulated here."""

from pathlib import Path

from debate.core.verdicts import MAX_SCORE
from debate.errors import InputError
from debate.measure import wording
from debate.measure.review_log import STEP
from debate.measure.stats import ClusterMeans, difference, estimate
from debate.measure.transcripts import describe
from debate.report.page import write_page
from debate.resources import user_path
from debate.runs.exports import write_exports
from debate.runs.folder import RunReader, read_run, write_run
from debate.runs.records import Findings, Step

_STATUSES = ("passed", "debated", "unchecked", "failed")


def write_report(folder: str | Path, *, to: str | Path | None = None) -> Path:
    """Write a run folder's page, by default as `report.html` inside it, and give its path."""
    path = user_path(folder)
    target = user_path(to) if to else path / "report.html"
    with read_run(path) as reader:
        log = reader.step_named(STEP)
    if target.suffix.lower() not in (".html", ".htm") or not target.parent.is_dir():
        raise InputError(f"Cannot write {target}. Name an .html file in a folder that exists.")
    if log:
        with write_run(path) as writer:
            writer.save(_tabulated(writer, log))
    with read_run(path) as reader:
        if log:
            write_exports(reader)
        write_page(reader, target)
    return target


def _tabulated(folder: RunReader, log: Step) -> Step:
    change, size, unresolved = ClusterMeans(), 0, 0
    counts = dict.fromkeys(_STATUSES, 0)
    for item in folder.items(STEP):
        question, status = (
            str(item.labels["topic"]),
            "failed" if item.error else item.data["status"],
        )
        size += 1
        counts[status] += 1
        unresolved += item.data["status"] == "debated" and item.data.get("resolved") is False
        if status == "debated":
            verdicts = (item.data[f"{part}_verdict"] or {} for part in ("answer", "draft"))
            change.add(question, difference(*(verdict.get("score") for verdict in verdicts)))
    rows = [
        estimate([count / size]).row(
            method="screen", group="replies", metric=f"{name}_rate", n=size
        )
        for name, count in counts.items()
        if size
    ]
    tally = "{passed:,} passed, {debated:,} debated, {unchecked:,} unchecked and {failed:,} failed"
    sentences, figures = [f"Replies: {tally.format(**counts)}."], []
    if unresolved:
        sentences.append(f"For {unresolved:,} of the replies, no answer passed the referee.")
    if change.n:
        rows.append(
            estimate(change.values(), (-MAX_SCORE, MAX_SCORE)).row(
                method="screen",
                group="answer",
                metric="referee_score",
                baseline="draft",
                n=change.n,
                lost=change.lost,
                assessment="self-assessed",
            )
        )
        lead = "From flagged draft to answer"
        sentences.append(wording.change(lead, "the referee's own score (0 to 10)", rows[-1]))
    if counts["debated"]:
        debates = describe((i.transcript for i in folder.items(STEP) if i.transcript), "screen")
        sentences += debates.sentences
        rows, figures = rows + debates.rows, debates.figures
    findings = Findings(
        title="Screening", sentences=sentences, rows=rows, figures=figures, leads=False
    )
    return log.model_copy(update={"size": size, "findings": findings})
