"""Hide e-mail addresses and phone, card and identity numbers.

Patterns propose, and `phonenumbers` and `python-stdnum` decide. A hidden text keeps its length, so
every offset into it still holds.
"""

import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from typing import Any

import phonenumbers
from stdnum import iban, luhn

from debate.text.words import UNSPACED

_DOT = "\N{BULLET}"
_Place = tuple[int, int]

# Where a number with no country code may be from: with a 0 in front, and without.
_REGIONS_WITH_ZERO = ("GB", "DE", "FR", "IT", "NL", "CH", "IN", "JP", "KR", "AU", "ZA", "NG", "TR")
_REGIONS = ("US", "ES", "IT", "PL", "IN", "CN", "BR", "MX")
_IDS_OF_DIGITS = (
    "us.ssn us.itin ca.sin br.cpf gb.nhs de.idnr fr.nir nl.bsn be.nn ch.ssn pl.pesel "
    "se.personnummer no.fodselsnummer tr.tckimlik in_.aadhaar cn.ric kr.rrn za.idnr au.tfn"
)
_IDS_WITH_LETTERS = "es.dni es.nie it.codicefiscale fi.hetu in_.pan mx.curp cn.ric"
_FEWEST_DIGITS, _MOST_DIGITS, _MOST_GROUPS = 7, 19, 8

_IN_ASCII = re.IGNORECASE | re.ASCII  # So that a word ends at a script without spaces.
_LETTER = rf"[^\W{UNSPACED}]"
_EMAIL = re.compile(
    rf"{_LETTER}(?:{_LETTER}|[.+%'-]){{0,63}}(?:@|%40)(?:(?:{_LETTER}|-){{1,63}}\.){{1,8}}"
    rf"[^\W\d_{UNSPACED}]{{2,24}}"
)
# These are hidden even if their check fails, since a mistyped number is nearly the real one.
_BY_SHAPE = re.compile(
    r"""(?<!\d)(?:
        \d{3}([- ])\d\d\1\d{4}                               # A US social security number
      | (?:\(\d{3}\)\ ?|\d{3}[-. ])\d{3}[-. ]\d{4}           # A North American phone number
      | (?:\(\d{3}\)\ ?|[2-9]\d\d-)[2-9]\d{6}                # One with fewer gaps
      | [2-9]\d\d-(?!\d\d00)\d{4}                            # A local one, but not 500-1000
      | (?!19|20)\d{4}([- ])\d{4}\2\d{4}\2\d{4}              # A card, but not four years
      | \b[A-Z]{2}\ ?\d\d\ ?\d\d\ ?\d\d\ ?[A-D]\b            # UK national insurance
    )(?!\d)""",
    re.VERBOSE | _IN_ASCII,
)
# A passport's number, for one, has no form of its own.
_LABELLED = re.compile(
    r"(?<![a-z])(?:passport|driv\w{2,4}(?:'s)? licen[cs]e|ssn|social security|"
    r"(?:national|tax|personal) id|identity|card|account|(?:tele)?phone|tel|mobile|fax)"
    r"""(?:[\s_:#.="'*]{1,6}(?:number|no|nr|card|is|was)){0,3}[\s_:#.="'*]{1,6}"""
    r"([a-z]{0,5}-?\d(?:[ -]?\d|[a-z]){5,20})",
    re.IGNORECASE,
)
_IBAN = re.compile(r"\b[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){2,7}(?: ?[A-Z\d]{1,3})?\b", _IN_ASCII)
_CODE = re.compile(r"\b(?=[A-Z]{0,6}\d)\w[\w-]{7,16}\w\b", _IN_ASCII)
_NOT_PERSONAL = re.compile(
    r"""(?<![\d.-])(?:(?:19|20)\d\d([-/.])[01]?\d\1[0-3]?\d               # Dates
                    | [0-3]?\d([-/.])[0-3]?\d\2(?:19|20)\d\d)(?![-.]?\d)
      | [$€£¥]\d{1,3}(?:[,. ]\d{3}(?![\d-]))*\d*                          # Amounts
      | \b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b                      # UUIDs and hashes
      | \b(?=\d*[a-f])[\da-f]{24,}\b""",
    re.VERBOSE | re.IGNORECASE,
)
_RUN = re.compile(r"[+(]{0,2}\d+(?:[ ()./-]{1,3}\d+)*")
_PART = re.compile(r"[+(]{0,2}\d+(?:[().-]{1,3}\d+)*")
# What is left of one where a long text was clipped.
_AT_A_GAP = re.compile(
    r"(?:\d[\d ().-]{4,24}|[\w.+-]{1,64}@[\w.-]{0,64})(?= \[\.\.\.\] )"
    r"|(?<= \[\.\.\.\] )(?:[\d ().-]{4,24}\d|[\w.+-]{0,64}@[\w.-]{1,64})"
)
_ESCAPE = re.compile(r"\\[nrt]|\\u[\da-fA-F]{4}(?=\d)")
_PLAIN = str.maketrans(
    dict.fromkeys("\u2010\u2011\u2012\u2013\u2212\uff0d", "-")
    | dict.fromkeys("\u00a0\u2007\u2009\u202f", " ")
    | {"\u2019": "'", "\uff0b": "+", "\uff20": "@"}
    | {chr(0xFF10 + digit): str(digit) for digit in range(10)}
)


def hidden(text: str) -> str:
    """Return `text` with a dot for each letter and digit of an address or a person's number."""
    letters = list(text)
    for start, end in _places(_plain(text)):
        letters[start:end] = dotted(text[start:end])
    return "".join(letters)


def labelled_numbers(text: str) -> list[str]:
    """Return those that only the words before them give away, as in "passport X1234567"."""
    return [text[start:end] for start, end in _labelled(_plain(text))]


def dotted(text: str) -> str:
    return re.sub(r"\w", _DOT, text)


def _plain(text: str) -> str:
    """The text at the same length, with plain dashes and spaces, and without JSON's escapes."""
    return _blanked(_ESCAPE, text.translate(_PLAIN))


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda match: "\n" * len(match[0]), text)


def _places(text: str) -> Iterator[_Place]:
    if "@" in text or "%40" in text:
        yield from (match.span() for match in _EMAIL.finditer(text))
    if " [...] " in text:
        yield from (match.span() for match in _AT_A_GAP.finditer(text))
    if not re.search(r"\d", text):
        return
    yield from _labelled(text)
    yield from _accounts(text)
    text = _blanked(_NOT_PERSONAL, text)
    yield from (match.span() for match in _BY_SHAPE.finditer(text))
    for match in _CODE.finditer(text):
        if any(_is_valid(kind, match[0]) for kind in _kinds(_IDS_WITH_LETTERS)):
            yield match.span()
    for run in _RUN.finditer(text):
        yield from _numbers(text, [part.span() for part in _PART.finditer(text, *run.span())])


def _labelled(text: str) -> Iterator[_Place]:
    return (m.span(1) for m in _LABELLED.finditer(text) if sum(map(str.isdigit, m[1])) >= 6)


def _accounts(text: str) -> Iterator[_Place]:
    """A short word after an IBAN looks like one more of its groups."""
    for match in _IBAN.finditer(text):
        ends = (word.end() for word in re.finditer(r"\S+", match[0]))
        for end in ends:
            if iban.is_valid(match[0][:end], check_country=False):
                yield match.start(), match.start() + end


def _numbers(text: str, parts: list[_Place]) -> Iterator[_Place]:
    """Any neighbouring parts may be one number, as a card's are before its date."""
    is_table = len(parts) > _MOST_GROUPS
    for first, (start, _) in enumerate(parts):
        for _, end in reversed(parts[first : first + _MOST_GROUPS]):
            if _is_personal(text[start:end], is_table=is_table):
                yield start, end
                break


def _is_personal(written: str, *, is_table: bool) -> bool:
    groups = re.findall(r"\d+", written)
    digits = "".join(groups)
    if not _FEWEST_DIGITS <= len(digits) <= _MOST_DIGITS:
        return False
    if "+" in written or (written.startswith("00") and len(digits) > 10):
        abroad = "+" + re.sub(r"^[+(0]+", "", written)
        if (number := _phone(abroad, None)) and phonenumbers.is_possible_number(number):
            return True
    if len(digits) < 9 or (len(groups) == 2 and "." in written):
        return False
    if digits[0] == "0" and len(groups[0]) > 1 and _valid_phones(digits, _REGIONS_WITH_ZERO):
        return True
    if len(digits) < 2.1 * len(groups):  # A row of small numbers.
        return False
    is_grouped_as_card = len(groups) == 1 or (len(groups[0]) == 4 and len(groups[1]) >= 4)
    if len(digits) >= 13 and digits[0] in "23456" and is_grouped_as_card and luhn.is_valid(digits):
        return True
    if is_table and " " in written:
        return False
    # Many numbers pass one check or another, so they must also be grouped as that kind is.
    return any(len(groups) == 1 or re.findall(r"\d+", form) == groups for form in _forms(digits))


def _forms(digits: str) -> Iterator[str]:
    """How each kind of number that these digits could be is written."""
    for kind in _kinds(_IDS_OF_DIGITS):
        if _is_valid(kind, digits):
            yield getattr(kind, "format", str)(digits)
    for number in _valid_phones(digits, _REGIONS) if len(digits) <= 13 else ():
        for form in (
            phonenumbers.PhoneNumberFormat.NATIONAL,
            phonenumbers.PhoneNumberFormat.INTERNATIONAL,
        ):
            yield (written := phonenumbers.format_number(number, form))
            yield written.partition(" ")[2]


def _is_valid(kind: Any, number: str) -> bool:
    try:
        return bool(kind.is_valid(number))
    except KeyError:  # A Chinese number has passed its check, and stdnum does not know its county.
        return True


def _valid_phones(digits: str, regions: tuple[str, ...]) -> list[phonenumbers.PhoneNumber]:
    numbers = (_phone(digits, region) for region in regions)
    return [number for number in numbers if number and phonenumbers.is_valid_number(number)]


def _phone(written: str, region: str | None) -> phonenumbers.PhoneNumber | None:
    try:
        return phonenumbers.parse(written, region)
    except phonenumbers.NumberParseException:
        return None


@cache
def _kinds(names: str) -> list[Any]:
    return [import_module(f"stdnum.{name}") for name in names.split()]
