"""`ledger run` on one machine."""

import os
import pty
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from ledger.service import process as capture
from tests.harness import LEDGER, crash, process

TOKEN = "ghp_" + "a1B2" * 9


def test_a_repeat_gives_the_recorded_output_and_status(ledger, counter):
    command = counter.command(r"printf '部署\377'; echo warned >&2; exit 3")
    first = ledger("run deploy", *command, exits=3)
    logged = len(ledger.entries())
    again = ledger("run Deploy", *command, actor="amai", exits=3)
    assert first.out == again.out == "部署\udcff"
    assert first.err == "warned\n" and again.err.endswith("--retry runs it again.\nwarned\n")
    assert (counter.runs, len(ledger.entries())) == (1, logged)
    assert ledger.view("effects")["effects"]["deploy"]["status"] == "failed"


def test_another_command_under_the_name_is_rejected(ledger, counter):
    ledger("run deploy -- true")
    assert ledger.rejected("run deploy", *counter.command()) == "different-command"
    assert counter.runs == 0


def test_retry_repeats_a_failure_under_the_same_key_and_never_a_success(ledger, counter):
    command = counter.command(f'[ "$(wc -l < {counter.file})" -gt 1 ]')
    ledger("run deploy", *command, exits=1)
    for _ in range(2):
        ledger("run deploy --retry", *command)
    ledger("run other", *command)
    first, second, other = counter.keys
    assert first == second != other
    assert ledger.fields("effect/deploy")["attempt"] == 2


def test_json_tells_the_commands_exit_from_the_ledgers(ledger):
    ran = ledger("--json run a -- sh -c 'echo hello; exit 4'", exits=4)
    assert (len(ran.lines), ran.json["exit"], ran.json["duplicate"]) == (1, 4, False)
    assert ran.err == "hello\n"
    assert ledger.json("run a -- sh -c 'echo hello; exit 4'", exits=4)["duplicate"]
    assert "exit" not in ledger.json("run a -- false", exits=1)


def test_what_follows_the_dashes_is_the_commands_alone(ledger):
    assert ledger("run a -- echo --json --help -- '$HOME'").out == "--json --help -- $HOME\n"


@pytest.mark.parametrize(
    "arguments", ["a", "a --", "-- true", "a true", "a --key k -- true", "'a b' -- true"]
)
def test_bad_usage_writes_nothing(ledger, arguments):
    ledger(f"run {arguments}", exits=2)
    assert len(ledger.entries()) == 1


def test_a_dry_run_runs_nothing(ledger, counter):
    assert ledger.json("run a --dry-run", *counter.command())["dry_run"]
    assert (counter.runs, len(ledger.entries())) == (0, 1)


def test_a_program_that_is_missing_fails_as_in_a_shell(ledger):
    assert "cannot run 'no-such-program'" in ledger("run a -- no-such-program", exits=127).err


def test_of_ten_callers_one_runs_it(ledger, counter):
    command = counter.command("sleep 0.3; echo done")
    callers = [ledger.start("run once --wait 120", *command, actor=f"s{n}") for n in range(10)]
    assert [(c.communicate()[0], c.returncode) for c in callers] == [("done\n", 0)] * 10
    assert counter.runs == 1
    assert os.listdir(ledger.path / ".git/ledger/effects") == []


def test_output_is_streamed_and_a_running_effect_is_left_alone(ledger):
    command = ["--", "sh", "-c", "echo ready; read line; echo $line"]
    runner = ledger.start("run slow --idempotent", *command, stdin=subprocess.PIPE)
    assert runner.stdout.readline() == "ready\n"
    assert ledger.json("status")["effects"][0]["standing"] == "running"
    assert ledger.json("run slow --wait 0", *command, exits=4)["code"] == "running"
    assert ledger.rejected("effect resolve slow failed --why guess") == "running"
    assert runner.communicate("go\n")[0] == "go\n"


def test_a_request_to_stop_reaches_the_command_and_its_end_is_logged(ledger):
    runner = ledger.start("run slow -- sh -c 'echo ready; exec sleep 60'")
    runner.stdout.readline()
    runner.terminate()
    runner.communicate()
    assert runner.returncode == ledger.fields("effect/slow")["exit"] == 128 + signal.SIGTERM


def test_a_reader_that_leaves_does_not_stop_the_effect(ledger):
    line = " ".join([*LEDGER, f"-C {ledger.path} run a -- seq 200000 | head -1"])
    assert process(["bash", "-o", "pipefail", "-c", line]).out == "1\n"
    assert ledger("run a -- seq 200000").out.endswith("\n200000\n")


def test_what_the_command_leaves_running_is_not_waited_for(ledger):
    left = int(ledger("run a -- sh -c 'sleep 600 & echo $!'").out)
    os.kill(left, signal.SIGKILL)


def test_long_output_is_cut_and_says_so(ledger):
    assert len(ledger("run a -- seq 2000000").out) == 14_888_896
    again = ledger("run a -- seq 2000000")
    assert len(again.out) < capture.KEPT_BYTES + 100
    assert again.out.startswith("1\n2\n") and again.out.endswith("\n2000000\n")
    assert "of 14,888,896 bytes" in again.out and "is cut" in again.err
    assert ledger.fields("effect/a")["cut"]


@pytest.mark.parametrize(
    ("printed", "kept"),
    [
        (f"a {TOKEN} b\n".encode(), "a [git-ledger: redacted a GitHub token] b\n"),
        (
            b"a\n-----BEGIN RSA PRIVATE " + b"KEY-----\nMIIEow\n-----END RSA PRIVATE KEY-----\nb",
            "a\n[git-ledger: redacted a private key]\nb",
        ),
        (TOKEN.encode("utf-16"), "[git-ledger: redacted output that holds a secret]"),
    ],
)
def test_a_secret_in_the_output_stays_out_and_the_outcome_is_logged(
    ledger, tmp_path, printed, kept
):
    (tmp_path / "printed").write_bytes(printed)
    assert ledger("run a -- cat printed").out.encode(errors="surrogateescape") == printed
    assert ledger("run a -- cat printed").out == kept
    assert ledger.fields("effect/a")["redacted"]


def test_a_secret_in_the_command_stops_it(ledger, counter):
    assert ledger.json("run a", *counter.command(f"echo {TOKEN}"), exits=2)["code"] == "secret"
    assert counter.runs == 0


def test_the_outcome_is_logged_even_if_its_output_may_not_be(ledger):
    roles = {"all": {"members": ["*"], "kinds": ["effect.*"]}}
    ledger.submit({"kind": "policy.set", "subject": "policy/main", "data": {"roles": roles}})
    ledger("run a -- echo hello")
    assert ledger.fields("effect/a").items() >= {"status": "succeeded", "cut": True}.items()


def test_a_crash_leaves_it_in_doubt_until_it_is_resolved(ledger, counter, alerts):
    sent = alerts(ledger)
    command = crash(ledger, "pay", counter)
    for flags in ("", "--retry"):
        assert ledger.json(f"run pay {flags}", *command, exits=4)["code"] == "in-doubt"
    assert "in doubt" in ledger("status").out
    assert ledger.json("effect list")[0]["standing"] == "in_doubt"
    for _ in range(2):
        ledger("backup", exits=None)
    assert sent().count("effect/pay is in doubt") == 1
    assert ledger.rejected("effect resolve pay succeeded") == "why-required"
    ledger("effect resolve pay succeeded --why 'the bank shows it'", actor="boss")
    assert ledger.rejected("effect resolve pay failed --why again") == "bad-transition"
    ledger("run pay", *command)
    assert counter.runs == 1 and ledger.json("status")["effects"] == []


@pytest.mark.parametrize(("found", "flags"), [("not-run", ""), ("failed", "--retry")])
def test_what_did_not_happen_can_be_run_again(ledger, counter, found, flags):
    command = crash(ledger, "pay", counter)
    ledger(f"effect resolve pay {found} --why 'the bank has nothing'")
    ledger(f"run pay {flags}", *command)
    assert counter.runs == 2


@pytest.mark.parametrize(("first", "second"), [(["--idempotent"], []), ([], ["--idempotent"])])
def test_an_idempotent_effect_in_doubt_is_repeated(ledger, counter, first, second):
    command = crash(ledger, "put", counter, *first)
    ledger("run put", *second, *command)
    assert counter.runs == 2 and len(set(counter.keys)) == 1


KILLER = """
import os, sys
from ledger.frontends.cli.main import run
import ledger.features.effects.operations
import ledger.service.sending

def kill_at(step, seen=[0]):
    def hook(event, _):
        if event in ("os.rename", "os.remove", "fcntl.flock", "subprocess.Popen", "os.link"):
            seen[0] += 1
            if seen[0] == step:
                os.kill(os.getpid(), 9)
    sys.addaudithook(hook)

for line in sys.stdin:
    if (child := os.fork()) == 0:
        kill_at(int(line))
        os._exit(run([word.replace("@", line.strip()) for word in sys.argv[1:]]))
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), file=sys.stderr, flush=True)
"""


def test_killed_at_every_stage_it_never_runs_twice_in_silence(ledger, tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    arguments = ["-C", ledger.path, "run", "e@", "--", "sh", "-c", "echo x | tee -a runs-@"]
    seen = set()
    with subprocess.Popen([sys.executable, "-c", KILLER, *arguments], text=True, **pipes) as killer:
        for step in range(1, 200):
            print(step, file=killer.stdin, flush=True)
            if (status := killer.stderr.readline()) != "-9\n":
                break
            runs = tmp_path / f"runs-{step}"
            had_run = runs.exists()
            again = ledger(f"run e{step} -- sh -c 'echo x | tee -a runs-{step}'", exits=None)
            if again.status:
                assert again.status == 4 and "in doubt" in again.err
                assert runs.exists() == had_run
            else:
                assert again.out == "x\n"
            assert not runs.exists() or runs.read_text() == "x\n"
            seen.add((had_run, again.status))
    assert status == "0\n"
    assert seen == {(False, 0), (False, 4), (True, 4), (True, 0)}


def test_an_outcome_that_cannot_be_logged_is_in_doubt(ledger):
    hold = "import fcntl, sys; f = open(sys.argv[1]); fcntl.flock(f, 2); print(flush=True)"
    runner = ledger.start(
        "run a -- sh -c 'echo ready; read line'",
        stdin=subprocess.PIPE,
        env=os.environ | {"LEDGER_LOCK_TIMEOUT": "0.1"},
    )
    runner.stdout.readline()
    holding = [sys.executable, "-c", f"{hold}; sys.stdin.read()", ledger.path / ".git/ledger/lock"]
    with subprocess.Popen(holding, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        said = runner.communicate("go\n")[1]
    assert runner.returncode == 4 and "effect resolve a succeeded" in said
    assert ledger.json("status")["effects"][0]["standing"] == "in_doubt"


def test_ctrl_c_reaches_the_command_once_and_its_end_is_logged(ledger):
    waits = "trap 'echo stop >> stops' INT; echo ready; sleep 60; sleep 0.3; exit 9"
    child, terminal = pty.fork()
    if child == 0:
        os.execv(LEDGER[0], [*LEDGER, "-C", str(ledger.path), "run", "a", "--", "sh", "-c", waits])
    with open(terminal, "r+b", buffering=0) as keyboard:
        assert keyboard.readline() == b"ready\r\n"
        time.sleep(0.2)
        keyboard.write(b"\x03")
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 9
    assert Path("stops").read_text() == "stop\n" and ledger.fields("effect/a")["exit"] == 9
