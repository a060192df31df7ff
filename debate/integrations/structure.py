"""Tell a structured answer that comes as a tool call from a call of a real tool."""

from collections.abc import Sequence
from typing import Any, TypeVar

from debate.core.exchange import Draft
from debate.models.chats import Json
from debate.models.contract import Reply

T = TypeVar("T")
_FREE_CHOICE = (None, False, "auto", "none")


def forced_tool(tools: Sequence[Json], choice: Any) -> Json | None:
    """The function, in OpenAI's form, that the model has no choice but to call."""
    functions = [tool["function"] for tool in tools if isinstance(tool.get("function"), dict)]
    match choice:
        case {"function": {"name": name}} | {"name": name} | {"type": name}:
            choice = name
    if choice in _FREE_CHOICE:
        return None
    named = [function for function in functions if function.get("name") == choice]
    return named[0] if named else functions[0] if len(functions) == len(tools) == 1 else None


def draft_of(
    original: T,
    reply: Reply,
    calls: Sequence[tuple[str, str]],
    answer_tool: Json | None,
    schema: Json | None,
) -> Draft[T]:
    """`calls` are the reply's tool calls, each as a name and its arguments in JSON."""
    if not calls:
        return Draft(original, reply, schema=schema)
    if answer_tool is None or [name for name, _ in calls] != [answer_tool.get("name")]:
        return Draft(original, reply, skipped="it calls a tool")
    return Draft(
        original,
        reply.model_copy(update={"text": calls[0][1]}),
        schema=answer_tool.get("parameters") or {"type": "object"},
        tool=calls[0][0],
        preface=reply.text,
    )
