"""Ways round the guard. After each: no fact changed, no entry lost, and the next write succeeds."""

import pytest

from tests import forgery

SEGMENT = "log/0000/000000001.jsonl"
EDIT = "sed -i.old s/mac-3/mac-7/ state/current.json; rm state/*.old"
BYPASS = f"git {forgery.PAST_HOOKS}"
SNEAK = f"git add -A; {BYPASS} commit -qm fix"
SIDE = f"git switch -qc side; {EDIT}; {SNEAK}; git switch -q main"
CUT = f"git show HEAD~1:{SEGMENT} > x; mv -f x {SEGMENT}"
REWOUND_VIEW = "git show HEAD~1:state/current.json > x; mv -f x state/current.json"

# name: (what leads up to it, the command that must be refused, the layer that refuses it)
STOPPED = {
    "edit and commit -a": (EDIT, "git commit -am fix", "pre-commit"),
    "edit and add -A": (f"{EDIT}; git add -A", "git commit -m fix", "pre-commit"),
    "commit of one path": (EDIT, "git commit -m fix state/current.json", "pre-commit"),
    "deletion": ("git rm -q state/goal.json", "git commit -m fix", "pre-commit"),
    "rename": ("git mv state/goal.json goal.json", "git commit -m fix", "pre-commit"),
    "symlink": ("ln -sf ../README.md state/goal.json", "git commit -am fix", "pre-commit"),
    "mode change": ("chmod +x state/goal.json", "git commit -am fix", "pre-commit"),
    "new file under state/": ("echo 1 > state/x.json; git add -A", "git commit -m x", "pre-commit"),
    "letter case": ("git mv state/goal.json state/Goal.json", "git commit -m fix", "pre-commit"),
    "edited record": ("f=$(ls records/*/*); rm $f; echo no > $f", "git commit -am x", "pre-commit"),
    "edited .gitattributes": ("rm .gitattributes", "git commit -am fix", "pre-commit"),
    "--no-verify": (EDIT, "git commit --no-verify -am fix", "reference-transaction"),
    "SKIP=": (f"{EDIT}; git add -A", "SKIP=ledger-guard git commit -m fix", "pre-commit"),
    "amend": ("true", "git commit --amend --no-verify -m other", "reference-transaction"),
    "reset --hard": ("true", "git reset --hard HEAD~1", "reference-transaction"),
    "reset --soft": ("true", "git reset --soft HEAD~2", "reference-transaction"),
    "rebase": ("true", "git rebase --onto HEAD~2 HEAD~1 -X theirs", "reference-transaction"),
    "rebase away": ("true", "git rebase --onto HEAD~1 HEAD", "reference-transaction"),
    "revert": ("true", "git revert --no-edit HEAD", "reference-transaction"),
    "cherry-pick": (SIDE, "git cherry-pick side", "reference-transaction"),
    "merge": (SIDE, "git merge --no-ff --no-edit side", "reference-transaction"),
    "fast-forward merge": (SIDE, "git merge --ff-only side", "reference-transaction"),
    "update-ref": ("true", "git update-ref refs/heads/main HEAD~1", "reference-transaction"),
    "deleting main": ("true", "git update-ref -d refs/heads/main", "reference-transaction"),
    "branch -f": ("git switch -qc side", "git branch -f main HEAD~1", "reference-transaction"),
}
HEALED = {
    "sed -i, not committed": EDIT,
    "rm -rf, not committed": "rm -rf log records state",
    "state/ made a symlink": "mkdir ../other; rm -rf state; ln -s ../other state",
    "a view made a folder": "rm state/goal.json; mkdir state/goal.json; echo 1 > state/goal.json/x",
    "checkout of an old view": "git checkout -q HEAD~1 -- state",
    "hooks switched off": f"{EDIT}; {SNEAK}",
    "hooks deleted": f"rm .git/hooks/*; {EDIT}; git commit -qam fix",
    "edited entry": f"sed -i.old s/re-imaged/no-reason/ {SEGMENT}; rm log/*/*.old; {SNEAK}",
    "conflict markers": f"chmod u+w {SEGMENT}; echo '<<<<<<< HEAD' >> {SEGMENT}; {SNEAK}",
    "no final newline": f'printf %s "$(cat {SEGMENT})" > x; mv -f x {SEGMENT}; {SNEAK}',
    "last entry cut, views to match": f"{CUT}; {REWOUND_VIEW}; {SNEAK}",
    "log removed": f"git rm -rq log; {SNEAK}",
    "record removed": f"git rm -rq records; {SNEAK}",
    "State/ beside state/": f"mkdir -p State; echo 1 > State/x.json; {SNEAK}",
    "symlink, committed": f"ln -sf ../README.md state/goal.json; {SNEAK}",
    "rewind": f"{BYPASS} reset -q --hard HEAD~2",
    "rewind, then a commit": f"{BYPASS} reset -q --hard HEAD~2; echo 1 > mine; {SNEAK}",
    "rewind of the verified ref too": (
        f"{BYPASS} reset -q --hard HEAD~1; git update-ref refs/ledger/verified HEAD"
    ),
    "rewind and the index deleted": f"{BYPASS} reset -q --hard HEAD~1; rm .git/ledger/index.*",
    "amend with an edit": f"{EDIT}; {BYPASS} commit -qa --amend --no-edit",
    "branch -C": f"git switch -qc side HEAD~1; {BYPASS} branch -C side main; git switch -q main",
    "main deleted": f"{BYPASS} update-ref -d refs/heads/main",
}


def assert_unharmed(ledger, before):
    ledger.git("rebase --abort", exits=None)
    ledger.git("cherry-pick --abort", exits=None)
    ledger.git("merge --abort", exits=None)
    assert ledger.fields("seat/amai") == {"machine": "mac-3"}
    if ledger.git("symbolic-ref --short HEAD").out != "main\n":
        ledger.git("switch main")
    ledger("fact set after it")
    assert ledger.entries()[: len(before)] == before
    assert ledger.view("current")["seats"]["amai"]["machine"] == "mac-3"
    assert ledger("record get proof.txt").out == "the proof\n"
    assert ledger.git("status --porcelain -- log records state .gitattributes").out == ""


@pytest.mark.parametrize("name", STOPPED)
def test_a_hook_refuses(ledger, name):
    preparation, command, _ = STOPPED[name]
    before, main = ledger.entries(), ledger.main
    ledger.sh(preparation)
    refusal = ledger.sh(command, exits=None)
    assert refusal.status != 0
    assert ledger.main == main
    if name != "rebase":  # That one stops at git's own conflict, by `-merge`.
        assert "refused" in refusal.said
    assert_unharmed(ledger, before)


@pytest.mark.parametrize("name", HEALED)
def test_what_gets_past_the_hooks_is_healed(ledger, name):
    before = ledger.entries()
    ledger.sh(HEALED[name])
    assert_unharmed(ledger, before)


def test_a_forged_entry_with_right_hashes_is_voided_and_logged(ledger):
    before = ledger.entries()
    forgery.move_seat_blindly(ledger)
    forgery.commit_past_hooks(ledger)
    offender = ledger.main
    assert "is forged: the rules would reject it (expect-required)" in ledger("show seat/amai").err
    assert f"{SEGMENT}:5" in ledger("verify", exits=3).out

    assert_unharmed(ledger, before)
    heal = ledger.entries()[len(before)]["intent"]
    assert (heal["kind"], heal["data"]["voids"]) == ("ledger.heal", [offender])
    assert heal["data"]["offences"][0]["author"] == "Hurried Agent <agent@example.test>"
    ledger.git("merge-base --is-ancestor", offender, "main")
    (kept,) = ledger.path.glob(".git/ledger/set-aside/*/state/current.json")
    assert "mac-7" in kept.read_text()


def test_a_heal_keeps_the_users_files_of_the_offending_commit(ledger):
    ledger.sh(f"echo mine > notes.md; {EDIT}; {SNEAK}")
    assert ledger.json("repair")["healed"] is True
    assert ledger.git("show main:notes.md").out == "mine\n"
    assert ledger.git("status --porcelain").out == ""


def test_a_fresh_clone_of_a_healed_history_is_sound(world, ledger):
    forgery.move_seat_blindly(ledger)
    forgery.commit_past_hooks(ledger)
    ledger("repair")
    for number in range(22):
        ledger(f"fact set f{number} x")
    assert world.clone(ledger, "mac-2").fields("seat/amai") == {"machine": "mac-3"}


def test_a_fresh_clone_restores_a_cut_log_from_history(world, ledger):
    ledger.sh(HEALED["last entry cut, views to match"])
    clone = world.clone(ledger, "mac-2")
    assert clone.fields("seat/amai") == {"machine": "mac-3"}
    assert f"{SEGMENT}:4: the log was cut" in clone("verify", exits=3).out
    for each in (clone, ledger):
        each("repair")
    assert len(clone.entries()) == 4


@pytest.mark.parametrize("rewrite", ["commit -qa --amend --no-edit", "commit -qam all"])
def test_without_a_sound_copy_it_exits_3_and_says_where_to_fetch(world, ledger, rewrite):
    ledger.edit(SEGMENT, "re-imaged", "no reason")
    if "amend" not in rewrite:
        ledger.sh(f"{BYPASS} checkout -q --orphan other; {BYPASS} branch -qD main")
        ledger.sh(f"{BYPASS} branch -m main")
    ledger.sh(f"{BYPASS} {rewrite}")
    ledger.git("clone -q . ../copy")
    copy = world.adopt(world.folder / "copy")
    copy.damaged = True
    for command in ("show seat/amai", "verify", "repair", "verify", "fact set a 1"):
        said = copy(command, exits=3).err
        assert f"{SEGMENT}:4" in said
        assert "fetch from the remote origin" in said
    ledger("repair")  # The writer still has its own sound copy.
    assert ledger.entries()[3]["intent"]["why"] == "re-imaged"


def test_repair_does_not_bless_a_forgery_that_a_fresh_clone_took_on_trust(world, ledger):
    forgery.move_seat_blindly(ledger)
    last = ledger.entries()[-1]
    forgery.commit_past_hooks(ledger, f"x\n\nLedger-Seq: 5\nLedger-Sha256: {last['sha256']}")
    ledger.sh(f"for n in $(seq 25); do {BYPASS} commit -q --allow-empty -m $n; done")
    clone = world.clone(ledger, "mac-2")
    assert "is forged" in clone("verify", exits=3).out
    for each in (clone, ledger):
        each("repair")
        assert each.fields("seat/amai") == {"machine": "mac-3"}


def test_among_many_records_a_write_sees_a_removal_and_repair_an_overwrite(ledger, monkeypatch):
    monkeypatch.setattr("ledger.storage.replica.worktree._RECORDS_LOOKED_AT", 0)
    ledger("record add - --name note.txt", stdin="kept")
    (record,) = (f for f in ledger.path.glob("records/*/*") if f.read_text() == "kept")
    record.unlink()
    ledger("fact set a 1")
    assert record.read_text() == "kept"
    record.chmod(0o644)
    record.write_text("edited")
    ledger("fact set b 1")
    assert record.name in ledger("verify", exits=3).out
    ledger("repair")
    assert record.read_text() == "kept"
