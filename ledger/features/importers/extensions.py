"""The copies that `import state --cutover` left in place of old files."""

import os
import shlex
from collections.abc import Iterator

from ledger.service.client import Client
from ledger.service.extension_types import Diagnosis


def after_change(client: Client) -> None:
    from ledger.features.importers.state import cutover

    cutover.refresh(client)


def doctor(client: Client) -> Iterator[Diagnosis]:
    from ledger.features.importers.state import cutover
    from ledger.storage.replica import cutover_list

    redo = "make the change with a ledger command"
    for path, copy in cutover_list.listed(client.replica).items():
        if not os.path.isfile(path):
            fix = (
                f"ledger repair, or end it: ledger import state {shlex.quote(path)} --undo-cutover"
            )
            yield Diagnosis("cutover", f"the copy {path} is missing", fix)
        elif cutover.is_edited(path, copy):
            problem = f"{path} was edited. It is a copy, so the edit changed no fact"
            yield Diagnosis("cutover", problem, f"{redo}; the next write sets the edit aside")
    for kept in cutover_list.edits(client.replica):
        problem = f"a copy was edited, which changed no fact. The edit is kept as {kept}"
        yield Diagnosis("cutover", problem, f"{redo}, then: rm {shlex.quote(str(kept))}")
