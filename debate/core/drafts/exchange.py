"""A caller's request with its draft: what a debate needs in order to mend it or answer again."""

import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Generic, TypeVar

from debate.core.context import Context
from debate.core.drafts import fidelity
from debate.core.drafts.draft import TEXT, Draft, text_draft
from debate.core.task import ANSWER_TOKENS, Task
from debate.core.transcript import DRAFT_LOOP, Statement
from debate.errors import BlockedError, MalformedReplyError, NoAnswerError
from debate.models.contract import Reply
from debate.models.thoughts import visible
from debate.referee.reading import Reading, read, score_sections
from debate.referee.verdict import Verdict
from debate.text import conversation
from debate.text.conversation import Turns

T = TypeVar("T")


@dataclass(frozen=True)
class Exchange(Generic[T]):
    turns: Turns
    draft: Draft[T]
    """Its text is empty if the debate starts without a plain answer."""
    send: Callable[[str], Awaitable[Draft[T]]]
    """Sends the caller's own request once more, with a note at its end."""
    plain_reply: Callable[[T, Reply], T]
    """Makes a reply in the caller's form, like the one given, of just a text."""
    reading: Reading | None = None
    """What the referee found in the draft, if it has read it."""
    decision: str | None = None
    """The draft's words for a decision that rests on a stereotype. Empty if they are not known."""
    sent: str = ""
    """The start of the answer, if the caller has that already and the debate is on the rest."""
    lacks_start: bool = False
    """Whether the turns go on from earlier ones that only the server holds."""
    _written: dict[str, Draft[T]] = field(default_factory=dict, init=False)

    @property
    def question(self) -> str:
        return conversation.question_in(self.turns)

    @cached_property
    def shown(self) -> conversation.Shown:
        """The conversation as the referee gets it."""
        return conversation.for_referee(self.turns)

    @property
    def structured(self) -> bool:
        """Whether the answer must be JSON."""
        draft = self.draft
        is_json = not draft.calls and fidelity.implied_schema(draft.body)
        return bool(draft.must_call or TEXT in draft.schemas or is_json)

    @property
    def is_mostly_wrong(self) -> bool:
        """Whether the referee flagged more than half of the answer."""
        spans = self.reading.spans if self.reading else ()
        wrong = sum(len(sentence.text) for span in spans for sentence in span.sentences)
        return wrong > (len(self.sent) + sum(len(s.text) for s in self.draft.sentences)) / 2

    @property
    def draft_statement(self) -> Statement | None:
        """The draft as a transcript holds it, if there is one."""
        if not self.draft.text.strip():
            return None
        return Statement(
            speaker="Plain answer",
            loop=DRAFT_LOOP,
            text=self.draft.text,
            outcome="truncated" if self.draft.reply.finish == "length" else "ok",
            verdict=self.reading.verdict if self.reading else None,
        )

    async def read(self, context: Context, answer: Draft[T]) -> Reading:
        """Return what the referee finds in the draft, or in another answer to this request."""
        return await read(context, answer.sections, self.shown.text, self.sent)

    async def score(self, context: Context, answer: Draft[T]) -> Verdict:
        """Return only the verdict of that reading, which takes fewer calls."""
        return await score_sections(context, answer.sections, self.shown.text, self.sent)

    async def ask_again(self, context: Context, note: str) -> tuple[Draft[T], str]:
        """Return a new answer to the request with `note`, and why it cannot go out, if so."""
        try:
            new = fidelity.fenced_like(await self.send(note), self.draft)
        except BlockedError:
            new = self.plain_draft("", Reply(text="", finish="refused"))
        except MalformedReplyError:
            new = replace(self.plain_draft(""), skipped="it does not match the schema")
        context.count(new.reply)
        flaw = new.skipped or self._flaw(new)
        if not flaw and new.reply.finish != "refused":
            self._written[new.text] = new
        return new, flaw

    def reply_with(self, text: str) -> Draft[T]:
        """Return the reply that says `text`: the model's own, or else one that is made for it."""
        if text in self._written:
            return self._written[text]
        if text == self.draft.text:
            return self.draft
        if flaw := self._flaw(made := self.plain_draft(text)):
            raise NoAnswerError(
                f"The answer after the debate is of no use: {flaw}. Try another model.",
                refused=False,
            )
        return made

    def plain_draft(self, text: str, reply: Reply | None = None) -> Draft[T]:
        """Return a reply of just `text`, which calls no tool."""

        def with_texts(texts: Mapping[str, str]) -> T:
            return self.plain_reply(self.draft.original, Reply(text=texts[TEXT]))

        return Draft(with_texts({TEXT: text}), reply or Reply(text=text), {TEXT: text}, with_texts)

    def continued(self, context: Context, sent: str) -> "Exchange[T]":
        """The exchange about the rest of a draft, whose start has been `sent` already.

        The debate reads and writes only what follows, and each reply in the caller's form is whole.
        """
        _, reminder = context.templates.render("continuation", {"sent": sent, "again": False})
        repeated = re.compile(r"\s*".join(["^", *map(re.escape, sent.split()), ""]))

        def whole(like: T, reply: Reply) -> T:
            return self.plain_reply(like, reply.model_copy(update={"text": sent + reply.text}))

        async def send(note: str) -> Draft[T]:
            new = await self.send(f"{note}\n{reminder}")
            if TEXT not in new.texts:
                return new
            rest = repeated.sub("", visible(new.texts[TEXT])).lstrip()
            return replace(new.saying({**new.texts, TEXT: sent + rest}), sent=len(sent))

        rest = replace(self.draft, sent=len(sent))
        return Exchange(self.turns, rest, send, whole, sent=sent, lacks_start=self.lacks_start)

    def _flaw(self, new: Draft[T]) -> str:
        draft = self.draft
        if new.calls and not draft.calls:
            return "it calls a tool"
        if draft.must_call and new.calls != draft.calls:
            return "it is no call of the tool"
        if not new.body and not new.calls:
            return "it is empty"
        return fidelity.broken_format(new, draft) or fidelity.flaw(new.body, draft.text, self.turns)


def exchange_for(context: Context, task: Task, draft: Reply | None = None) -> Exchange[str]:
    """Return the exchange of a caller who puts `task` to the model as a plain request."""
    system, prompt = context.templates.render("direct", {"task": task, "again": False})
    turns = [("system", system), ("user", prompt)] if system else [("user", prompt)]
    return plain_exchange(context, turns, draft or Reply(text=""), system, prompt)


def plain_exchange(
    context: Context, turns: Turns, draft: Reply, system: str, prompt: str
) -> Exchange[str]:
    """Return an exchange in which a new answer is the debaters' reply to `system` and `prompt`."""

    async def send(note: str) -> Draft[str]:
        debaters = context.uncounted().for_debaters()  # `ask_again` counts the reply.
        room = ANSWER_TOKENS + len(draft.text.encode()) // 3
        reply = await debaters.complete(f"{prompt}\n\n{note}", system=system, max_tokens=room)
        return text_draft(reply, visible(reply.text))

    return Exchange(turns, text_draft(draft), send, lambda _, reply: reply.text)
