"""Wiring a folder for a host, and taking that out again. All is worked out before any is saved."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from ledger.frontends.hosts import checking
from ledger.frontends.hosts.host import NAMES, Host, Wiring, named
from ledger.frontends.hosts.settings import Text
from ledger.frontends.hosts.wiring import MARKDOWN_MARKS
from ledger.storage.git.program import Git
from ledger.storage.replica import hub_access, location

SECTION = """\
## The ledger
Facts, tasks, progress and memory live in a shared ledger, which outlasts your context.
Trust it over your memory. Never edit its files.

| When | Run |
|---|---|
| You start, or have lost your context | `ledger brief` |
| You are told of news | `ledger news`. Then check your plan. |
| An action is stopped | What the denial says: mend the file, use the new value, or `ledger task replan NAME --why "…"`. If the old value is meant: `ledger fact allow NAME --why "…"` |
| You need a fact, such as a host | `ledger show fact/NAME`, or `ledger recall WORDS`. In a script, never a copy: `$(ledger fact get NAME)` |
| You learn a fact that others need | `ledger fact set NAME VALUE --expect seen --why "how you know"` |
| You see that a fact is wrong | `ledger fact dispute NAME VALUE --why "what you saw"` |
| You need work | `ledger task next --claim` |
| You have shown something to be true | `ledger task prove NAME "what is proven" --next "next step" --cite fact/NAME@seen` |
| The task is finished | `ledger task done NAME --evidence FILE` |
| Before you answer, and after a correction | `ledger checkpoint "what you are doing" --next "next step"` |
| You learn a lesson that is no fact | `ledger remember "the lesson"` |

`seen` is the version that you were last shown, so a write that rests on an old one is refused.
The MCP server `ledger` has the same as tools, such as `task_next`. Use those if your shell may not write.
Exit 1 means no: the message says why, and what to do next. Exit 4 means not settled yet: repeat
the same command. What you write is kept for good, so never include a secret.
"""  # noqa: E501
_CODEX_READS_BYTES = 32 * 1024


def plan(host: Host, folder: Path, wiring: Wiring | None) -> list[Text]:
    """The files that change. Without `wiring`, what another host still needs is left."""
    wanted = host.wire(folder, wiring)
    if wiring or not _others(host, folder):
        file = Text.read(folder / "AGENTS.md")
        cut_off = len(file.stored) + 2 * len(SECTION) > _CODEX_READS_BYTES
        wanted.append(file.with_block(MARKDOWN_MARKS, SECTION if wiring else None, first=cut_off))
    return [file for file in wanted if file.is_changed]


def carry_out(host: Host, folder: Path, wiring: Wiring | None, changes: list[Text]) -> None:
    for file in changes:
        file.save()
        for emptied in takewhile(lambda each: folder in each.parents, file.path.parents):
            with suppress(OSError):
                emptied.rmdir()
    others = _others(host, folder)
    if wiring:
        location.remember(wiring.ledger, wiring.seat, folder)
        had = location.remembered_for(folder)
        location.amend(
            folder,
            wired_at=had.get("wired_at", wiring.seq),
            memories=sorted({*had.get("memories", ()), *host.memory_files(folder)}),
            hosts=others | {host.name: host.home},
        )
        _keep_out_of_git(folder, (name for name in host.wiring_files if ".local." in name))
        hub_access.note(wiring.local)
    elif others:
        location.amend(folder, hosts=others)
    elif changes or "hosts" in location.remembered_for(folder):
        location.remember(None, None, folder)


def hosts_of(folder: Path) -> Iterator[Host]:
    """Those that `setup` noted for the folder, and any other that has our parts there."""
    homes = location.remembered_for(folder).get("hosts", {})
    for host in map(named, NAMES):
        host.home = homes.get(host.name, host.home)
        if host.name in homes or checking.has_parts(host, folder):
            yield host


def _others(host: Host, folder: Path) -> dict[str, str]:
    return {each.name: each.home for each in hosts_of(folder) if each.name != host.name}


def _keep_out_of_git(folder: Path, names: Iterable[str]) -> None:
    """A host has git ignore its local settings only when it makes that file itself."""
    git = Git(folder)
    for name in names:
        exclude = git.text("rev-parse", "--git-path", "info/exclude")
        if exclude and not git.text("check-ignore", "--no-index", name):
            (folder / exclude).parent.mkdir(exist_ok=True)
            with open(folder / exclude, "a") as file:
                file.write(f"\n**/{name}\n")
