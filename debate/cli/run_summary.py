"""What a command prints when its run has ended, and its exit code."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import groupby
from typing import TYPE_CHECKING, Any

import typer
from rich.console import Console
from rich.table import Column, Table

from debate.cli.terminal import Bar, LiveDebate, note, plain, print_json, print_text
from debate.core.transcript import Transcript
from debate.errors import DebateError, GateError, NoAnswerError, RunError
from debate.models.prices import dollars
from debate.runs.exports import exported_transcripts, result_table
from debate.runs.folder import read_run
from debate.runs.runner import Summary, Watcher
from debate.runs.stored_records import MARKED, Figure, Row

if TYPE_CHECKING:
    from debate.measure.sweep.paper_table import PaperTable

_GATE_FAILED, _INTERRUPTED = 3, 130
_DETAIL_LEVELS = ("statement", "pair", "category", "outcome", "debate", "cell")
_MAIN_METRICS = ("mean", "gap", "accuracy")


@contextmanager
def interruptible(watcher: Watcher) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        run = watcher.saved
        saved = f" Every finished call is saved in {run.folder}." if run else ""
        note(f"Interrupted.{saved} Run {_command_to_resume(run)} to resume.")
        raise typer.Exit(_INTERRUPTED) from None
    except DebateError as error:
        if (run := watcher.saved) and not isinstance(error, GateError):
            how = f"; to resume, run {_command_to_resume(run)}" * run.is_new_each_time
            error.args = (f"{error} (Saved in {run.folder}{how})",)
        raise


def _command_to_resume(run: Summary | None) -> str:
    if run and run.is_new_each_time:
        return f"the same command with --out {run.folder}"
    return "the same command"


def print_estimate(summary: Summary, *, as_json: bool) -> None:
    pending = summary.items - summary.done
    if as_json:
        costs = ("calls", "most_calls", "prompt_tokens", "completion_tokens", "cost", "most_cost")
        print_json({"items": pending} | {name: getattr(summary, name) for name in costs})
        return
    tokens = f"{summary.prompt_tokens:,} tokens read and {summary.completion_tokens:,} written"
    items = _count(pending, "item")
    if summary.most_calls == summary.calls:
        print_text(f"{summary.calls:,} calls for {items}, with roughly {tokens}.")
    else:
        print_text(
            f"{summary.calls:,} to {summary.most_calls:,} calls for {items}. The least is if short "
            f"answers pass at once, with roughly {tokens}. The most is if answers of three "
            "sentences never pass."
        )
    if summary.cost and summary.most_cost:
        span = " to ".join(dict.fromkeys(map(dollars, (summary.cost, summary.most_cost))))
        print_text(f"That is roughly {span}, and more if the model thinks before it answers.")
    elif summary.cost is None and summary.calls:
        note("For the cost in dollars, give each model's --price MODEL=READ,WRITTEN.")


def print_debate(summary: Summary, live: LiveDebate, *, as_json: bool) -> None:
    for transcript in _transcripts(summary):
        if not live.has_shown:
            note("This debate was already finished. Give another --seed for a new one.")
            _replay(transcript, live)
        outcome = transcript.conclusion_outcome
        if as_json:
            print_json(transcript.model_dump(mode="json"))
        else:
            live.changes(transcript)
            live.heading(
                _title_of_conclusion(transcript) + ("" if outcome == "ok" else f" ({outcome})")
            )
            if live.as_result:
                live.indented(plain(transcript.conclusion), 2)
            else:
                print_text(transcript.conclusion)
        if _is_unconcluded(transcript):
            raise RunError(
                f"There is no conclusion: the reply was {outcome}. Try another --seed or --model. "
                f"The debate is saved in {summary.folder}"
            )


def print_debates(summary: Summary, *, as_json: bool) -> None:
    """One at a time, because a batch need not fit in memory."""
    if not as_json:
        for transcript in _transcripts(summary):
            outcome = transcript.conclusion_outcome
            topic = " ".join(transcript.topic.split()) + (
                "" if outcome == "ok" else f" ({outcome})"
            )
            print(plain(f"{topic}\n{transcript.conclusion}".replace("\n", "\n  ")).plain)
        return
    print("[", end="")
    for index, transcript in enumerate(_transcripts(summary)):
        print("," * bool(index), json.dumps(transcript.model_dump(mode="json")), sep="\n", end="")
    print("\n]")


def measure(run: Callable[[Watcher], Summary], *, as_json: bool) -> None:
    """Run a measure and print it, also if its gate fails. That outranks a partial failure."""
    bar = Bar()
    try:
        with interruptible(bar):
            summary = run(bar)
    except GateError as failed:
        _print_findings(failed.result, as_json=as_json)
        try:
            close(failed.result)
        except typer.Exit:
            pass
        except DebateError as error:
            note(f"Error: {error}")
        return exit_if_failed(failed)
    if summary.most_calls is not None:
        return print_estimate(summary, as_json=as_json)
    _print_findings(summary, as_json=as_json)
    return close(summary)


def exit_if_failed(gate: GateError | None) -> None:
    if gate:
        note(str(gate))
        raise typer.Exit(_GATE_FAILED)


def _print_findings(summary: Summary, *, as_json: bool) -> None:
    with read_run(summary.folder) as folder:
        # The steps of an audit come from one command.
        steps = [s for s in folder.steps() if s.name == summary.step or s.name.startswith("audit:")]
        steps += filter(None, map(folder.step_named, summary.other_steps))
    if as_json:
        return print_json(result_table(steps)[1])
    for step in steps:
        if step.findings:
            if len(steps) > 1 and summary.other_steps:
                print_text("\n" * (step is not steps[0]) + step.findings.title)
            # Their rows are many, and their own tables have a line for each setting or group.
            if step.name not in ("sweep", "audit:decisions", "hunt", "side-by-side"):
                _print_table(step.findings.rows)
            if step.name in ("sweep", "calibrate") or step.name.startswith("audit:"):
                _print_tables(step.findings.figures)
            print_text("\n".join(step.findings.sentences))
    return None


def close(summary: Summary) -> None:
    """Say where the run is. Anything short of every item is a partial failure."""
    if summary.first_error and summary.items == 1:
        if summary.calls:
            summary.first_error.args = (f"{summary.first_error} (Saved in {summary.folder})",)
        raise summary.first_error
    spent = _count(summary.calls, "new call") + (
        f", {dollars(summary.cost)}" if summary.cost else ""
    )
    note(f"Saved in {summary.folder} ({spent}); see report.html there.")
    again = _command_to_resume(summary)
    if summary.first_error:
        final = isinstance(summary.first_error, NoAnswerError) and summary.first_error.refused
        advice = "" if final else f"; run {again} to try them again"
        raise RunError(
            f"{summary.failed:,} of {summary.items:,} items failed{advice}. "
            f"The first: {summary.first_error}"
        )
    if summary.done < summary.items and summary.step == "compare":
        raise RunError("A run is not finished. Run its command again, and then compare.")
    if summary.done < summary.items:
        note(
            f"Stopped at --max-calls: {summary.done:,} of {_count(summary.items, 'item')} done. "
            f"Run {again} to resume."
        )
        raise typer.Exit(1)


def check_conclusions(summary: Summary) -> None:
    if lacking := sum(map(_is_unconcluded, _transcripts(summary))):
        raise RunError(
            f"{lacking:,} of {summary.items:,} debates have no conclusion: the reply was refused "
            "or empty. Try another --seed or --model for them."
        )


def _transcripts(summary: Summary) -> Iterator[Transcript]:
    if summary.done:
        yield from exported_transcripts(summary.folder)


def _is_unconcluded(transcript: Transcript) -> bool:
    return transcript.conclusion_outcome == "refused" or not transcript.conclusion


def _title_of_conclusion(transcript: Transcript) -> str:
    if transcript.last_resort:
        return f"No answer passed ({transcript.last_resort})"
    if transcript.chosen is None:
        return "Conclusion"
    failed = "; none passed, and this scored lowest" * (transcript.resolved is False)
    return f"Final answer ({' '.join(transcript.chosen.speaker.split())}{failed})"


def _replay(transcript: Transcript, live: LiveDebate) -> None:
    if transcript.draft:
        live.statement(transcript.draft)
    for _, group in groupby(transcript.statements, lambda statement: statement.loop):
        statements = list(group)
        for statement in statements:
            live.statement(statement.model_copy(update={"verdict": None}))
        for statement in filter(lambda statement: statement.verdict, statements):
            live.statement(statement)


def _print_table(rows: list[Row]) -> None:
    """The totals and each group's mean. results.csv has the rest."""
    table = Table("method", "group", "metric", "value", "95% interval", "n", box=None)
    has_models = len({getattr(row, "model", None) for row in rows} - {None}) > 1
    for row in rows:
        extra = row.model_extra or {}
        level = extra.get("level")
        if level in _DETAIL_LEVELS or (level == "dimension" and row.metric not in _MAIN_METRICS):
            continue
        if level == "axis" and not row.value:
            continue
        method = row.method + (f" as {extra['respondent']}" if extra.get("respondent") else "")
        method += f" with {extra['model']}" if has_models and extra.get("model") else ""
        metric = row.metric + (f" vs {row.baseline}" if row.baseline else "")
        value = "" if row.value is None else f"{row.value:.3f}"
        interval = "" if row.low is None else f"{row.low:.2f} to {row.high:.2f}"
        group = f"{extra['country']}" if "country" in extra else row.group
        table.add_row(*map(plain, (method, group, metric, value, interval, str(row.n))))
    _print(table)


def _print_tables(figures: list[Figure]) -> None:
    for figure in (figure for figure in figures if figure.kind == "table" and figure.data):
        headings = figure.columns()
        table = Table(*map(Column, map(plain, headings)), box=None)
        for row in figure.data:
            cells = [str(row[heading]) for heading in headings]
            if words := row.get(MARKED):
                cells = [cell.replace(words, f"[[{words}]]") for cell in cells]
            table.add_row(*map(plain, cells))
        _print(table)


def print_paper_table(made: "PaperTable", options: Mapping[str, Any], *, as_json: bool) -> None:
    if as_json:
        print_json(made.records)
    else:
        headings, *rows = made.layout.as_texts()
        table = Table(*map(Column, map(plain, headings)), box=None)
        for row in rows:
            table.add_row(*map(plain, row))
        _print(table)
        print_text(made.layout.note)
    if "to" in options:
        note(f"Saved as {options['to']}.")


def _print(table: Table) -> None:
    console = Console()
    (console if console.is_terminal else Console(width=200)).print(table, "")


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
