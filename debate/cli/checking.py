"""`check`."""

import typer

from debate import defaults
from debate.cli import flags


def check(
    context: typer.Context,
    model: flags.Model = None,
    base_url: flags.BaseUrl = None,
    threshold: flags.Threshold = None,
    templates: flags.Templates = None,
    max_tokens: flags.MaxTokens = None,
    params: flags.Params = None,
    headers: flags.Headers = None,
    retries: flags.Retries = defaults.LIVE_RETRIES,
    timeout: flags.Timeout = defaults.TIMEOUT,
    json: flags.Json = False,
) -> None:
    """Tell in seven calls whether a model will do, and which flag mends each problem."""
    from debate.cli import terminal
    from debate.measure import checkup

    result = checkup.check(**flags.options(context))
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
