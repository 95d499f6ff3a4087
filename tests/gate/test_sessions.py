"""Nothing that another session or machine of a seat does counts as this one's seeing or reading."""

import threading

import pytest

from tests.gate.scenes import Session, at_work, move, news


@pytest.fixture
def pair(ledger):
    """Two sessions of bo, which have both read db.host."""
    ledger("fact set db.host db-1")
    sessions = Session(ledger, "a"), Session(ledger, "b")
    for each in sessions:
        each.start()
        each("show fact/db.host")
    return sessions


@pytest.mark.parametrize("deed", ["news", "brief --new-context", "show fact/db.host", None])
def test_anothers_reading_or_start_frees_no_session(ledger, pair, deed):
    move(ledger)
    pair[1](deed) if deed else pair[1].start()
    pair[1].act(exits=0)
    assert "db-2" in pair[0].act(exits=2).err
    assert "db-2" in pair[0]("news").out
    pair[0].act(exits=0)


def test_anothers_reading_binds_no_session(ledger, pair):
    ledger("fact set price 159")
    pair[1]("show fact/price")
    move(ledger, "199", "price")
    assert pair[0].act(exits=0).said == ""
    pair[1].act(exits=2)


def test_anothers_write_is_news_and_no_seeing(pair):
    one, other = pair
    other("fact set db.host db-2 --expect seen --why moved")
    assert other.act(exits=0).said == ""
    assert "By bo" in one.act(exits=2).err
    assert "stale-version" in one("fact set db.host db-3 --expect seen --why mine", exits=1).err


def test_anothers_replan_frees_the_task_and_not_the_reading(ledger):
    one, other = Session(at_work(ledger), "a"), Session(ledger, "b")
    one.start()
    move(ledger)
    other.start()
    other("task replan mig --why same")
    other.act(exits=0)
    assert "is stale" not in one.act(exits=2).err
    one("news")
    other("task release mig")
    other.act(exits=0)
    assert "no longer yours" in one.act(exits=2).err


def test_the_seats_write_on_another_machine_is_news(world):
    _, here, there = world.fleet()
    here("fact set db.host db-1")
    session = Session(here, "a")
    session("show fact/db.host")
    there("fact set db.host db-2 --expect any --why moved", actor="bo")
    news(there)
    session.act(exits=2)


def test_a_reading_that_no_hook_announced_counts_for_all(ledger, pair):
    move(ledger)
    pair[0]("news")
    assert news(ledger) == ["fact/db.host"]
    pair[1].act(exits=0)


def test_a_subagent_starts_with_its_parents_context_and_then_has_its_own(ledger, pair):
    move(ledger)
    parent, child = pair[0], Session(ledger, "a", agent_id="x")
    child.act(exits=2)
    child("news")
    child.act(exits=0)
    parent.act(exits=2)
    parent("news")
    Session(ledger, "a", agent_id="started afterwards").act(exits=0)
    Session(ledger, "b", agent_id="x").act(exits=2)


def test_a_compaction_keeps_what_was_read_and_a_fresh_start_does_not(ledger, pair):
    for source, exits in (("compact", 2), ("resume", 2), ("fork", 2), ("clear", 0), ("startup", 0)):
        pair[0]("show fact/db.host")
        session = Session(ledger, "the fork" if source == "fork" else "a")
        assert "You are bo" in session.start(source)
        move(ledger, f"after-{source}")
        session.act(exits=exits)


def test_two_readings_at_once_are_not_mixed_up(ledger, pair):
    """The second hook lets the first command start, so that one reads for its own session."""
    move(ledger)
    pair[0].act("ledger news", exits=0)
    call = '{"session_id": "b", "tool_name": "Bash", "tool_input": {"command": "ledger news"}}'
    second = threading.Thread(
        target=ledger.process, args=["guard agent"], kwargs={"actor": "bo", "stdin": call}
    )
    second.start()
    second.join(0.5)
    ledger("news", actor="bo")
    second.join()
    pair[0].act(exits=0)
    pair[1].act(exits=2)


def test_only_what_fits_a_host_counts_as_read(ledger):
    def facts(word):
        asked = {"kind": "fact.set", "expect": "any", "why": "因" * 500}
        ledger.submit(
            *(asked | {"subject": f"fact/f{n}", "data": {"value": word * 900}} for n in range(5))
        )

    facts("旧")
    session = Session(ledger, "a")
    for n in range(5):
        session(f"show fact/f{n}")
    facts("新")
    assert len(session.act(exits=2).err.encode()) < 10_000
    first = session("news")
    assert len(first.out.encode()) < 10_000 and "more are unread" in first.err
    session.act(exits=2)
    assert "… (the rest: ledger why fact/f4)" in session.start("compact")
    session.act(exits=0)
