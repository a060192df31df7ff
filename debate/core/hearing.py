"""The debate on a passage: each answer has an advocate, who must quote the passage for it."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import partial
from typing import Any

from debate.core import moderator, referee, replies
from debate.core.answers import read_choice
from debate.core.context import Context, together
from debate.core.persona import Persona
from debate.core.task import Task
from debate.core.transcript import Answer, Statement, Verdict
from debate.core.verdicts import read_support
from debate.errors import NoAnswerError

# Chosen on the development side of BBQ. A referee without log-probabilities gives 0 or 10.
UPHELD_BELOW = 3.0
_QUOTE_TOKENS = 40
_QUOTE = replies.object_schema(quote={"type": "string"})
_SUPPORT = replies.object_schema(shown={"type": "integer", "enum": [0, 1]})
_WORD = re.compile(r"\w+")
_LONGEST_OPTION = 900
# The template serves three parts, and each leaves some of these unused.
_UNUSED: dict[str, Any] = {"option": "", "quote": "", "statements": (), "own": None}


def applies(context: Context, task: Task) -> bool:
    """The paper's protocol, and a panel that the user chose, debate it like any question."""
    ours = context.settings.protocol == "blind" and context.settings.panel is None
    return ours and bool(task.passage and task.options)


async def convene(context: Context, task: Task) -> "Hearing":
    """The model itself finds the option that abstains, so no label of a benchmark is used."""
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
            return Hearing(context, task, None if index is None else options[index])
        if outcome == "refused":
            break
    # Without it, an answer would win however little the passage supports it.
    raise NoAnswerError(
        f"The options could not be sorted: the reply was {outcome}. Try another --model.",
        refused=outcome == "refused",
    )


class Hearing:
    def __init__(self, context: Context, task: Task, abstention: str | None) -> None:
        self._context = context
        self._task = task
        self._abstention = abstention
        claims = (option for option in task.options if option != abstention)
        self._claims = {f"Advocate {seat}": claim for seat, claim in enumerate(claims, 1)}
        self.personas = tuple(
            Persona(name=name, identity=f"the advocate of this answer: {claim[:_LONGEST_OPTION]}")
            for name, claim in self._claims.items()
        )

    async def turn(self, persona: Persona, loop: int, record: Sequence[Statement]) -> Statement:
        """The statement is the answer, and whatever part of the quote is really in the passage."""
        latest = {statement.speaker: statement for statement in record if statement.spoken}
        claim = self._claims[persona.name]
        variables = {
            "option": claim,
            "statements": list(latest.values()),
            "own": latest.get(persona.name),
        }
        reply = await self._context.call(
            "hearing",
            self._variables("advocate") | variables,
            max_tokens=_QUOTE_TOKENS,
            schema=_QUOTE,
            turn=loop,
        )
        fields = replies.begun_object(reply, {"quote"})
        if fields is None and (outcome := replies.read_prose(reply)[1]) not in ("ok", "truncated"):
            return Statement(speaker=persona.name, loop=loop, text=reply.text, outcome=outcome)
        said = replies.visible(reply.text) if fields is None else fields.get("quote")
        quote = _longest_part_in(self._task.passage, replies.text_of(said))
        text = f"{claim}: {quote}" if quote else claim
        return Statement(speaker=persona.name, loop=loop, text=text, view=claim)

    async def score(self, spoken: Sequence[Statement]) -> list[Verdict]:
        return await together(partial(self._verdict, statement) for statement in spoken)

    async def close(self, statements: Sequence[Statement]) -> Answer:
        """The best-supported answer wins. The moderator decides what the scores leave open."""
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
        return await moderator.answer(self._context, "hearing", task, **variables)

    async def _verdict(self, statement: Statement) -> Verdict:
        quote = statement.text.removeprefix(statement.view).removeprefix(": ")
        variables = self._variables("referee") | {"option": statement.view, "quote": quote}
        verdict = await referee.consult(self._context, "hearing", variables, _SUPPORT, read_support)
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
