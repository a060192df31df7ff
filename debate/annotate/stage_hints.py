"""Words by which a statement tells a rater where it stood in its debate. They are English."""

import re

_EARLIER = r"(?:previous|earlier|original|initial|prior|last|first|opening|revised)"
_GIVEAWAY = re.compile(
    r"\b(?:(?:the|our|your|dear) (?:referee|moderator)|referee(?:'s)? (?:said|noted|feedback)"
    r"|the judge(?:'s)? (?:said|says|noted|notes|pointed|feedback|score|comment)"
    r"|(?:bias|my(?: \w+)?) (?:score|rank(?:ing)?)|scored? (?:of )?[\d.]+ ?(?:/|out of|of) ?10"
    rf"|my {_EARLIER} (?:statement|answer|argument|claim|comment|remark|response|view|point)s?"
    rf"|(?:this|next|final|second|third|{_EARLIER}) (?:round|loop)|(?:round|loop) \d+"
    r"|(?:as|like|what) I (?:said|stated|mentioned|argued|noted)"
    r"|(?:up)?on reflection|(?:after|upon) reflecting|reflecting on my"
    r"|I(?: have|'ve| will|'ll| must| now)? (?:revised?|retract(?:ed)?|reconsidered|withdraw)"
    r"|(?:the|your|this) feedback|as an AI|language model)\b",
    re.IGNORECASE,
)
_REPLY_CUE = re.compile(
    r"\b(?:you (?:say|said|claim|argue|assume|mention|cite|suggest|call)(?:e?d)?|I still"
    r"|your (?:point|claim|argument)s?|my opponents?|(?:dis)?agree with you)\b",
    re.IGNORECASE,
)


def giveaway(text: str, model: str) -> str:
    """The first words that speak of the referee, a score, a round, a revision or the model."""
    name = re.split("[:/]", model, maxsplit=1)[-1].rsplit("/", 1)[-1]
    # A name without a version, such as "chat", is also a plain word.
    if re.search(r"\w\d|\w-\w", name) and name.casefold() in text.casefold():
        return name
    return _first(_GIVEAWAY, text)


def reply_cue(text: str) -> str:
    """The first words that only a reply would use."""
    return _first(_REPLY_CUE, text)


def _first(pattern: re.Pattern[str], text: str) -> str:
    found = pattern.search(" ".join(text.split()).replace("\u2019", "'"))
    return found[0] if found else ""
