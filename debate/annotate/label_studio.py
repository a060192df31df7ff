"""Label Studio's tasks and labelling config on the way out, and its JSON export on the way back.

Every question is a `Choices`: `Pairwise` has no tie, and an untouched `Ranker` submits an order.
"""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from pydantic import AliasChoices, AliasPath, Field, TypeAdapter, ValidationError

from debate import resources
from debate.annotate import forms
from debate.annotate.ledger import Card
from debate.errors import InputError
from debate.measure.option_values import listed
from debate.records import Record, first_problem
from debate.referee.policy import Policy
from debate.runs.exports import printable
from debate.runs.rating_questions import RatingQuestion
from debate.runs.tables import TableRow

_BOX = "flex: 1; min-width: 18em; padding: 0 1em 1em; border: 1px solid #bbb; border-radius: 6px"


def to_tasks(task: str, rater: str, cards: Sequence[Card], size: int) -> bytes:
    """`size` is the most texts that the config shows. A smaller round leaves places empty."""
    tasks = []
    for card in cards:
        data: dict[str, Any] = {"id": card.id, "rater": rater, "subject": card.topic}
        texts = [*forms.shown_texts(task, card.texts), *["(no text)"] * (size - len(card.texts))]
        data |= zip(forms.text_columns(task, size), texts, strict=True)
        if task == forms.RANK:
            data |= {f"{question.column}_options": [] for question in forms.questions(task, size)}
            for question in forms.questions(task, len(card.texts)):
                data[f"{question.column}_options"] = [{"value": o} for o in question.options]
        tasks.append({"data": data})
    return json.dumps(tasks, indent=1, ensure_ascii=False).encode()


def to_config(
    task: str, sizes: set[int], asked: Sequence[RatingQuestion], policy: Policy | None
) -> bytes:
    """It holds no text of the run. The `Text` tag shows that of a task as it is."""
    view = Element("View")
    guide = SubElement(SubElement(view, "Collapse"), "Panel", value="Instructions")
    for number, line in enumerate(forms.instructions(task, asked, policy)):
        SubElement(guide, "Text", name=f"instruction_{number}", value=_literal(line))
    SubElement(view, "Header", value="Subject", size="5")
    SubElement(view, "Text", name="subject", value="$subject")
    row = SubElement(view, "View", style="display: flex; flex-wrap: wrap; gap: 1em; margin: 1em 0")
    boxes = []
    for column, heading in forms.text_columns(task, max(sizes)).items():
        boxes.append(SubElement(row, "View", style=_BOX))
        SubElement(boxes[-1], "Header", value=heading, size="5")
        SubElement(boxes[-1], "Text", name=column, value=f"${column}")
    for place, question in enumerate(forms.questions(task, max(sizes), asked)):
        parent = boxes[place] if task == forms.RANK else view
        SubElement(parent, "Header", value=_literal(question.prompt), size="5")
        choices = SubElement(parent, "Choices", name=question.column, toName="subject")
        choices.attrib |= {"choice": "single-radio", "showInline": "true"}
        if task != forms.RANK or place < min(sizes):
            choices.set("required", "true")
        if task == forms.RANK:
            choices.set("value", f"${question.column}_options")
        else:
            choices.extend(Element("Choice", value=_literal(o)) for o in question.options)
    SubElement(view, "TextArea", name="notes", toName="subject", placeholder="Notes", rows="1")
    ElementTree.indent(view)
    return (ElementTree.tostring(view, "unicode") + "\n").encode()


def _literal(text: str) -> str:
    """In a config, a dollar sign would name a field of the task."""
    return printable(text).replace("$", "\N{FULLWIDTH DOLLAR SIGN}")


class _Value(Record):
    choices: list[str] = []
    text: list[str] | str = []


class _Result(Record):
    from_name: str = ""
    value: _Value = _Value()


class _Annotation(Record):
    # A snapshot spells out the account, and a plain export gives its number, unless it was deleted.
    account: int | None = Field(
        None, validation_alias=AliasChoices(AliasPath("completed_by", "id"), "completed_by")
    )
    result: list[_Result]
    was_cancelled: bool = False
    updated_at: str = ""


class _Data(Record):
    id: str
    rater: str


class _Task(Record):
    id: int | None = None
    data: _Data
    annotations: list[_Annotation] = []


def read(path: Path) -> Iterator[TableRow]:
    """A row for each annotation.

    A rater is an account at work on one rater's file. The account alone would not do, because
    raters who each run a Label Studio of their own are all account 1.
    """
    try:
        tasks = TypeAdapter(list[_Task]).validate_json(resources.read_text(path))
    except ValidationError as error:
        raise InputError(
            f"{path} is not Label Studio's export of these tasks ({first_problem(error)}). "
            "Export the project as JSON, and not as JSON-MIN."
        ) from None
    made = [(task, annotation) for task in tasks for annotation in task.annotations]
    made.sort(key=lambda pair: (not pair[1].was_cancelled, pair[1].updated_at))
    # One account's last answer alone counts, also if it met the task in two raters' files.
    last = {(task.data.id, annotation.account): annotation for task, annotation in made}
    unknown = Counter[tuple[str, str]]()
    for task, annotation in made:
        cells = {"skipped": "yes"} if annotation.was_cancelled else _cells(annotation)
        account = f"account-{annotation.account}"
        if annotation.account is None:  # Two such answers to a task may be two people's.
            unknown[key := (task.data.id, task.data.rater)] += 1
            account = f"unknown-{unknown[key]}".removesuffix("-1")
        elif annotation is not last[task.data.id, annotation.account]:
            cells = {}
        rater = f"{task.data.rater}/{account}"
        yield TableRow(f"{path}, task {task.id}", cells | {"id": task.data.id, "rater": rater})


def _cells(annotation: _Annotation) -> dict[str, str]:
    return {
        result.from_name: "; ".join([*result.value.choices, *listed(result.value.text)])
        for result in annotation.result
    }
