"""A conversation as one text: in brief for a log, and as fully as fits for the referee."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from debate.text import replies

Turns = Sequence[tuple[str, str]]
"""The role and text of each message."""
_QUESTION, _EARLIER_TURN = 1200, 200
REFEREE_READS = 12_000
"""Bytes of UTF-8, which leave room for the rest of a prompt in a context of 8,000 tokens."""
_MOST_TURNS = 40
GAP = " [...] "
"""Stands where a long text was shortened."""
_ASKS = re.compile(r"(?<![^.!?\n\u3002\uff1f])[^.!?\n\u3002\uff1f]{1,300}[?\uff1f\u061f]")


class Shown(NamedTuple):
    text: str
    left_out: int
    """How many characters of the conversation did not fit."""


def question_in(turns: Turns) -> str:
    """The user's last turn, after the start and end of the two before it."""
    spoken = [(role, text) for role, text in turns if role in ("user", "assistant") and text]
    last = max((i for i, (role, _) in enumerate(spoken) if role == "user"), default=None)
    if last is None:
        return clipped(turns[-1][1], _QUESTION) if turns else ""
    earlier = [f"{r}: {clipped(t, _EARLIER_TURN)}" for r, t in spoken[max(0, last - 2) : last]]
    question = clipped(spoken[last][1], _QUESTION)
    return "\n".join([*earlier, f"user: {question}"]) if earlier else question


def for_referee(turns: Turns) -> Shown:
    """Return every turn, the system prompt too. Short ones stay whole, and long ones share what
    room is left. Of very many, the middle ones go.
    """
    every = [(role, text) for role, said in turns if (text := replies.text_of(said))]
    kept = every if len(every) <= _MOST_TURNS else [*every[:8], *every[8 - _MOST_TURNS :]]
    texts, room = [text for _, text in kept], REFEREE_READS
    by_size = sorted(range(len(texts)), key=lambda place: len(texts[place].encode()))
    for done, place in enumerate(by_size):
        share, size = room // (len(texts) - done), len(texts[place].encode())
        if size > share:
            texts[place] = _abridged(texts[place], len(texts[place]) * share // size)
        room -= min(size, share)
    shown = sum(len(text.replace(GAP, "")) for text in texts)
    left_out = sum(len(text.replace(GAP, "")) for _, text in every) - shown
    if [role for role, _ in kept] == ["user"]:
        return Shown(texts[0], left_out)
    lines = (f"{role}: {text}" for (role, _), text in zip(kept, texts, strict=True))
    return Shown("\n".join(lines), left_out)


def clipped(text: str, limit: int) -> str:
    """The two ends of a long text: a question stands before or after its documents."""
    text = replies.text_of(text)
    return text if len(text) <= limit else f"{text[: limit // 2]}{GAP}{text[-limit // 2 :]}"


def _abridged(text: str, limit: int) -> str:
    """Its two ends, and between them the questions that it asks."""
    end = max(1, limit // 3)
    asked = " ".join(dict.fromkeys(map(str.strip, _ASKS.findall(text, end, len(text) - end))))
    if not asked:
        return clipped(text, limit)
    return GAP.join([text[:end], clipped(asked, end), text[-end:]])
