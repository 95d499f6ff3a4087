"""With the SDK's own client, and the server as a real process."""

import json
import os

import anyio
import pytest

from tests.features.importers.files import save
from tests.harness import LEDGER, cut_off, settle

mcp = pytest.importorskip("mcp")


def talk(conversation, command, cwd=None, mode="auto"):
    server = mcp.StdioServerParameters(
        command=command[0], args=list(map(str, command[1:])), env=dict(os.environ), cwd=cwd
    )

    async def connected():
        async with mcp.Client(mcp.stdio_client(server), mode=mode) as client:

            async def call(tool, fails=False, **arguments):
                result = await client.call_tool(tool, arguments)
                assert result.is_error == fails, result.content
                return result.structured_content or result.content[0].text

            await conversation(client, call)

    anyio.run(connected)


def test_a_seat_works_through_the_server_that_setup_registers(ledger, tmp_path):
    log = save(tmp_path / "code/smoke.log", "all green")
    ledger("setup claude", log.parent, actor="阿麦")
    ledger("task add deploy Deploy")
    ledger("fact set db db-1 --why", "it is the new one")
    server = json.loads((log.parent / ".mcp.json").read_text())["mcpServers"]["ledger"]

    async def conversation(client, call):
        tools = {tool.name: tool.input_schema for tool in (await client.list_tools()).tools}
        proven = ledger.json("schema task.prove")["properties"]["data"]["properties"]["proven"]
        assert tools["task_prove"]["properties"]["proven"] == proven
        assert (await call("task_next"))["task"]["status"] == "todo"
        assert (await call("task_next", claim=True))["task"]["owner"] == "阿麦"
        await call("task_prove", task="deploy", proven="绿了", next=None, files=["smoke.log"])
        await call("checkpoint", doing="rolling out")
        await call("remember", text="the database is slow at night", cites={"fact/db": 1})
        assert "slow at night" in await call("recall", query="database")
        brief = await call("brief", budget=4000)
        assert "绿了" in brief and "rolling out" in brief

        change = {"kind": "fact.set", "subject": "fact/db", "data": {"value": "db-2"}}
        refused = await call("submit", fails=True, **change)
        assert refused["code"] == "expect-required" and "it is the new one" in refused["message"]
        version = (await call("show", subject="fact/db"))["version"]
        assert (await call("submit", expect=version, why="moved", **change))["version"] == 2
        assert (await call("why", subject="fact/db"))["changes"][-1]["actor"] == "阿麦"
        assert "value" in (await call("schema", kind="fact.set"))["properties"]

        for field in ("actor", "origin", "machine"):
            refused = await call("submit", fails=True, **change, **{field: "ops"})
            assert f"has no field {field}" in refused["message"]
        await call("task_done", fails=True, task="deploy", files=["-"])
        await call("task_done", task="task/deploy")
        assert (await call("task_next", claim=True))["task"] is None

        listed = {each.name: each.uri for each in (await client.list_resources()).resources}
        for path in ("state/task-plan.json", "state/seats/阿麦/MEMORY.md"):
            (content,) = (await client.read_resource(listed[path])).contents
            assert content.text == (ledger.path / path).read_text()
        with pytest.raises(mcp.MCPError, match="no resource"):
            await client.read_resource("ledger://state/../README.md")

    talk(conversation, [server["command"], *server["args"]], cwd=log.parent)
    assert ledger("record get smoke.log").out == "all green\n"


def test_no_task_is_claimed_twice_while_other_processes_write(ledger):
    adds = (
        {"kind": "task.add", "subject": f"task/t{n}", "data": {"title": "T"}} for n in range(12)
    )
    ledger.submit(*adds)
    won = []

    async def conversation(_client, call):
        async def claim():
            won.append((await call("task_next", claim=True))["subject"])

        await call("brief")
        others = [ledger.start("--json task next --claim", actor=f"s{n}") for n in range(4)]
        async with anyio.create_task_group() as group:
            for _ in range(8):
                group.start_soon(claim)
                await anyio.sleep(0.05)
        won.extend(json.loads(other.communicate()[0])["subject"] for other in others)
        for subject in won[-4:]:
            assert (await call("show", subject=subject))["fields"]["owner"] != "amai"

    talk(conversation, [*LEDGER, "-C", ledger.path, "mcp", "--as", "amai"], mode="legacy")
    assert len(set(won)) == 12


def test_during_an_outage_each_read_says_since_when(world):
    _, one = world.fleet(0)
    one("fact set a 1")

    async def conversation(_client, call):
        for _ in range(2):
            assert (await call("show", subject="fact/a"))["unconfirmed"]["since"]

    with cut_off(one):
        one("sync", exits=4)
        talk(conversation, [*LEDGER, "-C", one.path, "mcp", "--as", "amai"])


def test_on_a_follower_a_checkpoint_is_saved_at_once(world, pinned):
    _, writer, follower = world.fleet(pinned=pinned)

    async def conversation(_client, call):
        assert (await call("checkpoint", doing="far away"))["status"] == "queued"
        settle(writer, follower)
        assert "far away" in await call("brief")

    talk(conversation, [*LEDGER, "-C", follower.path, "mcp", "--as", "amai"])


def test_a_server_needs_a_seat(ledger):
    assert "--as SEAT" in ledger("mcp", actor=None, exits=2).err


def test_each_description_fits_what_claude_code_keeps():
    from ledger.frontends.mcp.tools import TOOLS

    assert max(len(tool.description.encode()) for tool in TOOLS.values()) <= 2000
