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
        cost = self._cost(endpoint, reply.prompt_tokens, reply.completion_tokens)
        return reply.model_copy(update={"cost": cost})

    def _cost(self, endpoint: Endpoint, read: int, written: int) -> float | None:
        stated = self.stated.get(endpoint.name) or self.stated.get(endpoint.bare_name)
        if stated == (0, 0) or (not stated and endpoint.provider in _ON_OWN_MACHINE):
            return 0.0
        if not (read or written):
            return None
        if stated:
            return (read * stated[0] + written * stated[1]) / _MILLION
        return None if endpoint.is_own_code else _list_price(endpoint, read, written)


def total(costs: Iterable[float | None]) -> float | None:
    """The sum, or None if a part is unknown or there is none."""
    listed = list(costs)
    return round(sum(filter(None, listed)), 9) if listed and None not in listed else None


def dollars(amount: float) -> str:
    """To the cent, or to two significant digits if that says more."""
    places = max(2, 1 - math.floor(math.log10(amount))) if amount > 0 else 2
    return f"${amount:,.{places}f}"


def _list_price(endpoint: Endpoint, read: int, written: int) -> float | None:
    """The server's own price if the library knows the server, and else the model's maker's."""
    import genai_prices

    usage = genai_prices.Usage(input_tokens=read, output_tokens=written)
    seller: dict[str, Any] = (
        {"provider_api_url": endpoint.url} if endpoint.url else {"provider_id": endpoint.provider}
    )
    name = endpoint.bare_name.removeprefix("models/")
    for where in (seller, {}):
        with suppress(LookupError):
            return float(genai_prices.calc_price(usage, name, **where).total_price)
    return None
