"""The console as the operator uses it, and what the agents then see."""

import re
import shlex

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.features.audit.scenes import HOSTILE, intent
from tests.frontends.console.conftest import DESK, PHONE
from tests.frontends.console.scenes import COMMAND, busy_day
from tests.harness import crash, cut_off

expect.set_options(timeout=20_000)


def card(page, text):
    return page.locator("#panels .card").filter(has_text=text).first


def answer(page, text, button, /, **typed):
    card(page, text).get_by_role("button", name=button, exact=True).click()
    send(page, **typed)


def send(page, **typed):
    for name, value in typed.items():
        page.fill(f"dialog [name={name}]", value)
    page.click("dialog button.main")
    expect(page.locator("dialog")).to_be_hidden()


def go(page, name):
    expect(page.locator("h1")).not_to_be_empty()
    page.evaluate("name => location.hash = name", name)


def test_all_that_waits_is_answered_from_a_phone_and_the_agents_hear(world, console, counter):
    _, ledger = world.fleet(0)
    crash(busy_day(ledger), "charge", counter, actor="amai")
    with cut_off(ledger):
        ledger("backup", exits=None)
    kinds = [row["kind"] for row in ledger.json("status")["needs"]]
    assert kinds == [
        "approval",
        "doubt",
        "backup",
        "question",
        "review",
        "blocked",
        "overdue",
        "stale",
    ]
    assert ledger("status").out.startswith("Needs you\n  amai asks for the approval wipe")
    assert ledger("status", actor="bo").out.startswith("Needs the operator\n")

    page = console(ledger, **PHONE, timezone_id="Asia/Shanghai")
    expect(page.locator("nav b").first).to_have_text("8")
    approval = card(page, "Wipe staging?")
    expect(approval.locator("code")).to_have_text(shlex.join(COMMAND))
    expect(approval.locator("code")).to_be_in_viewport(ratio=1)
    expect(approval).to_contain_text(re.compile(r"fact/staging: staging-2.*Expires.*in 1\d\d min"))
    with page.expect_popup() as opened:
        card(page, "接入支付").get_by_role("link", name="smoke.log").click()
    expect(opened.value.locator("body")).to_have_text("42 passed")
    opened.value.close()

    answer(page, "Wipe staging?", "Grant")
    answer(page, "effect/charge", "It succeeded", why="the bank shows it")
    answer(page, "The backup failed", "Back up now")
    answer(page, "Refund to the card?", "Reply", reply="退回原卡")
    answer(page, "接入支付", "Send back", why="refunds are missing")
    answer(page, "Renew the certificate", "Put back to do", why="the code is in the vault")
    answer(page, "Write the ad", "Move the due date", due="2099-01-31", why="later")
    answer(page, "把订单数据", "It still stands", why="the same steps")
    expect(page.locator("#panels")).to_have_text("Nothing needs you.")

    assert ledger.fields("task/ad")["due"] == "2099-01-31T15:59:59.000Z"
    assert counter.runs == 1 and ledger.fields("approval/wipe")["granted_by"] == ["ops"]
    heard = ledger("news", actor="bo").out
    assert all(each in heard for each in ("退回原卡", "refunds are missing", "in the vault"))


def test_a_change_meanwhile_is_refused_with_both_values_and_keeps_what_was_typed(ledger, console):
    busy_day(ledger)("task replan mig --why same")
    page = console(ledger, **DESK)
    go(page, "FACT/DB.Host")
    page.get_by_role("button", name="Change").click()
    dialog = page.locator("dialog")
    expect(dialog).to_contain_text(re.compile("把订单数据.*goes stale if this changes.*amai"))
    page.fill("dialog [name=value]", "db-mine")
    page.fill("dialog [name=why]", "mine is faster")
    ledger("fact set db.host db-theirs --expect 2 --why first", actor="bo")
    expect(page.locator("#panels")).to_contain_text("db-theirs")
    page.click("dialog button.main")
    expect(dialog).to_contain_text(
        re.compile("nothing was written.*bo set the fact.*db-2 → db-theirs.*first.*Now")
    )
    assert ledger.fields("fact/db.host")["value"] == "db-theirs"
    expect(dialog.locator("[name=why]")).to_have_value("mine is faster")
    send(page)
    assert ledger.fields("fact/db.host")["value"] == "db-mine"

    go(page, "goal/launch")
    answer(page, "周五上线", "Change", title="周一上线", criterion="a\n\nb", why="审计")
    expect(card(page, "周一上线")).to_contain_text(re.compile("Made stale.*接入支付"))
    assert ledger.fields("goal/launch")["criteria"] == ["a", "b"]
    go(page, "task/cert")
    expect(page.locator(".card .marks").first).to_contain_text("blockedstale")
    ledger("goal close launch --expect any --why shipped")
    go(page, "goal/launch")
    expect(card(page, "周一上线").get_by_role("button")).to_have_text(["Reopen"])
    answer(page, "周一上线", "Reopen", why="not yet")
    assert ledger.fields("goal/launch")["status"] == "open"


def test_by_keyboard_alone_in_chinese_and_a_double_press_writes_once(ledger, console):
    page = console(busy_day(ledger), **DESK, locale="zh-CN")

    def tab_to(text):
        for _ in range(30):
            page.keyboard.press("Tab")
            if (
                page.evaluate("document.activeElement.name || document.activeElement.textContent")
                == text
            ):
                return
        pytest.fail(f"{text} is out of reach")

    expect(page.locator("h1")).to_have_text("待处理")
    page.keyboard.press("Tab")
    expect(page.locator("#query")).to_be_focused()
    tab_to("计划")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_be_focused()
    tab_to("添加任务")
    page.keyboard.press("Enter")
    for name, text in (("name", "docs"), ("title", "写文档"), ("for", "bo")):
        tab_to(name)
        page.keyboard.type(text)
    page.keyboard.press("Escape")
    page.keyboard.press("Enter")
    expect(page.locator("dialog [name=title]")).to_have_value("写文档")
    tab_to("添加任务")
    page.evaluate("() => { const b = document.activeElement; b.click(); b.click() }")
    expect(card(page, "写文档")).to_contain_text("bo")
    assert [e["intent"]["subject"] for e in ledger.entries()].count("task/docs") == 1
    assert "task/docs" in ledger("news", actor="bo").out
    go(page, "task/docs")
    answer(page, "写文档", "指派", seat="amai")
    go(page, "seats")
    answer(page, "把订单数据迁移到新的数据库", "给 amai 发消息", text="先写文档")
    assert "先写文档" in ledger("brief", actor="amai").out
    assert ledger.fields("task/docs")["owner"] == "amai"
    page.click("#language")
    page.reload()
    expect(page.locator("h1")).to_have_text("Seats")


@pytest.mark.parametrize(
    "options",
    [PHONE | {"locale": "zh-CN", "color_scheme": "dark"}, DESK | {"color_scheme": "light"}],
    ids=["phone", "desk"],
)
def test_every_page_fits_and_has_no_serious_axe_finding(ledger, console, options):
    busy_day(ledger)("task drop deploy --why no")
    page = console(ledger, **options)
    page.evaluate(Axe().axe_script)  # Once, where `Axe.run` would load it for every page.

    def check(name):
        found = page.evaluate("axe.run({resultTypes: ['violations']}).then(r => r.violations)")
        serious = [each for each in found if each["impact"] in ("serious", "critical")]
        assert [(each["id"], each["nodes"][0]["html"]) for each in serious] == [], name
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), name

    for name in [
        "plan",
        "graph",
        "facts",
        "seats",
        "report?day=2020-01-01",
        "history",
        "fleet",
        "search?q=db",
        "task/pay",
        "needs",
    ]:
        with page.expect_response(re.compile(f"name={re.split('[?/]', name)[0]}")):
            go(page, name)
        expect(page.locator("h1")).to_be_focused()
        check(name)
    page.locator(".card button").first.click()
    check("a form")
    colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert (int(colour[4:].split(",")[0]) < 128) == (options["color_scheme"] == "dark")


def test_hostile_text_stays_text_in_every_field(ledger, console):
    text = HOSTILE + "x" * 400
    ledger("seat place", "s" * 120, "m" * 120)
    ledger("goal set g", text, "--criterion", text, "--why", text)
    ledger("fact set f", text)
    ledger("task add t", text, "--goal", "g", "--notes", text, "--cite", "fact/f")
    ledger("task block t --why", text)
    ledger("approval ask a", text, "--", text, actor="bo")
    ledger("message send ops", text, actor="bo")
    ledger("feedback task/t --severity 20", text)
    page = console(ledger, **PHONE)
    for name in [
        "plan",
        "graph",
        "facts",
        "seats",
        "history",
        "search?q=onerror",
        "goal/g",
        "task/t",
        "needs",
    ]:
        with page.expect_response(re.compile(f"name={re.split('[?/]', name)[0]}")):
            go(page, name)
        expect(page.locator("#panels")).to_contain_text("</script><img src=x onerror=window.hit=1>")
        assert page.evaluate("[document.images.length, window.hit ?? 0]") == [0, 0]
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), name


def test_it_updates_in_place_and_recovers_from_a_lost_connection(ledger, serve, visit):
    ledger.submit(*(intent("fact.set", f"fact/m{n:02}", {"value": n}) for n in range(30)))
    served = serve(ledger)
    page = visit(served.link, served.address, **PHONE)
    go(page, "facts")
    reading = page.get_by_role("link", name="m20", exact=True)
    reading.scroll_into_view_if_needed()
    reading.focus()
    place = reading.bounding_box()["y"]
    ledger("fact set a-new-one 1")
    ledger("fact set m20 changed --expect 1 --why x")
    expect(card(page, "m20")).to_contain_text("changed")
    assert abs(reading.bounding_box()["y"] - place) < 2
    expect(reading).to_be_focused()
    reading.click()
    expect(page.locator("h1")).to_have_text("fact/m20")
    page.go_back()
    expect(page.locator("h1")).to_have_text("Facts")
    expect(reading).to_be_in_viewport()

    reading.click()
    page.get_by_role("button", name="Change").click()
    expect(page.locator("dialog button.main")).to_be_enabled()
    page.fill("dialog [name=why]", "kept")
    page.fill("dialog [name=value]", "back")
    served.stop()
    expect(page.locator("#trouble")).to_contain_text("The connection is lost")
    page.click("dialog button.main")
    expect(page.locator("dialog")).to_contain_text("No answer came")
    serve(ledger, "--port", served.port)
    expect(page.locator("#trouble")).to_be_empty()
    send(page)
    assert ledger.entries()[-1]["intent"]["why"] == "kept"
    ledger("serve --revoke")
    expect(page.locator("#panels")).to_contain_text("You are signed out")
