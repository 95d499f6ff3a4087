"""WeCom and DingTalk, through a mock of their documented protocols."""

import base64
import hmac
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from ledger.alerts import chat_bots

SECRET = "SEC" + "0a" * 8


class Bot(BaseHTTPRequestHandler):
    def do_POST(self):
        text = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["text"]["content"]
        query, code = dict(parse_qsl(urlsplit(self.path).query)), self.server.code
        signed = hmac.digest(
            SECRET.encode(), f"{query.get('timestamp')}\n{SECRET}".encode(), "sha256"
        )
        if "access_token" in query and query.get("sign") != base64.b64encode(signed).decode():
            code = 310000
        if not code:
            self.server.messages.append(text)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"errcode": code, "errmsg": "too often"}).encode())

    def log_message(self, *_):
        pass


@pytest.mark.parametrize(
    "address", ["/cgi-bin/webhook/send?key=0a-1b", f"/robot/send?access_token=0a1b {SECRET}"]
)
def test_a_refusal_is_reported_and_the_alert_is_sent_again(world, monkeypatch, address):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    _, ledger = world.fleet(0)
    with HTTPServer(("127.0.0.1", 0), Bot) as bot:
        bot.messages, bot.code = [], 45009
        threading.Thread(target=bot.serve_forever, args=(0.02,), daemon=True).start()
        ledger("alert set", f"http://127.0.0.1:{bot.server_port}{address}")
        assert "refused it (45009): too often" in ledger("alert test", exits=4).err
        ledger("approval ask wipe Wipe?", actor="amai")
        bot.code = 0
        ledger("sync")
        bot.shutdown()
    assert len(bot.messages) == 1 and "Wipe?" in bot.messages[0]


@pytest.mark.parametrize(
    ("url", "name", "secret"),
    [
        ("wecombot://0a-1b/", "WeCom", None),
        ("dingtalk://SEC1@0a1b/13800000000", "DingTalk", "SEC1"),
    ],
)
def test_apprises_forms_of_their_addresses_are_checked_too(url, name, secret):
    webhook, found = chat_bots.native(url, None)
    assert (chat_bots.at(webhook).name, found) == (name, secret)
