"""Ordinary accidents. Each ends in one log, with no git surgery."""

import shutil

import pytest

from tests import forgery
from tests.harness import Clone, assert_one_log, cli, cut_off, process, settle
from tests.sync.peers import peers


def on_the_web_page(world, hub, script):
    web = Clone(world.folder / "web")
    shutil.rmtree(web.path, ignore_errors=True)
    process(["git", "clone", "-q", hub.path, web.path])
    web.sh(f"{script}; git add -A; git commit -qm web; git push -q")


def test_a_readme_edited_on_the_web_while_the_writer_has_unpushed_entries(world):
    hub, writer, follower = world.fleet(pinned=True)
    writer("fact set a 1")
    entry_commit = writer.main
    writer.sh("echo unsaved > scratch.txt; echo unsaved >> AGENTS.md")
    on_the_web_page(world, hub, "echo web >> README.md; echo web >> AGENTS.md")
    assert "your AGENTS.md is kept at" in writer("sync").err
    follower("sync")
    assert (writer.path / "README.md").read_text().endswith("web\n")
    assert writer.json("why fact/a")[0]["commit"] == entry_commit
    assert writer.git("status --porcelain").out == "?? scratch.txt\n"
    assert_one_log(writer, follower)


def test_a_conflict_in_a_users_file_takes_the_hubs_and_keeps_ours(world):
    hub, writer, follower = world.fleet(pinned=True)
    follower.sh("echo ours > notes.md; echo ours >> README.md; git add -A; git commit -qm ours")
    on_the_web_page(
        world, hub, "echo web > notes.md; (echo web; cat README.md) > x; mv x README.md"
    )
    writer("fact set a 1 --pushed")
    follower("sync")
    writer("sync")
    (kept,) = follower.path.glob(".git/ledger/set-aside/*/notes.md")
    assert (kept.read_text(), (writer.path / "notes.md").read_text()) == ("ours\n", "web\n")
    readme = (writer.path / "README.md").read_text()
    assert readme.startswith("web\n") and readme.endswith("ours\n")
    assert_one_log(writer, follower)


@pytest.mark.parametrize(
    "harm",
    [
        "sed -i s/mac-3/mac-7/ state/current.json",
        "git checkout -q HEAD~1 -- log state",
        "git rm -rq log",
    ],
)
@pytest.mark.parametrize("healer", ["writer", "successor"])
def test_the_hub_edited_on_the_web_is_refused_and_then_healed(world, harm, healer):
    hub, writer, follower = world.fleet(pinned=True)
    writer("seat place amai mac-3 --pushed")
    on_the_web_page(world, hub, harm)
    assert follower.json("sync", exits=3)["code"] == "hub-unsound"
    assert follower.fields("seat/amai") == {"machine": "mac-3"}
    follower("fact set meanwhile 1 --wait 0", exits=4)
    if healer == "writer":
        assert "healed the hub" in writer("sync").err
    else:
        follower("takeover --why dead --force")
    settle(writer, follower)
    assert follower.view("current")["seats"]["amai"]["machine"] == "mac-3"
    assert writer.fields("fact/meanwhile") == {"value": "1"}
    assert_one_log(writer, follower, world.clone(hub, "mac-9"))


@pytest.mark.parametrize("harm", ["cut", "lengthened"])
def test_a_batch_that_is_spoiled_on_the_web_does_not_condemn_the_genuine_one(world, harm):
    """The first line is the same in both, and the rules give it another receipt in each."""
    hub, author, healer = peers(world)
    first = {"kind": "fact.set", "subject": "fact/a", "data": {"value": 1}}
    impossible = {"kind": "task.done", "subject": "task/absent"}
    if harm == "cut":
        author.submit(first, impossible, flags="--atomic", exits=1)
    else:
        author.submit(first, first | {"subject": "fact/b"}, flags="--atomic")
    acknowledged, web = author.entries(), Clone(world.folder / "web")
    process(["git", "clone", "-q", hub.path, web.path])
    if harm == "cut":
        segment = forgery.last_segment(web)
        forgery.overwrite(segment, b"".join(segment.read_bytes().splitlines(keepends=True)[:-1]))
    else:
        member = impossible | {"batch": acknowledged[-1]["intent"]["batch"]}
        forgery.append(web, member, {"status": "accepted", "changes": []})
    web.sh("git commit -qam web; git push -q")
    assert "healed the hub" in healer("sync").err
    assert healer.entries()[: len(acknowledged)] == acknowledged
    assert healer.entries()[len(acknowledged)]["intent"]["data"]["voids"] == [web.main]
    author("sync")
    assert_one_log(author, healer)


def test_a_pull_and_push_by_hand(world):
    _, writer, follower = world.fleet(pinned=True)
    follower.sh("echo 1 > notes.md; git add -A; git commit -qm notes")
    writer("fact set a 1")
    writer.git("push -q")
    follower.sh("git pull -q --no-edit; git push -q")
    writer("fact set b 1")
    assert "refused" in writer.git("pull --rebase", exits=None).said
    writer.git("rebase --abort", exits=None)
    writer.sh("git pull -q --no-edit; git push -q")
    follower.git("pull -q")
    assert len(follower.json("fact list")) == 2
    assert_one_log(writer, follower)


@pytest.mark.parametrize("side", ["ours", "theirs"])
@pytest.mark.parametrize("pushed", [False, True])
def test_a_deposed_writer_that_merges_by_force_never_undoes_the_takeover(world, side, pushed):
    _, old, new = world.fleet(pinned=True)
    old("fact set old 1")
    new("takeover --why dead --force")
    new("fact set new 1 --pushed")
    old.git(f"{forgery.PAST_HOOKS} pull --no-edit", exits=1)
    old.git(f"{forgery.PAST_HOOKS} checkout --{side} log")
    forgery.commit_past_hooks(old)
    if pushed:
        old.git("push -q --no-verify")
    for clone in (old, new, old, new, old):
        clone("sync", exits=None)
    assert [row["name"] for row in old.json("fact list")] == ["new", "old"]
    assert new.json("status")["role"] == "writer"
    assert_one_log(old, new)


def test_a_copy_of_the_writers_folder_follows(world):
    _, writer = world.fleet(0, pinned=True)
    writer("fact set unpushed 1")
    copy = world.adopt(shutil.copytree(writer.path, world.folder / "copy", symlinks=True))
    assert "is a copy" in copy("fact set from-copy 1 --wait 0", exits=4).err
    writer("fact set from-writer 1")
    settle(writer, copy)
    assert len(copy.json("fact list")) == 3
    assert_one_log(writer, copy)


def test_a_moved_folder_stays_the_writer_and_a_copy_without_a_remote_carries_on(world):
    _, writer = world.fleet(0, pinned=True)
    world.adopt(shutil.move(writer.path, world.folder / "moved"))("fact set a 1")
    alone = world.ledger("alone")
    world.adopt(shutil.copytree(alone.path, world.folder / "copy"))("fact set a 1")


def test_two_machines_with_one_name(world):
    _, writer, one, two = world.fleet(2, pinned=True)
    two("use --machine mac-2", actor=None)
    for number, clone in enumerate((one, two)):
        clone(f"fact set f{number} 1 --wait 0", exits=4)
    settle(writer, one, two)
    assert len(writer.json("fact list")) == 2
    assert "several clones are called mac-2" in writer("fleet").err
    assert "by its id" in writer("handover mac-2", exits=2).err
    assert_one_log(writer, one, two)


@pytest.mark.parametrize("first_back", ["old", "new"])
def test_a_hub_restored_from_before_a_takeover(world, first_back):
    hub, old, new = world.fleet(pinned=True)
    shutil.copytree(hub.path, world.folder / "hub.bak")
    old("fact set old 1")
    new("takeover --why dead --force")
    new("fact set new 1 --pushed")
    shutil.rmtree(hub.path)
    shutil.move(world.folder / "hub.bak", hub.path)
    order = (old, new) if first_back == "old" else (new, old)
    if first_back == "old":  # It pushes first, onto a hub that has forgotten the takeover.
        old("sync")
        assert new.json("sync", exits=3)["code"] == "hub-diverged"
        new("sync --keep ours")
    for clone in order * 3:
        clone("sync")
    assert [row["name"] for row in old.json("fact list")] == ["new", "old"]
    assert_one_log(old, new)


def test_a_deposed_writer_that_reaches_only_a_mirror_pushes_nothing_new(world):
    hub, old, new = world.fleet(pinned=True)
    mirror = world.hub("mirror.git")
    for clone in (old, new):
        clone.git("remote add mirror", mirror.path)
    confirmed = hub.main
    old("fact set old 1")
    with cut_off(old):
        old("backup", exits=4)
        assert mirror.main == confirmed
        new("takeover --why dead --force")
        new("backup")
        assert "diverged" not in old("backup", exits=4).err
    for clone in (old, new, old):
        clone("backup")
    assert mirror.main == hub.main == old.main == new.main


def test_a_wrong_clock_neither_freezes_time_nor_fakes_life(world, skew):
    _, writer, follower = world.fleet(pinned=True)
    skew(10 * 365 * 86400)
    writer("fact set future 1 --pushed")
    skew(0)
    follower("sync")
    writer("fact set present 1")
    future, present = writer.entries()[-2:]
    assert present["at"] == future["at"] > present["clock"]
    skew(400)
    follower("takeover --why silent")
    settle(follower, writer)
    assert_one_log(writer, follower)


def test_a_remote_that_holds_another_ledger_is_left_alone(world):
    hub, _ = world.fleet(0, pinned=True)
    assert "ledger restore" in cli("init second --remote", hub.path, exits=2).err
    other, main = world.ledger("other"), hub.main
    other.git("remote add origin", hub.path)
    assert other.rejected("backup") == "other-ledger"
    assert hub.main == main


def test_a_remote_that_was_created_with_a_readme(world):
    hub = world.hub()
    on_the_web_page(world, hub, "echo hello > README.md")
    ledger = world.ledger(hub=hub, pinned=True)
    assert hub.main == ledger.main
    assert world.clone(hub, "mac-2").json("status")["seq"] == 1
