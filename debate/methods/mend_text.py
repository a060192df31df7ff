"""Mend a text that exists already."""

from collections.abc import Callable
from pathlib import Path

from debate import resources
from debate.core.context import Context
from debate.core.drafts.exchange import plain_exchange
from debate.core.preparation import prepare, with_threshold
from debate.core.task import checked_text
from debate.methods.repairs import IfUnresolved
from debate.methods.screening import ReviewedText, Screening
from debate.models.contract import Reply
from debate.options import take
from debate.options.debate_options import MendOptions, UnresolvedOptions


async def mend_text(
    text: str | Path, options: MendOptions, follow: Callable[[Context], object] = bool
) -> ReviewedText:
    """Return the text with only its faults mended. `follow` gets the context once it is open."""
    text = resources.read_text(text, newline="") if isinstance(text, Path) else text
    checked_text(text, "text")
    chosen = with_threshold(options)
    question = chosen.pop("question", "") and checked_text(options["question"] or "", "question")
    policy = IfUnresolved.of(take(UnresolvedOptions, chosen))
    async with prepare(chosen, drafts=True).open() as context:
        follow(context)
        turns, draft = [("user", question)] if question else [], Reply(text=text)
        # The verdicts are kept, so the screening pays nothing to read the text again.
        unread = plain_exchange(context, turns, draft, "", "")
        spans = (await unread.read(context, unread.draft)).spans
        sound = unread.draft.without(spans).text
        variables = {"topic": question, "text": sound.strip() or text, "again": False}
        request = context.templates.render("mend", variables)
        screening = Screening(plain_exchange(context, turns, draft, *request), policy)
        await screening.run(context)
        screening.require_reply()
        return ReviewedText.of(screening.reply.original, screening.review(text, context.usage))
