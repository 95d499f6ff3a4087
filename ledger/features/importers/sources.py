"""Files as records: what an import read, and each file of a folder."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from hashlib import sha256
from tempfile import SpooledTemporaryFile
from typing import IO

from ledger.features.importers.rows import Row, stable_id
from ledger.inputs import secrets
from ledger.inputs.source import Undecodable
from ledger.inputs.upload import Upload, file_name
from ledger.kernel import limits, moments
from ledger.kernel.errors import BadInput
from ledger.kernel.result import Result
from ledger.kernel.text import one_line
from ledger.service.client import Client
from ledger.service.delivery import Delivery

PART_BYTES = limits.COMMIT_BYTES
"""A longer source is kept in parts, so that memory stays flat. `cat` joins them again."""
WHY = "the source of an import"
_IN_MEMORY_BYTES = 256 * 1024


class Originals:
    """Copies of what an import reads, made as it reads, so that a pipe too is kept."""

    def __init__(self) -> None:
        self._copies: dict[str, IO[bytes]] = {}

    def copy_of(self, path: str) -> IO[bytes]:
        if path not in self._copies:
            self._copies[path] = SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
        return self._copies[path]

    def content(self, path: str) -> bytes:
        self._copies[path].seek(0)
        return self._copies[path].read()

    def __iter__(self) -> Iterator[Upload]:
        for path, copy in self._copies.items():
            yield from _parts(file_name(path), copy)

    def __enter__(self) -> "Originals":
        return self

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        """An error about a file's encoding is made to name the option that settles it."""
        for copy in self._copies.values():
            copy.close()
        if isinstance(error, Undecodable | UnicodeError):
            raise BadInput(
                f"{error}\nOr say how it was saved: --encoding gbk for Chinese Excel and WPS, "
                "big5, cp1252 and so on."
            ) from None


def _parts(name: str, stream: IO[bytes]) -> Iterator[Upload]:
    size = stream.seek(0, os.SEEK_END)
    stream.seek(0)
    number = 0
    while content := stream.read(PART_BYTES):
        number += 1
        content += stream.readline(PART_BYTES)
        yield Upload.of(name if len(content) == size else f"{name}.part{number:04d}", content)


def keep(client: Client, uploads: Iterable[Upload], delivery: Delivery) -> bool:
    """Store sources as records, and return whether all are stored or queued.

    A failure is only a notice.
    """
    kept = True
    for upload in uploads:
        if problem := _keep_one(client, upload, delivery):
            client.notice(f"the source {upload.name} is not kept as a record: {problem}")
            kept = False
    return kept


def _keep_one(client: Client, upload: Upload, delivery: Delivery) -> str | None:
    if client.read(lambda s: s.get(upload.subject), quietly=True):
        return None
    envelope = {"why": WHY}
    if not client.has_newest_log:  # Or each rerun would put it in the outbox once more.
        asked = f"{client.actor}\n{upload.name}\n{upload.sha256}".encode()
        envelope["id"] = sha256(asked).hexdigest()[:32]
    results: list[Result] = []
    try:
        at_once = Delivery(dry_run=delivery.dry_run, offline=True)
        client.write([upload._replace(envelope=envelope)], results.append, at_once)
    except BadInput as error:
        return error.message.removesuffix(" Nothing was written.")
    return (results[0].message or "").partition("\n")[0] if results[0].code else None


def rows(client: Client, folder: str) -> Iterator[Row]:
    if not os.path.isdir(folder):
        raise BadInput(f"{one_line(folder)} is not a folder. For one file: ledger record add FILE")
    allowed = client.allowed_secrets
    first_with: dict[str, str] = {}
    for path, reason in walk(folder, _is_no_record):
        place = os.fsencode(os.path.relpath(path, folder)).decode(errors="replace")
        try:
            if reason:
                raise BadInput(reason)
            upload = Upload.read(path)
            secrets.refuse_in_file("it", upload.content, allowed)
        except BadInput as error:
            yield Row(place, skipped=error.message)
            continue
        if first_with.setdefault(upload.sha256, place) != place:
            twin = one_line(first_with[upload.sha256])
            yield Row(place, skipped=f"it has the same bytes as {twin}")
        elif _is_kept(client, upload):
            yield Row(place, there=True)
        else:
            yield Row(place, [_described(upload, path, place, client.actor)])


def _is_kept(client: Client, upload: Upload) -> bool:
    return client.replica.read(lambda state: state.get(upload.subject)) is not None


def _described(upload: Upload, path: str, place: str, actor: str) -> Upload:
    origin = {"source": "records", "id": place, "at": moments.from_seconds(os.path.getmtime(path))}
    envelope = {"id": stable_id(upload.sha256, place, actor), "origin": origin}
    return upload._replace(meta={"path": place}, envelope=envelope)


def _is_no_record(item: "os.DirEntry[str]", _above: Sequence[str]) -> str | None:
    if item.name.startswith("."):
        return "it is hidden"
    if item.is_symlink() or not (item.is_dir() or item.is_file()):
        return "it is a link or a special file"
    is_long = item.stat().st_size > limits.RECORD_BYTES
    return f"it is over the limit of {limits.RECORD_BYTES // 2**20} MiB" if is_long else None


def walk(
    folder: str,
    pass_over: Callable[["os.DirEntry[str]", Sequence[str]], str | None],
    above: Sequence[str] = (),
) -> Iterator[tuple[str, str | None]]:
    """Each file below `folder` with None, and each file or folder that is left out with why.

    `pass_over` gives that reason, from the entry and the names of the folders that lead to it.
    """
    try:
        items = sorted(os.scandir(folder), key=lambda item: item.name)
    except OSError as error:
        yield folder, f"cannot list it: {error.strerror}"
        return
    for item in items:
        if (reason := pass_over(item, above)) or not item.is_dir():
            yield item.path, reason
        else:
            yield from walk(item.path, pass_over, (*above, item.name))
