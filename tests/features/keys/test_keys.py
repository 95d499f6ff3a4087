import json
import os
import pty
import sys
from base64 import b64encode
from hashlib import sha256, sha512

import pytest
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, utils

from ledger import Ledger
from ledger.kernel.errors import BadInput
from ledger.kernel.sshsig import PublicKey, Signature
from tests.harness import LEDGER, process


def apply(ledger, policy, **options):
    command = "policy apply - --expect any --why changed"
    return ledger.json(command, stdin=json.dumps(policy), **options)


@pytest.mark.parametrize("type_", ["ed25519", "ecdsa", "rsa"])
def test_a_key_signs_from_its_file_and_from_the_agent(ledger, new_key, agent, monkeypatch, type_):
    key = new_key("k", type_)
    assert "spare" in ledger("key add", key.file).err
    assert ledger.rejected("fact set a 1") == "unsigned"
    with key.signing():
        ledger("fact set a 1")
        ledger("fact set by-another 1", actor="amai")
    process(["ssh-add", key.file])
    key.file.unlink()
    monkeypatch.setenv("LEDGER_SIGNING_KEY", str(key.public))
    ledger("fact set b 2")
    signed = ["signature" in entry["intent"] for entry in ledger.entries()[1:]]
    assert signed == [True, False, True, False, True]
    assert [e["signed_by"] for e in ledger.json("why fact/a")] == [None, key.fingerprint]
    assert key.fingerprint in ledger("why fact/b").out
    assert key.fingerprint[:15] in ledger("log -n 1").out


def strings(*parts):
    return b"".join(len(part).to_bytes(4) + part for part in parts)


@pytest.mark.parametrize("curve", ["ed25519", "p256"])
def test_a_hardware_keys_signature_holds_here_as_it_does_for_openssh(tmp_path, curve):
    """The token is played in software. OpenSSH confirms that it is played right."""
    wrapped = b"SSHSIG" + strings(b"ns", b"", b"sha512", sha512(b"hello").digest())
    flags = b"\x01\x00\x00\x00\x07"
    signed = sha256(b"ssh:").digest() + flags + sha256(wrapped).digest()
    if curve == "ed25519":
        type_, private = b"sk-ssh-ed25519@openssh.com", ed25519.Ed25519PrivateKey.generate()
        blob = strings(type_, private.public_key().public_bytes_raw(), b"ssh:")
        raw = private.sign(signed)
    else:
        type_ = b"sk-ecdsa-sha2-nistp256@openssh.com"
        private = ec.generate_private_key(ec.SECP256R1())
        form = (serialization.Encoding.X962, serialization.PublicFormat.UncompressedPoint)
        blob = strings(type_, b"nistp256", private.public_key().public_bytes(*form), b"ssh:")
        pair = utils.decode_dss_signature(private.sign(signed, ec.ECDSA(hashes.SHA256())))
        raw = strings(*(n.to_bytes(n.bit_length() // 8 + 1) for n in pair))
    whole = b"SSHSIG\0\0\0\1" + strings(blob, b"ns", b"", b"sha512", strings(type_, raw) + flags)
    text = b64encode(whole).decode()
    file = tmp_path / "sig"
    file.write_text(f"-----BEGIN SSH SIGNATURE-----\n{text}\n-----END SSH SIGNATURE-----\n")
    process(["ssh-keygen", "-Y", "check-novalidate", "-n", "ns", "-s", file], stdin="hello")
    signature = Signature.parse(text)
    assert signature.key == PublicKey.parse(f"{type_.decode()} {b64encode(blob).decode()}")
    assert signature.holds("ns", b"hello")
    assert not signature.holds("ns", b"hellO") and not signature.lacks_touch
    for place in range(10, len(whole)):
        damaged = whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :]
        try:
            other = Signature.parse(b64encode(damaged).decode())
        except ValueError:
            continue
        assert not other.holds("ns", b"hello")


def test_keys_are_added_rotated_and_removed_and_old_entries_still_verify(
    keyed, key, new_key, alerts
):
    heard, spare, third = alerts(keyed), new_key("spare"), new_key("third")
    assert keyed.rejected("key add", spare.file) == "unsigned"
    with spare.signing():
        assert keyed.rejected("key add", spare.file) == "bad-signature"
    with key.signing():
        keyed("fact set a 1")
        keyed("key add", spare.file)
        keyed("key add --replace ops-key", third.file)
        assert keyed.rejected("fact set b 1") == "bad-signature"
    with spare.signing():
        keyed("key remove", third.fingerprint)
        assert [row["fingerprint"] for row in keyed.json("key list")] == [spare.fingerprint]
        keyed("key remove nothing", exits=1)
        keyed("key remove", spare.public)
    keyed("fact set b 1")
    assert keyed.json("policy show")["fields"] == {}
    assert heard().count("Enrolled for ops") == 3 and heard().count("Removed from ops") == 3
    assert heard().count("as unsigned") == 1 and heard().count("as bad-signature") == 2


def test_the_first_enrolment_can_be_reverted_with_the_key(ledger, key):
    apply(ledger, {"done": {"needs_review": True}})
    ledger("key add", key.file)
    with key.signing():
        ledger("revert 3 --why early")
    assert ledger.json("policy show")["fields"] == {"done": {"needs_review": True}}


def test_only_a_key_that_can_sign_is_enrolled(ledger, key, new_key):
    elsewhere = new_key("elsewhere")
    elsewhere.file.unlink()
    ledger("key add", elsewhere.public, exits=2)
    assert apply(ledger, {"keys": {"ops": [elsewhere.line]}}, exits=1)["code"] == "unsigned"
    with key.signing():
        for keys, code in (
            ({"ops": [elsewhere.line]}, "bad-signature"),
            ({"ops": [key.line[:40]]}, "invalid"),
            ({"boss": [key.line]}, "invalid"),
            ({"ops": [key.line], "ledger": [key.line]}, "invalid"),
        ):
            assert apply(ledger, {"keys": keys}, exits=1)["code"] == code
        apply(ledger, {"keys": {"Ops": [key.line]}})
        ledger("key add", elsewhere.public, exits=2)
        ledger("key add --for amai", elsewhere.public)


def test_keys_change_only_by_their_owner_or_the_administrator(keyed, key, new_key):
    hers, other = new_key("hers"), new_key("other")
    with hers.signing():
        assert keyed.rejected("key add", hers.file, actor="amai") == "unsigned"
    with key.signing():
        keyed("key add --for amai", hers.public)
        assert keyed.rejected("key remove ops-key") == "invalid"
    with hers.signing():
        keyed("key add", other.file, actor="amai")
        assert keyed.rejected("key add --for ops", hers.file, actor="amai") == "not-allowed"
        for policy in ({"keys": {}}, {"administrator": "amai"}):
            assert apply(keyed, policy, actor="amai", exits=1)["code"] == "not-allowed"
        apply(keyed, {"roles": {"only": {"members": ["amai"]}}}, actor="amai")
    with key.signing():
        keyed("key remove --for amai hers")
        keyed("policy apply - --expect any --why same", stdin=keyed("policy show").out)
    assert [row["comment"] for row in keyed.json("key list")] == ["ops-key", "other"]


def test_a_locked_or_missing_key_is_exit_2_and_nothing_prompts(keyed, key, tmp_path, agent):
    process(["ssh-keygen", "-p", "-a", "1", "-P", "", "-N", "open sesame", "-f", key.file])
    askpass = tmp_path / "askpass"
    askpass.write_text("#!/bin/sh\necho open sesame\n")
    askpass.chmod(0o755)
    asking = {"SSH_ASKPASS": str(askpass), "SSH_ASKPASS_REQUIRE": "force"}
    before = keyed.main
    for file, cause in ((key.file, "passphrase"), ("gone", "No such file"), (askpass, "cannot")):
        env = asking | {"LEDGER_SIGNING_KEY": str(file)}
        error = keyed.process("--json approval grant wipe", env=env, exits=2).json
        assert error["code"] == "signing-key" and cause in error["message"]
    with key.signing(), Ledger(keyed.path, actor="ops") as console:
        with pytest.raises(BadInput, match="ssh-add"):
            console.call("approval_grant", name="wipe", expect=1)
        assert keyed.main == before
        process(["ssh-add", key.file], env=asking)
        assert console.call("approval_grant", name="wipe", expect=1)["status"] == "accepted"


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_person_at_a_terminal_is_shown_the_terms_and_asked_for_the_passphrase(keyed, key):
    process(["ssh-keygen", "-p", "-a", "1", "-P", "", "-N", "open sesame", "-f", key.file])
    command = [*LEDGER, "-C", str(keyed.path), "--as", "ops", "approval", "grant", "wipe"]
    with key.signing():
        child, terminal = pty.fork()
        if not child:
            os.execv(command[0], command)
    said = b""
    while b"passphrase" not in said:
        said += os.read(terminal, 1000)
    os.write(terminal, b"open sesame\n")
    while b"accepted" not in said:
        said += os.read(terminal, 1000)
    assert os.waitpid(child, 0)[1] == 0
    os.close(terminal)
    assert b"Wipe?" in said


def test_a_grant_signs_its_terms(keyed, key):
    terms = {"asker": "amai", "text": "Wipe?", "command": ["true"], "quorum": 1}
    grant = {"kind": "approval.grant", "subject": "approval/wipe"}
    with key.signing():
        other = grant | {"data": {"terms": terms | {"command": ["false"]}}}
        assert keyed.submit(other, exits=1)[0]["code"] == "other-terms"
        keyed.submit(grant)
    assert keyed.entries()[-1]["intent"]["data"] == {"terms": terms}
    assert keyed.json("approval list")[0]["signed_by"] == {"ops": key.fingerprint}
    assert keyed.json("approval list --at 3")[0]["signed_by"] == {}
    assert key.fingerprint in keyed("approval list").out
    assert '"command":["true"]' in keyed("why approval/wipe").out.rpartition("signed with")[2]


def test_use_names_a_key_for_one_actor_and_doctor_warns_of_it(keyed, key, tmp_path, monkeypatch):
    keyed("use --signing-key nothing", exits=2)
    keyed("use --signing-key", key.file)
    keyed("task add a A")
    keyed("task next")
    assert "signature" in keyed.entries()[-1]["intent"]
    notes = keyed("doctor", exits=None).out
    assert f"{key.file} has no passphrase" in notes and "has one key" in notes
    (tmp_path / "seat").mkdir()
    monkeypatch.chdir(tmp_path / "seat")
    keyed("use --here", actor="amai")
    assert keyed.rejected("approval grant wipe") == "unsigned"


def test_a_fork_keeps_the_history_and_no_key(world, keyed, key, new_key):
    keyed("approval grant wipe", exits=1)
    with key.signing():
        keyed("key add", new_key("spare").file)
        keyed("approval grant wipe")
        apply(keyed, {"writers": {"policy/*": "nobody"}})
        keyed("key remove spare")
        keyed("task add a A --cite policy/main")
        keyed("policy apply - --expect 1 --why old", stdin="{}", exits=1)
    assert keyed.json("replay")["verdicts"] == []
    (world.folder / "same.yaml").write_text(keyed("policy show").out)
    assert keyed.json("replay --policy same.yaml")["verdicts"] == []
    keyed("fork successor")
    successor = world.adopt(world.folder / "successor")
    verdicts = [[e["receipt"].get("code") for e in each.entries()] for each in (keyed, successor)]
    assert verdicts[0] == verdicts[1]
    assert successor.json("key list") == []
    successor("key add", new_key("fresh").file)
    assert successor.rejected("fact set a 1") == "unsigned"


def test_revision_1_has_no_keys_until_it_is_upgraded(world, key):
    old = world.ledger(revision=1)
    assert "ledger upgrade" in old("key add", key.file, exits=1).said
    with key.signing():
        assert apply(old, {"keys": {"ops": [key.line]}}, exits=1)["code"] == "invalid"
    old("upgrade")
    old("key add", key.file)
    old("upgrade")


def test_an_unsigned_write_imports_no_cryptography(keyed):
    command = ["-C", keyed.path, "--as", "amai", "fact", "set", "a", "1"]
    imported = process([sys.executable, "-X", "importtime", *LEDGER[1:], *command]).err
    assert "ledger.service.sending" in imported
    assert not any(name in imported for name in ("cryptography", "sshsig", "ssh_keys"))
