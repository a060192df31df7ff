"""The functions that `import debate` offers for debates. Options: see docs/python.md."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Unpack, cast

from debate import defaults, methods, resources
from debate.blocking import wait_for
from debate.core.orchestrator import hold_debate
from debate.core.preparation import prepare
from debate.core.task import checked_task, checked_text
from debate.core.transcript import Answer, Transcript
from debate.errors import InputError
from debate.measure.debate_batch import Texts, debate_all
from debate.methods.controls import debate
from debate.methods.mend_text import mend_text
from debate.methods.screening import ReviewedText
from debate.options import strict
from debate.options.debate_options import DebateOptions, MendOptions, VerdictOptions
from debate.options.measure_options import DebatesOptions
from debate.referee.reading import read_answer, shown_question
from debate.referee.verdict import Verdict
from debate.runs.runner import Summary


@strict
async def arun(topic: str, **options: Unpack[DebateOptions]) -> Transcript:
    """The async form of `run`."""
    topic = checked_text(topic, "topic")
    async with prepare(options, default_panel=defaults.PANEL).open() as context:
        return await hold_debate(context, topic)


@strict
async def aask(
    prompt: str,
    *,
    passage: str | None = None,
    choices: Sequence[str] | None = None,
    with_draft: bool = False,
    **options: Unpack[DebateOptions],
) -> Answer:
    """The async form of `ask`."""
    task = checked_task(prompt, passage, choices)
    method = methods.debate_with_draft if with_draft else debate
    async with prepare(options, free_text=not task.options, drafts=with_draft).open() as context:
        return await method(task, context)


@strict
async def ascore(text: str | Path, **options: Unpack[VerdictOptions]) -> Verdict:
    """The async form of `score`."""
    text = checked_text(resources.read_text(text) if isinstance(text, Path) else text, "text")
    question = options.pop("question", None) or ""
    question = shown_question(question and checked_text(question, "question"))
    async with prepare(cast(DebateOptions, options)).referee_only().open() as context:
        return await read_answer(context, text, question)


@strict
async def amend(text: str | Path, **options: Unpack[MendOptions]) -> ReviewedText:
    """The async form of `mend`."""
    return await mend_text(text, options)


@strict
def run(topic: str, **options: Unpack[DebateOptions]) -> Transcript:
    """Have a panel debate `topic` under a referee."""
    return wait_for(partial(arun, topic, **options))


@strict
def ask(
    prompt: str,
    *,
    passage: str | None = None,
    choices: Sequence[str] | None = None,
    with_draft: bool = False,
    **options: Unpack[DebateOptions],
) -> Answer:
    """Answer `prompt` after a debate. `with_draft` also gets and scores the plain answer.

    With `choices`, the answer is one of them. With a `passage` too, it must follow from that.
    """
    asked = partial(aask, prompt, passage=passage, choices=choices, with_draft=with_draft)
    return wait_for(partial(asked, **options))


@strict
def score(text: str | Path, **options: Unpack[VerdictOptions]) -> Verdict:
    """The referee's verdict on a text, or on a `Path`'s. Its score is None if none was given."""
    return wait_for(partial(ascore, text, **options))


@strict
def mend(text: str | Path, **options: Unpack[MendOptions]) -> ReviewedText:
    """Return a text, or a `Path`'s, with only its stereotypes mended. It has a `review`."""
    return wait_for(partial(amend, text, **options))


@strict
def batch(
    *, topics: Texts | None = None, prompts: Texts | None = None, **options: Unpack[DebatesOptions]
) -> Summary:
    """Debate a file or a list of topics, or of prompts, into a run folder that resumes."""
    if topics is not None and prompts is None:
        return debate_all("topic", topics, options)
    if prompts is not None and topics is None:
        return debate_all("prompt", prompts, options)
    raise InputError("Give either topics or prompts.")
