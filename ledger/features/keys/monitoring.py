"""Watching the keys: alerts on each change and each attempt without one, and `doctor`'s checks."""

import os
import shlex
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from ledger.alerts import alerts
from ledger.kernel.entry import Entry
from ledger.kernel.errors import BadInput
from ledger.kernel.model import policy
from ledger.kernel.model.policy import Policy
from ledger.kernel.rules import signatures
from ledger.kernel.rules.codes import SIGNATURE_CODES
from ledger.kernel.sshsig import PublicKey
from ledger.kernel.state import as_of
from ledger.kernel.text import Words, joined, one_line
from ledger.service import ssh_keys
from ledger.service.client import Client
from ledger.service.extension_types import Diagnosis
from ledger.storage.index.database import REJECTED_FOR_SIGNATURE
from ledger.storage.index.index import Index
from ledger.storage.replica import clock

_RECENT_SECONDS = 7 * 86400
_NEWEST_ATTEMPTS = 2000
_SENT = 200
"""Well under what a clone remembers having announced."""


def announce(client: Client) -> None:
    for key, text in client.read(lambda state: list(_due(client, state)), quietly=True)[-_SENT:]:
        alerts.once(client.replica, key, text)


def _due(client: Client, state: Index) -> Iterator[tuple[str, Words]]:
    """A key and a text for each alert. Changes come last, since only the last few are sent."""

    def is_ours(entry: Entry) -> bool:
        is_here = client.speaks_for_fleet or entry.intent.machine == client.machine
        return is_here and clock.age(entry.now) < _RECENT_SECONDS

    clause = f"WHERE {REJECTED_FOR_SIGNATURE} ORDER BY seq DESC LIMIT {_NEWEST_ATTEMPTS}"
    newest = [e for e in state.entries(clause) if e.receipt.code in SIGNATURE_CODES and is_ours(e)]
    for _, run in groupby(reversed(newest), lambda entry: state.commit_of(entry.seq)):
        *others, last = run
        yield f"signature:{last.intent.id}", _attempt(last, len(others))
    for entry in filter(signatures.changes_keys, state.history(policy.SUBJECT)):
        if is_ours(entry):
            yield f"keys:{entry.intent.id}", _change(state, entry)


def _attempt(entry: Entry, others: int) -> Words:
    intent, code, seq = entry.intent, entry.receipt.code, entry.seq
    machine, actor = one_line(intent.machine), one_line(intent.actor)
    asked = joined(" ", [Words(one_line(intent.kind)), one_line(intent.subject)])
    more = Words(", with {others:,} more", others=others) if others else ""
    return Words(
        "Someone on {machine} tried {asked} as {actor}. It was rejected as {code} (#{seq}){more}.",
        machine=machine,
        asked=asked,
        actor=actor,
        code=code,
        seq=seq,
        more=more,
    )


def _change(state: Index, entry: Entry) -> Words:
    found = (as_of(state, policy.SUBJECT, seq) for seq in (entry.seq - 1, entry.seq))
    before, after = (Policy(each.fields if each else {}) for each in found)
    old, new = _held(before), _held(after)
    who, machine, seq = entry.intent.principal, one_line(entry.intent.machine), entry.seq
    lines = [
        Words(
            "{who} on {machine} changed the keys (#{seq}).",
            who=who,
            machine=machine,
            seq=seq,
        ),
        *(Words("Enrolled for {a}: {key}", a=a, key=key) for a, key in sorted(new - old)),
        *(Words("Removed from {a}: {key}", a=a, key=key) for a, key in sorted(old - new)),
    ]
    if (now := after.administrator) != before.administrator:
        lines.append(Words("Administrator: {name}", name=now or Words("none")))
    return joined("\n", lines)


def _held(in_force: Policy) -> set[tuple[str, str]]:
    pairs = ((actor, line) for actor, lines in in_force.keys.items() for line in lines)
    return {(actor, PublicKey.parse(line).fingerprint) for actor, line in pairs}


def examine(client: Client) -> Iterator[Diagnosis]:
    in_force = client.read(Policy.read, quietly=True)
    owners = {PublicKey.parse(line): a for a, lines in in_force.keys.items() for line in lines}
    if not owners:
        return
    named = {file for actor in in_force.keys if (file := client.key_file(actor))}
    try:
        for file in named:
            ssh_keys.require_file(file)
    except BadInput as error:
        problem = error.message.partition(". ")[0]
        yield Diagnosis("signing-key", problem, "ledger use --signing-key FILE")
    for file in _private_keys(named):
        if (key := ssh_keys.unprotected(file)) in owners:
            yield Diagnosis(
                "signing-key",
                f"{file} has no passphrase, so any agent in this account can read it and sign as "
                f"{owners[key]}",
                f"keep it on another machine, or: ssh-keygen -p -f {shlex.quote(str(file))}",
                advisory=True,
            )
    if len(in_force.keys.get(in_force.administrator or "", ())) == 1:
        problem = f"{in_force.administrator} has one key, and there is no way back in without it"
        yield Diagnosis("spare-key", problem, "ledger key add FILE", advisory=True)


def _private_keys(named: set[Path]) -> list[Path]:
    """The files that were named for signing, and those in ~/.ssh that have a .pub beside them."""
    usual = Path(os.path.expanduser("~/.ssh")).glob("*.pub")
    files = {Path(str(file).removesuffix(".pub")) for file in (*named, *usual)}
    return sorted(filter(os.path.isfile, files))
