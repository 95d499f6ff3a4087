"""Entries that are decided, and the commits that hold them, before `main` has moved."""

from collections.abc import Callable, Sequence

from ledger.kernel import chain, layout, limits, views
from ledger.kernel.entry import Entry
from ledger.kernel.errors import BadInput
from ledger.kernel.intent import Intent, units
from ledger.kernel.model import cites, record
from ledger.kernel.names import REDACT, UPGRADE
from ledger.kernel.result import Result
from ledger.kernel.rules.decide import settle
from ledger.kernel.state import Subject
from ledger.storage.git import commit_message
from ledger.storage.git.commit_tree import CommitTree
from ledger.storage.replica import clock
from ledger.storage.replica.replica import Replica

Contents = Callable[[str], bytes | None]
"""The content of a record, by its sha256."""


def no_contents(_sha256: str) -> None:
    return None


def require_same(intent: Intent, first: Intent) -> None:
    if not (first.refused or (intent.asks_the_same(first) and intent.actor == first.actor)):
        raise BadInput(
            f"the id {intent.id} already stands for {first.kind} {first.subject} by {first.actor}, "
            "with other content. Give this intent a new id, or none",
            code="id-reused",
        )


class Draft:
    """Pending entries and commits, in an index transaction that shows each entry once decided."""

    def __init__(self, replica: Replica) -> None:
        self._replica = replica
        self.state = replica.index
        self.tip = self.state.commit
        self.tree = CommitTree.at(replica.objects, self.tip)
        self._entries: list[Entry] = []
        self._headlines: dict[int, str] = {}
        self._contents: dict[str, Contents] = {}

    def decide(
        self,
        unit: Sequence[Intent],
        contents: Contents = no_contents,
        *,
        delivered: bool = False,
        at: str | None = None,
    ) -> list[Result]:
        """Decide one intent or one atomic batch. An id that is already decided gets that answer.

        A `delivered` intent gets an entry even if it repeats a key, or it would never leave its
        outbox. `at` stands in for the clock.
        """
        results: dict[str, Result] = {}
        fresh: dict[str, Intent] = {}
        for intent in unit:
            if first := self.state.entry_by_id(intent.id):
                require_same(intent, first.intent)
                results[intent.id] = Result.of(first, self.state, duplicate=True)
            else:
                fresh.setdefault(intent.id, intent)
        last = self.state.entry(self.state.head.seq) if unit[0].batch else None
        if last and last.intent.batch == unit[0].batch:  # The guard would read the two as one.
            fresh = {key: each._replace(batch=next(iter(fresh))) for key, each in fresh.items()}
        undecided = list(fresh.values())
        now = at or self._clock_for(undecided)
        before = {intent.subject: self.state.get(intent.subject) for intent in undecided}
        decided = settle(undecided, self.state, now, log_duplicates=delivered) if fresh else []
        for entry in decided:
            results[entry.intent.id] = self._result(entry)
            if delivered or not entry.receipt.duplicate_of:
                self._keep(entry, before[entry.intent.subject], contents)
        return [results[intent.id] for intent in unit]

    def carry(self, unit: Sequence[Entry], contents: Contents) -> None:
        """Chain on entries of another log, with the receipts that they had there."""
        for each in unit:
            was = self.state.get(each.intent.subject)
            self.state.append(
                entry := chain.seal(self.state.head, each.intent, each.receipt, each.now)
            )
            self._keep(entry, was, contents)

    def _keep(self, entry: Entry, was: Subject | None, contents: Contents) -> None:
        self._entries.append(entry)
        self._headlines[entry.seq] = commit_message.headline(entry, was.fields if was else {})
        for fields in record.added_by(entry):
            self._contents[fields["path"]] = contents

    def decide_all(self, run: Sequence[Intent], contents: Contents) -> list[Result]:
        together = units(run, lambda intent: intent.batch)
        return [result for unit in together for result in self.decide(unit, contents)]

    def suppose(self, waiting: Sequence[Intent]) -> None:
        """For a dry run: go on as if those of `waiting` that have no entry had been decided."""
        undecided = [each for each in waiting if not self.state.entry_by_id(each.id)]
        for unit in units(undecided, lambda intent: intent.batch):
            self.decide(unit)
            self.forget()

    def _clock_for(self, _unit: Sequence[Intent]) -> str:
        return clock.now()

    def _result(self, entry: Entry) -> Result:
        result = Result.of(entry, self.state)
        stale = [name for c in entry.receipt.changes for name in cites.made_stale(self.state, c)]
        return result._replace(stale=tuple(dict.fromkeys(stale))) if stale else result

    def forget(self) -> None:
        """Drop the pending entries, so that a dry run of any length needs no more memory."""
        self._entries, self._headlines, self._contents = [], {}, {}

    def commit(self, *other_parents: str, all_views: bool = False) -> None:
        """Make one commit of what was decided since the last."""
        run = self._entries
        if not run:
            return
        tree = self.tree
        for path, contents in self._contents.items():
            tree = tree.with_contents({path: _content(path, contents)})
        if all_views or any(entry.intent.kind in (UPGRADE, REDACT) for entry in run):
            rendered = dict.fromkeys(tree.files(layout.STATE)) | views.everything(self.state)
        else:
            rendered = views.affected(self.state, (c for e in run for c in e.receipt.changes))
        self.tree = tree.with_contents(rendered | _segments(tree, run))
        author = commit_message.author(run)
        self.commit_as_is(commit_message.message(run, self._headlines), other_parents, author)
        self.state.record_commit(run[-1].seq, self.tip or "")
        self.forget()

    def commit_as_is(
        self, text: str, other_parents: Sequence[str], author: tuple[str, float] | None = None
    ) -> None:
        """Commit `tree`, which the caller may have replaced."""
        committer = commit_message.committer(self._replica.identity.machine, clock.now())
        parents = list(dict.fromkeys(filter(None, (self.tip, *other_parents))))
        self.tip = self._replica.objects.add_commit(
            self.tree.id or "", parents, text, author or committer, committer
        )
        self.state.move_to(self.tip)


def _content(path: str, contents: Contents) -> bytes:
    content = contents(path.rpartition("/")[2][:64])
    if content is None:
        raise BadInput("a record is added with its content: ledger record add FILE")
    return content


def _segments(tree: CommitTree, run: Sequence[Entry]) -> dict[str, bytes | None]:
    path = tree.last_segment() or layout.segment_path(1)
    segments = {path: bytearray(tree.read(path) or b"")}
    for entry in run:
        if len(segments[path]) > limits.SEGMENT_BYTES:
            path = layout.segment_path(entry.seq)
            segments[path] = bytearray()
        segments[path] += entry.line + b"\n"
    return {path: bytes(content) for path, content in segments.items()}
