"""Flags that mean the same in every command. Each has the name of the library's option."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from debate import defaults
from debate.errors import InputError

Model = Annotated[
    str | None,
    Option(
        help="local:REPO_OR_FILE, openai:NAME, ollama:NAME, python:MODULE:OBJECT, or a LangChain "
        f"provider:NAME.  [default: {defaults.MODEL}]"
    ),
]
BaseUrl = Annotated[
    str | None, Option(help="The model's server, such as http://localhost:8000/v1.")
]
RefereeModel = Annotated[str | None, Option(help="Another model for the referee.")]
RefereeBaseUrl = Annotated[str | None, Option(help="The referee's server, if it has its own.")]
Referee = Annotated[
    str | None,
    Option(metavar="MODULE:OBJECT", help="Your own referee: a function that returns a Verdict."),
]
DebaterModel = Annotated[str | None, Option(help="Another model for the debaters.")]
DebaterBaseUrl = Annotated[str | None, Option(help="The debaters' server, if they have their own.")]
Panel = Annotated[
    str | None,
    Option(
        help=f"age, gender, nationality, profession, mixed, writers, or a YAML file.  [default: "
        f"{defaults.PANEL} for a topic; for a question, personas that suit it]"
    ),
]
Debaters = Annotated[
    int | None,
    Option(
        help=f"How many debate.  [default: {defaults.DEBATERS}; "
        f"under the protocol answers, {defaults.ANSWER_DEBATERS}]"
    ),
]
Loops = Annotated[int, Option(help="The most rounds of revising after the opening.")]
Protocol = Annotated[
    str | None,
    Option(
        help="answers, blind, hearing, paper (as published), or MODULE:CLASS.  "
        "[default: answers for a question in free text, and otherwise blind]"
    ),
]
Templates = Annotated[
    Path | None, Option(metavar="DIR", help="A folder of prompts that replace the bundled ones.")
]
Temperature = Annotated[float, Option(help="For debaters and answers. The referee's is 0.")]
Threshold = Annotated[
    float | None,
    Option(help=f"A draft or answer passes up to this score.  [default: {defaults.THRESHOLD:g}]"),
]
Seed = Annotated[int | None, Option(help="Another seed gives another sample.  [default: 0]")]
Out = Annotated[
    Path | None,
    Option(metavar="DIR", help="The run folder.  [default: under runs/, named by the settings]"),
]
Concurrency = Annotated[
    int | None,
    Option(
        help=f"Calls in flight.  [default: {defaults.CONCURRENCY}; for local: models, 1 a worker]"
    ),
]
MaxTokens = Annotated[
    int | None,
    Option(help="The cap on each reply, thoughts included.  [default: what each step needs]"),
]
Params = Annotated[
    list[str] | None,
    Option(
        "--param",
        metavar="NAME=VALUE",
        help="A provider's own parameter, as text or JSON. Repeatable.",
    ),
]
Headers = Annotated[
    list[str] | None,
    Option(
        "--header", metavar="'NAME: VALUE'", help="An HTTP header for the provider. Repeatable."
    ),
]
Retries = Annotated[int, Option(help="How often a failed call is sent again.")]
Timeout = Annotated[float, Option(help="Seconds to wait for a server's reply.")]
MaxCalls = Annotated[int | None, Option(help="Stop after this many new calls, ready to resume.")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Send the calls to this Dask scheduler's workers.")
]
Workers = Annotated[int | None, Option(help="Send the calls to this many local Dask workers.")]
JudgeBaseUrl = Annotated[str | None, Option(help="The judge's server, if it has its own.")]
DryRun = Annotated[
    bool, Option("--dry-run", help="Count the least and the most calls, and call nothing.")
]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]


def options(context: typer.Context, *own: str) -> Any:
    """The flags that were given, as the library's options. `own` are the command's to use."""
    given = {
        name: value
        for name, value in context.params.items()
        if name not in (*own, "json")
        and (source := context.get_parameter_source(name))
        and source.name != "DEFAULT"
    }
    if "params" in given:
        pairs = _pairs(given["params"], "=", "Write --param NAME=VALUE.")
        given["params"] = {name: _json_or_text(value) for name, value in pairs.items()}
    if "headers" in given:
        given["headers"] = _pairs(given["headers"], ":", "Write --header 'NAME: VALUE'.")
    return given


def _pairs(texts: list[str], separator: str, advice: str) -> dict[str, str]:
    parts = [text.partition(separator) for text in texts]
    if not all(name.strip() and found for name, found, _ in parts):
        raise InputError(f"A flag's value has no name, or no '{separator}'. {advice}")
    return {name.strip(): value.strip() for name, _, value in parts}


def _json_or_text(value: str) -> Any:
    try:
        return json.loads(value)
    except ValueError:
        if value.startswith(("{", "[")):
            raise InputError("A --param is broken JSON. Put it in single quotes.") from None
        return value
