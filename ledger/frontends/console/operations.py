"""`serve` and `board`."""

import io
from importlib.util import find_spec
from pathlib import Path

from ledger.kernel.errors import BadInput
from ledger.kernel.model import machine
from ledger.kernel.text import some
from ledger.kernel.values import JsonObject, present
from ledger.service.answers import Answer
from ledger.service.client import Client
from ledger.service.parameters import FRESH, PATH, WEB_ADDRESS, integer, option
from ledger.service.table import operation
from ledger.storage.replica import location

_DEFAULTS: JsonObject = {"host": "127.0.0.1", "port": 8477}


@operation(
    option("--host ADDRESS", f"Where to listen. Default: {_DEFAULTS['host']}."),
    option("--port N", f"0 picks a free one. Default: {_DEFAULTS['port']}.", integer(0, 65535)),
    option("--url URL", "The address that people open, behind a tunnel or proxy.", WEB_ADDRESS),
    option("--link", "Print a new sign-in link for the console that is running, and exit."),
    option("--revoke", "End every sign-in and link, and exit."),
    local=True,
)
def serve(
    client: Client, host: str | None, port: int | None, url: str | None, link: bool, revoke: bool
) -> Answer | None:
    """Run the operator's console, and print the link that signs you in.

    With none of --host, --port and --url, it takes those that it was last given.

    $ ledger serve --as ops
    """
    if not all(map(find_spec, ("starlette", "uvicorn", "itsdangerous", "segno"))):
        raise BadInput("the console needs git-ledger's console extra: pip install '.[console]'")
    from ledger.frontends.console.access import Access

    access = Access(client, None if link or revoke else client.actor)
    client = client.using(actor=access.actor)
    if revoke:
        access.revoke()
        return Answer({"status": "ok"}, "Everyone is signed out. A new link: ledger serve --link")
    if link:
        if "address" not in access.settings:
            raise BadInput("no console has run on this clone. Start one: ledger serve")
        return _invitation(client, access.link())
    from ledger.frontends.console import server

    given = present(host=host, port=port, url=url) or access.settings.get("given", {})
    where: JsonObject = _DEFAULTS | {"url": None} | given

    def ready() -> None:
        access.save(given=given if port != 0 else access.settings.get("given", {}))
        _warn_of_agents(client)
        warning = client.signer.warning_for(client.actor, "no key is named")
        if warning and not client.key_file(client.actor):
            client.notice(warning)
        client.emit(_invitation(client, access.link()))

    server.serve(client, access, where["host"], where["port"], where["url"], ready)
    return None


def _invitation(client: Client, link: str) -> Answer:
    def in_words() -> str:
        import segno

        code = io.StringIO()
        segno.make(link, error="l").terminal(code, compact=True, border=2)
        return f"{code.getvalue()}Open this within an hour to sign in as {client.actor}:\n{link}"

    return Answer({"url": link}, in_words, flush=True)


def _warn_of_agents(client: Client) -> None:
    here = machine.on_machine(client.machine)
    placed = client.read(lambda state: {each.name for each in state.tagged(here)}, quietly=True)
    if seats := sorted(placed | location.wired_actors() - {client.actor}):
        client.notice(
            f"seats work on this machine ({some(seats)}). Any that runs under this account can "
            f"sign in as {client.actor}: run the console under an account that has no agents."
        )


@operation(
    option("--out -o DIR", "The folder for index.html.", PATH, required=True),
    FRESH,
    local=True,
)
def board(client: Client, out: str) -> Answer:
    """Write the console as one read-only page, which works offline from a file.

    $ ledger board --out ~/board
    """
    from ledger.frontends.console import board as building

    path = building.destination(client, Path(out).expanduser().resolve())
    found = client.read(lambda state: building.snapshot(client, state))
    building.write(path, found)
    return Answer(
        {"status": "ok", "path": str(path), "seq": found["about"]["seq"]}
        | {"left_out": found["left_out"]},
        "\n".join([f"Open {path.as_uri()}", *found["left_out"]]),
    )
