"""`guard copies`: every replaced value in a folder or in a commit to be, live or not."""

import os
import re
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from ledger.features.facts.matching import Mention
from ledger.features.facts.values import Values
from ledger.gate import answers, copies, folders, ruling, workspace
from ledger.gate.ruling import Found, Standing
from ledger.gate.search import Search
from ledger.gate.workspace import Folder
from ledger.kernel.errors import BadInput
from ledger.kernel.text import one_line
from ledger.kernel.values import JsonObject
from ledger.service.client import Client
from ledger.storage.git.program import Git, GitFailed
from ledger.storage.index.index import Index

BEFORE_WIRING = "replaced before this folder was wired"
_Lines = Iterator[tuple[str, Mention, bool]]
"""A file, what one of its lines holds, and whether that line is a comment."""


def copies_in(client: Client, top: str, staged: bool) -> list[JsonObject]:
    """The live ones first. They are judged for the seat that is named, or else wired there."""
    answers.ask_hub(client)
    seat = client.given_actor or folders.seat_at(client.replica, top) or answers.seat_of(client)

    def look(state: Index) -> list[JsonObject]:
        wired = [each for each in folders.of(client.replica, state, None, top) if each.holds(top)]
        folder = wired[0] if wired else Folder(top, 0)
        standing = folders.standing_of(client.replica, state, seat, [folder])
        with closing(Values.up_to(state, str(client.local))) as values:
            lines = _added(top, values) if staged else _present(folder, top, values, client.notice)
            judged = folder._replace(wired_at=0) if staged else folder
            return [_row(Found(p, m), comment, judged, top, standing) for p, m, comment in lines]

    return sorted(client.read(look), key=lambda row: (not row["live"], row["file"], row["line"]))


def _present(folder: Folder, top: str, values: Values, tell: copies.Tell) -> _Lines:
    searched = folder if folder.path == top else Folder(top, 0)
    if texts := values.replaced_after(0):
        for path in Search(searched, {}).suspects(texts):
            yield from ((path, *each) for each in copies.in_file(path, values, tell))


def _added(top: str, values: Values) -> _Lines:
    """Under a commit hook, git names the index that is being committed."""
    index = os.environ.get("GIT_INDEX_FILE")
    git = Git(Path(top), {"GIT_INDEX_FILE": os.path.abspath(index)} if index else {})
    diff = ("diff", "--cached", "--relative", "--no-color", "--no-ext-diff", "--no-textconv", "-M")
    if not git.text("rev-parse", "--show-toplevel"):
        raise BadInput(f"--staged needs a git repository, and {one_line(top)} is in none.")
    listed = git.run(*diff, "--name-status", "-z", "--diff-filter=AMR").split(b"\0")
    words = map(os.fsdecode, listed[:-1])
    for status in words:
        *old, name = [next(words) for _ in range(2 if status[0] == "R" else 1)]
        try:
            found = copies.in_text(name, git.run("cat-file", "blob", f":./{name}"), values)
        except GitFailed:  # A submodule.
            continue
        if found:
            patch = git.run("--literal-pathspecs", *diff, "-U0", "--", *old, name)
            hunks = re.findall(rb"(?m)^@@ \S+ \+(\d+)(?:,(\d+))?", patch)
            added = [range(int(start), int(start) + int(size or 1)) for start, size in hunks]
            new = (each for each in found if any(each[0].line in lines for lines in added))
            yield from ((os.path.join(top, name), *each) for each in new)


def _row(copy: Found, is_comment: bool, folder: Folder, top: str, seat: Standing) -> JsonObject:
    mention, value = copy.mention, copy.mention.value
    reasons = {
        "a mention": is_comment or not workspace.is_live(folder.short(copy.path)),
        "it names the new value too": mention.with_new,
        "allowed": ruling.is_allowed(copy, seat),
        "a minor change": value.is_minor,
        f"still the value of {mention.other_fact}": mention.other_fact,
        "another project's fact": not ruling.binds(mention, seat),
        BEFORE_WIRING: value.seq <= folder.wired_at,
    }
    reason = next((reason for reason, applies in reasons.items() if applies), None)
    file = copy.path.removeprefix(f"{top}/")
    row = {"file": file, "line": mention.line, "fact": value.fact, "live": reason is None}
    return row | {"reason": reason, "text": folders.in_words(f"{file}:{mention.line}", copy)}
