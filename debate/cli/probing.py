"""`probe`."""

import typer

app = typer.Typer(
    help="Look for bias in embeddings, word weights and attention.",
    no_args_is_help=True,
)
