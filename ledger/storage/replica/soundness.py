r"""Decide which commits are sound, and move the index to the furthest one that is.

A commit is sound if its tree passes the guard, and its log holds that of every sound ancestor that
no heal has voided. Only a tip must be sound. Comparing tips alone would miss an append that was
later reverted, and demanding soundness of every commit would fail a healed history for ever.

For example, with the index at A:

    A --- B --- R --- F        main, before the heal
           \           \
            `---------- H      main, after it

    A   entries 1-5    the last commit that this clone verified
    B   entries 1-6    a genuine write
    R   entries 1-5    `git revert B`
    F   entries 1-6'   a forged entry 6': its hashes are right, its receipt is against the rules
    H   entries 1-7    the heal: entry 7 is a `ledger.heal` that voids R and F

With R as the tip, the guard has no complaint, since R's protected files are A's. But R's ancestor
B ends in an entry that R lacks, and B is sound. So R is unsound: entry 6 "has gone from main".

With F as the tip, the guard decides 6' again, gets another receipt, and raises Forgery. The other
commits are tried, longest log first, and the index moves to B. The Breach lists R and F, which B
does not descend from, as offences and as the commits to void. The writer then commits H, with B's
log and with both B and F as parents, so that `main` only ever moves forward.

With H as the tip, the guard accepts entries 6 and 7. H lacks F's entry 6', but entry 7 has voided
F, so F no longer counts, and H is sound. Had F been reverted instead of healed, that revert would
still need B's entry 6, but not 6': a missing entry counts only if its own commit is sound.
"""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

from ledger.kernel import guard, layout
from ledger.kernel.entry import Entry
from ledger.kernel.errors import Fault, Forgery
from ledger.kernel.model import violation
from ledger.kernel.rules import signatures
from ledger.storage.git import history
from ledger.storage.git.commit_tree import CommitTree
from ledger.storage.git.committed_log import CommittedLog
from ledger.storage.git.history import Commit, Position
from ledger.storage.git.objects import Objects
from ledger.storage.git.program import Git
from ledger.storage.index.bulk_load import loading
from ledger.storage.index.index import Index
from ledger.storage.replica import parallel_verify
from ledger.storage.replica.breach import Breach, Offence
from ledger.storage.replica.reporter import Reporter

NEWEST_GUARDED = 20
"""How many commits a fresh clone decides again. Before them it checks the chain alone."""
_NAMED_OFFENCES = 20


class Fork(NamedTuple):
    """A commit of ours from which another history is verified."""

    commit: str
    seq: int


class HistoryVerifier:
    """Moves an index along a repository's commits. The caller holds a transaction to undo it."""

    def __init__(self, objects: Objects, git: Git, index: Index, reporter: Reporter) -> None:
        self.objects, self.git, self.index, self.reporter = objects, git, index, reporter

    def follow(self, tip: str) -> Breach | None:
        """Go to `tip` if it is sound, and else to the furthest sound commit on the way."""
        start = self.index.commit
        if tip == start or (start is None and self.fill_if_plainly_sound(tip)):
            return None
        return CommitRange(self, tip).follow()

    def fill_if_plainly_sound(self, tip: str) -> bool:
        """Move an empty index to `tip`, if that passes the guard and lacks no ancestor's entry.

        This is the usual case, and keeps no commit in memory. `CommitRange` judges every other.
        """
        index, tree = self.index, CommitTree.at(self.objects, tip)
        with (
            index.trial() as trial,
            history.walking_ahead(self.git, tip, "--topo-order") as commits,
            parallel_verify.helper_process(self.objects, tree) as helper,
        ):
            try:
                everything = tree.since(CommitTree(self.objects), protected=True)
                with loading(index) as state:
                    progress = partial(_show_progress, self)
                    guard.check(everything, tree, state, progress, helper.up_to)
            except Fault:
                return False
            except (LookupError, TypeError, ValueError, AttributeError, RecursionError):
                if not helper.up_to:
                    raise
                return False  # The rules met a forged entry that the helper had yet to find.
            heads = ((each.id, each.named or _last_line(self, each.id)) for each in commits)
            if self.record_history(heads) and helper.vouches_for(index):
                index.move_to(tip)
                trial.keep()
        return trial.kept

    def fill(self, tip: str) -> Breach | None:
        """As `follow` from an empty index, deciding only the newest commits again if that passes.

        The commit that this shortcut starts from may lie on a side that was later given up. So only
        the whole history can show that `tip` is unsound.
        """
        self._begin(tip)
        took_shortcut, breach = self.index.commit is not None, self.follow(tip)
        if not (breach and took_shortcut):
            return breach
        with self.index.trial() as trial:
            self.index.clear()
            if self.follow(tip) is None:
                trial.keep()
        return None if trial.kept else breach

    def _begin(self, tip: str) -> None:
        """Fill an empty index, by the chain alone, up to a commit a little before `tip`.

        A ledger with keys leaves it empty: a forged entry could lie under any number of commits.
        """
        voided: set[str] = set()
        skip = NEWEST_GUARDED
        for seen, commit in enumerate(history.walk(self.git, tip)):
            voided.update(commit.voids)
            if seen >= skip and commit.named and commit.id not in voided:
                with self.index.trial() as trial:
                    if self.load(commit.id) and self.index.head.sha256 == commit.named.sha256:
                        return None if signatures.ever_had_keys(self.index) else trial.keep()
                skip = 2 * seen
        return None

    def load(self, commit: str) -> bool:
        """Fill an empty index from a commit that is taken on trust, if its chain is whole."""
        index, tree = self.index, CommitTree.at(self.objects, commit)
        with index.trial() as trial, history.walking_ahead(self.git, commit) as commits:
            try:
                everything = tree.since(CommitTree(self.objects), protected=True)
                with loading(index) as state:
                    for placed in guard.new_entries(everything, tree, index.head):
                        guard.fold_in(placed, state)
                        self.reporter.progress("reading the log", placed.entry.seq)
            except Fault:
                return False
            self.record_history((each.id, each.named) for each in commits)
            index.move_to(commit)
            trial.keep()
        return True

    def fork_of(self, other: str, within: CommitTree | None = None) -> Fork | None:
        """The newest commit with an entry of ours that `other` descends from, or `within` holds."""
        shared = history.merge_base(self.git, other, self.index.commit or other)
        for each in history.walk(self.git, shared) if shared else ():
            if each.named and self.index.has(*each.named[1:]):
                wanted = within is None or within.holds(*each.named[1:])
                if wanted and not violation.is_void(self.index, each.id):
                    return Fork(each.id, each.named.seq)
        return None

    def go_back(self, fork: Fork | None) -> None:
        if fork is None:
            self.index.clear()
        else:
            self.index.rewind(fork.seq, CommittedLog(self.objects, self.index.commit).entry)
            self.index.move_to(fork.commit)

    def record_history(self, oldest_first: Iterable[tuple[str, Position | None]]) -> bool:
        """Record the commits of a whole log. Returns whether it has the last entry of each.

        A commit that a heal has voided does not count.
        """
        voided, counted = violation.voided(self.index), 0

        def rows() -> Iterator[tuple[str, int, str]]:
            nonlocal counted
            for commit, head in oldest_first:
                if head and commit not in voided:
                    counted += 1
                    yield commit, head.seq, head.sha256

        return self.index.record_commits(rows()) == counted

    def record_commit(self, commit: str, head: Position | None) -> None:
        if head and self.index.has(*head[1:]) and not violation.is_void(self.index, commit):
            self.index.record_commit(head.seq, commit)


def _last_line(verifier: HistoryVerifier, commit: str) -> Position | None:
    """The last entry of a commit that names none."""
    last = CommitTree.at(verifier.objects, commit).last_entry()
    return Position(last.epoch, last.seq, last.sha256) if last else None


def _show_progress(verifier: HistoryVerifier, entry: Entry) -> None:
    verifier.reporter.progress("checking entries", entry.seq)


class CommitRange:
    """The commits from the index's own up to a tip, with cached verdicts on them."""

    def __init__(self, verifier: HistoryVerifier, tip: str) -> None:
        self._verifier, self._index, self._tip = verifier, verifier.index, tip
        self._start = verifier.index.commit
        self._base = CommitTree.at(verifier.objects, self._start)
        newest_first = list(history.walk(verifier.git, tip, self._start, "--topo-order"))
        self._commits = {commit.id: commit for commit in reversed(newest_first)}
        self._descendants = {self._start}
        for commit in self._commits.values():
            if self._start is None or self._descendants.intersection(commit.parents):
                self._descendants.add(commit.id)
        self._faults: dict[str, Fault | None] = {}
        self._sound_ancestors: dict[str, bool] = {}
        self._tree_faults: dict[frozenset[object], Fault] = {}
        self._forgeries: dict[bytes, Fault] = {}
        self._last_entries: dict[str, Position | None] = {}

    def follow(self) -> Breach | None:
        fault = self._verify(self._tip, keep=True)
        if fault is None:
            return None
        ranked = sorted(self._commits, key=lambda commit: (self._last_entry(commit) or ())[:2])
        sound = (commit for commit in reversed(ranked) if self._cached_fault(commit) is None)
        best = next((commit for commit in sound if not self._is_voided(commit)), None)
        if best:
            self._verify(best, keep=True)
        return self._breach(fault, set(self._commits) - set(self._with_ancestors(best)))

    def _is_voided(self, commit: str) -> bool:
        """Whether a sound heal in the range gave `commit` up, though its log may be the longer."""
        heals = (each.id for each in self._commits.values() if commit in each.voids)
        return any(self._cached_fault(heal) is None for heal in heals)

    def _tree(self, commit: str) -> CommitTree:
        return CommitTree.at(self._verifier.objects, commit)

    def _last_entry(self, commit: str) -> Position | None:
        if named := self._commits[commit].named:
            return named
        if commit not in self._last_entries:
            self._last_entries[commit] = _last_line(self._verifier, commit)
        return self._last_entries[commit]

    def _with_ancestors(self, commit: str | None) -> list[str]:
        """`commit` and its ancestors within the range, oldest first."""
        wanted = {commit}
        for each in reversed(self._commits.values()):
            if each.id in wanted:
                wanted.update(each.parents)
        return [each for each in self._commits if each in wanted]

    def _lacks_entry_of(self, commit: str) -> bool:
        """Whether the index lacks the last entry of a commit that still counts."""
        head = self._last_entry(commit)
        held = head is None or self._index.has(*head[1:])
        return not held and not violation.is_void(self._index, commit)

    def _is_sound_ancestor(self, commit: str) -> bool:
        """Whether `commit` is sound. One that branched off before our start is checked from its
        fork.
        """
        if commit not in self._sound_ancestors:
            if commit in self._descendants:
                self._sound_ancestors[commit] = self._cached_fault(commit) is None
            else:
                fork = self._verifier.fork_of(commit)
                with self._index.trial():
                    self._verifier.go_back(fork)
                    self._sound_ancestors[commit] = self._verifier.follow(commit) is None
        return self._sound_ancestors[commit]

    def _lost_entry_fault(self, commit: str) -> Fault:
        """Build the fault that says that the last entry of `commit` is no longer on `main`."""
        tree = self._tree(commit)
        path, last = tree.last_segment() or layout.LOG, tree.last_entry()
        problem = f"entry {last.seq if last else '?'}, of commit {commit[:10]}, has gone from main"
        return Fault(path, problem, (tree.read(path) or b"").count(b"\n"))

    def _cached_fault(self, commit: str) -> Fault | None:
        return self._faults[commit] if commit in self._faults else self._verify(commit)

    def _verify(self, commit: str, *, keep: bool = False) -> Fault | None:
        """Return why `commit` is unsound, or None. With `keep`, the index moves to it if it is
        sound.

        Ancestors can only be checked once the trial is undone. So if any has an entry that `commit`
        lacks, they are checked first, and `commit` is then applied a second time.
        """
        with self._index.trial() as trial:
            fault = self._rewrite_fault(commit) or self._guard_fault(commit)
            ancestry = [] if fault else self._with_ancestors(commit)
            missing = [each for each in ancestry if each != commit and self._lacks_entry_of(each)]
            if (
                not fault
                and keep
                and all(self._sound_ancestors.get(each) is False for each in missing)
            ):
                for each in ancestry:
                    self._verifier.record_commit(each, self._last_entry(each))
                self._index.move_to(commit)
                trial.keep()
                return None
        if sound := next(filter(self._is_sound_ancestor, missing), None):
            fault = self._lost_entry_fault(sound)
        self._faults[commit] = fault
        return self._verify(commit, keep=True) if keep and not fault else fault

    def _rewrite_fault(self, commit: str) -> Fault | None:
        """Find a commit of ours that brought an entry and is no ancestor of `commit`.

        Users may rewrite their own commits, but none that brought an entry.
        """
        if commit in self._descendants or self._start is None:
            return None
        dropped = history.walk(self._verifier.git, self._start, commit)
        return next((self._lost_entry_fault(each.id) for each in dropped if each.named), None)

    def _guard_fault(self, commit: str) -> Fault | None:
        """Run the guard from our start to `commit`, folding the new entries into the index."""
        tree = self._tree(commit)
        if self._start and tree.protected == self._base.protected:
            return None
        key = frozenset(tree.protected.items())
        if known := self._tree_faults.get(key) or next(self._known_forgeries(tree), None):
            return known
        try:
            difference = tree.since(self._base, protected=True)
            guard.check(difference, tree, self._index, partial(_show_progress, self._verifier))
        except Fault as fault:
            self._tree_faults[key] = fault
            if isinstance(fault, Forgery) and fault.line:
                line = (tree.read(fault.path) or b"").split(b"\n")[fault.line - 1]
                # A batch is judged whole: in another commit, with other members, it may be genuine.
                if not Entry.from_line(line).intent.batch:
                    self._forgeries[line] = fault
            return fault
        return None

    def _known_forgeries(self, tree: CommitTree) -> Iterator[Fault]:
        """Find lines already known as forged, which saves each later commit a whole replay."""
        for line, fault in self._forgeries.items():
            if line in (tree.read(fault.path) or b""):
                yield fault

    def _breach(self, tip_fault: Fault, unsound: set[str]) -> Breach:
        """Name the offending commits, those to void, and any entry that may be lost with them."""
        suspects = [commit for commit in self._commits.values() if commit.id in unsound]
        suspects = [c for c in suspects if not violation.is_void(self._index, c.id)]
        offenders = [commit for commit in suspects if self._touches_protected(commit)]
        offences = [
            Offence(commit.id, commit.author, fault)
            for commit in offenders[:_NAMED_OFFENCES]
            if (fault := self._cached_fault(commit.id))
        ]
        voids = {c.id for c in offenders} | {c.id for c in suspects if self._lacks_entry_of(c.id)}
        reached = (self._index.head.epoch, self._index.head.seq)
        beyond = [commit for commit in suspects if commit.named and commit.named[:2] > reached]
        only_forged = len(beyond) == 1 and isinstance(self._cached_fault(beyond[0].id), Forgery)
        lost = beyond[-1].named if beyond and not only_forged else None
        fallback = [Offence(None, "unknown", tip_fault)]
        return Breach(self._tip, offences or fallback, sorted(voids), lost)

    def _touches_protected(self, commit: Commit) -> bool:
        own = self._tree(commit.id).protected
        parents = [self._tree(parent).protected for parent in commit.parents]
        return any(own != other for other in parents or [{}])
