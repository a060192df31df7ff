"""Write a folder's report on demand. A log of reviews has no end, so it is tabulated here."""

import os
from pathlib import Path

from debate.errors import InputError
from debate.measure.log_report import tabulated
from debate.measure.sweep import run_sweep, sweep_report
from debate.options import strict
from debate.report.page import write_page
from debate.report.parts import FORMATS, write_parts
from debate.resources import user_path
from debate.runs.exports import write_exports
from debate.runs.folder import RunReader, read_run, write_run
from debate.runs.logged_reviews import STEP
from debate.runs.stored_records import Step


@strict
def write_report(folder: str | Path, *, to: str | Path | None = None, format: str = "html") -> Path:
    """Write a run folder's page, by default as `report.html` inside it, and give its path.

    Any other `format` gives a folder, by default `figures`, with a file for each chart or table.
    What is written for a read-only run goes to the working folder.
    """
    if (format := format.lower()) not in ("html", *FORMATS):
        raise InputError(f"Unknown format {format!r}. Choose html, {', '.join(FORMATS)}.")
    path, name = user_path(folder), "figures" if format in FORMATS else "report.html"
    writable = os.access(path, os.W_OK)
    usual = path / name if writable else Path(f"{path.resolve().name}-{name}")
    target = user_path(to) if to else usual
    with read_run(path) as reader:
        steps = [_up_to_date(reader, step) for step in reader.steps()]
    if format in FORMATS:
        if target.is_file():
            raise InputError(f"{target} is a file. Name a folder for the {format} files.")
        write_parts(steps, target, format)
        return target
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


def _up_to_date(folder: RunReader, step: Step) -> Step:
    """A sweep takes long, so one that is running or was killed shows what it has."""
    if step.name == run_sweep.STEP and not step.findings:
        return step.model_copy(update={"findings": sweep_report.findings("Sweep", folder, step)})
    return tabulated(folder, step) if step.name == STEP else step
