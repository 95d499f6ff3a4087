import json

import pytest

from tests import forgery


def rewrite(ledger, name, change, encoding="utf-8"):
    view = ledger.view(name)
    change(view)
    text = json.dumps(view, indent=4, ensure_ascii=False).replace("\n", "\r\n")
    forgery.overwrite(ledger.path / "state" / f"{name}.json", text.encode(encoding))


@pytest.mark.parametrize("how", ["left in place", "refused", "overtaken by a write", "committed"])
def test_an_edit_becomes_an_intent_that_expects_the_edited_version(ledger, how):
    ledger.edit("state/current.json", "mac-3", "mac-7")
    if how == "refused":
        ledger.git("commit -am fix", exits=1)
    elif how == "overtaken by a write":
        assert "Your copy" in ledger("fact set a 1").err
    elif how == "committed":
        forgery.commit_past_hooks(ledger)
    ledger("adopt --why 'it did move'")
    intent = ledger.entries()[-1]["intent"]
    assert (intent["data"], intent["expect"]) == ({"machine": "mac-7"}, 2)
    assert intent["why"] == "it did move"
    assert "no hand edit" in ledger("adopt --why again").err


def test_an_edit_of_a_version_that_has_moved_on_is_rejected(ledger):
    ledger.edit("state/current.json", "mac-3", "mac-7")
    ledger("seat place amai mac-5 --expect 2 --why first")
    assert ledger.rejected("adopt --why late") == "stale-version"
    assert ledger.fields("seat/amai")["machine"] == "mac-5"


def test_a_dry_run_leaves_the_edit_where_it_is(ledger):
    ledger.edit("state/current.json", "mac-3", "mac-7")
    assert ledger.json("adopt --dry-run")["version"] == 3
    assert "mac-7" in (ledger.path / "state/current.json").read_text()
    assert "needs a reason" in ledger("adopt", exits=2).err
    ledger("repair")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_edits_of_all_four_views(ledger, encoding):
    ledger("goal set g Launch")
    for name in "abc":
        ledger(f"task add {name} {name}")
    ledger("task claim c", actor="amai")

    def plan(view):
        view["tasks"]["a"] |= {"title": "新标题", "status": "in_progress", "owner": "Bo"}
        view["tasks"]["New"] = {"title": "Added", "priority": 1}
        del view["tasks"]["b"]

    rewrite(ledger, "task-plan", plan, encoding)
    rewrite(ledger, "goal", lambda v: v["goals"]["g"].update(status="closed", outcome="shipped"))
    rewrite(ledger, "current", lambda v: v["seats"].pop("amai"))
    rewrite(ledger, "current-task", lambda v: v["seats"]["amai"].update(proven="ok", status="done"))
    ledger("adopt --why edited")

    tasks = ledger.view("task-plan")["tasks"]
    assert {name: (row["status"], row["owner"]) for name, row in tasks.items()} == {
        "a": ("in_progress", "bo"),
        "b": ("dropped", None),
        "c": ("done", "amai"),
        "new": ("todo", None),
    }
    assert (tasks["a"]["title"], tasks["c"]["proven"]) == ("新标题", "ok")
    assert ledger.fields("goal/g")["outcome"] == "shipped"
    assert ledger.fields("seat/amai")["retired"] is True


def test_what_cannot_be_expressed_is_listed_and_kept(ledger):
    rewrite(ledger, "current", lambda v: v["seats"]["amai"].update(machine="mac-7", mood="tired"))
    ledger.edit("state/goal.json", "{", "{{")
    (ledger.path / "state/extra.json").write_text("{}")
    said = ledger("adopt --why edited", exits=1).err
    assert "no intent sets mood to tired" in said
    assert "broken JSON" in said and "state/extra.json" in said
    assert ledger.fields("seat/amai") == {"machine": "mac-7"}
    assert len(list(ledger.path.glob(".git/ledger/set-aside/*/state/*"))) == 3
