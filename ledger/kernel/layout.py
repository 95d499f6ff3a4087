"""The paths of the log, the records and the views in a ledger, and the files of a git tree."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

from ledger.kernel import limits

LOG = "log"
RECORDS = "records"
STATE = "state"
ATTRIBUTES = ".gitattributes"
PROTECTED = (ATTRIBUTES, LOG, RECORDS, STATE)

ATTRIBUTE_LINES = b"""\
# git-ledger: these bytes are hashed, so git must neither convert nor merge them.
/log/** -text -merge
/records/** -text -merge
/state/** -text -merge
/.gitattributes -text -merge
"""


def is_protected(path: str) -> bool:
    """Whether only the ledger may write `path`. Case is ignored, as on a Mac's disk."""
    return path.partition("/")[0].casefold() in PROTECTED


def segment_path(first_seq: int) -> str:
    return f"{LOG}/{first_seq // limits.FOLDER_SEQS:04d}/{first_seq:09d}.jsonl"


def record_path(sha256: str, file_name: str) -> str:
    stem, _, extension = file_name.lower().rpartition(".")
    safe = stem and extension.isascii() and extension.isalnum() and len(extension) <= 10
    return f"{RECORDS}/{sha256[:2]}/{sha256}" + (f".{extension}" if safe else "")


REGULAR = 0o100644
SUBMODULE = 0o160000


class File(NamedTuple):
    mode: int
    blob: str


Difference = Mapping[str, tuple[File | None, File | None]]
"""Before and after, for each path that differs."""


class Tree(Protocol):
    def files(self, folder: str) -> dict[str, File]:
        """Every file at or below `folder`, by its full path."""

    def content(self, file: File, path: str) -> bytes: ...
