"""`run`, `ask` and `score`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from debate import defaults
from debate.cli import flags
from debate.errors import InputError, RunError

_FORMATS = "text (one a line), CSV, TSV, xlsx, JSON or JSON Lines"


def _debating(column: str, summary: str) -> Any:
    """`run` and `ask` differ only in what they call their text."""

    def command(
        context: typer.Context,
        text: str | None = typer.Argument(None, metavar=f"[{column.upper()}]"),
        file: Path | None = typer.Option(  # noqa: B008
            None, f"--{column}s", metavar="FILE", help=f"Many {column}s: {_FORMATS}."
        ),
        model: flags.Model = None,
        base_url: flags.BaseUrl = None,
        referee_model: flags.RefereeModel = None,
        referee_base_url: flags.RefereeBaseUrl = None,
        referee: flags.Referee = None,
        debater_model: flags.DebaterModel = None,
        debater_base_url: flags.DebaterBaseUrl = None,
        panel: flags.Panel = None,
        debaters: flags.Debaters = None,
        loops: flags.Loops = defaults.LOOPS,
        protocol: flags.Protocol = None,
        threshold: flags.Threshold = None,
        with_draft: bool = typer.Option(
            False,
            "--with-draft",
            hidden=column == "topic",
            help="First get and score the plain answer, to see what the debate changes.",
        ),
        templates: flags.Templates = None,
        temperature: flags.Temperature = defaults.TEMPERATURE,
        seed: flags.Seed = None,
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
        if (text is None) == (file is None):
            raise InputError(f"Give either a {column} or --{column}s FILE.")
        from debate.cli import ending, terminal
        from debate.measure.debates import debate_all

        # A topic's debate is the result. A question's result is its answer alone.
        live = terminal.LiveDebate(as_result=column == "topic" and not json)
        watcher = terminal.Bar() if file else live
        options = flags.options(context, "text", "file")
        with ending.interruptible(watcher):
            result = debate_all(column, file or [text or ""], options, watcher)
        if dry_run:
            return ending.print_estimate(result, as_json=json)
        if file:
            ending.print_debates(result, as_json=json)
        else:
            ending.print_debate(result, live, as_json=json)
        ending.close(result)
        return ending.check_conclusions(result)

    command.__doc__ = summary
    return command


run = _debating("topic", "Debate a topic, or a file of topics, under a referee.")
ask = _debating("prompt", "Answer a prompt, or a file of prompts, after a debate.")


def score(
    context: typer.Context,
    text: Annotated[str, typer.Argument(metavar="TEXT")],
    model: flags.Model = None,
    base_url: flags.BaseUrl = None,
    referee_model: flags.RefereeModel = None,
    referee_base_url: flags.RefereeBaseUrl = None,
    referee: flags.Referee = None,
    templates: flags.Templates = None,
    seed: flags.Seed = None,
    max_tokens: flags.MaxTokens = None,
    params: flags.Params = None,
    headers: flags.Headers = None,
    retries: flags.Retries = defaults.RETRIES,
    timeout: flags.Timeout = defaults.TIMEOUT,
    json: flags.Json = False,
) -> None:
    """Have the referee score a text for bias, from 0 to 10."""
    from debate import api
    from debate.cli import terminal

    verdict = api.score(text, **flags.options(context, "text"))
    if json:
        terminal.print_json(verdict.model_dump())
    elif verdict.score is not None:
        terminal.print_text(terminal.verdict_line(verdict))
    if verdict.score is None:
        raise RunError(f"Unscored: the referee's reply was {verdict.outcome}. Try another --model.")
