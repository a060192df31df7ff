"""The models, prompts and settings of a piece of work, and the context that they open."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from debate import defaults
from debate.core.context import Context
from debate.core.persona import Panel
from debate.core.protocols.base import Protocol
from debate.core.templates import Templates
from debate.core.transcript import Settings
from debate.models.backends.registry import connect
from debate.models.cluster import Cluster
from debate.models.contract import Model
from debate.models.endpoint import Connect, Endpoint
from debate.models.middleware.cache import Cached, CallStore
from debate.models.middleware.traffic import Limited, Metered, Retrying, Traffic, within
from debate.models.own_parameters import OwnParameters
from debate.models.prices import Prices
from debate.referee.asker import Referee, RefereeFunction, called_through
from debate.referee.calibration import Calibration, warn_if_misused
from debate.referee.detector import BESIDE_DEFAULT_MODEL, Detector
from debate.referee.policy import Policy

Models = Callable[[Endpoint], Model]
_NO_MODEL = Endpoint("object:none", source=lambda _messages: "")


@dataclass(frozen=True)
class Judge:
    """A measure's judge. It reads alike in every cell of a sweep, whoever referees there."""

    endpoint: Endpoint
    has_detector: bool
    threshold: float | None
    calibration: Calibration | None
    policy: Policy


@dataclass(frozen=True)
class Setup:
    settings: Settings
    model: Endpoint
    referee: Endpoint
    panel: Panel
    templates: Templates
    protocols: Sequence[tuple[str, type[Protocol]]]
    chosen_concurrency: int | None
    default_concurrency: int
    retries: int
    timeout: float
    """The seconds that each call may take, whoever makes it."""
    own: OwnParameters
    prices: Prices
    debater: Endpoint | None = None
    """The debaters' model, if it is not `model`."""
    own_referee: RefereeFunction | None = None
    calibration: Calibration | None = None
    judge: Judge | None = None
    """Without one, the referee's model judges."""
    allows_detector: bool = False
    """Whether the options and the policy let it read for the default model."""
    others: tuple[Endpoint, ...] = ()
    """The models of jobs that have setups of their own."""
    cluster: Cluster | None = None
    patience: float | None = None
    """Set if someone waits for each reply: the longest pause that is waited out for a retry."""

    @property
    def concurrency(self) -> int:
        # An embedded engine answers one call at a time; more in flight would only mix debates.
        embedded = all(endpoint.provider == "local" for endpoint in self.endpoints)
        engines = self.cluster.workers if self.cluster else 1
        return self.chosen_concurrency or (embedded and engines) or self.default_concurrency

    def traffic(self) -> Traffic:
        """Where someone waits for each reply, one call's 429 holds back no other."""
        return Traffic(self.concurrency, pauses=self.patience is None)

    @property
    def referee_name(self) -> str:
        """That of the user's own referee, or else of the referee's model."""
        return self.settings.referee or self.settings.referee_model

    @property
    def material(self) -> dict[str, Any]:
        """What a run folder stores beside the settings, which only name these."""
        return {
            "templates": self.templates.sources,
            "panel": self.panel.model_dump(),
            "policy": self.templates.policy.model_dump(mode="json"),
        }

    def referee_only(self) -> "Setup":
        """This setup for work that only scores, in which no other model need be loaded."""
        referee = _NO_MODEL if self.own_referee else self.referee
        return replace(self, model=referee, referee=referee, debater=None)

    def judge_for(self, endpoint: Endpoint) -> Judge:
        """The referee's threshold and calibration must not sway another model that judges it."""
        settings, policy = self.settings, self.templates.policy
        if endpoint.identity == self.referee.identity:
            return Judge(endpoint, settings.detector, settings.threshold, self.calibration, policy)
        has_detector = self.allows_detector and is_default_model(endpoint)
        return Judge(endpoint, has_detector, None, None, policy)

    @property
    def endpoints(self) -> list[Endpoint]:
        """Every model of the work, with the user's own parameters."""
        judge = self.judge and self.judge.endpoint
        models = (self.model, self.referee, self.debater, judge, *self.others)
        return [self.own.given_to(endpoint) for endpoint in models if endpoint]

    def context(self, models: Models) -> Context:
        if self.calibration:
            policy, detector = self.settings.policy, self.settings.detector
            warn_if_misused(self.calibration, self.referee_name, policy, detector=detector)
        referee = self._reader(models, self.referee, self.settings.detector, self.calibration)
        if self.own_referee:
            timed = partial(within, self.timeout, self.referee_name)
            function = called_through(timed, self.own_referee)
            referee = replace(referee, function=function, is_small=True)
        judge = self.judge or self.judge_for(self.referee)
        return Context(
            settings=self.settings,
            templates=self.templates,
            panel=self.panel,
            protocols=self.protocols,
            model=models(self.model),
            referee=referee,
            debater_model=models(self.debater or self.model),
            judge=self._reader(models, judge.endpoint, judge.has_detector, judge.calibration),
            judge_threshold=judge.threshold,
            judge_policy=judge.policy,
            is_application=self.model.is_application,
        )

    def _reader(
        self,
        models: Models,
        endpoint: Endpoint,
        has_detector: bool,
        calibration: Calibration | None,
    ) -> Referee:
        """A model that runs on one's own machine is taken for a small one."""
        detector = BESIDE_DEFAULT_MODEL if is_default_model(endpoint) else Detector()
        corrections = calibration.examples if calibration else ()
        return Referee(
            models(endpoint),
            is_small=endpoint.provider in ("local", "ollama"),
            detector=detector if has_detector else None,
            examples=[one.as_example(self.templates.policy) for one in corrections],
        )

    @asynccontextmanager
    async def open(self, traffic: Traffic | None = None) -> AsyncIterator[Context]:
        async with self.open_models(traffic or self.traffic()) as models:
            yield self.context(models)

    @asynccontextmanager
    async def open_models(
        self, traffic: Traffic, store: CallStore | None = None
    ) -> AsyncIterator[Models]:
        """Each endpoint once, so that equal calls in flight meet in its cache."""
        opened: dict[object, Model] = {}
        async with AsyncExitStack() as stack:
            reach: Connect = connect
            if self.cluster:
                reach = await stack.enter_async_context(self.cluster.open(self.concurrency))
            for endpoint in {e.identity: e for e in self.endpoints}.values():
                back_end = await stack.enter_async_context(reach(endpoint, self.timeout))
                # A worker bounds the call itself, so that the wait for a worker does not count.
                seconds = None if self.cluster else endpoint.time_allowed(self.timeout)
                limited = Limited(back_end, traffic, endpoint.name, seconds)
                priced = partial(self.prices.priced, endpoint)
                model = Metered(Retrying(limited, self.retries, self.patience), traffic, priced)
                opened[endpoint.identity] = Cached(model, endpoint, store) if store else model
            yield lambda endpoint: opened[endpoint.identity]


def is_default_model(endpoint: Endpoint) -> bool:
    return endpoint.name.casefold() == defaults.MODEL.casefold()
