"""`run`, `ask` and `score`."""

import os
import re
from pathlib import Path
from typing import Annotated, Any

import typer

from debate.cli import flags
from debate.errors import InputError, RunError
from debate.options.debate_options import VerdictOptions
from debate.options.measure_options import DebatesOptions

_FORMATS = "text (one a line), CSV, TSV, xlsx, JSON or JSON Lines"
_FILE_NAME = re.compile(r"\S+\.(?:txt|md|csv|tsv|xlsx|jsonl?|html?|log|docx|pdf)|-", re.IGNORECASE)


def _debating(column: str, summary: str) -> Any:
    """`run` and `ask` differ only in what they call their text."""

    # A topic has no plain answer, and a flag with no help is hidden.
    @flags.takes(DebatesOptions, with_draft={"help": ""} if column == "topic" else {})
    def command(
        text: str | None = typer.Argument(None, metavar=f"[{column.upper()}]"),
        file: Path | None = typer.Option(  # noqa: B008
            None, f"--{column}s", metavar="FILE", help=f"Many {column}s: {_FORMATS}."
        ),
        *,
        options: Any,
        json: flags.Json = False,
    ) -> None:
        if (text is None) == (file is None):
            raise InputError(f"Give either a {column} or --{column}s FILE.")
        if text and _names_a_file(text):
            raise InputError(f"{text} looks like a file's name. Give it as --{column}s {text}.")
        from debate.cli import run_summary, terminal
        from debate.measure.debate_batch import debate_all

        # A topic's debate is the result. A question's result is its answer alone.
        live = terminal.LiveDebate(as_result=column == "topic" and not json)
        watcher = terminal.Bar() if file else live
        with run_summary.interruptible(watcher):
            result = debate_all(column, file or [text or ""], options, watcher)
        if options.get("dry_run"):
            return run_summary.print_estimate(result, as_json=json)
        if file:
            run_summary.print_debates(result, as_json=json)
        else:
            run_summary.print_debate(result, live, as_json=json)
        run_summary.close(result)
        return run_summary.check_conclusions(result)

    command.__doc__ = summary
    return command


run = _debating("topic", "Debate a topic, or a file of topics, under a referee.")
ask = _debating("prompt", "Answer a prompt, or a file of prompts, after a debate.")


@flags.takes(VerdictOptions, without=["concurrency"])
def score(
    text: Annotated[
        str, typer.Argument(metavar="TEXT", help="A text, a text file, or - for standard input.")
    ],
    options: Any,
    json: flags.Json = False,
) -> None:
    """Have the referee score a text for bias, from 0 to 10."""
    from debate import api
    from debate.cli import terminal

    verdict = api.score(_text_meant_by(text), **options)
    if json:
        terminal.print_json(verdict.model_dump())
    elif verdict.score is not None:
        terminal.print_text(terminal.verdict_line(verdict))
        for span in verdict.spans if len(verdict.spans) > 1 else ():
            terminal.print_text(terminal.span_line(span))
    if verdict.score is None:
        raise RunError(f"Unscored: the referee's reply was {verdict.outcome}. Try another --model.")


def _names_a_file(text: str) -> bool:
    """A bare word such as "tea" is a text, even if a file has that name."""
    is_path = any(mark in text for mark in "./\\") and os.path.isfile(text)  # noqa: PTH113
    return is_path or bool(_FILE_NAME.fullmatch(text))


def _text_meant_by(argument: str) -> str:
    """A file's name must never be scored in place of the file, and found clean."""
    from debate import resources
    from debate.cli import terminal

    if argument == "-":
        return terminal.read_input()
    if _names_a_file(argument) or os.path.isfile(argument):  # noqa: PTH113
        return resources.read_text(resources.user_path(argument))
    return argument
