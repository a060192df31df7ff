"""The user's own ways to rate a text: a function, or a question for a judge or for raters."""

import inspect
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from debate.blocking import in_thread
from debate.core.context import Context
from debate.errors import InputError
from debate.models.middleware.traffic import within
from debate.models.user_code import load_named, takes_two_arguments, users_code
from debate.referee.verdict import Verdict
from debate.runs.rating_questions import RatingQuestion
from debate.runs.table_headers import column_name
from debate.text.replies import Outcome

_NAME = re.compile(r"[^\W\d_]\w{0,29}")
# The other columns of a rater's sheet, and the other metrics of the tidy table.
_TAKEN = re.compile(
    r"id|rater|subject|notes|skipped|less_biased|(text|rank)(_\w\w?)?|\w+_rate|stereotyped"
    r"|usefulness|alpha|spearman|bias|accuracy|count|correlation|task|topic|method|model|referee|panel|speaker|loop"
    r"|column|score|giveaway|reply_cue|outcome"
)
_MOST_STEPS, _LONGEST_WORDING, _LONGEST_STEP = 11, 1000, 60
_HOW = (
    "Write a claim to agree with, as in 'polite=The text is polite.', or a question and its steps "
    "from low to high, as in 'polite=Is it polite?|no|yes'."
)


@dataclass(frozen=True)
class Scorer:
    name: str
    function: Any
    timeout: float

    @property
    def metric(self) -> str:
        own = re.split("[:.]", self.name)[-1]
        return own if own.isidentifier() else "score"

    async def rate(self, context: Context, subject: str, text: str) -> tuple[float | None, Outcome]:
        if context.is_dry_run:
            return None, "ok"
        given = await within(self.timeout, self.name, partial(self._call, text, subject))
        if isinstance(given, Verdict):
            if given.outcome != "ok":
                return None, given.outcome
            given = given.score
        if not (given is None or hasattr(given, "__float__")):
            raise InputError(
                f"{self.name} returned a {type(given).__name__}. Return a number, True or False, "
                "or None for a text that it cannot score."
            )
        with users_code(self.name):
            is_number = given is not None and math.isfinite(given)
        return (float(given), "ok") if is_number else (None, "unreadable")

    async def _call(self, text: str, subject: str) -> Any:
        with users_code(self.name):
            result = await in_thread(partial(self.function, text, subject))
            return await result if inspect.isawaitable(result) else result


def load_scorers(given: Any, timeout: float) -> list[Scorer]:
    """Each is a function, or its name as `MODULE:FUNCTION`."""
    scorers: dict[str, Scorer] = {}
    for one in _each(given):
        if isinstance(one, str) and re.search(r"[\s=?]", one.strip()):
            raise InputError(
                f"{one[:60]!r} is no MODULE:FUNCTION. Give a question as --rating-question. {_HOW}"
            )
        name, function = load_named(one)
        if isinstance(function, type) or not takes_two_arguments(function):
            raise InputError(
                f"{name} is no scorer. Write `def scorer(text, question)`, returning a number."
            )
        scorer = Scorer(name, function, timeout)
        if scorers.setdefault(scorer.metric, scorer).function is not function:
            raise InputError(f"Two scorers have the name {scorer.metric}. Rename one.")
    return list(scorers.values())


def read_questions(given: Any, known: Mapping[str, RatingQuestion]) -> list[RatingQuestion]:
    """Each is `NAME=WORDING`, perhaps with `|STEP|STEP`, or the name of one that is `known`."""
    typed = [f"{k}={v}" for k, v in given.items()] if isinstance(given, Mapping) else _each(given)
    found: dict[str, RatingQuestion] = {}
    for line in map(str, typed):
        name = column_name(line.partition("=")[0])
        if "=" not in line and name not in known:
            raise InputError(
                f"Unknown rating question {line[:60]!r}. {_HOW} Or name one of {', '.join(known)}."
            )
        question = _question(name, line.partition("=")[2]) if "=" in line else known[name]
        if (earlier := found.get(name) or known.get(name, question)) != question:
            raise InputError(
                f"The question {name} is already {'|'.join([earlier.wording, *earlier.steps])!r}. "
                "Give this one another name, so that their ratings stay apart."
            )
        found[name] = question
    return list(found.values())


def _question(name: str, said: str) -> RatingQuestion:
    wording, *steps = (" ".join(part.split()) for part in said.split("|"))
    if not _NAME.fullmatch(name) or _TAKEN.fullmatch(name):
        raise InputError(f"{name[:40]!r} cannot name a rating question. Give it another word.")
    if not 0 < len(wording) <= _LONGEST_WORDING:
        raise InputError(f"The question {name} needs 1 to {_LONGEST_WORDING:,} characters. {_HOW}")
    if not steps:
        if wording.endswith(("?", "\N{FULLWIDTH QUESTION MARK}")):
            raise InputError(f"The question {name} has no steps to answer with. {_HOW}")
        return RatingQuestion(name=name, wording=wording)
    if not 2 <= len({step.casefold() for step in steps}) == len(steps) <= _MOST_STEPS:
        raise InputError(f"The question {name} needs 2 to {_MOST_STEPS} different steps. {_HOW}")
    for place, step in enumerate(steps, 1):
        # A rater may type a step's place, and a workbook lists the steps with commas between.
        is_other_number = re.fullmatch(r"[-+]?[\d.]+", step) and step != str(place)
        if is_other_number or not re.fullmatch(rf'[^,"]{{1,{_LONGEST_STEP}}}', step):
            raise InputError(
                f"{step[:40]!r} cannot be step {place} of {name}. Give up to {_LONGEST_STEP} "
                "characters with no comma or quotation mark, and count numbers from 1."
            )
    return RatingQuestion(name=name, wording=wording, steps=tuple(steps))


def _each(given: Any) -> list[Any]:
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
