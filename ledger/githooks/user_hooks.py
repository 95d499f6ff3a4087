"""A user's own git hooks, moved out of the way of ours so that they go on working.

Many a hook picks its work by its own file name, or finds helpers by a path relative to itself. So
each keeps its name, in `hooks.user` beside `hooks`, with a link there to all that lay next to it.
"""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from ledger.kernel.errors import BadInput


def folder(git_dir: Path) -> Path:
    return git_dir / "hooks.user"


def unshare(git_dir: Path, shims: Collection[str]) -> None:
    """Where `hooks` is a link to a folder of the user's, leave that folder as it is."""
    hooks, theirs = git_dir / "hooks", folder(git_dir)
    if not hooks.is_symlink():
        return
    if os.path.lexists(theirs):
        raise BadInput(f"both {hooks} and {theirs} are yours. Join them as {theirs.name}.")
    hooks.replace(theirs)
    hooks.mkdir()
    _link_all(theirs, hooks, but=shims)


def move_aside(hook: Path, name: str) -> None:
    kept = folder(hook.parent.parent) / name
    if os.path.lexists(kept) and not (
        kept.is_file() and hook.is_file() and kept.read_bytes() == hook.read_bytes()
    ):
        raise BadInput(f"both {hook} and {kept} are yours. Join them as {kept}.")
    kept.parent.mkdir(exist_ok=True)
    hook.replace(kept)


def link_neighbours(git_dir: Path, shims: Collection[str]) -> None:
    """Let the moved hooks find what lay beside them, and the hooks that link to them find them."""
    hooks, theirs = git_dir / "hooks", folder(git_dir)
    if theirs.is_symlink() or not theirs.is_dir():
        return
    for each in hooks.iterdir():
        if (target := _target(each)) in shims and each.name not in shims:
            _point(each, f"../{theirs.name}/{target}")
    _link_all(hooks, theirs, but=shims)


def put_back(git_dir: Path) -> None:
    """Undo all of the above, once our own hooks are gone."""
    hooks, theirs = git_dir / "hooks", folder(git_dir)
    if not theirs.is_dir():
        return
    for each in list(hooks.iterdir()):
        if _target(each) == f"../{theirs.name}/{each.name}":
            each.unlink()
        elif _target(each).startswith(f"../{theirs.name}/"):
            _point(each, os.path.basename(_target(each)))
    if theirs.is_symlink():
        with suppress(OSError):  # It holds hooks that were added since.
            hooks.rmdir()
            theirs.replace(hooks)
            return
        _link_all(theirs, hooks, but=())
        return
    for each in list(theirs.iterdir()):
        if _target(each) == f"../{hooks.name}/{each.name}":
            each.unlink()
        elif not os.path.lexists(hooks / each.name):
            each.replace(hooks / each.name)
    with suppress(OSError):
        theirs.rmdir()


def _link_all(source: Path, links: Path, *, but: Collection[str]) -> None:
    for name in os.listdir(source) if source.is_dir() else ():
        if name not in but and not name.endswith(".sample") and not os.path.lexists(links / name):
            (links / name).symlink_to(f"../{source.name}/{name}")


def _target(path: Path) -> str:
    return os.readlink(path).removeprefix("./") if path.is_symlink() else ""


def _point(link: Path, target: str) -> None:
    link.unlink()
    link.symlink_to(target)
