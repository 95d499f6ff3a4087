"""The hash chain: hash a new entry onto a log, and verify stored lines against it."""

from collections.abc import Iterator
from hashlib import sha256

from ledger.kernel.entry import Entry, Head, Receipt
from ledger.kernel.errors import Fault
from ledger.kernel.intent import Intent
from ledger.kernel.names import IDENTITY, INIT, UPGRADE, WRITER
from ledger.kernel.values import encode

_SEAL = b',"sha256":"%s"}'
_SEAL_BYTES = 77
_BACKSLASH = ord("\\")


def seal(head: Head, intent: Intent, receipt: Receipt, now: str) -> Entry:
    """Build and hash the entry that follows `head`."""
    at = max(now, head.at)
    clock = now if now < at else None
    epoch = _epoch_after(head, receipt)
    entry = Entry(
        revision_after(head, receipt), head.seq + 1, epoch, at, clock, head.sha256, intent, receipt
    )
    body = encode(entry.to_json()).encode()[:-1]
    digest = sha256(body).hexdigest()
    return Entry(*entry[:-2], digest, body + _SEAL % digest.encode())


def revision_after(head: Head, receipt: Receipt) -> int:
    """The first entry and an upgrade state the revision. A first entry that does not means 1."""
    for change in receipt.changes:
        if change.subject == IDENTITY and type(change.set.get("revision")) is int:
            return int(change.set["revision"])
    return head.v or 1


def _epoch_after(head: Head | Entry, receipt: Receipt) -> int:
    for change in receipt.changes:
        if change.subject == WRITER and type(change.set.get("epoch")) is int:
            return int(change.set["epoch"])
    return head.epoch


def unseal(line: bytes) -> Entry:
    """Check a line's hash, and parse its entry. Raises ValueError."""
    if line[-_SEAL_BYTES:] != _SEAL % sha256(line[:-_SEAL_BYTES]).hexdigest().encode():
        raise ValueError(_why_unsealed(line))
    entry = Entry.from_line(line)
    if _BACKSLASH in line and (b"\\ud" in line or b"\\uD" in line):
        encode(entry.to_json()).encode()  # A lone surrogate parses, and fails only here.
    return entry


def _why_unsealed(line: bytes) -> str:
    if line.startswith((b"<<<<<<<", b"=======", b">>>>>>>")):
        return "a merge left a conflict marker"
    if line.endswith(b"\r"):
        return "the line ends in CRLF"
    try:
        Entry.from_line(line)
    except ValueError as error:
        return str(error)
    return "the line does not match its sha256: it was edited"


def read(path: str, data: bytes, head: Head, lines_before: int = 0) -> Iterator[tuple[int, Entry]]:
    """Each entry of `data` with its line number, checked to follow `head`."""
    *lines, rest = data.split(b"\n")
    last: Head | Entry = head
    for number, line in enumerate(lines, lines_before + 1):
        try:
            entry = unseal(line)
            _check_link(last, entry)
        except ValueError as error:
            raise Fault(path, str(error), number) from None
        yield number, entry
        last = entry
    if rest:
        raise Fault(path, "the last line has no newline", lines_before + len(lines) + 1)


def _check_link(head: Head | Entry, entry: Entry) -> None:
    if entry.seq != head.seq + 1:
        raise ValueError(f"entry {head.seq + 1} belongs here, not {entry.seq}")
    if entry.prev != head.sha256:
        raise ValueError(f"prev is not the sha256 of entry {head.seq}")
    if entry.at < head.at:
        raise ValueError("its time is before that of the entry above")
    if entry.seq == 1 and (entry.intent.kind, entry.epoch) != (INIT, 1):
        raise ValueError(f"the first entry must be {INIT}, in epoch 1")
    if entry.epoch != _epoch_after(head, entry.receipt) or entry.epoch < head.epoch:
        raise ValueError("the epoch changes without a change of writer")
    if entry.v < head.v or (entry.v > head.v and entry.seq > 1 and entry.intent.kind != UPGRADE):
        raise ValueError(f"the revision changes without a {UPGRADE}")
