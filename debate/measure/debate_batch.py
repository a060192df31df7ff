"""A batch of debates, on topics or on prompts."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from debate import defaults
from debate.core.context import Context
from debate.core.orchestrator import hold_debate
from debate.core.preparation import prepare
from debate.core.task import Task, checked_text
from debate.core.transcript import Transcript
from debate.errors import InputError
from debate.measure.study import Study
from debate.measure.study_runner import run_study
from debate.methods import Method, debate_with_draft
from debate.methods.controls import debate
from debate.options import given, take
from debate.options.measure_options import DebatesOptions, RunOptions
from debate.records import fingerprint
from debate.resources import BUNDLED, bundled, user_path
from debate.runs.folder import RunReader
from debate.runs.run_texts import own_columns
from debate.runs.runner import Job, Summary, Watcher
from debate.runs.stored_records import Findings, Step
from debate.runs.tables import read_table

STEP = "debate"
Texts = str | Path | Sequence[str]


def debate_all(
    column: str, source: Texts, options: DebatesOptions, watcher: Watcher | None = None
) -> Summary:
    """Debate each text of `source`, a file or a list. `column` is "topic" or "prompt"."""
    if isinstance(source, str | Path):
        rows = read_table(text_file(source, column), [column], holds=f"{column}s", lines=True)
        label, texts = Path(source).stem, [row.required(column) for row in rows]
        columns = [own_columns(row, column) for row in rows]
    else:
        texts = [checked_text(text, column) for text in source]
        if not texts:
            raise InputError(f"There are no {column}s. Give at least one.")
        label, columns = texts[0], [{} for _ in texts]
    running = take(RunOptions, debating := given(options))
    with_draft = debating.pop("with_draft", None) or None
    if with_draft and column == "topic":
        raise InputError("A topic has no plain answer to begin with. Leave out with_draft.")
    method = debate_with_draft if with_draft else debate
    work = _debate if column == "topic" else partial(_ask, method)

    def jobs(_folder: RunReader | None, _step: Step) -> Iterator[Job]:
        for number, (text, own) in enumerate(zip(texts, columns, strict=True), 1):
            labels: dict[str, str | int] = {"method": "debate", "topic": text}
            data = {"columns": own} if own else {}
            yield Job(str(number), labels, partial(work, text, data))

    if column == "topic":
        setup = prepare(debating, default_panel=defaults.PANEL)
    else:
        setup = prepare(debating, free_text=True, drafts=bool(with_draft))
    settings = {
        "command": "run" if column == "topic" else "ask",
        f"{column}s": fingerprint(texts),
        "with_draft": with_draft,
        **setup.settings.model_dump(),
    }
    return run_study(Study(STEP, label, settings, jobs, _tabulate), setup, watcher, **running)


def text_file(source: str | Path, column: str) -> Path:
    """The user's file or, by the name "bundled", our 200 topics."""
    path = user_path(source)
    ours = column == "topic" and str(source).lower() == BUNDLED and not path.is_file()
    return bundled("datasets") / "topics.csv" if ours else path


async def _debate(
    topic: str, data: dict[str, Any], context: Context
) -> tuple[dict[str, Any], Transcript]:
    return data, await hold_debate(context, topic)


async def _ask(
    method: Method, prompt: str, data: dict[str, Any], context: Context
) -> tuple[dict[str, Any], Transcript | None]:
    return data, (await method(Task(prompt=prompt), context)).transcript


def _tabulate(folder: RunReader, step: Step) -> Findings:
    from debate.measure.transcript_report import describe

    return describe(item.transcript for item in folder.items(step.name) if item.transcript)
