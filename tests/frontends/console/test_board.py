"""What the console and the board show alike. The board is opened from a file, with no network."""

import itertools
import re
import time

import pytest
from playwright.sync_api import expect

from ledger.features.plan import console
from ledger.frontends.console import board as building
from tests.features.audit.scenes import intent, launch
from tests.frontends.console.scenes import busy_day
from tests.frontends.console.test_browser import card, go
from tests.harness import settle


@pytest.fixture
def board(visit, tmp_path):
    def opened(clone, **options):
        clone("board --out site")
        address = (tmp_path / "site/index.html").as_uri()
        return visit(address, address, offline=True, **options)

    return opened


@pytest.fixture(params=["board", "console"])
def either(request):
    return request.getfixturevalue(request.param)


def test_it_is_the_console_without_its_buttons(world, board):
    _, writer, follower = world.fleet()
    settle(busy_day(writer), follower)
    before = follower.git("show-ref").out, follower.protected_files()
    page = board(follower)
    assert (follower.git("show-ref").out, follower.protected_files()) == before
    expect(card(page, "Wipe staging?")).to_contain_text("--confirm")
    expect(page.locator("#panels button")).to_have_count(0)
    go(page, "fleet")
    expect(page.locator("#panels")).to_contain_text(re.compile("mac-1peer.*mac-2peerhere"))
    go(page, "plan")
    page.select_option("#tools select", "course")
    expect(page.locator("#panels .card")).to_have_count(1)
    page.reload()
    expect(page.locator("#panels .card")).to_have_text(re.compile("Write the ad"))
    page.clock.install(time=time.time() + 3 * 86400 + 60)
    page.reload()
    expect(page.locator("#about")).to_contain_text("3 days ago")


def test_links_search_and_history(ledger, either, skew):
    long = "a" * 3000
    launch(ledger)("fact set essay", f"{long} before")
    ledger("fact set essay --expect 1 --why longer", f"{long} needle")
    skew(-7200)
    ledger("approval ask late Late? --expires 1h", actor="bo")
    skew(0)
    page = either(ledger, timezone_id="Asia/Tokyo")
    go(page, "APPROVAL/Late")
    expect(page.locator(".badge").first).to_have_text("expired")
    go(page, "task/deploy")
    expect(page.locator("section").filter(has_text="wait for it")).to_contain_text("Announce")
    page.get_by_role("link", name="Launch on Monday", exact=True).click()
    expect(page.locator("#panels")).to_contain_text("Launch on Friday → Launch on Monday")
    go(page, "fact/essay")
    expect(card(page, "longer")).to_contain_text(re.compile("…a+ before → …a+ needle"))

    for query, marked in (("NEEDLE essay", ["essay", "needle"]), ("部署", ["部署"])):
        page.fill("#query", query)
        page.keyboard.press("Enter")
        expect(page.locator(".card").first.locator("mark")).to_have_text(marked)
    page.get_by_role("link", name="Show in the graph").first.click()
    expect(page.locator(".node[aria-current]")).to_contain_text("部署到生产环境in progress · stale")
    go(page, "history")
    page.check("#tools [type=checkbox]")
    page.reload()
    expect(page.locator("#tools [type=checkbox]")).to_be_checked()
    expect(page.locator(".card")).to_have_text(
        re.compile("Rejected: .* took the task.*has it already")
    )


def test_a_long_chain_is_drawn_whole_and_nodes_never_overlap(ledger, board, monkeypatch):
    monkeypatch.setattr(building, "SUBJECTS_CHARACTERS", 0)  # No task's own page is opened.
    ledger.submit(
        *(
            intent("task.add", f"task/t{n}", {"title": f"T{n}", "after": after})
            for n in range(400)
            for after in [[f"t{m}" for m in (n - 3, n - 7, n - 1 if n > 392 else -1) if m >= 0]]
        )
    )
    page = board(ledger)
    go(page, "graph?around=task/t399")
    expect(page.locator(".node[aria-current]")).to_be_in_viewport()
    boxes = page.evaluate(
        "[...document.querySelectorAll('.node')].map(n => [n.offsetLeft, n.offsetTop])"
    )
    assert len(boxes) == 400
    for one, other in itertools.combinations(boxes, 2):
        assert abs(one[0] - other[0]) >= 210 or abs(one[1] - other[1]) >= 66


def test_it_says_what_it_leaves_out(ledger, board, monkeypatch):
    monkeypatch.setattr(console, "NODES", 1)
    monkeypatch.setattr(building, "ENTRIES", 2)
    monkeypatch.setattr(building, "SUBJECTS_CHARACTERS", 0)
    left_out = "\n".join(launch(ledger).json("board --out site")["left_out"])
    assert "Latest entries leaves out 7 more" in left_out and "It has no page for" in left_out
    page = board(ledger)
    go(page, "graph")
    expect(page.locator("#panels")).to_contain_text(re.compile("1 links not drawn.*1 more are not"))
    go(page, "fact/budget")
    expect(page.locator("#panels")).to_contain_text("ledger why fact/budget")


def test_it_overwrites_only_its_own_page(ledger, tmp_path):
    for folder in ("state", "LOG/x", ".git"):
        assert "for itself" in ledger("board --out", ledger.path / folder, exits=2).err
    (tmp_path / "index.html").write_text("mine")
    assert "is not a board" in ledger("board --out .", exits=2).err
    assert "in the way" in ledger("board --out index.html/x", exits=2).err
    assert (tmp_path / "index.html").read_text() == "mine"
    assert ledger.json("board --out site") == ledger.json("board --out site")
