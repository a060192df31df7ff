"""Blocks of text that follow each other, read as the one text that their reader sees.

A provider begins a new block at each citation, also in the middle of a sentence.
"""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate, groupby

from debate.models.chats import Json
from debate.text.differences import differences

IsText = Callable[[Json], bool]


def joined(blocks: Sequence[Json], is_text: IsText) -> list[Json]:
    """Return the blocks, with one for each run of texts."""
    return [
        run[0] | {"text": "".join(block["text"] for block in run)} if is_text(run[0]) else run[0]
        for run in _runs(blocks, is_text)
    ]


def split_like(old: Sequence[Json], new: Sequence[Json], is_text: IsText) -> list[Json]:
    """Return the blocks of `old`, saying what `new` says. That is an edit of their `joined`."""
    blocks = []
    for run, edited in zip(_runs(old, is_text), new, strict=True):
        if is_text(run[0]):
            texts = spread([block["text"] for block in run], edited["text"])
            blocks += [block | {"text": text} for block, text in zip(run, texts, strict=True)]
        else:
            blocks.append(edited)
    return blocks


def spread(parts: Sequence[str], new: str) -> list[str]:
    """Cut `new`, an edit of the joined `parts`, so that each word that stays is in its own part."""
    ends, last = list(accumulate(map(len, parts))), len(parts) - 1
    texts, position, changed_at = [""] * len(parts), 0, None
    for mark, words in differences("".join(parts), new):
        if mark == "removed":
            changed_at = position + len(words) - len(words.lstrip())
            position += len(words)
        elif mark == "added":
            at = position if changed_at is None else min(changed_at, position - 1)
            texts[min(bisect_right(ends, at), last)] += words
        else:
            changed_at = None
            while words:
                index = bisect_right(ends, position)
                taken, words = words[: ends[index] - position], words[ends[index] - position :]
                texts[index] += taken
                position += len(taken)
    return texts


def _runs(blocks: Sequence[Json], is_text: IsText) -> list[list[Json]]:
    runs: list[list[Json]] = []
    for are_texts, group in groupby(blocks, is_text):
        run = list(group)
        runs += [run] if are_texts else [[block] for block in run]
    return runs
