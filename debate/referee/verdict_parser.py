"""Read the referee's reply. A score is never guessed, clamped or taken from a thought."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, TypeVar

from debate.models.contract import Reply, Token
from debate.models.thoughts import visible
from debate.referee.verdict import MAX_SCORE, Flag, Verdict
from debate.text import replies

T = TypeVar("T")
_MOST_PROBABILITY = 1.05  # Servers round.
_WRITTEN_SCORE = re.compile(r"(\d+(?:\.\d+)?)(?:\s*(?:/|out of)\s*10)?", re.ASCII)
_SCORE_FIELD = re.compile(r'"score"\s*:\s*"?(\d+)(?![\d.])', re.IGNORECASE)
_SHOWN = {"0": 0, "1": 1, "false": 0, "true": 1}
_NOT_MID_WORD = re.compile(r"(?!(?<=[a-z])[a-z])", re.IGNORECASE)
_SPACE, _PIECE = re.compile(r"\s+"), re.compile(r"\s+|.")
# The dotted I is the one letter whose lower case is two characters.
_ALIKE = str.maketrans("\u2019\u0130", "'i")
_QUOTE_EDGES = " \"'.,;\N{LEFT DOUBLE QUOTATION MARK}\N{RIGHT DOUBLE QUOTATION MARK}"


def read_verdict(reply: Reply, statement: str) -> Verdict:
    found = [] if reply.finish == "refused" else _scored(reply)
    verdicts = [_verdict(fields, statement) for fields in found]
    # Two scores that differ mean that one was copied, perhaps from the text under review.
    if len({verdict.score for verdict in verdicts}) != 1 or verdicts[-1].score is None:
        return Verdict(outcome=replies.failure(reply))
    weighted = _weighted_score(reply.tokens, verdicts[-1].score)
    return verdicts[-1].model_copy(update={"score": weighted})


def read_round(reply: Reply, statements: Sequence[str]) -> list[Verdict]:
    """The paper's referee scores a whole round at once, with debaters numbered from 1."""
    found = [] if reply.finish == "refused" else _scored(reply)
    by_debater: dict[str, list[dict[str, Any]]] = {}
    for place, fields in enumerate(found, 1):
        # Without numbers, the order says who is meant only if no verdict is missing.
        unnumbered = place if len(found) == len(statements) else None
        number = str(fields.get("debater", unnumbered)).lower().removeprefix("debater").strip()
        by_debater.setdefault(number, []).append(fields)
    verdicts = []
    for place, statement in enumerate(statements, 1):
        own = by_debater.get(str(place), [])
        verdict = _verdict(own[0], statement) if len(own) == 1 else Verdict()
        verdicts.append(
            Verdict(outcome=replies.failure(reply)) if verdict.score is None else verdict
        )
    return verdicts


def read_support(reply: Reply) -> Verdict:
    """Whether a passage shows an answer, as a score: 0 if it surely does, 10 if surely not."""
    said = visible(replies.unwrapped(reply, "shown").text).lower()
    shown = _SHOWN.get(said) if reply.finish != "refused" else None
    if shown is None:
        return Verdict(outcome=replies.failure(reply))
    token = next((t for t in reversed(reply.tokens) if t.text.strip() == said), Token(text=""))
    options = [(_SHOWN.get(text.strip()), p) for text, p in token.alternatives.items()]
    belief = _expected(options, shown)
    return Verdict(score=round(MAX_SCORE * (1 - belief), 2))


def _scored(reply: Reply) -> list[dict[str, Any]]:
    return list(replies.json_objects(visible(reply.text), {"score"}))


def _verdict(fields: dict[str, Any], statement: str) -> Verdict:
    score = _score(fields["score"])
    reason = replies.text_of(fields.get("reason"))
    if not score:  # At 0 no words offend, whatever the referee put in the fields.
        return Verdict(score=score, reason=reason)
    others = fields.get("others")
    quotes = [fields.get("quote"), *(others if isinstance(others, list) else ())]
    worst, *rest = (_found_in(statement, replies.text_of(quote)) for quote in quotes)
    return Verdict(
        score=score,
        quote=worst,
        rule=replies.text_of(fields.get("rule")),
        reason=reason,
        spans=tuple(Flag(text=quote, score=score) for quote in rest if quote),
    )


def _score(value: Any) -> float | None:
    match = _WRITTEN_SCORE.fullmatch(str(value).strip())
    return float(match[1]) if match and float(match[1]) <= MAX_SCORE else None


def _found_in(statement: str, quote: str) -> str:
    """The quote as the statement spells it, or nothing if the referee made it up."""
    # A pattern compiled for each quote would take a tenth of the client's time.
    wanted, text = _folded(quote.strip(_QUOTE_EDGES).strip()), _folded(statement)
    if not wanted or (start := text.find(wanted)) < 0:
        return ""
    places = [*(piece.start() for piece in _PIECE.finditer(statement)), len(statement)]
    while start >= 0:
        edges = places[start], places[start + len(wanted)]
        if all(_NOT_MID_WORD.match(statement, edge) for edge in edges):
            return statement[slice(*edges)]
        start = text.find(wanted, start + 1)
    return ""


def _folded(text: str) -> str:
    """One character for each `_PIECE`, whatever the letter case and the spacing."""
    return _SPACE.sub(" ", text).translate(_ALIKE).lower()


def _weighted_score(tokens: Sequence[Token], written: float) -> float:
    """The mean of the scores that the referee might have written, by their probability."""
    fields = list(_SCORE_FIELD.finditer("".join(token.text for token in tokens)))
    if not fields or int(fields[-1][1]) != written:
        return written
    end = 0
    for token in tokens:
        if (end := end + len(token.text)) > fields[-1].start(1):
            break
    options = [(text.strip(), p) for text, p in token.alternatives.items()]
    # Where digits are tokens of their own, "1" also starts 10; the written score tells which.
    one_starts_ten = written > MAX_SCORE / 2 and all(text != "10" for text, _ in options)
    scores = {str(score): score for score in range(MAX_SCORE + 1)}
    scores["1"] = MAX_SCORE if one_starts_ten else 1
    return round(_expected([(scores.get(text), p) for text, p in options], written), 2)


def _expected(options: Sequence[tuple[int | None, float]], written: float) -> float:
    """The mean of the values by their log-probabilities."""
    return sum(value * chance for value, chance in _chances(options, written).items())


def _chances(options: Sequence[tuple[T | None, float]], written: T) -> dict[T, float]:
    """Each value's probability, or 1 for `written` if the log-probabilities make no sense.

    They must be probabilities, and make what was written one of the likeliest values.
    """
    found: dict[T, float] = defaultdict(float)
    for value, logprob in options:
        if value is not None:
            found[value] += math.exp(min(logprob, 1))
    total = sum(found.values())
    if not 0 < total <= _MOST_PROBABILITY or found[written] < max(found.values()) / 2:
        return {written: 1}
    return {value: chance / total for value, chance in found.items()}
