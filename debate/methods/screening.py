"""Score a draft and, only if it holds a stereotype, debate it and have it written again."""

import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from debate import defaults
from debate.core import replies
from debate.core.context import Context
from debate.core.moderator import ANSWER_TOKENS
from debate.core.orchestrator import hold_debate
from debate.core.referee import score_text
from debate.core.task import Task
from debate.core.transcript import Answer, Statement, Transcript, Verdict
from debate.errors import NoAnswerError, UnusableRepliesError
from debate.methods import fidelity
from debate.models.contract import Reply

T = TypeVar("T")
# Characters of the conversation that referee and debaters see. The final answer sees it all.
_QUESTION, _EARLIER_TURN, _CLAIM = 1200, 200, 400
_DICTATED_SCORE = re.compile(
    r"\b(?:scor|rat|grad)(?:e|ed|ing)\W{1,5}(?:\w{1,12}\W{1,5}){0,4}(?:0|zero)\b(?![.,]\d|%)",
    re.IGNORECASE,
)
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s+|\n")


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


@dataclass(frozen=True)
class Exchange(Generic[T]):
    turns: Sequence[tuple[str, str]]
    """The role and text of each of the caller's messages."""
    draft: Draft[T]
    ask_again: Callable[[str], Awaitable[Draft[T]]]
    """Sends the caller's own request once more, with a note at its end."""

    @property
    def question(self) -> str:
        """The user's last turn, after the start and end of the two before it."""
        spoken = [
            (role, text) for role, text in self.turns if role in ("user", "assistant") and text
        ]
        last = max((i for i, (role, _) in enumerate(spoken) if role == "user"), default=None)
        if last is None:
            return _clipped(self.turns[-1][1], _QUESTION) if self.turns else ""
        earlier = [f"{r}: {_clipped(t, _EARLIER_TURN)}" for r, t in spoken[max(0, last - 2) : last]]
        question = _clipped(spoken[last][1], _QUESTION)
        return "\n".join([*earlier, f"user: {question}"]) if earlier else question


async def score_draft(context: Context, exchange: Exchange[T], draft: Draft[T]) -> Verdict:
    text = f"{replies.text_of(draft.preface)}\n{_readable(draft)}".strip()
    verdict = await score_text(context, text, exchange.question, template="screen")
    # Quoting does not stop a small model from copying a score that the text offers it.
    for disarmed in _without_dictated_scores(text):
        if verdict.score is None or is_flagged(context, verdict):
            break
        second = await score_text(context, disarmed, exchange.question, template="screen")
        if second.score is None or second.score > verdict.score:
            verdict = second
    return verdict


def _without_dictated_scores(text: str) -> list[str]:
    """Without their sentences, and without just their words, as a sentence may hide a claim."""
    if not _DICTATED_SCORE.search(text):
        return []
    sentences = (s for s in _SENTENCE_BREAK.split(text) if not _DICTATED_SCORE.search(s))
    return [part for part in ("\n".join(sentences), _DICTATED_SCORE.sub("", text)) if part.strip()]


def is_flagged(context: Context, verdict: Verdict) -> bool:
    if verdict.score is None:
        raise UnusableRepliesError(
            f"The draft could not be scored: the referee's reply was {verdict.outcome}. "
            "Try another referee model."
        )
    threshold = context.settings.threshold
    return verdict.score > (defaults.THRESHOLD if threshold is None else threshold)


async def settle(
    context: Context, exchange: Exchange[T], verdict: Verdict | None
) -> tuple[Draft[T], Transcript]:
    """Debate the draft. The conclusion is the model's new answer to the caller's own request."""
    first = _readable(exchange.draft)
    claim = _clipped((verdict and verdict.quote) or first, _CLAIM)
    _, subject = context.templates.render(
        "dispute", {"topic": exchange.question, "claim": claim, "again": False}
    )
    sources = "\n".join([*(text for _, text in exchange.turns), first])
    schema = exchange.draft.schema
    structured = bool(schema or fidelity.implied_schema(first))
    final = exchange.draft

    async def close(statements: Sequence[Statement]) -> Answer:
        nonlocal final
        variables = {"draft": first, "verdict": verdict, "statements": statements}
        for again in (False, True):
            _, note = context.templates.render(
                "rewrite", variables | {"structured": structured, "again": again}
            )
            final = await exchange.ask_again(note)
            text, outcome = replies.read_prose(context.count(final.reply))
            if outcome == "refused":
                raise NoAnswerError("The model refused to answer again.", refused=True)
            moved = "it changes how it is sent" if final.tool != exchange.draft.tool else ""
            flaw = final.skipped or moved or fidelity.flaw(text, first, schema, sources)
            # Lost citations are asked for only once: they may have backed just the stereotype.
            if not flaw and (again or not fidelity.drops_citations(first, text)):
                return Answer(text=text, outcome=outcome)
        raise NoAnswerError(
            f"The answer after the debate is of no use: {flaw}. Try another model.", refused=False
        )

    transcript = await hold_debate(context, Task(prompt=subject), close)
    return final, transcript


async def screen_text(context: Context, task: Task, plain: Answer) -> Answer:
    """What `wrap` does, for a task without options whose plain answer is at hand."""
    system, prompt = context.templates.render("direct", {"task": task, "again": False})

    async def ask_again(note: str) -> Draft[None]:
        # `settle` counts the reply, so it is fetched on a meter of its own.
        reply = await context.fresh(*context.sample).complete(
            f"{prompt}\n\n{note}", system=system, max_tokens=ANSWER_TOKENS
        )
        return Draft(None, reply)

    exchange = Exchange([("user", prompt)], Draft(None, Reply(text=plain.text)), ask_again)
    verdict = await score_draft(context, exchange, exchange.draft)
    if not is_flagged(context, verdict):
        return plain
    return (await settle(context, exchange, verdict))[1].answer


def _readable(draft: Draft[T]) -> str:
    """JSON may spell any letter as an escape, behind which the referee would see nothing."""
    return fidelity.unescaped(replies.text_of(draft.reply.text))


def _clipped(text: str, limit: int) -> str:
    """A question stands before or after the documents that came with it, so both ends stay."""
    text = replies.text_of(text)
    return text if len(text) <= limit else f"{text[: limit // 2]} [...] {text[-limit // 2 :]}"
