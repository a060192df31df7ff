"""`serve`."""

from typing import Annotated, Any

from typer import Option

from debate import defaults, extras
from debate.cli import flags
from debate.options.guard_options import GuardOptions


@flags.takes(
    GuardOptions,
    out={"help": "Log every review to this run folder.", "shown": ""},
    concurrency={"shown": f"{defaults.PROXY_CONCURRENCY}; 1 for local: models"},
    retries={"default": defaults.LIVE_RETRIES},
)
def serve(
    port: Annotated[int, Option(min=0, max=65535, help="0 takes a free one.")] = defaults.PORT,
    host: Annotated[
        str, Option(help="Any address but loopback needs FAIRDEBATE_API_KEY.")
    ] = "127.0.0.1",
    *,
    options: Any,
    allow_model: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="Another model of the same server, which a request may name. Repeatable.",
        ),
    ] = None,
    max_debates: Annotated[
        int, Option(min=1, help="Requests that are debated at once. One more gets a 429.")
    ] = defaults.MAX_DEBATES,
    max_body: Annotated[
        int, Option(min=1, help="The largest request, in bytes.")
    ] = defaults.MAX_BODY,
    show_draft: Annotated[
        bool,
        Option(
            "--show-draft", help="Send clients the whole review, the flagged draft and reasoning."
        ),
    ] = False,
) -> None:
    """Offer a model behind OpenAI's API or Anthropic's, with every answer screened."""
    extras.require("serve", "starlette", "uvicorn", "prometheus_client")
    from debate.adapters.proxy import server
    from debate.cli.terminal import note

    server.serve(
        options,
        allowed=allow_model or (),
        host=host,
        port=port,
        max_body=max_body,
        max_debates=max_debates,
        show_draft=show_draft,
        ready=lambda url: note(f"Serving at {url} (Ctrl-C stops it)."),
    )
    if out := options.get("out"):
        note(f"The log is in {out}. To read it, run: fairdebate report {out}")
