"""`setup`: placing a seat on this machine, and wiring the folder that its agent works in."""

import shlex
import shutil
from importlib.util import find_spec
from pathlib import Path

from ledger.frontends.hosts import checking
from ledger.frontends.hosts import host as hosts
from ledger.frontends.hosts import setup as planning
from ledger.frontends.hosts.host import Wiring
from ledger.kernel import names
from ledger.kernel.errors import BadInput, LedgerError
from ledger.kernel.model import project
from ledger.kernel.state import State
from ledger.kernel.text import one_line
from ledger.service import table
from ledger.service.answers import Answer
from ledger.service.client import Client
from ledger.service.parameters import PATH, argument, choice, option
from ledger.storage.git import files
from ledger.storage.replica import location

_HUB_SECONDS = 5
_GATE_REVISION = 3


@table.operation(
    argument("HOST", choice(hosts.NAMES)),
    argument("[DIR]", PATH, dest="directory", default="."),
    option("--project NAME...", "A project of the seat, if it is placed now.", dest="projects"),
    option("--remove", "Take out what setup put in."),
    option("--dry-run", "Say which files would change, and change none."),
    local=True,
)
def setup(
    client: Client, host: str, directory: str, projects: list[str], remove: bool, dry_run: bool
) -> Answer:
    """Place a seat here, wire its agent's folder, check the hook, and say what is left to do.

    $ ledger setup claude ~/code/app --as amai --project shop
    """
    folder, chosen = Path(directory).expanduser().resolve(), hosts.named(host)
    if not folder.is_dir():
        raise BadInput(f"{one_line(directory)} is not a folder. Name the one the agent works in.")
    projects = [names.name(each, "project") for each in projects]
    wiring = None if remove else _wiring(client, folder)
    changes = planning.plan(chosen, folder, wiring)
    if not dry_run:
        planning.carry_out(chosen, folder, wiring, changes)
    changed = [str(file.path).removeprefix(f"{folder}/") for file in changes]
    lines = [f"{'Would change' if dry_run else 'Changed'}: {', '.join(changed) or 'no file'}."]
    answer = {"status": "ok", "path": str(folder), "changed": changed, "dry_run": dry_run}
    if not wiring:
        return Answer(answer, lines[0])
    works = "would work" if dry_run else "works"
    lines.append(f"In {folder}, {host} {works} as {wiring.seat}, with {wiring.ledger}.")
    left: list[str] = []
    if not dry_run:
        client = client.using(wiring.ledger, wiring.seat)
        client.join()
        placed, left = _place(client, projects)
        if problem := checking.problem(chosen, folder, wiring):
            raise LedgerError(f"{folder} is wired, but {problem}", code="not-wired")
        left += _old_copies(client, folder)
        lines += [*placed, "Checked: its hook answers a call."]
    left += _lacking() + chosen.steps_left(folder, wiring)
    for step in left:
        client.notice(f"left to do: {step}")
    answer |= {"ledger": str(wiring.ledger), "actor": wiring.seat, "left_to_do": left}
    return Answer(answer, "\n".join(lines + ["Nothing is left to do."] * (not left)))


def _wiring(client: Client, folder: Path) -> Wiring:
    """What the folder has already comes before the operator's own seat and ledger."""
    had = location.remembered_for(folder)
    client = client.using(
        client.folder or had.get("ledger"), client.given_actor or had.get("actor")
    )
    if not client.given_actor:
        raise BadInput(f"which seat works in {one_line(str(folder))}? Add --as SEAT.")
    seat = client.given_actor
    own = files.read_json(location.uses_file()).get("", {}).get("actor")
    if seat == own != had.get("actor") and not client.read(lambda s: s.get(f"seat/{seat}")):
        raise BadInput(
            f"{seat} is your own name. As a seat it would no longer be the operator, and could "
            "write from one machine only. Give the agent a name of its own: --as SEAT. If it is "
            f"the agent's, first run: ledger seat place {seat} {client.machine}"
        )

    def gated_since(state: State) -> int:
        """A seat that moves, or whose machine is replaced, is not excused its old copies."""
        placed, identity = state.get(f"seat/{seat}"), state.get(names.IDENTITY)
        if had or not (placed and identity) or state.head.v < _GATE_REVISION:
            return state.head.seq
        return max(placed.created_seq, identity.seq)

    return Wiring(client.root, seat, client.read(gated_since))


def _old_copies(client: Client, folder: Path) -> list[str]:
    """The copies in files that steer something, whether or not they stop a command."""
    from ledger.gate import listing

    rows = listing.copies_in(client, str(folder), staged=False)
    found = [row["text"] for row in rows if row["reason"] in (None, listing.BEFORE_WIRING)]
    where = f"ledger guard copies {shlex.quote(str(folder))}"
    return [f"{found[0]}. Mend that, and any other that this lists: {where}"] if found else []


def _place(client: Client, projects: list[str]) -> tuple[list[str], list[str]]:
    """What was done, and what is left. A seat that exists is never changed."""
    seat, here = client.actor, client.machine
    found, has = client.read(lambda s: (s.get(f"seat/{seat}"), project.of_seat(s, seat)))
    command = " ".join(["ledger seat place", seat, here, *(f"--project {p}" for p in projects)])
    if found is None:
        asked = {"name": seat, "machine": here, "project": projects, "wait": _HUB_SECONDS}
        try:
            said = table.call(client, "seat_place", asked)
        except LedgerError as error:
            said = {"message": error.message}
        if said.get("status") == "accepted":
            return [f"Placed {seat} on {here}."], []
        why = one_line(str(said.get("message") or said.get("status")), 300)
        return [], [f"{seat} is not placed yet ({why}). As the operator: {command}"]
    if found.fields.get("retired"):
        state = "is retired, so its actions are denied"
    elif found.fields.get("machine") != here:
        state = f"is placed on {found.fields.get('machine')}, not here"
    elif projects and set(projects) != set(has):
        state = f"has the projects {', '.join(has)}" if has else "has no project"
    else:
        return [], []
    return [], [f'{seat} {state}. To change that: {command} --expect {found.version} --why "…"']


def _lacking() -> list[str]:
    found = {
        "Install the mcp extra, for the MCP server: pip install 'PATH[mcp]'.": not find_spec("mcp"),
        "Put `ledger` on the PATH. The agent's shell needs it.": not shutil.which("ledger"),
    }
    return [step for step, applies in found.items() if applies]
