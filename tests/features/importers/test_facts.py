"""`import facts`, and tasks that come to cite the facts whose values they hold."""

import pytest

from tests.gate.scenes import move

FILES = {
    "a.json": '{"db": {"host": "db-1.internal", "password": "Tr0ub4dor3x"}, "城市": "上海"}',
    "a.yaml": "db:\n  host: db-1.internal\n  password: Tr0ub4dor3x\n城市: 上海\n",
    "a.toml": '"城市" = "上海"\n[db]\nhost = "db-1.internal"\npassword = "Tr0ub4dor3x"\n',
    ".env": "# Ours\nexport db.host='db-1.internal'\n\ndb.password=Tr0ub4dor3x\n城市=上海\n",
}


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("name", FILES)
def test_each_format_gives_the_same_facts_and_names_the_secret(ledger, tmp_path, name, ending):
    (file := tmp_path / name).write_text(FILES[name], encoding="utf-8-sig", newline=ending)
    said = ledger("import facts", file).out
    assert "2 imported" in said and "db.password" in said
    facts = {row["subject"]: row["value"] for row in ledger.json("fact list")}
    assert facts == {"fact/db.host": "db-1.internal", "fact/城市": "上海"}
    entries = ledger.entries()
    assert "2 already there" in ledger("import facts", file).out
    assert ledger.entries() == entries and "Tr0ub4dor3x" not in said + str(entries)


def test_a_standing_fact_is_replaced_only_when_asked(ledger, tmp_path):
    ledger("fact set db.host db-2.internal")
    (file := tmp_path / "a.yaml").write_text(FILES["a.yaml"])
    said = ledger("import facts", file, exits=1).out
    assert "db-1.internal" in said and "db-2.internal" in said and "--overwrite" in said
    assert ledger("fact get db.host").out == "db-2.internal\n"
    ledger("import facts --overwrite --why 'the file is newer'", file)
    assert ledger("fact get db.host").out == "db-1.internal\n"


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.toml", "[db\n", "not TOML"),
        ("a.toml", "a =\u00a01\n", "no-break"),
        (".env", "A=1\n\nnot a setting\n", ".env:3"),
        ("a.json", "[1, 2]", "one mapping"),
    ],
)
def test_a_bad_file_writes_nothing(ledger, tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    before = ledger.entries()
    assert cause in ledger("import facts", tmp_path / name, exits=2).err
    assert ledger.entries() == before


@pytest.mark.parametrize("order", [("facts", "state"), ("state", "facts")])
def test_an_imported_plan_is_protected_whichever_comes_first(ledger, tmp_path, order):
    files = {"facts": tmp_path / "a.yaml", "state": tmp_path / "plan.md"}
    files["facts"].write_text(FILES["a.yaml"])
    files["state"].write_text("- [ ] 把订单迁移到 db-1.internal\n- [ ] 写文档\n")
    assert "fact/db.host" in "".join(ledger("import", each, files[each]).err for each in order)
    entries = ledger.entries()
    ledger("import state", files["state"])
    assert ledger.entries() == entries
    (task,) = [row for row in ledger.json("task list") if "订单" in row["title"]]
    ledger("task claim", task["subject"], actor="bo")
    move(ledger, "db-2.internal")
    assert ledger.rejected("task done", task["subject"], actor="bo") == "stale-plan"


def test_a_new_task_cites_a_distinctive_value_and_no_other(ledger):
    ledger("fact set db.host db-1.internal")
    ledger("fact set mode fast")
    assert "fact/db.host" in ledger("task add a 'Move to db-1.internal, fast'").err
    assert ledger.json("show task/a")["fields"]["cites"] == {"fact/db.host": 1}
    assert not ledger("task add b 'Move to db-11.internal'").err


def test_a_secret_within_a_value_leaves_out_that_fact_alone(ledger, tmp_path):
    (file := tmp_path / "a.yaml").write_text("backup: mysql -uroot -pTr0ub4dor\nport: 3306\n")
    said = ledger("import facts", file).out
    assert "backup" in said and "Tr0ub4dor" not in said
    assert [row["subject"] for row in ledger.json("fact list")] == ["fact/port"]


@pytest.mark.parametrize(
    ("name", "text", "flags"),
    [
        ("a.conf", "{a: 1}", "--format yaml"),
        ("a.local", '{"a": 1}', ""),
        ("a.toml", "a = 1\nb = nan", ""),
        ("a.yaml", f"a: 1\nb: {'x ' * 200_000}", ""),
    ],
    ids=["format", "ending", "nan", "long"],
)
def test_a_file_is_read_in_its_format_and_at_its_length(ledger, tmp_path, name, text, flags):
    (tmp_path / name).write_text(text)
    ledger(f"import facts {flags}", tmp_path / name)
    assert [row["subject"] for row in ledger.json("fact list")] == ["fact/a"]
