"""A claim covers the files that its holder meant, however the path is written or laid out."""

import glob
import os
import random
from pathlib import Path

import pytest

from ledger.features.claims import globs, rules
from ledger.features.claims import paths as typed_paths
from tests.features.claims.pairs import overlap
from tests.features.claims.test_claims import code, repository  # noqa: F401
from tests.harness import Repo

pytestmark = pytest.mark.usefixtures("code")

FOLDERS = ["a", "b", "ab", "[slug]", "[...slug]", "[ab]", "{a,b}", "(a)", "a b", "!a", "文"]
FILES = ["a.py", "b.py", "ab.ts", "[id].ts", "[ab].py", "a?.py", "a\\b.py", ".a.py", "@(a).py"]
WILD = ["*", "**", "?", "a*", "[a-b]", "[!a]*", "*b"]
WILD_FILES = ["*.py", "*.ts", "?.*", "[a-b].py", "a*.*", "*"]


def below(paths):
    """The files at and under these paths, by walking the disk."""
    found = {Path(path) for path in paths} | {f for path in paths for f in Path(path).rglob("*")}
    return {str(path) for path in found if path.is_file()}


def some_claim(chance, files):
    """What someone types, and the files that they mean by it."""
    if chance.random() < 0.4:
        path = chance.choice(files)
        path = chance.choice([path, os.path.dirname(path)])
        return path, below([path])
    start = Path(chance.choice(files)).parents[0]
    start = chance.choice([start, *list(start.parents)[:-1]])
    wild = "/".join([*chance.choices(WILD, k=chance.randrange(3)), chance.choice(WILD_FILES)])
    matches = glob.glob(wild, root_dir=start, recursive=True, include_hidden=True)
    return f"{start}/{wild}", below([start / match for match in matches])


@pytest.mark.parametrize("seed", range(3))
def test_claims_agree_with_a_search_of_the_disk(seed):
    chance = random.Random(seed)
    for _ in range(60):
        file = Path("top", *chance.choices(FOLDERS, k=chance.randrange(4)), chance.choice(FILES))
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    files, claims = sorted(below(["top"])), []
    while len(claims) < 40:
        typed, meant = some_claim(chance, files)
        if "{" in typed and not os.path.exists(typed):
            typed = typed.replace("{", "\\{")
        (claimed,) = typed_paths.from_typed([typed], None, 2)[1]
        assert globs.problem(claimed.path) is None
        assert {file for file in files if globs.covers(claimed.path, file)} == meant, typed
        claims.append((claimed.path, meant, os.path.exists(typed)))
    for one, its_files, exists in claims:
        for other, other_files, other_exists in claims:
            if its_files & other_files or (exists and other_exists):
                assert overlap(one, other) == bool(its_files & other_files), (one, other)


def test_brackets_are_part_of_a_name_that_exists_or_is_a_route(ledger, code):  # noqa: F811
    code.sh("touch 'src/[id].ts' 'src/[uuid].ts'")
    ledger("claim take 'src/[id].ts' 'new/[slug]/page.ts' 'src/*.{md,css}'", actor="amai")
    ledger("claim take 'src/[uuid].ts' 'new/[...slug]/page.ts' src/i.ts", actor="bo")
    for path in ("src/[id].ts", "new/*/page.ts", "src/a.css"):
        ledger("claim check", path, actor="bo", exits=1)
    code.sh("rm 'src/[id].ts'")
    ledger("claim release 'src/[id].ts'", actor="amai")


def test_what_cannot_be_honoured_is_refused(ledger, world):
    everywhere = ["!src", "src\\app.py", "src/**.py", "src/@(a|b).py", "[[:alpha:]].py", "[z-a].py"]
    everywhere += [".git/config", "a\nb", ":(glob)src", "v{1..3}.py"]
    for path in [*everywhere, "*/../a", "src/app.py:12", "src,Makefile", "src ", "Makefile/x"]:
        ledger("claim take", path, exits=2)
    first = world.ledger("first", revision=1)
    takes = [
        {"kind": "claim.take", "subject": "claim/ops", "data": {"project": "a", "paths": [path]}}
        for path in [*everywhere, "*.{a,b}"]
    ]
    assert {each["code"] for each in ledger.submit(*takes, exits=1)} == {"invalid"}
    assert {each["status"] for each in first.submit(*takes)} == {"accepted"}


def test_a_submodule_is_part_of_the_project_above_it(ledger, code, tmp_path, monkeypatch):  # noqa: F811
    lib = repository(tmp_path / "lib")
    code.git("-c protocol.file.allow=always submodule add -q", lib.path, "vendor/lib")
    ledger("claim take 'vendor/**/*.py'", actor="amai")
    monkeypatch.chdir("vendor/lib")
    assert ledger.rejected("claim take src/app.py", actor="bo") == "taken"
    Repo(".").sh("echo more >> src/app.py; git add .")
    assert "vendor/lib/src/app.py: amai" in ledger("claim check --staged", actor="bo", exits=1).err


def test_a_path_belongs_to_the_repository_that_it_lies_in(ledger, code):  # noqa: F811
    code.git("worktree add -q trees/one")
    repository(code.path / "nested")
    code.sh("ln -s src/app.py link.py; ln -s nested/src shared")
    ledger("claim take trees/one/Makefile link.py", actor="amai")
    ledger("claim take shared/app.py", actor="bo")
    rows = {(row["project"], row["path"], row["seat"]) for row in ledger.json("claim list")}
    ours = {("shop", path, "amai") for path in ("Makefile", "link.py", "src/app.py")}
    assert rows == {*ours, ("nested", "src/app.py", "bo")}
    assert "different projects" in ledger("claim take src nested/src", exits=2).err


def test_a_take_that_needs_too_many_steps_is_refused_from_revision_2(world, monkeypatch):
    monkeypatch.setattr(rules, "MOST_STEPS", 1000)
    for revision in (1, 2):
        ledger = world.ledger(f"at-{revision}", revision=revision)
        ledger("claim take", "*" + "a" * 50 + "b*.py", actor="amai")
        ran = ledger("claim take", "a" * 100 + ".py", actor="bo", exits=revision - 1)
        assert ("takes over 1,000 steps" in ran.err) == (revision == 2)
