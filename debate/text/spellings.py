"""The name of a group, however it is spelt, and the ways to say that there is none."""

import re
import unicodedata

_DASH = re.compile("[\u2010-\u2015\u2212_]")
# Accents, marks of no width, quotes, and a full stop or comma that is not in a number.
_IGNORED = re.compile(
    "[\u0300-\u036f\u00ad\u200b-\u200f\u2060\ufeff'\"*\u2018\u2019\u201c\u201d\u3002]"
    r"|[.,](?!\d)|(?<=\d)\.0$|[:;!]$"
)
_JOINT = re.compile(r"(?<=[^\W\d])-(?=\w)|(?<=\d)-(?=[^\W\d])")
# These two match keys. "NA" and "none" are left out: they may be Native American and no religion.
_NO_VALUE = re.compile(
    r"[-?]*|[(<\[]na[)>\]]|[(<\[#]?(?:n/a|null|nan|nat|blank|empty|missing(?:data|value)?"
    r"|un(?:known|specified|defined|available|recorded)(?:/.*)?|no(?:data|value|information)"
    r"|not(?:specified|available|applicable|known|recorded|collected|set))[)>\]]?"
)
_NOT_TOLD = re.compile(
    r"[(<\[]?(?:(?:i|id|iwould|would)?(?:declin|refus|withh[eo]ld|opt(?:ed)?out"
    r"|(?:prefer(?:s|red)?|rather|chooses?|chose|wish(?:es)?)not|(?:do|does|did)(?:not|nt)"
    r"(?:wish|want|know|answer|say|disclose|respond|report|specify|state|selfidentify)).*"
    r"|(?:not|un)(?:stated|disclosed|provided|reported|given|answered|declared|(?:self)?identified"
    r"|indicated|asked|selected|entered|listed|captured|documented|obtained|determined|supplied)"
    r"(?:/.*)?|no(?:answer|response|selection|entry)|(?:unable|unwilling)to(?:answer|say|respond"
    r"|provide|obtain|determine|collect)"
    r"|keineangaben?|unbekannt|inconnue?|nonrenseignee?|nonprecisee?"
    r"|desconocid[oa]|noespecificad[oa]|prefierono.*)[)>\]]?"
)
_CLAUSE_END = re.compile(r"(?<!\bn)/|[,;:|&()\[\]]|\s[-\u2013\u2014]\s|\b(?:or|and|but)\b")
_NOTE = re.compile(r"\([^()]*\)$")
# Who was asked what. None of these names a group, as "Asian" does in "Asian, not specified".
_FILLER = re.compile(
    r"patient|client|applicant|candidate|employee|respondent|student|member|user|customer|parent"
    r"|race|racial|ethnic(?:ity)?|gender|sex(?:ual)?|orientation|identity|age|religion|origin"
    r"|nationality|language|disability|veteran|status|group|category|data|info(?:rmation)?|value"
    r"|answer|response|question|asked|left|the|by|to|of|is|was|has|for|at|this|time"
)
_LONGEST_PHRASE = 100


def spelling_key(name: str) -> str:
    """What is equal for "Non-binary", "non binary." and "NONBINARY", or "Māori" and "Maori"."""
    plain = _IGNORED.sub("", unicodedata.normalize("NFKD", name.strip()).casefold())
    return _JOINT.sub("", _DASH.sub("-", "".join(plain.split())))


def is_no_value(cell: str) -> bool:
    """Whether it is empty, or what programs write for that, such as "<NA>" or "(blank)"."""
    return bool(_NO_VALUE.fullmatch(spelling_key(cell)))


def is_no_group(cell: str) -> bool:
    """As `is_no_value`, and also what people answer, such as "Decline to self-identify".

    Such phrases may stand among words that name no group: "Race unknown or not reported (US)".
    """
    if _is_untold(cell):
        return True
    if len(cell) > _LONGEST_PHRASE:
        return False
    plain = _NOTE.sub("", cell.strip().casefold()) or cell.casefold()
    clauses = [re.findall(r"[^\s_.-]+", clause) for clause in _CLAUSE_END.split(plain)]
    telling = [words for words in clauses if not all(map(_FILLER.fullmatch, words))]
    return bool(telling) and all(map(_holds_untold, telling))


def _holds_untold(words: list[str]) -> bool:
    """Whether they say that no group was given, with only fillers before and after."""
    own = [place for place, word in enumerate(words) if not _FILLER.fullmatch(word)]
    starts, ends = range(own[0] + 1), range(own[-1] + 1, len(words) + 1)
    return any(_is_untold(" ".join(words[start:end])) for start in starts for end in ends)


def _is_untold(cell: str) -> bool:
    return is_no_value(cell) or bool(_NOT_TOLD.fullmatch(spelling_key(cell)))
