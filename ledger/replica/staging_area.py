"""Git does not flush its index, so a power cut can leave one that stops every git command."""

from contextlib import suppress
from hashlib import sha1

from ledger.replica import git_index
from ledger.replica.aside import Shelf
from ledger.replica.place import Place
from ledger.store import locks
from ledger.store.git import GitFailed

_UNHASHED = bytes(20)
"""What `index.skipHash` writes in place of the checksum."""


def mend(place: Place) -> str | None:
    """Make git's index again from HEAD if it is cut or gone. Returns a notice. Needs the lock."""
    try:
        content = (place.git_dir / "index").read_bytes()
    except FileNotFoundError:
        content = b""
    body, checksum = content[:-20], content[-20:]
    if body.startswith(b"DIRC") and checksum in (_UNHASHED, sha1(body).digest()):
        return None
    with suppress(locks.Busy, GitFailed):
        with git_index.editing(place.git, place.git_dir, place.scratch) as git:
            git.run("read-tree", "HEAD")
            git.text("update-index", "-q", "--refresh")
            kept = Shelf(place.local, None).put("git-index", content) if content else None
        return f"git's index was corrupt, and is made again. The old one: {kept}" if kept else None
    return None
