"""A git remote: fetching from it, and pushing to it.

Every call has a timeout, never prompts, and holds no lock of the ledger's.
"""

import os
import re
import shlex
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ledger.kernel import layout, limits
from ledger.kernel.errors import BadInput, LedgerError
from ledger.kernel.text import one_line
from ledger.storage.git import files
from ledger.storage.git.program import FLUSHING, Git, GitFailed, Progress, TimedOut
from ledger.storage.git.refs import MAIN, VERIFIED
from ledger.storage.replica.paths import ClonePaths
from ledger.storage.replica.replica import Replica
from ledger.sync import connection, failures, mode
from ledger.sync.failures import PushRefused, Unreachable

_STARTERS = r"(?i)readme|licen[cs]e|copying|\.git(ignore|attributes)$"
_FIT = "remotes.json"
"""The address at which each remote was last found fit."""
_SHELLS = "shells.json"
"""Whether the ssh account at each address runs git with the settings that a push gives it."""
_CHEAP_PACKING = ("-c", "pack.window=2", "-c", "pack.threads=1")
"""Compare each version of a view with two others, not ten. With one, git never changes its base."""
HUB_SETTINGS = (*FLUSHING, "gc.cruftPacks=true", "gc.pruneExpire=2.hours.ago")
"""What a hub should have. Kept for git's two weeks, replaced inboxes would defeat its gc."""


class Remote:
    """One configured remote: the hub, or a mirror."""

    def __init__(self, paths: ClonePaths, name: str, settings: connection.Note) -> None:
        self._paths, self.name, self._settings = paths, name, settings
        self.url = settings[f"url {name}"]
        """With any password hidden."""
        fit = files.read_json(paths.local / _FIT).values()
        self._is_ours = self.url in (settings.get(f"ledger {name}"), *fit)
        """This address was named for the ledger, or was found fit for it."""
        self._has_just_answered = False
        self._silence = 0.0
        self._progress: Progress | None = None
        self.deadline = time.monotonic() + limits.REMOTE_SECONDS
        self._git = paths.git.using(
            **connection.ssh_environment(str(paths.git_dir), settings, name)
        )

    def __str__(self) -> str:
        return f"{self.name} ({one_line(self.url)})"

    def allow(self, seconds: float) -> "Remote":
        """Give all the calls that follow this long, together."""
        self.deadline, self._has_just_answered = time.monotonic() + seconds, False
        self._progress = None
        return self

    def allow_silence(self, seconds: float, progress: Progress) -> "Remote":
        """Let the calls that follow take any time, unless nothing moves for this long."""
        self.allow(seconds)
        self._silence, self._progress = seconds, progress
        return self

    @property
    def is_out_of_time(self) -> bool:
        return not self._progress and time.monotonic() > self.deadline

    def _run(self, *arguments: str) -> bytes:
        seconds = self._silence if self._progress else self.deadline - time.monotonic()
        command = ("-c", "core.logAllRefUpdates=false", *arguments)
        output = self._git.run(*command, timeout=max(seconds, 0.5), progress=self._progress)
        self._has_just_answered = True
        return output

    def _unreachable(self, error: GitFailed) -> Unreachable:
        if not isinstance(error, TimedOut):
            return failures.of_exchange(str(self), error.said)
        connection.abandon_ssh(str(self._paths.git_dir), self._settings, self.name)
        if error.command != "ls-remote" and (self._has_just_answered or self.folder):
            return failures.too_slow(str(self), error.command, error.said)
        return failures.out_of_reach(str(self), error.said)

    def tips(self) -> dict[str, str]:
        """Each ref on the remote, and `HEAD` as the name of the branch that it leads to."""
        try:
            listing = self._run("ls-remote", "--symref", "--", self.name, "HEAD", "refs/heads/*")
        except GitFailed as error:
            raise self._unreachable(error) from None
        rows = (row.split("\t") for row in os.fsdecode(listing).splitlines())
        return {ref: value.removeprefix("ref: ") for value, ref in reversed(list(rows))}

    def fetch(self) -> dict[str, str]:
        """Fetch every branch, and return each one's tip by its short name."""
        tracking = f"refs/remotes/{self.name}/"
        if left := list((self._paths.git_dir / tracking).glob("**/*.lock")):
            from ledger.sync import dead_locks

            dead_locks.clear(self._paths.root, left)
        try:
            try:
                return self._fetch(tracking, as_pack=(self._paths.git_dir / "gc.pid").exists())
            except GitFailed as error:
                if not re.search(failures.PRUNED, error.said):
                    raise
            self.forget_fetched()
            return self._fetch(tracking, as_pack=True)
        except GitFailed as error:
            raise self._unreachable(error) from None

    def forget_fetched(self) -> None:
        """Have pruned objects fetched again: git believes that it has all that its refs name."""
        tracking = f"refs/remotes/{self.name}/"
        listing = self._paths.git.run("for-each-ref", "--format=delete %(refname)", tracking)
        self._paths.git.run("update-ref", "--no-deref", "--stdin", input=listing)

    def _fetch(self, tracking: str, *, as_pack: bool) -> dict[str, str]:
        """A prune that is under way deletes the loose objects that arrive, but no pack."""
        packing = ("-c", "fetch.unpackLimit=1") if as_pack else ()
        telling = "--progress" if self._progress else "--quiet"
        options = (telling, "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
        refspec = f"+refs/heads/*:{tracking}*"
        self._run(*packing, "fetch", *options, "--prune", "--", self.name, refspec)
        tips, links = self.fetched(), self._paths.object_links
        if new := [tip for tip in tips.values() if links.is_wanted(tip)]:
            ours = [f"^{commit}" for commit in [self._paths.refs.read(VERIFIED)] if commit]
            listing = ("rev-list", "--objects", "--no-object-names", *new, *ours)
            if not links.adopt(self._paths.git.run(*listing).decode().split()):
                self._paths.git.run(*listing)  # It fails unless the others are in a pack.
        if not self._is_ours:
            self._refuse_other_work(tips)
        return tips

    def _refuse_other_work(self, tips: dict[str, str]) -> None:
        """A remote is fit if it holds a ledger, or no more than a host puts in a new repository."""
        git, setting = self._paths.git, f"remote.{self.name}.ledger"
        branches = [tip for name, tip in tips.items() if not name.startswith("inbox/")]
        if branches and not git.run("rev-list", "-1", *branches, "--", layout.segment_path(1)):
            held = (git.text("ls-tree", "--name-only", tip).splitlines() for tip in branches)
            if other := next((n for top in held for n in top if not re.match(_STARTERS, n)), None):
                allow = shlex.join(["git", "config", setting, self.url])
                raise LedgerError(
                    f"the remote {self} holds other work than a ledger, such as {one_line(other)}, "
                    f"so nothing is sent to it. Remove it: git remote remove {self.name}\n"
                    f"To publish the whole ledger there all the same: {allow}",
                    code="other-ledger",
                )
        with suppress(OSError):  # Not in git's config, which git writes without a flush.
            noted = files.read_json(self._paths.local / _FIT)
            files.write_json(self._paths.local / _FIT, noted | {self.name: self.url})
        self._is_ours = True

    def fetched(self) -> dict[str, str]:
        """Each branch's tip as of the last fetch or push. It starts no git."""
        git_dir, tracking = self._paths.git_dir, f"refs/remotes/{self.name}/"
        names = {str(path.relative_to(git_dir)) for path in (git_dir / tracking).rglob("*")}
        with suppress(FileNotFoundError):
            packed = os.fsdecode((git_dir / "packed-refs").read_bytes()).split()
            names.update(word for word in packed if word.startswith(tracking))
        tips = {n: self._paths.refs.read(n) for n in sorted(names) if not n.endswith(".lock")}
        return {name.removeprefix(tracking): tip for name, tip in tips.items() if tip}

    def push(self, commit: str, ref: str = MAIN, *, replacing: bool = False) -> None:
        """Only an inbox is ever pushed with `replacing`."""
        if refusal := self.push_each([f"{'+' if replacing else ''}{commit}:{ref}"]).get(ref):
            raise refusal

    def push_each(self, refspecs: list[str]) -> dict[str, PushRefused]:
        """Push in one exchange, each ref for itself. Returns the refusals, by ref."""
        if not self._is_ours:
            self.fetch()
        options = ["--porcelain", "--no-follow-tags", *(["--progress"] if self._progress else [])]
        self._ask_for_shell()
        if self.is_flushed:
            # Asking whether a gc is due takes a process, so only one commit in sixteen does.
            local = [*HUB_SETTINGS, *["receive.autogc=false"] * ("0:" not in refspecs[0])]
            options.append(f"--receive-pack={_receiver(local if self.folder else FLUSHING)}")
        try:
            self._run(*_CHEAP_PACKING, "push", *options, "--", self.name, *refspecs)
        except GitFailed as error:
            rows = (row.split("\t") for row in error.output.decode(errors="replace").splitlines())
            reasons = {row[1].rpartition(":")[2]: row[-1] for row in rows if row[0] == "!"}
            if re.search(
                failures.TOO_LARGE, error.said
            ):  # The hub may hang up before it names a ref.
                reasons = {refspec.rpartition(":")[2]: "" for refspec in refspecs}
            if not reasons:  # The account may have changed, or been out of reach when asked.
                connection.remove(str(self._paths.local / _SHELLS))
            if not reasons or re.search(failures.RATE_LIMITS, error.said):
                raise self._unreachable(error) from None
            refusals = {
                r: failures.of_push(str(self), f"{why} {error.said}") for r, why in reasons.items()
            }
            if "File exists" in error.said and not self._clear_dead_locks():
                for refusal in refusals.values():  # Its owner is stalled, and has not won yet.
                    refusal.lost_race = False
            return refusals
        return {}

    def _clear_dead_locks(self) -> bool:
        """Returns whether the way may be clear. Elsewhere, only `guard server` can see to it."""
        from ledger.sync import dead_locks

        return not self.folder or dead_locks.clear(self.folder, dead_locks.ref_locks(self.folder))

    def _ask_for_shell(self) -> None:
        """Find out once whether an ssh account runs our command. Hosts and git-shell refuse it."""
        is_ssh = re.match(r"ssh://|[^/]+:(?!//)", self.url)
        if not is_ssh or self.url in (noted := files.read_json(self._paths.local / _SHELLS)):
            return
        try:  # Given nothing to receive, it only lists its refs.
            self._run("ls-remote", f"--upload-pack={_receiver(FLUSHING)}", "--", self.name, MAIN)
            noted[self.url] = True
        except TimedOut as error:
            raise self._unreachable(error) from None
        except GitFailed:
            noted[self.url] = False
        with suppress(OSError):
            files.write_json(self._paths.local / _SHELLS, noted)

    @property
    def is_flushed(self) -> bool:
        """Whether our pushes make it flush them. A user's own command or address is left alone."""
        if not (self.folder or files.read_json(self._paths.local / _SHELLS).get(self.url)):
            return False
        settings = (self._paths.git_dir / "config").read_bytes().lower()
        return not re.search(rb"(receivepack|pushurl)\s*=", settings)

    @property
    def folder(self) -> Path | None:
        """The remote's folder, if it is on this machine."""
        path = self._paths.root / self.url.removeprefix("file://")
        return path if os.path.isdir(path / "objects") else None

    def point_head_at_main(self, tips: dict[str, str]) -> str | None:
        """Point a local remote's HEAD at `main`, or return a notice on how to.

        A clone of a remote whose HEAD names `master` checks out nothing.
        """
        if tips.get("HEAD") in (MAIN, tips.get(MAIN)):
            return None
        if self.folder and "HEAD" not in tips:
            with suppress(GitFailed):
                Git(self.folder, {"GIT_DIR": str(self.folder)}).run("symbolic-ref", "HEAD", MAIN)
                return f"pointed HEAD of {self} at main, so that a plain clone checks it out."
        return (
            f"HEAD of {self} does not name main, so a plain clone would not check it out. Make "
            f"main its default branch, or run there: git symbolic-ref HEAD {MAIN}"
        )


def _receiver(settings: Iterable[str]) -> str:
    return f"git -c {' -c '.join(settings)} receive-pack"


def configured(paths: ClonePaths) -> list[Remote]:
    """The hub, and then the mirrors. The hub is `ledger.hub`, else `origin`, else the first."""
    settings = connection.settings(str(paths.git_dir))
    names = sorted(connection.remote_names(settings), key=lambda name: name != settings["hub"])
    return [Remote(paths, name, settings) for name in names]


def last_fetched(paths: ClonePaths) -> dict[str, str]:
    """The tips of the hub's branches as this clone knows them. Empty with no hub."""
    return next((hub.fetched() for hub in configured(paths)), {})


def hub(replica: Replica) -> Remote:
    mode.require_hub(replica)
    return configured(replica)[0]


def address(url: str) -> str:
    """A URL as git should store it: a relative path would change its meaning inside the ledger."""
    if not url or url.startswith("-"):
        raise BadInput("a remote is a path, an ssh address or a URL")
    is_path = ":" not in url.partition("/")[0]
    return os.path.abspath(os.path.expanduser(url)) if is_path else url
