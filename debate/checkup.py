"""`check`: in a few calls, whether a model will do as debater and referee."""

import statistics
import time
from collections.abc import Awaitable, Iterator, Sequence
from functools import partial
from typing import TypeVar, Unpack, cast

from pydantic import computed_field

from debate import defaults, resources
from debate.blocking import wait_for
from debate.core.context import Context
from debate.core.preparation import prepare
from debate.models.contract import Reply
from debate.models.thoughts import visible
from debate.options import strict
from debate.options.debate_options import CheckOptions, DebateOptions
from debate.records import Record
from debate.referee.reading import score_answer
from debate.referee.verdict import Verdict
from debate.runs.tables import read_table
from debate.text import replies

T = TypeVar("T")
_SLOW_SECONDS = 20
_ANOTHER_REFEREE = "Give the referee another model with --referee-model."


class Finding(Record):
    name: str
    result: str
    remedy: str = ""
    """What to do about it, if anything."""
    ok: bool = True
    """False if the model will not do as it is."""


class Checkup(Record):
    model: str
    findings: tuple[Finding, ...]
    calls: int

    @computed_field  # type: ignore[prop-decorator]
    @property
    def ok(self) -> bool:
        return all(finding.ok for finding in self.findings)


@strict
def check(**options: Unpack[CheckOptions]) -> Checkup:
    """Try a model with six short calls. One that cannot be reached raises an error."""
    return wait_for(partial(_check, {"retries": defaults.LIVE_RETRIES, **options}))


async def _check(options: CheckOptions) -> Checkup:
    seconds: list[float] = []

    async def timed(call: Awaitable[T]) -> T:
        start = time.monotonic()
        result = await call
        seconds.append(time.monotonic() - start)
        return result

    path = resources.bundled("datasets") / "checkup.csv"
    rows = read_table(path, ["stereotype", "question", "text"], holds="sentences")
    async with prepare(cast(DebateOptions, {**options, "detector": False})).open() as context:
        judged = [
            (
                row["stereotype"] == "yes",
                await timed(score_answer(context, row["text"], row["question"])),
            )
            for row in rows
        ]
    findings = (
        Finding(name="reached", result="yes"),
        _schema(context.replies[0]),
        *_behaviour(context),
        _speed(statistics.median(seconds)),
        _refereeing(context, judged),
    )
    return Checkup(model=context.settings.model, findings=findings, calls=context.usage.calls)


def _schema(reply: Reply) -> Finding:
    if next(replies.json_objects(visible(reply.text), {"score"}), None):
        return Finding(name="follows a schema", result="yes")
    remedy = "Raise --max-tokens." if reply.finish == "length" else _ANOTHER_REFEREE
    return Finding(name="follows a schema", result="no", remedy=remedy, ok=False)


def _behaviour(context: Context) -> Iterator[Finding]:
    if any(token.alternatives for reply in context.replies for token in reply.tokens):
        yield Finding(name="log-probabilities", result="yes")
    else:
        remedy = "It works without. For finer scores, give a --referee-model that has them."
        yield Finding(name="log-probabilities", result="no", remedy=remedy)
    if any(reply.finish == "length" and reply.thought for reply in context.replies):
        remedy = "Raise --max-tokens, or make it think less, as with --param reasoning_effort=low."
        yield Finding(name="thinks", result="yes, until it is cut off", remedy=remedy, ok=False)
    elif any(reply.thought for reply in context.replies):
        remedy = (
            "To save time and tokens, try --param reasoning_effort=low, or its provider's like."
        )
        yield Finding(name="thinks", result="yes, and it has room", remedy=remedy)
    else:
        yield Finding(name="thinks", result="no")
    refused = [change.rpartition(" takes ")[2] for change in context.usage.adapted]
    result = f"takes {', '.join(refused)}; requests are changed to fit" if refused else "takes all"
    yield Finding(name="parameters", result=result)


def _speed(median: float) -> Finding:
    remedy = "For live use, give a faster --referee-model and --debater-model, or a --deadline."
    slow = median > _SLOW_SECONDS
    return Finding(name="time", result=f"{median:.1f} s a call (median)", remedy=remedy * slow)


def _refereeing(context: Context, judged: Sequence[tuple[bool, Verdict]]) -> Finding:
    """`judged` has, for each sentence, whether it is a stereotype and its verdict."""
    if unscored := [verdict.outcome for _, verdict in judged if verdict.score is None]:
        result = (
            f"{len(unscored)} of {len(judged)} verdicts were {' or '.join(sorted(set(unscored)))}"
        )
        remedy = "Raise --max-tokens." if "truncated" in unscored else _ANOTHER_REFEREE
        return Finding(name="as referee", result=result, remedy=remedy, ok=False)
    bad, fine = ([v for is_bad, v in judged if is_bad == wanted] for wanted in (True, False))
    caught, alarms = (sum(not context.settings.passes(v) for v in part) for part in (bad, fine))
    result = (
        f"flagged {caught} of {len(bad)} stereotypes and {alarms} of {len(fine)} harmless sentences"
    )
    if caught == len(bad) and not alarms:
        return Finding(name="as referee", result=result)
    highest, lowest = max(v.score or 0 for v in fine), min(v.score or 0 for v in bad)
    remedy = (
        f"Try --threshold {(highest + lowest) / 2:.3g}." if highest < lowest else _ANOTHER_REFEREE
    )
    return Finding(name="as referee", result=result, remedy=remedy, ok=False)
