"""Checking facts against the world. A probe is this machine's own setting, never the log's."""

import os
import signal
import subprocess
from contextlib import suppress
from tempfile import TemporaryFile

from ledger.alerts import alerts
from ledger.features.facts import doubts, model
from ledger.inputs.validate_intent import check_ahead
from ledger.kernel.errors import BadInput, LedgerError, NotFound
from ledger.kernel.names import bare_name, subject_of
from ledger.kernel.rules.signatures import OWN_ACTOR
from ledger.kernel.secrets import hidden
from ledger.kernel.state import State, Subject
from ledger.kernel.text import Words, one_line
from ledger.kernel.values import Json, JsonObject
from ledger.service import listing, queries
from ledger.service.answers import Answer
from ledger.service.client import Client
from ledger.service.parameters import SECONDS, argument, option
from ledger.service.table import operation
from ledger.storage.git import files
from ledger.storage.replica import clock

TIME_LIMIT_SECONDS = 20
_LONGEST_BYTES = 8000
AGREES, DISAGREES, FAILING = "agrees", "disagrees", "failing"


class _Failing(Exception):
    """A probe gave no value."""


def configured(client: Client) -> JsonObject:
    """Each fact's `command`, the `folder` that it runs in, and why it is `failing`, if it is."""
    return files.read_json(client.local / model.PROBES)


def _configure(client: Client, name: str, probe: JsonObject | None) -> None:
    client.replica.change_setting(model.PROBES, name, probe)


@operation(
    argument("[NAME]"),
    option("--command SHELL", "It prints the value that the world has.", dest="shell"),
    option("--off", "Remove the probe."),
    local=True,
)
def fact_probe(client: Client, name: str | None, shell: str | None, off: bool) -> Answer:
    """Set how this machine checks a fact, or list the probes. This stays out of the repository.

    The command prints the real value, within 20 seconds, and runs in the folder where it was set.
    It is failing if it exits with an error, or prints nothing, a secret or over 8,000 bytes.

    $ ledger fact probe db.host --command 'echo db-2.internal'
    """
    is_change = shell is not None or off
    if is_change and (not name or (shell is not None and (off or not shell.strip()))):
        raise BadInput("give a fact's name, and either --command SHELL or --off")
    if name and shell:
        client.read(lambda state: queries.existing(state, subject_of("fact", name)))
    if name and is_change:
        probe = {"command": shell, "folder": os.getcwd()} if shell else None
        _configure(client, bare_name("fact", name), probe)
    rows = [{"name": fact, **probe} for fact, probe in configured(client).items()]
    columns: listing.Columns = {
        "FACT": lambda row: row["name"],
        "COMMAND": lambda row: one_line(hidden(row["command"]), 70),
    }
    return listing.answer(rows, columns, "This machine has no probes.")


@operation(
    argument("[NAME]"),
    option(
        "--timeout SECONDS", "For each probe. Default: 20.", SECONDS, default=TIME_LIMIT_SECONDS
    ),
    writes=True,
    local=True,
)
def fact_check(client: Client, name: str | None, timeout: float) -> Answer:
    """Run this machine's probes. Exits 1 if one disagrees, or else 4 if one gives no value.

    One that disagrees opens a dispute, once, and never changes the fact. The hourly job runs this.

    $ ledger fact check
    """
    chosen = [bare_name("fact", name)] if name else list(configured(client))
    if name and chosen[0] not in configured(client):
        way = f"ledger fact probe {chosen[0]} --command SHELL"
        raise NotFound(f"this machine has no probe for {chosen[0]}. Set one: {way}")
    rows = [check(client, each, timeout) for each in chosen]
    outcomes = {row["outcome"] for row in rows}
    words = "\n".join(f"{row['name']}: {row['text']}" for row in rows)
    status = 1 if DISAGREES in outcomes else 4 if FAILING in outcomes else 0
    return Answer(rows, words or "This machine has no probes.", status)


def check_all(client: Client) -> None:
    """For the hourly job. A dispute alerts by itself, and a failure once for each cause."""
    for row in (check(client, name, TIME_LIMIT_SECONDS) for name in configured(client)):
        if row["outcome"] == FAILING:
            text = Words("the probe of {name} is {text}", name=row["name"], text=row["text"])
            alerts.once(client.replica, f"probe/{row['name']}@{row['since']}", text)
    client.synced()


def check(client: Client, name: str, timeout: float) -> JsonObject:
    probe = configured(client)[name]
    fact = client.read(lambda state: state.get(f"fact/{name}"))
    if fact is None or "value" not in fact.fields:
        return {"name": name, "outcome": "retired", "text": "it is retired, so it was not probed"}
    working = {key: probe[key] for key in ("command", "folder")}
    try:
        seen = model.as_typed(_output(probe, timeout), fact.fields["value"])
        _refuse_secrets(client, fact, seen)
        row = _judged(client.using(actor=client.named_actor or OWN_ACTOR), fact, seen)
    except _Failing as failure:
        since = probe.get("since", clock.now())
        _configure(client, name, working | {"failing": str(failure), "since": since})
        return {"name": name, "outcome": FAILING, "text": f"failing: {failure}", "since": since}
    if probe != working:
        _configure(client, name, working)
    return {"name": name} | row


def _output(probe: JsonObject, timeout: float) -> str:
    """Its streams go to files, since it may leave something running behind it."""
    with TemporaryFile() as out, TemporaryFile() as err:
        try:
            child = subprocess.Popen(
                ["/bin/sh", "-c", probe["command"]],
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                cwd=probe["folder"],
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            raise _Failing(f"it cannot be started ({error})") from None
        try:
            status = child.wait(timeout)
        except subprocess.TimeoutExpired:
            raise _Failing(f"it gave no answer within {timeout:g} s") from None
        finally:
            if child.poll() is None:
                with suppress(OSError):
                    os.killpg(child.pid, signal.SIGKILL)
                child.wait()
        printed, said = (os.pread(each.fileno(), _LONGEST_BYTES + 1, 0) for each in (out, err))
    if status:
        cause = one_line(hidden(said.decode(errors="replace").strip()), 200)
        raise _Failing(f"it exited {status}" + f": {cause}" * bool(cause))
    if not printed.strip() or len(printed) > _LONGEST_BYTES:
        raise _Failing(f"it printed {'over 8,000 bytes' if printed.strip() else 'nothing'}")
    try:
        return printed.decode().strip()
    except UnicodeDecodeError:
        raise _Failing("it printed something that is not UTF-8") from None


def _refuse_secrets(client: Client, fact: Subject, seen: Json) -> None:
    request = {"kind": "fact.set", "subject": fact.subject, "data": {"value": seen}}
    try:
        check_ahead(request, client.allowed_secrets)
    except BadInput:
        raise _Failing("what it printed looks like a secret, and is not kept") from None


def _judged(client: Client, fact: Subject, seen: Json) -> JsonObject:
    """Write what there is to write of it, on the version that was probed."""
    who, value = model.probe_on(client.machine), doubts.value_in_words(fact, seen)
    agrees = model.agree(seen, fact.fields["value"])

    def is_news(state: State) -> bool:
        if not agrees:
            return not _was_disputed(state, fact, seen)
        is_due = doubts.RECHECK in (each.reason for each in doubts.of(state, fact, clock.now()))
        return is_due or who in model.check(state, fact.name).get("disputes", ())

    stands = doubts.value_in_words(fact, fact.fields["value"])
    text = f"agrees: {value}" if agrees else f"DISAGREES: the probe saw {value}, not {stands}"
    if client.read(is_news, quietly=True):
        asked = {"kind": model.CONFIRM, "data": {"probe": True}}
        if not agrees:
            asked = {"kind": model.DISPUTE, "data": {"value": seen, "probe": True}}
        why = f"a probe on {client.machine} saw {'it' if agrees else 'this'}"
        try:
            result = client.submit(
                asked | {"subject": fact.subject, "why": why, "expect": fact.version}
            )
        except LedgerError as error:
            raise _Failing(f"it {text}, but that cannot be written: {error.message}") from None
        if result.code not in (None, "stale-version"):
            raise _Failing(
                f"it {text}, but that was refused: {one_line(result.message or '', 200)}"
            )
    return {"outcome": AGREES if agrees else DISAGREES, "text": text}


def _was_disputed(state: State, fact: Subject, seen: Json) -> bool:
    """Whether a probe has already said so of this value, even if the operator then kept it."""
    for entry in reversed(list(state.history(fact.subject))):
        intent, changes = entry.intent, entry.receipt.changes
        if any(each.subject == fact.subject and not each.minor for each in changes):
            break
        if intent.data.get("probe") and entry.receipt.accepted and changes:
            if intent.kind == model.DISPUTE and model.agree(intent.data["value"], seen):
                return True
            if intent.kind == model.CONFIRM:  # It has agreed since, so this is a new change.
                break
    return False
