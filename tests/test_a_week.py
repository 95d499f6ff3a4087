"""The guide, played word for word: from an installed wheel, on three Macs and a real sshd."""

import json
import re
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from benchmarks.sshd import serving
from tests import format_checker
from tests.harness import PROJECT, Repo, assert_one_log, cut_off, eventually, program
from tests.installation import Installation
from tests.macs import Agent, Mac

FILES = {
    "config.yaml": 'db: {host: db-1.internal}\napi: {url: "https://api-1.shop.test"}\n',
    "plan.csv": "id,title,owner,after\nmigrate,Migrate the orders on db-1.internal,amai,\n"
    "index,Build the indexes,bo,\n",
}
SCRIPTS = {"migrate.sh": ". ./.env; set -- $DB_HOST", "index.sh": "", "call.sh": ""}
"""Each notes the value that it acts on."""
STATUSES = {"The ledger stopped this action.": 2, "Nothing is decided until the hub takes it.": 4}


class Guide:
    """Types each section's commands at their prompts, and checks what it shows of their answers."""

    def __init__(self):
        self.prompts = {}
        self.sections = {}
        for section in (PROJECT / "docs/guide.md").read_text().split("\n## ")[1:]:
            assert not re.search(r"^```(?!console$|$)", section, re.M)
            typed = "".join(re.findall(r"^```console\n(.*?)^```", section, re.M | re.S))
            _, *parts = re.split(r"^([\w-]+)\$ (.*)\n", typed, flags=re.M)
            steps = zip(parts[::3], parts[1::3], map(str.splitlines, parts[2::3]), strict=True)
            if parts:
                self.sections[section.partition("\n")[0]] = list(steps)

    def play(self, heading, commands=None):
        """The rest of the section that is next, or that many commands of it."""
        assert heading == next(iter(self.sections))
        steps = self.sections[heading]
        for _ in range(commands or len(steps)):
            prompt, command, shown = steps.pop(0)
            said = self.prompts[prompt](command, exits=STATUSES.get("".join(shown[:1]), 0)).said
            for line in shown:
                is_shown = re.search(".*".join(map(re.escape, line.split(" … "))), said)
                assert is_shown, f"{command} did not say: {line}\n{said}"
        if not steps:
            del self.sections[heading]
        return said


class Feishu(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.messages.append(body["content"]["text"])
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'{"code": 0}')

    def log_message(self, *_):
        pass


@pytest.fixture
def phone(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Feishu) as bot:
        bot.messages = []
        threading.Thread(target=bot.serve_forever, args=(0.05,), daemon=True).start()
        address = f"http://127.0.0.1:{bot.server_port}/open-apis/bot/v2/hook/token"
        for name, value in {"WEBHOOK": address, "SECRET": "s", "no_proxy": "127.0.0.1"}.items():
            monkeypatch.setenv(name, value)
        yield bot.messages
        bot.shutdown()


@pytest.fixture
def macs(tmp_path, monkeypatch):
    installed = Installation.of_wheel(tmp_path / "wheel")
    names = ("hub", "mac-1", "mac-2", "laptop", "new-mac")
    macs = {name: Mac(tmp_path / name, installed) for name in names}
    for name, text in FILES.items():
        (macs["mac-1"].home / name).write_text(text)
    macs["mac-1"]("mkdir .ssh; for k in id_ed25519 spare; do ssh-keygen -qN '' -f .ssh/$k; done")
    for mac in (macs["mac-2"], macs["laptop"]):
        mac("git init -q shop && echo .env > shop/.gitignore")
        for name, start in SCRIPTS.items():
            (mac.home / "shop" / name).write_text(f'#!/bin/sh\n{start}\necho "$1" >> "$ACTED"\n')
            (mac.home / "shop" / name).chmod(0o755)
    monkeypatch.setenv("ACTED", str(tmp_path / "acted"))
    with serving(program("sshd"), tmp_path / "ssh") as address:
        monkeypatch.setenv("HUB", f"{address}{macs['hub'].home}/ledger.git")
        yield macs


def test_a_week(macs, phone, tmp_path, monkeypatch):
    guide = Guide()
    guide.prompts |= macs
    hub, desk, studio, laptop, new = macs.values()

    def has_arrived(text):
        """For what leaves in the background."""
        return text in Repo(hub.home / "ledger.git").git("grep -h", text, "main", exits=None).out

    for heading in ("Make the ledger", "Join the other Macs", "Wire the agents"):
        guide.play(heading)
    guide.prompts |= {"amai": Agent(studio, "shop", "a1"), "bo": Agent(laptop, "shop", "b1")}
    guide.play("Import the plan")
    shutil.copytree(studio.home / "shop", new.home / "shop")
    second_session = Agent(studio, "shop", "a2")

    guide.play("A fact changes")
    assert "db-1 is being retired" in second_session("./migrate.sh", exits=2).err
    guide.play("Two seats disagree")
    assert any("db-2 refuses connections" in message for message in phone)
    guide.play("Stop everyone")
    guide.play("An agent dies", 1)
    eventually(lambda: has_arrived("index 3 of 7"))
    guide.play("An agent dies")
    with cut_off(laptop.clone):
        guide.play("A laptop is away")
    guide.play("The laptop returns")

    guide.play("A secret gets in", 1)
    eventually(lambda: has_arrived("swordfish"))
    monkeypatch.setenv("SEQ", re.search(r"^\d+", guide.play("A secret gets in", 1), re.M)[0])
    assert "swordfish" in Agent(studio, "shop", "a3").brief
    guide.play("A secret gets in")
    assert "swordfish" not in Agent(studio, "shop", "a4").brief

    had = studio.clone.protected_files()
    studio.home.rename(f"{studio.home}.lost")  # A sync in the background may still be writing.
    guide.play("A Mac is lost", 1)
    assert new.clone.protected_files() == had
    guide.play("A Mac is lost", 5)
    guide.prompts["amai"] = Agent(new, "shop", "a5")
    assert "cache-1.internal" in guide.prompts["amai"].brief
    for heading in ("A Mac is lost", "Check it", "Keep your name to yourself"):
        guide.play(heading)
    assert not guide.sections

    # Only the one action that came before the change ran on the old host, and none on the old URL.
    assert (tmp_path / "acted").read_text().split() == ["db-1.internal", *["db-2.internal"] * 6]
    for mac in (desk, laptop, new):
        mac.run_hourly_job()
    assert_one_log(desk.clone, laptop.clone, new.clone)
    format_checker.check(new.clone.path)
    done = {row["name"] for row in new.clone.json("task list --status done")}
    assert done == {"migrate", "index"}
