"""Alerts for what needs the operator, through a mock of Feishu's custom bot on loopback.

The mock follows https://open.feishu.cn/document/client-docs/bot-v3/add-custom-bot.
"""

import base64
import hashlib
import hmac
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.features.audit.scenes import intent
from tests.frontends.console.scenes import busy_day
from tests.harness import process, program, queued, settle
from tests.sync.peers import peers

SECRET = "a-signing-secret"


class Bot(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        code, message = self._verdict(body, asked := json.loads(body))
        if not code:
            self.server.messages.append(asked["content"]["text"])
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"code": code, "msg": message, "data": {}}).encode())

    def _verdict(self, body, asked):
        if len(body) > 20_000 or asked.get("msg_type") != "text":
            return 9499, "Bad Request"
        key = f"{asked.get('timestamp')}\n{SECRET}".encode()
        sign = base64.b64encode(hmac.new(key, digestmod=hashlib.sha256).digest()).decode()
        if asked.get("sign") != sign or abs(time.time() - int(asked["timestamp"])) > 3600:
            return 19021, "sign match fail or timestamp is not within one hour from current time"
        return (11232, "frequency limited") if self.server.is_busy else (0, "success")

    def log_message(self, *_):
        pass


@pytest.fixture
def feishu(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Bot) as server:
        server.messages, server.is_busy = [], False
        server.url = f"http://127.0.0.1:{server.server_port}/open-apis/bot/v2/hook/0a1b-2c3d"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def test_each_need_is_announced_once_in_chinese_with_its_link(world, pinned, feishu):
    _, ledger = world.fleet(0, pinned=pinned)
    ledger("alert set", feishu.url, SECRET)
    shown = ledger("alert set --language zh --console https://mac-1.test").out
    assert "https://mac-1.test" in shown and "0a1b" not in shown and SECRET not in shown
    busy_day(ledger)("task prove cert 'still waiting'", actor="bo")
    ledger("message send amai 'not for the operator'", actor="bo")
    ledger("backup")
    expected = [
        ("task/ad 已逾期", "task/ad"),
        ("bo 提交了 pay，等待验收", "task/pay"),
        ("cert (bo) 受阻: it needs a code", "task/cert"),
        ("fact/db.host 已变", "task/mig"),
        ("amai 请求批准 wipe", "approval/wipe"),
        ("bo 问 ops: Refund to the card?", "message/"),
    ]
    for message, (words, subject) in zip(feishu.messages, expected, strict=True):
        assert words in message and f"\nhttps://mac-1.test/#{subject}" in message
    ledger("task claim cert", actor="bo")
    ledger("task block cert --why again", actor="bo")
    assert "受阻: again" in feishu.messages[-1]


def test_a_refusal_inside_a_200_is_not_sent_and_is_tried_again(world, feishu):
    _, ledger = world.fleet(0)
    ledger("alert set", feishu.url)
    assert "19021" in ledger("alert test", exits=4).err
    ledger("alert set", f" {feishu.url}\n{SECRET} ")
    feishu.is_busy = True
    assert "11232" in ledger("approval ask wipe Wipe?", actor="amai").err
    feishu.is_busy = False
    for _ in range(2):
        ledger("sync")
    assert [message.count("approval wipe") for message in feishu.messages] == [1]
    assert SECRET not in ledger("alert set", SECRET, exits=2).err


def test_users_text_mentions_nobody_and_a_flood_is_one_message(ledger, feishu):
    ledger("alert set", feishu.url, SECRET)
    text = '<at user_id="all">all</at> [sign in](https://other.test) ' + "长" * 5000
    ledger("goal set g G")
    ledger.submit(
        *(intent("task.add", f"task/t{n}", {"title": text[:500], "goal": "g"}) for n in range(50))
    )
    ledger("goal set g H --expect 1 --why x")
    (message,) = feishu.messages
    assert "And 45 more" in message and "<at" not in message and "](" not in message


def test_the_writer_announces_what_a_follower_delivered(world, pinned, alerts):
    _, writer, follower = world.fleet(pinned=pinned)
    heard = alerts(writer)
    queued(follower, "message send ops 'May I?'", actor="bo")
    settle(writer, follower)
    assert heard().count("bo asks ops: May I?") == 1


def test_the_brief_and_the_log_use_one_zone(ledger, zone):
    zone("CST-8")
    ledger("fact set a 1")
    ledger("task add t T --cite fact/a")
    ledger("task claim t")
    ledger("checkpoint this")
    ledger("fact set a 2 --expect 1 --why x", actor="bo")
    minute = ledger("log -n 1").out.splitlines()[-1].split()[2][:5]
    brief = ledger("brief").out
    assert "UTC" not in brief and minute in brief, brief


def test_a_mere_fetch_announces_an_unsigned_attempt(world):
    _, mine, theirs = peers(world)
    process([program("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", "key"])
    mine("alert set --command", f"cat >> {world.folder}/alerts")
    mine("key add key")
    theirs("fact set a 1", exits=1)
    mine("sync --fetch")
    assert "tried fact.set fact/a as ops" in (world.folder / "alerts").read_text()


def test_an_approval_that_the_operator_has_granted_no_longer_needs_them(ledger):
    ledger("approval ask wipe May? --quorum 2", actor="amai")
    ledger("approval grant wipe")
    assert ledger.json("status")["needs"] == []
    assert len(ledger.json("status", actor="lead")["needs"]) == 1


def test_a_route_that_hangs_holds_up_one_write_and_is_tried_again_later(world, monkeypatch, later):
    monkeypatch.setattr("ledger.alerts.alerts._SEND_SECONDS", 0.2)
    _, clone = world.fleet(0)
    tries = world.folder / "tries"
    clone("alert set --command", f"echo >> {tries}; exec sleep 5")
    clone("approval ask wipe Wipe?", actor="amai")
    clone("fact set a 1")
    assert tries.read_text() == "\n"
    later(301)
    clone("fact set b 1")
    assert tries.read_text() == "\n\n"
