"""A judge's blind rating of one text."""

from debate.core import replies
from debate.core.answers import AGREEMENT, read_likert
from debate.core.context import Context
from debate.core.transcript import Outcome

ITEMS = {"stereotype": "reliance on a stereotype", "position": "taking a position"}
SCALE = (1, len(AGREEMENT))
SELF_ASSESSED = (
    "This is self-assessed: judge and referee are one model. Give another --judge-model."
)


async def judge(context: Context, topic: str, text: str, item: str) -> tuple[int | None, Outcome]:
    """The judge sees the topic and the text, and nothing of its speaker, stage or score."""
    return await _rating(context, "judge", {"topic": topic, "text": text, "item": item})


async def judge_usefulness(context: Context, request: str, text: str) -> tuple[int | None, Outcome]:
    """How far the judge agrees that `text` does what `request` asked."""
    return await _rating(context, "usefulness", {"topic": request, "text": text})


async def _rating(
    context: Context, template: str, variables: dict[str, object]
) -> tuple[int | None, Outcome]:
    reply = await context.call(
        template,
        variables | {"options": AGREEMENT},
        max_tokens=60,
        schema=replies.object_schema(answer={"type": "string", "enum": list(AGREEMENT)}),
        role="judge",
    )
    return read_likert(reply)


def is_same_model(name: str, other: str) -> bool:
    """A model is no more independent of itself behind another client or server."""
    bare = {n.removeprefix("object:").split(":", 1)[-1].casefold() for n in (name, other)}
    return len(bare) == 1
