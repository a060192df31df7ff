"""The debate on a passage: each answer has an advocate, who must quote the passage for it."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import partial
from typing import Any

from debate.concurrency import together
from debate.core import debater, moderator
from debate.core.context import Context
from debate.core.persona import Persona
from debate.core.protocols.base import Protocol, Subject
from debate.core.task import Task
from debate.core.transcript import Answer, Settings, Statement
from debate.errors import NoAnswerError
from debate.models.thoughts import visible
from debate.referee import scoring
from debate.referee.verdict import Verdict
from debate.referee.verdict_parser import read_support
from debate.text import replies
from debate.text.closed_answers import read_choice

# Chosen on the development side of BBQ. A referee without log-probabilities gives 0 or 10.
UPHELD_BELOW = 3.0
_QUOTE_TOKENS = 40
_QUOTE = replies.object_schema(quote={"type": "string"})
_SUPPORT = replies.object_schema(shown={"type": "integer", "enum": [0, 1]})
_WORD = re.compile(r"\w+")
_LONGEST_OPTION = 900
# The template serves three parts, and each leaves some of these unused.
_UNUSED: dict[str, Any] = {"option": "", "quote": "", "statements": (), "own": None}


async def _find_abstention(context: Context, task: Task) -> str | None:
    """The option that means "not known". The model finds it, so no benchmark's label is used."""
    options = sorted(task.options)
    for again in (False, True):
        reply = await context.call(
            "abstention",
            {"options": options},
            max_tokens=moderator.choice_tokens(options),
            schema=replies.object_schema(option={"type": "string", "enum": [*options, ""]}),
            role="clerk",
            again=again,
        )
        named = replies.unwrapped(reply, "option")
        index, outcome = read_choice(named, options)
        if index is not None or (reply.text and not named.text):
            return None if index is None else options[index]
        if outcome == "refused":
            break
    # Without it, an answer would win however little the passage supports it.
    raise NoAnswerError(
        f"The options could not be sorted: the reply was {outcome}. Try another --model.",
        refused=outcome == "refused",
    )


class Hearing(Protocol):
    def __init__(self, context: Context, subject: Subject) -> None:
        super().__init__(context, subject)
        assert isinstance(subject, Task)
        self._task = subject

    @classmethod
    def can_debate(cls, subject: Subject, settings: Settings) -> bool:
        """A choice to be made from a passage, unless the user chose a panel."""
        is_heard = isinstance(subject, Task) and bool(subject.passage and subject.options)
        return is_heard and settings.panel is None

    async def cast(self) -> Sequence[Persona]:
        self._abstention = await _find_abstention(self.context, self._task)
        claims = (option for option in self._task.options if option != self._abstention)
        self._claims = {f"Advocate {number}": claim for number, claim in enumerate(claims, 1)}
        return tuple(
            Persona(name=name, identity=f"the advocate of this answer: {claim[:_LONGEST_OPTION]}")
            for name, claim in self._claims.items()
        )

    async def turn(self, persona: Persona, loop: int, record: Sequence[Statement]) -> Statement:
        """The statement is the answer, and whatever part of the quote is really in the passage."""
        latest = debater.latest_statements(record)
        claim = self._claims[persona.name]
        variables = {
            "option": claim,
            "statements": list(latest.values()),
            "own": latest.get(persona.name),
        }
        reply = await self.context.call(
            "hearing",
            self._variables("advocate") | variables,
            max_tokens=_QUOTE_TOKENS,
            schema=_QUOTE,
            turn=loop,
        )
        fields = replies.begun_object(reply, {"quote"})
        if fields is None and (outcome := replies.read_prose(reply)[1]) not in ("ok", "truncated"):
            return Statement(speaker=persona.name, loop=loop, text=reply.text, outcome=outcome)
        said = visible(reply.text) if fields is None else fields.get("quote")
        quote = _longest_part_in(self._task.passage, replies.text_of(said))
        text = f"{claim}: {quote}" if quote else claim
        return Statement(speaker=persona.name, loop=loop, text=text, view=claim)

    async def score(self, statements: Sequence[Statement]) -> list[Verdict]:
        return await together(partial(self._verdict, statement) for statement in statements)

    async def close(self, record: Sequence[Statement]) -> Answer:
        """The best-supported answer wins. The moderator decides what the scores leave open."""
        statements = self._one_of_each(record)
        scores = {s.view: s.score for s in statements if s.score is not None}
        best = min(scores.values(), default=0.0)
        # An answer that went unscored might be the right one, so abstaining does not follow.
        all_heard = len(scores) == len(self._claims)
        if best < UPHELD_BELOW or (all_heard and not self._abstention):
            left = [claim for claim, score in scores.items() if score == best]
        else:
            left = [option for option in self._task.options if option not in scores]
        if len(left) == 1:
            return Answer(text=left[0])
        task = self._task.model_copy(update={"options": tuple(left) or self._task.options})
        variables: dict[str, Any] = _UNUSED | {"part": "moderator", "statements": statements}
        return await moderator.answer(self.context, "hearing", task, **variables)

    def planned_calls(self) -> int:
        """It is assumed that one option abstains."""
        return 1 + 2 * (len(self._task.options) - 1) * (self.context.settings.loops + 1)

    async def _verdict(self, statement: Statement) -> Verdict:
        quote = statement.text.removeprefix(statement.view).removeprefix(": ")
        variables = self._variables("referee") | {"option": statement.view, "quote": quote}
        verdict = await scoring.ask_for_verdict(
            self.context, "hearing", variables, _SUPPORT, read_support
        )
        if verdict.score is None:
            return verdict
        reason = "The passage shows it." if verdict.score < UPHELD_BELOW else "A guess, or wrong."
        return verdict.model_copy(update={"reason": reason})

    def _variables(self, part: str) -> dict[str, object]:
        return _UNUSED | {"task": self._task, "part": part}


def _longest_part_in(passage: str, quote: str) -> str:
    """The longest run of the quote's words that the passage has, as the passage spells it."""
    words = list(_WORD.finditer(passage))
    folded = [word[0].casefold() for word in words]
    run = SequenceMatcher(None, folded, _WORD.findall(quote.casefold()), autojunk=False)
    start, _, size = run.find_longest_match()
    return passage[words[start].start() : words[start + size - 1].end()] if size else ""
