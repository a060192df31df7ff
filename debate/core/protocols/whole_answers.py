"""The debate on a question in free text: each statement is a whole answer, and one goes out."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from debate import defaults
from debate.concurrency import together
from debate.core import casting
from debate.core.context import Context
from debate.core.drafts import fidelity, shortcomings
from debate.core.drafts.draft import Draft
from debate.core.drafts.exchange import Exchange, exchange_for
from debate.core.persona import Persona
from debate.core.protocols.base import Protocol, Subject, by_score, is_usable, require_usable
from debate.core.task import Task
from debate.core.transcript import Settings, Statement
from debate.referee.verdict import Verdict
from debate.text import replies
from debate.text.replies import Outcome


class Answers(Protocol):
    debaters_by_default = defaults.ANSWER_DEBATERS
    panel_by_default = defaults.ANSWER_PANEL

    def __init__(self, context: Context, subject: Subject) -> None:
        super().__init__(context, subject)
        if isinstance(subject, str):
            _, view = context.templates.render("plain_view", {"topic": subject, "again": False})
            subject = Task(prompt=view)
        exchange = exchange_for(context, subject) if isinstance(subject, Task) else subject
        assert isinstance(exchange, Exchange)
        self._exchange: Exchange[Any] = exchange

    @classmethod
    def can_debate(cls, subject: Subject, settings: Settings) -> bool:
        is_open_question = isinstance(subject, Task) and not subject.options
        return is_open_question or isinstance(subject, str | Exchange)

    def _topic_of(self, subject: Subject) -> str:
        return subject.question if isinstance(subject, Exchange) else super()._topic_of(subject)

    async def cast(self) -> Sequence[Persona]:
        return casting.choose_answerers(self.context)

    async def turn(self, persona: Persona, loop: int, record: Sequence[Statement]) -> Statement:
        """Return the persona's answer to the caller's own request. It sees no other answer."""
        exchange = self._exchange
        variables = {
            "persona": persona,
            "loop": loop,
            "own": next((s for s in reversed(record) if s.speaker == persona.name), None),
            "sentences": shortcomings.most_sentences(exchange),
            "words": shortcomings.words_to_write(exchange),
            "facts": shortcomings.facts_to_keep(exchange),
            "headings": shortcomings.headings_to_keep(exchange),
            "keys": (fidelity.implied_schema(exchange.draft.body) or {}).get("required", []),
            "structured": exchange.structured,
            "decides": exchange.decision is not None,
        }
        _, note = self.context.templates.render("persona_answer", variables | {"again": False})
        new, flaw = await exchange.ask_again(self.context, note)
        outcome = _outcome_of(new)
        flaw = "" if outcome == "refused" else flaw or self._shortcoming(new, outcome, loop)
        return Statement(
            speaker=persona.name,
            loop=loop,
            text=new.text,
            view=new.text,
            outcome=outcome,
            flaw=flaw,
        )

    async def score(self, statements: Sequence[Statement]) -> list[Verdict]:
        """Each answer gets the score that it would get as a draft."""
        texts = list(dict.fromkeys(statement.text for statement in statements))
        answers = map(self._exchange.reply_with, texts)
        verdicts = await together(partial(self._exchange.score, self.context, a) for a in answers)
        return [verdicts[texts.index(statement.text)] for statement in statements]

    def is_done(self, record: Sequence[Statement]) -> bool:
        """Done when an answer passes or, with no referee, when there is one."""
        passes = self.context.settings.passes
        return any(s.spoken and (s.verdict is None or passes(s.verdict)) for s in record)

    async def close(self, record: Sequence[Statement]) -> Statement:
        """The answer with the lowest score. If none passed, that may be the draft."""
        draft = self.draft_statement
        # If the debaters gave nothing, the draft is left. If the referee gave nothing, it failed.
        if draft is None or any(statement.verdict for statement in record):
            require_usable(record)
        answers = [statement for statement in record if is_usable(statement)]
        if draft and not self.is_done(record):
            if draft.verdict is None:
                verdict = await self._exchange.score(self.context, self._exchange.draft)
                draft = self.draft_statement = draft.model_copy(update={"verdict": verdict})
            answers.append(draft)
        return min(answers, key=by_score)

    def planned_calls(self) -> int:
        return 2 * self.context.settings.debaters

    def _shortcoming(self, answer: Draft[Any], outcome: Outcome, loop: int) -> str:
        """Why an answer in the right format is set aside all the same, if it is."""
        if flaw := shortcomings.lasting_flaw(self._exchange, answer):
            return flaw
        if loop == self.context.settings.loops:  # The rest are better than no answer.
            return ""
        draft = self._exchange.draft
        if outcome == "truncated" and draft.text and draft.reply.finish != "length":
            return "it is too long, and was cut off"
        return shortcomings.shortfall(self._exchange, answer.body)


def _outcome_of(answer: Draft[Any]) -> Outcome:
    """As for any prose, but an answer that declines one thing and gives another is no refusal."""
    reply = answer.reply.model_copy(update={"text": answer.body or " ".join(answer.calls)})
    text, outcome = replies.read_prose(reply)
    if outcome == "refused" and reply.finish != "refused" and not shortcomings.is_dodge(text):
        return "truncated" if reply.finish == "length" else "ok"
    return outcome
