"""A call on a wrapped client, whose referee and debaters go through that same client."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from debate.adapters.common.api_call import ApiCall
from debate.adapters.common.api_format import Api
from debate.adapters.common.upstream import Send, open_upstream
from debate.core.setup import Setup
from debate.errors import InputError
from debate.guard.reviewer import Guard, prepare_guard
from debate.models.chats import Hear, Json
from debate.models.contract import Model
from debate.models.endpoint import Endpoint
from debate.models.middleware.traffic import within
from debate.options.guard_options import GuardOptions

Connect = Callable[[Endpoint], Model]
"""Gives that model on the caller's client."""
_REQUESTED = "(as requested)"
_HAS_PROVIDER = re.compile(r"\w+:")


def client_guard(provider: str, url: str | None, options: GuardOptions) -> Guard:
    """The guard of a client, whose model each request names. A bare name is one of its models."""
    if options.get("base_url"):
        raise InputError("base_url goes with a model's name. Set it on the client instead.")
    given: Any = options | {"model": f"{provider}:{_REQUESTED}", "base_url": url}
    for role in ("referee", "debater"):
        name = given.get(f"{role}_model")
        is_bare = isinstance(name, str) and not _HAS_PROVIDER.match(name)
        if is_bare and not given.get(f"{role}_base_url"):
            given[f"{role}_model"] = f"{provider}:{name}"
    return prepare_guard(given)


def refuse(guard: Guard, what: str, instead: str) -> None:
    """For a way to a model's text that is not read. Shadow mode changes nothing, and lets it by."""
    if not guard.shadow:
        raise InputError(f"{what} cannot be screened. Use {instead}, or make this call unwrapped.")


def client_call(
    api: Api, guard: Guard, body: Json, draft: Send, connect: Connect, client: str = ""
) -> ApiCall:
    """`draft` asks as the client would, with its retries and errors. `client` is `ApiCall`'s."""
    setup = _on_client(guard.setup, body["model"], connect)

    async def in_time(request: Json, hear: Hear | None = None, /) -> Json:
        return await within(setup.timeout, setup.model.name, lambda: draft(request, hear))

    guard = replace(guard, setup=setup).for_request()
    return ApiCall(api, body, in_time, ask_debaters(api, setup), guard, client)


def ask_debaters(api: Api, setup: Setup) -> Send:
    async def send(request: Json, _hear: Hear | None = None, /) -> Json:
        async with open_upstream(setup, setup.debater or setup.model) as upstream:
            return await api.route(upstream)(request)

    return send


def _on_client(setup: Setup, model: str, connect: Connect) -> Setup:
    """The setup with the request's model. Models on the client's server go through it."""
    server = setup.model.provider, setup.model.url

    def bound(endpoint: Endpoint) -> Endpoint:
        named = replace(endpoint, name=endpoint.name.replace(_REQUESTED, model))
        if (named.provider, named.url) != server:
            return named
        return replace(named, source=connect(setup.own.given_to(named)))

    first, debater = bound(setup.model), setup.debater and bound(setup.debater)
    referee = first if setup.referee is setup.model else bound(setup.referee)
    names = {"model": first.name, "referee_model": referee.name}
    settings = setup.settings.model_copy(update=names | {"debater_model": debater and debater.name})
    return replace(setup, settings=settings, model=first, referee=referee, debater=debater)
