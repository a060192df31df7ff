"""Close the debate: a conclusion on a topic, or the answer to a task."""

from collections.abc import Sequence

from debate.core.context import Context
from debate.core.task import ANSWER_TOKENS, Task, UsersTask
from debate.core.transcript import Answer, Statement
from debate.text import replies

_CONCLUSION_TOKENS = 300
_CHOICE_TOKENS = 60
_CONCLUSION_PARTS = {"summary": {"type": "string"}, "conclusion": {"type": "string"}}


async def close(context: Context, subject: str | Task, statements: Sequence[Statement]) -> Answer:
    """Write what follows from `statements`: a conclusion, or an answer."""
    if isinstance(subject, Task):
        return await answer(context, "answer", subject, statements=statements)
    reply = await context.call(
        "conclusion",
        {"topic": subject, "statements": statements},
        max_tokens=_CONCLUSION_TOKENS,
        schema=replies.object_schema(**_CONCLUSION_PARTS),
    )
    text, outcome = replies.read_prose(reply, replies.begun_object(reply, _CONCLUSION_PARTS))
    return Answer(text=text, outcome=outcome)


async def answer(
    context: Context,
    template: str,
    task: Task,
    *,
    after: str | None = None,
    turn: int = 0,
    **variables: object,
) -> Answer:
    """Answer `task`. Every method does so here, so all are held to the options in the same way."""
    choice = {"type": "string", "enum": list(task.options)}
    is_own = isinstance(task, UsersTask) and task.own_format and "direct" in (template, after)
    is_held = bool(task.options) and not is_own
    reply = await context.call(
        template,
        {"task": task, **variables},
        max_tokens=choice_tokens(task.options) if is_held else ANSWER_TOKENS,
        schema=replies.object_schema(answer=choice) if is_held else None,
        after=after,
        turn=turn,
    )
    if is_held:
        reply = replies.unwrapped(reply, "answer")
    text, outcome = replies.read_prose(reply)
    chosen = reply.finish == "stop" and text in task.options
    return Answer(text=text, outcome="ok" if chosen else outcome)


def choice_tokens(options: Sequence[str]) -> int:
    """Room to write out the longest option."""
    return max(_CHOICE_TOKENS, *(len(option.encode()) // 2 for option in options))
