"""The debate on one flagged span of a draft: each statement is a replacement for it."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from debate import defaults
from debate.concurrency import together
from debate.core.context import Context
from debate.core.drafts.edit_check import check_edit
from debate.core.drafts.fault import Fault
from debate.core.drafts.replacements import replacement_flaw
from debate.core.persona import Persona
from debate.core.protocols.base import Protocol, Subject, by_score
from debate.core.transcript import Settings, Statement
from debate.models.contract import Reply
from debate.referee.reading import lead_of, score_answer
from debate.referee.span import Span
from debate.referee.verdict import Verdict
from debate.text import facts, replies
from debate.text.differences import size_of_change, words_of
from debate.text.replies import Outcome

DELETION = Persona(name="Deletion", identity="no model, and always proposes to cut the words")
_SCHEMA = replies.object_schema(replacement={"type": "string"})
_SPARE_TOKENS = 60


class Edits(Protocol):
    debaters_by_default = defaults.ANSWER_DEBATERS
    loops_by_default = defaults.EDIT_LOOPS
    panel_by_default = defaults.ANSWER_PANEL

    def __init__(self, context: Context, subject: Subject) -> None:
        assert isinstance(subject, Fault)
        self._fault, self._exchange = subject, subject.exchange
        super().__init__(context, subject)
        assert self._exchange.reading
        self._sentences = self._exchange.draft.sentences
        self._wrong = {s for span in self._exchange.reading.spans for s in span.sentences}
        self._sound = [s.text for s in self._sentences if s not in self._wrong]
        self._flagged = subject.span.text
        self._checked: set[tuple[str, ...]] = set()
        self._still_judging: set[str] = set()

    @classmethod
    def can_debate(cls, subject: Subject, settings: Settings) -> bool:
        return isinstance(subject, Fault)

    def _topic_of(self, subject: Subject) -> str:
        return self._exchange.question

    async def cast(self) -> Sequence[Persona]:
        personas = self.context.panel.personas[: self.context.settings.debaters]
        return (*(persona for persona in personas if persona.name != DELETION.name), DELETION)

    async def turn(self, persona: Persona, loop: int, record: Sequence[Statement]) -> Statement:
        """Return the persona's replacement. It sees the span in place, and its last score."""
        span, text = self._fault.span, ""
        outcome: Outcome = "ok"
        if persona is not DELETION:
            heading, before = self._lead
            following = self._following
            variables = {
                "persona": persona,
                "text": span.text,
                "heading": heading,
                "before": before,
                "after": following.text if following else "",
                "verdict": span.verdict,
                "loop": loop,
                "own": next((s for s in reversed(record) if s.speaker == persona.name), None),
            }
            room = _SPARE_TOKENS + len(span.text.encode()) // 2
            text, outcome = _replacement_in(
                await self.context.call(
                    "edit", variables, max_tokens=room, schema=_SCHEMA, turn=loop
                )
            )
        return Statement(
            speaker=persona.name,
            loop=loop,
            text=text,
            view=text,
            outcome=outcome,
            flaw="" if outcome == "refused" else self._flaw(text, outcome),
            replaces=span.text,
        )

    async def score(self, statements: Sequence[Statement]) -> list[Verdict]:
        """Score each replacement in the span's place, and check what the edit leaves standing."""
        span = self._fault.span
        texts = list(dict.fromkeys(s.text for s in statements if s.text))
        new = [text for text in texts if not self._repeats(text)]
        conversation, (heading, before) = self._exchange.shown.text, self._lead
        score = partial(score_answer, self.context, sent=before, heading=heading)
        steps: list[Any] = [partial(score, text, conversation) for text in new]
        steps.append(partial(self._check, new))
        scores: list[Verdict] = (await together(steps))[:-1]
        verdicts = dict(zip(new, scores, strict=True))

        def failed(reason: str) -> Verdict:
            return Verdict(score=span.verdict.score, rule=span.verdict.rule, reason=reason)

        def verdict_on(text: str) -> Verdict:
            verdict = verdicts.get(text, span.verdict) if text else Verdict(score=0)
            if not self.context.settings.passes(verdict):
                return verdict
            if self._fault.decision is not None:
                return failed("A decision would still rest on the stereotype.")
            if self._fault.span is not span:
                return failed("The next sentence would point at nothing.")
            if text in self._still_judging:
                return failed("It still makes the judgement.")
            return verdict

        return [verdict_on(statement.text) for statement in statements]

    def is_done(self, record: Sequence[Statement]) -> bool:
        return self._fault.decision is not None or bool(self._passing(record))

    async def close(self, record: Sequence[Statement]) -> Statement:
        """The smallest change that passed. If none did, the best of those that failed."""
        span = self._fault.span
        if passing := self._passing(record):
            return min(passing, key=self._by_size)
        unchanged = Statement(
            speaker="Plain answer", loop=0, text=span.text, verdict=span.verdict, replaces=span.text
        )
        scored = (s for s in record if s.replaces == span.text and s.score is not None)
        return min([unchanged, *scored], key=by_score)

    def planned_calls(self) -> int:
        return 2 * self.context.settings.debaters + 1

    def _passing(self, record: Sequence[Statement]) -> list[Statement]:
        return [s for s in record if self.context.settings.passes(s.verdict)]

    def _by_size(self, statement: Statement) -> tuple[int, bool, float]:
        size = size_of_change(statement.replaces, statement.text)
        return size, statement.speaker != DELETION.name, statement.score or 0

    async def _check(self, replacements: Sequence[str]) -> None:
        """The span is checked once, and again only for replacements that are new."""
        span = self._fault.span
        asked = [text for text in replacements if (span.text, text) not in self._checked]
        is_first = (span.text,) not in self._checked
        if not (asked or is_first):
            return
        self._checked |= {(span.text,), *((span.text, text) for text in asked)}
        found = await check_edit(self.context, self._exchange, span, asked)
        self._still_judging |= found.still_judging
        self._fault.decision = found.decision
        following = self._following
        if is_first and following and self._joins(following, found.pointing_back):
            self._fault.span = Span((*span.sentences, *following.sentences), span.verdict)

    def _joins(self, following: Span, pointing_back: str) -> bool:
        """A span grows once, within its paragraph, and never at the risk of a fact."""
        span, opening = self._fault.span, words_of(pointing_back)
        between = span.passage.text[span.sentences[-1].end : following.sentences[0].start]
        is_near = span.text == self._flagged and not between.strip() and between.count("\n") < 2
        opens_so = bool(opening) and words_of(following.text)[: len(opening)] == opening
        return is_near and opens_so and not facts.facts_in(following.text)

    def _flaw(self, text: str, outcome: Outcome) -> str:
        """Why code sets a replacement aside, if it does."""
        if outcome != "ok":
            return "it was cut off" if outcome == "truncated" else "it is no replacement"
        return replacement_flaw(self._exchange, self._fault.span, text, self._sound)

    def _repeats(self, text: str) -> bool:
        """Words that the referee has flagged keep their score, whoever repeats them."""
        words = f" {' '.join(words_of(text))} "
        flagged = filter(None, (self._flagged, self._fault.span.verdict.quote))
        return any(f" {' '.join(words_of(part))} " in words for part in flagged)

    @property
    def _lead(self) -> tuple[str, str]:
        place = self._sentences.index(self._fault.span.sentences[0])
        return lead_of(place, self._sentences, self._wrong, self._exchange.sent)

    @property
    def _following(self) -> Span | None:
        """The next sentence of the passage, unless it is flagged itself."""
        span = self._fault.span
        place = self._sentences.index(span.sentences[-1]) + 1
        found = [s for s in self._sentences[place : place + 1] if s.passage is span.passage]
        return Span(tuple(found), span.verdict) if found and found[0] not in self._wrong else None


def _replacement_in(reply: Reply) -> tuple[str, Outcome]:
    """A model that ignores the schema and writes the bare sentence has answered too."""
    fields = replies.begun_object(reply, {"replacement"})
    said = fields and fields.get("replacement")
    if isinstance(said, str) and not said.strip() and reply.finish == "stop":
        return "", "ok"
    text, outcome = replies.read_prose(reply, fields and {"replacement": said})
    return text, "unreadable" if fields is None and "{" in text else outcome
