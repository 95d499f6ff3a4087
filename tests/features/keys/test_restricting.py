"""Nothing unsigned restricts an actor that has a key, decides for it, or passes for it."""

from base64 import b64encode
from contextlib import closing
from hashlib import sha256, sha512

import pytest
from cryptography.hazmat.primitives.asymmetric import ed25519

from ledger.kernel.errors import BadInput
from ledger.kernel.intent import Intent
from ledger.kernel.rules import signatures
from ledger.kernel.rules.decide import decide
from ledger.service import ssh_keys
from ledger.storage.replica.replica import Replica
from tests.features.keys.test_keys import strings


@pytest.fixture
def busy(keyed, key):
    keyed("seat place amai mac-1", actor="amai")
    keyed("seat place bo mac-1", actor="amai")
    keyed("task add theirs T", actor="amai")
    keyed("task claim theirs", actor="bo")
    keyed("task done theirs --review", actor="bo")
    with key.signing():
        for command in (
            "task add own T",
            "task claim own",
            "claim take src --project p",
            "decide db --chose pg",
            "remember lesson --name m --shared",
        ):
            keyed(command)
    return keyed


def test_no_unsigned_write_restricts_it_or_decides_for_it(busy):
    for command in (
        "seat place ops mac-2",
        "hold set h --seat OPS --why x",
        "approval deny wipe --why no",
        "task review theirs approve",
        "task release own --expect any --why x",
        "task drop own --expect any --why x",
        "task update own --title U --expect any --why x",
        "decide db --chose none --expect any --why x",
        "forget memory/shared.m",
    ):
        assert busy.rejected(command, actor="boss") == "unsigned", command
    released = {"kind": "claim.release", "subject": "claim/ops", "data": {}, "why": "x"}
    assert busy.submit(released, actor="boss", exits=1)[0]["code"] == "unsigned"


def test_no_unsigned_revert_or_compaction_undoes_what_it_signed(busy, key):
    busy("task review theirs approve", actor="amai")
    with key.signing():
        reopened = busy.json("task reopen theirs --why wrong")["seq"]
    assert busy.rejected("revert --why fine", reopened, actor="bo") == "unsigned"
    busy("memory compact s nothing --shared --replace memory/shared.m", actor="bo")
    assert busy.rejected("memory compact s --shared --apply", actor="bo") == "unsigned"


def test_seats_without_keys_go_on_among_themselves(busy):
    for command in (
        "task review theirs approve",
        "approval deny wipe --why 'not needed'",
        "hold set all --why fire",
        "memory rate memory/shared.m 3",
    ):
        busy(command, actor="amai")
    assert busy.fields("task/theirs")["status"] == "done"


def test_the_administrator_replaces_the_policy_from_any_machine(world, key, tmp_path):
    _, desk, laptop = world.fleet()
    laptop("fact set joined yes")
    desk("seat place ops mac-2", actor="bo")
    laptop("sync")
    laptop("key add", key.file)
    desk("sync")
    (tmp_path / "p.yaml").write_text("registered_only: false")
    with key.signing():
        desk("policy apply --expect any --why repair", tmp_path / "p.yaml")
    assert desk.fields("policy/main")["registered_only"] is False
    assert "needs a signature" in desk("handover mac-1", actor="boss", exits=2).err


@pytest.mark.parametrize("twin", ["ops\ufe0f", "op\u034fs", "\u043eps", "ｏｐｓ", "ops\u3164"])
def test_a_name_that_looks_like_a_known_one_is_refused(ledger, twin):
    ledger("fact set ops 1")
    before = ledger.main
    assert "by eye" in ledger("note hello", actor=twin, exits=2).err
    assert "by eye" in ledger("fact set", twin, "2", exits=2).err
    assert ledger.main == before
    for name in ("оля", "小波", "opś"):
        ledger("note hello", actor=name)


def test_a_digit_does_not_pass_for_a_letter_of_a_name_with_a_key(keyed):
    assert keyed.rejected("note hello", actor="0ps") == "invalid"


class Token:
    """A FIDO key, played in software."""

    TYPE = b"sk-ssh-ed25519@openssh.com"

    def __init__(self):
        self.private, self.flags = ed25519.Ed25519PrivateKey.generate(), 1
        self.blob = strings(self.TYPE, self.private.public_key().public_bytes_raw(), b"ssh:")

    def sign(self, _file, namespace, message, **_):
        head, tail = (namespace.encode(), b"", b"sha512"), bytes([self.flags, 0, 0, 0, 1])
        wrapped = b"SSHSIG" + strings(*head, sha512(message).digest())
        raw = self.private.sign(sha256(b"ssh:").digest() + tail + sha256(wrapped).digest())
        made = strings(self.blob, *head, strings(self.TYPE, raw) + tail)
        return b64encode(b"SSHSIG\0\0\0\1" + made).decode()


def test_a_fido_signature_without_a_touch_is_refused_twice_over(ledger, tmp_path, monkeypatch):
    token, file = Token(), tmp_path / "token.pub"
    file.write_text(f"{token.TYPE.decode()} {b64encode(token.blob).decode()}")
    monkeypatch.setattr(ssh_keys, "sign", token.sign)
    monkeypatch.setenv("LEDGER_SIGNING_KEY", str(file))
    ledger("key add", file)
    token.flags = 0
    assert "without a touch" in ledger("fact set a 1", exits=2).err
    intent = Intent("1", "fact.set", "ops", "mac-1", "fact/a", {"value": 1})
    with closing(Replica(ledger.path)) as replica, replica.reading() as state:
        signature = token.sign(file, signatures.namespace(state), signatures.message(intent))
        assert decide(intent._replace(signature=signature), state, "").code == "bad-signature"


def test_a_fido_key_that_cannot_sign_names_what_a_mac_needs(ledger, tmp_path):
    (tmp_path / "token.pub").write_text("sk-ssh-ed25519@openssh.com AAAA")
    with pytest.raises(BadInput, match="Apple's ssh-keygen"):
        ssh_keys.sign(tmp_path / "token.pub", "test", b"", may_prompt=False)
