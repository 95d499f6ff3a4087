from contextlib import closing

import pytest

from ledger import Ledger
from ledger.features.plan import model as task
from ledger.kernel.errors import NotFound
from ledger.kernel.values import encode
from ledger.service import past
from ledger.storage.index.index import Index
from tests.features.audit.scenes import busy, folded, intent, launch, parsed


def test_show_at_equals_a_fresh_replay_for_every_seq(ledger):
    entries = busy(ledger, 150).entries()
    everything = folded(entries)
    assert len(everything) > 12
    with Ledger(ledger.path) as api:
        for seq in range(len(entries) + 1):
            expected = folded(entries[:seq])
            for subject in everything:
                if subject in expected:
                    assert encode(api.show(subject, at=seq)) == encode(expected[subject])
                else:
                    with pytest.raises(NotFound, match="did not exist yet"):
                        api.show(subject, at=seq)


def test_the_whole_state_at_any_seq_equals_an_index_built_to_there(ledger):
    def whole(state):
        tags = {tag: (state.count(tag), list(state.tagged(tag))) for tag in state.tags("")}
        return state.head, list(state.subjects()), tags, [*task.listing(state, task.STATUSES)]

    entries = busy(ledger, 100).entries()
    with Ledger(ledger.path) as api, closing(Index.scratch()) as replay:
        for entry in map(parsed, entries):
            replay.append(entry)
            assert past.read(api._client, entry.seq, whole) == whole(replay)
        assert api._client.read(whole) == whole(replay)


def test_diff_equals_the_difference_of_two_replays(ledger):
    entries = busy(ledger, 100).entries()
    for one, other in ((1, 101), (30, 70), (70, 30), (50, 50)):
        old, new = folded(entries[:one]), folded(entries[:other])
        expected = {}
        for name in old | new:
            was, now = (state.get(name, {}).get("fields", {}) for state in (old, new))
            if moved := [f for f in was | now if repr(was.get(f, ...)) != repr(now.get(f, ...))]:
                expected[name] = {f: {"from": was.get(f), "to": now.get(f)} for f in moved}
        assert {r["subject"]: r["changes"] for r in ledger.json("diff", one, other)} == expected


def test_lists_show_what_was_stale_then(ledger):
    launch(ledger)
    stale = [[row["name"] for row in ledger.json("task list --stale --at", n)] for n in (8, 9)]
    assert stale == [[], ["deploy"]]
    assert ledger.json("goal list --at '#4'")[0]["title"] == "Launch on Friday"
    assert "title: Launch on Friday → Launch on Monday" in ledger("diff 8 --subject goal").out
    assert "the log ends at 9" in ledger("seat list --at 20260911", exits=1).err


def test_a_time_is_local_and_takes_in_an_entry_of_that_very_moment(clock, ledger, zone):
    for day, machine in ((10, "mac-1"), (11, "mac-2"), (12, "mac-3")):
        clock.set(day, 6)
        ledger("seat place amai", machine, "--expect", "any", "--why", "moved")
    zone("CST-8")
    asked = {"2026/9/11 14:00": "mac-2", "2026/9/11 13:59": "mac-1", "2026年9月12日": "mac-2"}
    assert {t: ledger.json("show seat/amai --at", t)["fields"]["machine"] for t in asked} == asked
    assert "ambiguous" in ledger("show seat/amai --at 9/11/2026", exits=2).err
    assert "It begins with #2" in ledger("show seat/amai --at 2026-09-02", exits=1).err


def test_a_time_goes_by_when_imported_entries_happened(clock, ledger):
    def imported(name, value, month):
        origin = {"source": name, "at": f"2026-{month:02d}-01T00:00:00Z"}
        return intent("fact.set", f"fact/{name}", {"value": value}, origin=origin) | knowing

    knowing = {"expect": "any", "why": "imported"}
    ledger.submit(imported("a", "june", 6), imported("a", "july", 7), imported("b", "march", 3))

    def facts(time):
        return {row["name"]: row["value"] for row in ledger.json("fact list --at", time)}

    assert facts("2026-02-01") == {}
    assert facts("2026-04-01") == {"b": "march"}
    assert facts("2026-06-15") == {"a": "june", "b": "march"}
    assert [e["seq"] for e in ledger.json("log --since 2026-05-01 --until 2026-07-01")] == [2, 3]
    assert [row["subject"] for row in ledger.json("diff 2026-04-01 2026-06-15")] == ["fact/a"]


def test_what_did_we_believe_on_monday_about_last_friday(clock, ledger):
    def host(valid_at, at="now"):
        return ledger.json("show fact/host --valid-at", valid_at, "--at", at)["fields"].get("value")

    ledger("fact set host db-1")
    clock.set(16)
    ledger("fact set host db-2 --valid-from 2026/9/10 --expect 1 --why 'it had failed over'")
    clock.set(20)
    ledger("fact unset host --valid-from 2026/9/18 --expect 2 --why gone")
    assert host("2026/9/11", at="2026/9/14") == "db-1"
    assert host("2026/9/11", at="2026/9/17") == "db-2"
    assert [host(f"2026/9/{day}") for day in (9, 10, 19)] == ["db-1", "db-2", None]
    assert host("2026/9/19", at="3") == "db-2"
    assert "nothing was known" in ledger("show fact/host --valid-at 2026/8/1", exits=1).err


def test_valid_from_belongs_to_one_value(ledger):
    ledger("fact set host db-1 --valid-from 2026-09-10T08:00+08:00")
    assert ledger.json("fact set host db-1")["version"] == 1
    assert ledger.fields("fact/host")["valid_from"] == "2026-09-10T00:00:00.000Z"
    ledger("fact set host db-2 --expect 1 --why moved")
    assert ledger.fields("fact/host") == {"value": "db-2"}
    for bad in ("friday", "2026-09-10", "0001-01-01T00:00+14:00"):
        request = intent("fact.set", "fact/x", {"value": 1, "valid_from": bad})
        assert ledger.submit(request, exits=1)[0]["code"] == "invalid"


def test_a_change_that_has_not_happened_yet_stops_nobody(world):
    ledger = world.ledger(revision=2)
    ledger("fact set host db-1")
    ledger("fact set host db-2 --valid-from 2099/1/1 --expect 1 --why soon")
    ledger("upgrade")
    ledger("revert 3 --why 'not yet'")
    for change in ("set host db-2", "unset host"):
        said = ledger(f"fact {change} --valid-from tomorrow --expect 3 --why soon", exits=1).said
        assert "Make it then" in said
    assert ledger.fields("fact/host") == {"value": "db-1"}
