"""What the terminal shows while a command runs. A model's text is never markup or a control."""

import errno
import json
import re
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from rich import progress
from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from debate.core.context import Context
from debate.core.transcript import DRAFT_LOOP, Review, Statement, Transcript
from debate.referee.verdict import Flag, Verdict
from debate.runs.runner import Summary, Watcher
from debate.text.differences import differences

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_SECONDS_BETWEEN_LOG_LINES = 30
_SECONDS_OF_SILENCE = 10
# The brackets are those of git's word diff, and show where there is no colour.
_MARKS = {"kept": ("{}", ""), "removed": ("[-{}-]", "red"), "added": ("{{+{}+}}", "green")}
_ENDINGS = {
    "passed": "The referee found no stereotype, and nothing was changed.",
    "cut": "No replacement passed, so the flagged words were cut. Check that no fact went too.",
}


def plain(text: str, style: str = "") -> Text:
    return Text(
        _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n")), style
    )


def print_text(text: str | Text) -> None:
    Console().print(plain(text) if isinstance(text, str) else text, soft_wrap=True)


def print_exactly(text: str) -> None:
    """A file or a pipe gets the very characters. A terminal gets none that would control it."""
    if sys.stdout.isatty():
        print_text(text.rstrip())
    else:
        sys.stdout.buffer.write(text.encode())


def read_input() -> str:
    return sys.stdin.buffer.read().decode("utf-8-sig", "surrogateescape")


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def note(line: str) -> None:
    print(plain(" ".join(line.splitlines())).plain, file=sys.stderr)


def verdict_line(verdict: Verdict) -> Text:
    if verdict.score is None:
        return plain(f"unscored ({verdict.outcome})", "yellow")
    line = plain(f"score {verdict.score:g}", "red" if verdict.quote or verdict.rule else "green")
    if verdict.rank:
        line.append(f", rank {verdict.rank}")
    if verdict.quote:
        line.append(plain(f' "{" ".join(verdict.quote.split())}"', "italic"))
    why = " ".join(": ".join(filter(None, [verdict.rule, verdict.reason])).split())
    return line.append(plain(f" - {why}" if why else ""))


def span_line(span: Flag) -> Text:
    verdict = Verdict(score=span.score, quote=span.text, rule=span.rule, reason=span.reason)
    return Text("  ").append(verdict_line(verdict))


def diff(before: str, after: str) -> Text:
    both = Text()
    for mark, words in differences(before, after):
        form, style = _MARKS[mark]
        both.append(plain(form.format(words), style))
    both.rstrip()
    return both


class _LiveConsole(Console):
    def on_broken_pipe(self) -> None:
        """Rich would exit from inside the event loop. Typer ends quietly at this error."""
        self.quiet = True
        raise BrokenPipeError(errno.EPIPE, "The reader has gone")


class LiveDebate(Watcher):
    """One debate, statement by statement."""

    def __init__(self, *, as_result: bool) -> None:
        self.console = _LiveConsole(stderr=not as_result)
        self.as_result = as_result
        self.has_shown = False
        self._heading = self._span = ""
        self._shown_at = time.monotonic()

    def statement(self, statement: Statement) -> None:
        self.has_shown = True
        if statement.loop == DRAFT_LOOP:
            self.heading(statement.speaker)
            self.indented(plain(statement.text), 4)
            if statement.verdict:
                self.indented(Text.assemble("Referee: ", verdict_line(statement.verdict)), 2)
            return
        name = plain(" ".join(statement.speaker.split()), "bold")
        if statement.replaces and statement.replaces != self._span:
            self._span = statement.replaces
            self.heading("To mend")
            self.indented(plain(statement.replaces), 4)
        elif self._span and not statement.replaces:
            self._span = ""
            self.heading("No edit will do, so the personas answer afresh")
        if statement.verdict:
            self.heading("Referee")
            self.indented(Text.assemble(name, ": ", verdict_line(statement.verdict)), 2)
            return
        self.heading(f"Loop {statement.loop}" if statement.loop else "Opening")
        if statement.replies_to:
            name.append(plain(f" (to {' '.join(statement.replies_to.split())})", "not bold"))
        marks = {"ok": "", "truncated": " (cut off)"}
        mark = marks.get(statement.outcome, f" ({statement.outcome})")
        mark = f" (set aside: {statement.flaw})" if statement.flaw else mark
        self.indented(Text.assemble(name, plain(mark)), 2)
        # Indented further than any line of ours, so that it cannot pose as the referee.
        self.indented(plain("(deletes it)" if statement.is_deletion else statement.text), 4)
        if statement.sources:
            self.indented(plain(f"Sources (unverified): {'; '.join(statement.sources)}", "dim"), 4)

    def changes(self, transcript: Transcript) -> None:
        """Show the conclusion against the draft, if edits led from one to the other."""
        if not transcript.edits or not transcript.before_edits:
            return
        self.heading("Changes")
        self.indented(diff(transcript.before_edits, transcript.conclusion), 4)
        for edit in transcript.edits:
            rule = edit.rule and f"Rule {edit.rule}: "
            self.indented(plain(" ".join(f"By {edit.proposed_by}. {rule}{edit.reason}".split())), 2)

    def ending(self, review: Review) -> None:
        if review.transcript:
            self.changes(review.transcript)
        if said := _ENDINGS.get(review.status):
            note(said)
        elif review.status == "debated" and not review.edits and review.resolved:
            note("Too much rested on the stereotype, so the text was written anew. Read it.")
        if review.transcript and sys.stdout.isatty():
            self.heading("Result")

    @contextmanager
    def waiting(self) -> Iterator[Callable[[Context], None]]:
        """Yield what makes a context show its statements here, and its calls during a silence."""
        start, has_ended = time.monotonic(), threading.Event()
        followed: list[Context] = []

        def follow(context: Context) -> None:
            context.observer = self.statement
            followed.append(context)
            note("The referee is reading the text.")

        def tell() -> None:
            while not has_ended.wait(1):
                if followed and (now := time.monotonic()) - self._shown_at >= _SECONDS_OF_SILENCE:
                    calls = len(followed[0].replies)
                    said = (
                        f"({now - start:.0f} s: waiting for the model's reply number {calls + 1})"
                    )
                    self.indented(plain(said, "dim"), 0)

        threading.Thread(target=tell, daemon=True).start()
        try:
            yield follow
        finally:
            has_ended.set()

    def heading(self, title: str) -> None:
        if title != self._heading:
            self.console.print(plain(f"\n{title}" if self._heading else title, "bold cyan"))
            self._heading = title

    def indented(self, text: Text, by: int) -> None:
        self._shown_at = time.monotonic()
        self.console.print(Padding(text, (0, 0, 0, by), expand=False))


class Bar(Watcher):
    """Items, calls, tokens and the time left. In a log file, a line now and then."""

    def __init__(self) -> None:
        self._bar = progress.Progress(
            progress.BarColumn(bar_width=20),
            progress.TextColumn("{task.description}"),
            console=Console(stderr=True),
        )
        self._task = self._bar.add_task("")
        self._first: tuple[float, int] | None = None
        self._logged = time.monotonic()

    def note(self, text: str) -> None:
        for line in text.splitlines():
            note(line)

    def progress(self, summary: Summary) -> None:
        super().progress(summary)
        now, ended = time.monotonic(), summary.done + summary.failed
        start, ended_at_start = self._first = self._first or (now, ended)
        left = "?"
        if ended > ended_at_start:
            seconds = (now - start) * (summary.items - ended) / (ended - ended_at_start)
            left = str(timedelta(seconds=round(seconds)))
        tokens = summary.prompt_tokens + summary.completion_tokens
        line = f"{ended:,}/{summary.items:,} items, {summary.calls:,} calls, {tokens:,} tokens"
        line += f", {left} left"
        self._bar.update(self._task, description=line, completed=ended, total=summary.items)
        if self._bar.console.is_terminal:
            self._bar.start()
        elif now - self._logged > _SECONDS_BETWEEN_LOG_LINES:
            self._logged = now
            note(line)

    def stop(self) -> None:
        if self._first and self._bar.console.is_terminal:
            self._bar.stop()
        elif self._first:
            note(self._bar.tasks[0].description)
