"""Find the ledger, say why a folder is no working clone, and remember what `use` was told."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path

from ledger.kernel import layout
from ledger.kernel.errors import BadInput
from ledger.kernel.values import Json, JsonObject, present
from ledger.storage.git import files

_FIRST_SEGMENT = layout.segment_path(1)


def settings_folder() -> Path:
    base = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    return Path(base) / "git-ledger"


def uses_file() -> Path:
    return settings_folder() / "use.json"


def is_ledger(folder: Path) -> bool:
    marks = (".git/ledger/clone.json", _FIRST_SEGMENT)
    return (folder / ".git").is_dir() and any((folder / mark).exists() for mark in marks)


def find(given: str | os.PathLike[str] | None, agents: str | None = None) -> Path:
    """`given`, LEDGER_DIR, the nearest above the working folder, the agent's, or `ledger use`."""
    named = given or os.environ.get("LEDGER_DIR")
    if not named and (found := _at_or_above(_working_folder())):
        return found
    named = named or agents or remembered("ledger")
    if not named:
        raise BadInput(
            _obstacle_at_or_above(_working_folder())
            or "no ledger here. Name one (-C DIR, `ledger use DIR`) or make one: ledger init DIR",
            code="no-ledger",
        )
    folder = Path(named).expanduser().resolve()
    if folder.is_dir() and (found := _at_or_above(folder)):
        return found
    otherwise = f"{folder} is not a ledger. Check the path, or make one: ledger init DIR"
    raise BadInput(_obstacle_at_or_above(folder) or otherwise, code="no-ledger")


def _obstacle_at_or_above(folder: Path) -> str | None:
    return next(filter(None, map(obstacle, (folder, *folder.parents))), None)


def _at_or_above(folder: Path) -> Path | None:
    for each in (folder, *folder.parents):
        if is_ledger(each):
            return each
        if (each / ".git").is_file() and (clone := _clone_behind(each)) and is_ledger(clone):
            return clone
    return None


def _clone_behind(work_tree: Path) -> Path | None:
    """The clone that a linked work tree belongs to."""
    with suppress(OSError):
        pointer = os.fsdecode((work_tree / ".git").read_bytes()).removeprefix("gitdir: ").strip()
        own = (work_tree / pointer).resolve()
        if own.parts[-3:-1] == (".git", "worktrees"):
            return own.parents[2]
    return None


def _working_folder() -> Path:
    try:
        return Path.cwd()
    except FileNotFoundError:
        return Path("/")


def remembered(what: str) -> str | None:
    """The `ledger` or `actor` set for the nearest folder at or above this one, or for the user."""
    uses = files.read_json(uses_file())
    for key in chain(map(str, _nearest_first(_working_folder())), [""]) if uses else ():
        if isinstance(use := uses.get(key), dict) and isinstance(use.get(what), str):
            return str(use[what])
    return None


def standing_for(here: Path) -> Iterator[tuple[Path, Path]]:
    """A folder and those above it, each with the folder whose settings it takes.

    That is itself and, in a linked work tree, also its counterpart in the main checkout.
    """
    below = []
    for folder in (here, *here.parents):
        yield folder, folder
        below.append(folder)
        if main := _clone_behind(folder):
            yield from ((each, main / each.relative_to(folder)) for each in below)


def _nearest_first(here: Path) -> Iterator[Path]:
    return (folder for _, folder in standing_for(here))


def remembered_key(actor: str, folder: str | None = None) -> str | None:
    """The signing key set for `actor`. Only the nearest setting counts, so that a seat with a
    folder of its own does not inherit its user's key.
    """
    uses, here = files.read_json(uses_file()), Path(folder) if folder else _working_folder()
    for key in (*map(str, _nearest_first(here)), ""):
        if isinstance(use := uses.get(key), dict):
            file = use.get("signing_key")
            return file if isinstance(file, str) and use.get("actor") == actor else None
    return None


def is_in_a_set_folder() -> bool:
    """Whether the actor here was set for a folder, and is not just the user's default."""
    uses = folders()
    return any("actor" in uses.get(str(each), ()) for each in _nearest_first(_working_folder()))


def remembered_for(folder: Path) -> JsonObject:
    """What was set for this very folder."""
    use = files.read_json(uses_file()).get(str(folder))
    return use if isinstance(use, dict) else {}


def folders() -> dict[str, JsonObject]:
    """What was set for each folder, as `setup` does for an agent."""
    uses = files.read_json(uses_file()).items()
    return {folder: use for folder, use in uses if folder and isinstance(use, dict)}


def wired_actors() -> set[str]:
    return {str(use["actor"]) for use in folders().values() if "actor" in use}


def remember(
    ledger: Path | None, actor: str | None, folder: Path | None, signing_key: str | None = None
) -> None:
    """Set the ledger and actor for `folder` and what is below it, or for the user. None forgets."""
    with _changing_uses() as uses:
        before = uses.pop(key := str(folder or ""), None)
        if ledger:
            is_same = isinstance(before, dict) and before.get("ledger") == str(ledger)
            kept = before if is_same else {}
            kept = {k: v for k, v in kept.items() if k not in ("actor", "signing_key", "implied")}
            uses[key] = kept | present(ledger=str(ledger), actor=actor, signing_key=signing_key)


def remember_if_first(ledger: Path, actor: str | None) -> bool:
    """Set the user's ledger, unless there is one. Returns whether it is now this one.

    What `use` has set always stays. What was set here gives way once its ledger is gone.
    """
    with suppress(OSError), _changing_uses() as uses:
        before = uses.get("")
        if isinstance(before, dict) and "ledger" in before:
            is_same = before["ledger"] == str(ledger)
            if not (before.get("implied") and (is_same or not is_ledger(Path(before["ledger"])))):
                return is_same and actor in (None, before.get("actor"))
        uses[""] = present(ledger=str(ledger), actor=actor, implied=True)
    return bool(files.read_json(uses_file()).get("", {}).get("ledger") == str(ledger))


def amend(folder: Path, **fields: Json) -> None:
    """Add to what was set for a folder. It is kept for as long as the folder keeps its ledger."""
    with _changing_uses() as uses:
        uses.get(str(folder), {}).update(fields)


@contextmanager
def _changing_uses() -> Iterator[JsonObject]:
    from ledger.storage.replica.lock import holding, patience

    path = uses_file()
    path.parent.mkdir(parents=True, exist_ok=True)
    with holding(path.with_suffix(".lock"), patience()):
        yield (uses := files.read_json(path))
        files.write_json(path, uses)


def obstacle(folder: Path) -> str | None:
    """Why a folder with a ledger in it cannot be used, and the way out. None if it holds none."""
    import shlex

    from ledger.storage.git.program import Git

    there, git_dir = shlex.quote(str(folder)), folder / ".git"
    restore = f"Make a clone of its own: ledger restore {there} DIR"
    if is_bare(folder):
        if _branch_with_a_log(folder):
            return f"{folder} is a bare repository, such as a hub. {restore}"
    elif git_dir.is_file():
        if (folder / _FIRST_SEGMENT).exists():
            return (
                f"{folder} holds a ledger, but its .git lies elsewhere, as a submodule's does. "
                "Make a clone of its own: ledger restore URL DIR"
            )
    elif not git_dir.is_dir():
        if (folder / _FIRST_SEGMENT).exists():
            return (
                f"{folder} holds a ledger's files without their git history, as an archive does. "
                "Make a clone from the hub: ledger restore URL DIR"
            )
    elif not (folder / _FIRST_SEGMENT).exists() and _branch_with_a_log(git_dir):
        is_sparse = Git(folder).text("config", "--type=bool", "core.sparseCheckout") == "true"
        way_out = "sparse-checkout disable" if is_sparse else "checkout main"
        if not is_sparse and Git(folder).text("ls-tree", "HEAD", "--", _FIRST_SEGMENT):
            way_out = "checkout HEAD -- ."
        return (
            f"{folder} is a clone of a ledger whose log is not checked out. "
            f"Run there: git {way_out}"
        )
    return None


def is_bare(folder: Path) -> bool:
    return (folder / "HEAD").is_file() and (folder / "objects").is_dir()


def _branch_with_a_log(git_dir: Path) -> bool:
    from ledger.storage.git.program import Git

    git = Git(git_dir, {"GIT_DIR": str(git_dir)})
    return any(
        git.text("ls-tree", branch, "--", _FIRST_SEGMENT) for branch in ("main", "origin/main")
    )
