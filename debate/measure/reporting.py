"""Write a folder's report on demand. A log of reviews has no end, so it is tabulated here."""

import os
from pathlib import Path

from debate.errors import InputError
from debate.measure.review_findings import tabulated
from debate.measure.review_log import STEP
from debate.report.page import write_page
from debate.resources import user_path
from debate.runs.exports import write_exports
from debate.runs.folder import read_run, write_run


def write_report(folder: str | Path, *, to: str | Path | None = None) -> Path:
    """Write a run folder's page, by default as `report.html` inside it, and give its path.

    That of a read-only folder goes to the working folder.
    """
    path = user_path(folder)
    writable = os.access(path, os.W_OK)
    usual = path / "report.html" if writable else Path(f"{path.resolve().name}-report.html")
    target = user_path(to) if to else usual
    with read_run(path) as reader:
        steps = [tabulated(reader, s) if s.name == STEP else s for s in reader.steps()]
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
