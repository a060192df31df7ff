"""From the user's options to an open context. All that can be checked is checked first."""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypedDict

from pydantic import Field, JsonValue, ValidationError

from debate import defaults
from debate.core import plugins
from debate.core.context import Context, Referee
from debate.core.persona import Panel, load_panel
from debate.core.protocols import find_protocols
from debate.core.protocols.base import Protocol
from debate.core.templates import Templates, bundled_sources, user_sources
from debate.core.transcript import Settings, Verdict
from debate.core.verdicts import MAX_SCORE
from debate.errors import InputError
from debate.models.cache import Cached, CallStore
from debate.models.cluster import Cluster
from debate.models.contract import Model
from debate.models.endpoint import Connect, Endpoint, ModelSpec, connect, resolve
from debate.models.own_parameters import OwnParameters, own_parameters
from debate.models.traffic import Limited, Metered, Retrying, Traffic
from debate.records import UserRecord, digest, first_problem
from debate.resources import user_path


class CallOptions(TypedDict, total=False):
    model: "ModelSpec | None"
    base_url: str | None
    templates: str | Path | None
    seed: int | None
    max_tokens: int | None
    params: Mapping[str, Any] | None
    headers: Mapping[str, str] | None
    concurrency: int | None
    retries: int | None
    timeout: float | None


class DebateOptions(CallOptions, total=False):
    referee_model: "ModelSpec | None"
    referee_base_url: str | None
    referee: str | Callable[[str, str], Verdict | Awaitable[Verdict]] | None
    debater_model: "ModelSpec | None"
    debater_base_url: str | None
    threshold: float | None
    panel: str | Path | None
    debaters: int | None
    loops: int | None
    protocol: str | type[Protocol] | None
    temperature: float | None


class _Options(UserRecord):
    model: Any = defaults.MODEL
    base_url: str | None = None
    referee_model: Any = None
    referee_base_url: str | None = None
    referee: Any = None
    debater_model: Any = None
    debater_base_url: str | None = None
    threshold: float | None = None
    panel: str | Path | None = None
    debaters: int | None = Field(None, ge=2, le=32)
    loops: int = Field(defaults.LOOPS, ge=0, le=50)
    protocol: Any = None
    templates: Path | None = None
    temperature: float = Field(defaults.TEMPERATURE, ge=0, le=2)
    seed: int = 0
    max_tokens: int | None = Field(None, ge=1)
    params: dict[str, JsonValue] = {}
    headers: dict[str, str] = {}
    concurrency: int | None = Field(None, ge=1, le=1000)
    retries: int = Field(defaults.RETRIES, ge=0, le=100)
    timeout: float = Field(defaults.TIMEOUT, gt=0)


Models = Callable[[Endpoint], Model]
_NO_MODEL = Endpoint("object:none", source=lambda _messages: "")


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
    own: OwnParameters
    debater: Endpoint | None = None
    """The debaters' model, if it is not `model`."""
    own_referee: Referee | None = None
    judge: Endpoint | None = None
    others: tuple[Endpoint, ...] = ()
    """The models of jobs that have setups of their own."""
    cluster: Cluster | None = None

    @property
    def concurrency(self) -> int:
        # An embedded engine answers one call at a time; more in flight would only mix debates.
        embedded = all(endpoint.provider == "local" for endpoint in self.endpoints)
        engines = self.cluster.workers if self.cluster else 1
        return self.chosen_concurrency or (embedded and engines) or self.default_concurrency

    def referee_only(self) -> "Setup":
        """This setup for work that only scores, in which no other model need be loaded."""
        referee = _NO_MODEL if self.own_referee else self.referee
        return replace(self, model=referee, referee=referee, debater=None)

    @property
    def endpoints(self) -> list[Endpoint]:
        """Every model of the work, with the user's own parameters."""
        models = (self.model, self.referee, self.debater, self.judge, *self.others)
        return [self.own.given_to(endpoint) for endpoint in models if endpoint]

    def context(self, models: Models) -> Context:
        return Context(
            settings=self.settings,
            templates=self.templates,
            panel=self.panel,
            protocols=self.protocols,
            model=models(self.model),
            referee_model=models(self.referee),
            debater_model=models(self.debater or self.model),
            judge=models(self.judge or self.referee),
            own_referee=self.own_referee,
        )

    @asynccontextmanager
    async def open(self, traffic: Traffic | None = None) -> AsyncIterator[Context]:
        async with self.open_models(traffic or Traffic(self.concurrency)) as models:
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
                model = Metered(Retrying(Limited(back_end, traffic), self.retries), traffic)
                opened[endpoint.identity] = Cached(model, endpoint, store) if store else model
            yield lambda endpoint: opened[endpoint.identity]


def prepare(
    options: DebateOptions,
    *,
    default_panel: str | None = None,
    default_concurrency: int = defaults.CONCURRENCY,
    threshold: float | None = None,
    free_text: bool = False,
) -> Setup:
    """Check the options, and return the setup. An option that is None has its default.

    With no panel at all, each debate casts its own. `free_text` says that there are questions
    without choices, which decides the default protocol.
    """
    try:
        given = _Options.model_validate({k: v for k, v in options.items() if v is not None})
    except ValidationError as error:
        raise InputError(f"Bad option {first_problem(error)}.") from None
    threshold = given.threshold if threshold is None else threshold
    if threshold is not None and not (
        isinstance(threshold, int | float) and 0 <= threshold <= MAX_SCORE
    ):
        raise InputError(f"Bad option threshold: give a score from 0 to {MAX_SCORE}.")
    model = resolve(given.model, given.base_url)
    referee = model.beside(given.referee_model, given.referee_base_url)
    debater = model.beside(given.debater_model, given.debater_base_url)
    referee_name, own_referee = (
        (None, None) if given.referee is None else plugins.own_referee(given.referee)
    )
    own_templates = user_sources(given.templates) if given.templates else {}
    protocols = find_protocols(given.protocol, free_text=free_text, own_templates=own_templates)
    protocol_name, protocol = protocols[0]
    chosen = default_panel if given.panel is None else given.panel
    panel = load_panel(protocol._default_panel if chosen is None else chosen)
    debaters = given.debaters or min(protocol._default_debaters, len(panel.personas))
    if debaters > len(panel.personas):
        raise InputError(
            f"The panel has {len(panel.personas)} personas, too few for {debaters} debaters. "
            "Lower --debaters, or give a larger panel."
        )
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
        params=given.params or None,
        templates=digest(own_templates)[:8] if own_templates else None,
        threshold=threshold,
    )
    return Setup(
        settings=settings,
        model=model,
        referee=referee,
        panel=panel,
        templates=Templates(bundled_sources() | own_templates),
        protocols=protocols,
        debater=None if debater is model else debater,
        own_referee=own_referee,
        chosen_concurrency=given.concurrency,
        default_concurrency=default_concurrency,
        retries=given.retries,
        timeout=given.timeout,
        own=own_parameters(
            given.max_tokens, given.params, given.headers, (model, referee, debater)
        ),
    )


def _panel_name(chosen: str | Path, panel: Panel) -> str:
    """A bundled panel goes by name. A user's file also by content, so that an edit shows."""
    path = user_path(chosen)
    if not path.is_file():
        return str(chosen).lower()
    return f"{path.stem}@{digest(panel.model_dump(exclude_defaults=True))[:8]}"
