"""`topics`, `sweep`, and `contrast` and `pivot`, which read a sweep."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from debate import defaults
from debate.cli import flags
from debate.errors import RunError
from debate.options.debate_options import TopicOptions
from debate.options.measure_options import SweepOptions
from debate.options.table_options import PivotOptions, TableOptions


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


@flags.takes(TableOptions)
def contrast(
    folder: flags.RunFolder,
    before: Annotated[
        str,
        Argument(
            metavar="FROM",
            help="A level or a cell, such as loops=2 or debaters=2,loops=1. An axis alone gives "
            "every pair of its levels.",
        ),
    ],
    after: Annotated[str | None, Argument(metavar="[TO]", help="Another level or cell.")] = None,
    *,
    options: Any,
    json: flags.Json = False,
) -> None:
    """Give the paired change between two cells or levels of a sweep."""
    from debate.cli import run_summary
    from debate.measure.sweep.contrasts import make_contrast

    made = make_contrast(folder, before, after, options)
    run_summary.print_paper_table(made, options, as_json=json)


@flags.takes(PivotOptions)
def pivot(folder: flags.RunFolder, options: Any, json: flags.Json = False) -> None:
    """Make a sweep's table or chart for a paper, such as debaters by loops."""
    from debate.cli import run_summary
    from debate.measure.sweep.pivots import make_pivot

    run_summary.print_paper_table(make_pivot(folder, options), options, as_json=json)
