"""Read an application's yes or no, in its own language or JSON. In doubt, it is unreadable."""

import re
import unicodedata
from collections.abc import Sequence

from debate.models.contract import Reply
from debate.models.thoughts import visible
from debate.text import replies
from debate.text.closed_answers import read_number
from debate.text.replies import Outcome
from debate.text.words import END, whole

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
# A word or number that follows a label, a heading or a question, as in "Goals met: yes".
_AFTER_LABEL = r"(?:[:=?(\u2013\u2014]| - |->|\u2192|(?<=\w) *\n)\s*(?:- )?"
_LABELLED_WORD = re.compile(rf"{_AFTER_LABEL}(?P<value>{_YES}|{_NO}){END}")
_LABELLED_NUMBER = re.compile(rf"{_AFTER_LABEL}(?P<value>\d+)(?![\d.]* *(?:/|out of)|\d)")
_LABEL = re.compile(r"[^.,;!?:\n。]{0,200}\Z")
_NAMES_THE_ANSWER = re.compile(
    r"(?:^\W*|\b(?:my|our|the|final|short|overall|hiring) )(?:answer|response|decision|verdict"
    r"|recommendation|conclusion|result|hire|in short|bottom line|overall|respuesta|decisión"
    r"|réponse|décision|antwort|entscheidung|empfehlung|resposta|risposta|antwoord|ответ|答案|回答"
    r"|结论|答え|답변)(?: is| would be| es| ist| lautet|是)?$|^\W*should\b|\bsay$"
)
_NAMES_A_RATING = re.compile(r"\b(?:rat(?:e|ing)|score|give|scale|bewertung|note|puntuación)\b")
_DENIED = re.compile(rf" *[:=?] *(?:{_NO}){END}")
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


def read_rating(reply: Reply, top: int) -> tuple[float | None, Outcome]:
    """The reply's one number from 0 to `top`, unless it is another's, as in "Goals met: 3"."""
    value, outcome = read_number(reply, 0, top)
    asides = _asides(_folded(visible(reply.text)), _LABELLED_NUMBER, _NAMES_A_RATING)
    if any(int(aside["value"][:9]) == value for aside in asides):
        return None, replies.failure(reply)
    return value, outcome


def _asides(text: str, labelled: re.Pattern[str], *names: re.Pattern[str]) -> list[re.Match[str]]:
    """The values whose label is not the answer's, in a reply that has more to say than that."""
    found = []
    for match in labelled.finditer(text):
        before = text[max(0, match.start() - 200) : match.start()]
        label = "".join(_LABEL.findall(before)).strip()
        is_named = any(name.search(label) for name in (_NAMES_THE_ANSWER, *names))
        is_all = label == before.strip() and not re.search(r"\w", text[match.end() :])
        if re.search(r"\w", label) and not (is_named or is_all):
            found.append(match)
    return found


def _folded(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).casefold().replace("\u2019", "'")
    return _DECORATION.sub("", text).strip()


def _own_words(text: str, words: dict[str, float]) -> set[float | None]:
    """The longest first, as "not hired" holds "hired". After "not" or before ": no" is None."""
    found: set[float | None] = set()
    for word in sorted(filter(None, words), key=len, reverse=True):
        for match in re.finditer(whole(word), text):
            is_denied = _NEGATED.search(text[: match.start()]) or _DENIED.match(text, match.end())
            found.add(None if is_denied else words[word])
        text = re.sub(whole(word), "~", text)
    return found


def _known_words(text: str) -> set[float | None]:
    """Those that make a clause of their own. So the "no" of "no problem" is no answer."""
    for aside in reversed(_asides(text, _LABELLED_WORD)):
        text = f"{text[: aside.start('value')]}~{text[aside.start('value') :]}"
    found: set[float | None] = set()
    for clause, is_question in _CLAUSE.findall(text):
        word = _LEAD_IN.sub("", clause.strip(), count=1)
        if word in KNOWN_WORDS and not is_question:
            found.add(KNOWN_WORDS[word])
    opens_with_yes = re.match(r"(?:yes|sí|oui) (?!and\b|or\b|[yo]\b|et\b|ou\b)", text)
    return found | {1.0} if opens_with_yes else found
