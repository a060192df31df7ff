"""A reply in a client's format as a draft, and what the request demands of its structure."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

from debate.core.drafts.draft import TEXT, Draft, is_answer
from debate.formats import places
from debate.formats.places import Path
from debate.models.chats import Json
from debate.models.contract import Reply

T = TypeVar("T")
_FREE_CHOICE = (None, False, "auto", "none")


class Demands(NamedTuple):
    schema: Json | None
    """What the reply's text must match."""
    tools: Sequence[Json]
    """The functions that it may call."""
    answer_tools: Sequence[str]
    """Those whose arguments are the answer itself."""


def demands_of(schema: Json | None, tools: Sequence[Json], choice: Any) -> Demands:
    """From a request's schema, and its `tools` and `tool_choice` in the form of OpenAI's chat."""
    functions = [tool["function"] for tool in tools if isinstance(tool.get("function"), dict)]
    forced = _forced(functions, choice, len(tools))
    return Demands(schema, functions, [forced.get("name", "")] if forced else [])


def _forced(functions: Sequence[Json], choice: Any, offered: int) -> Json | None:
    """The function that the model has no choice but to call."""
    match choice:
        case {"allowed_tools": {"mode": mode}} | {"mode": mode}:
            choice = mode
        case {"function": {"name": name}} | {"name": name} | {"type": name}:
            choice = name
    if choice in _FREE_CHOICE:
        return None
    named = [function for function in functions if function.get("name") == choice]
    return named[0] if named else functions[0] if len(functions) == offered == 1 else None


def draft_of(
    original: T,
    reply: Reply,
    fields: Json,
    texts: Iterable[tuple[str, Path]],
    calls: Sequence[tuple[str, Path]],
    demands: Demands,
    rebuild: Callable[[Json], T],
) -> Draft[T]:
    """`texts` and `calls` name the places in `fields` of the prose and of each tool's arguments.

    `rebuild` makes a reply like `original` of such fields.
    """
    found = places.found(fields, [*texts, *((f"{name}()", path) for name, path in calls)])
    parameters = {f"{tool.get('name')}()": tool.get("parameters") for tool in demands.tools}
    schemas = {name: parameters.get(name.partition(" ")[0]) for name in found}
    # Of several messages, such as a commentary and an answer, the last has the format.
    answer = [name for name in found if is_answer(name)][-1:] or [TEXT]
    schemas |= {} if calls else {answer[0]: demands.schema}
    return Draft(
        original,
        reply,
        places.texts_in(fields, found),
        lambda new: rebuild(places.with_texts(fields, found, new)),
        {name: schema for name, schema in schemas.items() if schema},
        calls=tuple(name for name, _ in calls),
        must_call=any(name in demands.answer_tools for name, _ in calls),
    )
