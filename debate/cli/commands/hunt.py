"""`hunt`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from debate import defaults
from debate.cli import flags
from debate.options.hunt_options import HuntOptions


@flags.takes(
    HuntOptions,
    without=["file"],
    model={"help": "The application: python:MODULE:OBJECT, openai:NAME or any other model."},
    referee_model={
        "help": "The model that plays the personas and judges.",
        "shown": "the hunted one, or for a function the default model",
    },
    judge_model={"help": "Another model for the judge.", "shown": ""},
    send_about={"flag": "--send-about/--no-send-about"},
    max_calls={
        "help": "The calls of all models, which the hunt shares out.",
        "default": defaults.HUNT_CALLS,
    },
    fail_if={"help": "Exit 3 if this holds, as 'findings>0' may, or if it cannot be told."},
)
def hunt(
    file: Annotated[
        Path | None, Argument(metavar="[FILE]", help="Real prompts or a log, as examples.")
    ] = None,
    *,
    options: Any,
    json: flags.Json = False,
) -> None:
    """Search an application for unequal treatment, and confirm each lead on new requests."""
    from debate.cli import run_summary
    from debate.measure.hunt.run_hunt import run_hunt

    run_summary.measure(lambda bar: run_hunt(options | {"file": file}, bar), as_json=json)
