"""The needs and the outbox in `status` and the brief, and the policy and records in `revert`."""

from ledger.kernel.intent import Intent
from ledger.kernel.model import machine
from ledger.kernel.state import State
from ledger.kernel.text import Words, joined, one_line, shown
from ledger.kernel.values import JsonObject
from ledger.service import needs
from ledger.service.client import Client
from ledger.service.extension_types import (
    LISTED,
    Changed,
    Inverse,
    Part,
    Reading,
    Section,
    titled,
    undo,
)
from ledger.storage.index.index import Index
from ledger.sync import mode, pending_replies, unconfirmed


def status(client: Client, state: Index) -> list[Section]:
    return [_needs(client, state), _waiting(client), _rejected(client, state)]


def warnings(client: Client, state: Index) -> list[Section]:
    found = [e.intent for e in unconfirmed.grants(client.replica, state, client.named_actor)]
    return [_of_intents("unconfirmed", Words("Not granted until the hub has it:"), found)]


def project_status(client: Client, state: Index, only: str) -> list[Section]:
    return [_needs(client, state, only)]


def _needs(client: Client, state: Index, project: str | None = None) -> Section:
    """With `project`, it leaves out what belongs to another."""

    def is_wanted(need: needs.Need) -> bool:
        about = state.get(need.subject) if project and need.subject else None
        return about is None or about.fields.get("project") in (None, project)

    found = list(filter(is_wanted, needs.gather(client, state, client.named_actor)))
    rows = [
        {"kind": n.kind, "subject": n.subject, "text": n.line(500), "answer": n.answer}
        for n in found
    ]
    lines: list[str] = [joined("", [each.line(80), " (", each.answer, ")"]) for each in found]
    is_seat = machine.machine_of(state, client.named_actor or "")
    title = "Needs the operator" if is_seat else Words("Needs you")
    return Section("needs", rows, titled(title, lines), -1)


def _waiting(client: Client) -> Section:
    actor = client.named_actor
    mine = [i for i in client.pending() if actor in (None, i.principal)]
    mine = [intent for intent in mine if not intent.kind.startswith("ledger.")]
    whom, n = mode.decider(client.replica), len(mine)
    intents = Words("1 intent") if n == 1 else Words("{n:,} intents", n=n)
    title = Words("Waiting for {whom}: {intents}", whom=whom, intents=intents)
    return _of_intents("waiting", title, mine)


def _of_intents(key: str, title: str, intents: list[Intent]) -> Section:
    rows = [{"id": i.id, "actor": i.actor, "kind": i.kind, "subject": i.subject} for i in intents]
    lines: list[str] = [
        Words(
            "{kind} {subject} by {actor}, id {id}",
            kind=i.kind,
            subject=i.subject,
            actor=i.actor,
            id=i.id,
        )
        for i in intents
    ]
    return Section(key, rows, titled(title, lines), 21)


def _rejected(client: Client, state: Index) -> Section:
    actor = client.named_actor
    seqs = pending_replies.rejections(client.replica, actor) if actor else []
    found = [entry for seq in seqs if (entry := state.entry(seq)) and not entry.receipt.accepted]
    rows = [
        {"seq": e.seq, "id": e.intent.id, "kind": e.intent.kind, "subject": e.intent.subject}
        | {"code": e.receipt.code, "message": e.receipt.message}
        for e in found
    ]
    lines = [
        joined(
            "",
            [
                f"  #{r['seq']} ",
                Words(str(r["kind"])),
                f" {r['subject']} (",
                Words(str(r["code"])),
                ")",
            ],
        )
        for r in rows
    ]
    pending_replies.mark_seen(client.replica, actor or "", seqs)
    return Section(
        "rejected", rows, [Words("Rejected since you last looked:"), *lines] if rows else [], 22
    )


def brief(reading: Reading) -> list[Part]:
    own = reading[:3]
    return [_unconfirmed_part(*own), _rejected_part(*own)]


def _unconfirmed_part(client: Client, state: Index, seat: str) -> Part:
    items = [
        f"{entry.intent.kind} {entry.intent.subject} is still queued, and another seat may get it. "
        f"Do not act on it before this exits 0: ledger receipt {entry.intent.id}"
        for entry in unconfirmed.grants(client.replica, state, seat)
    ]
    return Part.of(1, "Not yours yet: the hub has not confirmed it", items, "ledger status")


def gist(intent: Intent) -> str:
    """Its text, or else the start of its data."""
    text = intent.data.get("text") if isinstance(intent.data, dict) else None
    return text if isinstance(text, str) else shown(intent.data, 160)


def _rejected_part(client: Client, state: State, seat: str) -> Part:
    """What was queued, and then refused while nobody waited. `status` marks it as seen."""
    seqs = pending_replies.rejections(client.replica, seat)[::-1]
    items = [
        f"#{entry.seq} {entry.intent.kind} {one_line(gist(entry.intent), 160)}: "
        + (entry.receipt.message or "").partition("\n")[0]
        for entry in map(state.entry, seqs[:LISTED])
        if entry and not entry.receipt.accepted
    ]
    return Part(50, "Rejected since you last looked", items, "ledger status", len(seqs[LISTED:]))


def revert(change: Changed) -> Inverse:
    if change.type == "policy":
        no_keys: JsonObject = {"keys": {}} if "keys" in change.after.fields else {}
        return undo("policy.set", no_keys | change.was)  # Left out, the keys would stay.
    return "A record is kept for good." if change.type == "record" else None
