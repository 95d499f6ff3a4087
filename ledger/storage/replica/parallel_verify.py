"""Decide the start of a long log again in another process, while this one only folds it in.

Deciding is half the work of a replay, and needs nothing but the entries before. The helper names
the entry that it got to. Whatever else it does, a crash included, vouches for nothing. With a
free core, that saves up to a third of a `verify`: that share of the work moves to the helper.
"""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from ledger.kernel import guard
from ledger.kernel.entry import Entry
from ledger.storage.git.commit_tree import CommitTree
from ledger.storage.git.objects import Objects
from ledger.storage.index.bulk_load import loading
from ledger.storage.index.index import Index

FEWEST_ENTRIES = 8000
"""With fewer, starting a process costs what it saves."""
_SHARE = 0.7
"""How much of the log the helper takes, so that the two end together."""


class Helper(NamedTuple):
    up_to: int = 0
    """The seq of the last entry that is left to it."""
    vouches_for: Callable[[Index], bool] = lambda _: True
    """Waits, and says whether it found those entries of the index to follow the rules."""


@contextmanager
def helper_process(objects: Objects, tree: CommitTree) -> Iterator[Helper]:
    """Start a helper on the log of `tree`, if that is long. Otherwise nothing is left to it."""
    last = tree.last_entry()
    if not last or last.seq < FEWEST_ENTRIES or os.cpu_count() == 1:
        yield Helper()
        return
    up_to = int(last.seq * _SHARE)
    try:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(tree.id), str(up_to), *objects.folders],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},  # This very release.
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
    except OSError:
        yield Helper()
        return

    def vouches_for(index: Index) -> bool:
        seq, _, sha256 = process.communicate()[0].decode(errors="replace").strip().partition(" ")
        return seq.isdecimal() and int(seq) >= up_to and index.has(int(seq), sha256)

    with process:
        try:
            yield Helper(up_to, vouches_for)
        finally:
            process.kill()


def _help(tree_id: str, up_to: str, *folders: str) -> None:
    def stop_when_there(entry: Entry) -> None:
        if entry.seq >= int(up_to):
            print(entry.seq, entry.sha256, flush=True)
            os._exit(0)  # Freeing the state would keep the other process waiting.

    *quarantine, folder = map(Path, folders)
    objects = Objects(folder, folder, next(iter(quarantine), None))
    tree = CommitTree(objects, tree_id)
    with closing(Index.scratch()) as index, index.trial(), loading(index) as state:
        guard.check(tree.since(CommitTree(objects), protected=True), tree, state, stop_when_there)


if __name__ == "__main__":
    _help(*sys.argv[1:])
