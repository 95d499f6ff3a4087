"""All that the operator reads has a Chinese wording, and agents are still told in English."""

import ast
import re
from pathlib import Path
from string import Formatter

import ledger as package
from ledger.features.feedback.model import SEVERITIES
from ledger.features.proposals import stages
from ledger.features.seats.activity import CAUSES
from ledger.frontends.console import document
from ledger.kernel import features
from ledger.kernel.model import schemas
from ledger.kernel.rules import codes
from ledger.service import catalogue, sentences
from tests.frontends.console.scenes import busy_day

CHINESE = catalogue.messages("zh")


def placeholders(template):
    return {name for _, name, _, _ in Formatter().parse(template) if name is not None}


def phrases():
    for path in Path(package.__file__).parent.rglob("*.py"):
        text = path.read_text(encoding="utf-8")
        for node in ast.walk(ast.parse(text)) if "Words(" in text else ():
            if isinstance(node, ast.Call) and getattr(node.func, "id", None) == "Words":
                assert not isinstance(node.args[0], ast.JoinedStr), f"{path}:{node.lineno}"
                yield from [node.args[0].value] if isinstance(node.args[0], ast.Constant) else ()
    for table in (sentences.KINDS, sentences.REFUSALS, sentences.ERRORS):
        yield from table.values()
    yield from document.phrases()


def test_every_phrase_is_translated_and_uses_no_value_that_the_english_lacks():
    assert sorted(set(phrases()) - set(CHINESE)) == []
    assert [en for en, zh in CHINESE.items() if not placeholders(zh) <= placeholders(en)] == []


def test_every_kind_and_code_has_a_sentence_and_a_name():
    assert sorted(set(schemas.kinds()) - set(sentences.KINDS)) == []
    assert sorted(set(codes.described()) - set(sentences.REFUSALS)) == []
    assert sorted({*schemas.kinds(), *codes.described(), *CAUSES} - set(CHINESE)) == []


def unnamed(entries):
    """The fields, statuses and types that have no Chinese, given a ledger of every kind."""
    fields = {name for kind in schemas.kinds() for name in schemas.load(kind)["properties"]}
    values = set()
    for change in (c for entry in entries for c in entry["receipt"].get("changes", ())):
        if not change["subject"].startswith("claim/"):  # Its fields are paths.
            fields |= set(change.get("set", ()))
            values |= {change.get("set", {}).get(name) for name in ("status", "type")} - {None}
    models = [stages, *filter(None, (features.module(p, "model") for p in features.manifests()))]
    constants = (v for each in models for name, v in vars(each).items() if name.isupper())
    values |= {v for v in constants if isinstance(v, str) and re.fullmatch("[a-z_]+", v)}
    named = {sentences.status(each) for each in values} | {f.replace("_", " ") for f in fields}
    return sorted({*named, *features.types(), *SEVERITIES.values()} - set(CHINESE))


def test_a_person_reads_by_the_locale_and_a_seat_and_json_in_english(ledger, monkeypatch):
    busy_day(ledger)("hold set freeze --why 停电")
    ledger.rejected("task claim mig", actor="bo")
    english = ledger("status").out, ledger.json("status")["needs"], ledger("digest").out
    monkeypatch.setenv("LANGUAGE", "zh_CN")
    status, digest = ledger("status").out, ledger("digest").out
    for said in ("amai 请求批准 wipe", "ops 暂停了 所有席位", "进行中 1", "上次成功推送：从未"):
        assert said in status
    assert "in_progress" in english[0] and "in_progress" not in status
    assert "task.claim" in english[2] and "bo: 领取任务 task/mig: 已被占用" in digest
    assert ledger.json("status")["needs"] == english[1]
    assert "Needs the operator" in ledger("status", actor="bo").out
    assert "Near misses" in ledger("digest", actor="bo").out
