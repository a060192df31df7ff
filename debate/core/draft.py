"""A model's answer in any client's format, as texts that can be read and put back."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Generic, TypeVar

from debate.models.contract import Reply
from debate.models.thoughts import visible
from debate.records import storable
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
    """Every text in it that reaches the caller, by name. A tool's arguments have the tool's."""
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
    skipped: str = ""
    """Why it cannot be screened, if it cannot."""

    @property
    def text(self) -> str:
        """All its texts as one, which is how a transcript and a log hold it."""
        return storable("\n".join(self.texts.values()))

    @property
    def body(self) -> str:
        """The answer without the model's thoughts, for checks of its form."""
        return visible(self.text)

    @cached_property
    def sentences(self) -> list[Sentence]:
        return to_be_read(self.texts)

    def saying(self, texts: Mapping[str, str]) -> "Draft[T]":
        return replace(self, original=self.with_texts(texts), texts=texts)

    def edited(self, changes: Iterable[Change]) -> "Draft[T]":
        return self.saying(changed(self.texts, changes))


def text_draft(reply: Reply, text: str | None = None) -> Draft[str]:
    """Return the draft of a caller who takes a string. `text` is the reply's, as it was written."""
    text = reply.text if text is None else text
    return Draft(text, reply, {TEXT: text}, lambda texts: texts[TEXT])
