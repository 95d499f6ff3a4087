"""`init`: make a guarded ledger, without harming what its folder or its remote already holds."""

import os
import shlex
from pathlib import Path

from ledger.githooks import hooks, scaffold
from ledger.inputs.validate_intent import new_id
from ledger.kernel import layout, names
from ledger.kernel.entry import REVISION
from ledger.kernel.errors import BadInput, LedgerError
from ledger.kernel.intent import Intent
from ledger.kernel.values import JsonObject
from ledger.maintenance import backup
from ledger.service.client import login_name
from ledger.storage.git import files
from ledger.storage.git.commit_tree import CommitTree
from ledger.storage.git.program import Git, GitFailed, without_passwords
from ledger.storage.git.refs import MAIN, VERIFIED
from ledger.storage.replica import git_index, identity, location
from ledger.storage.replica.identity import Identity
from ledger.storage.replica.paths import ClonePaths
from ledger.storage.replica.replica import Replica
from ledger.storage.replica.reporter import Reporter
from ledger.storage.replica.worktree import Refresh
from ledger.storage.writer.commit import drafting
from ledger.sync import failures, remote

_FIRST = layout.segment_path(1)
_FIRST_CONTACT_SECONDS = 15


def create(
    root: Path,
    machine_name: str,
    actor: str,
    reporter: Reporter,
    *,
    ci: bool = False,
    why: str | None = None,
    at: str | None = None,
    revision: int | None = None,
    any_writes: bool = False,
    more: JsonObject | None = None,
    first: Intent | None = None,
) -> Replica:
    """Create a ledger at `root`. Its `first` intent is made here, with `more` data, unless given.

    Whatever `root` already holds is kept, or named as a clash before anything is written.
    """
    _refuse_clashes(root)
    contents = _starting_files(root, ci)
    replica = Replica(root, reporter)
    _make_repository(replica)
    with replica.locked(catching_up=False):
        parent = replica.refs.read(MAIN)
        if replica.refs.read(VERIFIED) or CommitTree.at(replica.objects, parent).file(_FIRST):
            raise _already(root)
        clone = Identity(os.urandom(8).hex(), machine_name)
        identity.save(replica.local, clone)
        for path, content in contents.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            files.replace(root / path, content)
        data: JsonObject = {"id": os.urandom(16).hex(), "clone": clone.clone} | (more or {})
        data |= {"revision": starts_at} if (starts_at := revision or REVISION) > 1 else {}
        data |= {"any": True} if any_writes else {}
        with drafting(replica) as draft:
            draft.tip = parent
            draft.tree = CommitTree.at(replica.objects, parent).with_contents(contents)
            made = Intent(new_id(), names.INIT, actor, machine_name, names.WRITER, data, why=why)
            draft.decide([first or made], at=at)
            draft.commit(all_views=True)
        with git_index.editing(replica.git, replica.git_dir, replica.scratch) as (git, _):
            git_index.stage(git, {path: draft.tree.file(path) for path in contents})
        Refresh(replica, replica.commit).run()
        hooks.install(replica)
    return replica


def _already(root: Path) -> BadInput:
    return BadInput(f"{root} is already a ledger. See `ledger status`.", code="exists")


def _refuse_clashes(root: Path) -> None:
    if not root.exists():
        return
    if not root.is_dir():
        raise BadInput(f"{root} is a file. Name a folder.")
    if obstacle := location.obstacle(root):
        raise BadInput(obstacle, code="exists")
    if (root / _FIRST).exists():
        raise _already(root)
    if location.is_bare(root):
        raise BadInput(
            f"{root} is a bare repository. To make it the hub: "
            f"ledger init DIR --remote {shlex.quote(str(root))}"
        )
    tracked = []
    if (root / ".git").is_dir():
        git = Git(root)
        tracked = git.text("ls-tree", "--name-only", "HEAD").split("\n")
        if tracked != [""] and git.text("symbolic-ref", "HEAD") != MAIN:
            raise BadInput(f"{root} is not on a branch called main. Rename it: git branch -m main")
    elif (root / ".git").exists():
        raise BadInput(
            f"{root} is a linked work tree or a submodule, and a ledger is a repository of its "
            "own. Choose a new folder: ledger init ~/ledger"
        )
    elif Git(root).text("ls-files"):
        raise BadInput(
            f"{root} holds files of the repository around it, and a ledger is a repository of its "
            "own. Choose a new folder: ledger init ~/ledger"
        )
    for name in (*os.listdir(root), *tracked):
        if layout.is_protected(name) and name != layout.ATTRIBUTES:
            raise BadInput(
                f"{root / name} is in the way: a ledger keeps that path for itself. "
                "Move it elsewhere, or choose another folder."
            )


def _starting_files(root: Path, ci: bool) -> dict[str, bytes]:
    def existing(path: str) -> bytes | None:
        return (root / path).read_bytes() if (root / path).is_file() else None

    theirs = (existing(layout.ATTRIBUTES) or b"").replace(layout.ATTRIBUTE_LINES, b"").rstrip()
    fresh = {"README.md": scaffold.README, "AGENTS.md": scaffold.AGENTS}
    if ci:
        fresh[scaffold.WORKFLOW] = scaffold.CI
    return {
        layout.ATTRIBUTES: (theirs + b"\n" if theirs else b"") + layout.ATTRIBUTE_LINES,
        scaffold.CONFIG: scaffold.guarded_config(existing(scaffold.CONFIG)),
        **{p: text.encode() for p, text in fresh.items() if existing(p) in (None, text.encode())},
    }


def _make_repository(replica: Replica) -> None:
    try:
        replica.root.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BadInput(f"cannot make {replica.root}: {error.strerror}") from None
    if not replica.git_dir.exists():
        plain = Git(replica.root, {"GIT_DEFAULT_REF_FORMAT": "files"})
        plain.run("init", "--quiet", "--object-format=sha1", "--initial-branch=main")
    replica.require_plain_repository()
    if not replica.refs.on_main():
        replica.git.run("symbolic-ref", "HEAD", MAIN)


def make(
    path: str | os.PathLike[str],
    reporter: Reporter,
    name: str,
    actor: str | None,
    url: str | None,
    ci: bool,
    any_writes: bool = False,
    *,
    is_named: bool = True,
) -> Replica:
    """Create a ledger. `is_named` says whether the user gave its folder, or only stood in it."""
    root = Path(path).expanduser().resolve()
    actor = names.name(actor or os.environ.get("LEDGER_SEAT") or login_name(), "actor")
    address = None if url is None else remote.address(url)
    if address:
        _refuse_other_ledger(root, address)
    _refuse_users_repository(root, address, is_named)
    replica = create(root, name, actor, reporter, ci=ci, any_writes=any_writes)
    if address:
        replica.git.run("config", "remote.origin.url", address)
        replica.git.run("config", "remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*")
        replica.git.run("config", "branch.main.remote", "origin")
        replica.git.run("config", "branch.main.merge", "refs/heads/main")
        replica.git.run("config", "remote.origin.ledger", without_passwords(address))
        try:
            backup.backup(replica, _FIRST_CONTACT_SECONDS)
        except LedgerError as error:
            reporter.notice(f"the ledger is made, but not yet backed up: {error}")
    elif remotes := remote.configured(replica):
        reporter.notice(f"backups will go to this repository's remote {remotes[0]}.")
    elif any_writes:
        reporter.notice("writes stay queued until there is a hub: git remote add origin URL")
    return replica


def _refuse_users_repository(root: Path, address: str | None, is_named: bool) -> None:
    """A backup pushes all of `main`, so a repository with a history is used only when asked."""
    clone = ClonePaths(root)
    if not clone.git_dir.is_dir() or location.is_ledger(root) or location.obstacle(root):
        return
    if not clone.git.text("for-each-ref", "--count=1"):
        return
    elsewhere = "A ledger is best kept in a folder of its own: ledger init ~/ledger"
    there = shlex.quote(str(root))
    for other in remote.configured(clone):
        if address is None or other.url != without_passwords(address):
            if other.name == "origin":
                insist = f"ledger init {there} --remote {shlex.quote(without_passwords(other.url))}"
            else:
                insist = f"git remote remove {shlex.quote(other.name)}, and ask again"
            raise BadInput(
                f"{root} has commits of its own, and each backup would publish them and the whole "
                f"ledger to its remote {other}. Nothing was done.\n{elsewhere}\n"
                f"If you do mean this repository: {insist}"
            )
    if not (is_named or address):
        raise BadInput(
            f"{root} has commits of its own, and the ledger would add its own to them. Nothing "
            f"was done.\n{elsewhere}\nIf you do mean this repository: ledger init {there}"
        )


def _refuse_other_ledger(root: Path, address: str) -> None:
    existing = (
        Git(root).text("config", "--local", "remote.origin.url") if (root / ".git").is_dir() else ""
    )
    if existing not in ("", address):
        raise BadInput(f"origin is already {without_passwords(existing)}. Leave out --remote.")
    is_folder = os.path.isdir(f"{address}/objects")
    if is_folder and Git(Path(address)).text("rev-parse", "--show-object-format") == "sha256":
        raise BadInput(f"{address} {failures.SHA1_ONLY}", code="unsupported-repository")
    try:
        listing = ("ls-remote", "--", address, "refs/heads/inbox/*")
        taken = Git(Path("/")).run(*listing, timeout=_FIRST_CONTACT_SECONDS)
    except GitFailed:
        return
    if taken:
        raise BadInput("that remote already holds a ledger. To join it: ledger restore URL DIR")
