"""`annotate export` and `annotate import`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from debate.cli import flags
from debate.cli.flags import RunFolder
from debate.options.measure_options import ImportOptions, RatingQuestionOptions

app = typer.Typer(
    help="Send a run to human raters, and read their answers back.",
    no_args_is_help=True,
)


@app.command("export")
@flags.takes(RatingQuestionOptions)
def export(
    context: typer.Context,
    folder: RunFolder,
    to: Annotated[Path, Option(metavar="DIR", help="Where to write the raters' files.")],
    format: Annotated[str, Option(help="xlsx, csv or label-studio.")] = "xlsx",
    task: Annotated[
        str,
        Option(
            help="rate (a text), compare (before and after), rank (a round) or answers "
            "(every method's, to one prompt)."
        ),
    ] = "rate",
    texts: Annotated[
        str | None,
        Option(
            help="statements, answers (with conclusions and plain answers) or edits, with commas "
            "between.  [default: answers for drafts and benchmarks, otherwise statements]"
        ),
    ] = None,
    sample: Annotated[
        int | None, Option(help="How many pairs, rounds or prompts.  [default: all]")
    ] = None,
    raters: Annotated[str, Option(help="A number, or names with commas between.")] = "2",
    overlap: Annotated[
        float | None,
        Option(
            help="How many raters get each pair or round; 1.2 sends a fifth to a second rater.  "
            "[default: all]"
        ),
    ] = None,
    seed: Annotated[int, Option(help="Another seed gives another sample.")] = 0,
    drop_flagged: Annotated[
        bool, Option("--drop-flagged", help="Leave out statements that give themselves away.")
    ] = False,
    more: Annotated[
        bool, Option("--more", help="Go on with the sample, without what has come back.")
    ] = False,
    *,
    options: Any,
    json: flags.Json = False,
) -> None:
    """Write blind tasks, in a file for each rater. The key stays in the run folder."""
    from debate.annotate.task_export import export_tasks
    from debate.cli import terminal

    exported = export_tasks(folder, **flags.given(context, "folder") | options)
    if json:
        terminal.print_json(exported.model_dump(mode="json"))
    else:
        terminal.print_text("\n".join(map(str, exported.files)))
    for line in exported.notes:
        terminal.note(line)
    loads = ", ".join(f"{count:,} for {rater}" for rater, count in exported.tasks.items())
    terminal.note(f"Tasks: {loads}. The key is in {folder}; keep that folder from the raters.")


@app.command("import")
@flags.takes(ImportOptions)
def import_(
    folder: RunFolder,
    files: Annotated[
        list[Path],
        Argument(metavar="FILE...", help="Filled sheets, or Label Studio's JSON exports."),
    ],
    options: Any,
    json: flags.Json = False,
) -> None:
    """Read raters' answers, and set them against each other, the referee and each judge."""
    from debate.annotate.answer_import import import_annotations
    from debate.cli import run_summary, terminal
    from debate.errors import GateError
    from debate.runs.exports import result_table

    try:
        imported, failed = import_annotations(folder, files, **options), None
    except GateError as error:
        imported, failed = error.result, error
    for line in imported.notes:
        terminal.note(line)
    if json:
        terminal.print_json(result_table(imported.steps)[1])
    else:
        found = (step.findings for step in imported.steps if step.findings)
        terminal.print_text("\n\n".join("\n".join([f.title, *f.sentences]) for f in found))
    terminal.note(f"Saved in {imported.folder}; see report.html there.")
    run_summary.exit_if_failed(failed)
