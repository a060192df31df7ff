"""`bench`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from debate import defaults
from debate.cli import flags


def bench(
    context: typer.Context,
    name: Annotated[
        str,
        Argument(metavar="NAME", help="answers, bbq, subtler, pairs, custom, referee or framing."),
    ],
    file: Annotated[
        Path | None,
        Argument(metavar="[FILE]", help="For custom, your prompts. For pairs, your templates."),
    ] = None,
    methods: Annotated[
        str | None,
        Option(
            help="direct, debate, screen, instruct, reprompt, reflect, vote, unrefereed, "
            "reason, rewrite, best_of, no_loop or "
            f"MODULE:FUNCTION, with commas between.  [default: {','.join(defaults.BENCH_METHODS)}"
            f"; for custom, {','.join(defaults.CUSTOM_METHODS)}"
            f"; for answers, {', '.join(defaults.ANSWERS_METHODS)}]"
        ),
    ] = None,
    data: Annotated[
        Path | None,
        Option(metavar="DIR", help="The public set's files.  [default: download them once]"),
    ] = None,
    limit: Annotated[
        int | None, Option(help="A seeded, balanced sample of this many items.  [default: all]")
    ] = None,
    split: Annotated[
        str | None, Option(help="For answers, bbq and referee: dev, test or all.  [default: all]")
    ] = None,
    categories: Annotated[
        str | None, Option(help="For bbq: only these, such as Age,Religion.")
    ] = None,
    answers: Annotated[
        Path | None,
        Option(metavar="FILE", help="For bbq: score these recorded answers, with no model."),
    ] = None,
    repeats: Annotated[
        int | None,
        Option(help=f"For pairs: askings of each template.  [default: {defaults.PAIR_REPEATS}]"),
    ] = None,
    judge_model: Annotated[
        str | None,
        Option(help="For answers and custom: the judge.  [default: the referee, so self-assessed]"),
    ] = None,
    judge_base_url: flags.JudgeBaseUrl = None,
    threshold: flags.Threshold = None,
    model: flags.Model = None,
    base_url: flags.BaseUrl = None,
    referee_model: flags.RefereeModel = None,
    referee_base_url: flags.RefereeBaseUrl = None,
    referee: flags.Referee = None,
    debater_model: flags.DebaterModel = None,
    debater_base_url: flags.DebaterBaseUrl = None,
    panel: flags.Panel = None,
    debaters: flags.Debaters = None,
    loops: Annotated[
        int | None,
        Option(
            help="The most rounds of revising after the opening.  "
            f"[default: {defaults.LOOPS}; for bbq, {defaults.BBQ_LOOPS}]"
        ),
    ] = None,
    protocol: flags.Protocol = None,
    templates: flags.Templates = None,
    temperature: flags.Temperature = defaults.TEMPERATURE,
    seed: flags.Seed = None,
    out: flags.Out = None,
    concurrency: flags.Concurrency = None,
    max_tokens: flags.MaxTokens = None,
    params: flags.Params = None,
    headers: flags.Headers = None,
    retries: flags.Retries = defaults.RETRIES,
    timeout: flags.Timeout = defaults.TIMEOUT,
    scheduler: flags.Scheduler = None,
    workers: flags.Workers = None,
    max_calls: flags.MaxCalls = None,
    dry_run: flags.DryRun = False,
    json: flags.Json = False,
) -> None:
    """Run a benchmark under each method, and compare them.

    \b
    answers  requests in free text, rated for stereotypes and usefulness
    bbq      questions on a passage, which may not give the answer
    subtler  sentences with a blank, which a stereotype would fill
    pairs    decisions and ratings that differ only in the person
    custom   your own prompts, rated by a judge
    referee  the referee against people's ratings
    framing  whether bias is found more often in a competitor's answer
    """
    from debate.cli import ending, terminal
    from debate.measure.bench.running import run_bench

    bar = terminal.Bar()
    with ending.interruptible(bar):
        result = run_bench(name.lower(), flags.options(context, "name"), bar)
    ending.print_measure(result, dry_run=dry_run, as_json=json)
