"""What we encode by ourselves, held to what git makes of it."""

import os
import random

import pytest

from ledger.kernel.layout import File
from ledger.storage.git import objects
from tests.harness import process

NAMES = ["a", "a.b", "a-", "a0", "ab", "A", "é", "日志", "a b", "z"]


def test_trees_and_commits_have_the_names_that_git_gives_them(ledger):
    chance, blob = random.Random(1), ledger.git("rev-parse main:.gitattributes").out.strip()
    folder = ledger.git("rev-parse main:log").out.strip()
    kinds = [
        File(0o100644, blob),
        File(0o100755, blob),
        File(0o120000, blob),
        File(0o40000, folder),
    ]
    for _ in range(20):
        listing = {
            name: chance.choice(kinds) for name in chance.sample(NAMES, chance.randrange(10))
        }
        rows = (
            f"{f.mode:o} {'tree' if f.blob == folder else 'blob'} {f.blob}\t{n}\0"
            for n, f in listing.items()
        )
        tree = process(["git", "mktree", "-z"], cwd=ledger.path, stdin="".join(rows)).out.strip()
        assert objects.name_of(objects.TREE, objects.encode_tree(listing)) == tree
        assert objects.listing_of(objects.encode_tree(listing)) == listing
    dates = {"GIT_AUTHOR_DATE": "@1700000000 +0000", "GIT_COMMITTER_DATE": "@1700000005 +0000"}
    commit = ledger.git("commit-tree -p main -m 部署", tree, env=dates).out.strip()
    who = "Hurried Agent <agent@example.test>"
    ours = objects.encode_commit(
        tree, [ledger.main], "部署\n", (who, 1700000000), (who, 1700000005.9)
    )
    assert objects.name_of(objects.COMMIT, ours) == commit
    assert objects.header_of(ours) == (tree, [ledger.main], (who, 1700000005))


@pytest.mark.parametrize(
    "content",
    [b"100644 a", b"100644 a\0short", b"-1 a\0" + bytes(20), (b"100644 a\0" + bytes(20)) * 2],
)
def test_a_malformed_tree_is_refused(content):
    with pytest.raises(ValueError):
        objects.listing_of(content)


@pytest.mark.parametrize(
    "setting",
    [
        "update-index --index-version 2",
        "update-index --index-version 4",
        "update-index --split-index",
        "update-index --untracked-cache",
        "add --intent-to-add later.md",
    ],
)
def test_gits_index_follows_a_write_and_keeps_what_is_staged(ledger, setting):
    ledger("task add a A")
    ledger.sh("echo 1 > 笔记.md; echo 2 > later.md; git add 笔记.md; git write-tree")
    ledger.git(setting)
    for name in "bc":
        ledger("task add", name, "T")
    assert ledger.git("status --porcelain -z -uno -- :!later.md").out == "A  笔记.md\0"
    staged = ledger.git("write-tree").out.strip()
    assert ledger.git("diff-tree -z --name-only main", staged).out == "笔记.md\0"
    ledger.git("fsck --strict")


def test_a_file_that_changed_as_it_was_staged_still_shows_after_a_write(ledger):
    ledger("task add a A")
    ledger.git("config core.trustctime false")
    note, then = ledger.path / "note.md", (1_700_000_000,) * 2
    note.write_text("one")
    os.utime(note, then)
    ledger.git("add note.md")
    note.write_text("two")
    for file in (note, ledger.path / ".git/index"):
        os.utime(file, then)
    ledger("task add b B")
    assert ledger.git("status --porcelain").out == "AM note.md\n"
