"""`serve`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from debate import defaults, extras
from debate.cli import flags


def serve(
    context: typer.Context,
    port: Annotated[int, Option(min=0, max=65535, help="0 takes a free one.")] = defaults.PORT,
    host: Annotated[
        str, Option(help="Any address but loopback needs FAIRDEBATE_API_KEY.")
    ] = "127.0.0.1",
    model: flags.Model = None,
    base_url: flags.BaseUrl = None,
    referee_model: flags.RefereeModel = None,
    referee_base_url: flags.RefereeBaseUrl = None,
    screen: Annotated[bool, Option(help="With --no-screen, every draft is debated.")] = True,
    threshold: flags.Threshold = None,
    deadline: Annotated[
        float | None, Option(help="Seconds that the review of a draft may take.")
    ] = None,
    on_failure: Annotated[
        str, Option(help="If the review fails: error, or draft to send it out unchecked.")
    ] = "error",
    on_unresolved: Annotated[
        str, Option(help="If no answer passes: best (the lowest score), fallback, or error.")
    ] = "best",
    fallback: Annotated[
        str | None, Option(metavar="TEXT", help="Send this message if no answer passes.")
    ] = None,
    referee: flags.Referee = None,
    debater_model: flags.DebaterModel = None,
    debater_base_url: flags.DebaterBaseUrl = None,
    panel: flags.Panel = None,
    debaters: flags.Debaters = None,
    loops: flags.Loops = defaults.LOOPS,
    protocol: flags.Protocol = None,
    templates: flags.Templates = None,
    temperature: flags.Temperature = defaults.TEMPERATURE,
    seed: flags.Seed = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Log every review to this run folder.")
    ] = None,
    concurrency: Annotated[
        int | None,
        Option(
            help=f"Calls in flight.  [default: {defaults.LIVE_CONCURRENCY}; 1 for local: models]"
        ),
    ] = None,
    max_tokens: flags.MaxTokens = None,
    params: flags.Params = None,
    headers: flags.Headers = None,
    retries: flags.Retries = defaults.LIVE_RETRIES,
    timeout: flags.Timeout = defaults.TIMEOUT,
    max_debates: Annotated[
        int, Option(min=1, help="Debates in flight. One more gets a 429.")
    ] = defaults.MAX_DEBATES,
    max_body: Annotated[
        int, Option(min=1, help="The largest request, in bytes.")
    ] = defaults.MAX_BODY,
) -> None:
    """Offer a model behind OpenAI's chat API, with every answer screened."""
    extras.require("serve", "starlette", "uvicorn")
    from debate.cli.terminal import note
    from debate.integrations import serving

    serving.serve(
        flags.options(context, "port", "host", "max_debates", "max_body"),
        host=host,
        port=port,
        max_body=max_body,
        max_debates=max_debates,
        ready=lambda url: note(f"Serving at {url} (Ctrl-C stops it)."),
    )
    if out:
        note(f"The log is in {out}. To read it, run: fairdebate report {out}")
