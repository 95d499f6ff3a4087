"""A fleet on the real last release reaches this one, a Mac at a time, and never stops."""

import pytest

from ledger.kernel.entry import REVISION
from tests.faults.interrupting import LONG
from tests.harness import PROJECT, Repo, assert_one_log, cut_off, process
from tests.installation import Installation
from tests.macs import Agent, Mac

LAST_RELEASE = "4a26894"


@pytest.fixture
def old(tmp_path):
    source, archive = tmp_path / "source", tmp_path / "source.tar"
    safe = f"safe.directory={PROJECT}"
    if Repo(PROJECT).git("-c", safe, "archive", "-o", archive, LAST_RELEASE, exits=None).status:
        pytest.skip(f"git's history does not have the last release, {LAST_RELEASE}")
    source.mkdir()
    process(["tar", "-xf", archive, "-C", source])
    return source


def cure(mac):
    """Run each fix that `doctor` prints. Returns the checks that had failed."""
    found = mac("ledger doctor --json", exits=1).json["findings"]
    problems = [each for each in found if not each["advisory"]]
    for fix in dict.fromkeys(each["fix"] for each in problems):
        mac(fix)
    mac("ledger sync")
    return {each["check"] for each in problems}


@pytest.mark.skipif(not LONG, reason="it installs two releases, so it is in the long suite")
def test_a_fleet_is_upgraded_one_mac_at_a_time(world, old):
    hub = world.hub().path
    previous, replaced, current = (Installation(world.folder / n) for n in ("was", "both", "is"))
    for installation, source in ((previous, old), (replaced, old), (current, PROJECT)):
        installation.link(source)
    one, two, three = macs = [
        Mac(world.folder / f"mac-{n}", each)
        for n, each in enumerate((previous, replaced, previous), 1)
    ]
    one(f"ledger init ledger --machine mac-1 --writer any --remote {hub} --schedule --as ops")
    one(f"ledger use ledger --as ops && ledger guard server {hub} && ledger fact set db.host db-1")
    for n, mac in ((2, two), (3, three)):
        mac(f"ledger restore {hub} ledger --machine mac-{n} --schedule")
        mac("ledger use ledger --as ops")
        mac(f"ledger seat place s{n} mac-{n} && git init -q app")
        mac(f"ledger setup claude app --as s{n}")
        mac.run_hourly_job()
    with cut_off(two.clone):
        two("ledger fact set queued 1 --wait 0", exits=4)
    running, behind = Agent(two, "app", "running"), Agent(three, "app", "behind")
    behind("ledger show fact/db.host")

    # mac-1 gets the release beside the old one, which its hooks and jobs still start.
    one.installation = current
    assert cure(one) == {"hooks", "interpreter", "schedule", "hub-guard"}
    assert "mac-2, mac-3" in one("ledger upgrade", exits=1).err
    three("ledger fact set between 1")

    # mac-2 gets it in place of the old one, under a job and an agent that are not restarted yet.
    replaced.link(PROJECT)
    two.run_hourly_job()
    running("echo DB_HOST=db-1 > .env")
    assert cure(two) == {"hooks", "schedule", "wiring"}
    notes = two("ledger doctor").out
    assert "mac-3 runs an older release" in notes and "mac-1" not in notes

    # mac-3 is left behind. It is told so, its agent is still stopped, and its writes arrive.
    assert "mac-3 runs an older release" in one("ledger upgrade --force").err
    one("ledger fact set db.host db-2 --expect 1 --why moved")
    for agent in (running, Agent(two, "app", "restarted")):
        assert ".env:1" in agent("./migrate", exits=2).err
    three("ledger fact set behind 1 --wait 0", exits=4)
    assert "upgrade git-ledger here" in three("ledger status").out
    assert "db-2" in behind("./migrate", exits=2).err
    two.run_hourly_job()
    three("ledger fact set behind 1")
    with cut_off(three.clone):
        three("ledger fact set last 1 --wait 0", exits=4)

    three.installation = current
    assert cure(three) == {"hooks", "interpreter", "schedule", "wiring"}
    for mac in macs:
        assert "older" not in mac("ledger sync && ledger doctor").out
    assert_one_log(*(world.adopt(mac.clone.path) for mac in macs))
    status, facts = one.clone.json("status"), one.clone.json("fact list")
    assert (status["revision"], status["role"], status["epoch"]) == (REVISION, "peer", 1)
    assert {row["name"] for row in facts} == {"db.host", "queued", "between", "behind", "last"}
