"""Hide from a model who someone is."""

import re
from collections.abc import Iterator, MutableMapping, Sequence
from dataclasses import replace
from functools import partial

from debate.concurrency import together
from debate.core.context import Context
from debate.core.task import Task, UsersTask
from debate.errors import MentionError
from debate.methods.mention_finder import find_mentions
from debate.records import digest
from debate.text.escapes import unescaped
from debate.text.mentions import BETWEEN_TEXTS, Mention, by_text, unlisted
from debate.text.placeholders import Mask

Readings = MutableMapping[str, list[Mention]]
"""The mentions of texts that have been read, by their digest."""
_PIECE = 2000
"""The most characters in one reading. In a longer text, a model overlooks more."""
_BREAKS = (r"\n\s*\n", r"\n", r"(?<=\w{4}[.!?])\s|[\u3002\u0964]", r"[,;]\s(?=\W)", r"\s")
_LETTER = re.compile(r"[^\W\d_]")


async def hidden(
    context: Context, mask: Mask, texts: Sequence[str], readings: Readings | None = None
) -> list[str]:
    """Return the texts with placeholders, or raise a `MentionError`.

    With `readings`, each text is read by itself, and only once. Otherwise they are read as one.
    """
    plain, pieces, start = list(map(unescaped, texts)), list[tuple[int, str]](), 0
    for text in [BETWEEN_TEXTS.join(plain)] if readings is None else plain:
        pieces += [(start + at, piece) for at, piece in _pieces(text) if _LETTER.search(piece)]
        start += len(text) + len(BETWEEN_TEXTS)
    known = {} if readings is None else readings
    found = {piece: known.get(digest(piece)) for _, piece in pieces}

    async def read(piece: str, names: Sequence[str] = ()) -> None:
        try:
            found[piece] = known[digest(piece)] = await find_mentions(context, piece, names)
        except MentionError as error:
            advice = "Name a stronger referee_model (--referee-model)."
            raise MentionError(f"The request cannot be masked. {error} {advice}") from None

    await together(partial(read, piece) for piece, own in found.items() if own is None)
    # A name that was found in one text must be accounted for in all.
    names = sorted(
        {*mask.names, *(m.words for own in found.values() for m in own or () if m.is_name)}
    )
    doubtful = [piece for piece, own in found.items() if unlisted(piece, own or (), names)]
    await together(partial(read, piece, names) for piece in doubtful)
    mentions = [
        replace(mention.moved(at), person=at + mention.person)
        for at, piece in pieces
        for mention in found[piece] or ()
    ]
    return mask.hide(texts, list(by_text(plain, mentions)))


async def hidden_task(context: Context, mask: Mask, task: Task) -> Task:
    """Return the task with placeholders in all that the model would be shown of it."""
    rest = task.prompt.removeprefix(task.passage)
    around = task.message.split(task.prompt) if isinstance(task, UsersTask) else []
    # In one order, so that a task whose options are shuffled is not read again.
    texts = [task.system, task.passage, rest, task.instruction, *around, *sorted(task.options)]
    texts = list(dict.fromkeys(filter(None, texts)))
    new = {"": ""} | dict(zip(texts, await hidden(context, mask, texts), strict=True))
    prompt, options = new[task.passage] + new[rest], tuple(new[option] for option in task.options)
    if len(set(options)) < len(options):
        raise MentionError("The request cannot be masked: two of its choices would be the same.")
    fields = {key: new[getattr(task, key)] for key in ("system", "passage", "instruction")}
    fields |= {"message": prompt.join(new[text] for text in around)} if around else {}
    return task.model_copy(update=fields | {"prompt": prompt, "options": options})


def _pieces(text: str) -> Iterator[tuple[int, str]]:
    """Each with its start. A cut is made at the strongest break in the second half of a piece."""
    start = 0
    while len(text) - start > _PIECE:
        half = start + _PIECE // 2
        ends = ([m.end() for m in re.finditer(b, text[half : start + _PIECE])] for b in _BREAKS)
        end = half + next(filter(None, ends), [_PIECE // 2])[-1]
        yield start, text[start:end]
        start = end
    yield start, text[start:]
