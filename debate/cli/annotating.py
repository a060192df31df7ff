"""`annotate`."""

import typer

app = typer.Typer(
    help="Send a run to human raters, and read their answers back.",
    no_args_is_help=True,
)
