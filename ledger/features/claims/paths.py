"""Code repositories, and the paths typed in them, named in the same way on every machine."""

import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ledger.features.claims import globs, model
from ledger.features.claims.model import Claim
from ledger.kernel import names
from ledger.kernel.errors import BadInput
from ledger.kernel.state import State
from ledger.kernel.text import one_line
from ledger.storage.replica import clock

MOST_PATHS = 200


class Project(NamedTuple):
    name: str
    root: Path
    work_tree: Path
    """The root, or the submodule below it from which the project was found."""

    def relative(self, path: str | os.PathLike[str]) -> str:
        """Return an absolute path, whose links are resolved, as a path from the root."""
        parts, depth = Path(path).parts, len(self.root.parts)
        if names.fold(str(Path(*parts[:depth]))) != names.fold(str(self.root)):
            where = f"the project {self.name} ({self.root})"
            raise BadInput(f"{one_line(str(path))} is outside {where}")
        return os.fsencode("/".join(parts[depth:])).decode(errors="replace")


class Locator:
    """Finds the projects of many paths, and asks git once for each repository."""

    def __init__(self, name: str | None = None) -> None:
        self._name = None if name is None else names.name(name, "project")
        self._found: dict[Path, Project | None] = {}

    def containing(self, path: Path) -> Project | None:
        """The project that an absolute path lies in, whether or not the path exists."""
        above = path.parents if os.path.islink(path) else (path, *path.parents)
        folder = next((each for each in above if os.path.lexists(each / ".git")), None)
        if folder and folder not in self._found:
            found = _at(folder)
            self._found[folder] = found and found._replace(name=self._name or found.name)
        return self._found[folder] if folder else None


def _at(folder: Path) -> Project | None:
    """The project of a work tree. A submodule is part of the one above it, unless it has a name.

    The name is `git config ledger.project`, or else that of its origin, first remote or folder.
    """
    asked = ("--show-toplevel", "--git-common-dir", "--show-superproject-working-tree")
    found = _git(folder, "rev-parse", *asked)
    if len(found) < 2:
        return None
    root, shared = Path(found[0]).resolve(), (folder / found[1]).resolve()
    listing = _git(root, "config", "--get-regexp", r"^(ledger\.project|remote\..*\.url)$")
    settings = dict(line.partition(" ")[::2] for line in listing)
    if chosen := settings.pop("ledger.project", None):
        return Project(names.name(chosen, "project"), root, root)
    if found[2:] and (above := _at(Path(found[2]))):
        return above._replace(work_tree=root)
    address = settings.get("remote.origin.url") or next(iter(settings.values()), str(shared))
    address = address.rstrip("/").removesuffix(".git").removesuffix("/.bare")
    last = address.rstrip("/").replace(":", "/").rpartition("/")[2]
    return Project(names.nearest_name(last) or "project", root, root)


def staged_files(project: Project) -> list[str]:
    """What the commit being made adds, changes or deletes. A rename counts as both its paths.

    What a merge takes unchanged from the other side is not this commit's doing.
    """
    changed = _differing(project)
    if _git(project.work_tree, "rev-parse", "--quiet", "--verify", "MERGE_HEAD"):
        changed &= _differing(project, "MERGE_HEAD")
    return sorted(project.relative(project.work_tree / path) for path in changed)


def folders_below(folder: Path) -> set[Path]:
    """The folders that hold a file which git does not ignore."""
    listing = _git(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard", end="\0")
    inside = {Path(each) for each in set(map(os.path.dirname, listing))}
    return {folder / each for path in inside for each in (path, *path.parents) if each.name}


def _differing(project: Project, *commit: str) -> set[str]:
    listing = ["git", "diff", "--cached", "--name-only", "--no-renames", "-z", *commit, "--"]
    done = subprocess.run(listing, cwd=project.work_tree, capture_output=True)
    if done.returncode:
        raise BadInput(f"git cannot list what is staged: {done.stderr.decode(errors='replace')}")
    return set(done.stdout.decode(errors="replace").split("\0")[:-1])


def _git(folder: Path, *arguments: str, end: str = "\n") -> list[str]:
    """Run git without a hook's inherited variables, which would point it at another repository."""
    misleading = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR")
    environment = {name: value for name, value in os.environ.items() if name not in misleading}
    done = subprocess.run(["git", *arguments], cwd=folder, env=environment, capture_output=True)
    return [] if done.returncode else os.fsdecode(done.stdout).split(end)[:-1]


_CHOICE = re.compile(r"(?<!\\)\{([^{}]*,[^{}]*)\}")
_ROUTE = re.compile(r"\[\[?\.\.\.\w+\]\]?.*|\[\[\w+\]\].*|\[\w\w+\]")
"""What web frameworks call a file or folder. As a set of characters, nobody means it."""


class Typed(NamedTuple):
    path: str
    """As it is claimed, from the project's root."""
    file: str | None
    """The same with no escapes, if it is a file on the disk."""
    exists: bool


def from_typed(
    typed: Sequence[str], name: str | None, escapes: bool
) -> tuple[Project, list[Typed]]:
    """The project is the one that the paths lie in, or with none, that of the working folder."""
    _require_few(typed)
    expanded = [each for path in typed for each in _expanded(path)]
    _require_few(expanded)
    locator, found = Locator(name), []
    for path in expanded:
        places = [(locator.containing(known), known, rest) for known, rest in _places(path)]
        for home, known, rest in [each for each in places if each[0]] or places[:1]:
            home = home or _here(locator, name)
            found.append((home, _claimed(home, known, rest, path.endswith("/"), escapes)))
    homes = list({home.name: home for home, _ in found}.values()) or [_here(locator, name)]
    if homes[1:]:
        raise BadInput(
            f"these paths lie in different projects, {homes[0].name} ({homes[0].root}) and "
            f"{homes[1].name} ({homes[1].root}). Give each project's in a command of its own."
        )
    return homes[0], list(dict.fromkeys(each for _, each in found))


def _here(locator: Locator, name: str | None) -> Project:
    if found := locator.containing(Path.cwd()):
        return found
    if name is None:
        raise BadInput("this is not a git repository. Go to one, or name it with --project NAME.")
    return Project(names.name(name, "project"), Path.cwd(), Path.cwd())


def _require_few(paths: Sequence[str]) -> None:
    if len(paths) > MOST_PATHS:
        raise BadInput(
            f"that is {len(paths):,} paths, over the limit of {MOST_PATHS}. Name their folder, "
            "or quote the glob so that the shell leaves it alone."
        )


def _expanded(path: str) -> list[str]:
    """With each `{a,b}` spelled out, as a shell does where it is not quoted."""
    if not path.strip():
        raise BadInput("a path is empty. To claim the whole project, give its root folder.")
    if "\0" in path or len(path) > 4096:
        raise BadInput(f"{one_line(path, 60)} is not a path")
    done, waiting = [], [path]
    while waiting:
        each = waiting.pop()
        if os.path.lexists(each) or not (choice := _CHOICE.search(each)):
            done.append(each)
            _require_few(done)
        else:
            before, after = each[: choice.start()], each[choice.end() :]
            waiting += (before + word + after for word in reversed(choice[1].split(",")))
    return done


def _places(path: str) -> Iterator[tuple[Path, list[str]]]:
    """Split a path into what exists, with links resolved, and the names after that.

    A link at its end is itself a file of the project, and also stands for what it leads to.
    """
    _refuse_several_in_one(path)
    known, rest = Path("/"), list((Path.cwd() / os.path.expanduser(path)).parts[1:])
    while rest and (name := _on_disk(known, rest[0])):
        if len(rest) == 1 and os.path.islink(known / name):
            yield known / name, []
        known, rest = Path(os.path.realpath(known / name)), rest[1:]
    if ".." in rest:
        raise BadInput(f"{one_line(path)} has .. after a glob or a missing folder. Leave it out.")
    yield known, rest


def _on_disk(folder: Path, name: str) -> str | None:
    """A name that exists is itself, whatever is in it, except that a bare `*` is always wild."""
    if "*" in name.replace("\\*", ""):
        return None
    return next((n for n in (name, globs.unescaped(name)) if os.path.lexists(folder / n)), None)


def _refuse_several_in_one(path: str) -> None:
    if os.path.lexists(path):
        return
    pieces = re.split(r"[,;|\s]+|:\d+(?:[:-]\d+)?$|::.*", path)
    if pieces[1:] and any(pieces) and all(os.path.lexists(each) for each in pieces if each):
        raise BadInput(
            f"there is no {one_line(repr(path))}, though there is {next(filter(None, pieces))}. "
            "A claim covers whole files: give each path by itself, with nothing after it."
        )


def _claimed(home: Project, known: Path, rest: list[str], has_slash: bool, escapes: bool) -> Typed:
    plain = globs.escaped if escapes else str
    inside = home.relative(known)
    later = (plain(name) if _ROUTE.fullmatch(name) else name for name in rest)
    path = "/".join(filter(None, [plain(inside), *later]))
    is_folder = has_slash if rest else os.path.isdir(known) and not os.path.islink(known)
    if rest and os.path.isfile(known):
        raise BadInput(f"{one_line(inside)} is a file, so nothing can lie below it")
    if re.search(r"[*?\[]", "/".join(rest)) and "." in rest[-1][1:] and not is_folder:
        is_folder = _matches_a_folder(home, known, path)
    is_file = not (rest or is_folder)
    return Typed(path + "/" * is_folder if path else "**", inside if is_file else None, not rest)


def _matches_a_folder(home: Project, known: Path, glob: str) -> bool:
    """Whether a glob that looks like one for files, such as `*.xcodeproj`, also means folders."""
    dotted = (each for each in folders_below(known) if "." in each.name)
    return any(globs.covers(glob, home.relative(each)) for each in dotted)


def claims_on_file(state: State, path: str | os.PathLike[str], actor: str | None) -> list[Claim]:
    """The live claims of seats other than `actor` on a file. With none at all, git is not run."""
    others = [each for each in model.live(state, clock.now()) if each.seat != actor]
    if not others:
        return []
    path = Path(os.path.realpath(path))
    found = Locator().containing(path)
    if found is None:
        return []
    return model.covering((c for c in others if c.project == found.name), found.relative(path))
