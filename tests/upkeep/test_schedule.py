import os
import plistlib
import re
import shlex
import sys
from types import SimpleNamespace

import pytest

from ledger.schedule import launchd, schedule
from tests.faults.interrupting import LONG
from tests.harness import LEDGER, cli, process, program


@pytest.fixture
def awkward(world):
    hub = world.hub()
    return hub, world.ledger("100% it's $HOME", hub=hub, pinned=True)


def as_cron_would(line):
    """Five time fields, then a command in which a bare % ends the line."""
    command = line.split(None, 5)[5]
    assert not re.search(r"(?<!\\)%", command)
    return command.replace("\\%", "%")


def test_the_installed_cron_line_backs_up_from_an_empty_environment(awkward, home):
    hub, ledger = awkward
    theirs = "MAILTO=me\n\n0 3 * * * other-job # keep\n"
    (home / "crontab").write_text(theirs)
    assert "No backup is scheduled" in ledger("status").out
    assert "no backup is scheduled" in ledger("doctor").out
    ledger("schedule status --backend cron", exits=1)
    for _ in range(2):
        ledger("schedule install --backend cron")
    (line,) = (home / "crontab").read_text().removeprefix(theirs).splitlines()
    assert re.match(r"\d+ \* \* \* \* ", line)
    assert "scheduled" not in ledger("status").out + ledger("doctor").out

    ledger("fact set a 1")
    process(["env", "-i", f"HOME={home}", "/bin/sh", "-c", as_cron_would(line)])
    assert hub.main == ledger.main
    assert (ledger.path / ".git/ledger/schedule.log").read_text() == ""

    ledger("schedule install --watch")
    assert ledger.json("schedule status")["jobs"] == ["backup", "watch"]
    ledger("schedule remove")
    assert (home / "crontab").read_text() == theirs


def test_the_launchd_jobs_are_property_lists_whose_command_runs(awkward, home):
    hub, ledger = awkward
    printed = plistlib.loads(ledger("schedule install --backend launchd --print").out.encode())
    assert not (home / "Library").exists()
    ledger("schedule install --backend launchd --watch")
    backup, watch = (plistlib.loads(p.read_bytes()) for p in sorted(home.glob("Library/*/*.plist")))
    assert backup == printed and backup["RunAtLoad"] and "Minute" in backup["StartCalendarInterval"]
    assert watch["KeepAlive"] and "--watch" in watch["ProgramArguments"]
    assert (home / "launchctl.log").read_text().count("bootstrap gui/") == 2

    ledger("fact set a 1")
    path = backup["EnvironmentVariables"]["PATH"]
    process(["env", "-i", f"HOME={home}", f"PATH={path}", *backup["ProgramArguments"]])
    assert hub.main == ledger.main
    ledger("schedule remove")
    assert not list(home.glob("Library/*/*"))


def test_a_crontab_that_cannot_be_read_is_not_overwritten(ledger, home):
    script = '#!/bin/sh\n[ "$1" = - ] && touch "$HOME/overwritten"\necho denied >&2; exit 1\n'
    (home / "bin/crontab").write_text(script)
    assert "denied" in ledger("schedule install --backend cron", exits=1).err
    assert not (home / "overwritten").exists()


def test_init_and_restore_can_schedule_and_doctor_notices_a_lost_job(world, home):
    cli("init first --schedule --writer pinned --remote", world.hub().path)
    cli("restore hub.git second --schedule")
    first, second = (world.adopt(world.folder / name) for name in ("first", "second"))
    assert first.json("schedule status")["jobs"] == ["backup"]
    assert second.json("schedule status")["jobs"] == ["backup", "watch"]
    for job in (home / "crontab", *home.glob("Library/*/*")):
        job.unlink(missing_ok=True)
    assert "no longer has the backup job" in first("doctor", exits=1).out


def plists(home):
    return {path.name: path.read_bytes() for path in home.glob("Library/*/*.plist")}


def test_a_second_install_waits_until_launchd_has_let_go(ledger, home):
    ledger("schedule install --backend launchd --watch --console")
    before = plists(home)
    ledger("schedule install")
    assert plists(home) == before
    assert ledger.json("schedule status")["jobs"] == ["backup", "console", "watch"]
    assert (home / "launchctl.log").read_text().count("bootstrap") == 3 + 2 * 2
    (console,) = (plistlib.loads(text) for name, text in before.items() if "console" in name)
    assert console["KeepAlive"] and console["ProgramArguments"][-3:] == ["--as", "ops", "serve"]
    ledger("schedule install --no-console")
    assert ledger.json("schedule status")["jobs"] == ["backup", "watch"]


@pytest.mark.parametrize("backend", ["launchd", "cron"])
def test_a_failed_install_leaves_the_old_jobs(ledger, home, monkeypatch, backend):
    monkeypatch.setattr(launchd, "PATIENCE_SECONDS", 1)
    ledger("schedule install --watch --backend", backend)
    before = plists(home), ledger.json("schedule status")
    (home / "launchd-refuses").write_text("serve")
    assert "as they were" in ledger("schedule install --console --backend launchd", exits=1).err
    assert (plists(home), ledger.json("schedule status")) == before


def test_status_and_doctor_ask_launchd(ledger, home):
    ledger("schedule install --backend launchd --console")
    backup, console = sorted(home.glob("launchd/*"))
    backup.unlink()
    console.write_text("\tstate = spawn scheduled\n\tlast exit code = 2\n")
    for command in ("schedule status", "doctor"):
        said = ledger(command, exits=1).out
        assert "no longer has the backup job" in said and "console.log" in said
    ledger("schedule install")
    ledger("doctor")


def test_a_mac_with_no_desktop_login_gets_cron(ledger, home, monkeypatch):
    (home / "no-desktop").touch()
    assert "--backend cron" in ledger("schedule install --backend launchd", exits=1).err
    assert not plists(home)
    monkeypatch.setattr(
        schedule, "sys", SimpleNamespace(platform="darwin", executable=sys.executable)
    )
    assert ledger.json("schedule install --console")["backend"] == "cron"
    assert ledger.json("schedule status")["jobs"] == ["backup", "console"]


UNDER_CRON = """
for folder in /var/spool/cron /run /etc/cron.d; do mount -t tmpfs tmpfs $folder; done
mount --bind /dev/null /etc/crontab
mkdir -m 1730 /var/spool/cron/crontabs
printf 'MAILTO=""\\nHOME=%s\\n' "$HOME" | crontab -
{ledger} schedule install --backend cron
crontab -l | sed 's/^[0-9]* /* /' | crontab -
cron -f &
for second in $(seq 150); do
    [ "$(git -C hub.git rev-parse main)" = {wanted} ] && exit
    sleep 1
done
exit 1
"""


@pytest.mark.skipif(not LONG or os.getuid() != 0, reason="waits a minute for cron, as root")
def test_a_real_cron_daemon_runs_the_backup(awkward):
    """In namespaces of its own, with an empty spool. Only the job's minute is changed."""
    hub, ledger = awkward
    ledger("fact set a 1")
    start = shlex.join([*LEDGER, "-C", str(ledger.path)])
    script = UNDER_CRON.format(ledger=start, wanted=ledger.main)
    apart = [program("unshare"), "--mount", "--net", "--pid", "--mount-proc", "--kill-child"]
    path = os.pathsep.join([os.defpath, os.path.dirname(program("cron"))])  # No stand-in is there.
    process([*apart, "sh", "-ec", script], env={"PATH": path})
    assert hub.main == ledger.main
    assert (ledger.path / ".git/ledger/schedule.log").read_text() == ""


def test_a_job_finds_the_same_ssh_keygen_as_its_user(ledger, home):
    (home / "bin/ssh-keygen").symlink_to("crontab")
    assert f"PATH={home}/bin:" in ledger("schedule install --print --backend cron").out
