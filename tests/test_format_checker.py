"""The independent checker accepts real ledgers, and names each kind of damage."""

import ast
import json
import sys
from hashlib import sha256
from pathlib import Path

import pytest

from ledger.kernel.entry import REVISION
from tests import format_checker
from tests.format_checker import FormatError, check, check_files, read_main
from tests.harness import PROJECT, World, process

SEGMENT = "log/0000/000000001.jsonl"
DIGEST = sha256(b"proof").hexdigest()
RECORD = f"records/{DIGEST[:2]}/{DIGEST}.txt"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Entry 1 is the init, 2 a fact, 3 a rejection and 4 a record."""
    ledger = World(tmp_path_factory.mktemp("format")).ledger()
    ledger("fact set a one")
    ledger("fact set a two --expect 7 --why late", exits=1)
    ledger("record add - --name proof.txt", stdin="proof")
    return read_main(ledger.path)


def forged(files, seq, place, value):
    """`files` with one field of an entry replaced, and every hash made right again."""
    log, prev = b"", "0" * 64
    for line in files[SEGMENT].splitlines():
        entry = json.loads(line) | {"prev": prev}
        del entry["sha256"]
        if entry["seq"] == seq:
            *parents, field = (int(key) if key.isdigit() else key for key in place.split("."))
            target = entry
            for key in parents:
                target = target[key]
            target[field] = value
        body = json.dumps(entry).encode()[:-1]
        prev = sha256(body).hexdigest()
        log += body + f',"sha256":"{prev}"}}\n'.encode()
    return files | {SEGMENT: log}


def test_a_sound_ledger_passes(files):
    assert check_files(files) == check_files(forged(files, 2, "intent.why", "harmless")) == 4


def test_the_released_ledger_passes(tmp_path):
    bundle = PROJECT / "tests/frozen/revision-1.bundle"
    process(["git", "clone", "-qb", "main", bundle, tmp_path / "released"])
    assert check(tmp_path / "released") > 1


@pytest.mark.parametrize(
    ("seq", "place", "value", "problem"),
    [
        (1, "intent.kind", "fact.set", "not ledger.init"),
        (2, "prev", "f" * 64, "prev is not"),
        (2, "seq", 3, "seq should be 2"),
        (2, "epoch", 2, "epoch is wrong"),
        (2, "intent.kind", "ledger.takeover", "epoch is wrong"),
        (2, "v", REVISION + 1, "v may only rise"),
        (2, "at", "2001-01-01T00:00:00.000Z", "at goes back"),
        (2, "at", "tomorrow", "not a UTC time"),
        (2, "clock", "9999-01-01T00:00:00.000Z", "not a time behind"),
        (2, "intent.actor", None, "actor is missing"),
        (2, "intent.why", "x" * 300_000, "after it was full"),
        (2, "receipt.status", "maybe", "status is unknown"),
        (2, "receipt.changes.0.version", 2, "version of fact/a should be 1"),
        (2, "receipt.duplicate_of", 1, "a repeat has changes"),
        (2, "receipt.duplicate_of", 3, "no earlier entry"),
        (3, "receipt.code", None, "code is missing"),
        (3, "receipt.changes", [{}], "a rejection has changes"),
        (4, "receipt.changes.0.set.size", 1, "stated size"),
        (4, "receipt.changes.0.set.path", "records/a", "not named by its hash"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_wrong_field_is_found_although_the_hashes_are_right(files, seq, place, value, problem):
    with pytest.raises(FormatError, match=problem):
        check_files(forged(files, seq, place, value))


def test_an_id_has_one_entry(files):
    with pytest.raises(FormatError, match="already has an entry"):
        check_files(forged(forged(files, 2, "intent.id", "a"), 3, "intent.id", "a"))


@pytest.mark.parametrize(
    ("path", "damage", "problem"),
    [
        (SEGMENT, lambda old: old.replace(b'"one"', b'"two"'), ":2: the line does not match"),
        (SEGMENT, lambda old: old.replace(b"\n", b"\r\n"), ":1: the line does not match"),
        (SEGMENT, lambda old: old.partition(b"\n")[2], "seq should be 1"),
        (SEGMENT, lambda old: old[:-1], "line feed"),
        (SEGMENT, lambda old: None, "log is empty"),
        ("log/0000/000000009.jsonl", lambda old: b"\n", "should be named"),
        (RECORD, lambda old: b"spoof", "does not match its hash"),
        (RECORD, lambda old: None, "is missing"),
        ("records/stray", lambda old: b"", "no entry added"),
        ("State/a.json", lambda old: b"", "letter case"),
        (".gitattributes", lambda old: b"", "omits log"),
    ],
)
def test_a_damaged_file_is_found(files, path, damage, problem):
    damaged = files | {path: damage(files.get(path))}
    with pytest.raises(FormatError, match=problem):
        check_files({name: content for name, content in damaged.items() if content is not None})


def test_it_reads_what_is_committed(ledger):
    ledger.damaged = True
    ledger.git("update-index --chmod=+x", SEGMENT)
    ledger.git("-c core.hooksPath=/dev/null -c user.name=a -c user.email=a@b commit -m damage")
    with pytest.raises(FormatError, match="not a plain file"):
        check(ledger.path)


def test_it_imports_only_the_standard_library():
    nodes = list(ast.walk(ast.parse(Path(format_checker.__file__).read_text())))
    imported = {name.name for node in nodes if isinstance(node, ast.Import) for name in node.names}
    imported |= {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    assert imported <= sys.stdlib_module_names
