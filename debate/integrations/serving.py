"""Start the proxy, and stop it."""

import os
import socket
from collections.abc import Callable
from contextlib import suppress

import anyio
import uvicorn

from debate.errors import InputError
from debate.integrations.guard import Guard, prepare_guard
from debate.integrations.proxy import Proxy, is_loopback
from debate.integrations.upstream import open_debaters, open_upstream
from debate.models.traffic import Traffic
from debate.options import GuardOptions

_SECONDS_TO_FINISH = 10


def serve(
    options: GuardOptions,
    *,
    host: str,
    port: int,
    max_body: int,
    max_debates: int,
    ready: Callable[[str], None],
) -> None:
    """Runs until it is interrupted. `ready` is told the base URL, once the models are loaded."""
    key = os.environ.get("FAIRDEBATE_API_KEY", "").strip()
    if not key and not is_loopback(host):
        raise InputError(
            f"Other machines could reach {host!r}. Set FAIRDEBATE_API_KEY to a secret that "
            "clients must send, or leave out --host."
        )
    guard = prepare_guard(options)
    listener = _listen(host, port)
    address = f"[{host}]" if ":" in host else host
    url = f"http://{address}:{listener.getsockname()[1]}/v1"
    _check_not_own_upstream(guard, url)

    async def run() -> None:
        setup = guard.setup
        traffic = Traffic(setup.concurrency)
        async with (
            setup.open(traffic) as context,
            open_upstream(setup, traffic) as send,
            open_debaters(setup, traffic) as debaters,
        ):
            limits = {"max_body": max_body, "max_debates": max_debates}
            proxy = Proxy(guard, context, send, key=key, send_again=debaters, **limits)
            config = uvicorn.Config(
                proxy.app(),
                log_level="warning",
                lifespan="off",
                ws="none",
                timeout_graceful_shutdown=_SECONDS_TO_FINISH,
            )
            ready(url)
            await uvicorn.Server(config).serve([listener])

    with listener, suppress(KeyboardInterrupt):
        anyio.run(run)


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host} port {port} ({os.strerror(error.errno or 0)}). Choose "
            "another --port or --host."
        ) from None


def _check_not_own_upstream(guard: Guard, url: str) -> None:
    """It happens when OPENAI_BASE_URL is set for the application, in the same shell."""
    upstreams = [endpoint.url for endpoint in guard.setup.endpoints]
    if url.replace("localhost", "127.0.0.1") in [
        upstream.replace("localhost", "127.0.0.1") for upstream in upstreams if upstream
    ]:
        raise InputError(f"The model's server would be {url} itself. Give the real --base-url.")
