"""After a redaction, the text is in the log and nowhere else."""

import contextlib
import json

from ledger import Ledger, LedgerError
from ledger.frontends.console import pages
from ledger.service import table
from tests.frontends.console.conftest import serve  # noqa: F401
from tests.gate.scenes import Session
from tests.harness import cut_off, settle

WORD = "Zanzibar"
TEXT = f'{WORD}-7 "opens"\nthe 保险柜'


def last(clone):
    return str(len(clone.entries()))


def subjects(clone):
    return json.loads(clone("export state").out)["subjects"]


def files_holding(folder, word=WORD):
    """But for git's own objects and the log."""
    files = (each for each in folder.rglob("*") if each.is_file())
    holding = (each.relative_to(folder) for each in files if word.encode() in each.read_bytes())
    return [each for each in map(str, holding) if not each.startswith(("log/", ".git/objects/"))]


def leak(clone):
    """The text in many kinds, and the ledger's quotations of it. Returns the seqs to redact."""
    seqs = []

    def typed(*command, **options):
        clone(*command, **options)
        clone("sync", exits=None)
        seqs.append(last(clone))

    typed("fact set door", TEXT, "--why", f"{WORD} told me")
    clone("fact set door other", exits=1)
    clone("task add t T --cite fact/door")
    clone("task claim t", actor="bo")
    typed("note", TEXT, actor="bo")
    note = clone.entries()[-1]["intent"]["subject"]
    clone.submit(
        {"kind": "memory.set", "subject": "memory/bo.m", "data": {"note": note}}, actor="bo"
    )
    typed("checkpoint busy --correction", TEXT, "--env", f"{WORD}_DOOR=1", actor="bo")
    clone("checkpoint busy --correction later --env A=2", actor="bo")
    typed("message send bo", TEXT)
    typed("approval ask open", TEXT, "--", "echo", f"{WORD}-8", actor="bo")
    typed("decide lock --chose", TEXT, "--rejected", f"{WORD} key: {WORD} lost")
    typed("hold set h --seat cy --why", TEXT)
    typed("fact dispute door", f"{WORD}-9", "--why", TEXT, actor="cy")
    typed("task done nothing --why", TEXT, exits=1)
    return seqs


def test_no_operation_page_or_file_has_it_but_the_log(world, serve, tmp_path, home):  # noqa: F811
    _, desk, laptop = world.fleet()
    desk("seat place bo mac-2")
    laptop("sync")
    bo = Session(laptop, "a")
    bo.start()
    seqs = leak(laptop)
    bo.act(exits=None)
    bo("show fact/door")
    assert WORD in laptop("recall", WORD, actor="bo").out
    laptop("memory export --format openclaw", tmp_path / "host", actor="bo")
    assert WORD in (tmp_path / "host/MEMORY.md").read_text()
    desk("sync")
    assert desk.rejected("redact --why pasted", seqs[0]) == "bad-transition"
    desk("fact set door closed --expect 1 --why replaced")
    for seq in seqs:
        said = desk("redact --why pasted", seq).out
    assert "log/" in said and "revoke" in said
    laptop("sync")
    assert files_holding(laptop.path) == files_holding(desk.path) == []
    assert files_holding(tmp_path / "host") == files_holding(home) == []
    laptop("memory export --format openclaw", tmp_path / "host", actor="bo")

    given = [{}, {"everything": True}, {"at": seqs[-1]}, {"query": "保险柜"}, {"words": ["保险柜"]}]
    given += [{"sql": "SELECT * FROM entries"}, {"since": "1"}, {"start": "1"}]
    given += [{"subject": each} for each in subjects(desk)]
    answered = set()
    with Ledger(laptop.path, actor="bo") as handle:
        for name, operation in table.everything().items():
            for arguments in [] if operation.writes or operation.local else given:
                with contextlib.suppress(LedgerError):
                    answer = handle.call(name, **arguments)
                    assert WORD not in json.dumps(answer, default=str), (name, arguments)
                    answered.add(name)
    assert {"log", "why", "show", "brief", "recall", "query", "explain"} <= answered
    operator = serve(desk).operator()
    addresses = [{"name": each} for each in pages.names_of_pages()]
    for address in (*addresses, *({"subject": each} for each in subjects(desk))):
        page = operator.get("/api/page", params=address)
        assert page.status_code == 200 and WORD not in page.text, address
    assert WORD not in desk("diff 1", seqs[-1]).out + desk("show fact/door --at", seqs[0]).out
    assert WORD not in desk("export state").out + desk("export log --format csv").out
    assert desk("export log").out == desk.sh("cat log/*/*").out and WORD in desk("export log").out
    told = bo.act(f"./open {WORD}-7", exits=None)
    assert WORD not in told.said + bo("news").said + bo.start()
    for clone in (desk, laptop, world.clone(desk, "mac-3")):
        clone.assert_sound()
    assert desk.json("replay")["verdicts"] == []
    desk("fork", tmp_path / "fork")


def test_its_author_and_the_operator_may_and_others_words_stay(ledger):
    for seat in ("bo", "cy"):
        ledger("seat place", seat, "mac-1")
    ledger("note", TEXT, actor="bo")
    own = last(ledger)
    ledger("remember", TEXT, actor="cy")
    theirs = int(last(ledger))
    assert ledger.rejected("redact --why x", own, actor="cy") == "not-owner"
    assert "repeats the text" in ledger("redact", own, "--why", TEXT, exits=2).err
    assert ledger.json("redact --why pasted", own, actor="bo")["also_in"] == [theirs]
    assert WORD not in json.dumps(ledger.entries()[-1]) and WORD in ledger("brief", actor="cy").out
    with Ledger(ledger.path, actor="ops") as handle:
        assert handle.redact(theirs, why="pasted").accepted
    assert WORD not in ledger("brief", actor="cy").out


def test_a_short_text_is_not_taken_from_other_subjects(ledger):
    ledger("task add a done --why done")
    seq = last(ledger)
    ledger("task add b done")
    ledger("task claim b")
    ledger("task done b")
    ledger("redact --why x", seq)
    assert ledger.fields("task/a")["title"] == "[withdrawn]"
    assert ledger.fields("task/b")["title"] == ledger.fields("task/b")["status"] == "done"


def test_a_record_is_withdrawn_by_its_subject(ledger, tmp_path):
    (tmp_path / "out.log").write_text(TEXT)
    record = ledger.json("record add", tmp_path / "out.log")["subject"]
    assert "records/" in ledger("redact --why pasted", record).out
    assert "was withdrawn" in ledger("record get", record).out


def test_a_repeat_of_the_withdrawn_intent_is_still_known(ledger):
    ledger("note --key once", TEXT)
    ledger("redact 2 --why pasted")
    assert ledger.json("note --key once", TEXT)["duplicate"] and last(ledger) == "3"


def test_a_redaction_that_a_takeover_overruled_is_made_again(world):
    _, writer, other = world.fleet(pinned=True)
    writer("note", TEXT)
    seq = last(writer)
    settle(writer, other)
    with cut_off(writer):
        writer("redact --why pasted", seq)
    other("takeover --force --why gone")
    writer("sync", exits=None)
    settle(other, writer)
    for clone in (writer, other):
        assert WORD not in clone("log --json").out
        clone.assert_sound()


def test_an_output_or_an_imported_file_that_holds_the_words_is_named(ledger, tmp_path):
    def newest(kind):
        return [each["seq"] for each in ledger.entries() if each["intent"]["kind"] == kind][-1]

    ledger("run greet -- sh -c", f"echo {WORD}-7")
    output = newest("record.add")
    said = ledger("redact --why pasted", newest("effect.start")).out
    assert f"are in #{output}. Withdraw each as need be: ledger redact {output} " in said
    assert "nobody typed" in ledger("redact --why pasted", newest("effect.finish")).out
    ledger("task add t T")
    ledger("task claim t")
    ledger("task done t --check", f"echo {WORD}-8")
    checked = newest("record.add")
    assert ledger.json("redact --why pasted", newest("task.done"))["also_in"] == [checked]
    (tmp_path / "issues.jsonl").write_text(json.dumps({"id": "bd-1", "title": TEXT}))
    ledger("import beads --project shop", tmp_path / "issues.jsonl")
    source = newest("record.add")
    assert ledger.json("redact --why pasted", newest("snapshot.task"))["also_in"] == [source]
    ledger("redact --why pasted", output)
    said = ledger("fork --purge", tmp_path / "successor").out
    assert f"\n#{checked}, #{source} may still hold" in said


def test_a_policy_loses_only_its_reason(ledger, tmp_path):
    (policy := tmp_path / "p.yaml").write_text("facts: {who: {properties: {name: {type: string}}}}")
    ledger("policy apply", policy, "--why", TEXT)
    ledger("redact 2 --why pasted")
    ledger("fact set who --value-json", '{"name": "bo"}')
    assert WORD not in ledger("why policy/main").out


def test_it_leaves_a_skills_pointer_and_a_memory_file_that_was_set_aside(ledger, tmp_path):
    (host := tmp_path / "host").mkdir()
    (host / "MEMORY.md").write_text(f"## Mine\n\n- {WORD} is warm\n")
    (tmp_path / "skill.md").write_text("steps")
    ledger("import memory", host)
    ledger("remember", f"{WORD} by boat", "--skill", tmp_path / "skill.md")
    assert "set-aside" in ledger("memory export --format openclaw", host).out
    for each in ledger.entries():
        if each["intent"]["kind"] == "memory.set":
            ledger("redact --why pasted", each["seq"])
    assert files_holding(host) == files_holding(ledger.path / ".git/ledger") == []
    (aside,) = ledger.path.glob(".git/ledger/set-aside/*/memory-export/MEMORY.md")
    assert aside.read_text() == "## Mine\n\n- [withdrawn]\n"


def test_a_queued_redaction_still_says_to_revoke(world):
    _, desk, _ = world.fleet()
    desk("note", TEXT)
    with cut_off(desk):
        assert "revoke" in desk("redact --why pasted --wait 0", last(desk), exits=4).said


def test_another_seats_correction_that_shares_a_word_stays(ledger):
    ledger("checkpoint busy --correction 'never touch production'", actor="bo")
    ledger("approval ask a A -- deploy production", WORD)
    seq = last(ledger)
    ledger("checkpoint busy --correction 'ask first'", actor="bo")
    ledger("redact --why pasted", seq)
    assert "never touch production" in json.dumps(ledger.fields("checkpoint/bo"))
