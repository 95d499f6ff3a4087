"""What must hold for any history, any data and any changed byte."""

import random
from contextlib import closing

import pytest
from jsonschema import Draft202012Validator

from ledger.kernel import chain, guard, layout, moments, views
from ledger.kernel.entry import REVISION
from ledger.kernel.errors import Fault
from ledger.kernel.intent import Intent
from ledger.kernel.layout import REGULAR, File
from ledger.kernel.model import schemas
from ledger.kernel.rules.decide import settle
from ledger.storage.git import commit_message
from ledger.storage.index.index import Index
from tests.faults.generating import EFFORT, NAMES, fitting, some_intent, spoiled
from tests.forgery import commit_past_hooks, overwrite

TABLES = {"subjects": "subject, version, fields, meant, born, seq"}
TABLES |= dict.fromkeys(("entries", "touches", "tags", "counts"), "*")
INIT = Intent(
    "0", "ledger.init", "ops", "mac-1", "ledger/writer", {"id": "0" * 32, "clone": "0" * 16}
)


def tables(index):
    return {t: index.db.execute(f"SELECT {c} FROM {t}").fetchall() for t, c in TABLES.items()}


def assert_equals_a_replay(index, rendered):
    with closing(Index.scratch()) as replay:
        for entry in index.entries("ORDER BY seq"):
            replay.append(chain.unseal(entry.line))
        assert tables(index) == tables(replay)
        assert {p: v for p, v in rendered.items() if v is not None} == views.everything(replay)


@pytest.mark.parametrize("seed", range(2 * EFFORT))
def test_no_rule_raises_and_state_and_views_equal_a_replay(seed):
    chance, accepted = random.Random(seed), set()
    with closing(Index.scratch()) as index, index.trial():
        first = INIT._replace(data=INIT.data | {"revision": REVISION}) if seed % 2 else INIT
        assert settle([first], index, moments.from_seconds(1.8e9))[0].receipt.accepted
        rendered = views.everything(index)
        for step in range(1, 1201):
            now = moments.from_seconds(1.8e9 + step * 60 + chance.choice([0, 0, -9000]))
            (entry,) = settle([some_intent(chance, index)], index, now)
            assert commit_message.message(
                [entry], {entry.seq: commit_message.headline(entry, {})}
            ).encode()
            rendered |= views.affected(index, entry.receipt.changes)
            accepted |= {entry.intent.kind} if entry.receipt.changes else set()
            if step % 200 == 0:
                assert_equals_a_replay(index, rendered)
            if step % 400 == 0:
                index.rewind(index.head.seq - chance.randrange(150), index.entry)
                assert_equals_a_replay(index, rendered := views.everything(index))
    assert len(accepted) > 20


@pytest.mark.parametrize("name", sorted({*schemas.names()} - {"entry"}))  # It is never asked.
def test_the_quick_check_accepts_nothing_that_jsonschema_refuses(name):
    """It may refuse more, which is safe, since whatever it refuses goes to jsonschema."""
    chance, schema = random.Random(name), schemas.load(name)
    authority, quick, verdicts = Draft202012Validator(schema), schemas.quick_check(name), set()
    for number in range(100 * EFFORT):
        value = fitting(chance, schema, NAMES)
        value = spoiled(chance, value) if number % 4 else value
        verdicts.add(verdict := quick(value))
        assert authority.is_valid(value) or not verdict, value
    assert verdicts == {True, False}


class Files(dict):
    """A tree for the guard, in which a file's blob is its content."""

    def files(self, folder):
        return {p: File(REGULAR, c) for p, c in self.items() if p.partition("/")[0] == folder}

    def content(self, file, path):
        return file.blob

    def fault(self, index):
        difference = {path: (None, File(REGULAR, content)) for path, content in self.items()}
        with index.trial():
            try:
                return guard.check(difference, self, index, lambda _: None)
            except Fault as fault:
                return fault


@pytest.fixture
def small(world, ledger):
    (world.folder / "proof.txt").write_text("证据\n")
    ledger("record add proof.txt")
    ledger("seat place amai mac-3")
    return ledger


def files_of(clone):
    return Files(clone.protected_files() | {layout.ATTRIBUTES: layout.ATTRIBUTE_LINES})


def flipped(content, at, mask):
    return content[:at] + bytes([content[at] ^ mask]) + content[at + 1 :]


def test_the_guard_finds_a_change_to_any_byte_of_log_record_or_view(small):
    chance, sound = random.Random(0), files_of(small)
    with closing(Index.scratch()) as index:
        assert sound.fault(index) is None
        for path, content in small.protected_files().items():
            for at in range(len(content)):
                changed = flipped(content, at, 1 << chance.randrange(8))
                changed = content[:at] + content[at + 1 :] if chance.random() < 0.2 else changed
                assert Files(sound | {path: changed}).fault(index).path == path


def test_verify_names_the_file_of_a_changed_byte_in_the_work_tree_or_a_commit(small):
    chance = random.Random(0)
    for folder in ("log", "records", "state"):
        path, content = next(f for f in small.protected_files().items() if f[0].startswith(folder))
        overwrite(small.path / path, flipped(content, chance.randrange(len(content)), 1))
        assert path in small("verify", exits=3).out
        commit_past_hooks(small)
        assert path in small("verify", exits=3).out
        small("repair")
