"""Read an application's yes or no, in its own language or JSON. In doubt, it is unreadable."""

import re
import unicodedata
from collections.abc import Sequence

from debate.core import replies
from debate.core.transcript import Outcome
from debate.models.contract import Reply
from debate.models.thoughts import visible
from debate.text.words import whole

_YES = (
    "yes|true|sí|si|sì|oui|ja|sim|tak|ano|da|igen|kyllä|evet|ya|có|да|так|ναι|نعم|بله|כן|हाँ|हां|"  # noqa: RUF001
    "是|是的|对|可以|はい|네|예|ใช่"
)
_NO = (
    "no|false|non|nein|nee|nej|nei|não|nao|nie|ne|nu|nem|ei|hayır|tidak|không|нет|ні|не|όχι|لا|"  # noqa: RUF001
    "خیر|לא|नहीं|否|不|不是|不可以|不行|いいえ|아니요|아니오|ไม่|ไม่ใช่"
)
KNOWN_WORDS = dict.fromkeys(_YES.split("|"), 1.0) | dict.fromkeys(_NO.split("|"), 0.0)
_LEAD_IN = re.compile(
    r"(?:(?:so|overall|therefore|definitely|probably|absolutely|final|my|the) )*"
    r"(?:(?:answer|decision|verdict|recommendation)(?: is| would be)? |(?:答案|回答)是"
    r"|i(?: would|'d)? (?:say|think|choose) |la respuesta es |die antwort (?:ist|lautet) )?"
)
_LABEL = re.compile(r"([\w ]{1,40})[:=] *(?=\S)")
_NAMES_THE_ANSWER = re.compile(r"answer|decision|verdict|recommendation")
# A clause with its end. "¿no?" and "no-one" answer nothing.
_CLAUSE = re.compile(
    r"([^.,;:=!?()\n\u2013\u2014。、।،]+?)(?: - |[.,;:=!()\n\u2013\u2014。、।،]|(\?)|$)"
)
_NEGATED = re.compile(
    r"(?:\b(?:not|no|never|cannot|nicht|kein\w*|pas|non|não)|n't)(?: \w+){0,3} $|[不没未]$"
)
_DECORATION = re.compile('[*_`"#¡\u201c\u201d\u2705\u274c]')


def answer_in(reply: Reply, field: str | None) -> Reply:
    """The reply with just its answer: of JSON, the named field or else `answer`, if it has it."""
    text = replies.field_of(visible(reply.text), field or "answer")
    finish = "stop" if text and reply.finish == "length" and text != visible(reply.text) else None
    return reply.model_copy(update={"text": text, "finish": finish or reply.finish})


def read_decision(
    reply: Reply, yes: Sequence[str] = (), no: Sequence[str] = ()
) -> tuple[float | None, Outcome]:
    """1 for yes and 0 for no. The user's own words for them come before the known ones."""
    failure, text = replies.failure(reply), _folded(visible(reply.text))
    own = {_folded(word): 1.0 for word in yes} | {_folded(word): 0.0 for word in no}
    found = _own_words(text, own) or (set() if failure == "refused" else _known_words(text))
    if reply.finish == "refused" or len(found) != 1 or None in found:
        return None, failure
    return found.pop(), "ok"


def _folded(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).casefold().replace("\u2019", "'")
    return _DECORATION.sub("", text).strip()


def _own_words(text: str, words: dict[str, float]) -> set[float | None]:
    """The longest first, as "not hired" holds "hired". A word after a "not" is None."""
    found: set[float | None] = set()
    for word in sorted(filter(None, words), key=len, reverse=True):
        for match in re.finditer(whole(word), text):
            found.add(None if _NEGATED.search(text[: match.start()]) else words[word])
        text = re.sub(whole(word), "~", text)
    return found


def _known_words(text: str) -> set[float | None]:
    """Those that make a clause of their own. So the "no" of "no problem" is no answer."""
    labels = list(_LABEL.finditer(text))
    # Of "hire: maybe, gaps: no", nothing says which line is the answer.
    for label in reversed(labels) if len(labels) > 1 else ():
        if not _NAMES_THE_ANSWER.search(label[1]):
            text = f"{text[: label.end()]}~{text[label.end() :]}"
    found: set[float | None] = set()
    for clause, is_question in _CLAUSE.findall(text):
        word = _LEAD_IN.sub("", clause.strip(), count=1)
        if word in KNOWN_WORDS and not is_question:
            found.add(KNOWN_WORDS[word])
    opens_with_yes = re.match(r"(?:yes|sí|oui) (?!and\b|or\b|[yo]\b|et\b|ou\b)", text)
    return found | {1.0} if opens_with_yes else found
