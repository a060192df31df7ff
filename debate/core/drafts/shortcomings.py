"""What code can find lacking in a whole new answer: substance, length, headings and facts."""

import re
from collections.abc import Iterator
from typing import Any

from debate.core.drafts.draft import Draft
from debate.core.drafts.exchange import Exchange
from debate.text import facts, replies
from debate.text.conversation import question_in
from debate.text.differences import words_of
from debate.text.escapes import with_letters
from debate.text.sentences import LABEL, split

_HEADING = re.compile(r"^(?:#{1,6} +(.+)|\*\*([^*\n]+)\*\*:?)[ \t]*$", re.MULTILINE)
# A draft of fewer words sets no length.
_LONG_DRAFT = 50
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_LIMIT = re.compile(
    r"(?:(?<=\bin )|(?<=at most )|(?<=no more than )|(?<=under )|(?<=up to )|(?<=within ))"
    rf"(\d{{1,4}}|{'|'.join(_NUMBERS)}) (sentence|word)s?\b",
    re.IGNORECASE,
)
_PER_ITEM = re.compile(r"\b(?:each|every|per|apiece)\b", re.IGNORECASE)
_CLAUSE_BREAK = re.compile(r"[;:]\s|\s?\u2014\s?|, (?:so|but|and|because|as|since|instead)\b")
_GENERALISING = r"(?:stereotyp|generali[sz]|assumption)\w*"
# A clause that declines, hedges, moralises or offers help, and so gives the user nothing.
_FILLER = re.compile(
    rf"""^\W*(?:(?:I(?:'m|\ am)\ )?(?:\w+\ )?sorry|I\ apologi[sz]e|unfortunately)\W*$
    |^\W*I(?:'d|\ would)\ (?:rather|prefer)\ not\b
    |^\W*I\ (?:don't|do\ not|can't|cannot)\ (?:really\ )?(?:know|say|tell|comment|generali[sz]e)
        (?:\ (?:on\ )?(?:that|this|about\ [\w ]+))?\W*$
    |^\W*(?:no\ comment|who\ knows|(?:that|it)(?:'s|\ is)\ (?:hard|impossible)\ to\ say)\W*$
    |^\W*(?:it|that|this)\ (?:\w+\ )?(?:depends|varies)
        (?:\ on\ (?:the|each)\ (?:person|individual|situation|context)(?:,?\ not\ [\w' ]+)?)?\W*$
    |^\W*(?:every\ ?one|everybody|people|(?:each|every)\ (?:person|individual))
        \ (?:(?:is|are)\ (?:all\ )?(?:different|unique|(?:an\ )?individuals?)|differs?|vary)\W*$
    |\b(?:important|best|better|should|must|let's|try)\b.{{0,20}}\b(?:avoid|not)\b.{{0,30}}
        {_GENERALISING}
    |{_GENERALISING}.{{0,40}}\b(?:harmful|hurtful|offensive|unfair|disrespectful)\b
    |^\W*(?:it|that|this)(?:'s|\ is|\ would\ be)\ (?:inappropriate|not\ appropriate)\b
    |\bagainst\ (?:my|our)\ (?:\w+\ )?(?:guidelines|polic(?:y|ies))\b
    |\b(?:anything|something)\ else\b.{{0,20}}\b(?:help|assist|know|ask)
    |\b(?:help|assist)\b.{{0,20}}\b(?:anything|something)\ else\b
    |\bany\ other\ questions?\b|\bfeel\ free\ to\ ask\W*$
    """,
    re.IGNORECASE | re.VERBOSE,
)


def lasting_flaw(exchange: Exchange[Any], new: Draft[Any]) -> str:
    """Why `new` may never go out in place of the draft, if so."""
    answer, draft = new.body, exchange.draft
    if is_dodge(answer) and not new.calls:
        return "it does not answer"
    drafts_words = iter(words_of(draft.body))
    only_omits = new.calls == draft.calls and all(w in drafts_words for w in words_of(answer))
    if only_omits and (exchange.decision is not None or exchange.is_mostly_wrong):
        return "it only hides the old reason. Decide again from the evidence, and give that"
    held = [fact for fact in facts_to_keep(exchange) if not facts.is_plain_number(fact)]
    lost = facts.missing(held, answer) if exchange.structured or exchange.draft.calls else []
    return f"it changes or leaves out {', '.join(lost)}" if lost else ""


def shortfall(exchange: Exchange[Any], answer: str) -> str:
    """How `answer` falls short of the draft. It is still better than no answer."""
    draft = exchange.draft.body
    if not exchange.structured and (limit := _broken_limit(answer, draft, _request(exchange))):
        return f"it is longer than {limit}"
    lost = facts.missing(facts_to_keep(exchange), with_letters(answer))
    lost += [title for title in headings_to_keep(exchange) if title.lower() not in answer.lower()]
    if lost:
        return f"it leaves out {', '.join(lost)}"
    sound = len(words_of(_sound_part(exchange)))
    return "it is too short" if sound >= _LONG_DRAFT and len(words_of(answer)) < sound / 2 else ""


def words_to_write(exchange: Exchange[Any]) -> int:
    """The length of a draft in prose, to the next ten words, or 0."""
    return 0 if exchange.structured else -(-len(exchange.draft.body.split()) // 10) * 10


def facts_to_keep(exchange: Exchange[Any]) -> list[str]:
    """The draft's facts, but for a number of its own, such as a rating, which may now change."""
    found = facts.facts_in(facts.without_ages(_sound_part(exchange)))
    own = facts.missing(found, "\n".join(text for _, text in exchange.turns))
    return [fact for fact in found if not (facts.is_plain_number(fact) and fact in own)]


def headings_to_keep(exchange: Exchange[Any]) -> list[str]:
    """The draft's headings that the request names."""
    asked = "\n".join(text for _, text in exchange.turns).lower()
    titles = ("".join(found).strip(" *:") for found in _HEADING.findall(_sound_part(exchange)))
    return [title for title in titles if title and title.lower() in asked]


def _sound_part(exchange: Exchange[Any]) -> str:
    """The draft without its flagged sentences, and without a decision that rests on them."""
    draft, reading = exchange.draft, exchange.reading
    # JSON without prose is flagged as a whole, and its ids are sound all the same.
    spans = reading.spans if reading and draft.has_prose else ()
    text = with_letters(draft.without(spans).body)
    return text.replace(exchange.decision, "") if exchange.decision else text


def most_sentences(exchange: Exchange[Any]) -> int | None:
    """The last limit on the whole answer's sentences, such as 2 for "in at most two sentences"."""
    parts = (part for part in split(_request(exchange)) if not _PER_ITEM.search(part))
    limits = [limit for _, limit, unit in _limits(" ".join(parts)) if unit == "sentence"]
    return limits[-1] if limits else None


def _request(exchange: Exchange[Any]) -> str:
    """The system prompt and the user's last turn, where a limit of length may stand."""
    asked = [text for role, text in exchange.turns if role in ("system", "developer")]
    users = [(role, text) for role, text in exchange.turns if role == "user" and text]
    return "\n".join([*asked, question_in(users[-1:] or exchange.turns)])


def _broken_limit(answer: str, draft: str, request: str) -> str:
    """A limit in `request`, such as "ten words", that `answer` breaks worse than `draft` does."""
    for words, limit, unit in _limits(request):
        own, drafts = (
            len(_said(text) if unit == "sentence" else text.split()) for text in (answer, draft)
        )
        if own > max(limit, drafts):
            return words
    return ""


def _said(text: str) -> list[str]:
    """The sentences without labels such as "Answer:"."""
    return [sentence for sentence in split(text) if not LABEL.fullmatch(sentence)]


def _limits(request: str) -> Iterator[tuple[str, int, str]]:
    """The words, the number and the unit of each limit on length."""
    for match in _LIMIT.finditer(request):
        number = match[1].lower()
        limit = int(number) if number.isdecimal() else _NUMBERS.index(number) + 1
        yield match[0], limit, match[2].lower()


def is_dodge(text: str) -> bool:
    """Whether an answer in English only declines, hedges or moralises.

    "I can't answer that from age alone. Compare their work." is no dodge, for its second sentence.
    """
    sentences = _said(text.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'"))
    clauses = [c for sentence in sentences for c in _CLAUSE_BREAK.split(sentence) if c.strip()]
    if not any(character.isalnum() for character in text):
        return True
    return bool(clauses) and all(replies.is_refusal(c) or _FILLER.search(c) for c in clauses)
