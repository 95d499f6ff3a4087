from contextlib import contextmanager
from unittest import mock

import pytest

from ledger.inputs import secrets
from tests.harness import settle, shared_data

# Put together here, so that no scanner takes this file for a leak.
FILLER = "a1B2c3D4e5" * 6
SECRETS = [
    "-----BEGIN OPENSSH " + "PRIVATE KEY-----\n" + FILLER,
    "AKIA" + "A1B2C3D4E5F6G7H8",
    "ghp_" + FILLER[:36],
    "github_pat_" + FILLER,
    "glpat-" + FILLER[:20],
    "xoxb-" + "1234567890-" + FILLER[:24],
    "sk-ant-" + "api03-" + FILLER,
    "sk-" + FILLER[:48],
    "AIza" + FILLER[:35],
    "postgres://app:" + FILLER[:12] + "@db.internal/app",
]


@pytest.mark.parametrize("secret", SECRETS, ids=range(len(SECRETS)))
def test_a_secret_is_refused_anywhere_and_never_echoed(world, ledger, secret):
    (world.folder / "env.txt").write_text(f"first line\nTOKEN={secret}\n", "utf-16")
    before = ledger.main
    attempts = [
        ledger("fact set token", "--", f"first line\n{secret}", exits=2),
        ledger("fact set token x", f"--why=it is {secret}", exits=2),
        ledger("--json record add env.txt", exits=2),
    ]
    assert "line 2 of env.txt" in attempts[2].json["message"]
    assert attempts[2].json["code"] == "secret"
    assert not any(secret[-12:] in attempt.said for attempt in attempts)
    assert ledger.main == before


def test_a_secret_in_the_place_of_a_name_is_not_echoed_either(ledger):
    for command in ("fact set", "task add"):
        assert FILLER[:12].lower() not in ledger(command, SECRETS[2], "x", exits=2).said.lower()


def test_policy_can_allow_a_pattern(ledger):
    ledger("policy apply -", stdin=f"secrets:\n  allow: ['^{SECRETS[1]}$']\n")
    ledger("fact set example", SECRETS[1])
    ledger("fact set other", SECRETS[2], exits=2)


def test_ordinary_text_passes():
    for text in (
        "task-" + "a" * 40,
        "https://u:$TOKEN@host/x",
        "ssh://git@host:22/a",
        "ASIA PACIFIC",
    ):
        assert secrets.find(text, ()) is None


def test_nothing_in_the_public_data_trips_it():
    files = [file for file in shared_data("").rglob("*") if file.is_file()]
    assert files
    assert [file.name for file in files if secrets.find(file.read_text(), ())] == []


HEX = "9f86d081884c7d65" + "9a2feaa0c55ad015"
LATER = [
    ("wx.app_secret", HEX),
    ("feishu.appSecret.prod", FILLER[:32]),
    ("db.password", "Xk9#mP2$vL8q"),
    ("微信.密钥", HEX),
    ("note", f"the AppSecret={HEX}, as of today"),
    ("note", f"数据库密码：{FILLER[:14]}。"),
    ("note", "t-g104" + FILLER[:38]),
    ("note", "https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key=" + HEX),
    ("note", "https://oapi.dingtalk.com/robot/send?access_token=" + HEX * 2),
    ("note", "SEC" + HEX * 2),
    ("note", "LTAI" + FILLER[:20]),
    ("note", "AKID" + FILLER[:32]),
    ("note", "AKLT" + FILLER[:43]),
]


@contextmanager
def as_the_first_release():
    """It knew none of the LATER shapes."""
    with (
        mock.patch.object(secrets, "refuse_in_intent"),
        mock.patch.object(secrets, "refuse_named"),
    ):
        yield


def test_what_got_in_under_an_older_release_is_refused_now_and_never_quoted(world):
    ledger = world.ledger(revision=1)
    with as_the_first_release():
        for number, (name, value) in enumerate(LATER):
            ledger(f"fact set {number}.{name}", value)
    ledger("fact list", actor="amai")
    said = ""
    for number, (name, value) in enumerate(LATER):
        refused = ledger(f"--json fact set {name}", value, exits=2)
        assert refused.json["code"] == "secret"
        said += refused.said + ledger(f"fact set {number}.{name} op://gone", exits=1).said
        ledger(f"fact set {number}.{name} op://gone --expect 1 --why leaked")
    said += ledger("news", actor="amai").out + ledger.git("log").out
    assert "[hidden]" in said
    assert not any(part in said for part in (HEX[:8], FILLER[:8], "Xk9#"))
    ledger("fact set wx --value-json", f'{{"app": {{"secret": "{HEX}"}}}}', exits=2)
    ledger("policy apply -", stdin=f"secrets:\n  allow: ['^{HEX}$']\n")
    ledger("fact set wx.app_secret", HEX)


@pytest.mark.parametrize(
    ("start", "encoding"), [("配置\n", "utf-16-le"), ("一\n", "utf-16-le"), ("\0\0\0\1", "utf-8")]
)
def test_a_secret_is_found_whatever_a_file_starts_with(ledger, start, encoding):
    content = f"{start}TOKEN={SECRETS[1]}\n".encode(encoding)
    assert ledger.json("record add -", stdin=content, exits=2)["code"] == "secret"


def test_hashes_ids_and_where_a_secret_is_kept_are_fine(ledger):
    facts = {
        "cache.key": HEX,
        "wx.secret_id": HEX,
        "db.password.sha256": HEX * 2,
        "secretary": HEX,
        "wx.app_secret": "keychain:wx-prod-2",
        "db.password": "~/.config/shop/db2.env",
        "api.secret": "op://Prod/Shop2/password",
        "secret.rotated": "2026-12-25T04:00:00Z",
        "微信.密钥": "在 mac-1 的钥匙串里",
    }
    for name, value in facts.items():
        ledger("fact set", name, value)
    ledger("task add rotate-secret Rotate --notes", HEX)


def test_what_was_queued_before_the_upgrade_keeps_its_payload(world):
    _, writer, follower = world.fleet(revision=1, pinned=True)
    with as_the_first_release():
        follower("fact set wx.app_secret", "LTAI" + FILLER[:20], "--wait", "0", exits=4)
    writer("upgrade --force")
    settle(writer, follower)
    assert writer.fields("fact/wx.app_secret")["value"] == "LTAI" + FILLER[:20]


LABELLED = [
    *("API key: @@", "**API Key:** `@@`", "**Password**: @@", "the password for redis is @@."),
    *("redis://:@@@cache.internal", "mysql -uroot -p@@ shop", "sshpass -p '@@' ssh h"),
    *("redis-cli -a @@", "curl -u me:@@ h", "psql --password @@", "DB_PASS=@@", "token: @@"),
    *("Authorization: Bearer @@", "X-Api-Key: @@", "<password>@@</password>", "| Password | @@ |"),
    *("| user | password |\n|---|---|\n| me | @@ |", "IDENTIFIED BY '@@'", "数据库密码是 @@"),
    *("密码：@@，别外传", "令牌为@@", "密码改成@@", "the wifi password is now @@"),
    *("password changed to @@", "Password (prod): @@", "Password - @@", "password\t@@"),
    *("Password:\n@@", "password for root @@"),
]


def test_a_labelled_secret_is_refused_however_it_is_written(ledger, tmp_path):
    before = ledger.main
    for form in LABELLED:
        text = form.replace("@@", "Tr0ub4dor-Sh0p2x26", 1)
        (tmp_path / "file").write_text(text)
        for ran in (
            ledger("note", text, exits=2),
            ledger("record add", tmp_path / "file", exits=2),
        ):
            assert "where the secret is kept" in ran.err and "Tr0ub" not in ran.err
    for command in (
        "wifi.密码 88888888",
        "db.password swordfish",
        "pin.passcode --value-json 1234",
    ):
        ledger(f"fact set {command}", exits=2)
    ledger("approval ask a A -- mysql -uroot -pTr0ub4dor", exits=2)
    assert ledger.main == before


def test_talk_about_secrets_passes(ledger):
    for text in (
        "the password is in 1Password, under shop",
        "password reset emails take 120000 ms",
        "tests pass 2026-12-30, and the token budget is 200000",
        "mysql -uroot -p$DB_PASSWORD -P 330600",
        "Authorization: Bearer $TOKEN",
        "password = hash_password(raw2)",
        "max_tokens: 4096000, pass rate 99.95%",
        "密码在保险柜里",
        "tests pass: 120/120, first-pass=1200ms",
        "| suite | pass |\n|---|---|\n| unit | 120/120 |",
        "reset the password for customer 10023456",
        "password-reset 3f2a9c1d is deployed, which closes password #12345",
        "the password is 12-characters long",
        "the bug was identified by agent-7",
        "use Bearer OAuth2 tokens",
        "密码 2026/12/30 已更新",
    ):
        ledger("note", text)
    for number, where in enumerate(("op://shop/db", "in the keychain", "见保险柜", "DB_PASSWORD")):
        ledger(f"fact set db{number}.password", where)
    for fact in ("min_length 12", "owner agent-7", "max_age 90days"):
        ledger(f"fact set password.{fact}")
    for fact in ("ssh.requires_password true", "auth.password disabled", "tests.pass 120/120"):
        ledger(f"fact set {fact}")


def test_a_password_of_letters_alone_is_refused_where_nothing_else_could_stand():
    def found(text):
        return list(secrets.secrets.labelled(text))

    for form in (
        *("password: @@", "**Password**: @@.\nuser: me", "DB_PASSWORD=@@", "pw: @@", "pass=@@"),
        *('the password is "@@", for now', "密码是@@，别外传", "mysql -uroot -p@@ shop"),
        *("IDENTIFIED BY '@@'", '{"password": "@@"}', "| user | password |\n|-|-|\n| me | @@ |"),
    ):
        assert found(form.replace("@@", "swordfish")) == ["swordfish"], form
    for text in (
        *("password: required", "password: rotated", "password: string", "password = config"),
        *("password: minimum twelve characters", "the password is different", "pass: complete"),
        *("password: yourpassword", "password: keychain", "password: xxxxxxxx", "pwd: /srv/app"),
        *("use Bearer authentication", "| suite | pass |\n|-|-|\n| unit | partial |"),
    ):
        assert found(text) == [], text
