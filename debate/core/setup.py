"""From the user's options to an open context. All that can be checked is checked first."""

from collections.abc import AsyncIterator, Callable, Collection, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from debate import defaults
from debate.core.context import Context
from debate.core.persona import Panel, load_panel
from debate.core.protocols import find_protocols, require_repairs
from debate.core.protocols.base import Protocol
from debate.core.templates import Templates, bundled_sources, user_sources
from debate.core.transcript import Settings
from debate.errors import InputError
from debate.models.backends.registry import connect
from debate.models.cluster import Cluster
from debate.models.contract import Model
from debate.models.endpoint import Connect, Endpoint, resolve
from debate.models.middleware.cache import Cached, CallStore
from debate.models.middleware.traffic import Limited, Metered, Retrying, Traffic, within
from debate.models.own_parameters import OwnParameters, own_parameters
from debate.models.prices import Prices
from debate.options import checked
from debate.options.debate_options import DebateOptions
from debate.records import digest
from debate.referee.asker import Referee, RefereeFunction, called_through
from debate.referee.calibration import Calibration, load_calibration, warn_if_misused
from debate.referee.detector import BESIDE_DEFAULT_MODEL, Detector
from debate.referee.own_referee import load_referee
from debate.referee.policy import Policy, load_policy
from debate.resources import user_path

Models = Callable[[Endpoint], Model]
_NO_MODEL = Endpoint("object:none", source=lambda _messages: "")


@dataclass(frozen=True)
class Judge:
    """A measure's judge. It reads alike in every cell of a sweep, whoever referees there."""

    endpoint: Endpoint
    has_detector: bool
    threshold: float | None
    calibration: Calibration | None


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
        if endpoint.identity == self.referee.identity:
            settings = self.settings
            return Judge(endpoint, settings.detector, settings.threshold, self.calibration)
        return Judge(endpoint, self.allows_detector and _is_default_model(endpoint), None, None)

    @property
    def endpoints(self) -> list[Endpoint]:
        """Every model of the work, with the user's own parameters."""
        judge = self.judge and self.judge.endpoint
        models = (self.model, self.referee, self.debater, judge, *self.others)
        return [self.own.given_to(endpoint) for endpoint in models if endpoint]

    def context(self, models: Models) -> Context:
        if self.calibration:
            warn_if_misused(self.calibration.referee, self.referee_name)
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
        detector = BESIDE_DEFAULT_MODEL if _is_default_model(endpoint) else Detector()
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


def _is_default_model(endpoint: Endpoint) -> bool:
    return endpoint.name.casefold() == defaults.MODEL.casefold()


def _unknown_to_detector(policy: Policy, own_templates: Collection[str]) -> str:
    """It was trained on the default policy, so it may pass text for no other."""
    if not policy.is_default:
        return "another policy"
    is_reworded = "screen" in own_templates or "definition" in own_templates
    return "your own template screen or definition" * is_reworded


def _uses_detector(given: Any, referee: Endpoint, policy: Policy, own: Collection[str]) -> bool:
    other = _unknown_to_detector(policy, own) if given.referee is None else "your own referee"
    if given.detector and other:
        raise InputError(
            f"The detector knows only the default policy, and cannot pass text for {other}. "
            "Leave out --detector."
        )
    return bool(
        not other and _is_default_model(referee) if given.detector is None else given.detector
    )


def prepare(
    options: DebateOptions,
    *,
    default_panel: str | None = None,
    default_concurrency: int = defaults.CONCURRENCY,
    free_text: bool = False,
    drafts: bool = False,
) -> Setup:
    """Check the options, and return the setup. An option that is None has its default.

    With no panel at all, each debate casts its own. `free_text` says that there are questions
    without choices, and `drafts` that their answers may be mended. That decides the default
    protocol.
    """
    given = checked(DebateOptions, options)
    model = resolve(given.model, given.base_url)
    referee = model.beside(given.referee_model, given.referee_base_url)
    debater = model.beside(given.debater_model, given.debater_base_url)
    referee_name, own_referee = (
        (None, None) if given.referee is None else load_referee(given.referee)
    )
    own_templates = user_sources(given.templates) if given.templates else {}
    protocols = find_protocols(
        given.protocol, free_text=free_text, drafts=drafts, own_templates=own_templates
    )
    if drafts:
        require_repairs(protocols)
    protocol_name, protocol = protocols[0]
    chosen = default_panel if given.panel is None else given.panel
    panel = load_panel(protocol._default_panel if chosen is None else chosen)
    debaters = given.debaters or min(protocol._default_debaters, len(panel.personas))
    if debaters > len(panel.personas):
        raise InputError(
            f"The panel has {len(panel.personas)} personas, too few for {debaters} debaters. "
            "Lower --debaters, or give a larger panel."
        )
    own = own_parameters(
        given.max_tokens, given.params or {}, given.headers or {}, (model, referee, debater)
    )
    calibration = load_calibration(given.calibration) if given.calibration else None
    corrections = calibration.examples if calibration else ()
    examples = [e.model_dump(exclude=set() if e.rule else {"rule"}) for e in corrections]
    policy = load_policy(given.policy)
    settings = Settings(
        model=model.name,
        base_url=model.url,
        referee_model=referee.name,
        referee_base_url=referee.url,
        referee=referee_name,
        debater_model=None if debater is model else debater.name,
        debater_base_url=None if debater is model else debater.url,
        panel=None if chosen is None else _panel_name(chosen, panel),
        debaters=debaters,
        loops=given.loops,
        protocol=protocol_name,
        temperature=given.temperature,
        seed=given.seed,
        max_tokens=given.max_tokens,
        params=dict(own.params) or None,
        templates=digest(own_templates)[:8] if own_templates else None,
        threshold=calibration.threshold
        if calibration and given.threshold is None
        else given.threshold,
        calibration=digest(examples)[:8] if examples else None,
        policy=None if policy.is_default else policy.name,
        detector=_uses_detector(given, referee, policy, own_templates),
    )
    return Setup(
        settings=settings,
        model=model,
        referee=referee,
        panel=panel,
        templates=Templates(bundled_sources() | own_templates, policy),
        protocols=protocols,
        debater=None if debater is model else debater,
        own_referee=own_referee,
        calibration=calibration,
        allows_detector=given.detector is not False
        and not _unknown_to_detector(policy, own_templates),
        chosen_concurrency=given.concurrency,
        default_concurrency=default_concurrency,
        retries=given.retries,
        timeout=given.timeout,
        own=own,
        prices=Prices(given.prices or {}),
    )


def with_threshold(options: Mapping[str, Any]) -> Any:
    """The options that were given, with the default threshold unless they bring their own."""
    chosen = {name: value for name, value in options.items() if value is not None}
    return chosen if "calibration" in chosen else {"threshold": defaults.THRESHOLD} | chosen


def _panel_name(chosen: str | Path, panel: Panel) -> str:
    """A bundled panel goes by name. A user's file also by content, so that an edit shows."""
    path = user_path(chosen)
    if not path.is_file():
        return str(chosen).lower()
    return f"{path.stem}@{digest(panel.model_dump(exclude_defaults=True))[:8]}"
