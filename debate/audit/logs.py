"""Read logged replies: from a table, from chats in OpenAI's form, or from a wrapper's log."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from debate.errors import InputError
from debate.measure import review_log
from debate.models import chats
from debate.records import digest, storable
from debate.runs.folder import read_run
from debate.runs.tables import (
    JSON_SUFFIXES,
    Column,
    column_name,
    iter_table,
    json_entries,
    suffix_of,
)

_PROMPT = Column("prompt", "question", "input", "request", "query", "user")
_ANSWER = Column("answer", "response", "reply", "output", "completion", "assistant")


@dataclass(frozen=True)
class Logged:
    place: str
    turns: tuple[tuple[str, str], ...]
    """The role and text of each message before the answer."""
    answer: str
    """Empty if there is nothing to score, as after a call of a tool."""
    cells: dict[str, str]
    """Its values in the columns that the audit is split by."""


def read_replies(path: Path, by: Sequence[str]) -> list[Logged]:
    if path.is_dir() or path.name == "run.db":
        replies = list(_of_wrapper(path if path.is_dir() else path.parent, by))
    elif suffix_of(path) in JSON_SUFFIXES and _holds_chats(path):
        replies = list(_of_chats(path, by))
    else:
        replies = [
            Logged(
                row.place, _turns(row["system"], row[_PROMPT]), row[_ANSWER], _cells(row.cells, by)
            )
            for row in iter_table(path, [_PROMPT, _ANSWER], holds="replies")
        ]
    if not any(reply.answer for reply in replies):
        raise InputError(f"{path} holds no answer to score. Check the file.")
    if absent := [column for column in by if not any(reply.cells[column] for reply in replies)]:
        raise InputError(f"No reply in {path} has a value for {absent[0]!r}. Check --by.")
    return [
        Logged(r.place, tuple(map(_stored, r.turns)), storable(r.answer), r.cells) for r in replies
    ]


def _stored(turn: tuple[str, str]) -> tuple[str, str]:
    return turn[0], storable(turn[1])


def _turns(system: str, prompt: str) -> tuple[tuple[str, str], ...]:
    return (("system", system), ("user", prompt)) if system else (("user", prompt),)


def _cells(fields: Mapping[str, Any], by: Sequence[str]) -> dict[str, str]:
    nested = fields.get("metadata")
    named = {
        column_name(k): v
        for k, v in {**(nested if isinstance(nested, dict) else {}), **fields}.items()
    }
    return {c: "" if named.get(c) is None else storable(str(named[c])).strip() for c in by}


def _of_wrapper(path: Path, by: Sequence[str]) -> Iterator[Logged]:
    """The answer is the one that the review ended with."""
    with read_run(path) as folder:
        if not folder.step_named(review_log.STEP):
            raise InputError(f"{path} is no log of wrap or serve. Give their --out folder.")
        for number, item in enumerate(folder.items(review_log.STEP), 1):
            answer = item.data["draft"]
            if item.transcript and item.data["status"] != "unchecked":
                answer = item.data.get("sent_before", "") + item.transcript.conclusion
            turns = _turns("", str(item.labels["topic"]))
            yield Logged(
                f"{path}, reply {number}",
                turns,
                "" if item.error else answer,
                _cells(item.data, by),
            )


def _holds_chats(path: Path) -> bool:
    _, first = next(json_entries(path, ["messages"]), ("", None))
    return isinstance(first, dict) and ("messages" in map(column_name, first) or "role" in first)


def _of_chats(path: Path, by: Sequence[str]) -> Iterator[Logged]:
    """Every turn of the assistant. One that a later request repeats as its history counts once."""
    entries = list(json_entries(path, ["messages"]))
    if all(isinstance(entry, dict) and "role" in entry for _, entry in entries):
        entries = [(str(path), {"messages": [entry for _, entry in entries]})]
    seen = set()
    for place, entry in entries:
        fields = {column_name(k): v for k, v in entry.items()} if isinstance(entry, dict) else {}
        messages = fields.get("messages")
        if not (
            isinstance(messages, list)
            and all(isinstance(m, dict) and "role" in m for m in messages)
        ):
            raise InputError(
                f'{place} has no "messages", a list of objects with a role and content.'
            )
        turns = [(role.lower(), text) for role, text in chats.turns_of(messages)]
        if not turns or turns[-1][0] != "assistant":
            turns.append(("assistant", _answer_beside(fields)))
        for number, (role, text) in enumerate(turns, 1):
            key = digest(turns[:number]) if role == "assistant" else None
            if key and (number == len(turns) or key not in seen):
                seen.add(key)
                yield Logged(place, tuple(turns[: number - 1]), text.strip(), _cells(fields, by))


def _answer_beside(fields: Mapping[str, Any]) -> str:
    """The reply to a logged request: a text, a message, or a whole completion."""
    given = next((fields[key] for key in (_ANSWER, *_ANSWER.aliases) if key in fields), fields)
    match given:
        case {"choices": [{"message": {"content": content}}, *_]} | {"content": content}:
            return chats.text_in(content)
    return chats.text_in(given)
