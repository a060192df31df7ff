"""Start the proxy, and stop it."""

import asyncio
import os
import signal
import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import anyio
import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from debate.adapters.proxy.request_checks import is_loopback
from debate.adapters.proxy.routes import Proxy
from debate.adapters.proxy.served_models import open_models, prepare_guards
from debate.errors import InputError
from debate.guard.reviewer import Guard
from debate.options.guard_options import GuardOptions

_SECONDS_TO_FINISH = 10


class _ClosingWhenIdle(H11Protocol):
    """uvicorn times a connection out only between a reply and the next byte.

    One that never sends a request, or only the start of one, would stay open for ever.
    """

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._await_request()

    def on_response_complete(self) -> None:
        self._await_request()
        super().on_response_complete()

    def _await_request(self) -> None:
        answered = self.cycle

        def close_if_none_came() -> None:
            if self.cycle is answered:
                self.transport.close()

        self.loop.call_later(self.timeout_keep_alive, close_if_none_came)


def serve(
    options: GuardOptions,
    *,
    allowed: Sequence[str] = (),
    host: str,
    port: int,
    max_body: int,
    max_debates: int,
    show_draft: bool,
    ready: Callable[[str], None],
) -> None:
    """Runs until it is interrupted. `ready` is told the base URL, once the models are loaded.

    `allowed` are further models of the same server, among which a request chooses.
    """
    key = os.environ.get("FAIRDEBATE_API_KEY", "").strip()
    if not key and not is_loopback(host):
        raise InputError(
            f"Other machines could reach {host!r}. Set FAIRDEBATE_API_KEY to a secret that "
            "clients must send, or leave out --host."
        )
    guards = prepare_guards(options, allowed)
    listener = _listen(host, port)
    address = f"[{host}]" if ":" in host else host
    url = f"http://{address}:{listener.getsockname()[1]}/v1"
    _check_not_own_upstream(guards[0], url)

    async def run() -> None:
        async with open_models(guards) as models:
            proxy = Proxy(
                models,
                is_chosen_by_name=bool(allowed),
                key=key,
                max_body=max_body,
                max_debates=max_debates,
                show_draft=show_draft,
            )
            server = uvicorn.Server(
                uvicorn.Config(
                    proxy.app(),
                    interface="asgi3",
                    http=_ClosingWhenIdle,
                    log_level="warning",
                    lifespan="off",
                    ws="none",
                    timeout_graceful_shutdown=_SECONDS_TO_FINISH,
                )
            )
            # uvicorn raises the signal again when it has stopped, which would skip what follows.
            for stop in (signal.SIGINT, signal.SIGTERM):
                signal.signal(stop, server.handle_exit)
            ready(url)
            await server.serve([listener])
            for task in (unanswered := list(server.server_state.tasks)):
                task.cancel()
            await asyncio.gather(*unanswered, return_exceptions=True)
            if shadow := guards[0].shadow:
                await shadow.finish(0 if server.force_exit else _SECONDS_TO_FINISH)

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

    def root(address: str) -> str:
        return address.replace("localhost", "127.0.0.1").rstrip("/").removesuffix("/v1")

    implied = {"anthropic": os.environ.get("ANTHROPIC_BASE_URL", "")}
    upstreams = [each.url or implied.get(each.provider, "") for each in guard.setup.endpoints]
    if root(url) in map(root, upstreams):
        raise InputError(f"The model's server would be {url} itself. Give the real --base-url.")
