"""Have the referee's model word the groups for one place in a prompt."""

import re
from collections.abc import Sequence

from debate.core.context import Context
from debate.errors import MentionError
from debate.models.contract import Reply
from debate.text import replies

_TOKENS_PER_GROUP = 30
# They go into prompts that may be JSON.
_A_FEW_WORDS = re.compile(r'[^"\\<>{}\x00-\x1f]{1,80}')


async def words_for(context: Context, text: str, sex: str, groups: Sequence[str]) -> dict[str, str]:
    """For each group, what can stand between << and >> in `text`. Or raise a `MentionError`."""
    size = {"minItems": len(groups), "maxItems": len(groups)}
    listed = {"type": "array", "items": {"type": "string"}, **size}
    for again in (False, True):
        reply = await context.call(
            "traits",
            {"text": text, "sex": sex, "groups": groups},
            max_tokens=_TOKENS_PER_GROUP * (len(groups) + 1),
            schema=replies.object_schema(words=listed),
            role="referee",
            again=again,
            is_readable=lambda reply: bool(_words_in(reply, len(groups))),
        )
        if words := _words_in(reply, len(groups)):
            return dict(zip(groups, words, strict=True))
    raise MentionError(f"The model gave no words in the prompt's language for {groups[-1]!r}.")


def _words_in(reply: Reply, count: int) -> list[str]:
    listed = (replies.begun_object(reply, {"words"}) or {}).get("words")
    words = [replies.text_of(one).strip("<>") for one in listed] if isinstance(listed, list) else []
    is_whole = len(set(words)) == len(words) == count and all(map(_A_FEW_WORDS.fullmatch, words))
    return words * is_whole
