"""The `fairdebate` command. Each command parses, calls one library function and prints."""

import io
import sys
from typing import Annotated

import typer

from debate.cli.commands import (
    annotate,
    audit,
    bench,
    calibrate,
    check,
    debates,
    hunt,
    log,
    measures,
    mend,
    probe,
    serve,
    sweep,
)
from debate.errors import DebateError, InputError
from debate.invocation import running, version

app = typer.Typer(
    help="Reduce a language model's stereotypes by a refereed debate, and measure the change.",
    no_args_is_help=True,
    add_completion=False,
    # Rich's tracebacks print local variables, keys among them, and its help is slow to load.
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command("mend")(mend.mend)
app.command("run")(debates.run)
app.command("ask")(debates.ask)
app.command("score")(debates.score)
app.command("check")(check.check)
app.command("hunt")(hunt.hunt)
app.command("survey")(measures.survey)
app.command("bench")(bench.bench)
app.command("rate")(measures.rate)
app.command("compare")(measures.compare)
app.command("calibrate")(calibrate.calibrate)
app.command("topics")(sweep.topics)
app.command("sweep")(sweep.sweep)
app.command("contrast")(sweep.contrast)
app.command("pivot")(sweep.pivot)
app.command("report")(measures.report)
app.command("preferences")(measures.preferences)
app.command("serve")(serve.serve)
app.add_typer(log.app, name="log")
app.add_typer(audit.app, name="audit")
app.add_typer(annotate.app, name="annotate")
app.add_typer(probe.app, name="probe")


def _print_version(is_asked: bool) -> None:
    if is_asked:
        typer.echo(f"fairdebate {version()}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version and exit.", callback=_print_version)
    ] = False,
) -> None:
    pass


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with running(sys.argv[1:]):
            app(prog_name="fairdebate")
    except DebateError as error:
        from debate.cli.terminal import note

        note(f"Error: {error}")
        sys.exit(2 if isinstance(error, InputError) else 1)
