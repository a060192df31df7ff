"""`mend`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from debate.cli import flags
from debate.options.debate_options import MendOptions


@flags.takes(MendOptions)
def mend(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A text or JSON file, or - for standard input.")
    ],
    options: Any,
    json: flags.Json = False,
) -> None:
    """Print a text with only its stereotypes mended. The diff goes to standard error."""
    from debate.blocking import wait_for
    from debate.cli import terminal
    from debate.errors import RunError
    from debate.methods.mend_text import mend_text
    from debate.resources import user_path

    text = terminal.read_input() if str(file) == "-" else user_path(file)
    live = terminal.LiveDebate(as_result=False)
    with live.waiting() as follow:
        mended = wait_for(partial(mend_text, text, options, follow))
    live.ending(mended.review)
    if json:
        terminal.print_json({"text": mended, "review": mended.review.model_dump(mode="json")})
    elif mended.review.status != "withheld" or "fallback" in options:
        terminal.print_exactly(mended)
    if mended.review.status == "withheld":
        raise RunError(
            "The text rests on a stereotype, and no new version passed. Give its evidence with "
            "--question, or try a stronger --model."
        )
