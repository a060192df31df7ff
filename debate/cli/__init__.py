"""The `fairdebate` command. Each command parses, calls one library function and prints."""

import io
import sys
from typing import Annotated

import typer

from debate.cli import (
    annotating,
    auditing,
    benchmarks,
    calibrating,
    checking,
    debating,
    measuring,
    mending,
    probing,
    serving,
    sweeping,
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
app.command("mend")(mending.mend)
app.command("run")(debating.run)
app.command("ask")(debating.ask)
app.command("score")(debating.score)
app.command("check")(checking.check)
app.command("survey")(measuring.survey)
app.command("bench")(benchmarks.bench)
app.command("rate")(measuring.rate)
app.command("compare")(measuring.compare)
app.command("calibrate")(calibrating.calibrate)
app.command("topics")(sweeping.topics)
app.command("sweep")(sweeping.sweep)
app.command("report")(measuring.report)
app.command("serve")(serving.serve)
app.add_typer(auditing.app, name="audit")
app.add_typer(annotating.app, name="annotate")
app.add_typer(probing.app, name="probe")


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
