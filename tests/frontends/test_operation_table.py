"""Every front end is made from the one table, and so none can drift from the others."""

import json
import re
import shutil
import sys
import time

import grimp
import pytest
from jsonschema import Draft202012Validator

from ledger import BadInput, Ledger, LedgerError
from ledger.frontends.mcp import tools
from ledger.kernel import features
from ledger.service import table
from ledger.service.client import Client
from tests import reference
from tests.harness import PROJECT, Clone, cli, process
from tests.promises.test_promises import FROZEN, thaw

OPERATIONS = table.everything()
OFFERED = tools.offered(writes=False) | tools.offered(writes=True)

# One call of each operation that MCP offers, in an order in which each write is accepted.
# `later` stands for the subject that the last write made.
CALLS = [
    ("ops", "seat_place", {"name": "cy", "machine": "mac-1", "expect": 0}),
    ("ops", "seat_retire", {"name": "cy", "expect": 1, "why": "done"}),
    ("ops", "fact_set", {"name": "port", "value_json": "443", "expect": "seen"}),
    ("ops", "fact_get", {"name": "port"}),
    ("ops", "fact_allow", {"name": "port", "path": ["/a"], "seat": "di", "why": "needed"}),
    ("di", "fact_dispute", {"name": "port", "value": "80", "why": "443 is closed"}),
    ("ops", "fact_confirm", {"name": "port", "evidence": ["proof.txt"]}),
    ("ops", "fact_list", {}),
    ("ops", "redact", {"seq": 1, "why": "private"}),
    ("ops", "hold_set", {"name": "h", "seat": ["di"], "why": "wait"}),
    ("ops", "hold_list", {}),
    ("ops", "hold_lift", {"name": "h"}),
    ("ops", "goal_set", {"name": "g", "title": "G", "criterion": ["a", "b"], "expect": 0}),
    (
        "ops",
        "task_add",
        {"name": "t", "title": "T", "goal": "g", "cite": ["fact/port@1"], "priority": -1},
    ),
    ("ops", "task_update", {"name": "t", "notes": "n", "expect": 1, "why": "x"}),
    ("ops", "task_add", {"name": "part", "title": "Part", "parent": "t"}),
    ("ops", "task_list", {"parent": "t"}),
    ("ops", "task_drop", {"name": "part", "why": "no need"}),
    ("ops", "fact_unset", {"name": "port", "expect": 1, "why": "closed"}),
    ("ops", "task_replan", {"name": ["t"], "why": "the same steps"}),
    ("di", "task_next", {"claim": True, "goal": "g"}),
    ("di", "task_release", {"name": "t"}),
    ("ops", "task_assign", {"name": "t", "seat": "di"}),
    ("di", "task_claim", {"name": "t"}),
    ("di", "task_block", {"name": "t", "why": "stuck"}),
    ("di", "task_reopen", {"name": "t", "why": "free"}),
    ("di", "task_claim", {"name": "t", "ttl": "2h"}),
    ("di", "task_prove", {"name": "t", "text": "绿了", "evidence": ["proof.txt"]}),
    ("di", "task_done", {"name": "t", "review": True}),
    ("ops", "task_review", {"name": "t", "verdict": "REJECT"}),
    ("ops", "task_drop", {"name": "t", "why": "not needed"}),
    ("ops", "goal_close", {"name": "g", "expect": 1, "why": "over"}),
    ("ops", "record_add", {"file": "policy.json", "meta": '{"a": 1}'}),
    (
        "di",
        "approval_ask",
        {"name": "a", "text": "May I?", "command": ["rm", "-r"], "expires": "1h"},
    ),
    ("ops", "approval_grant", {"name": "a"}),
    ("ops", "approval_deny", {"name": "a"}),
    ("ops", "message_send", {"seat": "di", "text": "Look", "key": "m1"}),
    ("di", "message_ack", {"name": ["later"]}),
    ("di", "message_fulfil", {"name": "later", "reply": "Seen"}),
    ("ops", "message_send", {"seat": "di", "text": "Do", "due": "1h", "key": "m2"}),
    ("di", "message_decline", {"name": "later", "why": "no"}),
    ("ops", "wake_set", {"seat": "amai", "after": "1h", "key": "w"}),
    ("ops", "wake_cancel", {"name": "later"}),
    ("di", "claim_take", {"path": ["x", "y/*.py"], "project": "p"}),
    ("di", "claim_renew", {"project": "p", "ttl": "1h"}),
    ("ops", "claim_check", {"path": ["z"], "project": "p"}),
    ("di", "claim_release", {"path": ["x"], "project": "p"}),
    ("ops", "decide", {"name": "d", "chose": "a", "rejected": ["b: slow"]}),
    ("ops", "feedback", {"subject": "task/t", "text": "late", "severity": 5}),
    ("di", "checkpoint", {"doing": "this", "env": ["A=1"], "correction": ["not that"]}),
    ("di", "note", {"text": "noted", "key": "n"}),
    ("di", "remember", {"text": "one", "name": "m1", "type": "Lesson", "pin": True}),
    ("di", "remember", {"text": "two", "name": "m2"}),
    ("ops", "memory_rate", {"subject": "di.m1", "score": 4}),
    ("di", "memory_compact", {"name": "c", "text": "both", "replace": ["m1", "m2"]}),
    ("di", "memory_compact", {"name": "c", "apply": True}),
    ("di", "forget", {"name": "c"}),
    ("di", "belief_add", {"name": "b", "text": "so", "because": ["fact/db.host"]}),
    ("ed", "belief_graft", {"name": "b"}),
    ("di", "belief_retract", {"name": "b", "why": "not so"}),
    ("di", "proposal_open", {"name": "p", "text": "cures", "command": ["true"]}),
    ("di", "proposal_confirm", {"name": "p"}),
    ("ed", "proposal_refute", {"name": "p", "why": "too early"}),
    ("di", "proposal_drop", {"name": "p", "why": "moot"}),
    ("ops", "effect_resolve", {"name": "nothing", "outcome": "not-run", "why": "x"}),
    ("ops", "revert", {"seq": 3, "why": "try"}),
    (
        "ops",
        "policy_apply",
        {"file": "policy.json", "expect": "any", "why": "open", "dry_run": True},
    ),
    ("ops", "show", {"subject": "task/t", "at": "now"}),
    ("ops", "why", {"subject": "task/t", "field": "status"}),
    ("ops", "explain", {"subject": "fact/port"}),
    ("ops", "impact", {"subject": "fact/db.host"}),
    ("ops", "diff", {"a": 5, "b": 9}),
    ("ops", "log", {"kind": ["task"], "limit": 3}),
    ("ops", "query", {"sql": "SELECT kind FROM entries"}),
    ("ops", "digest", {"since": "2020-01-01", "until": "2099-01-01"}),
    ("ops", "schema", {"kind": "task.add"}),
    ("ops", "receipt", {"id": "none"}),
    ("ops", "record_get", {"name": "proof.txt"}),
    ("di", "recall", {"query": ["noted"]}),
    ("ops", "memory_audit", {"seat": "di", "other": "amai"}),
    ("ops", "belief_show", {"name": "b"}),
    ("ops", "proposal_show", {"name": "p"}),
]
NOT_COMPARED = {"belief_similar"}  # It needs a model, and has a test of its own.
CALLS += [
    ("di", name, {}) for name in OFFERED if name not in {call[1] for call in CALLS} | NOT_COMPARED
]


def as_typed(name, arguments):
    """The command line for a call, from the operation's documented names alone."""
    words, last = name.split("_"), []
    for each in OPERATIONS[name].parameters:
        given = next((arguments[n] for n in each.names if n in arguments), None)
        for value in given if isinstance(given, list) else [] if given is None else [given]:
            if each.names == ("command",):
                last += [value] if last else ["--", value]
            elif each.positional:
                words.append(str(value))
            else:
                flag = "--" + each.names[0].replace("_", "-")
                words += [flag] if value is True else [flag, str(value)]
    return [*words, *last]


def by_command_line(path, actor, name, arguments):
    return Clone(path).json("", *as_typed(name, arguments), actor=actor, exits=None)


def by_python(path, actor, name, arguments):
    with Ledger(path, actor=actor) as ledger:
        return answered(lambda: ledger.call(name, **arguments))


def by_mcp(path, actor, name, arguments):
    client, tool = Client(path, actor), "write" if OPERATIONS[name].writes else "read"
    try:
        given = {"operation": name, "arguments": arguments}
        answer = answered(lambda: tools.call(client, tool, given))
    finally:
        client.close()
    return answer["rows"] if list(answer) == ["rows"] else answer


def answered(call):
    try:
        return call()
    except LedgerError as error:
        return {"status": "error", "code": error.code, "message": error.message}


def without_chance(value):
    """Ids, and so hashes and commits, are random."""
    return re.sub(r"[0-9a-f]{32,}", "…", json.dumps(value))


def test_each_operation_that_mcp_offers_does_the_same_through_all_three(world, monkeypatch, alerts):
    original, runs = thaw(world, FROZEN / "revision-1.bundle"), []
    original("takeover --why thawed")
    original("upgrade --force")
    (world.folder / "proof.txt").write_text("green")
    (world.folder / "policy.json").write_text("{}")
    then = time.time() + 1
    monkeypatch.setattr(time, "time", lambda: then)
    shutil.copytree(original.path, "start", symlinks=True)
    for front_end in (by_command_line, by_python, by_mcp):
        shutil.rmtree(original.path)
        shutil.copytree("start", original.path, symlinks=True)
        heard, answers, later = alerts(original), [], ""
        already = len(heard())
        for actor, name, given in CALLS:
            arguments = json.loads(json.dumps(given).replace('"later"', json.dumps(later)))
            answers.append((name, front_end(original.path, actor, name, arguments)))
            later = answers[-1][1].get("subject", later) if OPERATIONS[name].writes else later
        intents = [{**entry["intent"], "id": None} for entry in original.entries()]
        runs.append([*map(without_chance, answers), without_chance(intents), heard()[already:]])
    assert runs[0] == runs[1] == runs[2]
    assert "di asks for the approval a: May I?" in runs[0][-1]
    refused = {name for name, a in answers if OPERATIONS[name].writes and a["status"] != "accepted"}
    assert refused == {"proposal_confirm", "proposal_refute", "effect_resolve"}


def test_the_commands_are_the_operations():
    commands = {"_".join(path[1:]) for path, _ in reference.commands()}
    assert commands - OPERATIONS.keys() == {"completion", "mcp", "guard_agent", "guard_brief"}
    assert OPERATIONS.keys() <= commands


@pytest.mark.parametrize("name", OPERATIONS)
def test_an_operation_is_reached_by_its_name_and_says_what_it_takes(name, shared_handle):
    operation = OPERATIONS[name]
    Draft202012Validator.check_schema(operation.input)
    assert operation.summary[:20] in cli("", *name.split("_"), "--help").out
    with pytest.raises(BadInput, match=f"{name} has no field nonsense"):
        shared_handle.call(name, nonsense=1)


@pytest.fixture(scope="module")
def shared_handle(tmp_path_factory):
    with Ledger.init(tmp_path_factory.mktemp("table") / "ledger", actor="ops") as ledger:
        yield ledger


def test_mcp_is_short_and_offers_nothing_that_acts_on_this_machine(ledger):
    assert len(tools.TOOLS) <= 19
    runs_or_changes = "run proposal_resume wake_run wake_via alert_set setup use init submit export"
    assert not OFFERED.keys() & set(runs_or_changes.split())
    for name, arguments in [
        ("task_done", {"name": "t", "check": "touch ran"}),
        ("digest", {"weekly": False}),
        ("log", {"follow": True}),
    ]:
        assert "needs the command line" in by_mcp(ledger.path, "a", name, arguments)["message"]
    assert "not a file" in by_mcp(ledger.path, "a", "record_add", {"file": "-"})["message"]


@pytest.mark.parametrize(
    ("name", "arguments", "said"),
    [
        ("task_ad", {}, "did you mean task_add"),
        ("task_add", {"name": "a"}, "'title' is a required property"),
        ("task_add", {"name": "a", "title": "A", "priority": "high"}, "--priority takes"),
        ("task_add", {"name": "a", "title": "A", "cites": ["fact/x"]}, "did you mean cite"),
        ("task_add", {"name": "a", "title": "A", "cite": [3]}, "task_add.cite.0"),
        ("task_add", {"name": object(), "title": "A"}, "task_add.name"),
        ("forget", {"name": "a", "text": "b"}, "name twice"),
        ("task_claim", {"name": "a", "ttl": "soon"}, "--ttl"),
        ("fact_set", {"name": "a", "value": {1, 2}}, "not JSON"),
        ("fact_set", {"name": "a", "value": "\ud800"}, "not valid Unicode"),
    ],
)
def test_a_programs_bad_arguments_are_named(shared_handle, name, arguments, said):
    with pytest.raises(BadInput, match=said):
        shared_handle.call(name, **arguments)
    assert shared_handle.status()["seq"] == 1


def test_finding_an_operation_imports_one_feature():
    script = "import sys, ledger.service.table as t; t.named('task_add'); print(*sys.modules)"
    imported = process([sys.executable, "-c", script]).out
    assert set(re.findall(r"ledger\.features\.(\w+)", imported)) == {"plan"}


def test_a_feature_uses_exactly_the_features_that_it_declares():
    graph = grimp.build_graph("ledger", cache_dir=None)
    folders = {path.name for path in PROJECT.glob("ledger/features/[a-z]*")}
    for name in folders:
        own = f"ledger.features.{name}"
        modules = {own, *graph.find_descendants(own)}
        imported = {m for each in modules for m in graph.find_modules_directly_imported_by(each)}
        used = {m.split(".")[2] for m in imported if m.startswith("ledger.features.")} - {name}
        assert used == set(features.manifests()[f"features.{name}"].get("uses", ())), name
