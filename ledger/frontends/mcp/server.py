"""Serving one seat over standard input and output."""

import os
from collections.abc import Callable
from contextlib import closing
from contextvars import ContextVar
from importlib.metadata import version
from typing import TypeVar
from urllib.parse import quote, unquote

import anyio
from anyio.to_thread import run_sync
from mcp import MCPError, types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from ledger.frontends.mcp import tools
from ledger.gate import rows
from ledger.gate.answers import carried
from ledger.kernel import layout
from ledger.kernel.entry import REJECTED
from ledger.kernel.errors import LedgerError, NotFound
from ledger.kernel.text import shown
from ledger.kernel.values import JsonObject, encode
from ledger.service import table
from ledger.service.answers import of_error
from ledger.service.client import Call, Client
from ledger.storage.git.commit_tree import CommitTree
from ledger.storage.replica.agent import Agent
from ledger.storage.replica.reporter import Reporter
from ledger.sync import reading

T = TypeVar("T")
_INSTRUCTIONS = (
    "You are the seat {seat} in a ledger that several agents share. Call brief first. Where your "
    "memory and the ledger disagree, trust the ledger. If you see that a fact is wrong, call "
    "fact_dispute. Read a fact with fact_get before "
    "you act on it. When a result carries news, call news. A rejected call says what the value is "
    "now, who set it and why, and what to do next. After the status queued, repeat the same call "
    "to get its answer. What you write is kept for good, so never include a secret."
)
_NEWS_NOTE = f"Call the news tool, and then check your plan. {rows.CAUTION}"
_SCHEME = "ledger://"
_NEWS_CHARACTERS = 4000
_notices: ContextVar[list[str]] = ContextVar("notices")


class _ToTheModel(Reporter):
    """Nobody reads a server's standard error, so a notice goes out with the call that caused it."""

    def notice(self, text: str) -> None:
        _notices.get([]).append(text)


def serve(path: str, seat: str) -> None:
    with closing(Client(path, seat, _ToTheModel())) as client:
        os.environ.pop("LEDGER_SEAT", None)  # `seat` has taken it into account.
        client.agent = Agent(client.actor, path, os.getcwd())
        anyio.run(_run, _server(client, seat))


async def _run(server: Server) -> None:
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


def _server(client: Client, seat: str) -> Server:
    async def list_tools(_context: object, _params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_described(*each) for each in tools.TOOLS.items()])

    async def call_tool(_: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        return await run_sync(_call, client, params.name, params.arguments or {})

    async def list_resources(_context: object, _params: object) -> types.ListResourcesResult:
        found = await _asking(lambda: _resources(client))
        return types.ListResourcesResult(
            resources=[
                types.Resource(uri=address, name=path, mime_type=_media_type(path))
                for address, path in found.items()
            ]
        )

    async def read_resource(
        _: object, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        await run_sync(reading.refresh, client.replica)
        text = await _asking(lambda: _resource_text(client, params.uri))
        media_type = _media_type(params.uri)
        content = types.TextResourceContents(uri=params.uri, mime_type=media_type, text=text)
        return types.ReadResourceResult(contents=[content])

    return Server(
        "git-ledger",
        version=version("git-ledger"),
        instructions=_INSTRUCTIONS.format(seat=seat),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_resources=list_resources,
        on_read_resource=read_resource,
    )


def _described(name: str, tool: tools.Tool) -> types.Tool:
    hints = types.ToolAnnotations(
        read_only_hint=not tool.writes, destructive_hint=False, open_world_hint=False
    )
    return types.Tool(
        name=name, description=tool.description, input_schema=tool.schema, annotations=hints
    )


def _call(client: Client, name: str, given: JsonObject) -> types.CallToolResult:
    """In a thread, since it may wait for the lock or the hub."""
    notices: list[str] = []
    _notices.set(notices)
    client = client.using()
    client.call = Call(name)
    try:
        reading.refresh(client.replica)
        answer = tools.call(client, name, given)
    except LedgerError as error:
        answer = of_error(error)
    except OSError as error:
        answer = {"status": "error", "code": "system", "message": f"{error}. Ask again."}
    unread = [] if name in ("news", "brief") else _unread(client)
    if isinstance(answer, str):
        told = (
            [f"Unread news. Call the news tool.\n{rows.in_words(unread, _NEWS_CHARACTERS)}"]
            if unread
            else []
        )
        text = "\n".join([*(f"Notice: {notice}" for notice in notices), answer, *told])
        return types.CallToolResult(content=[types.TextContent(text=text)])
    answer = answer | ({"news": carried(unread), "news_note": _NEWS_NOTE} if unread else {})
    answer = answer | ({"notices": notices} if notices else {})
    return types.CallToolResult(
        content=[types.TextContent(text=encode(answer))],
        structured_content=answer,
        is_error=answer.get("status") in (REJECTED, "error"),
    )


def _unread(client: Client) -> list[JsonObject]:
    """Every result carries it, and that does not count as reading it."""
    try:
        return list(table.call(client, "news", {"peek": True}))
    except (LedgerError, OSError):
        return []


async def _asking(question: Callable[[], T]) -> T:
    try:
        return await run_sync(question)
    except LedgerError as error:
        code = types.INVALID_PARAMS if error.code == "not-found" else types.INTERNAL_ERROR
        raise MCPError(code, error.message) from None


def _resources(client: Client) -> dict[str, str]:
    """The path of each view, by its address. Of the seats' own files, only this seat's."""
    paths = client.read(
        lambda s: CommitTree.at(client.replica.objects, s.commit).files(layout.STATE)
    )
    own = f"{layout.STATE}/seats/{client.actor}/"
    return {_SCHEME + quote(p): p for p in sorted(paths) if p.count("/") == 1 or p.startswith(own)}


def _resource_text(client: Client, address: str) -> str:
    """Read from git, and never from the work tree."""
    path = _resources(client).get(_SCHEME + quote(unquote(address.removeprefix(_SCHEME))))
    content = path and client.read(
        lambda s: CommitTree.at(client.replica.objects, s.commit).read(path)
    )
    if not content:
        raise NotFound(f"there is no resource {shown(address, 200)}")
    return content.decode()


def _media_type(path: str) -> str:
    return "application/json" if path.endswith(".json") else "text/markdown"
