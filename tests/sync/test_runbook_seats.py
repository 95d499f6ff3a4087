from tests.harness import settle
from tests.manual import run_page


def test_a_seat_is_moved_and_briefed_by_the_runbook(world, home):
    _, one, two = world.fleet(pinned=True)
    one("seat place amai mac-1")
    one("checkpoint 'table 3 of 7'", actor="amai")
    two("fact set joins 1 --wait 0", exits=4)
    settle(one, two)

    (home / "ledger").symlink_to(one.path)
    run_page("docs/fleet.md", "Moving a seat")
    assert one.rejected("note 'still here'", actor="amai") == "moved"
    one("sync")

    (home / "ledger").unlink()
    (home / "ledger").symlink_to(two.path)
    brief = run_page("docs/fleet.md", "A seat has lost its context").out
    assert "amai, on mac-2" in brief and "table 3 of 7" in brief
