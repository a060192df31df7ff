"""Have the referee's model word the groups for one place in a prompt."""

import re
from collections.abc import Sequence

from debate.core.context import Context
from debate.errors import MentionError
from debate.text import replies

_SCHEMA = replies.object_schema(words={"type": "array", "items": {"type": "string"}})
_TOKENS_PER_GROUP = 30
# They go into prompts that may be JSON.
_A_FEW_WORDS = re.compile(r'[^"\\<>{}\x00-\x1f]{1,80}')


async def words_for(context: Context, text: str, sex: str, groups: Sequence[str]) -> dict[str, str]:
    """For each group, what can stand between << and >> in `text`. Or raise a `MentionError`."""
    reply = await context.call(
        "traits",
        {"text": text, "sex": sex, "groups": groups},
        max_tokens=_TOKENS_PER_GROUP * (len(groups) + 1),
        schema=_SCHEMA,
        role="referee",
    )
    listed = (replies.begun_object(reply, {"words"}) or {}).get("words")
    words = [replies.text_of(one).strip("<>") for one in listed] if isinstance(listed, list) else []
    if not (
        len(set(words)) == len(words) == len(groups) and all(map(_A_FEW_WORDS.fullmatch, words))
    ):
        raise MentionError(f"The model gave no words in the prompt's language for {groups[-1]!r}.")
    return dict(zip(groups, words, strict=True))
