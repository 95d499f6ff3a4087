"""Each denial of the gate, what ends it, and that nothing else does."""

import json
from contextlib import closing

import pytest

from ledger.frontends.mcp import tools
from ledger.service.client import Client
from tests.frontends.test_mcp import talk
from tests.gate.scenes import Session, act, at_work, move, news, wired, write
from tests.harness import LEDGER, cut_off, queued


@pytest.fixture
def moved(ledger):
    """bo has read db.host by name, and it has changed since."""
    ledger("fact set db.host db-1")
    ledger("show fact/db.host", actor="bo")
    act(ledger, exits=0)
    move(ledger)
    return ledger


@pytest.fixture
def stale(ledger):
    move(at_work(ledger))
    news(ledger)
    return ledger


@pytest.mark.parametrize("reading", ["news", "brief", "show fact/db.host"])
def test_every_call_is_stopped_until_the_seat_reads(moved, reading):
    denial = act(moved, exits=2).err
    assert '"db-2"' in denial and denial.endswith(f"ledger -C {moved.path} --as bo news\n")
    for other in ("fact list", "checkpoint x", "news --peek", "show fact/db.host --at 2"):
        moved(other, actor="bo")
    for tool in ("Bash", "Edit", "mcp__github__merge", "apply_patch"):
        act(moved, tool=tool, exits=2)
    act(moved, seat="amai", exits=0)
    moved(reading, actor="bo")
    assert act(moved, exits=0).said == ""


def test_no_denial_ends_by_the_clock_or_a_new_turn(moved, later):
    act(moved, exits=2, turn_id="1")
    assert "db-2" in act(moved, exits=0, hook_event_name="UserPromptSubmit").out
    act(moved, exits=2, turn_id="2")
    later(7 * 86400)
    act(moved, exits=2)
    news(moved)
    later(7 * 86400)
    act(moved, "psql -h db-1", exits=2)


@pytest.mark.parametrize(
    ("step", "actor"),
    [
        ("replan mig --why same", "bo"),
        ("replan mig --why same", "ops"),
        ("release mig", "bo"),
        ("block mig --why unsure", "bo"),
    ],
)
def test_a_stale_task_stops_its_holder_until_it_is_dealt_with(stale, step, actor):
    denial = act(stale, exits=2).err
    assert all(part in denial for part in ('"db-1"', '"db-2"', "task replan mig", "task_replan"))
    act(stale, seat="amai", exits=0)
    stale(f"task {step}", actor=actor)
    if actor != "bo":
        assert "is stale" not in (denial := act(stale, exits=2).err) and '"same"' in denial
        news(stale)
    assert act(stale, exits=0).said == ""
    act(stale, "psql -h db-1", exits=2)


def test_a_stale_task_that_is_not_started_stops_nothing(ledger):
    ledger("fact set db.host db-1")
    ledger("task add mig Migrate --cite fact/db.host --for bo")
    move(ledger)
    news(ledger)
    act(ledger, exits=0)


HARMLESS = r"""
ledger news
ledger -C '/a b' --as bo --json news 2>&1
cd /srv/app && ledger news 2>&1 | head -20
LEDGER_SEAT=bo /opt/bin/git-ledger task prove mig 'a; b && $(c)' --why "run"
git ledger show fact/run; timeout 20 python3 -m ledger brief
ledger note "$(date): moved off db-1" >/dev/null
ledger task show "$TASK"
grep -rn db-1 . | sort -u | head
git -C app --no-pager log -S db-1 --oneline && git status
git grep -w run; git log -S foreach
find . -name '*.env' | xargs grep -l db-1
sed -n 1,20p .env; awk -F= '$2 > 3 {print $1}' .env
for f in *.yml; do cat "$f"; done
set -euo pipefail; command -v ledger && ledger --json news | python3 -m json.tool
"""
ACTIONS = r"""
ledger run x -- ./deploy
ledger --as bo run x -- ./deploy
ledger r''un x -- ./deploy
ledger news && ./deploy
ledger news; ./deploy
ledger news | sh
ledger news > config.py
ledger news >&config.py
ledger note "$(./deploy)"
ledger note "$(echo $(./deploy))"
ledger note `./deploy`
ledger $VERB x -- ./deploy
ledger {run,x} -- ./deploy
ledger note <(./deploy)
ledger task done mig --check ./deploy
ledger task done mig --check=./deploy
ledger proposal resume p -- ./deploy
ledger proposal --as bo resume p -- ./deploy
ledger wake $HOW
PATH=. ledger news
./ledger news
./cat .env
ledger news 'unclosed
sudo cat .env
env X=1 ./deploy
find . -exec ./deploy {} +
find . -delete
ls | xargs rm
ls | xargs ./deploy
sed -i s/a/b/ app.py
sed -n 'w out' app.py
awk 'BEGIN {system("./deploy")}'
sort -o out in
cat < "$(./deploy)"
echo hi > /dev/tcp/localhost/1
git push
git branch -D old
git -c core.pager=./deploy log
git diff --output=app.py
git grep -O./deploy x
DB_HOST=db-2
"""


def test_reading_and_the_ledgers_own_commands_always_pass(stale):
    quoted = "ledger note \"$(cat <<'EOF'\nran $(x) on db-1\nEOF\n)\""
    for command in (*HARMLESS.strip().splitlines(), quoted):
        assert act(stale, command, exits=None) == (0, "", ""), command
    for tool in ("mcp__ledger__news", "mcp__ledger__task_prove", "Read"):
        act(stale, tool=tool, exits=0)
    more = (
        "ledger news\n./deploy",
        "cat <<EOF\n$(./deploy)\nEOF",
        "cat " + "x" * 100_000 + ";./go",
    )
    for command in (*ACTIONS.strip().splitlines(), *more):
        assert act(stale, command, exits=None).status == 2, command


def test_a_replaced_value_is_denied_however_it_was_learnt(ledger, tmp_path):
    ledger("fact set db.host db-1.internal")
    move(ledger, "db-2.internal")
    denial = act(ledger, "psql -h db-1.internal", exits=2).err
    assert '"db-1.internal"' in denial and 'db.host is now "db-2.internal"' in denial
    assert '--as bo fact allow db.host --why "…"' in denial and "moved" in denial
    act(ledger, {"db": {"hosts": ["db-1.internal"]}}, tool="mcp__db__query", exits=2)
    write(ledger, tmp_path / "app.py", "HOST = 'db-1.internal'", exits=2)
    write(ledger, tmp_path / "CLAUDE.md", "Use db-1.internal.", exits=2)
    mending = {"file_path": "app.py", "old_string": "db-1.internal", "new_string": "HOST"}
    assert act(ledger, mending, tool="Edit", exits=0).said == ""
    patch = "*** Begin Patch\n*** Update File: a.py\n-db-1.internal\n db-1.internal\n+{}\n"
    act(ledger, patch.format("x"), tool="apply_patch", exits=0)
    act(ledger, patch.format("db-1.internal"), tool="apply_patch", exits=2)
    act(ledger, {"command": "./go", "description": "off db-1.internal"}, exits=0)
    for beside in ({"env": {"HOST": "db-1.internal"}}, {"workdir": "/mnt/db-1.internal"}):
        act(ledger, {"command": "./go"} | beside, tool="exec", exits=2)
        act(ledger, {"command": "ls"} | beside, tool="exec", exits=0)
    act(ledger, {"instruction": "Empty db-1.internal"}, tool="mcp__agent__ask", exits=2)
    move(ledger, "db-1.internal")
    assert act(ledger, "psql -h db-1.internal", exits=0).said == ""
    ledger("fact unset db.host --expect any --why gone")
    for old in ("db-1.internal", "db-2.internal"):
        assert "db.host is retired" in act(ledger, f"ping {old}", exits=2).err


def test_some_actions_are_only_told_of_a_replaced_value(ledger, tmp_path):
    ledger("fact set db.host db-1")
    move(ledger)
    for command in (
        "pg_dump -h db-1 | psql -h db-2",
        "git commit -am 'Leave db-1' && ./test",
        "git commit -m \"$(cat <<'EOF'\nLeave db-1\nEOF\n)\"",
        "echo 'we left db-1' >> NOTES.md",
        "mkdir -p docs && cat > docs/a.md <<'EOF'\nwe left db-1\nEOF\nmake docs",
    ):
        assert (
            "db-2" in act(ledger, command, exits=0).json["hookSpecificOutput"]["additionalContext"]
        )
    assert "db-2" in write(ledger, tmp_path / "docs/ops.md", "It was db-1.", exits=0).out
    for command in ("git commit -m x && ping db-1", "git push db-1", "ping db-1 > NOTES.md"):
        act(ledger, command, exits=2)
    ledger("show fact/db.host", actor="bo")
    move(ledger, "db-3")
    act(ledger, "pg_dump -h db-2 | psql -h db-3", exits=2)  # The exemption is from no other denial.


def test_a_value_that_does_not_bind_the_seat_is_only_told(ledger):
    ledger("seat place bo mac-1 --project shop")
    for name, old, more in (("a", "b-1", ["--minor"]), ("b", "h-1", []), ("c", "p-1", [])):
        ledger("fact set --project", "blog" if name == "c" else "shop", name, old)
        move(ledger, "new-1", name, *more)
    ledger("fact set replica h-1")
    for old in ("b-1", "h-1", "p-1"):
        assert "new-1" in act(ledger, f"./use {old}", exits=0).out
    act(ledger, "./use p-1", seat="amai", exits=2)
    move(ledger, "h-2", "replica")
    act(ledger, "./use h-1", exits=2)


def test_a_number_counts_alone_for_a_session_that_was_shown_it_until_it_reads(ledger):
    ledger("fact set db.port 5432")
    ledger("fact set retries 30")
    ledger("fact list", actor="bo")
    move(ledger, "6432", "db.port")
    move(ledger, "50", "retries")
    told = act(ledger, "./try 30", exits=0).json["hookSpecificOutput"]
    assert told["hookEventName"] == "PreToolUse" and "6432" in told["additionalContext"]
    assert act(ledger, "./try 30", exits=0).said == ""
    act(ledger, "psql -p 5432", exits=2)
    act(ledger, "psql -p 5432", seat="amai", exits=0)
    news(ledger)
    act(ledger, "psql -p 5432", exits=0)
    act(ledger, "DB_PORT=5432 psql", exits=2)


@pytest.mark.parametrize("revision", [2, 3])
def test_an_allowance_covers_one_seat_and_the_values_replaced_so_far(world, revision):
    ledger = world.ledger(revision=revision)
    ledger("seat place bo mac-1")
    ledger("fact set db.host db-1")
    move(ledger)
    ledger("fact allow db.host", actor="bo", exits=1)
    ledger("fact allow db.host --why x --seat amai", actor="bo", exits=1)
    ledger("fact allow db.host --why x --dry-run", actor="bo")
    act(ledger, "ping db-1", exits=2)
    ledger("fact allow db.host --why 'copying the rows'", actor="bo")
    assert act(ledger, "ping db-1", exits=0).said == ""
    assert ledger.json("show fact/db.host")["version"] == 2
    assert "bo may use the values replaced up to version 2" in ledger("impact fact/db.host").out
    move(ledger, "db-3")
    act(ledger, "ping db-1", exits=0)
    act(ledger, "ping db-2", exits=2)
    act(ledger, "ping db-1", seat="amai", exits=2)
    ledger("fact allow db.host --why asked --seat amai")
    act(ledger, "ping db-2", seat="amai", exits=0)
    assert ("fact.allow" in str(ledger.entries())) == (revision == 3)


def test_an_allowance_is_outside_roles_and_writers(ledger, tmp_path):
    ledger("fact set db.host db-1")
    move(ledger)
    policy = {"roles": {"all": {"members": ["ops"]}}, "writers": {"fact/*": "ops"}}
    (tmp_path / "policy.json").write_text(json.dumps(policy))
    ledger("policy apply --why strict", tmp_path / "policy.json")
    assert ledger.rejected("fact set other 1", actor="bo") == "not-allowed"
    ledger("fact allow db.host --why needed", actor="bo")


def test_mcp_can_end_each_denial(ledger, tmp_path):
    code = wired(at_work(ledger), tmp_path / "app", {".env": "DB=db-1"})
    move(ledger)
    assert ".env:1" in act(ledger, exits=2, cwd=str(code)).err

    async def conversation(_client, call):
        assert (await call("news"))["news"][0]["copies"] == [".env:1"]
        assert ".env:1" in (await call("task_replan", task="mig", why="same"))["copies"][0]
        await call("fact_allow", name="db.host", paths=[".env"], why="a fixture")

    talk(conversation, [*LEDGER, "-C", ledger.path, "--as", "bo", "mcp"])
    act(ledger, exits=0, cwd=str(code))
    act(ledger, "ping db-1", exits=2, cwd=str(code))


def test_what_the_ledger_shows_marks_a_replaced_value(ledger):
    at_work(ledger)("remember 'orders live on db-1' --name orders", actor="bo")
    ledger("checkpoint migrating --next 'psql -h db-1'", actor="bo")
    ledger("note 'db-1 is slow'", actor="bo")
    ledger("message send bo 'restart db-1'")
    ledger("task add t 'Vacuum db-1' --for bo")
    move(ledger)
    mark = '"db-1" is replaced: db.host is now "db-2"'
    for command in ("brief", "recall db-1", "message inbox", "task list", "show task/t"):
        lines = [line for line in ledger(command, actor="bo").out.splitlines() if "db-1" in line]
        assert lines and all("db-2" in line for line in lines), command
    assert f"[{mark}] Next: psql -h db-1" in ledger("brief", actor="bo").out
    shown = ledger.json("show task/t")
    assert shown["fields"]["title"] == "Vacuum db-1"
    assert shown["replaced"] == [{"fact": "db.host", "text": mark}]
    assert len(ledger("brief --budget 400", actor="bo").out) <= 400


def test_fact_get_prints_the_bare_value_and_a_script_reads_for_no_session(ledger):
    ledger("fact set db.host db-1")
    session = Session(ledger, "a")
    assert session("fact get db.host").out == "db-1\n"
    move(ledger, "db-2 (was db-1)")
    assert ledger("fact get db.host", actor="bo").out == "db-2 (was db-1)\n"
    session.act(exits=2)
    ledger("fact set limits --value-json", '{"a": 1}')
    assert json.loads(ledger("fact get limits").out) == {"a": 1}
    ledger("fact unset limits --expect 1 --why gone")
    assert ledger("fact get limits", exits=None)[:2] == (
        ledger("fact get no", exits=None).status,
        "",
    )


def test_hermes_is_answered_in_its_own_shape(moved):
    denied = act(moved, exits=0, hook_event_name="pre_tool_call", tool="terminal").json
    assert denied["action"] == "block" and "db-2" in denied["message"]
    turn = json.dumps({"hook_event_name": "pre_llm_call", "extra": {"is_first_turn": False}})
    assert "db-2" in moved("guard brief", actor="bo", stdin=turn).json["context"]
    assert act(moved, exits=0, hook_event_name="pre_tool_call", tool="terminal").said == ""


def test_a_change_on_another_machine_counts_at_once(world, pinned, tmp_path):
    _, one, two = world.fleet(pinned=pinned)
    one("fact set db.host db-1 --pushed")
    two("note here --pushed --wait 0", exits=None)
    for clone in (two, one, two):
        clone("sync")
    act(two, "ping db-1", exits=0)
    move(one)
    act(two, "ping db-1", exits=2)
    move(one, "db-3")
    (tmp_path / "app").mkdir()
    (tmp_path / "app/.env").write_text("DB=db-2")
    two("guard copies", tmp_path / "app", exits=1)
    move(one, "db-4")
    with closing(Client(two.path, "bo")) as client:
        assert tools.call(client, "fact_get", {"name": "db.host"})["fields"]["value"] == "db-4"


def test_a_moved_or_retired_seat_is_stopped_even_from_mending(world, tmp_path):
    _, one, two = world.fleet()
    two("fact set db.host db-1")
    one("seat place bo mac-1")
    code = wired(one, tmp_path / "app", {".env": "DB=db-1"})
    act(one, exits=0)
    move(two)
    two("seat place bo mac-2 --expect 1 --why 'mac-1 is going'")
    denial = write(one, code / ".env", "DB=db-2", exits=2).err
    assert "bo now works on mac-2" in denial and "mac-1 is going" in denial
    act(one, "cat .env; ledger news", exits=0)
    two("seat place bo mac-1 --expect 2 --why back")
    write(one, code / ".env", "DB=db-2", exits=0)
    two("seat retire bo --expect 3 --why done")
    assert "bo is retired" in write(one, code / "x", "", exits=2).err


def test_an_outage_stops_each_session_once_and_then_warns_of_values(world):
    _, one = world.fleet(0)
    one("fact set db.host db-1")
    sessions = [Session(one, "a"), Session(one, "b"), Session(one, "a", "cy")]
    sessions.append(Session(one, "a", agent_id="child"))
    for _ in range(2):
        with cut_off(one):
            for each in sessions:
                assert each.act("cat .env", exits=0).said == ""
                assert "unconfirmed since" in each.act(exits=2).err
                assert each.act(exits=0).said == ""
                assert "db.host may have" in each.act("ping db-1", exits=0).json["systemMessage"]
        one("sync")
        assert sessions[0].act("ping db-1", exits=0).said == ""


def test_a_queued_replan_or_allowance_counts_on_its_own_clone(world):
    _, one, two = world.fleet()
    move(at_work(one))
    news(one)
    with cut_off(one):
        act(one, exits=2)
        act(one, exits=2)
        one("task replan mig --why same --wait 0", actor="bo", exits=4)
        act(one, exits=0)
        act(one, "ping db-1", exits=2)
        one("fact allow db.host --why needed --wait 0", actor="bo", exits=4)
        act(one, "ping db-1", exits=0)
        assert "is stale" in act(two, exits=2).err


def test_only_the_value_that_took_its_place_exempts_an_old_one(ledger):
    for name, old, new in (("workers", 1, 2), ("hosts", ["a-1", "b-1"], ["a-1", "c-1"])):
        for value in (old, new):
            ledger("fact set --expect any --why x", name, "--value-json", json.dumps(value))
    for command in ("WORKERS=1 ./go 2>&1", "./go a-1 b-1"):
        act(ledger, command, exits=2)
    for command in ("./go 'workers: 1 -> 2'", "./go s/WORKERS=1/WORKERS=2/", "./copy b-1 c-1"):
        act(ledger, command, exits=0)


def test_a_value_counts_however_it_is_quoted_or_nested(ledger):
    for name, old in (("disk", "/Volumes/Old Disk/x"), ("deploy.branch", "main")):
        ledger("fact set", name, old)
        move(ledger, "other", name)
    for command in (r"./go /Volumes/Old\ Disk/x", './go /Volumes/"Old Disk"/x'):
        act(ledger, command, exits=2)
    act(ledger, {"deploy": {"to": "a", "branch": "main"}}, tool="mcp__ci__run", exits=2)
    act(ledger, {"docs": {"branch": "main"}, "deploy": 1}, tool="mcp__ci__run", exits=0)


def test_a_queued_replan_counts_behind_a_queued_change(world):
    _, first, _ = world.fleet()
    move(at_work(first))
    news(first)
    queued(first, "fact set db.host db-3 --expect 2 --why again")
    queued(first, "task replan mig --why same --cite fact/db.host@3", actor="bo")
    with cut_off(first):
        assert "is stale" not in act(first, exits=None).said
