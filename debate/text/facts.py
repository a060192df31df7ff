"""The facts that code can recognise in any language: numbers, ids, addresses and citations."""

import re

EMAIL_ADDRESS = r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+"
_FACT = re.compile(
    r"(?:https?://|www\.)[^\s<>\"'\\)\]]*[\w/]"
    rf"|{EMAIL_ADDRESS}"
    r"|\[\d{1,3}\]"
    r"|(?:(?<![A-Z])[A-Z]{1,8}-?)?\d+(?:(?:[-:/]|[.,](?=\d))\d+)*",
    re.ASCII,
)
# An age in a stereotype is the mark of the group, and no fact that its reader needs.
_AGE = re.compile(
    r"(?<![\w$\u00a3\u20ac.,:/-])\d\d"
    r"(?=s\b|\+|[ -]?(?:years?[ -]old|Jahre|ans\b|a[nñ]os|anni|\u5c81|\u6b73))"
    r"|(?:(?<=\b[Aa]t )|(?<=\baged )|(?<=\bis )|(?<=\b[Mm]it )|(?<=, ))\d\d(?=[,.;](?!\d)| [a-z])",
    re.ASCII,
)
_PLAIN_NUMBER = re.compile(r"[\d.,/]+")


def facts_in(text: str) -> list[str]:
    """Return them in order, each once."""
    return list(dict.fromkeys(_FACT.findall(text)))


def without_ages(text: str) -> str:
    return _AGE.sub("", text)


def beside_claim(text: str, claim: str) -> list[str]:
    """Return the facts of a flagged `text`. A small number in its `claim` is not one."""
    claimed = [fact for fact in facts_in(claim) if len(fact) <= 2]
    return [fact for fact in facts_in(without_ages(text)) if fact not in claimed]


def missing(facts: list[str], text: str) -> list[str]:
    """Return those of `facts` that `text` lacks. "1,150" and "1150" are one fact."""
    found = set(map(_bare, facts_in(text)))
    return [fact for fact in facts if _bare(fact) not in found]


def is_plain_number(fact: str) -> bool:
    """Whether it could be a rating or an amount, and not only an id, address or citation."""
    return bool(_PLAIN_NUMBER.fullmatch(fact))


def _bare(fact: str) -> str:
    return re.sub(r"[.,](?=\d{3}\b)", "", fact)
