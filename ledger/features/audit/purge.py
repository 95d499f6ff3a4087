"""`fork --purge`: a successor with every entry, number and version, and no withdrawn text.

It keeps the ledger's id, so keys, seats, queued intents and effects' idempotency keys carry over.
Its first entry differs, so it shares no hash and no commit with the original. An entry that the
rules could no longer give, now that text is missing, is marked `purged` and carried as it is.
"""

from collections.abc import Iterator
from contextlib import closing
from hashlib import sha256
from pathlib import Path

from ledger.kernel import guard, layout, names
from ledger.kernel.entry import Entry
from ledger.kernel.errors import BadInput, LedgerError
from ledger.kernel.intent import PURGED
from ledger.kernel.model import record, redaction
from ledger.kernel.state import State
from ledger.kernel.text import one_line, some
from ledger.maintenance.create import create
from ledger.service.client import Client
from ledger.storage.git.commit_tree import CommitTree
from ledger.storage.git.committed_log import CommittedLog
from ledger.storage.git.program import Git, GitFailed, without_passwords
from ledger.storage.index.reader import Reader
from ledger.storage.replica import identity
from ledger.storage.replica.replica import Replica
from ledger.storage.writer.commit import drafting
from ledger.storage.writer.draft import Contents, Draft, no_contents
from ledger.sync import failures
from ledger.sync.submit import Submission

Runs = Iterator[list[tuple[list[Entry], bool]]]
_SECONDS = 60


def last_seq(state: State) -> int:
    """All but the entry that closes the original."""
    closed = state.get(names.SUCCESSOR)
    return closed.seq - 1 if closed else state.head.seq


def build(source: Replica, state: Reader, runs: Runs, root: Path) -> None:
    first, last, log = state.entry(1), last_seq(state), CommittedLog(source.objects, state.commit)
    if not (first and state.count(redaction.MADE)):
        raise BadInput(
            'nothing is withdrawn, so there is nothing to purge: ledger redact SEQ --why "…"'
        )
    began = first.intent._replace(data=first.intent.data | {PURGED: last})
    made = create(root, began.machine, began.actor, source.reporter, at=first.now, first=began)
    with closing(made) as new:
        identity.save(new.local, source.identity)
        for run in runs:
            with new.locked(), drafting(new) as draft:
                for unit, ends_commit in run:
                    stubs: dict[str, bytes] = {}
                    kept = [_with_stub(state, each, stubs) for each in unit]
                    draft.carry(_marked(kept, draft), contents(log, unit, stubs))
                    if ends_commit:
                        draft.commit()
                    source.reporter.progress("purging", unit[-1].seq, last)
        with new.locked():
            with drafting(new, user_files=True) as draft:
                _copy_users_files(log.tree, draft)
            new.refresh()


def contents(log: CommittedLog, unit: list[Entry], stubs: dict[str, bytes]) -> Contents:
    paths = [str(fields["path"]) for entry in unit for fields in record.added_by(entry)]
    return lambda sha: stubs.get(sha) or log.tree.read(next(p for p in paths if sha in p))


def _with_stub(state: State, entry: Entry, stubs: dict[str, bytes]) -> Entry:
    if not (any(record.added_by(entry)) and state.get(redaction.subject_of(entry.seq))):
        return entry
    stub = redaction.stub(entry.seq)
    stubs[digest := sha256(stub).hexdigest()] = stub
    (change,) = entry.receipt.changes
    fields = change.set | {"path": layout.record_path(digest, "stub.txt"), "size": len(stub)}
    return entry._replace(receipt=entry.receipt._replace(changes=(change._replace(set=fields),)))


def _marked(unit: list[Entry], draft: Draft) -> list[Entry]:
    if not any(each.intent.rewritten for each in unit) and guard.would_give(unit, draft.state):
        return unit
    return [each._replace(intent=each.intent._replace(rewritten=PURGED)) for each in unit]


def _copy_users_files(original: CommitTree, draft: Draft) -> None:
    differing = original.since(draft.tree, protected=False)
    if differing:
        theirs = {path: file for path, (_, file) in differing.items()}
        tree = draft.tree.with_contents({path: original.read(path) for path in theirs})
        draft.tree = tree.with_items(theirs)
        draft.commit_as_is("Carry over the files that are not the ledger's own\n", ())


def still_written(source: Replica, state: Reader) -> str | None:
    """A warning of the entries and records that hold the same words as a withdrawn entry."""
    log, made = CommittedLog(source.objects, state.commit), redaction.since(state, 0)
    seqs = redaction.repeating(state, [log.entry(int(each.name)) for each in made], log.tree.read)
    others = [f"#{seq}" for seq in seqs]
    advice = "Redact each as need be, and purge again."
    return f"{some(others, 20)} may still hold withdrawn words. {advice}" if others else None


def require_empty(url: str, client: Client) -> None:
    if _git(client.root, url, "ls-remote", "--heads", "--", url).strip():
        raise BadInput(f"{_shown(url)} is not empty. The successor needs a new hub of its own.")


def close(client: Client, url: str) -> None:
    """End the original, by an entry that names the successor's hub."""
    if client.read(lambda state: state.get(names.SUCCESSOR), quietly=True):
        return
    asked = {"kind": names.CLOSE, "subject": names.SUCCESSOR, "data": {"hub": _shown(url)}}
    submission = Submission(client.replica, pushed=client.has_hub)
    (result,) = submission.add([client.own_intent(asked)], no_contents) or submission.wait(_SECONDS)
    if not result.accepted:
        cause = result.message or "the hub, or the pinned writer, has not answered"
        raise LedgerError(
            f"the original is not closed: {cause}\nRepeat the command.", code=result.code
        )


def publish(root: Path, url: str) -> None:
    _git(root, url, "push", "--no-verify", "--progress", "--", url, "main:refs/heads/main")


def _git(folder: Path, url: str, *words: str) -> str:
    try:
        return Git(folder).run(*words, timeout=_SECONDS, progress=lambda *_: None).decode()
    except GitFailed as error:
        raise failures.Unreachable(
            f"cannot reach {_shown(url)}: {failures.gist(error.said)}"
        ) from None


def _shown(url: str) -> str:
    return one_line(without_passwords(url), 1000)
