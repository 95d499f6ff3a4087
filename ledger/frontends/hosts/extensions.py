"""The check of this machine's wired folders, for `doctor`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ledger.service.client import Client
    from ledger.service.extension_types import Diagnosis


def doctor(client: "Client") -> "Iterator[Diagnosis]":
    import shlex

    from ledger.frontends.hosts import checking, setup
    from ledger.frontends.hosts.host import Wiring
    from ledger.gate import folders
    from ledger.kernel.model import machine
    from ledger.service.extension_types import Diagnosis

    wired, ledger = set(), f"ledger -C {shlex.quote(str(client.root))}"
    for path, use in folders.wired(client.replica).items():
        folder, seat = Path(path), use.get("actor", "")
        for host in setup.hosts_of(folder) if seat and folder.is_dir() else ():
            wired.add(seat)
            if problem := checking.problem(host, folder, wiring := Wiring(client.root, seat)):
                fix = f"{ledger} setup {host.name} {shlex.quote(path)} --as {seat}"
                yield Diagnosis("wiring", f"{host.title} in {path}: {problem}", fix)
            elif checking.is_skipped(host, folder, wiring):
                problem = f"{seat} uses the ledger, but {host.title} has never called its hook"
                fix = " ".join(host.steps_left(folder, wiring)) or f"restart {host.title} in {path}"
                yield Diagnosis("wiring", f"{problem}: nothing gates it", fix, advisory=True)
    here = machine.on_machine(client.machine)
    for seat in client.read(lambda state: list(state.tagged(here)), quietly=True):
        if seat.name not in wired and not seat.fields.get("retired"):
            problem = f"{seat.name} is placed here, but no folder is wired: nothing gates its agent"
            fix = f"{ledger} setup HOST DIR --as {seat.name}"
            yield Diagnosis("wiring", problem, fix, advisory=True)
