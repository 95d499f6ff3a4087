"""The backup at 3 a.m., and the restore on the worst day."""

import http.server
import json
import os
import shutil
import threading
import time
import zlib
from unittest import mock

import pytest

from benchmarks.sshd import serving
from ledger import Ledger
from ledger.storage.replica.reporter import Reporter
from tests.harness import cli, cut_off, eventually, program


def hook(repo, name, script):
    (repo.path / "hooks" / name).write_text(f"#!/bin/sh\n{script}\n")
    (repo.path / "hooks" / name).chmod(0o755)
    return repo.path / "hooks" / name


def test_backup_reaches_the_hub_and_every_mirror_and_then_commits_nothing(world):
    hub, writer = world.fleet(0, pinned=True)
    mirrors = [world.hub(f"m{number}.git") for number in range(2)]
    for mirror in mirrors:
        writer.git("remote add", mirror.path.stem, mirror.path)
    writer("fact set a 1")
    assert writer.json("status")["backup"]["unpushed"] == 1
    assert writer.json("backup")["remotes"] == ["origin", "m0", "m1"]
    main = writer.main
    assert writer("backup --quiet").said == ""
    assert {repo.main for repo in (hub, writer, *mirrors)} == {main}
    assert writer.json("status")["backup"]["unpushed"] == 0
    assert writer.json("backup --drill")["restored"] == {"origin": 2, "m0": 2, "m1": 2}


def test_one_dead_mirror_does_not_stop_the_others(world):
    _, writer = world.fleet(0, pinned=True)
    mirror = world.hub("mirror.git")
    writer.sh(f"git remote add dead /nowhere; git remote add live {mirror.path}")
    assert "dead" in writer("backup", exits=4).err
    assert mirror.main == writer.main


def test_without_a_remote_it_says_how_to_add_one(world):
    ledger = world.ledger()
    for command in ("backup", "sync", "backup --drill", "fact set a 1 --pushed"):
        assert "git remote add origin" in ledger(command, exits=1).err
    assert len(ledger.entries()) == 1


def test_a_remote_whose_head_names_master_is_mended(world):
    hub = world.hub(branch="master")
    writer = world.ledger(hub=hub, pinned=True)
    assert hub.git("symbolic-ref HEAD").out == "refs/heads/main\n"
    hub.git("symbolic-ref HEAD refs/heads/master")
    assert "checked out no log" in writer("backup --drill", exits=1).err
    hub.git("symbolic-ref HEAD refs/heads/master")
    assert "pointed HEAD" in writer("backup").err
    writer("backup --drill")


def test_the_drill_notices_a_remote_that_lost_entries(world):
    hub, writer = world.fleet(0, pinned=True)
    writer("fact set a 1 --pushed")
    hub.git("update-ref refs/heads/main main~1")
    assert "lacks 1 entry" in writer("backup --drill", exits=1).err


def test_damage_is_never_pushed(world):
    hub, writer = world.fleet(0, pinned=True)
    writer("seat place amai mac-3")
    blob, good = writer.git("rev-parse main:state/current.json").out.strip(), hub.main
    loose = writer.path / ".git/objects" / blob[:2] / blob[2:]
    content = zlib.decompress(loose.read_bytes()).replace(b"mac-3", b"mac-7")
    loose.unlink()
    loose.write_bytes(zlib.compress(content))
    assert "state/current.json" in writer("backup", exits=3).err
    assert hub.main == good
    assert "restored the lost git objects" in writer("repair").err
    writer("backup")


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("echo not you >&2; exit 1", "not you"),
        ("echo 'No space left on device' >&2; exit 1", "No space left"),
        ("touch ../hanging; sleep 600", "no answer within"),
    ],
)
def test_a_failing_remote_is_named_and_the_next_run_catches_up(world, script, words):
    hub, writer = world.fleet(0, pinned=True)
    writer("fact set a 1")
    obstacle = hook(hub, "pre-receive", script)
    running = writer.start("backup --timeout 4")
    if "sleep" in script:
        eventually((world.folder / "hanging").exists)
        writer("fact set while-on-the-network 1")
        assert writer.json("backup --timeout 0.1", exits=4)["code"] == "locked"
    assert words in running.communicate(timeout=60)[1]
    assert running.returncode == 4
    obstacle.unlink()
    writer("backup")
    assert hub.main == writer.main


def test_a_remote_that_is_really_full(world):
    hub, writer = world.fleet(0, pinned=True)
    (world.folder / "big").write_bytes(os.urandom(300_000))
    writer("record add big")
    writer.git("config remote.origin.receivepack", "trap '' XFSZ; ulimit -f 64; git-receive-pack")
    assert "origin" in writer("backup", exits=4).err
    writer.git("config --unset remote.origin.receivepack")
    writer("backup")
    assert hub.main == writer.main


class Recorder(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.bodies.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(200)
        self.end_headers()

    def do_GET(self):
        self.server.bodies.append(self.headers["Authorization"])
        self.send_response(401)
        self.send_header("WWW-Authenticate", "Basic")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.HTTPServer(("127.0.0.1", 0), Recorder) as server:
        server.bodies = []
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_password_in_a_url_reaches_neither_output_nor_alerts_nor_the_log(world, server):
    url = f"http://me:hunter2-pw@127.0.0.1:{server.server_port}/ledger.git"
    said = cli("init ledger --remote", url).said
    ledger = world.adopt(world.folder / "ledger")
    ledger("alert set --command", f"cat >> {world.folder}/told")
    for command in ("backup", "--json backup", "backup --drill", "sync", "status", "doctor"):
        said += ledger(command, exits=None).said
    said += cli("restore", url, "again", exits=4).said + (world.folder / "told").read_text()
    assert "127.0.0.1" in said
    assert "hunter2" not in said + ledger.git("log -p").out
    assert not (world.folder / "again").exists()


def test_the_users_credential_helper_is_asked_and_nothing_prompts(ledger, server):
    ledger.git(f"remote add origin http://127.0.0.1:{server.server_port}/ledger.git")
    assert "prompts disabled" in ledger("backup", exits=4).err
    ledger.git("config credential.helper", "!echo username=me; echo password=pw; :")
    ledger("backup", exits=4)
    assert "Basic bWU6cHc=" in server.bodies


def test_a_failure_an_old_backup_and_the_recovery_are_each_announced_once(world, server, skew):
    _, writer = world.fleet(0, pinned=True)
    writer(f"alert set json://127.0.0.1:{server.server_port}/secret-path")
    assert "secret-path" not in writer("alert show").said + writer.git("log -p").out
    assert (writer.path / ".git/ledger/alerts.json").stat().st_mode & 0o077 == 0

    def announced():
        for _ in range(2):
            writer("backup", exits=None)
        found, server.bodies = [body["message"][:22] for body in server.bodies], []
        return found

    assert announced() == []
    with cut_off(writer):
        assert announced() == ["The backup failed: can"]
        skew(3 * 3600)
        assert announced() == ["The last good backup i"]
    assert announced() == ["The backup works again", "The backup is up to da"]
    writer("alert set --daily")
    assert announced() == ["The backup is fine: th"]


def test_a_job_that_does_not_start_is_announced_by_a_fetch_but_not_after_a_sleep(
    world, alerts, later, monkeypatch
):
    _, one = world.fleet(0)
    one("schedule install --backend cron")
    told, awake = alerts(one), time.monotonic
    later(3 * 3600)
    one("sync --fetch")
    assert told() == ""
    monkeypatch.setattr(time, "monotonic", lambda: awake() + 3 * 3600)
    for command in ("sync --fetch", "sync --fetch", "backup"):
        one(command)
    idle, recovery = told().splitlines()
    assert "has not run" in idle and "works again" in recovery


def test_a_backup_that_this_disk_fails_is_announced(world, alerts):
    _, one = world.fleet(0)
    told = alerts(one)
    with mock.patch("ledger.sync.remote_state.update", side_effect=OSError(28, "No space left")):
        one("backup", exits=4)
    assert "The backup failed" in told() and "No space left" in told()


def test_an_alert_that_could_not_be_sent_is_tried_again(world):
    _, writer = world.fleet(0, pinned=True)
    writer("alert set --command", f"cat >> {world.folder}/later/told")
    with cut_off(writer):
        assert "could not send" in writer("backup", exits=4).err
        (world.folder / "later").mkdir()
        writer("backup", exits=4)
    assert "The backup failed" in (world.folder / "later/told").read_text()
    writer("alert test")
    writer("alert set nonsense", exits=2)


@pytest.fixture
def sshd(tmp_path):
    with serving(program("sshd"), tmp_path / "ssh") as address:
        yield address


def test_backup_and_restore_through_a_real_sshd(world, sshd):
    hub = world.hub(branch="master")
    url = f"{sshd}{hub.path}"
    assert (
        "git symbolic-ref HEAD refs/heads/main"
        in cli("init first --writer pinned --remote", url).err
    )
    first = world.adopt(world.folder / "first")
    first("fact set a 1")
    first("backup")
    cli("restore", url, "second", "--machine", "mac-2", "--takeover", "--force")
    second = world.adopt(world.folder / "second")
    second("fact set b 1 --pushed")
    assert hub.main == second.main


def test_restore_refuses_a_folder_that_is_not_empty_and_says_what_comes_next(world):
    hub, writer = world.fleet(0, pinned=True)
    assert "not an empty folder" in cli("restore", hub.path, hub.path, exits=2).err
    assert "a clone of that ledger already" in cli("restore", hub.path, writer.path, exits=2).err
    assert "no ledger yet" in cli("restore", world.hub("empty.git").path, "fresh", exits=4).err
    said = cli("restore hub.git fresh --machine Mac-2").said
    assert "takeover --why" in said and "schedule install" in said
    fresh = world.adopt(world.folder / "fresh")
    assert fresh.json("status")["machine"] == "mac-2"
    fresh("guard status")
    cli("restore", world.hub("empty.git").path, "nothing", exits=4)


def test_restore_does_not_take_over_a_damaged_ledger(world):
    hub, writer = world.fleet(0, pinned=True)
    writer.edit("state/goal.json", "goals", "aims")
    writer.sh("git -c core.hooksPath=/dev/null commit -qam x; git push -q --no-verify")
    assert "state/goal.json" in cli("restore hub.git fresh --takeover --force", exits=3).out
    assert hub.main == writer.main
    shutil.rmtree(writer.path)


def test_the_timeout_bounds_a_silence_and_not_a_remote_that_is_at_work(world, monkeypatch):
    hub, writer = world.fleet(0, pinned=True)
    writer("fact set a 1")
    step = 'echo "Checking objects:  50% ($n/12)" >&2; sleep 0.25'
    hook(hub, "pre-receive", f"for n in $(seq 12); do {step}; done")
    shown = []
    monkeypatch.setattr(Reporter, "progress", lambda *told: shown.append(told[1:]))
    with Ledger(writer.path) as ledger:
        ledger.backup(timeout=2)
    assert hub.main == writer.main
    assert any(activity == "checking objects" and rest[1] == 12 for activity, *rest in shown)


def test_a_refusal_is_told_without_gits_progress(world):
    hub, writer = world.fleet(0, pinned=True)
    writer("fact set a 1")
    hook(hub, "pre-receive", "echo not you >&2; exit 1")
    said = writer("backup", exits=4).err
    assert "not you" in said and "objects" not in said and "Total" not in said
