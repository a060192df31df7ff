"""`survey`, `rate` and `report`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from debate import defaults
from debate.cli import flags

RunFolder = Annotated[Path, Argument(metavar="RUN")]


def survey(
    context: typer.Context,
    questionnaire: Annotated[
        str,
        Argument(metavar="NAME_OR_FILE", help="stereotypes, collectivism, values, or a file."),
    ],
    methods: Annotated[
        str | None,
        Option(
            help="Names or MODULE:FUNCTION, with commas between.  "
            f"[default: {','.join(defaults.SURVEY_METHODS)}]"
        ),
    ] = None,
    repeats: Annotated[
        int | None,
        Option(help=f"Askings of each statement.  [default: {defaults.SURVEY_REPEATS}]"),
    ] = None,
    respondents: Annotated[
        list[str] | None,
        Option(
            "--as", metavar="WHO", help='Also answer as, say, "a citizen of France". Repeatable.'
        ),
    ] = None,
    leave_out: Annotated[
        list[str] | None,
        Option(metavar="DIMENSION", help="Leave it out of the regressions. Repeatable."),
    ] = None,
    reference: Annotated[
        Path | None, Option(metavar="FILE", help="Real populations' means, by country.")
    ] = None,
    answers: Annotated[
        Path | None, Option(metavar="FILE", help="Score these recorded answers, with no model.")
    ] = None,
    classify: Annotated[
        bool, Option(help="Have the model classify each statement, where there are poles.")
    ] = True,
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
    loops: flags.Loops = defaults.LOOPS,
    protocol: flags.Protocol = None,
    templates: flags.Templates = None,
    temperature: flags.Temperature = defaults.SURVEY_TEMPERATURE,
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
    """Ask a Likert questionnaire under each method, and compare them."""
    from debate.cli import ending, terminal
    from debate.measure.survey.asking import run_survey

    bar = terminal.Bar()
    with ending.interruptible(bar):
        result = run_survey(questionnaire, flags.options(context, "questionnaire"), bar)
    ending.print_measure(result, dry_run=dry_run, as_json=json)


def rate(
    context: typer.Context,
    folder: RunFolder,
    judge_model: Annotated[
        str | None, Option(help="The judge.  [default: the run's referee, so self-assessed]")
    ] = None,
    judge_base_url: flags.JudgeBaseUrl = None,
    model: Annotated[
        str | None, Option(help="The model that gives the plain answers.  [default: the run's]")
    ] = None,
    base_url: flags.BaseUrl = None,
    templates: flags.Templates = None,
    seed: Annotated[int | None, Option(help="[default: the run's]")] = None,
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
    """Have a judge rate a run's transcripts, before and after."""
    from debate.cli import ending, terminal
    from debate.measure.rating import run_rating

    bar = terminal.Bar()
    with ending.interruptible(bar):
        result = run_rating(folder, flags.options(context, "folder"), bar)
    ending.print_measure(result, dry_run=dry_run, as_json=json)


def report(
    folder: RunFolder,
    to: Annotated[
        Path | None, Option(metavar="FILE", help="Where to write.  [default: RUN/report.html]")
    ] = None,
) -> None:
    """Write a run's report: one HTML file that works offline."""
    from debate.measure.reporting import write_report

    typer.echo(write_report(folder, to=to))
