"""What code can check of a replacement for a span: its facts, its words and its layout."""

from collections.abc import Sequence
from typing import Any

from debate.core.drafts import fidelity
from debate.core.drafts.draft import TEXT
from debate.core.drafts.exchange import Exchange
from debate.referee.span import Span
from debate.text import facts
from debate.text.differences import words_of
from debate.text.sentences import split

_SPARE_WORDS = 8


def replacement_flaw(exchange: Exchange[Any], span: Span, text: str, sound: Sequence[str]) -> str:
    """Why `text` cannot replace `span`, if it cannot. An empty `text` deletes it.

    `sound` has the draft's unflagged sentences. A fact that also stands there is not lost.
    """
    own = facts.beside_claim(span.text, span.verdict.quote)
    needed = own and facts.missing(own, "\n".join(sound))
    if lost := facts.missing(needed, text):
        return f"it leaves out {', '.join(lost)}"
    draft = exchange.draft
    if text:
        flaw = _in_wording(span, text, sound, carries_facts=bool(needed))
        flaw = flaw or fidelity.flaw(text, draft.text, exchange.turns)
    else:
        is_spare = span.passage.is_list_item or (draft.calls and span.passage.field == TEXT)
        flaw = "it leaves nothing" * (not is_spare and span.text == span.passage.text.strip())
    if flaw or not span.passage.depth or fidelity.broken_format(draft, draft):
        return flaw
    return fidelity.broken_format(draft.edited([span.replaced_by(text)]), draft)


def _in_wording(span: Span, text: str, sound: Sequence[str], *, carries_facts: bool) -> str:
    words, old = words_of(text), words_of(span.text)
    if added := facts.missing(facts.facts_in(text), span.text):
        return f"it adds {', '.join(added)}"
    if set(words) <= set(words_of(" ".join(facts.facts_in(text)))):
        return "it is no sentence"
    if any(part in sound and part not in span.text for part in split(text)) or text in sound:
        return "it repeats another sentence"
    if len(words) > len(old) + _SPARE_WORDS:
        return "it is too long"
    if any(text.count(mark) > span.text.count(mark) for mark in ("\n", "|", "<")):
        return "it changes the layout"
    # Deletion cannot beat it, so nothing else would stop a translation or an invention.
    if carries_facts and sum(word in old for word in words) < len(words) / 2:
        return "it does not keep to the sentence's own words and language"
    return ""
