"""The console as it is deployed: with a hub that fails, behind TLS, and under a scheduler."""

import re
import select
import socket
import socketserver
import ssl
import subprocess
import threading
from contextlib import suppress

import pytest
from playwright.sync_api import expect

from ledger.storage.git import files
from ledger.storage.replica import clock
from ledger.sync import remote_state
from tests.features.keys.conftest import Key, agent  # noqa: F401
from tests.frontends.console.test_browser import answer, card, go
from tests.frontends.console.test_phone import CHINESE
from tests.harness import cut_off, eventually, process, program, settle
from tests.sync.peers import peers


@pytest.mark.parametrize("failure", ["exit 1", "sleep 0.2"], ids=["gone", "hung"])
def test_an_open_page_says_since_when_the_hub_has_not_answered(world, console, tmp_path, failure):
    _, mine, theirs = peers(world)
    mine("sync")
    page, away = console(mine, **CHINESE), tmp_path / "away"
    expect(page.locator("#panels")).to_have_text("没有需要你处理的事。")
    away.touch()
    script = f"while [ -e {away} ]; do {failure}; done; git-upload-pack"
    mine.git("config remote.origin.uploadpack", script)
    try:
        theirs("approval ask wipe 清空吗", actor="amai")
        note = mine.path / ".git/ledger" / remote_state.HUB
        stored = files.read_json(note)
        files.write_json(note, stored | {"fetched_at": stored["fetched_at"] - 30})  # It is due.
        unconfirmed = page.locator("#warnings .bad")
        expect(unconfirmed).to_have_text(re.compile(r"自 .*\d\d:\d\d.* 起未能与中心仓库核对"))
        expect(page.locator("#panels")).to_contain_text("中心仓库上可能有事在等你")
        go(page, "facts")
        expect(page.locator("h1")).to_have_text("事实")
        expect(unconfirmed).to_be_visible()
        go(page, "needs")
    finally:
        away.unlink()
    expect(card(page, "清空吗")).to_be_visible(timeout=40_000)
    expect(unconfirmed).to_have_count(0)


def test_a_pinned_writer_says_so_too(world, serve, skew):
    skew(-360)
    _, writer, follower = world.fleet(pinned=True)
    follower("fact set a 1 --wait 0", exits=4)
    settle(writer, follower)
    skew(0)
    with cut_off(writer):
        operator = serve(writer).operator()
        assert clock.age(operator.get("/api/page").json()["about"]["unconfirmed"]) > 300
    writer("sync")
    assert not operator.get("/api/page").json()["about"]["unconfirmed"]


class Proxy(socketserver.BaseRequestHandler):
    """Ends TLS, and passes the bytes on to the console."""

    def handle(self):
        with (
            suppress(OSError),
            self.server.tls.wrap_socket(self.request, server_side=True) as outer,
            socket.create_connection(("127.0.0.1", self.server.console_port)) as inner,
        ):
            while data := (source := select.select([outer, inner], [], [])[0][0]).recv(1 << 16):
                (inner if source is outer else outer).sendall(data)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def test_behind_a_tls_proxy(ledger, serve, visit):
    ledger("approval ask wipe 清空吗", actor="amai")
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -keyout tls.key -out tls.crt"
    process([program("openssl"), *request.split()])
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Proxy) as proxy:
        proxy.daemon_threads, proxy.console_port = True, free_port()
        proxy.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        proxy.tls.load_cert_chain("tls.crt", "tls.key")
        threading.Thread(target=proxy.serve_forever, args=(0.02,), daemon=True).start()
        address = f"https://127.0.0.1:{proxy.server_address[1]}"
        served = serve(ledger, "--port", proxy.console_port, "--url", address)
        page = visit(served.link, address, **CHINESE, ignore_https_errors=True)
        answer(page, "清空吗", "批准")
        assert [cookie["secure"] for cookie in page.context.cookies()] == [True]
        proxy.shutdown()
    assert ledger.fields("approval/wipe")["status"] == "granted"


@pytest.mark.usefixtures("agent")
def test_the_scheduled_console_signs_through_the_ssh_agent(world, serve, visit, home, tmp_path):
    _, ledger = world.fleet(0)
    key, port = Key(tmp_path / "ops-key"), free_port()
    ledger("key add", key.file)
    process(["ssh-add", "-q", key.file])
    key.file.unlink()
    ledger("use --signing-key", key.public)
    for name in ("wipe", "drop"):
        ledger("approval ask", name, f"{name} 吗", actor="amai")
    serve(ledger, "--port", port).stop()
    ledger("schedule install --backend cron --console")
    [line] = [each for each in process(["crontab", "-l"]).out.splitlines() if " serve " in each]
    command = f"exec env {line.split(maxsplit=5)[5]}"
    job = subprocess.Popen(["/bin/sh", "-c", command], env={"HOME": str(home)})
    try:
        log = ledger.path / ".git/ledger/console.log"
        eventually(lambda: log.exists() and "token=" in log.read_text())
        page = visit(log.read_text().split()[-1], f"http://127.0.0.1:{port}", **CHINESE)
        answer(page, "wipe 吗", "批准")
        go(page, "approval/wipe")
        expect(card(page, "ops 批准 wipe")).to_contain_text("已签名")
        process(["ssh-add", "-q", "-D"])
        go(page, "approval/drop")
        card(page, "drop 吗").get_by_role("button", name="批准").click()
        page.click("dialog button.main")
        expect(page.locator("dialog .problem")).to_contain_text("控制台无法签名")
    finally:
        job.terminate()
        job.wait()
    assert ledger.fields("approval/drop")["status"] == "pending"
