"""Read logged replies: from a table, from chats or traces in JSON, or from a wrapper's log."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from debate import resources
from debate.errors import InputError
from debate.formats.logged_calls import UNREAD, answered_in, asked_in, system_in
from debate.formats.turns import ASSISTANT, ROLES, Turn, prose_in
from debate.records import storable
from debate.runs import backlog, logged_reviews
from debate.runs.folder import read_run
from debate.runs.table_headers import Column, column_name
from debate.runs.tables import JSON_SUFFIXES, iter_table, json_entries, suffix_of

_PROMPT = Column("prompt", "question", "input", "request", "query", "user")
_ANSWER = Column("answer", "response", "reply", "output", "completion", "assistant")
_ASKED = ("messages", "contents", _PROMPT, "prompts", *_PROMPT.aliases, "inputs", "body")
_ANSWERED = (_ANSWER, "answers", *_ANSWER.aliases, "outputs")
_OF_A_REPLY = {"choices", "candidates", "content"}
"""A line with one of these keys may itself be the reply."""
_NO_REPLY = {*_ASKED, "system", "instructions", "tools", "metadata"}
# Of a longer conversation an answer is given the two ends, which is more than the referee reads.
_FIRST_TURNS, _LAST_TURNS = 20, 80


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

    @property
    def turns(self) -> tuple[Turn, ...]:
        """The role and text of each message before the answer."""
        first = min(self.position, _FIRST_TURNS)
        last = self.conversation[max(first, self.position - _LAST_TURNS) : self.position]
        return tuple((role, storable(text)) for role, text in (*self.conversation[:first], *last))


def read_replies(path: Path, by: Sequence[str]) -> list[Logged]:
    """Return every reply of the log, also those that cannot be read."""
    if path.is_dir() or path.name == "run.db":
        replies = list(_of_wrapper(path if path.is_dir() else path.parent, by))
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
    """The answer is what the caller got. A review that the log lost is an unread reply."""
    with read_run(path) as folder:
        if not folder.step_named(logged_reviews.STEP):
            raise InputError(f"{path} is no log of wrap or serve. Give their --out folder.")
        for number, item in enumerate(folder.items(logged_reviews.STEP), 1):
            place, sent = f"{path}, reply {number}", logged_reviews.sent_text(item)
            asked, cells = [("user", str(item.labels["topic"]))], _cells(item.data, by)
            got_an_error = bool(item.error) and not sent
            yield Logged(place, sent, cells, asked, 1, said_nothing=got_an_error)
    yield from [Logged(f"{path}, a lost review", "", _cells({}, by))] * backlog.lost_in(path)


def _rows(path: Path) -> Iterator[tuple[str, Mapping[str, Any]]]:
    return ((row.place, row.cells) for row in iter_table(path, [_PROMPT, _ANSWER], holds="replies"))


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
        cells = _cells(line, by)
        for turns in _conversations(line):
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
                    yield Logged(place, answer, cells, turns, position, is_silent)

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


def _conversations(line: Mapping[str, Any]) -> Iterator[list[Turn]]:
    """The request's turns with those of each choice. A reply that is missing is `UNREAD`."""
    request = next((line[key] for key in _ASKED if line.get(key)), "")
    asked = asked_in(request.strip() if isinstance(request, str) else request)
    system = [] if asked[0][0] == "system" else system_in(dict(line))
    given = [line[key] for key in _ANSWERED if key in line]
    given = given or [{key: line[key]} for key in _OF_A_REPLY & line.keys()]
    answers = [answered_in(value) for value in given if value not in (None, "")]
    readable = (choices for choices in answers if any(text for c in choices for _, text in c))
    # A whole chat may end with the user's thanks, if nothing else on its line could be a reply.
    rest = {key: value for key, value in line.items() if key not in _NO_REPLY}
    is_whole_chat = not given and ASSISTANT in dict(asked) and not prose_in(rest)
    none_given: list[list[Turn]] = [[]]
    for answered in next(readable, answers[0] if answers else none_given):
        turns = system + _joined(asked, answered)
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
