from functools import partial

import pytest
from ruamel.yaml import YAML

from ledger import Ledger
from ledger.features.claims import paths
from tests.harness import PROJECT, Repo, cut_off, process


def repository(path, origin=None):
    (path / "src").mkdir(parents=True)
    for name in ("src/app.py", "src/说明.md", "Makefile"):
        (path / name).write_text(name)
    repo = Repo(path)
    repo.sh("git init -q; git add .; git commit -qm first")
    if origin:
        repo.git("remote add origin", origin)
    return repo


@pytest.fixture
def code(tmp_path, monkeypatch):
    repo = repository(tmp_path / "shop")
    monkeypatch.chdir(repo.path)
    return repo


def held(ledger):
    return {(row["seat"], row["path"]) for row in ledger.json("claim list")}


def test_a_take_is_all_or_none_and_its_refusal_teaches(ledger, code):
    ledger("claim take src --why renaming", actor="amai")
    refused = ledger("claim take Makefile 'SRC/*.py'", actor="bo", exits=1).err
    assert "amai holds src/ in shop" in refused and "renaming" in refused
    ledger("claim take src/app.py", actor="amai")
    assert held(ledger) == {("amai", "src/"), ("amai", "src/app.py")}
    ledger("claim release", actor="amai")
    assert not (ledger.path / "state/claims.json").exists()
    ledger("claim take .", actor="bo")
    assert ledger.rejected("claim take new/file.txt", actor="amai") == "taken"


def test_a_path_means_the_same_from_anywhere(ledger, code, tmp_path, monkeypatch):
    (tmp_path / "link").symlink_to(code.path)
    monkeypatch.chdir(code.path / "src")
    ledger("claim take ./app.py ../src/app.py", tmp_path / "link/src/app.py", actor="amai")
    assert held(ledger) == {("amai", "src/app.py")}
    assert "outside the project shop" in ledger("claim take ../../other", exits=2).err
    ledger("claim take ''", exits=2)
    monkeypatch.chdir(tmp_path)
    assert "--project" in ledger("claim take src", exits=2).err
    assert ledger.rejected("claim take src --project Shop") == "taken"


def test_clones_and_work_trees_share_a_project_and_others_do_not(
    ledger, code, tmp_path, monkeypatch
):
    ledger("claim take src", actor="amai")
    code.git("worktree add -q ../tree")
    repository(tmp_path / "a", "git@example.test:team/Shop.git")
    repository(tmp_path / "b", "https://example.test/team/shop/")
    repository(tmp_path / "c").git("config ledger.project shop")
    repository(tmp_path / "blog")
    with Ledger(ledger.path) as handle:
        for folder in ("tree", "a", "b", "c", "blog"):
            file, shared = tmp_path / folder / "src/new/file.py", folder != "blog"
            assert (
                bool(handle._client.read(partial(paths.claims_on_file, path=file, actor="bo")))
                == shared
            )
            monkeypatch.chdir(tmp_path / folder)
            ledger("claim check src/app.py", actor="bo", exits=int(shared))


def test_a_claim_lapses_unless_renewed(ledger, code, later):
    ledger("claim take src Makefile --ttl 10m", actor="amai")
    later(500)
    ledger("claim renew src", actor="amai")
    later(500)
    assert held(ledger) == {("amai", "src/")}
    ledger("claim take Makefile", actor="bo")
    assert ledger.rejected("claim renew Makefile", actor="amai") == "not-owner"
    later(500)
    ledger("claim renew --ttl 1h", actor="amai")
    assert held(ledger) == {("amai", "src/"), ("bo", "Makefile")}


def test_releasing_anothers_needs_a_reason(ledger, code):
    ledger("claim take src", actor="amai")
    assert ledger.rejected("claim release src") == "not-owner"
    assert ledger.rejected("claim release --seat amai") == "not-owner"
    ledger("claim release --seat amai --why 'amai is gone'")
    assert held(ledger) == set()
    assert ledger.rejected("claim renew", actor="amai") == "not-owner"


@pytest.mark.parametrize("hook", ["plain", "framework"])
def test_the_hook_refuses_a_commit_that_touches_anothers_claim(ledger, code, monkeypatch, hook):
    [declared] = [h for h in YAML().load(PROJECT / ".pre-commit-hooks.yaml") if "claims" in h["id"]]
    if hook == "plain":
        (code.path / ".git/hooks/pre-commit").write_text(f"#!/bin/sh\nexec {declared['entry']}\n")
        (code.path / ".git/hooks/pre-commit").chmod(0o755)
    else:
        config = {"repos": [{"repo": "local", "hooks": [declared | {"language": "system"}]}]}
        YAML().dump(config, code.path / ".pre-commit-config.yaml")
        code.git("add .")
        process(["pre-commit", "install"], cwd=code.path)
    ledger("claim take 'src/*.md'", actor="amai")
    (
        ledger.path / ".git/ledger/index.sqlite"
    ).unlink()  # The hook must then work in two repositories.
    monkeypatch.setenv("LEDGER_DIR", str(ledger.path))
    monkeypatch.setenv("LEDGER_SEAT", "bo")
    code.sh("echo more >> src/app.py; git commit -qam free")
    for change in ("echo more >> src/说明.md", "git mv src/说明.md moved.md"):
        assert "src/说明.md: amai holds" in code.sh(f"{change}; git commit -qam held", exits=1).said
    code.git("commit -qam mine", env={"LEDGER_SEAT": "amai"})


def test_a_merge_of_the_holders_own_work_is_let_through(ledger, code):
    ledger("claim take src", actor="amai")
    code.sh(
        "git switch -qc theirs; echo more >> src/app.py; git commit -qam theirs; git switch -q -;"
        "git merge -q --no-ff --no-commit theirs"
    )
    ledger("claim check --staged", actor="bo")
    code.sh("echo mine >> src/app.py; git add src")
    ledger("claim check --staged", actor="bo", exits=1)


def test_without_seats_the_login_name_holds_and_checks(ledger, code):
    ledger("claim take src", actor=None)
    ledger("claim check src", actor=None)
    assert "quote the glob" in ledger("claim take", *range(201), exits=2).err


def test_a_check_asks_the_hub_and_in_an_outage_goes_by_its_copy(world, code):
    _, one, two = world.fleet()
    two("claim check src", actor="bo")
    one("claim take src", actor="amai")
    two("claim check src", actor="bo", exits=1)
    with cut_off(two):
        assert "unconfirmed since" in two("claim check Makefile", actor="bo").err
        two("claim check src", actor="bo", exits=1)
