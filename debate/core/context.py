"""What one piece of work has at hand: the models, the prompts and its own meter."""

import copy
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal

from debate.core.persona import Panel
from debate.core.templates import Templates
from debate.core.transcript import Settings, Statement, Usage
from debate.models import prices
from debate.models.contract import Model, Reply, Request
from debate.models.middleware.traffic import Allowance
from debate.referee.asker import Referee, called_through
from debate.referee.policy import Policy
from debate.referee.verdict import Verdict

Observer = Callable[[Statement], None]
# A second asking has more room, in case the first ran into the cap.
_SECOND_CAP_FACTOR = 3


@dataclass
class Context:
    """Given to a method. Its public parts are `settings` and `complete`."""

    settings: Settings
    templates: Templates
    panel: Panel
    protocols: Sequence[tuple[str, type[Any]]]
    """Each `Protocol` with its name. A debate follows the first that accepts it."""
    model: Model
    referee: Referee
    debater_model: Model
    judge: Referee
    judge_threshold: float | None = None
    judge_policy: Policy | None = None
    is_application: bool = False
    """Whether the model is the user's own function or chain, with prompts of its own."""
    is_dry_run: bool = False
    """Whether the models are stand-ins, whose calls count but whose replies mean nothing."""
    observer: Observer = lambda _: None
    sample: tuple[int, ...] = ()
    allowance: Allowance | None = None
    verdicts: dict[object, Verdict] = field(default_factory=dict, init=False)
    """By what the referee was shown, so that a text has one score and is paid for once."""
    _reused_seconds: list[float] = field(default_factory=list, init=False)
    _replies: list[Reply] = field(default_factory=list, init=False)
    _start: float = field(default_factory=time.monotonic, init=False)
    _end: float | None = field(default=None, init=False)

    def fresh(self, *sample: int) -> "Context":
        """The same models with a new meter, for one item."""
        return replace(self, sample=sample)

    def limited_to(self, allowance: Allowance) -> "Context":
        """A new context whose calls, also those of the user's own referee, spend `allowance`."""
        own = self.referee.function and called_through(allowance.spend, self.referee.function)
        return replace(self, allowance=allowance, referee=replace(self.referee, function=own))

    def is_the_application(self, reader: Referee) -> bool:
        """Whether this referee or judge is the user's application, which has prompts of its own."""
        return self.is_application and reader.model is self.model

    def for_judge(self) -> "Context":
        """A copy on the same meter, in which the judge is the referee."""
        shared = copy.copy(self)
        shared.referee, shared.verdicts = self.judge, {}
        shared.settings = self.settings.model_copy(update={"threshold": self.judge_threshold})
        if self.judge_policy not in (None, self.templates.policy):
            shared.templates = Templates(self.templates.sources, self.judge_policy)
        return shared

    def for_debaters(self) -> "Context":
        """A copy on the same meter, in which the debaters' model is the model."""
        shared = copy.copy(self)
        shared.model = self.debater_model
        return shared

    def uncounted(self) -> "Context":
        """A copy for replies that the caller will `count` itself."""
        shared = copy.copy(self)
        shared.forget_replies()
        return shared

    def forget_replies(self) -> None:
        """Begin a list of replies that no other context shares."""
        self._replies = []

    def aside(self) -> "Context":
        """Stop this meter, and give another for judging, which is no part of a method's cost."""
        self._end = time.monotonic()
        return self.fresh(*self.sample)

    @property
    def usage(self) -> Usage:
        waited = (self._end or time.monotonic()) - self._start
        return Usage(
            calls=len(self._replies),
            prompt_tokens=sum(reply.prompt_tokens for reply in self._replies),
            completion_tokens=sum(reply.completion_tokens for reply in self._replies),
            seconds=round(waited + sum(self._reused_seconds), 3),
            cost=prices.total(reply.cost for reply in self._replies),
            adapted=tuple(sorted({change for reply in self._replies for change in reply.adapted})),
        )

    @property
    def replies(self) -> Sequence[Reply]:
        """Those on the meter."""
        return self._replies

    async def complete(
        self, prompt: str, *, system: str = "", max_tokens: int = 256, sample: int = 0
    ) -> Reply:
        """Ask the model. Equal calls share a reply unless `sample` differs."""
        request = Request(
            purpose="custom",
            system=system,
            prompt=prompt,
            temperature=self.settings.temperature,
            max_tokens=max_tokens,
            seed=self.settings.seed,
            sample=(*self.sample, sample),
        )
        return await self._send(self.model, request)

    async def call(
        self,
        template: str,
        variables: dict[str, Any],
        *,
        max_tokens: int,
        schema: dict[str, Any] | None = None,
        role: Literal["speaker", "clerk", "referee", "judge"] = "speaker",
        logprobs: bool = False,
        again: bool = False,
        turn: int = 0,
        after: str | None = None,
        is_readable: Callable[[Reply], bool] | None = None,
    ) -> Reply:
        """Render `template`, and return the reply of the model that has this `role`.

        Only a speaker is sampled, so repeats share the other calls.
        `after` names a template whose text comes first, and whose system turn holds.
        A stored reply that `is_readable` does not accept is asked for again.
        """
        variables = {**variables, "again": again}
        system, prompt = self.templates.render(template, variables)
        if after:
            system, start = self.templates.render(after, variables)
            prompt = f"{start}\n\n{prompt}"
        sampled = role == "speaker"
        # Two objects can have one name, and a judge must not be handed the referee's stored reply.
        as_judge = (1,) * (self.referee is self.judge)
        request = Request(
            purpose=template,
            system=system,
            prompt=prompt,
            temperature=self.settings.temperature if sampled else 0.0,
            max_tokens=max_tokens * (_SECOND_CAP_FACTOR if again else 1),
            json_schema=schema,
            logprobs=logprobs,
            seed=self.settings.seed,
            sample=(*self.sample, turn, int(again)) if sampled else (int(again), *as_judge),
        )
        request.is_readable = is_readable
        models = {"referee": self.referee.model, "judge": self.judge.model}
        return await self._send(models.get(role, self.model), request)

    def count(self, reply: Reply) -> Reply:
        """Put a reply on the meter."""
        self._replies.append(reply)
        return reply

    async def _send(self, model: Model, request: Request) -> Reply:
        call = partial(model.complete, request)
        reply = await (self.allowance.spend(call) if self.allowance else call())
        self._reused_seconds.append(request.seconds_saved)
        return self.count(reply)
