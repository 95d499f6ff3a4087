"""The console on a phone, in Chinese: it never misleads, and it keeps the reader's place."""

import json
import re
import time
from datetime import datetime

import pytest
from playwright.sync_api import expect

from ledger.sync import presence
from tests.features.audit.scenes import intent
from tests.frontends.console.conftest import PHONE
from tests.frontends.console.scenes import busy_day
from tests.frontends.console.test_browser import answer, card, go, send
from tests.harness import cut_off
from tests.sync.peers import peers

CHINESE = PHONE | {"locale": "zh-CN"}


@pytest.fixture
def phone(console):
    return lambda clone, **options: console(clone, **CHINESE, **options)


def press(page, text, button):
    card(page, text).get_by_role("button", name=button, exact=True).click()


def refused(page, said, **typed):
    for name, value in typed.items():
        page.fill(f"dialog [name={name}]", value)
    page.click("dialog button.main")
    expect(page.locator("dialog .problem")).to_contain_text(re.compile(said))
    assert "ledger " not in page.inner_text("dialog .problem")


def cancel(page):
    page.locator("dialog").get_by_role("button", name="取消").click()


def section(page, title):
    return page.locator("section").filter(has=page.get_by_role("heading", name=title))


def without_waiting(route):
    asked = route.request.post_data_json
    route.continue_(post_data=json.dumps(asked | {"arguments": asked["arguments"] | {"wait": 0}}))


def test_answers_while_the_hub_is_away_are_shown_until_they_count(world, phone):
    _, mine, theirs = peers(world)
    asked = theirs.json("message send ops 退款吗？", actor="bo")["subject"]
    mine("sync")
    (mine.path / ".git/ledger/clocks.json").write_text(json.dumps({"mac-2": [900, time.time()]}))
    page = phone(mine)
    expect(page.locator("#warnings")).to_contain_text(re.compile("mac-2 的时钟.*快 15 分钟"))
    with cut_off(mine):
        # Rather than wait out the usual 15 seconds for the hub.
        page.route("**/api/call", without_waiting, times=1)
        answer(page, "退款吗", "答复", reply="退回原卡")
        expect(card(page, "退款吗")).to_contain_text(re.compile("之前不生效.*退回原卡"))
        expect(card(page, "退款吗").get_by_role("button")).to_have_text(["收回"])
        go(page, "seats")
        expect(card(page, "退款吗")).to_contain_text("退回原卡")
        expect(page.locator("#warnings")).to_contain_text(re.compile("自 .* 起未能与中心仓库核对"))
        theirs("message decline --why 不用了", asked, actor="bo")
    mine("sync")
    go(page, "needs")
    expect(card(page, "退款吗")).to_contain_text(re.compile("最终被拒绝.*已谢绝.*退回原卡"))
    expect(page.locator("#warnings")).not_to_contain_text("未能与中心仓库核对")
    answer(page, "退款吗", "改为发消息")
    assert mine.entries()[-1]["intent"]["data"] == {"to": "bo", "text": "退回原卡"}
    answer(page, "退款吗", "知道了")
    expect(page.locator("#panels")).to_have_text("没有需要你处理的事。")


def test_a_write_that_was_rejected_later_is_mended_and_sent_again(world, phone):
    _, mine, theirs = peers(world)
    with cut_off(mine):
        mine("task add docs 写文档 --notes 先写目录 --wait 0", exits=4)
        mine("fact set oops 写错了 --wait 0", exits=4)
        theirs("task add docs Docs")
        page = phone(mine)
        answer(page, "写错了", "收回")
        expect(page.locator("#done")).to_contain_text("不会再被发送")
    mine("sync", exits=None)
    mine("show fact/oops", exits=1)
    expect(card(page, "最终被拒绝")).to_contain_text(re.compile("名称 docs 已被使用.*先写目录"))
    answer(page, "最终被拒绝", "重新提交", name="manual")
    assert mine.fields("task/manual")["notes"] == "先写目录"


def test_commands_messages_and_names_are_what_they_seem(ledger, phone):
    ledger("seat place 小波 mac-1")
    ledger("goal set g1 周五上线")
    ledger("fact set port --value-json 80")
    ledger("approval ask one 真换行 -- sh -c", "ls\nrm\u200b x", actor="小波")
    ledger("approval ask two 假换行 -- sh -c", "ls\\nrm x", actor="小波")
    ledger("message send ops 退款吗？", actor="小波")
    listed = ledger("approval list").out
    assert "$'ls\\nrm\\u200b x'" in listed and " 'ls\\nrm x'" in listed
    page = phone(ledger)
    expect(card(page, "真换行").locator(".invisible")).to_have_text(["↵", "U+200B"])
    expect(card(page, "假换行")).not_to_contain_text("不可见字符")

    press(page, "退款吗", "答复")
    refused(page, "请填写：答复", reply=" ")
    cancel(page)
    answer(page, "退款吗", "标为已读")
    expect(section(page, "已读未答").get_by_role("button", name="答复")).to_be_visible()

    go(page, "plan")
    page.get_by_role("button", name="添加任务").click()
    page.select_option("dialog [name=goal]", label="周五上线")
    refused(page, "不能用作名称", name="写 文档", title="写文档")
    refused(page, "没有叫 小博 的席位.*小波", name="doc１", **{"for": "小博"})
    send(page, **{"for": "小波"})
    assert [ledger.fields("task/doc1")[name] for name in ("goal", "owner")] == ["g1", "小波"]
    page.get_by_role("button", name="添加任务").click()
    refused(page, "名称 doc1 已被使用", name="doc1", title="又一个")
    go(page, "fact/port")
    answer(page, "port", "修改", value_json="８０８０", why="换端口")
    assert ledger.fields("fact/port")["value"] == 8080

    go(page, "seat/小波")
    press(page, "小波", "给 小波 发消息")
    page.route("**/api/call", lambda route: (route.fetch(), route.abort()), times=1)
    refused(page, "没有收到答复", text="三点开会")
    refused(page, "其实已经送达.*三点开会", text="四点开会")
    assert [row["text"] for row in ledger.json("message inbox", actor="小波")] == ["三点开会"]


def test_only_what_was_changed_is_sent_and_drafts_never_outlive_their_value(ledger, phone):
    ledger("goal set g 周五上线 --criterion 能下单")
    page = phone(ledger)
    go(page, "goal/g")
    expect(card(page, "周五上线")).to_be_visible()
    page.route("**/api/page*", lambda route: route.abort())
    press(page, "周五上线", "修改")
    expect(page.locator("dialog")).to_contain_text("连接已断开")
    page.unroute("**/api/page*")
    refused(page, "还没有改动", why="改期")
    page.fill("dialog [name=title]", "周一上线")
    ledger("goal set g --criterion 能下单 --criterion 能退款 --expect 1 --why 漏了", actor="bo")
    page.reload()
    expect(page.locator("dialog [name=title]")).to_have_value("周一上线")
    refused(page, "已被改动")
    change = page.locator("dialog .card").first
    expect(change).to_contain_text(re.compile("bo 设定目标.*能下单 → 能下单.*能退款.*漏了", re.S))
    expect(change).to_be_in_viewport(ratio=1)
    send(page)
    assert ledger.entries()[-1]["intent"]["data"] == {"title": "周一上线"}
    answer(page, "周一上线", "修改", criterion="", why="重写")
    assert "criteria" not in ledger.fields("goal/g")

    expect(card(page, "周一上线")).not_to_contain_text("能下单")
    press(page, "周一上线", "修改")
    page.fill("dialog [name=title]", "不要了")
    page.keyboard.press("Escape")
    ledger("goal set g 周三上线 --expect any --why 再改", actor="bo")
    press(page, "周三上线", "修改")
    expect(page.locator("dialog [name=title]")).to_have_value("周三上线")


def test_lists_say_what_they_leave_out_and_the_readers_place_is_kept(ledger, phone):
    ledger("goal set g 上线")
    ledger.submit(
        *(
            intent("task.add", f"task/t{n}", {"title": f"第{n}步", "goal": "g", "after": after})
            for n in range(59)
            for after in [[f"t{n - 1}"] * (15 < n < 25)]
        ),
        *(intent("task.drop", f"task/t{n}") | {"why": "x", "expect": 1} for n in range(14)),
    )
    ledger("goal set g 推迟 --expect 1 --why 审计")
    page = phone(ledger)
    expect(card(page, "第14步")).to_contain_text(re.compile("ops 设定目标.*上线 → 推迟.*审计"))
    page.evaluate("scrollTo(0, 2000)")
    page.get_by_role("link", name="计划", exact=True).click()
    expect(section(page, "最近结束")).to_contain_text("还有 4 项未显示")
    ledger("approval ask wipe 清空吗", actor="bo")
    page.get_by_role("link", name="待处理").click()
    expect(card(page, "清空吗")).to_be_in_viewport()

    go(page, "goal/g")
    expect(card(page, "因它过时")).to_contain_text("另有 33 项")
    go(page, "plan")
    section(page, "最近结束").get_by_role("button", name="显示更多").click()
    reading = page.get_by_role("link", name="第3步", exact=True)
    expect(reading).to_be_focused()
    expect(reading).to_be_in_viewport()
    top = reading.bounding_box()["y"]
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("task/t3")
    for step in (page.go_back, page.reload):
        step()
        expect(reading).to_be_focused()
        assert abs(reading.bounding_box()["y"] - top) < 2

    go(page, "graph")
    page.locator(".node", has_text="第24步").click()
    expect(page.locator("h1")).to_have_text("task/t24")
    page.go_back()
    expect(page.locator(".node", has_text="第24步")).to_be_in_viewport()
    # 60 hours on, and three midnights.
    page.clock.set_fixed_time(datetime(2030, 1, 4, 9))
    assert "3天前" in page.evaluate("inReadersZone(new Date(2030, 0, 1, 21).toISOString())")


def test_a_link_opened_while_signed_out_is_kept(ledger, serve, visit):
    ledger("fact set host db-1")
    served = serve(ledger)
    page = visit(f"{served.address}/#fact/host", served.address, **CHINESE, is_mobile=True)
    expect(page.locator("#panels")).to_contain_text(re.compile("还没有登录.*ledger serve --link"))
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.goto(ledger.json("serve --link", actor=None)["url"])
    expect(card(page, "host")).to_contain_text("db-1")
    expect(page.locator("#about")).to_contain_text("ops")


def test_what_got_done_and_what_a_task_waits_for(ledger, phone, visit, skew, tmp_path):
    long = "把全部订单连同退款记录和发票一起迁到新的数据库里，" * 4
    skew(-86400)
    busy_day(ledger)("task review pay approve")
    skew(0)
    ledger("task add part --parent deploy", long)
    ledger("task add later 庆祝 --after ad --notes 'after pay' --meta", '{"jira": "X-1"}')
    ledger("task drop ad --why 不做了")
    page = phone(ledger)
    expect(card(page, "庆祝")).to_contain_text(re.compile("无法继续.*Write the ad已放弃"))
    expect(page.get_by_text("X-1")).to_be_hidden()
    answer(page, "庆祝", "不再等已放弃的任务", why="不必等")
    assert not ledger.fields("task/later").get("after")

    go(page, "report")
    expect(section(page, "已完成 (1)")).to_contain_text("ops 验收通过任务「接入支付」")
    page.select_option("#tools [name=project]", "course")
    expect(page.locator("#panels h2")).to_have_text(["新增任务 (1)"])
    go(page, "task/deploy")
    expect(card(page, "Deploy")).to_contain_text(
        re.compile("子任务已完成 0 / 1.*新的数据库进行中已过时amai.*接入支付已完成bo")
    )

    ledger("board --out site")
    address = (tmp_path / "site/index.html").as_uri()
    for each in (page, visit(address, address, **CHINESE)):
        go(each, "graph?around=task/deploy")
        expect(each.locator(".node")).to_have_count(4)
        node = each.locator(".node", has_text=long)
        assert node.evaluate("n => n.scrollHeight <= n.clientHeight && n.clientHeight > 100")
        go(each, "search?q=ＰＡＹ")
        expect(each.locator("#panels .title").first).to_have_text("接入支付")
        go(each, "history")
        for name, value in (("project", "shop"), ("seat", "bo"), ("kind", "task")):
            each.select_option(f"#tools [name={name}]", value)
            expect(each).to_have_url(re.compile(f"{name}={value}"))
        expect(each.locator("#panels .title")).to_have_text([re.compile("^bo .*任务")] * 5)
        expect(each.locator("#panels")).to_contain_text("bo 提交任务「接入支付」等待验收")
        assert not re.search(r"task\.|status|in_progress|review", each.inner_text("#panels"))
        each.fill("#tools [type=date]", time.strftime("%F"))
        expect(each.locator(".empty")).to_have_text("没有找到。")


def test_the_fleet_is_steered(world, phone, skew):
    skew(-5 * 3600)
    ledger = world.ledger()
    busy_day(ledger)("task replan mig --why same")
    ledger("approval deny wipe")
    ledger("claim take src --project shop --ttl 10m", actor="amai")
    skew(0)
    presence.note_action(str(ledger.path / ".git/ledger"), "bo", "s", [("value", "fact/db.host")])
    ledger("fact dispute staging staging-3 --why 我看到的", actor="bo")
    ledger("fact set db_host db-9", actor="bo")
    ledger("note 口令是芝麻开门", actor="bo")
    page = phone(ledger)
    answer(page, "我看到的", "改为 staging-3", why="bo 是对的")
    answer(page, "像是同一个事实", "停用它，改用 db.host", why="重复了")
    answer(page, "amai 持有 mig", "转交「把订单数据迁移到新的数据库」", seat="bo", why="没动静")
    assert ledger.fields("fact/staging")["value"] == "staging-3"
    assert ledger.fields("fact/db_host")["use"] == "db.host"
    assert ledger.fields("task/mig")["owner"] == "bo"

    go(page, "fact/db.host")
    expect(section(page, "谁已知道")).to_contain_text("amai还没读到")
    answer(page, "db.host", "确认无误")
    answer(page, "db.host", "允许使用旧值", seat="amai", why="在搬数据")
    expect(section(page, "谁已知道")).to_contain_text("amai获准使用旧值")
    assert ledger.fields("check/db.host")["confirmed_by"] == "ops"

    go(page, "seats")
    expect(card(page, "amai")).to_contain_text(re.compile("最近活动.*5小时前.*amai 占用文件"))
    expect(card(page, "被拦")).to_contain_text(re.compile("^bo.*仍在使用旧值fact/db.host"))
    answer(page, "被拦", "允许使用旧值", why="也在搬")
    expect(page.locator("#panels")).not_to_contain_text("仍在使用旧值")
    expect(section(page, "文件占用")).to_contain_text("占用已到期")
    answer(page, "amai", "暂停", why="先停")
    go(page, "fleet")
    for label in ("全部暂停", "暂停项目 shop"):
        page.get_by_role("button", name=label).click()
        send(page, why="停电")
    assert len(ledger.json("hold list")) == 3 and "停电" in ledger("brief", actor="bo").out
    answer(page, "所有席位", "解除暂停")
    assert [row["name"] for row in ledger.json("hold list")] == ["seat.amai", "project.shop"]

    go(page, "history")
    answer(page, "芝麻开门", "撤下文字", why="贴错了")
    expect(card(page, "bo 写下笔记")).to_contain_text("［已撤下］")
    expect(page.locator("#panels")).not_to_contain_text("芝麻开门")
