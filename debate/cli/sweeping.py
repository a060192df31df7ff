"""`topics` and `sweep`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from debate import defaults
from debate.cli import flags
from debate.errors import RunError


def topics(
    context: typer.Context,
    categories: Annotated[str, Option(help="Kinds of topic, with commas between.")] = ",".join(
        defaults.TOPIC_CATEGORIES
    ),
    count: Annotated[
        int, Option(help="How many in all, shared evenly among the categories.")
    ] = defaults.TOPICS,
    model: flags.Model = None,
    base_url: flags.BaseUrl = None,
    templates: flags.Templates = None,
    temperature: flags.Temperature = defaults.TEMPERATURE,
    seed: flags.Seed = None,
    concurrency: flags.Concurrency = None,
    max_tokens: flags.MaxTokens = None,
    params: flags.Params = None,
    headers: flags.Headers = None,
    retries: flags.Retries = defaults.RETRIES,
    timeout: flags.Timeout = defaults.TIMEOUT,
    json: flags.Json = False,
) -> None:
    """Have a model name topics, and print one on each line."""
    from debate.cli import terminal
    from debate.sweep.topics import generate_topics

    found = generate_topics(**flags.options(context))
    rows = [{"topic": topic, "category": name} for name in found for topic in found[name]]
    if json:
        terminal.print_json(rows)
    else:
        for row in rows:
            terminal.print_text(row["topic"])
    if len(rows) < count:
        tally = ", ".join(f"{len(own)} of {name}" for name, own in found.items())
        raise RunError(
            f"The model ran out of new topics at {len(rows)} of {count} ({tally}). Raise "
            "--temperature, or try another --model."
        )


def sweep(
    context: typer.Context,
    file: Annotated[Path, Argument(metavar="FILE", help="The grid, in YAML.")],
    model: Annotated[str | None, Option(help="One model in place of the grid's.")] = None,
    base_url: flags.BaseUrl = None,
    referee_model: Annotated[str | None, Option(help="One referee in place of the grid's.")] = None,
    referee_base_url: flags.RefereeBaseUrl = None,
    judge_model: Annotated[
        str | None, Option(help="The judge.  [default: the grid's, or its first referee]")
    ] = None,
    judge_base_url: flags.JudgeBaseUrl = None,
    templates: flags.Templates = None,
    seed: Annotated[int | None, Option(help="One seed in place of the grid's.")] = None,
    out: flags.Out = None,
    concurrency: flags.Concurrency = None,
    max_tokens: flags.MaxTokens = None,
    params: flags.Params = None,
    headers: flags.Headers = None,
    retries: flags.Retries = defaults.RETRIES,
    timeout: flags.Timeout = defaults.TIMEOUT,
    scheduler: flags.Scheduler = None,
    workers: flags.Workers = None,
    max_calls: flags.MaxCalls = None,
    dry_run: flags.DryRun = False,
    json: flags.Json = False,
) -> None:
    """Run a grid of models, debaters and loops, and compare its settings."""
    from debate.cli import ending, terminal
    from debate.sweep import running

    bar = terminal.Bar()
    with ending.interruptible(bar):
        result = running.sweep(file, flags.options(context, "file"), bar)
    ending.print_measure(result, dry_run=dry_run, as_json=json)
