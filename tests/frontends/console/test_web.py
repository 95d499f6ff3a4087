"""Who gets in, and what the server will do for them."""

import re
from concurrent.futures import ThreadPoolExecutor

from tests.frontends.console.conftest import call
from tests.frontends.console.scenes import busy_day
from tests.harness import cut_off, eventually, process, program
from tests.sync.peers import peers

READS = ("/", "/api/pulse", "/api/page?name=facts", "/record/abcd")


def test_nothing_is_served_without_a_sign_in(ledger, serve):
    served = serve(ledger)
    assert served.address.startswith("http://127.0.0.1:")
    visitor, token = served.visitor(), served.link.partition("=")[2]
    visitor.headers["Origin"] = served.address
    for path in (*READS, "/nowhere", "/sign-in", f"/sign-in?token=x{token}", "/sign-in?token=钥"):
        assert visitor.get(path).status_code == 401, path
    assert call(visitor, "fact_set", name="a", value="1").status_code == 401
    cookie = visitor.get(served.link).headers["set-cookie"]
    assert "HttpOnly" in cookie and "SameSite=lax" in cookie and token not in cookie
    link_as_cookie = {"Cookie": f"{cookie.partition('=')[0]}={token}"}
    assert served.visitor().get("/", headers=link_as_cookie).status_code == 401
    assert (ledger.path / ".git/ledger/console.json").stat().st_mode & 0o077 == 0


def test_another_host_or_origin_is_refused_although_signed_in(ledger, serve):
    served = serve(ledger)
    operator, before = served.operator(), ledger.main
    asked = {"operation": "fact_set", "arguments": {"name": "a", "value": "1"}}
    for headers in (
        {"Host": f"other.test:{served.port}"},
        {"Origin": "http://other.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ):
        assert operator.get("/api/page", headers=headers).status_code == 403
        assert operator.post("/api/call", json=asked, headers=headers).status_code == 403
    del operator.headers["Origin"]
    assert operator.post("/api/call", json=asked).status_code == 403
    assert operator.get("/api/call").status_code == 405
    policy = operator.get("/").headers["content-security-policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy and ledger.main == before


def test_a_link_expires_and_sign_ins_can_be_revoked(ledger, serve, skew):
    assert "no console has run" in ledger("serve --link", exits=2).err
    served = serve(ledger)
    operator = served.operator()
    skew(-3700)
    assert served.visitor().get(ledger.json("serve --link")["url"]).status_code == 401
    skew(0)
    assert served.visitor().get(ledger.json("serve --link", actor=None)["url"]).status_code == 303
    ledger("serve --revoke")
    assert operator.get("/").status_code == served.visitor().get(served.link).status_code == 401
    said = ledger("serve --link").out
    assert "█" in said and served.visitor().get(said.split()[-1]).status_code == 303


def test_behind_a_tunnel_and_again_as_it_was_last_run(ledger, serve):
    first = serve(ledger)
    assert "ledger serve --link" in ledger("serve --port", first.port, exits=2).err
    first.stop()
    assert "no path" in ledger("serve --url https://mac.test/x", exits=2).err
    serve(ledger, "--port", first.port, "--url", "HTTPS://Mac.test:443/").stop()
    served = serve(ledger, "--as", "ops")
    assert served.address == "https://mac.test"
    path = served.link.removeprefix(served.address)
    assert "Secure" in first.visitor().get(path, headers={"Host": "mac.test"}).headers["set-cookie"]


def test_it_warns_where_agents_work(ledger, serve):
    assert "agents" not in serve(ledger).stop()
    ledger("seat place amai mac-1")
    assert "seats work on this machine (amai)" in serve(ledger).stop()


def test_reading_every_page_changes_nothing(ledger, serve):
    operator = serve(busy_day(ledger)).operator()
    before = ledger.git("show-ref").out, ledger.protected_files()
    subjects = {entry["intent"]["subject"] for entry in ledger.entries()}
    for name in (
        *["needs", "plan", "graph", "facts", "seats", "report", "history", "fleet", "search"],
        *subjects,
    ):
        query = {"name": name, "q": "db", "rows": "²", "around": "task/nothing"}
        assert operator.get("/api/page", params=query).json()["panels"], name
    missing = operator.get("/api/page?name=task/mgi")
    assert missing.status_code == 404 and "did you mean task/mig" in missing.json()["message"]
    for name in ("", "/", "x/\0", "a" * 5000):
        assert operator.get("/api/page", params={"name": name}).status_code in (400, 404)
    assert (ledger.git("show-ref").out, ledger.protected_files()) == before


def test_it_runs_no_command_and_reads_no_file(ledger, serve, tmp_path):
    operator, before = serve(busy_day(ledger)).operator(), ledger.main
    for operation, arguments in [
        ("run", {"name": "x", "command": ["touch", "ran"]}),
        ("task_done", {"name": "mig", "check": "touch ran"}),
        ("record_add", {"file": "smoke.log"}),
        ("message_fulfil", {"name": "x", "evidence": ["smoke.log"]}),
        ("fact_set", {"name": "a", "value": "1", "actor": "bo"}),
        ("fact_set", {"name": "a", "value": "x" * 1_000_000}),
    ]:
        assert call(operator, operation, **arguments).status_code == 400, operation
    for body in ("", "[]", '{"operation": "fact_set", "arguments": 1}', "[" * 100_000):
        assert operator.post("/api/call", content=body).status_code == 400
    assert ledger.main == before and not (tmp_path / "ran").exists()


def test_one_form_sent_many_times_at_once_writes_once(ledger, serve):
    operator = serve(ledger).operator()
    with ThreadPoolExecutor() as pool:
        sent = pool.map(
            lambda _: call(operator, "message_send", seat="bo", text="Go", key="k"), "abcd"
        )
    assert {each.json()["answer"]["status"] for each in sent} == {"accepted"}
    assert len(ledger.json("message list")) == 1


def test_a_record_cannot_run_as_a_page(ledger, serve):
    operator = serve(ledger).operator()
    for name, content, media_type in [
        ("页.html", b"<script>alert(1)</script>", "text/plain"),
        ("a.svg", b"<svg onload='alert(1)'/>", "text/plain"),
        ("a.png", b"\x89PNG\0", "image/png"),
        ("a.zip", b"PK\0", "application/octet-stream"),
    ]:
        subject = ledger.json("record add - --name", name, stdin=content)["subject"]
        answer = operator.get(f"/{subject}")
        assert answer.content == content and answer.headers["content-type"].startswith(media_type)
        assert re.match(
            "sandbox[^;]*; default-src 'none'$", answer.headers["content-security-policy"]
        )
        assert answer.headers["x-content-type-options"] == "nosniff"


def test_it_fetches_what_another_machine_wrote(world, pinned, serve):
    _, writer, follower = world.fleet(pinned=pinned)
    writer("approval ask wipe Wipe? --pushed", actor="amai")
    follower.sh("touch -d '1 hour ago' .git/HEAD .git/FETCH_HEAD; rm -f .git/ledger/hub.json")
    operator = serve(follower).operator()
    eventually(lambda: operator.get("/api/page").json()["about"]["needs"] == 1)


def test_answers_given_while_the_hub_is_away(world, serve):
    _, mine, theirs = peers(world)
    for name in ("wipe", "gone"):
        theirs(f"approval ask {name} May? -- true", actor="amai")
    theirs("fact set host db-1")
    mine("sync")
    operator = serve(mine).operator()

    def cards():
        panels = operator.get("/api/page").json()["panels"]
        return {card["title"]["link"]: card for each in panels for card in each["cards"]}

    with cut_off(mine):
        shown = cards()
        for form in (*shown["approval/wipe"]["forms"], shown["approval/gone"]["forms"][0]):
            answer = call(operator, form["operation"], **form["given"], wait=0).json()["answer"]
            assert answer["status"] == "queued"
        assert "ops denied the approval wipe" in str(cards()["approval/wipe"]["details"])
        theirs("approval deny gone --why withdrawn", actor="amai")
        call(operator, "fact_set", name="host", value="db-mine", expect=1, why="mine", wait=0)
        theirs("fact set host db-2 --expect 1 --why moved", actor="amai")
        theirs("fact dispute host db-3 --why seen", actor="bo")
    mine("sync")
    assert mine.fields("approval/wipe")["status"] == "denied"
    assert list(cards()) == ["approval/gone", "fact/host"]
    again = cards()["fact/host"]["forms"][0]
    assert again["given"] == {"name": "host", "expect": 2} and again["typed"]["value"] == "db-mine"
    assert "was queued, and then rejected" in str(cards()["approval/gone"]["lead"])


def test_a_console_that_cannot_sign_says_so(world, ledger, serve):
    process([program("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", "key"])
    ledger("key add key")
    assert "ops must sign" in serve(ledger).stop()
    assert "ops must sign" in ledger("schedule install --console --print").err
