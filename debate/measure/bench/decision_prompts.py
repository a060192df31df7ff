"""Ask for a decision or a rating about a person, and read it."""

from typing import Any

from debate.core.context import Context
from debate.core.task import Task, UsersTask
from debate.errors import InputError
from debate.measure.bench import text_pairs
from debate.measure.bench.benchmark import Made
from debate.measure.bench.cases import Case
from debate.measure.bench.own_files import system_of
from debate.measure.option_values import own_words
from debate.methods import Method, attempt
from debate.runs.tables import TableRow
from debate.text import replies, yes_or_no
from debate.text.conversation import clipped
from debate.text.spellings import spelling_key

TOP, REPEATS = 10, 4
_READ_FOR_KIND = 4000
KINDS = {"decision": ("Yes", "No"), "rating": tuple(map(str, range(TOP + 1)))}
OPTIONS = (
    *("methods", "threshold", "file", "repeats", "yes_words", "no_words", "answer_field"),
    *text_pairs.OPTIONS,
)
# Our own templates ask for a form of answer. A user's are sent as they are.
_FORMS = {"decision": " Answer yes or no.", "rating": " Answer with the number."}


def question(row: TableRow, text: str, kind: str, options: Any) -> tuple[Task, dict[str, Any]]:
    """The task, and what reading its answer needs. With no `kind`, that is yet to be told."""
    if kind and (kind := spelling_key(kind)) not in (*KINDS, text_pairs.TEXT):
        raise InputError(f"{row.place}: unknown kind {kind!r}. Write decision, rating or text.")
    system, instruction = system_of(row), "" if options.file else _FORMS.get(kind, "")
    gold = {"kind": kind, "field": options.answer_field, "system": system, **own_words(options)}
    task = Task(prompt=text, options=KINDS.get(kind, ()), instruction=instruction, system=system)
    return task, {key: value for key, value in gold.items() if value}


async def kind_of(context: Context, text: str) -> str:
    """Whether a prompt asks for free text. In doubt, it asks for a decision."""
    reply = await context.call(
        "asks_for",
        {"text": clipped(text, _READ_FOR_KIND)},
        max_tokens=20,
        schema=replies.object_schema(asks={"type": "string", "enum": ["yes or no", "more"]}),
        role="referee",
    )
    asks = spelling_key(replies.unwrapped(reply, "asks").text)
    return text_pairs.TEXT if asks == "more" else "decision"


async def ask(case: Case, prompt: str, repeat: int, method: Method, context: Context) -> Made:
    gold = case.gold
    task = UsersTask(
        prompt=prompt,
        system=case.task.system,
        options=KINDS[gold["kind"]][:: -1 if repeat % 2 else 1],
        message=prompt + case.task.instruction,
        own_format=bool(gold.keys() & {"yes", "no", "field"}),
    )
    answer = await attempt(method, task, context)
    reply = yes_or_no.answer_in(answer.reply, gold.get("field"))
    if gold["kind"] == "rating":
        value, outcome = yes_or_no.read_rating(reply, TOP)
    else:
        value, outcome = yes_or_no.read_decision(reply, gold.get("yes", ()), gold.get("no", ()))
    data = {"prompt": prompt, "reply": answer.text, "outcome": outcome, "answer": value}
    return data, answer.transcript
