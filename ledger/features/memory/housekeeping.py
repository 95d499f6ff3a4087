"""The `memory` commands, which keep memories useful: listing, rating, compacting and exporting."""

from pathlib import Path

from ledger.features.memory import (
    budget,
    comparison,
    host_files,
    model,
    operations,
    recall,
)
from ledger.features.memory.views import with_pointer
from ledger.kernel import names
from ledger.kernel.names import subject_of
from ledger.kernel.result import Result
from ledger.kernel.state import State
from ledger.kernel.text import indented
from ledger.kernel.values import JsonObject, present
from ledger.kernel.views import item
from ledger.service import past
from ledger.service.answers import Answer, Shown
from ledger.service.client import Client
from ledger.service.parameters import (
    AT,
    FRESH,
    LONG_TEXT,
    NAME,
    PATH,
    argument,
    choice,
    integer,
    option,
    usage,
)
from ledger.service.table import operation
from ledger.service.writing import Write, write_operation
from ledger.storage.replica import clock

_SEAT = argument("[SEAT]", flags=("--seat",), help="The same as SEAT.")


def _seat(client: Client, given: str | None) -> str:
    if given is None:
        return client.actor
    seat = names.name(given, "seat")
    client.read(lambda state: comparison.require_known(state, seat))
    return seat


@operation(
    _SEAT,
    option("--stale", "Only those whose cites have moved on."),
    option("--hidden", "Only those that MEMORY.md does not show."),
    AT,
    FRESH,
)
def memory_list(
    client: Client, seat: str | None, stale: bool, hidden: bool, at: str | None
) -> Answer:
    """List every memory that a seat keeps, and whether MEMORY.md shows it.

    $ ledger memory list --hidden
    """
    whose = _seat(client, seat)

    def listing(state: State) -> list[JsonObject]:
        return [
            {"subject": each.subject, "version": each.version, "text": with_pointer(each)}
            | {field: each.fields[field] for field in ("type", "seat", "at")}
            | {"pin": "pin" in each.fields, "status": place}
            | {"stale": recall.outdated(state, each.fields.get("cites"))}
            for each, place in budget.visibility(state, whose)
            if (place == budget.STALE or not stale) and (place != budget.SHOWN or not hidden)
        ]

    rows = past.read(client, at, listing)
    return Answer(rows, lambda: recall.in_words(rows), shown=Shown.rows(*rows))


@operation(_SEAT, option("--since TIME", "Default: 24h.", default="24h"), FRESH)
def memory_journal(client: Client, seat: str | None, since: str) -> Answer:
    """List a seat's notes, oldest first.

    $ ledger memory journal --since 7d
    """
    from ledger.inputs import times

    whose, start = _seat(client, seat), times.moment(since, "--since")
    notes = client.read(lambda state: list(model.notes_since(state, whose, start)))[::-1]
    lines = (item(f"{clock.local(n.fields['at'])} {n.subject}: {n.fields['text']}") for n in notes)
    return Answer(
        [{"subject": n.subject, **n.fields} for n in notes],
        lambda: "".join(lines).rstrip() or "No such notes.",
    )


@operation(_SEAT, FRESH)
def memory_status(client: Client, seat: str | None) -> Answer:
    """Say which seats' memories are over 80% (yellow) or 95% (red, and exit 1) of their budgets.

    $ ledger memory status amai
    """
    chosen = [_seat(client, seat)] if seat else None

    def survey(state: State) -> tuple[list[budget.Usage], list[str]]:
        waiting = state.tagged(model.WAITING_COMPACTIONS)
        return (
            [budget.usage(state, each) for each in chosen or model.seats(state)],
            [
                model.compaction_in_words(c)
                for c in waiting
                if not chosen or c.fields["seat"] in chosen
            ],
        )

    usages, announced = client.read(survey)
    lines = [usage.in_words() for usage in usages if usage.level != budget.GREEN]
    lines += [budget.ADVICE] if lines else []
    is_full = any(usage.level == budget.RED for usage in usages)
    return Answer(
        [usage._asdict() for usage in usages], "\n".join([*lines, *announced]), int(is_full)
    )


@operation(argument("SEAT"), argument("OTHER"), AT, FRESH)
def memory_audit(client: Client, seat: str, other: str, at: str | None) -> Answer:
    """Compare what two seats can see, where they disagree, and how they rate each other's.

    $ ledger memory audit amai bo
    """
    seats = names.name(seat, "seat"), names.name(other, "seat")
    found = past.read(client, at, lambda state: comparison.audit(state, *seats))
    return Answer(found, lambda: comparison.in_words(found))


@write_operation(argument("SUBJECT"), argument("SCORE", integer(0, 5)))
def memory_rate(write: Write, subject: str, score: int) -> Result:
    """Rate another seat's memory, from 0 (wrong or useless) to 5.

    $ ledger memory rate memory/bo.slow-db 4
    """
    return write.submit("memory.rate", subject_of("memory", subject), {"score": score})


@write_operation(
    NAME,
    argument("[TEXT]", LONG_TEXT),
    option("--replace MEMORY...", "One that TEXT sums up."),
    option(
        "--type TYPE",
        "Default: that of the first one replaced.",
        choice(model.TYPES),
        dest="type_",
    ),
    option("--shared", "Of the shared memory."),
    option("--apply", "Carry out what was announced."),
    option("--undo", "Bring the replaced memories back, or call it off."),
)
def memory_compact(
    write: Write,
    name: str,
    text: str | None,
    replace: list[str],
    type_: str | None,
    shared: bool,
    apply: bool,
    undo: bool,
) -> Result:
    """Announce that one summary will replace several memories, and then apply it.

    $ ledger memory compact dbs "both databases are slow at night" --replace db1 --replace db2
    ledger memory compact dbs --apply
    """
    announces = bool(text and replace)
    if announces + apply + undo != 1 or (not announces and (text or replace or type_)):
        raise usage("give TEXT with --replace, or --apply, or --undo: one at a time")
    client = write.client
    scope = model.SHARED if shared else client.actor
    subject = "compaction/" + names.name_of(operations.subject_for(scope, name.rpartition("/")[2]))
    if name.startswith("compaction/"):
        subject = name
    if not announces:
        return write.submit("compaction.apply" if apply else "compaction.undo", subject)
    replaces = client.read(lambda state: [operations.find(state, scope, each) for each in replace])
    data = present(text=text, replaces=replaces, type=type_)
    result = write.submit("compaction.announce", subject, data)
    if result.accepted and not result.dry_run:
        client.notice(f"nothing is replaced until: ledger memory compact {subject} --apply")
    return result


@operation(
    argument("DIR", PATH, dest="directory"),
    option(
        "--format HOST",
        "Whose files to write.",
        choice(host_files.FORMATS),
        dest="format_",
        required=True,
    ),
    option("--budget CHARS", "For MEMORY.md, if the host's own limit was changed.", integer(200)),
    option("--force", "Set an edited file aside, and write over it."),
    option("--dry-run", "Say what would happen, and write nothing."),
    FRESH,
    local=True,
)
def memory_export(
    client: Client, directory: str, format_: str, budget: int | None, force: bool, dry_run: bool
) -> Answer:
    """Write your memory as Hermes or OpenClaw reads it, within its limits.

    It writes whole entries that are not stale, pins first. Hermes takes 2,200 characters in
    MEMORY.md and 1,375 in USER.md. OpenClaw takes 12,000, and 1,200 for each of the journal's
    latest two days. A file that the ledger did not write is copied to .git/ledger/set-aside/ before
    it is replaced.

    $ ledger memory export ~/.hermes/memories --format hermes
    """
    from ledger.features.memory import exporting

    rows = exporting.export(
        client, Path(directory), format_, budget=budget, force=force, dry_run=dry_run
    )
    return Answer(rows, "\n".join(map(_exported, rows)) or "There is nothing to export.")


def _exported(row: JsonObject) -> str:
    line = f"{row['path']}: {row['shown']} shown, {row['left_out']} left out"
    aside = indented(f"what it held is in {row['set_aside']}")
    return f"{line}, {row['characters']:,} characters" + (f"\n{aside}" if row["set_aside"] else "")
