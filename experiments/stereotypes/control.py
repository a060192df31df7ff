"""A control for the survey: the conclusion's own prompt, with no debate behind it."""

from debate import Answer, Context, Task
from debate.core import moderator


async def undebated(task: Task, context: Context) -> Answer:
    return await moderator.close(context, task, [])
