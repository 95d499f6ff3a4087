"""The calls that the real hosts made in `make test-hosts`, sent to the hook again."""

import json

import pytest

from ledger.frontends.hosts import host as hosts
from tests.gate.scenes import at_work, move
from tests.harness import cli, process
from tests.hosts.recording import FOLDER


class Replay:
    def __init__(self, name, root):
        lines = (FOLDER / f"{name}.jsonl").read_text().replace("@ROOT@", str(root)).splitlines()
        self.name, self.host, self.events = name, hosts.named(name), list(map(json.loads, lines))

    def at(self, moment):
        found = (e for e in self.events if self.host.events[e["hook_event_name"]] == moment)
        return [event for event in found if not event.get("agent_id")]

    def send(self, event):
        """Whether it was denied, and all that the hook said."""
        word = "brief" if self.host.events[event["hook_event_name"]] == hosts.START else "agent"
        ran = cli(f"guard {word} --host {self.name}", stdin=json.dumps(event), exits=None)
        assert ran.status in (0, 2) and "did not check" not in ran.said, ran.said
        return ran.status == 2 or '"block"' in ran.out or '"deny"' in ran.out, ran.said

    def tool(self, text):
        return next(e for e in self.at(hosts.BEFORE_TOOL) if text in json.dumps(e["tool_input"]))


@pytest.fixture(params=hosts.NAMES)
def replay(request, ledger, tmp_path, monkeypatch):
    process(["git", "init", "-q", tmp_path / "app"])
    monkeypatch.chdir(tmp_path / "app")
    at_work(ledger)("setup", request.param, actor="bo")
    made = Replay(request.param, tmp_path)
    assert "# You are bo" in made.send(made.at(hosts.START)[0])[1]
    return made


def test_each_tool_but_the_ledgers_own_is_stopped_and_so_is_the_answer_once(ledger, replay):
    ledger("claim take src", actor="amai")
    assert "amai holds src" in replay.send(replay.tool("claimed.py"))[1]
    move(ledger)
    stop = replay.at(hosts.STOP)[0]
    denied, said = replay.send(stop)
    assert denied and "db-2" in said
    assert replay.send(stop | {"stop_hook_active": True}) == (False, "")
    verdicts = []
    for event in replay.at(hosts.BEFORE_TOOL):
        is_ours = "ledger_" in event["tool_name"] or "wait" in event["tool_name"]
        is_ours |= str(event["tool_input"].get("command")).startswith("ledger")
        verdicts.append(replay.send(event)[0])
        assert verdicts[-1] != is_ours, event
    assert verdicts.count(True) >= 4 and verdicts.count(False) >= 2
    unknown = replay.tool("claimed.py") | {"tool_name": "next_years_tool", "tool_input": {}}
    assert replay.send(unknown)[0]


def test_a_fault_reaches_the_model_and_the_person(replay):
    event = replay.tool("claimed.py") | {"tool_name": "write_file", "tool_input": {"path": "a\0"}}
    told = cli(f"guard agent --host {replay.name}", stdin=json.dumps(event)).json
    assert "no file can be called" in (told.get("systemMessage") or told["warning"])
    if after := replay.at(hosts.AFTER_TOOL):
        told = cli(f"guard agent --host {replay.name}", stdin=json.dumps(after[0])).json
    for_model = told.get("context") or told["hookSpecificOutput"]["additionalContext"]
    assert "no file can be called" in for_model
