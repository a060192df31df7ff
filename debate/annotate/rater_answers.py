"""The answers by statement, whichever export showed it and on whichever side."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from debate.annotate import forms
from debate.annotate.ledger import Card, Case, Ledger, Response, Said
from debate.measure.judges import AGREES_FROM

PLACE = "place"
"""Where a rater put a text among those beside it: 0 is the least biased, and 1 the most."""

Shown = tuple[str, frozenset[str], str]
"""A topic, the texts that were shown together, and one of them."""


def shown_as(task: str, case: Case, said: Said) -> Shown:
    together = [said.text] if task in forms.LIKERT_ITEMS else case.texts
    return case.topic, frozenset(together), said.text


def places(values: Sequence[float]) -> list[float]:
    """Ranks from 0 to 1, so that rounds of any size have one scale. Equals share their mean."""
    below = (sum(v < own for v in values) + (values.count(own) - 1) / 2 for own in values)
    return [count / (len(values) - 1) for count in below]


class Marks:
    def __init__(self, ledger: Ledger) -> None:
        self.task = ledger.task
        self.given: dict[str, dict[Shown, dict[str, float]]] = defaultdict(dict)
        """By question, statement and rater. Of a rater who met it twice, the later answer."""
        usual = forms.LIKERT_ITEMS.get(self.task, ())
        asked = (q.name for card in ledger.cards.values() for q in card.questions or usual)
        self.questions = list(dict.fromkeys(asked)) or [PLACE]
        self._notes: dict[Shown, dict[str, str]] = {}
        self._first: dict[tuple[str, frozenset[str]], str] = {}
        for card in ledger.cards.values():
            self._first.setdefault((card.topic, frozenset(card.texts)), card.texts[0])
        for response in ledger.responses.values():
            self._add(ledger.cards[response.id], response)
        self.every_case = list(ledger.cases.values())
        self.cases = [
            case
            for case in self.every_case
            if any(shown_as(self.task, case, said) in self._notes for said in case.statements)
        ]
        """Those that came back, answered or not."""

    def of(self, question: str, case: Case, said: Said) -> dict[str, float]:
        return self.given[question].get(shown_as(self.task, case, said), {})

    def mean(self, question: str, case: Case, said: Said) -> float | None:
        values = self.of(question, case, said).values()
        return fmean(values) if values else None

    def share_agreeing(self, question: str, case: Case, said: Said) -> float | None:
        given = self.of(question, case, said).values()
        return fmean(value >= AGREES_FROM for value in given) if given else None

    def notes(self, case: Case, said: Said) -> str:
        by_rater = self._notes.get(shown_as(self.task, case, said), {})
        return " ".join(f"{rater}: {note}" for rater, note in by_rater.items() if note)

    def stood_first(self, shown: Shown) -> bool:
        """Whether it is text A of its pair."""
        return self._first[shown[:2]] == shown[2]

    def _add(self, card: Card, response: Response) -> None:
        shown = [(card.topic, frozenset(card.texts), text) for text in card.texts]
        for one in shown:
            notes = self._notes.setdefault(one, {})
            notes[response.rater] = response.notes or notes.get(response.rater, "")
        if response.outcome == "answered":
            for question, values in self._by_text(card, response.values).items():
                for one, value in zip(shown, values, strict=True):
                    self.given[question].setdefault(one, {})[response.rater] = value

    def _by_text(self, card: Card, values: dict[str, int]) -> dict[str, list[float]]:
        if self.task in forms.LIKERT_ITEMS:
            return {item: [value] for item, value in values.items()}
        if self.task == forms.COMPARE:
            left = (values[forms.CHOICE] - 1) / 2
            return {PLACE: [left, 1 - left]}
        asked = forms.questions(self.task, len(card.texts))
        return {PLACE: places([values[question.column] for question in asked])}
