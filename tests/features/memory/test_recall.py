import pytest

from ledger.features.memory import archive
from tests.features.memory.scenes import move, remembering


def texts(clone, *command, **options):
    return [row["text"] for row in clone.json("recall", *command, **options)]


def test_chinese_emoji_and_english_are_found(amai):
    said = [
        "周五不要部署数据库",
        "部门会议改到署长办公室",
        "Deploying Café-2 needs ＶＰＮ",
        "done🚀",
    ]
    amai.submit(*(remembering(f"m{n}", text) for n, text in enumerate(said)))
    for query, found in {
        "部署": [0],
        "库": [0],
        "数据库迁移": [0],
        "署长": [1],
        "deployed": [2],
        "cafe-2": [2],
        "vpn": [2],
        "🚀": [3],
        "m3": [3],
        "火星": [],
    }.items():
        assert texts(amai, query) == [said[n] for n in found], query


@pytest.mark.parametrize(
    "query", ['"a', "a OR", "NEAR(a", "body:a*", "a'); DROP TABLE texts", "a\0"]
)
def test_a_query_stays_text(amai, query):
    amai("remember", "a or near body")
    assert texts(amai, query) == ["a or near body"]


def test_it_ranks_memories_notes_and_decisions(amai):
    amai.submit(*(remembering(f"m{n}", f"the cache number {n}") for n in range(30)))
    amai("note 'redis fell over'")
    decision = {"chose": "redis for the cache", "rejected": [{"option": "x", "because": "slow"}]}
    amai.submit({"kind": "decision.make", "subject": "decision/d", "data": decision}, actor="bo")
    rows = amai.json("recall redis cache --limit 3")
    assert [row["type"] for row in rows] == ["decision", "note", "observation"]


def test_a_rare_old_word_is_not_crowded_out_by_a_common_one(amai, monkeypatch):
    monkeypatch.setattr(archive, "_NEWEST_MATCHES", 20)
    amai.submit(remembering("r", "zebra"), *(remembering(f"m{n}", "common") for n in range(50)))
    assert texts(amai, "common zebra")[0] == "zebra"


def test_a_seat_recalls_its_own_and_the_shared(amai):
    amai("remember 'secret plan'", actor="bo")
    amai("remember 'open plan' --shared", actor="bo")
    assert texts(amai, "plan") == ["open plan"]
    assert len(texts(amai, "plan", "--everyone")) == len(texts(amai, "plan", actor=None)) == 2


def test_at_gives_what_was_known_and_what_was_stale_then(amai):
    amai("fact set host a")
    first = amai.json("remember 'host is a' --name h --cite fact/host")["seq"]
    move(amai, "host", "b")
    amai("remember 'host is b' --name h")
    move(amai, "host", "c")
    assert texts(amai, "host", "--type=memory", "--at", first - 1) == []
    assert amai.json("recall host --type memory --at", first)[0]["status"] == "kept"
    (row,) = amai.json("recall host --type memory --at", first + 1)
    assert (row["text"], row["stale"][0]["fields"]) == ("host is a", {"value": "b"})
    assert texts(amai, "host", "--type=memory") == ["host is b"]
    assert texts(amai, "host", "--at", "2020-01-01") == []


def test_the_cache_is_off_the_write_path_and_survives_damage(amai):
    cache = amai.path / ".git/ledger" / archive.FILE
    amai("remember one")
    assert not cache.exists()
    assert texts(amai, "one") == ["one"]
    cache.write_bytes(b"garbage" * 1000)
    assert texts(amai, "one") == ["one"]


def test_the_cache_follows_a_rescue(world):
    _, old, new = world.fleet(pinned=True)
    old("remember 'word early' --name e", actor="amai")
    old("sync")
    assert texts(old, "word", actor="amai") == ["word early"]
    old("remember 'word overruled' --name a", actor="amai")
    assert len(texts(old, "word", actor="amai")) == 2
    new("sync")
    new("takeover --force --why test")
    new("remember 'word standing' --name a", actor="amai")
    for clone in (new, old, new, old):
        clone("sync", exits=None)
    assert sorted(texts(old, "word", "--all", actor="amai")) == ["word early", "word standing"]
