"""A change to the key or the answers, with everything that is derived from them."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from debate.annotate import forms
from debate.annotate.ledger import Card, Ledger, Response, read_ledgers
from debate.annotate.rater_answers import Shown, shown_as
from debate.annotate.rater_report import tabulate
from debate.measure.report_writer import write_report
from debate.runs.exports import write_csv, write_exports
from debate.runs.folder import RunWriter, write_run

_COLUMNS = (
    "task id topic method model referee panel speaker loop column text score giveaway reply_cue "
    "rater outcome stereotype position less_biased rank notes useful"
)


@contextmanager
def updating(
    path: Path, tasks: Collection[str], then: Callable[[RunWriter], None] = lambda _folder: None
) -> Iterator[dict[str, Ledger]]:
    """The ledgers of `tasks`, to be changed. They are stored together, or not at all.

    `then` may store more, before the exports are written.
    """
    with write_run(path) as folder:
        ledgers = read_ledgers(folder)
        chosen = {task: ledgers.setdefault(task, Ledger(task)) for task in tasks}
        yield chosen
        folder.put_steps([ledger.stored(tabulate(ledger, folder)) for ledger in chosen.values()])
        then(folder)
        write_exports(folder)
        rows = (row for ledger in ledgers.values() for row in _unblinded(ledger))
        cards = (card for ledger in ledgers.values() for card in ledger.cards.values())
        own = (question.name for card in cards for question in card.questions)
        write_csv(path / "unblinded.csv", list(dict.fromkeys([*_COLUMNS.split(), *own])), rows)
    write_report(path)


def _unblinded(ledger: Ledger) -> Iterator[dict[str, Any]]:
    """A row for each statement of each card, and for each rater who has returned it."""
    responses: dict[str, list[Response]] = defaultdict(list)
    for response in ledger.responses.values():
        responses[response.id].append(response)
    # Methods that gave the same answer share a card, and each has a row.
    origins: dict[Shown, dict[str, dict[str, Any]]] = defaultdict(dict)
    for case in ledger.cases.values():
        for said in case.statements:
            origin = case.model_dump(
                exclude={"statements", "cluster", "band", "cell", "named_stages"}
            )
            origin |= said.model_dump(exclude={"reason"})
            method = "" if case.method else said.speaker
            origin["method"] = case.method or method
            origins[shown_as(ledger.task, case, said)][method] = origin
    for card in ledger.cards.values():
        for place, column in enumerate(forms.text_columns(ledger.task, len(card.texts))):
            answers = [_answer(ledger.task, card, place, given) for given in responses[card.id]]
            for origin in origins[card.topic, frozenset(card.texts), card.texts[place]].values():
                row = {"task": ledger.task, "id": card.id, "column": column, **origin}
                yield from (row | answer for answer in answers or [{}])


def _answer(task: str, card: Card, place: int, response: Response) -> dict[str, Any]:
    asked = forms.questions(task, len(card.texts))
    values: dict[str, Any] = response.values
    if task == forms.RANK:
        values = {"rank": values.get(asked[place].column)}
    elif task == forms.COMPARE:
        values = {column: asked[0].options[value - 1] for column, value in values.items()}
    return response.model_dump(include={"rater", "outcome", "notes"}) | values
