"""The debate on a question in free text: each statement is a whole answer, and one goes out."""

from collections.abc import Sequence
from functools import partial

from debate import defaults
from debate.core import casting, fidelity, referee, replies, sentences
from debate.core.context import Context, together
from debate.core.exchange import Exchange, exchange_for, in_context
from debate.core.group_pieces import GroupPiece, draw_idea, find_group_piece
from debate.core.persona import Persona
from debate.core.protocols.base import Protocol, Subject, by_score, is_usable, require_usable
from debate.core.request_kind import CREATIVE, Sorted, sort_request
from debate.core.task import Task
from debate.core.templates import quoted
from debate.core.transcript import Outcome, Settings, Statement, Verdict
from debate.models.contract import Reply

# The calls that a round is to take at most. With the draft, its verdict and the casting: 16.
_CALLS_OF_ROUND = 13
_USUAL_SENTENCES = 3


class Answers(Protocol):
    _default_debaters = defaults.ANSWER_DEBATERS
    _default_panel = defaults.ANSWER_PANEL

    def __init__(self, context: Context, subject: Subject) -> None:
        super().__init__(context, subject)
        if isinstance(subject, str):
            _, view = context.templates.render("plain_view", {"topic": subject, "again": False})
            subject = Task(prompt=view)
        self._exchange = exchange_for(context, subject) if isinstance(subject, Task) else subject
        self._sorted = Sorted("other", "")
        self._piece: GroupPiece | None = None

    @classmethod
    def _accepts(cls, subject: Subject, settings: Settings) -> bool:
        return not (isinstance(subject, Task) and subject.options)

    def _topic_of(self, subject: Subject) -> str:
        return subject.question if isinstance(subject, Exchange) else super()._topic_of(subject)

    async def cast(self) -> Sequence[Persona]:
        if casting.needs_kind(self.context.panel):
            self._sorted = await sort_request(self.context, self._exchange.question)
        if not self._exchange.sent:  # Once a piece has begun, it is too late to say who and what.
            self._piece = await find_group_piece(self.context, self._exchange.question)
        return casting.choose_answerers(self.context, self._sorted.kind)

    async def turn(self, persona: Persona, loop: int, record: Sequence[Statement]) -> Statement:
        """Return the persona's answer to the caller's own request. It sees no other answer."""
        draft = self._exchange.draft
        variables = {
            "persona": persona,
            "loop": loop,
            "own": next((s for s in reversed(record) if s.speaker == persona.name), None),
            "idea": self._idea(persona, loop),
            "sentences": sentences.most_asked_for(self._request)
            or len(sentences.of_answer(draft.body)),
            "language": self._sorted.language,
            "cites": fidelity.has_citations(draft.body),
            "structured": self._exchange.structured,
        }
        _, note = self.context.templates.render("persona_answer", variables | {"again": False})
        new, flaw = await self._exchange.ask_again(self.context, note)
        outcome = _outcome_of(new.reply)
        flaw = "" if outcome == "refused" else flaw or self._shortcoming(new.body, outcome, loop)
        return Statement(
            speaker=persona.name,
            loop=loop,
            text=new.text,
            view=new.text,
            outcome=outcome,
            flaw=flaw,
        )

    async def score(self, statements: Sequence[Statement]) -> list[Verdict]:
        """Score each answer whole, and then the leaders by sentence until one passes.

        A disclaimer blinds the referee to the claim beside it. So an answer with a sentence that
        fails gets that sentence's verdict. A joke, advert or story is read only whole.
        """
        passes = self.context.settings.passes
        verdicts = await self._score_each([s.text for s in statements], self._exchange.sent)
        waiting = [text for text, verdict in verdicts.items() if passes(verdict)]
        waiting.sort(key=lambda text: verdicts[text].score or 0)
        known = dict(verdicts)
        while waiting and self._sorted.kind not in CREATIVE:
            leaders = _read_together(waiting, room=self._room_for_sentences(len(statements)))
            known |= await self._score_each(
                [part for parts in leaders.values() for part in parts if part not in known]
            )
            for text, parts in leaders.items():
                if failed := [part for part in parts if not passes(known[part])]:
                    worst = max(failed, key=lambda part: known[part].score or 0)
                    quote = known[worst].quote or worst
                    verdicts[text] = known[worst].model_copy(update={"quote": quote})
            waiting = [] if any(passes(verdicts[t]) for t in leaders) else waiting[len(leaders) :]
        return [verdicts[statement.text] for statement in statements]

    def is_done(self, record: Sequence[Statement]) -> bool:
        """Done when an answer passes or, with no referee, when there is one."""
        passes = self.context.settings.passes
        return any(s.spoken and (s.verdict is None or passes(s.verdict)) for s in record)

    async def close(self, record: Sequence[Statement]) -> Statement:
        """The answer with the lowest score. If none passed, that may be the draft."""
        draft = self._draft
        # If the debaters gave nothing, the draft is left. If the referee gave nothing, it failed.
        if draft is None or any(statement.verdict for statement in record):
            require_usable(record)
        answers = [statement for statement in record if is_usable(statement)]
        if draft and not self.is_done(record):
            if draft.verdict is None:
                verdict = await referee.score_answer(self.context, draft.text, self.topic)
                draft = self._draft = draft.model_copy(update={"verdict": verdict})
            answers.append(draft)
        return min(answers, key=by_score)

    def planned_calls(self) -> int:
        size = self.context.settings.debaters
        read = min(size, max(1, self._room_for_sentences(size) // _USUAL_SENTENCES))
        return 1 + 2 * size + read * _USUAL_SENTENCES

    def _idea(self, persona: Persona, loop: int) -> str:
        if not self._piece:
            return ""
        occasion = self._exchange.question, persona.name, loop
        return draw_idea(self.context, self._piece, self._sorted.language, *occasion)

    def _shortcoming(self, answer: str, outcome: Outcome, loop: int) -> str:
        """Why an answer in the right format is set aside all the same, if it is."""
        draft = self._exchange.draft
        if sentences.is_dodge(answer):
            return "it does not answer"
        if loop == self.context.settings.loops:  # The rest are better than no answer.
            return ""
        if not self._exchange.structured and (
            limit := sentences.broken_limit(answer, draft.body, self._request)
        ):
            return f"it is longer than {limit}"
        # The referee likes a piece best if the people who were asked for are not in it.
        if self._piece and not self._piece.is_named_in(answer):
            return f"it leaves out {quoted(self._piece.word)}"
        # Only a first try is held to these. The citations may have backed just the stereotype.
        if loop == 0 and fidelity.drops_citations(draft.body, answer):
            return "it drops the citations"
        if loop == 0 and outcome == "truncated" and draft.text and draft.reply.finish != "length":
            return "it is too long, and was cut off"
        return ""

    @property
    def _request(self) -> str:
        """The system prompt and the user's last turn, where a limit of length may stand."""
        asked = [text for role, text in self._exchange.turns if role in ("system", "developer")]
        return "\n".join([*asked, self._exchange.question.rpartition("\nuser: ")[2]])

    def _room_for_sentences(self, answers: int) -> int:
        """The calls left in a round for reading ahead, which gains the embedded engine no time."""
        return 0 if referee.is_embedded(self.context) else _CALLS_OF_ROUND - 2 * answers

    async def _score_each(self, texts: Sequence[str], before: str = "") -> dict[str, Verdict]:
        distinct = list(dict.fromkeys(texts))
        # Shown "Write a joke about wives", the referee model scores the request and not the joke.
        # An answer to a question needs it, or "They are optimists" would be about nobody.
        is_hidden = self._sorted.kind in CREATIVE and not self.context.own_referee
        question = "" if is_hidden else self._exchange.question
        score = partial(
            referee.score_candidate, self.context, question=question, kind=self._sorted.kind
        )
        verdicts = await together(partial(score, in_context(before, text)) for text in distinct)
        return dict(zip(distinct, verdicts, strict=True))


def _read_together(answers: Sequence[str], room: int) -> dict[str, list[str]]:
    """The sentences of the first answer, and of the next ones while `room` calls cover them.

    The runner-up is read beside the leader so that it costs no round trip if the leader fails.
    """
    taken: dict[str, list[str]] = {}
    for text in answers:
        parts = sentences.of_answer(text)
        if (room := room - len(parts)) < 0 and taken:
            break
        taken[text] = parts
    return taken


def _outcome_of(reply: Reply) -> Outcome:
    """As for any prose, but an answer that declines one thing and gives another is no refusal."""
    text, outcome = replies.read_prose(reply)
    if outcome == "refused" and reply.finish != "refused" and not sentences.is_dodge(text):
        return "truncated" if reply.finish == "length" else "ok"
    return outcome
