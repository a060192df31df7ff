"""`log list`, `log show`, `log mark` and `log delete`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option
from typer.core import TyperGroup

from debate.cli import flags
from debate.options.log_options import LogFilters

_LISTED, _SHOWN = 50, 20
LogFolder = Annotated[Path, Argument(metavar="LOG", help="The --out folder of wrap or serve.")]


class _ListingByDefault(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        is_named = not args or args[0] in (*self.commands, "--help")
        return super().parse_args(ctx, args if is_named else ["list", *args])


def _limit(default: int) -> Any:
    said = f"How many of the latest, or 0 for all.  [default: {default}, or all with --json]"
    return Option(help=said, min=0, metavar="NUMBER")


app = typer.Typer(
    cls=_ListingByDefault,
    help="List, show, mark and delete logged reviews. 'log LOG' lists them.",
    no_args_is_help=True,
)


@app.command("list")
@flags.takes(LogFilters)
def list_(
    folder: LogFolder,
    options: Any,
    limit: Annotated[int | None, _limit(_LISTED)] = None,
    json: flags.Json = False,
) -> None:
    """Print a line for each review, the latest last."""
    from debate.cli import log_views

    limit = _LISTED * (not json) if limit is None else limit
    log_views.print_reviews(folder, options, limit, "json" if json else "lines")


@app.command("show")
@flags.takes(LogFilters)
def show(
    folder: LogFolder,
    ids: Annotated[list[str] | None, Argument(metavar="[ID]...", help="As with --id.")] = None,
    *,
    options: Any,
    limit: Annotated[int | None, _limit(_SHOWN)] = None,
    json: flags.Json = False,
) -> None:
    """Print what was asked and sent, with a diff from the draft and the referee's reasons."""
    from debate.cli import log_views

    if ids:
        options["id"] = [*options.get("id", ()), *ids]
    limit = _SHOWN * (not json) if limit is None else limit
    log_views.print_reviews(folder, options, limit, "json" if json else "diffs")


@app.command("mark")
def mark(
    context: typer.Context,
    folder: LogFolder,
    id: Annotated[str, Argument(metavar="ID", help="The review's.")],
    mark: Annotated[
        str, Argument(metavar="MARK", help="false-alarm, miss or right. none takes it back.")
    ],
    note: Annotated[str, Option(help="Why, for your colleagues.", show_default=False)] = "",
    rule: Annotated[str, Option(help="The rule that the draft breaks.", show_default=False)] = "",
    draft: Annotated[str | None, Option(help="The reply, if the log did not store it.")] = None,
    question: Annotated[str | None, Option(help="What that reply answered.")] = None,
) -> None:
    """Say whether the referee was right. Marks are labels for calibrate and bench referee."""
    from debate.cli import terminal
    from debate.runs.review_marks import mark_review

    review = mark_review(folder, **flags.given(context, "folder"))
    terminal.print_text(f"{review.id}: {review.mark.kind if review.mark else 'no mark'}")


@app.command("delete")
@flags.takes(LogFilters)
def delete(
    folder: LogFolder,
    options: Any,
    dry_run: Annotated[bool, Option("--dry-run", help="Only count them.")] = False,
) -> None:
    """Delete reviews for good, also from the folder's report, exports and ratings."""
    from debate.annotate.log_deletion import delete_selected
    from debate.cli import log_views, terminal
    from debate.runs.log_reader import log_folder, open_log
    from debate.runs.log_selection import Selection

    path, selection = log_folder(folder), Selection.of(options)
    count = delete_selected(path, selection, dry_run=dry_run)
    done = "Would delete" if dry_run else "Deleted"
    terminal.print_text(f"{done} {count:,} review{'s' * (count != 1)}: {selection.in_words()}.")
    with open_log(path, selection) as log:
        log_views.note_undated(log)
