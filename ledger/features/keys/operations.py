"""Enrolling, removing and listing keys. Each change is a `policy.set` of the `keys` section."""

import os
from operator import itemgetter
from pathlib import Path

from ledger.kernel import names
from ledger.kernel.errors import BadInput, NotFound
from ledger.kernel.model import policy
from ledger.kernel.model.policy import Policy
from ledger.kernel.result import Result
from ledger.kernel.sshsig import PublicKey, Signature
from ledger.kernel.state import State
from ledger.kernel.text import shown
from ledger.kernel.values import JsonObject
from ledger.service import listing, past, ssh_keys
from ledger.service.answers import Answer
from ledger.service.client import Client
from ledger.service.parameters import AT, FRESH, PATH, argument, option
from ledger.service.table import operation
from ledger.service.writing import Write, write_operation

_FOR = option("--for ACTOR", "As the administrator: another actor's key.", dest="owner")
_PROOF_NAMESPACE = "git-ledger-enrolment"


@write_operation(
    argument("FILE", PATH),
    option("--replace FINGERPRINT", "Remove this key in the same entry, as `key remove` names it."),
    _FOR,
    local=True,
)
def key_add(write: Write, file: str, replace: str | None, owner: str | None) -> Result:
    """Enrol an SSH key. From then on, whatever is written in this actor's name must be signed.

    FILE is a private key, or the public key of one that ssh-agent holds. Your own must sign once,
    to prove that it can. Whoever enrols the ledger's first key is the administrator.

    $ ledger key add ~/.ssh/id_ed25519 --as ops
    """
    client, path = write.client, Path(os.path.abspath(os.path.expanduser(file)))
    actor = names.name(owner, "actor") if owner else client.actor
    in_force, version = _in_force(client)
    line = ssh_keys.public_line(path, may_prompt=client.reporter.may_prompt)
    key, lines = PublicKey.parse(line), in_force.keys.get(actor, [])
    if replace is not None:
        lines = _without(replace, actor, lines)
    lines = lines if key in map(PublicKey.parse, lines) else [*lines, line]
    if not in_force.keys:
        client.given_key = path  # The entry's own signature is the proof.
    elif actor == client.actor:
        _prove(client, path, key)
    result = _submit(write, in_force, version, actor, lines, f"enrol {key.fingerprint} for {actor}")
    if result.accepted and not result.dry_run and actor == client.actor:
        _advise(client, path, actor, has_spare=len(lines) > 1, is_first=actor not in in_force.keys)
    return result


@write_operation(argument("FINGERPRINT", dest="named"), _FOR, local=True)
def key_remove(write: Write, named: str, owner: str | None) -> Result:
    """Remove a key, named by its fingerprint, its comment or its file. What it signed stays valid.

    $ ledger key remove ops@old-laptop --why "the laptop was sold"
    """
    client = write.client
    actor = names.name(owner, "actor") if owner else client.actor
    in_force, version = _in_force(client)
    before = in_force.keys.get(actor, [])
    lines = _without(named, actor, before)
    (gone,) = {PublicKey.parse(line).fingerprint for line in before if line not in lines}
    result = _submit(write, in_force, version, actor, lines, f"remove {gone} of {actor}")
    if result.accepted and not result.dry_run and not lines:
        client.notice(f"{actor} has no key now, so anyone can write under that name.")
    return result


@operation(AT, FRESH)
def key_list(client: Client, at: str | None) -> Answer:
    """List who has which key.

    $ ledger key list
    """
    in_force = past.read(client, at, Policy.read)
    rows = [
        {
            "actor": actor,
            "fingerprint": PublicKey.parse(line).fingerprint,
            "type": PublicKey.parse(line).type,
            "comment": _comment(line),
            "administrator": actor == in_force.administrator,
            "key": line,
        }
        for actor, lines in in_force.keys.items()
        for line in lines
    ]
    columns: listing.Columns = {
        "ACTOR": lambda row: row["actor"] + " (administrator)" * row["administrator"],
        **{name.upper(): itemgetter(name) for name in ("fingerprint", "type", "comment")},
    }
    return listing.answer(rows, columns, "No keys, so anyone can write under any name.")


def _in_force(client: Client) -> tuple[Policy, int]:
    def look(state: State) -> tuple[Policy, int]:
        found = state.get(policy.SUBJECT)
        return Policy.read(state), found.version if found else 0

    return client.read(look)


def _submit(
    write: Write, in_force: Policy, version: int, actor: str, lines: list[str], why: str
) -> Result:
    data: JsonObject = in_force.without_keys() | {"keys": in_force.keys | {actor: lines}}
    request = write.request(policy.SET, policy.SUBJECT, data)
    return write.send({"expect": version, "why": why} | request)


def _comment(line: str) -> str:
    return " ".join(line.split()[2:])


def _without(named: str, actor: str, lines: list[str]) -> list[str]:
    """`lines` without the one key that `named` stands for."""
    keys = {line: PublicKey.parse(line) for line in lines}
    found = {
        key
        for line, key in keys.items()
        if named and named in (key.fingerprint, key.fingerprint.partition(":")[2], _comment(line))
    }
    if not found and os.path.isfile(path := os.path.expanduser(named)):
        found = {PublicKey.parse(ssh_keys.public_line(Path(path)))} & set(keys.values())
    if not found:
        raise NotFound(f"{actor} has no key {shown(named)}. `ledger key list` shows them.")
    if len(found) > 1:
        raise BadInput(f"{actor} has several keys called {shown(named)}. Give the fingerprint.")
    return [line for line, key in keys.items() if key not in found]


def _prove(client: Client, path: Path, key: PublicKey) -> None:
    challenge, may_prompt = os.urandom(16), client.reporter.may_prompt
    made = Signature.parse(ssh_keys.sign(path, _PROOF_NAMESPACE, challenge, may_prompt=may_prompt))
    if made.key != key or not made.holds(_PROOF_NAMESPACE, challenge):
        raise BadInput(
            f"{path} signs as another key than its .pub file says. Nothing was written.",
            code="signing-key",
        )


def _advise(client: Client, path: Path, actor: str, *, has_spare: bool, is_first: bool) -> None:
    if is_first:
        client.notice(f"from now on {actor} must sign. To do so: export LEDGER_SIGNING_KEY={path}")
    if not has_spare:
        client.notice(
            "enrol a spare, and keep it elsewhere: ledger key add FILE. There is no way back in "
            "without a key."
        )
    if ssh_keys.unprotected(path):
        client.notice(f"{path} has no passphrase: any agent that can read it can sign as {actor}.")
