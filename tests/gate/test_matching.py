"""Where a text names a replaced value."""

import json

import pytest

from ledger.features.facts import matching
from ledger.features.facts.values import Values
from tests.gate.scenes import act, move, wired

CASES = {
    ("db.host", "db-1.internal", "db-2.internal"): (
        "psql -h db-1.internal|mysql -hdb-1.internal|u@DB-1.internal:5432/x|连接db-1.internal吧"
        "|${H:-db-1.internal}|printf 'a\\ndb-1.internal'|It is db-1.internal.|%2Fdb-1.internal",
        "db-10.internal|mydb-1.internal|staging-db-1.internal|db-1.internals|db-1.internal-x",
    ),
    ("host", "db-1", "db-1.internal"): ("ping db-1|db-1.lan", "db-1.internal|db-1_old|db-12"),
    ("ip", "10.0.0.1", "10.0.0.2"): ("ssh 10.0.0.1|10.0.0.1:22", "110.0.0.1|10.0.0.12|1.10.0.0.1"),
    ("data", "/srv/data/", "/srv/data/v2"): (
        "ls /srv/data|h:/srv/data/a|/srv/data/v20|-I/srv/data|/srv/data/v2 /x; rm /srv/data/v1",
        "/srv/data/v2/a|/backup/srv/data|./srv/data|/srv/database",
    ),
    ("dir", "/srv/Data1", "/srv/data1"): ("ls /srv/Data1", "ls /srv/data1"),
    ("deploy.branch", "main", "release"): (
        "DEPLOY_BRANCH=main|--deploy-branch main|deployBranch: 'main'"
        '|const myDeployBranch = "main"'
        '|deploy:\n  branch: main|The deploy branch is main.|get("DEPLOY_BRANCH", "main")'
        "|- name: DEPLOY_BRANCH\n  value: main|--deploy-branch \\\n  main"
        '|deploy_branch                    = "main"|("--deploy-branch", default="main")'
        "|<key>DEPLOY_BRANCH</key>\n  <string>main</string>|[deploy]\nto = 1\nbranch = 'main'"
        '|deploy:\n  to:\n    a: 1\n\n  branch: main|{\n "deploy": {\n  "a": 1,\n  "branch":"main"',
        "vim src/main.py|git push origin main|DEPLOY_BRANCH=maintenance|redeploy_branch=main"
        "|deploy/branch/main|DEPLOY_BRANCH=x; git log main|deploy_branch main.py"
        "|deploy:\n  a: 1\ndocs:\n  branch: main|[deploy]\na = 1\n[docs]\nbranch = main"
        "|deploy:\n  a: 1\nbranch: main",
    ),
    ("port", 8080, 9090): ("--port 8080|PORT=8080", "8080|report=8080|PORT=80801|port 1.8080"),
    ("机房", "北京", "上海"): ("机房：北京|机房是北京", "去北京"),
    ("db", '{"port": 5432, "host": "a-1"}', '{"port": 5433, "host": "a-1"}'): (
        "DB_PORT=5432",
        "a-1|5432",
    ),
    ("frozen", True, False): ("FROZEN=True", "while true"),
}


@pytest.mark.parametrize(("name", "old", "new"), CASES)
def test_where_a_value_counts(ledger, name, old, new):
    for value in (old, new):
        value = json.loads(value) if str(value).startswith("{") else value
        asked = {"kind": "fact.set", "subject": f"fact/{name}", "data": {"value": value}}
        ledger.submit(asked | {"expect": "any", "why": "x"})
    ledger("brief")
    values = Values.as_saved(str(ledger.path / ".git/ledger"))
    named, not_named = (texts.split("|") for texts in CASES[name, old, new])
    assert [text for text in named + not_named if values.mentions(text.encode())] == named
    values.close()


def test_which_values_are_plain():
    plain = "main,New York,北京,8080,-3,0.5,99%,30s,512 MB,2026-09-01,2026-09-01T10:00Z,1/2/2027"
    plain += ",02:00,2027年1月,localhost,http://127.0.0.1:3000,::1,/tmp,/usr/local/bin,/bin/sh,v2"
    distinctive = "db-1,db1,a.test,10.0.0.1,https://a.test,/srv/data,3f9a2c1,us-east-1,2.4.1,a@b.c"
    assert [v for v in f"{plain},{distinctive}".split(",") if matching.is_plain(v)] == plain.split(
        ","
    )


def test_a_plain_value_beside_its_name_is_not_that_of_another_fact(ledger):
    for name in ("frozen", "debug", "staging.frozen", "eu.debug"):
        ledger("fact set", name, "true")
    move(ledger, "false", "frozen")
    move(ledger, "false", "eu.debug")
    for denied in ("FROZEN=true", "DEBUG=true FROZEN=true", "STAGING_FROZEN=true FROZEN=true"):
        act(ledger, f"{denied} ./deploy", exits=2)
    act(ledger, "EU_DEBUG=true ./deploy", exits=2)
    act(ledger, "DEBUG=true STAGING_FROZEN=true ./deploy", exits=0)


def test_a_host_that_another_fact_still_has_counts_beside_its_own_name(ledger, tmp_path):
    folder = wired(ledger, tmp_path / "app", {".env": "REPLICA_DB_HOST=db-1\nDB_HOST=db-1\n"})
    ledger("fact set db.host db-1")
    ledger("fact set replica.host db-1")
    move(ledger)
    listed = ledger.json("guard copies", folder, actor="bo", exits=1)
    assert [(row["line"], row["live"]) for row in listed] == [(2, True), (1, False)]
    (folder / ".env").unlink()
    act(ledger, "ping db-1; DB_HOST=db-1 ./deploy", exits=2)
    act(ledger, "ping db-1; REPLICA_DB_HOST=db-1 ./deploy", exits=0)
