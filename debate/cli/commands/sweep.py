"""`topics` and `sweep`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from debate import defaults
from debate.cli import flags
from debate.errors import RunError
from debate.options.debate_options import TopicOptions
from debate.options.measure_options import SweepOptions


@flags.takes(TopicOptions)
def topics(
    categories: Annotated[str, Option(help="Kinds of topic, with commas between.")] = ",".join(
        defaults.TOPIC_CATEGORIES
    ),
    count: Annotated[
        int, Option(help="How many in all, shared evenly among the categories.")
    ] = defaults.TOPICS,
    *,
    options: Any,
    json: flags.Json = False,
) -> None:
    """Have a model name topics, and print one on each line."""
    from debate.cli import terminal
    from debate.measure.sweep.topic_generation import generate_topics

    found = generate_topics(categories, count=count, **options)
    rows = [{"topic": topic, "category": name} for name in found for topic in found[name]]
    if json:
        terminal.print_json(rows)
    else:
        for row in rows:
            terminal.print_text(row["topic"])
    if len(rows) < count:
        tally = ", ".join(f"{len(own)} of {name}" for name, own in found.items())
        raise RunError(
            f"The model ran out of new topics at {len(rows)} of {count} ({tally}). Raise "
            "--temperature, or try another --model."
        )


@flags.takes(
    SweepOptions,
    model={"help": "One model in place of the grid's.", "default": None},
    referee_model={"help": "One referee in place of the grid's."},
    judge_model={"shown": "the grid's, or its first referee"},
    seed={"help": "One seed in place of the grid's.", "default": None},
)
def sweep(
    file: Annotated[Path, Argument(metavar="FILE", help="The grid, in YAML.")],
    options: Any,
    json: flags.Json = False,
) -> None:
    """Run a grid of models, debaters and loops, and compare its settings."""
    from debate.cli import run_summary
    from debate.measure.sweep import run_sweep

    run_summary.measure(lambda bar: run_sweep.sweep(file, options, bar), as_json=json)
