"""The handlers of a clone's git hooks.

Each refuses by raising Refused, and says what to do instead.
"""

import os
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ledger.githooks import adoption, scaffold
from ledger.kernel.errors import BadInput, LedgerError
from ledger.kernel.model import violation
from ledger.kernel.text import first_lines, one_line
from ledger.storage.git import history, locks
from ledger.storage.git.commit_tree import CommitTree
from ledger.storage.git.program import Git, GitFailed
from ledger.storage.git.refs import MAIN, NOTHING, VERIFIED
from ledger.storage.replica import catch_up, git_index, location, lock
from ledger.storage.replica.paths import ClonePaths
from ledger.storage.replica.replica import Replica
from ledger.storage.replica.saved_edits import SavedEdits
from ledger.storage.replica.worktree import HandEdit, Refresh

_GENERATED = "log/, records/ and state/ are written by the ledger alone."


class Refused(LedgerError):
    code = "refused"


def repository_of_hook() -> Path:
    """The ledger that git is working on, whatever LEDGER_DIR or `ledger use` say."""
    git_dir = Path(os.environ.get("GIT_DIR", ".git")).resolve()
    if location.is_ledger(Path.cwd()) and git_dir == Path(".git").resolve():  # It may be a link.
        return Path.cwd()
    if git_dir.name != ".git" or not git_dir.is_dir():
        named = {"GIT_DIR": str(git_dir)} if "GIT_DIR" in os.environ else {}
        git_dir = Path(Git(Path.cwd(), named).text("rev-parse", "--git-common-dir")).resolve()
    if not location.is_ledger(git_dir.parent):
        raise BadInput(f"{git_dir.parent} is not a ledger, so this hook has nothing to guard")
    return git_dir.parent


def around_commit(replica: Replica) -> int:
    """Run the pre-commit framework, and return its exit status.

    It stashes unstaged changes, and fails to bring them back if one of those files changes
    meanwhile. So hand edits are set aside first, and writers leave the work tree alone until then.
    """
    hooks_index = os.environ.get("GIT_INDEX_FILE")
    with lock.holding(replica.local / catch_up.COMMIT_LOCK, lock.patience()):
        dirt = git_index.dirt(_here(hooks_index), git_index.PROTECTED_PATHS)
        config = Path(scaffold.CONFIG)
        wired = config.is_file() and scaffold.HOOK_ID.encode() in config.read_bytes()
        if dirt.paths or not wired:
            before_commit(replica)
        status = 0
        if config.is_file() and not os.environ.get("PRE_COMMIT_RUNNING_LEGACY"):
            status = subprocess.call([sys.executable, "-P", "-m", "pre_commit", "run"])
    if replica.checked_out() != replica.refs.read(MAIN):
        regenerate(replica)
    return status


def _here(index_file: str | None) -> Git:
    """Return git for the work tree that the hook runs in, which may be a linked one."""
    return Git(Path.cwd(), {"GIT_INDEX_FILE": os.path.abspath(index_file)} if index_file else {})


def before_commit(replica: Replica) -> None:
    hooks_index = os.environ.get("GIT_INDEX_FILE")
    git = _here(hooks_index)
    dirt = git_index.dirt(git, git_index.PROTECTED_PATHS)
    if not dirt.paths or _takes_a_side_whole(git):
        return
    with replica.locked():
        if replica.refs.on_main() and Path.cwd() == replica.root and not replica.breach:
            own_index = not hooks_index or Path(hooks_index).resolve() == replica.git_dir / "index"
            index_file = None if own_index else os.path.abspath(hooks_index or "")
            refresh = Refresh(replica, replica.commit, hook_index=index_file)
            refresh.run()
            edits = refresh.edits
        else:
            edits = _unstage(replica, git, dirt)
        lines = _explain_edits(replica, edits)
    if any(edit.staged for edit in edits):
        raise Refused("\n".join([f"commit refused: {_GENERATED}", *lines]))
    for line in lines:
        replica.reporter.notice(line)


def _takes_a_side_whole(git: Git) -> bool:
    """Whether a merge takes the other side's protected paths unchanged.

    It is checked when the ref moves.
    """
    if not git.text("rev-parse", "--quiet", "--verify", "MERGE_HEAD"):
        return False
    differing = ("diff-index", "--cached", "--name-only", "MERGE_HEAD", "--")
    return not git.run(*differing, *git_index.PROTECTED_PATHS)


def _unstage(replica: Replica, git: Git, dirt: git_index.Dirt) -> list[HandEdit]:
    """Save and unstage edits of protected files, restoring them from the branch's last commit."""
    head = git.text("rev-parse", "HEAD")
    snapshot, saved = CommitTree.at(replica.objects, head), SavedEdits(replica.local, head)
    edits = []
    for path, staged in dirt.staged.items():
        kept = saved.move(path, Path(path)) if os.path.lexists(path) else None
        if staged and not kept:
            kept = saved.put(path, git.run("cat-file", "blob", staged.blob))
        edits.append(HandEdit(path, True, kept, head))
    items = {path: snapshot.file(path) for path in dirt.staged}
    git_index.stage(git, items)
    git.run("checkout-index", "--force", "--index", "--", *filter(items.get, items))
    return edits


def _explain_edits(replica: Replica, edits: list[HandEdit]) -> list[str]:
    lines = []
    for edit in edits:
        lines.append(catch_up.describe(edit))
        lines += adoption.explain_edit(replica, edit)
    is_adoptable = any(line.lstrip().startswith("ledger ") for line in lines)
    lines = first_lines(lines, 40, "ledger adopt --dry-run")
    if is_adoptable:
        lines.append('Or have all of that done: ledger adopt --why "…"')
    elif edits:
        lines.append("To change a fact, submit an intent: ledger --help")
    return lines


def before_main_moves(replica: Replica, new: str) -> None:
    if new == NOTHING:
        refusal = "refused: main holds the log, and cannot be deleted or replaced."
        raise Refused("\n".join([refusal, *_restore_renamed(replica)]))
    if not (replica.refs.read(MAIN) or replica.refs.read(VERIFIED)):
        return  # A clone of another branch gets its first main, which the next command verifies.
    with replica.locked():
        with replica.index.trial():
            breach = replica.verifier().follow(new)
        if breach is None:
            return
        lines = [f"refused to move main: {breach}", _GENERATED, *_restore_renamed(replica)]
        if replica.refs.on_main() and not replica.breach:
            # `reset --hard` and `merge` have rewritten the files before git asks us.
            behind = history.merge_base(replica.git, new, replica.commit) == new
            refresh = Refresh(replica, replica.commit, also_old=new if behind else None)
            with suppress(locks.Busy):
                refresh.run()
            lines += _explain_edits(replica, refresh.edits)
    lines.append("To undo a change: ledger revert SEQ. To take in other clones' work: ledger sync")
    raise Refused("\n".join(lines))


def before_push(replica: Replica, lines: Iterable[str]) -> None:
    with replica.locked():
        for _, new, ref, old in (line.split() for line in lines if line.strip()):
            problem = (
                _unfit_for_main(replica, new, old)
                if ref == MAIN
                else _unfit_for_branch(replica, new, ref)
            )
            if problem:
                raise Refused(f"push refused: {problem}\nThe safe way to push: ledger sync")


def _unfit_for_main(replica: Replica, new: str, old: str) -> str | None:
    if new == NOTHING:
        return "main holds the log, and cannot be deleted."
    if old != NOTHING and history.merge_base(replica.git, old, new) != old:
        return "the remote's main has commits that this push would drop. It is never force-pushed."
    if violation.is_void(replica.index, old) or violation.is_void(replica.index, new):
        return "a heal has voided one of the two commits."
    if history.merge_base(replica.git, new, replica.commit) == new:
        return None
    with replica.index.trial():
        breach = replica.verifier().follow(new)
    return f"{breach}. `ledger repair` heals main." if breach else None


def _unfit_for_branch(replica: Replica, new: str, ref: str) -> str | None:
    if ref.startswith("refs/heads/inbox/"):
        return f"{one_line(ref)} carries a clone's undecided intents, and is the ledger's own."
    commit = replica.git.text("rev-parse", "--quiet", "--verify", f"{new}^{{commit}}")
    base = commit and history.merge_base(replica.git, commit, replica.commit)
    if not base or ref.startswith("refs/heads/rescue/"):
        return None
    ours, theirs = (CommitTree.at(replica.objects, each) for each in (base, commit))
    path = next(iter(theirs.since(ours, protected=True)), None)
    return f"{one_line(ref)} changes {one_line(path)}. {_GENERATED}" if path else None


def regenerate(replica: Replica) -> None:
    with replica.locked():
        replica.refresh()


def _restore_renamed(clone: ClonePaths) -> list[str]:
    """Restore the branch that a rename in progress has deleted. Returns what to say of it.

    `git branch -M main` deletes the branch first, and does not put it back when our hook refuses.
    """
    reflog = clone.git_dir / "logs" / "refs" / ".tmp-renamed-log"  # Where git keeps it meanwhile.
    try:
        tip = reflog.read_bytes().splitlines()[-1].split()[1].decode()
    except (OSError, IndexError):
        return []
    git = clone.git
    branch = git.text("symbolic-ref", "HEAD")
    if not branch or git.text("rev-parse", "--quiet", "--verify", "HEAD"):
        # Another branch than the current one, whose name git has not kept.
        if git.text("for-each-ref", "--count=1", "--contains", tip, "refs/heads/"):
            return []
        branch = f"refs/heads/renamed-{tip[:10]}"
    try:
        git.run("update-ref", branch, tip, NOTHING)
    except GitFailed:
        return [f"Git has deleted your branch. To get it back: git branch NAME {tip}"]
    with suppress(OSError):
        reflog.replace(clone.git_dir / "logs" / branch)
    name = branch.removeprefix("refs/heads/")
    return [f"Your commits are kept on the branch {name}. To bring them to main: git merge {name}"]
