"""Running the console: its socket, its addresses, and keeping its copy of the log fresh."""

import ipaddress
import socket
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress

import uvicorn

from ledger.frontends.console.access import Access
from ledger.frontends.console.web import Console
from ledger.kernel.errors import BadInput, LedgerError
from ledger.service.client import Client
from ledger.sync import reading, remote_state

_LOOK_SECONDS = 2
_WATCHED_SECONDS = 10
_UNWATCHED_FETCH_SECONDS = 120


def serve(
    client: Client, access: Access, host: str, port: int, url: str | None, ready: Callable[[], None]
) -> None:
    """Until interrupted. Connections already queue when `ready` is called."""
    with closing(_listening(host, port)) as listener:
        bound, port = listener.getsockname()[:2]
        address = ipaddress.ip_address(bound)
        if address.is_unspecified and not url:
            raise BadInput(f"{host} is every address. Name the one that people open: --url URL")
        own = ["localhost", "127.0.0.1", "[::1]"]
        if not address.is_unspecified:
            own.insert(0, f"[{host}]" if ":" in host else host.lower())
        origins = [*filter(None, [url]), *(f"http://{n}:{port}".removesuffix(":80") for n in own)]
        if not address.is_loopback:
            client.notice("this port is plain HTTP. Keep it to a private network that encrypts.")
        console, stopped = Console(client, access, origins), threading.Event()
        access.save(address=origins[0], actor=access.actor)
        ready()
        threading.Thread(target=_keep_fresh, args=(client, console, stopped), daemon=True).start()
        config = uvicorn.Config(
            console.app,
            lifespan="off",
            ws="none",
            log_level="warning",
            server_header=False,
            proxy_headers=False,
            timeout_graceful_shutdown=3,
        )
        try:
            uvicorn.Server(config).run([listener])
        finally:
            stopped.set()


def _listening(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except (OSError, UnicodeError, TypeError) as error:
        raise BadInput(
            f"cannot listen on {host}, port {port}: {error}. If the console is running already, "
            "`ledger serve --link` signs you in. Otherwise choose another --port or --host."
        ) from None


def _keep_fresh(client: Client, console: Console, stopped: threading.Event) -> None:
    """Fetch as reads do while a page is open, and seldom otherwise. A fetch also sends alerts."""
    while not stopped.wait(_LOOK_SECONDS):
        is_watched = time.monotonic() - console.watched_at < _WATCHED_SECONDS
        with suppress(LedgerError, OSError):
            if is_watched or remote_state.age_of_copy(client.replica) > _UNWATCHED_FETCH_SECONDS:
                reading.refresh(client.replica)
