"""The reading subcommands of `ledger memory`."""

import click

from ledger.cli.app import App, Command, pass_app
from ledger.cli.options import F, at_option, fresh_option
from ledger.client import past
from ledger.core import names
from ledger.core.state import State
from ledger.core.values import JsonObject
from ledger.memory import budget, comparison, recall
from ledger.model import compaction, memory, note
from ledger.replica import clock
from ledger.views.markdown import item
from ledger.views.memory import with_pointer


def _seat_argument(function: F) -> F:
    """It may also be given as --seat, like other lists' seats."""

    def either(context: click.Context, _: click.Parameter, seat: str | None) -> str | None:
        flagged = context.meta.get("seat")
        if seat and flagged:
            context.fail("give either SEAT or --seat")
        return seat or flagged

    def keep(context: click.Context, _: click.Parameter, seat: str | None) -> None:
        context.meta["seat"] = seat

    flag = click.option(
        "--seat",
        "flagged",
        metavar="SEAT",
        expose_value=False,
        is_eager=True,
        callback=keep,
        help="The same as SEAT.",
    )
    return click.argument("seat", required=False, callback=either)(flag(function))


def _seat(app: App, given: str | None) -> str:
    if given is None:
        return app.client.actor
    seat = names.name(given, "seat")
    app.client.read(lambda state: comparison.require_known(state, seat))
    return seat


@click.command("list", cls=Command)
@_seat_argument
@click.option("--stale", is_flag=True, help="Only those whose cites have moved on.")
@click.option("--hidden", is_flag=True, help="Only those that MEMORY.md does not show.")
@at_option
@fresh_option
@pass_app
def list_(app: App, seat: str | None, stale: bool, hidden: bool, at: str | None) -> None:
    """List every memory that a seat keeps, and whether MEMORY.md shows it.

    \b
    ledger memory list --hidden
    """
    whose = _seat(app, seat)

    def listing(state: State) -> list[JsonObject]:
        return [
            {"subject": each.subject, "version": each.version, "text": with_pointer(each)}
            | {field: each.fields[field] for field in ("type", "seat", "at")}
            | {"pin": "pin" in each.fields, "status": place}
            | {"stale": recall.outdated(state, each.fields.get("cites"))}
            for each, place in budget.standing(state, whose)
            if (place == budget.STALE or not stale) and (place != budget.SHOWN or not hidden)
        ]

    rows = past.read(app.client, at, listing)
    app.answer(rows, lambda: recall.in_words(rows))


@click.command(cls=Command)
@_seat_argument
@click.option("--since", metavar="TIME", default="24h", help="Default: 24h.")
@fresh_option
@pass_app
def journal(app: App, seat: str | None, since: str) -> None:
    """List a seat's notes, oldest first.

    \b
    ledger memory journal --since 7d
    """
    from ledger.intake import times

    whose, start = _seat(app, seat), times.moment(since, "--since")
    notes = app.client.read(lambda state: list(note.since(state, whose, start)))[::-1]
    lines = (item(f"{clock.local(n.fields['at'])} {n.subject}: {n.fields['text']}") for n in notes)
    app.answer(
        [{"subject": n.subject, **n.fields} for n in notes],
        lambda: "".join(lines).rstrip() or "No such notes.",
    )


@click.command(cls=Command)
@_seat_argument
@fresh_option
@pass_app
def status(app: App, seat: str | None) -> None:
    """Say which seats' memories are over 80% (yellow) or 95% (red, and exit 1) of their budgets.

    \b
    ledger memory status amai
    """
    chosen = [_seat(app, seat)] if seat else None

    def survey(state: State) -> tuple[list[budget.Usage], list[str]]:
        waiting = state.tagged(compaction.WAITING)
        return (
            [budget.usage(state, each) for each in chosen or memory.seats(state)],
            [compaction.in_words(c) for c in waiting if not chosen or c.fields["seat"] in chosen],
        )

    usages, announced = app.client.read(survey)
    lines = [usage.in_words() for usage in usages if usage.level != budget.GREEN]
    lines += [budget.ADVICE] if lines else []
    app.exit_status = int(any(usage.level == budget.RED for usage in usages))
    app.answer([usage._asdict() for usage in usages], "\n".join([*lines, *announced]))


@click.command(cls=Command)
@click.argument("one", metavar="SEAT")
@click.argument("other", metavar="SEAT")
@at_option
@fresh_option
@pass_app
def audit(app: App, one: str, other: str, at: str | None) -> None:
    """Compare what two seats can see, where they disagree, and how they rate each other's.

    \b
    ledger memory audit amai bo
    """
    seats = names.name(one, "seat"), names.name(other, "seat")
    found = past.read(app.client, at, lambda state: comparison.audit(state, *seats))
    app.answer(found, lambda: comparison.in_words(found))


ALL = [list_, journal, status, audit]
