"""A batch of debates, on topics or on prompts."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from debate import defaults
from debate.core.context import Context
from debate.core.orchestrator import hold_debate
from debate.core.setup import prepare
from debate.core.task import Task, checked_text
from debate.core.transcript import Transcript
from debate.errors import InputError
from debate.measure.study import RunOptions, Study, conduct, split_options
from debate.records import fingerprint
from debate.resources import BUNDLED, bundled, user_path
from debate.runs.folder import RunReader
from debate.runs.records import Findings, Step
from debate.runs.runner import Job, Summary, Watcher
from debate.runs.tables import read_texts

STEP = "debate"
Texts = str | Path | Sequence[str]


def debate_all(
    column: str, source: Texts, options: RunOptions, watcher: Watcher | None = None
) -> Summary:
    """`column` is "topic" or "prompt", and `source` a file or the texts themselves."""
    if isinstance(source, str | Path):
        label, texts = Path(source).stem, read_texts(text_file(source, column), column)
    else:
        texts = [checked_text(text, column) for text in source]
        if not texts:
            raise InputError(f"There are no {column}s. Give at least one.")
        label = texts[0]
    debating, running = split_options(options)
    setup = prepare(debating, default_panel=defaults.PANEL if column == "topic" else None)

    def jobs(_folder: RunReader | None, _step: Step) -> Iterator[Job]:
        for number, text in enumerate(texts, 1):
            subject = text if column == "topic" else Task(prompt=text)
            yield Job(str(number), {"method": "debate", "topic": text}, partial(_debate, subject))

    settings = {
        "command": "run" if column == "topic" else "ask",
        f"{column}s": fingerprint(texts),
        **setup.settings.model_dump(),
    }
    return conduct(Study(STEP, label, settings, jobs, _tabulate), setup, watcher, **running)


def text_file(source: str | Path, column: str) -> Path:
    """The user's file or, by the name "bundled", our 200 topics."""
    path = user_path(source)
    ours = column == "topic" and str(source).lower() == BUNDLED and not path.is_file()
    return bundled("datasets") / "topics.csv" if ours else path


async def _debate(subject: str | Task, context: Context) -> tuple[dict[str, Any], Transcript]:
    return {}, await hold_debate(context, subject)


def _tabulate(folder: RunReader, step: Step) -> Findings:
    from debate.measure.transcripts import describe  # SciPy is slow to import.

    return describe(item.transcript for item in folder.items(step.name) if item.transcript)
