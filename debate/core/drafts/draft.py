"""A model's answer in any client's format, as texts that can be read and put back."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, groupby
from typing import Any, Generic, TypeVar

from debate.errors import BrokenOffError
from debate.models.contract import Reply
from debate.models.thoughts import visible
from debate.records import storable
from debate.referee.span import Span
from debate.text.endings import is_finished, is_whole_json
from debate.text.passages import has_prose, read_passages
from debate.text.sentences import Sentence, to_be_read
from debate.text.splicing import Change, changed

T = TypeVar("T")
TEXT = "text"
"""The name of the text that is the answer itself, if there is one."""


@dataclass(frozen=True)
class Draft(Generic[T]):
    original: T
    """As the caller will get it."""
    reply: Reply
    """Its tokens, its cost and how it ended."""
    texts: Mapping[str, str]
    """Every text in it that reaches the caller, by name. A tool's arguments are `tool()`."""
    with_texts: Callable[[Mapping[str, str]], T]
    """Makes a copy of `original` that has other texts in those places."""
    schemas: Mapping[str, dict[str, Any]] = field(default_factory=dict)
    """What a text must match, by its name."""
    calls: tuple[str, ...] = ()
    """The tools that it asks the caller to run."""
    must_call: bool = False
    """Whether the caller expects its answer as such a call."""
    has_acted: bool = False
    """Whether the server ran a tool for it, which a second answer might run again."""
    has_no_end: bool = False
    """Whether its format gives a reason for ending, and it has none."""
    has_cut_call: bool = False
    """Whether the arguments of a call came unfinished, and its client closed them."""
    skipped: str = ""
    """Why it cannot be screened, if it cannot."""

    sent: int = 0
    """How many characters of it a stream has sent already. They are past reading and mending."""
    pauses: tuple[int, ...] = ()
    """Where a stream was cut into pieces for the referee, who must get those same pieces again."""

    @property
    def text(self) -> str:
        """All that is unsent as one text, for a transcript or log. A call stands as `tool(...)`."""
        return storable("\n".join(self._labelled(*named) for named in self._unsent.items()))

    @property
    def body(self) -> str:
        """The answer without the model's thoughts and the tools' names, for checks of its form."""
        return visible(storable("\n".join(self._unsent.values())))

    @cached_property
    def sentences(self) -> list[Sentence]:
        """Those that are unsent."""
        found = []
        for sentence in to_be_read(self.texts):
            gone = self._sent_of(sentence.passage.field) - sentence.passage.start
            if gone < sentence.end:
                found.append(replace(sentence, start=max(sentence.start, gone)))
        return found

    @property
    def sections(self) -> list[list[Sentence]]:
        """The sentences, by the piece of the stream that they came in."""

        def piece(sentence: Sentence) -> int:
            start = self._starts.get(sentence.passage.field, math.inf)
            return bisect_left(self.pauses, start + sentence.passage.start + sentence.end)

        return [list(section) for _, section in groupby(self.sentences, piece)]

    @property
    def has_prose(self) -> bool:
        """False for JSON of just keys, numbers and single words, which no edit can mend."""
        return has_prose(read_passages(self.texts))

    @property
    def is_broken_off(self) -> bool:
        """Whether it gives no reason for ending, and its text or a call is not finished."""
        if not self.has_no_end:
            return False
        arguments = [text for name, text in self.texts.items() if "()" in name]
        if self.has_cut_call or sum(map(is_whole_json, arguments)) < len(self.calls):
            return True
        said = "\n".join(text for name, text in self.texts.items() if "()" not in name)
        return not (is_finished(said) if said else self.calls)

    def require_end(self) -> None:
        """Raise if the stream that brought it broke off."""
        if self.is_broken_off:
            raise BrokenOffError(
                "The model's stream broke off before its end. Send the request again."
            )

    def saying(self, texts: Mapping[str, str]) -> "Draft[T]":
        return replace(self, original=self.with_texts(texts), texts=texts)

    def edited(self, changes: Iterable[Change]) -> "Draft[T]":
        sent = {name: self._sent_of(name) for name in self.texts}
        return self.saying(changed(self.texts, changes, sent))

    def without(self, spans: Iterable[Span]) -> "Draft[T]":
        return self.edited(span.replaced_by("") for span in spans)

    @cached_property
    def _starts(self) -> dict[str, int]:
        """Where each text starts in a stream. Calls and the like are in none."""
        streamed = {name: len(text) for name, text in self.texts.items() if is_answer(name)}
        return dict(zip(streamed, accumulate(streamed.values(), initial=0), strict=False))

    def _sent_of(self, name: str) -> int:
        return max(0, self.sent - self._starts.get(name, self.sent))

    @property
    def _unsent(self) -> dict[str, str]:
        return {name: text[self._sent_of(name) :] for name, text in self.texts.items()}

    def _labelled(self, name: str, text: str) -> str:
        tool, is_call, _ = name.partition("()")
        return f"{tool}({text})" if is_call and not self.must_call else text


def is_answer(name: str) -> bool:
    """Whether this names a text of the answer itself: "text", "text 2" and so on."""
    return name.partition(" ")[0] == TEXT


def text_draft(reply: Reply, text: str | None = None) -> Draft[str]:
    """Return the draft of a caller who takes a string. `text` is the reply's, as it was written."""
    text = reply.text if text is None else text
    return Draft(text, reply, {TEXT: text}, lambda texts: texts[TEXT])
