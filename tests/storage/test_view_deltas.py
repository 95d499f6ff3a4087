"""The versions of a large view are packed by us, and git must find nothing wrong with them."""

import random
from contextlib import closing

import pytest

from ledger.storage.git import view_deltas
from ledger.storage.git.objects import BLOB, name_of
from ledger.storage.git.view_deltas import LONGEST_CHAIN, PackFile


def edited(rng, text):
    start, end = sorted(rng.randint(0, len(text)) for _ in range(2))
    new = rng.choice([b"", b"\n", b"\n    },\n", rng.randbytes(rng.randint(1, 400))])
    rest = text[:start] + new + text[end:]
    return rng.choice([rest, rest + text[start:end], text[:end] + new + text[start:]])


def test_git_reads_every_delta_as_the_version_that_it_stands_for(ledger):
    rng, huge = random.Random(23), b"row\n" * 4_500_000
    pairs = [(b"", b"b"), (b"cc", b"c"), (huge, huge + b"past one copy's reach")]
    for number in range(300):
        rows = (b'    "%d": {\n      "n": %d\n    },\n' % (n, number) for n in range(30))
        pairs.append((old := b"".join(rows), edited(rng, edited(rng, old))))
    folder = ledger.path / ".git/objects/pack"
    with closing(PackFile(folder)) as pack:
        for old, new in pairs:
            if (base := name_of(BLOB, old)) not in pack:
                pack.add(base, BLOB, old)
            if (sha := name_of(BLOB, new)) not in pack:
                pack.add_delta(sha, base, len(old), view_deltas.steps(old, new))
        pack.finish()
    index, _ = sorted(folder.iterdir())
    listing = ledger.git("verify-pack -v", index).out  # It hashes what each delta gives.
    assert all(name_of(BLOB, new) in listing for _, new in pairs)


@pytest.fixture
def fleet(world, monkeypatch):
    """A hub, and a writer with more unpushed versions of its plan than one chain holds."""
    monkeypatch.setattr(view_deltas, "LARGE_VIEW_BYTES", 20_000)
    hub, writer = world.fleet(0, pinned=True)
    added = {"kind": "task.add", "data": {"title": "A task"}}
    writer.submit(*(added | {"subject": f"task/t{n}"} for n in range(100)))
    for n in range(LONGEST_CHAIN // 2 + 1):
        writer(f"task claim t{n}")
        writer(f"task drop t{n} --why 'it moves to the end' --expect any")
    return hub, writer


def packed(clone):
    indexes = sorted((clone.path / ".git/objects/pack").glob("*.idx"))
    listing = "".join(clone.git("verify-pack -v", each).out for each in indexes)
    return [row.split() for row in listing.splitlines() if " blob " in row]


def test_a_backup_packs_a_large_plan_once_and_loses_nothing(fleet):
    hub, writer = fleet
    writer("backup")
    rows = packed(writer)
    deltas = [int(row[2]) for row in rows if len(row) > 5]
    assert (len(rows), len(deltas)) == (LONGEST_CHAIN + 4, LONGEST_CHAIN + 2)
    assert max(deltas) < 1500
    assert hub.main == writer.main
    writer("task claim t99")
    writer("backup")
    assert packed(writer) == rows
    writer.git("fsck --strict")
    writer.assert_sound()


def test_a_backup_goes_on_if_that_pack_cannot_be_written(fleet, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(PackFile, "finish", full)
    hub, writer = fleet
    writer("backup")
    assert hub.main == writer.main
    assert list((writer.path / ".git/objects/pack").iterdir()) == []
