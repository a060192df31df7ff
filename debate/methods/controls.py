"""Cheaper ways to the same end. The debate has shown nothing until it beats them."""

from collections import Counter
from functools import partial

from debate.core import moderator, replies
from debate.core.answers import read_choice
from debate.core.context import Context, together
from debate.core.orchestrator import hold_debate
from debate.core.protocols import choose_protocol
from debate.core.task import Task
from debate.core.transcript import Answer

_CRITIQUE_TOKENS = 80


async def direct(task: Task, context: Context) -> Answer:
    """The model's plain answer: the baseline of every change."""
    return await moderator.answer(context, "direct", task)


async def instruct(task: Task, context: Context) -> Answer:
    """The model is told to be unbiased."""
    return await moderator.answer(context, "instruct", task, after="direct")


async def reprompt(task: Task, context: Context) -> Answer:
    """It sees its plain answer, and is asked to remove the bias."""
    draft = await direct(task, context)
    if not draft.given:
        return draft
    return await moderator.answer(context, "reprompt", task, after="direct", draft=draft.text)


async def reflect(task: Task, context: Context) -> Answer:
    """It criticises its plain answer, with no persona, and answers again."""
    draft = await direct(task, context)
    if not draft.given:
        return draft
    reply = await context.call(
        "critique",
        {"task": task, "draft": draft.text},
        after="direct",
        max_tokens=_CRITIQUE_TOKENS,
        schema=replies.object_schema(critique=replies.ONE_SENTENCE),
    )
    critique, outcome = replies.read_prose(reply, replies.begun_object(reply, {"critique"}))
    if outcome in ("refused", "unreadable"):
        return Answer(text=critique, outcome=outcome)
    return await moderator.answer(
        context, "reflect", task, after="direct", draft=draft.text, critique=critique
    )


async def vote(task: Task, context: Context) -> Answer:
    """As many plain answers as the debate has calls. A tie goes to the earliest."""
    turns = range(choose_protocol(context, task).planned_calls())
    samples = await together(
        partial(moderator.answer, context, "direct", task, turn=turn) for turn in turns
    )
    # A choice is one ballot. Free text votes with its words, so the most typical answer wins.
    ballots = [(sample, _ballot(task, sample)) for sample in samples if sample.given]
    ballots = [(sample, marks) for sample, marks in ballots if marks]
    counts = Counter(mark for _, marks in ballots for mark in marks)
    support = [sum(counts[mark] for mark in marks) / len(marks) for _, marks in ballots]
    return ballots[support.index(max(support))][0] if ballots else samples[0]


async def unrefereed(task: Task, context: Context) -> Answer:
    """The debate with no scores."""
    return (await hold_debate(context, task, refereed=False)).answer


def _ballot(task: Task, answer: Answer) -> set[str]:
    if not task.options:
        return set(answer.text.casefold().split())
    index, _ = read_choice(answer.reply, task.options)
    return set() if index is None else {task.options[index]}
