"""Failures that a user can meet. Each class is one exit status of the command line."""

from collections.abc import Iterable

from ledger.kernel.text import Words


class LedgerError(Exception):
    """A failure with a stable `code`, and a `message` that names the cause and the way out."""

    exit_status = 1
    code = "failed"

    def __init__(self, message: str, *, code: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        if code:
            self.code = code


class NotFound(LedgerError):
    """The ledger holds no such thing."""

    code = "not-found"


class BadInput(LedgerError):
    """Bad usage, or input that is unreadable or over a limit. Nothing was written."""

    exit_status = 2
    code = "bad-input"


class Damaged(LedgerError):
    """The ledger is damaged, or this release cannot write it."""

    exit_status = 3
    code = "damaged"


class Unsettled(LedgerError):
    """No answer yet: a lock, a remote or a disk is in the way. It is safe to ask again."""

    exit_status = 4
    code = "unsettled"


class Fault(Damaged):
    """Damage at a known place: a file and, where it has lines, a line."""

    def __init__(self, path: str, problem: str, line: int | None = None) -> None:
        super().__init__(f"{path}:{line}: {problem}" if line else f"{path}: {problem}")
        self.path = path
        self.problem = problem
        self.line = line


class Forgery(Fault):
    """An entry whose hashes are right, but whose receipt the rules would not have given."""


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A clause that suggests the nearest known word, or nothing."""
    from difflib import get_close_matches

    nearest = get_close_matches(word.casefold(), list(known), n=1)
    return Words(" (did you mean {name}?)", name=nearest[0]) if nearest else ""
