"""What a call costs in US dollars: at the user's own prices, or at those of `genai-prices`."""

import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from debate.errors import InputError
from debate.models.contract import Reply
from debate.models.endpoint import Endpoint

_MILLION = 1_000_000
_ON_OWN_MACHINE = ("local", "ollama")


@dataclass(frozen=True)
class Prices:
    stated: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """By a model's name: the dollars for a million tokens read, and for a million written."""

    def __post_init__(self) -> None:
        for name, prices in self.stated.items():
            if not all(0 <= price < math.inf for price in prices):
                raise InputError(f"Bad price for {name}. Give two numbers of 0 or more.")

    def priced(self, endpoint: Endpoint, reply: Reply) -> Reply:
        """Return `reply` with its cost, which is None if the price or the tokens are unknown."""
        cost = self._cost(endpoint, reply)
        return reply.model_copy(update={"cost": cost})

    def _cost(self, endpoint: Endpoint, reply: Reply) -> float | None:
        read, written = reply.prompt_tokens, reply.completion_tokens
        stated = self.stated.get(endpoint.name) or self.stated.get(endpoint.bare_name)
        if stated == (0, 0) or (not stated and endpoint.provider in _ON_OWN_MACHINE):
            return 0.0
        if not (read or written):
            return None
        if stated:
            return (read * stated[0] + written * stated[1]) / _MILLION
        return None if endpoint.is_own_code else _list_price(endpoint, reply)


def total(costs: Iterable[float | None]) -> float | None:
    """The sum, or None if a part is unknown or there is none."""
    listed = list(costs)
    return round(sum(filter(None, listed)), 9) if listed and None not in listed else None


def dollars(amount: float) -> str:
    """To the cent, or to two significant digits if that says more."""
    places = max(2, 1 - math.floor(math.log10(amount))) if amount > 0 else 2
    return f"${amount:,.{places}f}"


def _list_price(endpoint: Endpoint, reply: Reply) -> float | None:
    """The server's own price if the library knows the server, and else the model's maker's."""
    import genai_prices

    counts = {"input_tokens": reply.prompt_tokens, "output_tokens": reply.completion_tokens}
    tier = {"service_tier": reply.service_tier} if reply.service_tier else None
    seller: dict[str, Any] = (
        {"provider_api_url": endpoint.url} if endpoint.url else {"provider_id": endpoint.provider}
    )
    name = endpoint.bare_name.removeprefix("models/")
    for where in (seller, {}):
        with suppress(LookupError, ValueError):  # The latter, if the counts do not add up.
            usage = genai_prices.Usage(**counts, **reply.token_kinds)
            found = genai_prices.calc_price(usage, name, price_context=tier, **where)
            return float(found.total_price) if _is_listed(found, reply) else None
    return None


def _is_listed(found: Any, reply: Reply) -> bool:
    """Where it knows no price for a tier or for sound, the library takes that of plain text."""
    tiers = {variant.when.get("service_tier") for variant in found.model.price_variants or ()}
    sound = (kind.replace("_tokens", "_mtok") for kind in reply.token_kinds if "audio" in kind)
    has_sound = all(vars(found.model_price).get(price) is not None for price in sound)
    return has_sound and reply.service_tier in {"", *tiers}
