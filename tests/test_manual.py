"""The manual's commands run, and its links lead somewhere."""

import ast
import re
import shutil
import sys

import pytest

from tests import reference
from tests.harness import PROJECT, process, program, settle
from tests.manual import blocks, run_page, sections

PAGES = sorted([*PROJECT.glob("*.md"), *PROJECT.glob("docs/*.md")])


IN_A_LEDGER = "agents memory moving-in python security teamwork"
"""These pages start with a ledger at hand. The others make their own."""


def run_by_other_tests():
    """Each page that a test passes to `run_page` by name, with the strings that its file passes."""
    found = {}
    for file in PROJECT.glob("tests/**/test_*.py"):
        calls = [n for n in ast.walk(ast.parse(file.read_text())) if isinstance(n, ast.Call)]
        given = {n.value for call in calls for n in ast.walk(call) if isinstance(n, ast.Constant)}
        for call in calls:
            is_run = getattr(call.func, "id", "") == "run_page"
            if is_run and isinstance(call.args[0], ast.Constant):
                by_section = given if len(call.args) > 1 else {None}
                found.setdefault(PROJECT / call.args[0].value, set()).update(by_section)
    return found


ELSEWHERE = run_by_other_tests()


@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=lambda page: page.name)
def test_every_command_on_a_page_is_run(world, page):
    if page not in ELSEWHERE:
        env = (
            {"LEDGER_DIR": str(world.ledger().path), "LEDGER_SEAT": "ops"}
            if page.stem in IN_A_LEDGER.split()
            else {}
        )
        run_page(page, env=env)  # Any line that fails, fails the page.
    elif None not in ELSEWHERE[page]:
        headings = [each for each in sections(page) if each in ELSEWHERE[page]]
        assert [block for each in headings for block in blocks(page, each)] == blocks(page)


def test_the_readme_links_to_every_page():
    linked = re.findall(r"\]\((docs/[^)#]+\.md)", (PROJECT / "README.md").read_text())
    assert set(linked) == {f"docs/{page.name}" for page in PROJECT.glob("docs/*.md")}


def test_a_hash_can_be_checked_with_standard_tools():
    program("jq"), program("shasum")
    assert re.search("[0-9a-f]{64}", run_page("docs/architecture.md").out)


def test_the_python_example_runs(world):
    example = re.findall(r"```python\n(.*?)```", (PROJECT / "docs/python.md").read_text(), re.S)[0]
    process([sys.executable, "-c", example])
    assert world.adopt(world.folder / "ledger").fields("task/deploy")["proven"]


def test_the_chinese_guide_runs_a_fleet(world, home):
    program("jq")
    env = {"HUB": world.hub().path, "NEW_HUB": world.hub("new.git").path}
    assert 'value was "db-1", and is now "db-2"' in run_page("README.zh.md", env=env).out
    second = world.adopt(home / "mac-2")
    assert second.json("task list --stale")[0]["owner"] == "小波"
    assert "swordfish" not in second("export log").out


def test_a_writer_is_pinned_lost_and_unpinned(world, home):
    hub, one, two = world.fleet()
    (home / "mac-1").symlink_to(one.path)
    (home / "mac-2").symlink_to(two.path)
    run_page("docs/fleet.md", "A pinned writer")
    settle(one, two)
    assert [clone.json("status")["role"] for clone in (one, two)] == ["peer", "peer"]
    assert world.clone(hub, "mac-3").fields("fact/region") == {"value": "eu"}


def follow(heading, hub, home, clone=None, **env):
    """Run one section of the fleet's page on the machine whose ledger is `clone`."""
    (home / "ledger").unlink(missing_ok=True)
    if clone:
        (home / "ledger").symlink_to(clone.path)
    return run_page("docs/fleet.md", heading, env={"HUB": hub.path, **env})


def test_a_lost_mac_is_replaced(world, home):
    hub, lost = world.fleet(0)
    lost("fact set a 1")
    follow("A Mac is lost", hub, home)
    new = world.adopt(home / "ledger")
    assert (new.json("status")["role"], new.fields("fact/a")) == ("peer", {"value": "1"})


def test_recovery_through_a_bad_week(world, home):
    hub, one, two = world.fleet()
    one("fact set precious 1")
    mirror = world.hub("mirror.git")
    follow("Backup", hub, home, one, MIRROR=mirror.path)
    assert world.clone(mirror, "mac-4").fields("fact/precious") == {"value": "1"}

    shutil.rmtree(hub.path)
    new_hub = world.hub("new.git")
    for clone in (one, two):
        follow("The hub is lost", hub, home, clone, NEW_HUB=new_hub.path)
    one.edit("log/0000/000000001.jsonl", "precious", "garbled")
    follow("The disk is damaged", hub, home, one)
    assert world.clone(new_hub, "mac-3").fields("fact/precious") == {"value": "1"}


def test_recovery_when_every_key_is_lost(world, home):
    hub, writer = world.fleet(0, pinned=True)
    for name in ("lost", "new"):
        process([program("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-C", name, "-f", name])
    writer("key add lost")
    writer("fact set a 1", actor="amai")
    new_hub = world.hub("new.git")
    follow(
        "Every key is lost", hub, home, writer, NEW_HUB=new_hub.path, NEW_KEY=world.folder / "new"
    )
    clone = world.clone(new_hub, "mac-2")
    assert clone.fields("fact/a") == {"value": "1"}
    assert [row["comment"] for row in clone.json("key list")] == ["new"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_reference_is_up_to_date():
    assert reference.PAGE.read_text() == reference.page(), "run: python -m tests.reference"


def test_every_command_has_an_example():
    for path, command in reference.commands():
        assert " ".join(path[1:]) in command.help.partition("\b")[2], path


def test_every_rejection_code_in_the_rules_is_documented():
    source = "".join(path.read_text() for path in PROJECT.glob("ledger/**/*.py"))
    used = set(re.findall(r'[rR]efusal\(\s*"([a-z-]+)"', source))
    assert len(used) > 15
    assert used - reference.rejection_codes().keys() == set()
