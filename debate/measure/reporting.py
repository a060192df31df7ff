"""Write a folder's report on demand. A log of reviews has no end, so it is tabulated here."""

import os
from pathlib import Path

from debate.errors import InputError
from debate.measure.review_log import STEP
from debate.measure.transcripts import SCORE, SELF_ASSESSED, describe
from debate.report.page import write_page
from debate.resources import user_path
from debate.runs.exports import write_exports
from debate.runs.folder import RunReader, read_run, write_run
from debate.runs.records import Findings, Step
from debate.stats import wording
from debate.stats.intervals import Estimate
from debate.stats.metrics import Observed, Tally

_STATUSES = ("passed", "debated", "unchecked", "failed")


def write_report(folder: str | Path, *, to: str | Path | None = None) -> Path:
    """Write a run folder's page, by default as `report.html` inside it, and give its path.

    That of a read-only folder goes to the working folder.
    """
    path = user_path(folder)
    writable = os.access(path, os.W_OK)
    usual = path / "report.html" if writable else Path(f"{path.resolve().name}-report.html")
    target = user_path(to) if to else usual
    with read_run(path) as reader:
        steps = [_tabulated(reader, s) if s.name == STEP else s for s in reader.steps()]
    if target.suffix.lower() not in (".html", ".htm") or not target.parent.is_dir():
        raise InputError(f"Cannot write {target}. Name an .html file in a folder that exists.")
    log = next((step for step in steps if step.name == STEP and writable), None)
    if log:
        with write_run(path) as writer:
            writer.save(log)
    with read_run(path) as reader:
        if log:
            write_exports(reader)
        write_page(reader, target, steps)
    return target


def _tabulated(folder: RunReader, log: Step) -> Step:
    scores, unresolved, counts = Tally(), 0, dict.fromkeys(_STATUSES, 0)
    for item in folder.items(STEP):
        counts[status := "failed" if item.error else item.data["status"]] += 1
        unresolved += item.data["status"] == "debated" and item.data.get("resolved") is False
        for part in ("answer", "draft") if status == "debated" else ():
            score = (item.data[f"{part}_verdict"] or {}).get("score")
            scores.add(part, score, str(item.labels["topic"]), item.key)
    size = sum(counts.values())
    rows = [
        Estimate(count / size, n=size).row(method="screen", group="replies", metric=f"{name}_rate")
        for name, count in counts.items()
        if size
    ]
    tally = "{passed:,} passed, {debated:,} debated, {unchecked:,} unchecked and {failed:,} failed"
    sentences, figures = [f"Replies: {tally.format(**counts)}."], []
    if unresolved:
        sentences.append(f"For {unresolved:,} of the replies, no answer passed the referee.")
    if values := scores.values():
        answers = Observed(SCORE, values["answer"], "screen", "answer", columns=SELF_ASSESSED)
        if (change := answers.row(values["draft"], "draft")).n:
            rows.append(change)
            sentences.append(wording.change("From flagged draft to answer", SCORE.what, change))
        debates = describe((i.transcript for i in folder.items(STEP) if i.transcript), "screen")
        sentences += debates.sentences
        rows, figures = rows + debates.rows, debates.figures
    findings = Findings(
        title="Screening", sentences=sentences, rows=rows, figures=figures, leads=False
    )
    return log.model_copy(update={"size": size, "findings": findings})
