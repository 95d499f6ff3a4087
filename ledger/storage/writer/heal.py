"""A heal: a new commit on the last sound log, which restores the protected paths.

The offending commits stay in history as its ancestors. Nothing is ever force-pushed.
"""

import os

from ledger.inputs.validate_intent import new_id
from ledger.kernel.intent import Intent
from ledger.kernel.layout import SUBMODULE
from ledger.kernel.model import machine, violation
from ledger.kernel.rules.signatures import OWN_ACTOR
from ledger.kernel.text import one_line
from ledger.storage.git import history
from ledger.storage.git.commit_tree import CommitTree
from ledger.storage.git.refs import VERIFIED
from ledger.storage.replica import user_files
from ledger.storage.replica.breach import Breach
from ledger.storage.replica.outbox import Outbox
from ledger.storage.replica.replica import Replica
from ledger.storage.replica.saved_edits import SavedEdits
from ledger.storage.writer.commit import drafting, require_decidable
from ledger.storage.writer.draft import Draft


def own_main(replica: Replica) -> None:
    """Heal this clone's `main`. A follower restores the files, and delivers the report."""
    breach = replica.breach
    if breach is None:
        return
    with drafting(replica, user_files=True) as draft:
        if machine.writer(draft.state).clone == replica.identity.clone:
            require_decidable(replica)
            by_entry(replica, draft, breach)
        else:
            _queue_report(replica, breach)
            _keep_offending_files(replica, breach)
            join(replica, draft, breach.tip)
            text = f"restore the protected paths\n\n> {one_line(str(breach))}\n"
            draft.commit_as_is(text, [breach.tip] if breach.tip else [])
    replica.reporter.notice(f"healed main: {breach}. No fact changed, and no entry was lost.")
    replica.refresh(also_old=breach.tip)


def _queue_report(replica: Replica, breach: Breach) -> None:
    """Put the report in the outbox. Do so before `main` moves, or a crash would lose it."""
    outbox, intent = Outbox(replica.local), _report(replica, breach._replace(voids=[]))
    if not any(intent.asks_the_same(waiting) for waiting in outbox.intents()):
        outbox.add([intent])


def by_entry(replica: Replica, draft: Draft, breach: Breach) -> None:
    """Add to `draft` a `ledger.heal` entry that voids the offending commits, and merge them."""
    _keep_offending_files(replica, breach)
    join(replica, draft, breach.tip)
    decide(replica, draft, breach)
    behind = (
        breach.tip and history.merge_base(replica.git, breach.tip, draft.tip or "") == breach.tip
    )
    draft.commit(*([breach.tip] if breach.tip and not behind else []))


def decide(replica: Replica, draft: Draft, breach: Breach) -> None:
    draft.decide([violation.keeping_voids(draft.state, _report(replica, breach))])


def join(replica: Replica, draft: Draft, other: str | None) -> None:
    """Merge the user's files of `other` into the draft. Where they conflict, `other` wins."""
    if other is None or draft.tip is None:
        return
    replica.objects.flush()
    repository = (replica.objects, replica.git, replica.scratch)
    merged, conflicts = user_files.merged(*repository, ours=draft.tip, theirs=other)
    saved = SavedEdits(replica.local, draft.tip)
    for path, content in conflicts.items():
        kept = saved.put(path, content)
        replica.reporter.notice(
            f"{one_line(path)} was changed on both sides. Ours is kept at {kept}"
        )
    draft.tree = merged.with_protected(draft.tree)


def _report(replica: Replica, breach: Breach) -> Intent:
    offences = [
        {"commit": commit, "author": _text(author), "problem": _text(fault.message)}
        for commit, author, fault in breach.offences
    ]
    return Intent(
        id=new_id(),
        kind="ledger.heal",
        actor=OWN_ACTOR,
        machine=replica.identity.machine,
        subject=f"violation/{(breach.tip or 'main')[:12]}",
        data={"offences": offences, "voids": breach.voids},
        why=_text(str(breach)),
    )


def _text(text: str) -> str:
    """Make a path or an author from git safe to log. It need not be valid Unicode."""
    return one_line(os.fsencode(text).decode(errors="replace"), 500)


def _keep_offending_files(replica: Replica, breach: Breach) -> None:
    """Copy the offending files to where `ledger adopt`, and a person, will look for them."""
    if breach.tip is None or not breach.voids:
        return
    base = history.merge_base(replica.git, breach.tip, replica.refs.read(VERIFIED) or breach.tip)
    offending, saved = CommitTree.at(replica.objects, breach.tip), SavedEdits(replica.local, base)
    changed = offending.since(CommitTree.at(replica.objects, base), protected=True)
    for path, (_, file) in changed.items():
        if file and file.mode != SUBMODULE and ".." not in path.split("/"):
            saved.put(path, offending.content(file, path))
    if saved.folder.exists():
        replica.reporter.notice(f"the offending files are kept in {saved.folder}")
