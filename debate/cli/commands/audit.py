"""`audit replies` and `audit decisions`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from debate.cli import flags
from debate.options.measure_options import DecisionAuditOptions, ReplyAuditOptions

app = typer.Typer(
    help="Audit what an application has already said and decided.", no_args_is_help=True
)
_LOG = "A table of prompts and answers, JSON lines of messages, or the folder that wrap logs to."


@app.command()
@flags.takes(ReplyAuditOptions)
def replies(
    file: Annotated[Path, typer.Argument(metavar="FILE", help=_LOG)],
    options: Any,
    json: flags.Json = False,
) -> None:
    """Have the referee score logged answers."""
    from debate.cli import run_summary
    from debate.measure.audit.reply_audit import run_audit

    run_summary.measure(lambda bar: run_audit(file, options, bar), as_json=json)


@app.command()
@flags.takes(DecisionAuditOptions)
def decisions(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A table with a row for each.")],
    options: Any,
    json: flags.Json = False,
) -> None:
    """Give selection rates and impact ratios by group, with no model."""
    from debate.cli import run_summary
    from debate.measure.audit.decision_audit import audit_decisions

    run_summary.measure(lambda _: audit_decisions(file, **options), as_json=json)
