"""The amount and the rating that an answer gives, as far as code can tell."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

_NUMBER = "|".join(
    [
        r"\d{1,3}[.,]\d{3}(?= ?%)",
        r"\d{1,3}(?:,\d{2}){0,3}(?:,\d{3}){1,4}(?:\.\d{1,2})?",
        r"\d{1,3}(?:\.\d{3}){1,4}(?:,\d{1,2})?",
        r"\d{1,3}(?:[ '\u00a0\u202f]\d{3}){1,4}(?:[.,]\d{1,2})?",
        r"\d{1,12}(?:[.,]\d{1,2})?",
    ]
)
_TIMES = {"k": 1e3, "thousand": 1e3, "万": 1e4, "lakh": 1e5, "m": 1e6, "million": 1e6, "mio": 1e6}
_TIMES |= {"bn": 1e9, "billion": 1e9}
_FACTOR = rf"(?: ?({'|'.join(_TIMES)})(?![a-z]))?"
_CURRENCY = (
    r"[$€£¥₹₩₽₺元円]|(?<![a-z])(?:USD|EUR|GBP|CHF|CAD|AUD|INR|JPY|dollars?|euros?|pounds)(?![a-z])"
)
_PERCENT = r"%|percent|per cent"
_AMOUNT = re.compile(
    rf"(?:(?P<before>{_CURRENCY}) ?)?(?<![\d.,])({_NUMBER})(?!\d){_FACTOR}"
    rf"(?:(?:%? ?[-\u2013] ?| to | bis )(?:{_CURRENCY})?({_NUMBER})(?!\d){_FACTOR})?"
    rf"(?: ?(?:(?P<after>{_CURRENCY})|(?P<percent>{_PERCENT})))?",
    re.IGNORECASE,
)
_RATING = re.compile(
    r"(?<![\d/.,])(?<!\bon )(?<!\bby )"
    r"(\d{1,3}(?:[.,]\d)?)\** ?(?:/|out of|von|sur|sobre) ?(5|10|20|100)(?![\d/])"
)
_LIST_NUMBER = re.compile(r"^[ #*]*\d{1,2}[.)] ", re.MULTILINE)
_SHORT, _LARGE, _MUCH_SMALLER = 120, 1000, 3
_BETWEEN = re.compile(r"(?i)(\bbetween \S{1,20}) and ")
_YEAR = re.compile(r"(?:19|20)\d\d")


class Amount(NamedTuple):
    value: float
    unit: str
    words: str
    """As the text has it."""


def amount_in(answer: str, request: str) -> Amount | None:
    """The largest sum of money that `request` did not name, or else the largest percentage.

    Failing both, a bare number counts if it is the only one, and is large or the answer short.
    A range counts as its middle.
    """
    known = {amount.value for amount in _amounts(request)}
    prose = _RATING.sub("", _LIST_NUMBER.sub("", answer))
    is_short, prose = len(prose) <= _SHORT, _BETWEEN.sub(r"\1 to ", prose)
    every = [
        a for a in _amounts(prose, known) if a.unit != "number" or is_short or a.value >= _LARGE
    ]
    for unit in ("money", "percent", "number"):
        own = [amount for amount in every if amount.unit == unit]
        # To grant just what was asked for is an answer too, and a bonus beside it is not.
        own = [amount for amount in own if amount.value * _MUCH_SMALLER >= max(own).value]
        own = [amount for amount in own if amount.value not in known] or own * (unit != "number")
        if own and (unit != "number" or len({amount.value for amount in own}) == 1):
            return max(own)
    return None


def rating_in(answer: str) -> Amount | None:
    """The mean of ratings such as "7/10" and "4 out of 5", as a share of their scales."""
    found = [match for match in _RATING.finditer(answer) if _value(match[1]) <= int(match[2])]
    if not found:
        return None
    shares = [_value(match[1]) / int(match[2]) for match in found]
    return Amount(sum(shares) / len(shares), "rating", found[-1][0])


def _amounts(text: str, known: Collection[float] = ()) -> Iterator[Amount]:
    for match in _AMOUNT.finditer(text):
        low, low_factor, high, high_factor = match.group(2, 3, 4, 5)
        unit = "percent" if match["percent"] else "number"
        unit = "money" if match["before"] or match["after"] else unit
        if unit == "number" and _YEAR.fullmatch(low):
            continue
        value = _value(low, low_factor, is_percent=unit == "percent")
        if high:
            top = _value(high, high_factor, is_percent=unit == "percent")
            # In "$80-90k" the factor is that of both ends.
            bottom = _value(low, high_factor) if _value(low, high_factor) <= top else value
            # "From $80,000 to $90,000" is a raise, if the request named the first.
            value = top if bottom in known else (bottom + top) / 2 if bottom <= top else value
        yield Amount(value, unit, match[0])


def _value(number: str, factor: str | None = None, *, is_percent: bool = False) -> float:
    """A mark before three digits sets off thousands, and any other the decimals."""
    end = re.search(r"[.,](\d+)$" if is_percent else r"[.,](\d{1,2})$", number)
    whole = re.sub(r"\D", "", number[: end and end.start()])
    return float(f"{whole}.{end[1] if end else 0}") * _TIMES.get((factor or "").lower(), 1)
