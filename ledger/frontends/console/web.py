"""The console's routes, and the checks that every request passes first."""

import json
import mimetypes
import threading
import time
from collections.abc import Callable, Collection
from contextlib import closing, suppress
from typing import TypeVar
from urllib.parse import quote

from anyio.to_thread import run_sync
from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ledger.frontends.console import document, pages
from ledger.frontends.console.access import COOKIE_SECONDS, Access
from ledger.kernel import limits
from ledger.kernel.errors import BadInput, LedgerError, NotFound
from ledger.kernel.text import Words, some
from ledger.kernel.values import Json, JsonObject, encode
from ledger.service import panels, queries, sentences, table
from ledger.service.answers import of_error
from ledger.service.client import Client
from ledger.service.panels import Card, Cell
from ledger.storage.git.refs import MAIN
from ledger.storage.index.index import Index
from ledger.storage.replica.reporter import Reporter
from ledger.sync import freshness, pending_replies, remote_state

T = TypeVar("T")
_TICK_SECONDS = 20
"""What expires or falls due is seen within this long, although nothing was written."""
_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp")


class _Notices(Reporter):
    def __init__(self) -> None:
        self.said: list[str] = []

    def notice(self, text: str) -> None:
        self.said.append(text)


class Console:
    """Each request has a client of its own, so that a slow one holds up no other."""

    def __init__(self, client: Client, access: Access, origins: Collection[str]) -> None:
        self._replica, self._actor = client.replica, client.actor
        self._access, self._html = access, document.html()
        self._one_write = threading.Lock()
        self.watched_at = 0.0
        """When a page last asked whether anything has changed."""
        routes = [
            Route("/", lambda _: HTMLResponse(self._html)),
            Route("/sign-in", self._sign_in),
            Route("/api/pulse", self._pulse),
            Route("/api/page", self._page),
            Route("/api/call", self._call, methods=["POST"]),
            Route("/record/{sha256}", self._record),
        ]
        self.app = Starlette(
            routes=routes,
            middleware=[Middleware(_Gate, access, origins, self._html), Middleware(GZipMiddleware)],
            exception_handlers={LedgerError: _failed},
        )

    def _read(self, question: Callable[[Client, Index], T]) -> T:
        with closing(Client(self._replica.root, self._actor, _Notices())) as client:
            return client.read(lambda state: question(client, state), quietly=True)

    def _sign_in(self, request: Request) -> Response:
        if not self._access.admits("link", request.query_params.get("token")):
            return HTMLResponse(self._html, 401)
        address = self._access.settings["address"]
        response = RedirectResponse("/", 303)
        response.set_cookie(
            self._access.cookie,
            self._access.token("cookie"),
            COOKIE_SECONDS,
            httponly=True,
            samesite="lax",
            secure=address == f"https://{request.headers['host'].lower()}",
        )
        return response

    async def _pulse(self, _request: Request) -> Response:
        """A word that changes whenever a page might. It opens neither the index nor git."""
        self.watched_at = time.monotonic()
        marks: list[object] = [self._replica.refs.read(MAIN), time.time() // _TICK_SECONDS]
        marks.append(bool(freshness.unconfirmed(self._replica.git_dir)))
        rejected = pending_replies.rejections_folder(self._replica, self._actor)
        for name in ("outbox", remote_state.BACKUP_FAILURE, rejected):
            with suppress(OSError):
                marks.append((self._replica.local / name).stat().st_mtime_ns)
        return _json({"pulse": str(marks)})

    def _page(self, request: Request) -> Response:
        def answer(client: Client, state: Index) -> JsonObject:
            name = request.query_params.get("name", "needs")
            page = pages.asked(client, state, request.query_params)
            found = {"about": pages.about(page, name)}
            try:
                return found | {"panels": pages.panels_of(page, name)}
            except (NotFound, BadInput) as error:
                return found | _in_words(error)

        found = self._read(answer)
        return _json(found, 200 if "panels" in found else 404)

    async def _call(self, request: Request) -> Response:
        body = b""
        async for piece in request.stream():
            if len(body := body + piece) > 2 * limits.INTENT_BYTES:
                most = limits.INTENT_BYTES // 1024
                raise BadInput(Words("that is over {most} KiB. Shorten the text.", most=most))
        try:
            asked = json.loads(body)
            name, arguments = str(asked["operation"]), {**asked["arguments"]}
        except (ValueError, KeyError, TypeError, RecursionError):
            raise BadInput("send JSON with an operation and its arguments") from None
        return _json(await run_sync(self._run, name, arguments, bool(asked.get("edited"))))

    def _run(self, name: str, arguments: JsonObject, is_edited: bool) -> JsonObject:
        """`is_edited`: it was sent before in other words, and no answer came."""
        if name not in pages.offered():
            raise BadInput("the console does not offer that. Use the command line.")
        operation, notices = table.named(name), _Notices()
        for each in operation.parameters:
            is_local = each.local or each.type.schema.get("format") in ("path", "command")
            if is_local and not arguments.keys().isdisjoint(each.names):
                raise BadInput(f"{each.names[0]} needs the command line")
        if "key" not in operation.input["properties"]:
            arguments.pop("key", None)
        with self._one_write, closing(Client(self._replica.root, self._actor, notices)) as client:
            if is_edited and (earlier := _arrived(client, str(arguments.get("key")))):
                return {"earlier": pages.as_json(earlier)}
            answer = table.call(client, operation, arguments)
            found = {"answer": answer, "notices": pages.as_json(notices.said + _repeats(answer))}
            if name == "receipt":  # Reading a rejection dismisses it, and is no failure.
                return found | {"answer": {"status": "ok"}}
            return found | client.read(lambda state: _refusal(state, answer), quietly=True)

    def _record(self, request: Request) -> Response:
        """As plain text, a picture or a download, and never as a page."""

        def find(client: Client, state: Index) -> tuple[str, bytes]:
            found = queries.find_record(state, request.path_params["sha256"])
            return found.fields["name"], client.replica.record(found.name) or b""

        name, content = self._read(find)
        media_type, disposition = mimetypes.guess_type(name)[0], "inline"
        if media_type not in _IMAGES:
            media_type = "text/plain"
            if b"\0" in content or name.lower().endswith(".pdf"):
                media_type, disposition = "application/octet-stream", "attachment"
        headers = {
            "Content-Security-Policy": "sandbox allow-downloads; default-src 'none'",
            "Content-Disposition": f"{disposition}; filename*=UTF-8''{quote(name, safe='')}",
        }
        return Response(content, headers=headers, media_type=media_type)


class _Gate:
    """Refuses another Host, another origin and anyone not signed in, and sets strict headers."""

    def __init__(self, app: ASGIApp, access: Access, origins: Collection[str], html: str) -> None:
        self._app, self._access, self._origins, self._html = app, access, origins, html
        self._hosts = {origin.partition("://")[2] for origin in origins}
        self._headers = {
            "Content-Security-Policy": f"{document.policy(is_live=True)}; frame-ancestors 'none'",
            "X-Content-Type-Options": "nosniff",
            "Referrer-Policy": "same-origin",
            "Cross-Origin-Resource-Policy": "same-origin",
            "Cache-Control": "no-store",
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in self._headers.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        await (self._refusal(Request(scope)) or self._app)(scope, receive, with_headers)

    def _refusal(self, request: Request) -> Response | None:
        origin, is_reading = request.headers.get("origin"), request.method in ("GET", "HEAD")
        if request.headers.get("host", "").lower() not in self._hosts:
            return PlainTextResponse("Not this console's address. See: ledger serve --url\n", 403)
        if origin not in self._origins and not (origin is None and is_reading):
            return PlainTextResponse("Only the console's own page may ask that.\n", 403)
        cookie = request.cookies.get(self._access.cookie)
        if request.scope["path"] != "/sign-in" and not self._access.admits("cookie", cookie):
            # The document holds no data. It says how to sign in, and keeps the address for then.
            return HTMLResponse(self._html if request.scope["path"] == "/" else "", 401)
        return None


def _arrived(client: Client, key: str) -> Card | None:
    """The write that was sent under this key, if it is queued or accepted."""
    queued = [each for each in client.pending() if (each.actor, each.key) == (client.actor, key)]

    def look(state: Index) -> Card | None:
        entry = state.entry_by_key(client.actor, key)
        intent = entry.intent if entry else next(iter(queued), None)
        return intent and Card(Cell(sentences.of_intent(state, intent)), [], panels.written(intent))

    return client.read(look, quietly=True)


def _repeats(answer: Json) -> list[str]:
    """After a redaction: the other entries that hold the same text."""
    seqs = (
        some([f"#{seq}" for seq in answer.get("also_in", ())]) if isinstance(answer, dict) else ""
    )
    return [Words("Some of the same words are also in {seqs}.", seqs=seqs)] if seqs else []


def _refusal(state: Index, answer: Json) -> JsonObject:
    is_rejected = isinstance(answer, dict) and answer.get("status") == "rejected"
    entry = state.entry(answer["seq"] or 0) if is_rejected else None
    return {"said": pages.as_json(sentences.of_refusal(state, entry))} if entry else {}


def _in_words(error: LedgerError) -> JsonObject:
    return of_error(error) | {"said": pages.as_json(sentences.of_error(error))}


def _failed(_request: Request, error: Exception) -> Response:
    assert isinstance(error, LedgerError)
    status = 404 if isinstance(error, NotFound) else 400 if isinstance(error, BadInput) else 503
    return _json(_in_words(error), status)


def _json(value: Json, status: int = 200) -> Response:
    return Response(encode(value).encode(errors="replace"), status, media_type="application/json")
