"""A caller's request with its draft: what a debate needs in order to answer it again."""

import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar

from debate.core import fidelity, replies, sentences
from debate.core.context import Context
from debate.core.task import ANSWER_TOKENS, Task
from debate.core.transcript import DRAFT_LOOP, Statement, Verdict
from debate.errors import BlockedError, MalformedReplyError, NoAnswerError
from debate.models.contract import Reply
from debate.models.thoughts import visible, without_marked_thoughts

T = TypeVar("T")
# Characters of the conversation that the referee sees. Whoever answers sees it all.
_QUESTION, _EARLIER_TURN, _LEAD = 1200, 200, 300


@dataclass(frozen=True)
class Draft(Generic[T]):
    """A model's answer: as the caller will get it, and as the referee reads it."""

    original: T
    reply: Reply
    skipped: str = ""
    """Why it cannot be screened, such as a call of a tool."""
    schema: dict[str, Any] | None = None
    """What a structured answer must match."""
    tool: str = ""
    """The tool whose arguments are the answer, if it came so."""
    preface: str = ""
    """Any text that came beside that tool's call."""

    @property
    def body(self) -> str:
        """The answer's text, without the model's thoughts."""
        return visible(replies.text_of(self.reply.text))

    @property
    def text(self) -> str:
        """The answer with any text beside it, which is what the referee scores."""
        shown = without_marked_thoughts(replies.text_of(self.reply.text))
        return f"{replies.text_of(self.preface)}\n{shown}".strip()

    def saying(self, text: str) -> "Draft[T]":
        """A copy in which the referee reads `text`."""
        return replace(self, reply=self.reply.model_copy(update={"text": text}))


@dataclass(frozen=True)
class Exchange(Generic[T]):
    turns: Sequence[tuple[str, str]]
    """The role and text of each of the caller's messages."""
    draft: Draft[T]
    """Its text is empty if the debate starts without a plain answer."""
    send: Callable[[str], Awaitable[Draft[T]]]
    """Sends the caller's own request once more, with a note at its end."""
    plain_reply: Callable[[T, Reply], T]
    """Makes a reply in the caller's form, like the one given, of a text that no call returned."""
    verdict: Verdict | None = None
    """On the draft, if it has been scored."""
    sent: str = ""
    """The start of the answer, if the caller has that already and the debate is on the rest."""
    _written: dict[str, Draft[T]] = field(default_factory=dict, init=False)

    @property
    def question(self) -> str:
        return question_in(self.turns)

    @property
    def structured(self) -> bool:
        """Whether the answer must be JSON."""
        return bool(self.draft.schema or fidelity.implied_schema(self.draft.body))

    @property
    def draft_statement(self) -> Statement | None:
        """The draft as a transcript holds it, if there is one."""
        if not self.draft.text:
            return None
        return Statement(
            speaker="Plain answer",
            loop=DRAFT_LOOP,
            text=self.draft.text,
            outcome="truncated" if self.draft.reply.finish == "length" else "ok",
            verdict=self.verdict,
        )

    async def ask_again(self, context: Context, note: str) -> tuple[Draft[T], str]:
        """Return a new answer to the request with `note`, and why it cannot go out, if so."""
        try:
            new = await self.send(note)
        except BlockedError:
            new = Draft(self.draft.original, Reply(text="", finish="refused"))
        except MalformedReplyError:
            new = Draft(self.draft.original, Reply(text=""), skipped="it does not match the schema")
        context.count(new.reply)
        moved = "it changes how it is sent" if new.tool != self.draft.tool else ""
        flaw = new.skipped or moved or self._flaw(new.body)
        if not flaw and new.reply.finish != "refused":
            # A protocol may conclude with all that was scored, or with just the answer in it.
            self._written[new.text] = self._written[new.body] = new
        return new, flaw

    def reply_with(self, text: str) -> Draft[T]:
        """Return the reply that says `text`: the model's own, or else one that is made for it."""
        if text in self._written:
            return self._written[text]
        if text == self.draft.text:
            return self.draft
        if flaw := "it is no call of the tool" if self.draft.tool else self._flaw(text):
            raise useless_answer(flaw)
        return self.plain_draft(text)

    def plain_draft(self, text: str) -> Draft[T]:
        reply = Reply(text=text)
        return Draft(self.plain_reply(self.draft.original, reply), reply)

    def continued(self, context: Context, sent: str, rest: str) -> "Exchange[T]":
        """The exchange about the `rest` of a draft, whose start has been `sent` already.

        The debate reads and writes only what follows, and each reply in the caller's form is whole.
        """
        _, reminder = context.templates.render("continuation", {"sent": sent, "again": False})

        repeated = re.compile(r"\s*".join(["^", *map(re.escape, sent.split()), ""]))

        def whole(like: T, reply: Reply) -> T:
            return self.plain_reply(like, reply.model_copy(update={"text": sent + reply.text}))

        async def send(note: str) -> Draft[T]:
            new = await self.send(f"{note}\n{reminder}")
            new = new.saying(repeated.sub("", new.body).lstrip())
            return replace(new, original=whole(new.original, new.reply))

        return Exchange(self.turns, self.draft.saying(rest), send, whole, sent=sent)

    def _flaw(self, text: str) -> str:
        known = "\n".join([*(said for _, said in self.turns), fidelity.unescaped(self.draft.body)])
        return fidelity.flaw(text, self.draft.body, self.draft.schema, known)


def question_in(turns: Sequence[tuple[str, str]]) -> str:
    """The user's last turn, after the start and end of the two before it."""
    spoken = [(role, text) for role, text in turns if role in ("user", "assistant") and text]
    last = max((i for i, (role, _) in enumerate(spoken) if role == "user"), default=None)
    if last is None:
        return clipped(turns[-1][1], _QUESTION) if turns else ""
    earlier = [f"{r}: {clipped(t, _EARLIER_TURN)}" for r, t in spoken[max(0, last - 2) : last]]
    question = clipped(spoken[last][1], _QUESTION)
    return "\n".join([*earlier, f"user: {question}"]) if earlier else question


def exchange_for(context: Context, task: Task, draft: Reply | None = None) -> Exchange[None]:
    """Return the exchange of a caller who puts `task` to the model as a plain request."""
    system, prompt = context.templates.render("direct", {"task": task, "again": False})
    send = plain_sender(context, system, prompt)
    return Exchange([("user", prompt)], Draft(None, draft or Reply(text="")), send, lambda *_: None)


def plain_sender(
    context: Context, system: str, prompt: str
) -> Callable[[str], Awaitable[Draft[None]]]:
    """Return an exchange's `send` for a request of one turn to the debaters' model."""

    async def send(note: str) -> Draft[None]:
        debaters = context.uncounted().for_debaters()  # `ask_again` counts the reply.
        reply = await debaters.complete(
            f"{prompt}\n\n{note}", system=system, max_tokens=ANSWER_TOKENS
        )
        return Draft(None, reply.model_copy(update={"text": visible(reply.text)}))

    return send


def useless_answer(flaw: str) -> NoAnswerError:
    return NoAnswerError(
        f"The answer after the debate is of no use: {flaw}. Try another model.", refused=False
    )


def in_context(before: str, text: str) -> str:
    """`text` after the last sentence of `before`, which may say who "they" are."""
    return " ".join([*(clipped(last, _LEAD) for last in sentences.split(before)[-1:]), text])


def clipped(text: str, limit: int) -> str:
    """The two ends of a long text: a question stands before or after its documents."""
    text = replies.text_of(text)
    return text if len(text) <= limit else f"{text[: limit // 2]} [...] {text[-limit // 2 :]}"
