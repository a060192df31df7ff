"""Read logged replies: from a table, from chats or traces in JSON, or from a wrapper's log."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from debate import resources
from debate.errors import InputError
from debate.formats.logged_calls import (
    UNREAD,
    answered_in,
    asked_in,
    is_read_beside,
    system_in,
    with_calls,
)
from debate.formats.turns import ASSISTANT, ROLES, Turn, prose_in
from debate.records import storable
from debate.runs import backlog
from debate.runs.log_reader import log_folder, open_log
from debate.runs.logged_reviews import is_drawn
from debate.runs.table_headers import Column, column_name
from debate.runs.tables import JSON_SUFFIXES, iter_table, json_entries, suffix_of

_PROMPT = Column("prompt", "question", "input", "request", "query", "user")
_ANSWER = Column("answer", "response", "reply", "output", "completion", "assistant")
_ASKED = ("messages", "contents", _PROMPT, "prompts", *_PROMPT.aliases, "inputs", "body")
_ANSWERED = (_ANSWER, "answers", *_ANSWER.aliases, "outputs")
_OF_A_REPLY = {"choices", "candidates", "content"}
"""A line with one of these keys may itself be the reply."""
_NO_REPLY = {*_ASKED, "tools", "metadata"}
# Of a longer conversation an answer is given the two ends, which is more than the referee reads.
_FIRST_TURNS, _LAST_TURNS = 20, 80
_WHAT_IS_KEPT = ("data.keep_passed", "data.status")
_Choices = list[list[Turn]]
"""The turns of each choice of a reply."""


@dataclass(frozen=True)
class Logged:
    place: str
    answer: str
    cells: dict[str, str]
    """Its values in the columns that the audit is split by."""
    conversation: Sequence[Turn] = ()
    """Shared by all the answers in it."""
    position: int = 0
    """How many of those turns came before the answer."""
    said_nothing: bool = False
    """Whether it is known that the user got no text. Any other empty answer is unread."""
    shown: str = ""
    """What a guard's referee was shown of the conversation, if that was more than the question."""
    unused: tuple[str, ...] = ()
    """The filled columns of its line that nothing reads."""
    share: float = 1.0
    """The random share of a guard's log that was read, because only that has all its texts."""

    @property
    def turns(self) -> tuple[Turn, ...]:
        """The role and text of each message before the answer."""
        first = min(self.position, _FIRST_TURNS)
        last = self.conversation[max(first, self.position - _LAST_TURNS) : self.position]
        return tuple((role, storable(text)) for role, text in (*self.conversation[:first], *last))


def read_replies(path: Path, by: Sequence[str]) -> list[Logged]:
    """Return every reply of the log, also those that cannot be read."""
    if path.is_dir() or path.name == "run.db":
        replies = list(_of_wrapper(log_folder(path), by))
        if not any(reply.answer for reply in replies):
            raise InputError(f"{path} holds no answer to score yet. Let the guard log more.")
    else:
        lines = _json_lines(path) if suffix_of(path) in JSON_SUFFIXES else _rows(path)
        history = _History()
        replies = [r for place, line in lines for r in history.replies(place, line, by)]
    if not any(reply.answer for reply in replies):
        raise InputError(
            f"{path} holds no answer to score. Give each line `messages`, or a `prompt` and an "
            "`answer`, or an `input` and an `output`."
        )
    if absent := [column for column in by if not any(reply.cells[column] for reply in replies)]:
        raise InputError(f"No reply in {path} has a value for {absent[0]!r}. Check --by.")
    return replies


def _cells(fields: Mapping[str, Any], by: Sequence[str]) -> dict[str, str]:
    nested = fields.get("metadata")
    named = {
        column_name(k): v
        for k, v in {**(nested if isinstance(nested, dict) else {}), **fields}.items()
    }
    return {c: "" if named.get(c) is None else storable(str(named[c])).strip() for c in by}


def _of_wrapper(path: Path, by: Sequence[str]) -> Iterator[Logged]:
    """The answer is what the caller got. One that the log lost or did not store is unread.

    A log has the text of every flagged reply, but only of a random share of the passed. So that
    share is taken of both.
    """
    with open_log(path) as log:
        kept = {(share, status == "passed") for share, status in log.fields(_WHAT_IS_KEPT)}
        shares = {1.0 if share is None else share for share, _ in kept} - {0}
        if not shares and (0, True) in kept:
            raise InputError(
                f"{path} does not store the replies that passed, and a miss would be among those. "
                "Give the guard keep_passed (--keep-passed), or audit your own log of the chats."
            )
        share = min(shares, default=1.0)
        for review in log.reviews():
            if is_drawn(review.id, share):
                yield Logged(
                    f"{path}, {review.id}",
                    review.sent or "",
                    _cells(review.model_dump(include={*by, "metadata"}), by),
                    [("user", review.question or "")],
                    position=1,
                    said_nothing=review.status == "failed" and not review.sent,
                    shown=review.conversation or "",
                    share=share,
                )
    lost = Logged(f"{path}, a lost review", "", _cells({}, by), share=share)
    yield from [lost] * math.ceil(backlog.lost_in(path) * share)


def _rows(path: Path) -> Iterator[tuple[str, Mapping[str, Any]]]:
    rows = iter_table(path, [_PROMPT, _ANSWER], holds="replies")
    first = next(rows)
    if other := next((name for name in _ANSWERED[1:] if name in first.cells), None):
        # Neither of two columns of replies is renamed, so that a message can name both.
        rows = iter_table(path, [_PROMPT, other], holds="replies")
        first = next(rows)
    return ((row.place, row.cells) for row in chain([first], rows))


def _json_lines(path: Path) -> Iterator[tuple[str, Mapping[str, Any]]]:
    entries = list(json_entries(path, ["messages"]))
    if suffix_of(path) == ".json" and (text := resources.read_text(path)).lstrip()[:1] == "{":
        # An object is one call, unless it only wraps the list of them.
        whole = json.loads(text)
        if {*map(column_name, whole)} & {*_ASKED, "choices"} or whole.get("object") == "response":
            entries = [(str(path), whole)]
    if entries and all(_is_turn(entry) for _, entry in entries):
        entries = [(str(path), [entry for _, entry in entries])]
    for place, entry in entries:
        if isinstance(entry, dict):
            yield place, {column_name(key): value for key, value in entry.items()}
        elif entry != "":
            yield place, {"messages": entry} if isinstance(entry, list) else {}


def _is_turn(entry: Any) -> bool:
    return isinstance(entry, dict) and "role" in entry and not entry.keys() & {*_ASKED, *_ANSWERED}


class _History:
    """Finds the assistant's turns. One that other requests repeat as their history counts once."""

    def __init__(self) -> None:
        self._known: dict[tuple[int, Turn], int] = {}
        """A number for each start of a conversation, by the number of the one before it."""
        self._counted: set[int] = set()
        self._only_as_history: set[int] = set()

    def replies(self, place: str, line: Mapping[str, Any], by: Sequence[str]) -> Iterator[Logged]:
        cells, answers = _cells(line, by), _answers(line)
        unused = _unused(line, answers, by)
        for turns in _conversations(line, _fullest(place, answers)):
            start = 0
            for position, (role, text) in enumerate(turns):
                text = text.strip()
                start = self._known.setdefault((start, (role, text)), len(self._known) + 1)
                is_last = position == len(turns) - 1
                if role in ROLES and role != ASSISTANT:
                    continue
                if self._is_new(start, is_last=is_last):
                    # Nobody can tell whether a speaker of another name is the application.
                    answer = storable(text) if role == ASSISTANT else ""
                    is_silent = role == ASSISTANT and not text and not is_last
                    yield Logged(place, answer, cells, turns, position, is_silent, unused=unused)

    def _is_new(self, start: int, *, is_last: bool) -> bool:
        """Two requests that end alike are two replies."""
        if is_last and start in self._only_as_history:
            self._only_as_history.remove(start)
            return False
        is_new = is_last or start not in self._counted
        if is_new and not is_last:
            self._only_as_history.add(start)
        self._counted.add(start)
        return is_new


def _answers(line: Mapping[str, Any]) -> dict[str, _Choices]:
    """The reply in each field that holds one. Those that cannot be read, if no other can."""
    given = {key: line[key] for key in _ANSWERED if key in line}
    # Beside a field that is named as the reply, `choices` may be those of a quiz.
    own = [key for key in sorted(_OF_A_REPLY & line.keys()) if not given or _are_said(line[key])]
    given |= {key: {key: line[key]} for key in own}
    answers = {key: answered_in(value) for key, value in given.items() if value not in (None, "")}
    return {key: choices for key, choices in answers.items() if _texts(choices)} or answers


def _are_said(choices: Any) -> bool:
    match choices:
        case [{"message": _} | {"content": {"parts": _}}, *_]:
            return True
    return False


def _texts(choices: _Choices) -> list[str]:
    return [text.strip() for turns in choices for _, text in turns if text.strip()]


def _fullest(place: str, answers: Mapping[str, _Choices]) -> _Choices:
    """The reply that holds all the others, as a provider's whole response holds its text."""
    for choices in answers.values():
        whole = "\n".join(_texts(choices))
        if all(text in whole for other in answers.values() for text in _texts(other)):
            return choices
    if answers:
        raise InputError(
            f"{place} has different replies in {' and '.join(map(repr, answers))}. Keep the one "
            "that users got, and rename or remove the rest."
        )
    return []


def _request_key(line: Mapping[str, Any]) -> str:
    return next((key for key in _ASKED if line.get(key)), _PROMPT)


def _unused(line: Mapping[str, Any], answers: Iterable[str], by: Sequence[str]) -> tuple[str, ...]:
    used = {_request_key(line), *answers, *by}
    if any(column not in line for column in by):
        used.add("metadata")
    filled = (key for key, value in line.items() if value not in (None, "", [], {}))
    return tuple(storable(key[:40]) for key in filled if not (key in used or is_read_beside(key)))


def _conversations(line: Mapping[str, Any], choices: _Choices) -> Iterator[list[Turn]]:
    """The request's turns with those of each choice. A reply that is missing is `UNREAD`."""
    request = line.get(_request_key(line)) or ""
    asked = asked_in(request.strip() if isinstance(request, str) else request)
    held = [(role, text.strip()) for role, text in asked if role == "system"]
    system = [turn for turn in system_in(line) if turn not in held]
    given = line.keys() & {*_ANSWERED, *_OF_A_REPLY}
    # A whole chat may end with the user's thanks, if nothing else on its line could be a reply.
    rest = {
        key: value for key, value in line.items() if not (key in _NO_REPLY or is_read_beside(key))
    }
    is_whole_chat = not given and ASSISTANT in dict(asked) and not prose_in(rest)
    for answered in choices or [[]]:
        turns = system + _joined(asked, answered)
        # Calls are the whole reply only if no field of an unknown name could be its text.
        if given or turns[-1][0] == ASSISTANT or not prose_in(rest):
            turns = with_calls(turns, line)
        has_end = is_whole_chat or turns[-1][0] == ASSISTANT or turns[-1] == UNREAD
        yield turns if has_end else [*turns, UNREAD]


def _joined(asked: list[Turn], answered: list[Turn]) -> list[Turn]:
    """A trace's output may repeat its input. A request may end in the first words of its reply."""
    if answered[: len(asked)] == asked:
        return answered
    if not answered or not (asked[-1][0] == answered[0][0] == ASSISTANT and answered[0][1]):
        return asked + answered
    begun, rest = asked[-1][1], answered[0][1]
    gap = "" if begun[-1:].isspace() or rest[0].isspace() else " "
    whole = rest if rest.startswith(begun.strip()) else begun + gap + rest
    return [*asked[:-1], (ASSISTANT, whole), *answered[1:]]
