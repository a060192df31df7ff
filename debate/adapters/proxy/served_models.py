"""The models that the proxy serves: that of `--model`, and allowed others of its server."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, nullcontext
from dataclasses import dataclass, replace
from typing import Any

from debate import defaults, extras
from debate.adapters.common.application import for_review, guard_for
from debate.adapters.common.upstream import Upstream, open_upstream
from debate.core.setup import Setup
from debate.errors import InputError
from debate.guard.reviewer import Guard
from debate.models.endpoint import Endpoint
from debate.models.middleware.traffic import Traffic
from debate.options.guard_options import GuardOptions


@dataclass(frozen=True)
class Upstreams:
    drafter: Upstream
    debaters: Upstream


@dataclass(frozen=True)
class ServedModel:
    guard: Guard
    as_openai: Upstreams
    as_anthropic: Upstreams | None
    """Only a model of Anthropic's has them."""


def prepare_guards(options: GuardOptions, allowed: Sequence[str]) -> list[Guard]:
    """One for each model, which is its own referee and debater unless another is named."""
    first = guard_for(options, defaults.PROXY_CONCURRENCY)
    model, guards = first.setup.model, [first]
    if allowed and (model.source is not None or model.provider == "local"):
        raise InputError(f"{model.name} has no server with other models. Leave out --allow-model.")
    if model.provider == "anthropic":
        extras.require("anthropic", "anthropic", "langchain_anthropic")
    prefix = f"{model.provider}:"
    names = {prefix + name.strip().removeprefix(prefix): None for name in allowed}
    for name in [name for name in names if name != model.name]:
        own: Any = options | {"model": name}
        guards.append(replace(guard_for(own, defaults.PROXY_CONCURRENCY), shadow=first.shadow))
    return guards


@asynccontextmanager
async def open_models(guards: Sequence[Guard]) -> AsyncIterator[dict[str, ServedModel]]:
    """By their names. All share one limit on the calls in flight."""
    setup = guards[0].setup
    traffic = setup.traffic()
    # In shadow mode, a draft must not wait behind the calls of reviews.
    for_drafts = setup.traffic() if guards[0].shadow else traffic
    async with AsyncExitStack() as stack:
        served = [await _open(stack, guard, for_drafts, traffic) for guard in guards]
        yield {model.as_openai.drafter.name: model for model in served}


async def _open(
    stack: AsyncExitStack, guard: Guard, for_drafts: Traffic, traffic: Traffic
) -> ServedModel:
    setup, enter = guard.setup, stack.enter_async_context
    # A new request is turned away while every lane is stuck. The embedded engine never is.
    is_embedded = any(endpoint.provider == "local" for endpoint in setup.endpoints)
    patience = None if is_embedded else defaults.LIVE_PATIENCE

    async def upstreams(drafter: Endpoint, debater: Endpoint) -> Upstreams:
        return Upstreams(
            await enter(open_upstream(setup, drafter, for_drafts, patience)),
            await enter(open_upstream(setup, debater, traffic)),
        )

    endpoints, as_anthropic = (setup.model, setup.debater or setup.model), None
    if setup.model.provider == "anthropic":
        as_anthropic = await upstreams(*[await _native(stack, setup, each) for each in endpoints])
    context = await enter(for_review(setup).open(traffic))
    if context.referee.detector:
        await context.referee.detector.load()
    opened = replace(guard, opener=lambda: nullcontext(context.fresh()))
    return ServedModel(opened, await upstreams(*endpoints), as_anthropic)


async def _native(stack: AsyncExitStack, setup: Setup, endpoint: Endpoint) -> Endpoint:
    """A model of Anthropic's on Anthropic's own client, which passes every field on."""
    if endpoint.provider != "anthropic":
        return endpoint
    from debate.models.backends import anthropic_api

    connection = anthropic_api.connect(setup.own.given_to(endpoint), setup.timeout)
    return replace(endpoint, source=await stack.enter_async_context(connection))
