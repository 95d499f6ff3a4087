"""The git program, run so that neither the caller's environment nor a prompt can steer it."""

import os
import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING

from ledger.kernel.errors import Damaged, LedgerError, Unsettled
from ledger.storage.git.environment import for_git

if TYPE_CHECKING:
    import subprocess

Progress = Callable[[str, int, int], None]
"""Takes an activity, how much of it is done, and its total."""

FLUSHING = ("core.fsync=committed", "core.fsyncMethod=fsync")
"""By default git flushes neither loose objects nor refs, and on a Mac not as far as the drive."""
_EVENTS = (
    *("reference-transaction", "pre-push", "post-index-change", "post-checkout", "pre-auto-gc"),
    *("pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"),
)
_SETTINGS = (
    "core.hooksPath=/dev/null",  # Our hooks would wait for the lock that we hold.
    *(f"hook.{event}.enabled=false" for event in _EVENTS),  # Hooks in git's configuration.
    "core.fsmonitor=false",
    *FLUSHING,
    "core.quotePath=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "i18n.logOutputEncoding=UTF-8",
    "trailer.separators=:",
)
_LOST = re.compile(r"(?:(?:loose|packed|bad) object|Could not read) ([0-9a-f]{40})")
_PERCENT = rb"([A-Z][a-z]+ [a-z]+): +\d+% \((\d+)/(\d+)\)"
_CHATTER = (
    rb"(?m)^((remote: )?([A-Z][a-z]+ing [a-z]+: +\d|Total \d|Delta compression )"
    rb"|From | [ *+-] \S.* -> |Cloning into ).*\n?"
)
"""The lines that git prints of an exchange that goes well."""
_RESTORES = 2


class GitFailed(Unsettled):
    code = "git-failed"

    def __init__(self, command: str, said: str, output: bytes = b"") -> None:
        self.said = without_passwords(said.strip())
        self.command, self.output = command, output
        super().__init__(f"git {command} failed: {self.said}")


class TimedOut(GitFailed):
    pass


def without_passwords(text: str) -> str:
    """Hide credentials in URLs. Over http the user name goes too, since it can be a token."""
    text = re.sub(r"(https?://)[^/\s]+@", r"\1***@", text)
    return re.sub(r"(://[^/\s:@]+):[^/\s]+@", r"\1:***@", text)


class Git:
    def __init__(
        self,
        folder: Path,
        environment: Mapping[str, str] | None = None,
        restore: Callable[[], bool] = lambda: False,
    ) -> None:
        """`restore` puts back the objects that a prune took, and says whether there were any."""
        self.folder = folder
        self._extra = dict(environment or {})
        self._restore = restore

    def using(self, **environment: str) -> "Git":
        return Git(self.folder, self._extra | environment, self._restore)

    def run(
        self,
        *arguments: str,
        input: bytes = b"",
        timeout: float | None = None,
        progress: Progress | None = None,
    ) -> bytes:
        """Standard output. With a `timeout`, git has no terminal, so ssh cannot prompt.

        With `progress`, the timeout bounds only a silence. Give git `--progress` then.
        """
        for _ in range(_RESTORES):
            try:
                return self._run(arguments, input, timeout, progress)
            except GitFailed as error:
                if isinstance(error, TimedOut) or not (error.said and self._restore()):
                    raise
        return self._run(arguments, input, timeout, progress)

    def _run(
        self,
        arguments: tuple[str, ...],
        input: bytes,
        timeout: float | None,
        progress: Progress | None,
    ) -> bytes:
        import signal
        import subprocess

        process = self.start(*arguments, detached=timeout is not None)
        try:
            if progress and timeout is not None:
                output, errors = _until_silent(process, timeout, progress)
            else:
                output, errors = process.communicate(input, timeout)
        except BaseException as error:
            with suppress(OSError):
                (os.kill if timeout is None else os.killpg)(process.pid, signal.SIGTERM)
            with suppress(subprocess.TimeoutExpired):
                process.wait(1)  # Time for git to remove its lock files.
            with suppress(OSError):
                (os.kill if timeout is None else os.killpg)(process.pid, signal.SIGKILL)
            if isinstance(error, subprocess.TimeoutExpired):
                raise TimedOut(_verb(arguments), f"no answer within {timeout:.0f} s") from None
            raise
        if process.returncode:
            raise GitFailed(_verb(arguments), errors.decode(errors="replace"), output)
        return output

    def text(self, *arguments: str) -> str:
        """Return standard output, stripped, or "" if git fails."""
        try:
            return os.fsdecode(self.run(*arguments)).strip()
        except GitFailed:
            return ""

    def lines(self, *arguments: str) -> Iterator[bytes]:
        """Standard output, as it comes."""
        self._restore()
        with self.start(*arguments) as process:
            assert process.stdout and process.stderr
            yield from process.stdout
            errors = process.stderr.read().decode(errors="replace")
        if process.returncode and (lost := _LOST.search(errors)):
            raise Damaged(f"git object {lost[1]} is missing or corrupt. Run `ledger repair`.")
        if process.returncode:
            raise GitFailed(_verb(arguments), errors)

    @contextmanager
    def lines_ahead(self, *arguments: str) -> Iterator[Iterator[bytes]]:
        """As `lines`, but git starts at once, and writes to a file so as not to wait for us."""
        from tempfile import TemporaryFile

        def read() -> Iterator[bytes]:
            process.communicate()
            if process.returncode:  # `lines` needs no room on the disk, and says what is wrong.
                yield from self.lines(*arguments)
            else:
                output.seek(0)
                yield from output

        try:
            output = TemporaryFile()  # noqa: SIM115
        except OSError:  # A full or read-only disk can still be read.
            yield self.lines(*arguments)
            return
        with output, self.start(*arguments, output=output) as process:
            try:
                yield read()
            finally:
                process.kill()

    def start(
        self,
        *arguments: str,
        detached: bool = False,
        silent: bool = False,
        output: IO[bytes] | None = None,
    ) -> "subprocess.Popen[bytes]":
        import subprocess

        settings = [word for setting in _SETTINGS for word in ("-c", setting)]
        stream = subprocess.DEVNULL if silent else subprocess.PIPE
        try:
            return subprocess.Popen(
                ["git", "-C", str(self.folder), *settings, *arguments],
                env=for_git() | self._extra,
                stdin=stream,
                stdout=output or stream,
                stderr=stream,
                start_new_session=detached,
            )
        except FileNotFoundError:
            raise LedgerError("git is not on the PATH. Install it.", code="no-git") from None


def _until_silent(
    process: "subprocess.Popen[bytes]", seconds: float, progress: Progress
) -> tuple[bytes, bytes]:
    """As `communicate`, but the time starts again whenever git says something."""
    import subprocess

    heard, heard_at = 0, time.monotonic()
    while True:
        try:
            output, errors = process.communicate(timeout=0.2)
            return output, re.sub(_CHATTER, b"", re.sub(rb"\r\n?", b"\n", errors))
        except subprocess.TimeoutExpired as pause:
            if news := (pause.stderr or b"")[heard:]:
                heard, heard_at = heard + len(news), time.monotonic()
                for activity, done, total in re.findall(_PERCENT, news)[-1:]:
                    progress(activity.decode().lower(), int(done), int(total))
            elif time.monotonic() - heard_at > seconds:
                raise


def _verb(arguments: tuple[str, ...]) -> str:
    return next(word for word in arguments if word[0] != "-" and "=" not in word)
