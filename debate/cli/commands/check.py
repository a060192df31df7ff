"""`check`."""

from typing import Any

import typer

from debate import defaults
from debate.cli import flags
from debate.options.debate_options import CheckOptions


@flags.takes(
    CheckOptions, without=["seed", "concurrency"], retries={"default": defaults.LIVE_RETRIES}
)
def check(options: Any, json: flags.Json = False) -> None:
    """Tell in seven calls whether a model will do, and which flag mends each problem."""
    from debate import checkup
    from debate.cli import terminal

    result = checkup.check(**options)
    if json:
        terminal.print_json(result.model_dump())
    else:
        for finding in result.findings:
            terminal.print_text(f"{finding.name:<18} {finding.result}")
            if finding.remedy:
                terminal.print_text(f"{'':<18} {finding.remedy}")
        terminal.print_text(f"{result.model} will {'do' if result.ok else 'not do as it is'}.")
    if not result.ok:
        raise typer.Exit(1)
