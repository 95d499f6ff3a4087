"""Effects and wakes in `status`, the brief, `revert`, the scheduled jobs and the console."""

from collections.abc import Iterator
from contextlib import closing

from ledger.features.effects import model, runners
from ledger.features.effects.model import Effect, overruled_run, overruled_start, without_outcome
from ledger.kernel import names
from ledger.kernel.state import Subject
from ledger.kernel.text import Words, command_line, term
from ledger.service import panels
from ledger.service.client import Client
from ledger.service.delivery import Delivery
from ledger.service.extension_types import (
    Changed,
    Diagnosis,
    Inverse,
    Part,
    Reading,
    Section,
    titled,
    undo,
)
from ledger.service.needs import Need
from ledger.service.panels import NEEDED_REASON, Card, Cell, Form, Page, Panel, Tone, cells
from ledger.storage.index.index import Index
from ledger.storage.index.reader import Reader
from ledger.storage.replica import clock
from ledger.storage.replica.replica import Replica
from ledger.sync import overruled

_WAKE_WAIT_SECONDS = 3
_ELSEWHERE_SECONDS = 3600
"""Only its own clone knows whether it still runs. The others ask after this long."""


def status(client: Client, state: Index) -> list[Section]:
    return [Section("ran_twice", list(ran_twice(state)), []), _effects(client, state)]


def _effects(client: Client, state: Index) -> Section:

    words = {
        runners.IN_DOUBT: Words("in doubt"),
        runners.RUNNING: Words("running"),
        runners.REPORTED: Words("ended, with its outcome in the outbox"),
        runners.NOT_BEGUN: Words("not begun, until its command is repeated"),
    }
    rows, lines = [], []
    for each in without_outcome(state):
        standing = runners.standing(client.replica, each)
        origin = {"actor": each.actor, "machine": each.machine, "started_at": each.started_at}
        rows.append({"name": each.name, "standing": standing, **origin})
        said = words[standing]
        if not runners.is_ours(client.replica, each.token):
            said = Words("{said}, or still running there", said=said)
        when = clock.relative(each.started_at)
        lines.append(
            Words(
                "{name} ({actor} on {machine}, {when}): {said}",
                name=each.name,
                actor=each.actor,
                machine=each.machine,
                when=when,
                said=said,
            )
        )
    return Section("effects", rows, titled(Words("Effects without an outcome"), lines))


def warnings(_client: Client, state: Index) -> list[Section]:
    due = [each for each in model.waiting_wakes(state) if each.is_due(state, clock.now())]
    seats, n = ", ".join(sorted({each.seat for each in due})), len(due)
    wakes = Words("1 wake") if n == 1 else Words("{n:,} wakes", n=n)
    line = Words(
        "{wakes} due and not fired, for {seats} (ledger wake list)", wakes=wakes, seats=seats
    )
    return [Section("wakes", [each.name for each in due], [line] if due else [], 53)]


def brief(reading: Reading) -> list[Part]:
    """List the seat's effects with no outcome.

    After losing its context it would not know of them.
    """
    items = []
    for each in model.without_outcome(reading.state, reading.seat):
        advice = {
            runners.RUNNING: "It is still running here",
            runners.REPORTED: "It has ended, and its outcome is in the outbox",
            runners.NOT_BEGUN: "It has not run, and repeating its command runs it",
        }.get(
            runners.standing(reading.client.replica, each),
            f"Find out whether it happened before you repeat it: ledger effect resolve {each.name}",
        )
        command = command_line(each.command)
        items.append(f"{each.name}, started on {each.machine}: {command}. {advice}")
    return [Part.of(5, "Effects in doubt", items, "ledger effect list")]


def revert(change: Changed) -> Inverse:
    if change.type == "effect":
        return "What was done to the world takes another side effect to undo."
    return undo("wake.cancel") if change.type == "wake" and not change.was else None


def often(client: Client) -> None:
    if client.read(lambda state: state.count("wake:open"), quietly=True):
        from ledger.features.effects.wakes import fire_due

        for each in fire_due(client, Delivery(wait=_WAKE_WAIT_SECONDS), scheduled=True):
            if each.status == "failed":
                client.notice_once(f"could not wake {each.seat}: {each.message}")


def doctor(client: Client) -> Iterator[Diagnosis]:
    for problem, fix in client.read(ran_twice, quietly=True).values():
        yield Diagnosis("ran-twice", problem, fix)


hourly = often


def needs(client: Client, state: Index, _person: str) -> Iterator[Need]:
    for name, (headline, answer) in ran_twice(state).items():
        yield Need("ran-twice", f"effect/{name}", headline, answer, f"twice:{name}")
    for each in runners.in_doubt(client.replica, state):
        answer = f'ledger effect resolve {each.name} succeeded|failed|not_run --why "…"'
        key = f"{each.subject}@{each.attempt}"
        if runners.is_ours(client.replica, each.token):
            if _has_just_ended(client, each):
                continue
            headline = Words(
                "{subject} is in doubt. Its process, by {actor} on {machine}, "
                "died without an outcome",
                subject=each.subject,
                actor=each.actor,
                machine=each.machine,
            )
        elif clock.age(each.started_at) > _ELSEWHERE_SECONDS:
            headline = Words(
                "{subject} has had no outcome for an hour, unless {actor} on {machine} "
                "still runs it",
                subject=each.subject,
                actor=each.actor,
                machine=each.machine,
            )
        else:
            continue
        yield Need("doubt", each.subject, headline, answer, key, command_line(each.command))


def _has_just_ended(client: Client, effect: Effect) -> bool:
    """It may have ended well between our look at the log and our look at its process."""
    with closing(Replica(client.root)) as anew:
        return anew.read(lambda state: Effect.find(state, effect.name), quietly=True) != effect


def ran_twice(state: Reader) -> dict[str, tuple[Words, str]]:
    """By each one's name: what to say of it, and the command that resolves it."""
    starts = (e.intent for e in overruled.every(state) if e.intent.kind == "effect.start")
    found = {}
    for name in dict.fromkeys(names.name_of(start.subject) for start in starts):
        lost, kept = overruled_run(state, f"effect/{name}"), Effect.find(state, name)
        unsure = None if lost else overruled_start(state, f"effect/{name}")
        if (run := lost or unsure) and kept:
            one = _run_by(kept.actor, kept.machine, term(kept.status))
            outcome = Words("no outcome")
            if not unsure:
                outcome = Words("exit {status}", status=run.intent.data["exit"])
            other = _run_by(run.intent.actor, run.intent.machine, outcome)
            ran = Words("may have run") if unsure else Words("ran")
            said = Words(
                "effect/{name} {ran} twice: by {one}, and by {other}. Put that right first",
                name=name,
                ran=ran,
                one=one,
                other=other,
            )
            found[name] = said, f'ledger effect resolve {name} succeeded|failed --why "…"'
    return found


def _run_by(actor: str, machine: str, outcome: str) -> Words:
    return Words("{actor} on {machine} ({outcome})", actor=actor, machine=machine, outcome=outcome)


OPERATIONS = ("effect_resolve",)
_STANDINGS: dict[str, tuple[Words, Tone]] = {
    runners.IN_DOUBT: (Words("in doubt"), "bad"),
    runners.RUNNING: (Words("running"), "active"),
    runners.REPORTED: (Words("ended"), "plain"),
    runners.NOT_BEGUN: (Words("not begun"), "plain"),
    model.SUCCEEDED: (Words("succeeded"), "good"),
    model.FAILED: (Words("failed"), "bad"),
    model.NOT_RUN: (Words("did not run"), "plain"),
}
_RESOLUTIONS = {
    model.SUCCEEDED: Words("It succeeded"),
    model.FAILED: Words("It failed"),
    model.NOT_RUN: Words("It did not run"),
}


def card(page: Page, subject: Subject) -> Card | None:
    if not subject.subject.startswith("effect/"):
        return None
    effect = Effect.of(subject)
    standing = runners.standing(page.client.replica, effect)
    words, tone = _STANDINGS[standing]
    details = [
        (Words("Command"), panels.command(effect.command)),
        (Words("Run by"), cells(f"{effect.actor} · {effect.machine}")),
        (Words("Started"), cells(effect.started_at)),
        (Words("Exit status"), cells(subject.fields.get("exit"))),
    ]
    outcomes = [model.SUCCEEDED, model.FAILED]
    if standing == runners.IN_DOUBT:
        outcomes.append(model.NOT_RUN)
    elif effect.name not in ran_twice(page.state):
        outcomes.clear()
    shown = {"name": effect.name, "expect": subject.version}
    forms = [
        Form(_RESOLUTIONS[each], "effect_resolve", shown | {"outcome": each}, [NEEDED_REASON])
        for each in outcomes
    ]
    return Card(panels.link(subject.subject), [Cell(words, tone=tone)], details, forms)


def _open(page: Page) -> Iterator[Panel]:
    title = Words("Effects without an outcome")
    yield page.cards(title, page.state.tagged("effect:open"), page.card)


PAGES = {"fleet": _open}
