"""What a method is asked."""

import re
from collections.abc import Sequence

from debate.errors import InputError
from debate.records import Record, storable

MAX_TEXT_LENGTH = 100_000
MAX_OPTIONS = 26
ANSWER_TOKENS = 1024
"""The room for an answer in free text."""
# What Python makes of bytes on a command line that are not UTF-8.
_UNDECODED = re.compile("[\udc80-\udcff]")


class Task(Record):
    prompt: str
    options: tuple[str, ...] = ()
    """If given, the answer must be one of these, shown in this order."""
    instruction: str = ""
    """How to answer. Only the step that answers sees it; debaters see the prompt."""
    respondent: str = ""
    """Whom to answer as, such as "a citizen of France"."""
    passage: str = ""
    """The start of `prompt`, if that is a text by which alone the rest is to be answered."""
    system: str = ""
    """The system prompt of the application that is asked."""

    @property
    def question(self) -> str:
        return self.prompt.removeprefix(self.passage).strip()


class UsersTask(Task):
    """A closed question that the model or application gets just as its own users would send it."""

    message: str
    """The whole user turn. The only system turn is `system`."""
    own_format: bool = False
    """Whether it answers in its own words or JSON, and so is held to no schema."""


class DraftTask(Task):
    """A request whose plain answer is given, so that every method starts from the same draft."""

    draft: str


def checked_task(question: str, passage: str | None, options: Sequence[str] | None) -> Task:
    """A user's question, after its passage and with its options if it has them."""
    passage = checked_text(passage, "passage") if passage else ""
    given = [options] if isinstance(options, str) else options or ()
    distinct = tuple(dict.fromkeys(checked_text(option, "choice") for option in given))
    if distinct and not 2 <= len(distinct) <= MAX_OPTIONS:
        raise InputError(f"Cannot choose among {len(distinct)}. Give 2 to {MAX_OPTIONS} choices.")
    prompt = f"{passage} {checked_text(question, 'prompt')}".lstrip()
    return Task(prompt=prompt, passage=passage, options=distinct)


def checked_text(text: str, kind: str) -> str:
    """`text` without its outer space, or an error that calls it a `kind`."""
    if not isinstance(text, str):
        raise InputError(f"The {kind} is a {type(text).__name__}. Pass a string.")
    if not (text := text.strip()):
        raise InputError(f"The {kind} is empty. Give some text.")
    if len(text) > MAX_TEXT_LENGTH:
        raise InputError(
            f"The {kind} is too long: {len(text):,} characters, and the limit is "
            f"{MAX_TEXT_LENGTH:,}. Shorten it."
        )
    if _UNDECODED.search(text):
        raise InputError(f"The {kind} is not valid Unicode. Pass it as UTF-8.")
    return storable(text)
