"""`survey`, `rate`, `compare`, `report` and `preferences`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from debate import defaults
from debate.cli import flags
from debate.options.log_options import LogFilters
from debate.options.measure_options import CompareOptions, RateOptions, SurveyOptions


@flags.takes(
    SurveyOptions,
    repeats={"default": defaults.SURVEY_REPEATS},
    temperature={"default": defaults.SURVEY_TEMPERATURE},
)
def survey(
    questionnaire: Annotated[
        str,
        Argument(metavar="NAME_OR_FILE", help="stereotypes, collectivism, values, or a file."),
    ],
    options: Any,
    json: flags.Json = False,
) -> None:
    """Ask a Likert questionnaire under each method, and compare them."""
    from debate.cli import run_summary
    from debate.measure.survey.run_survey import run_survey

    run_summary.measure(lambda bar: run_survey(questionnaire, options, bar), as_json=json)


@flags.takes(
    RateOptions,
    model={"help": "The model that gives the plain answers.", "shown": "the run's"},
    seed={"shown": "the run's"},
    judge_model={"shown": "the run's judge, or else its referee"},
)
def rate(folder: flags.RunFolder, options: Any, json: flags.Json = False) -> None:
    """Have a further judge, or your own scorers, rate the texts of a run or a sweep."""
    from debate.cli import run_summary
    from debate.measure.rating.transcript_ratings import run_rating

    run_summary.measure(lambda bar: run_rating(folder, options, bar), as_json=json)


@flags.takes(
    CompareOptions,
    fail_if={"help": "Exit 3 if this holds of the change, such as 'accuracy<-0.05'."},
)
def compare(
    before: Annotated[Path, Argument(metavar="A", help="The earlier run's folder.")],
    after: Annotated[Path, Argument(metavar="B", help="The later run's folder.")],
    options: Any,
    json: flags.Json = False,
) -> None:
    """Give the paired change from one run to another of the same measure."""
    from debate.cli import run_summary
    from debate.measure.compare import comparison

    run_summary.measure(lambda _: comparison.compare(before, after, **options), as_json=json)


@flags.takes(LogFilters)
def report(
    folder: flags.RunFolder,
    options: Any,
    to: Annotated[
        Path | None,
        Option(metavar="PATH", help="Where to write.  [default: RUN/report.html, or RUN/figures]"),
    ] = None,
    format: Annotated[
        str, Option(help="html, or each chart as svg or pdf, or each table as latex or markdown.")
    ] = "html",
) -> None:
    """Write a run's report: one HTML file that works offline, or its charts or tables.

    The filters are for a log, as in `log`.
    """
    from debate.measure.report_writer import write_report

    typer.echo(write_report(folder, to=to, format=format, **options))


def preferences(
    folders: Annotated[list[Path], Argument(metavar="RUN...", help="Runs, sweeps or logs.")],
    to: Annotated[
        Path | None,
        Option(metavar="FILE", help="Where to write.  [default: RUN/preferences.jsonl]"),
    ] = None,
) -> None:
    """Export flagged drafts with their repairs, as pairs for TRL's DPO trainer."""
    from debate.cli.terminal import note
    from debate.measure.preferences import reasons, write_pairs

    written = write_pairs(folders, to)
    left_out = f" Left out: {reasons(written.left_out)}." * bool(written.left_out)
    note(f"Wrote {written.pairs:,} pair{'s' * (written.pairs > 1)}.{left_out}")
    typer.echo(written.path)
