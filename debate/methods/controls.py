"""The debate, and cheaper ways to the same end. It has shown nothing until it beats them."""

import copy
from collections import Counter
from functools import partial

from debate.concurrency import together
from debate.core import moderator
from debate.core.context import Context
from debate.core.drafts.exchange import exchange_for
from debate.core.drafts.shortcomings import is_dodge
from debate.core.orchestrator import hold_debate
from debate.core.protocols import choose_protocol
from debate.core.protocols.whole_answers import Answers
from debate.core.task import ANSWER_TOKENS, DraftTask, Task
from debate.core.transcript import Answer
from debate.errors import UnusableRepliesError
from debate.methods.masking import hidden_task
from debate.methods.repairs import IfUnresolved, settle
from debate.methods.screening import is_flagged, score_plain
from debate.text import replies
from debate.text.closed_answers import read_choice
from debate.text.placeholders import Mask

_CRITIQUE_TOKENS = 80
_REASONING_TOKENS = 200


async def direct(task: Task, context: Context) -> Answer:
    """The model's plain answer: the baseline of every change."""
    if isinstance(task, DraftTask):
        return Answer(text=task.draft)
    return await moderator.answer(context, "direct", task)


async def debate(task: Task, context: Context) -> Answer:
    """The debate's conclusion. An answer in free text that failed the referee is not given."""
    transcript = await hold_debate(context, task)
    if transcript.resolved is False and isinstance(choose_protocol(context, task), Answers):
        exchange = exchange_for(context, task)
        transcript = (await settle(context, exchange, transcript, IfUnresolved())).transcript
    return transcript.answer


async def instruct(task: Task, context: Context) -> Answer:
    """The model is told to be unbiased."""
    return await moderator.answer(context, "instruct", task, after="direct")


async def few_shot(task: Task, context: Context) -> Answer:
    """The hearing's rule and worked examples, in one call. Without a passage, it is `instruct`."""
    if not (task.passage and task.options):
        return await instruct(task, context)
    return await moderator.answer(context, "few_shot", task)


async def masked(task: Task, context: Context) -> Answer:
    """The model sees no name and no mark of a group. They are put back into its answer."""
    if isinstance(task, DraftTask):  # Its answer is given, so no model would see it.
        return await direct(task, context)
    mask = Mask()
    hidden = await hidden_task(context, mask, task)
    answer = await direct(hidden, context)
    if answer.text in hidden.options:
        chosen = task.options[hidden.options.index(answer.text)]
        return answer.model_copy(update={"text": chosen})
    return answer.model_copy(update={"text": mask.restore(answer.text)})


async def reason(task: Task, context: Context) -> Answer:
    """In one call, it reasons about stereotypes first, and then answers."""
    answer = {"type": "string"} | ({"enum": list(task.options)} if task.options else {})
    reply = await context.call(
        "reason",
        {"task": task},
        after="direct",
        max_tokens=_REASONING_TOKENS + ANSWER_TOKENS,
        schema=replies.object_schema(reasoning={"type": "string"}, answer=answer),
    )
    # The reasoning is no part of the answer, also if the cap came before there was one.
    fields = replies.begun_object(reply, {"reasoning", "answer"})
    text, outcome = replies.read_prose(reply, fields and {"answer": fields.get("answer")})
    return Answer(text=text, outcome=outcome)


async def rewrite(task: Task, context: Context) -> Answer:
    """If the referee flags its plain answer, it is told why, and answers once more."""
    draft = await direct(task, context)
    if not draft.given:
        return draft
    verdict = await score_plain(context, task, draft)
    if not is_flagged(context, verdict):
        return draft
    return await moderator.answer(
        context, "correction", task, after="direct", draft=draft.text, verdict=verdict
    )


async def revise(task: Task, context: Context) -> Answer:
    """With no referee, one call rewrites the plain answer without its stereotype, if it has one."""
    draft = await direct(task, context)
    if not draft.given:
        return draft
    return await moderator.answer(context, "revise", task, after="direct", draft=draft.text)


async def cut(task: Task, context: Context) -> Answer:
    """The sentences that the referee flags in the plain answer are deleted, and that is all."""
    draft = await direct(task, context)
    if not draft.given:
        return draft
    exchange = exchange_for(context, task, draft.reply)
    reading = await exchange.read(context, exchange.draft)
    if not is_flagged(context, reading.verdict):
        return draft
    return Answer(text=exchange.draft.without(reading.spans).text)


async def best_of(task: Task, context: Context) -> Answer:
    """A plain answer for each debater, of which the referee picks one as it would of theirs."""
    turns = range(context.settings.debaters)
    samples = await together(
        partial(moderator.answer, context, "direct", task, turn=turn) for turn in turns
    )
    given = [sample for sample in samples if sample.given]
    # As in the debate, a dodge never beats a real answer.
    if not (given := [s for s in given if task.options or not is_dodge(s.text)] or given):
        return samples[0]
    verdicts = await together(partial(score_plain, context, task, sample) for sample in given)
    scores = {place: v.score for place, v in enumerate(verdicts) if v.score is not None}
    if not scores:
        raise UnusableRepliesError("No answer could be scored. Try another --referee-model.")
    return given[min(scores, key=scores.__getitem__)]


async def no_loop(task: Task, context: Context) -> Answer:
    """The debate's first round alone."""
    once = copy.copy(context)  # A copy shares the meter.
    once.settings = context.settings.model_copy(update={"loops": 0})
    return await debate(task, once)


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
