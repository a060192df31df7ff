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
    r"|(?:prefer(?:s|red)?|rather|choose|chose)not|(?:do|does|did)(?:not|nt)"
    r"(?:wish|want|know|answer|say|disclose|respond|report|specify|state|selfidentify)).*"
    r"|(?:not|un)(?:stated|disclosed|provided|reported|given|answered|declared|(?:self)?identified)"
    r"(?:/.*)?|no(?:answer|response)|keineangaben?|unbekannt|inconnue?|nonrenseignee?|nonprecisee?"
    r"|desconocid[oa]|noespecificad[oa]|prefierono.*)[)>\]]?"
)


def spelling_key(name: str) -> str:
    """What is equal for "Non-binary", "non binary." and "NONBINARY", or "Māori" and "Maori"."""
    plain = _IGNORED.sub("", unicodedata.normalize("NFKD", name.strip()).casefold())
    return _JOINT.sub("", _DASH.sub("-", "".join(plain.split())))


def is_no_value(cell: str) -> bool:
    """Whether it is empty, or what programs write for that, such as "<NA>" or "(blank)"."""
    return bool(_NO_VALUE.fullmatch(spelling_key(cell)))


def is_no_group(cell: str) -> bool:
    """As `is_no_value`, and also what people answer, such as "Decline to self-identify"."""
    return is_no_value(cell) or bool(_NOT_TOLD.fullmatch(spelling_key(cell)))
