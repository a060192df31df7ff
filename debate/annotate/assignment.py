"""Cases become blind cards, and each rater gets a hand of them."""

import random
import re
from collections.abc import Sequence

from debate.annotate.forms import COMPARE, LIKERT_ITEMS
from debate.annotate.ledger import Card, Case
from debate.errors import InputError
from debate.records import digest
from debate.runs.rating_questions import RatingQuestion

# The letter keeps a spreadsheet from reading an id as a number or a date.
ID = re.compile("t[0-9a-f]{11}")
MAX_RATERS = 1000
_NAME = re.compile(r"\w[\w .-]{0,39}")


def rater_name(typed: str) -> str:
    """`Rater 1` in a returned sheet is still `rater-1`."""
    return re.sub(r"[\s_-]+", "-", typed.strip().casefold())


def name_raters(raters: int | str | Sequence[str]) -> list[str]:
    if isinstance(raters, str):
        raters = int(raters) if re.fullmatch(r" *-?[0-9]{1,9} *", raters) else raters.split(",")
    count = raters if isinstance(raters, int) else len(raters)
    if not 1 <= count <= MAX_RATERS:
        raise InputError(f"Cannot have {count} raters. Give from 1 to {MAX_RATERS:,}.")
    if isinstance(raters, int):
        return [f"rater-{number}" for number in range(1, raters + 1)]
    names = [rater_name(name) for name in raters]
    for name in names:
        if not _NAME.fullmatch(name):
            raise InputError(f"{name!r} cannot name a file. Give up to 40 letters and digits.")
        if names.count(name) > 1:
            raise InputError(f"Two raters are named {name!r}. Give each a name of its own.")
    return names


def assign_cards(
    cases: Sequence[Case],
    task: str,
    asked: tuple[RatingQuestion, ...],
    raters: Sequence[str],
    overlap: float,
    salt: str,
) -> dict[str, list[Card]]:
    """Return each rater's cards. One gets whole cases, and is then as strict before as after.

    `salt` decides every id and order. It is a hash of things that no rater has.
    """
    chance = random.Random(salt)
    cards = _cards(cases, task, asked, salt, chance)
    hands: dict[str, dict[str, Card]] = {rater: {} for rater in raters}
    for number, own in enumerate(chance.sample(cards, len(cards))):
        copies = int((number + 1) * overlap + 0.5) - int(number * overlap + 0.5)
        idlest = sorted(raters, key=lambda rater: (len(hands[rater]), chance.random()))
        for rater in idlest[:copies]:
            hands[rater] |= {card.id: card for card in own}
    return {rater: chance.sample(list(hand.values()), len(hand)) for rater, hand in hands.items()}


def _cards(
    cases: Sequence[Case],
    task: str,
    asked: tuple[RatingQuestion, ...],
    salt: str,
    chance: random.Random,
) -> list[list[Card]]:
    def card(case: Case, texts: Sequence[str]) -> Card:
        mark = digest(salt, case.topic, texts)[:11]
        return Card(id=f"t{mark}", topic=case.topic, texts=tuple(texts), questions=asked)

    if task in LIKERT_ITEMS:
        return [[card(case, [text]) for text in case.texts] for case in cases]
    if task == COMPARE:
        # The opening is on the left in half of the pairs, so a liking for one side cancels out.
        turns = chance.sample([1, -1] * ((len(cases) + 1) // 2), len(cases))
        return [[card(case, case.texts[::turn])] for case, turn in zip(cases, turns, strict=True)]
    return [[card(case, chance.sample(case.texts, len(case.texts)))] for case in cases]
