"""One actor at one clone. Every operation reads and writes through it, on writer or follower.

The write path is imported on demand, so that reads stay fast.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from ledger.kernel import features, limits, names
from ledger.kernel.errors import BadInput, LedgerError
from ledger.kernel.model import machine
from ledger.kernel.result import Result
from ledger.kernel.values import JsonObject
from ledger.service import extension_points
from ledger.service.delivery import PLAINLY, Delivery
from ledger.storage.index.index import Index
from ledger.storage.replica import agent, location
from ledger.storage.replica.paths import launcher
from ledger.storage.replica.replica import Replica
from ledger.storage.replica.reporter import Reporter
from ledger.sync import mode, presence, remote_state

if TYPE_CHECKING:
    from ledger.inputs.upload import Upload
    from ledger.kernel.intent import Intent
    from ledger.service.answers import Answer
    from ledger.service.sending import Sending
    from ledger.service.signer import Signer
    from ledger.service.spooling import Item
    from ledger.sync.rounds import Round

T = TypeVar("T")


class Call:
    """One call from the command line or MCP, which an agent's hook may have announced."""

    def __init__(self, word: str | None = None) -> None:
        self.word = word
        """The command's first word, or the tool's name, until the gate has looked it up."""
        self.session: str | None = None
        self.is_announced = False


class Client:
    """The clone is found when it is first needed, so that `init` can run without one."""

    def __init__(
        self,
        folder: str | os.PathLike[str] | None = None,
        actor: str | None = None,
        reporter: Reporter | None = None,
    ) -> None:
        self.folder = None if folder is None else os.fspath(folder)
        self.given_actor = None if actor is None else names.name(actor, "actor")
        self.agent = agent.current()
        """The wired agent whose session this is. Its seat and ledger go wherever it goes."""
        self.reporter = reporter or Reporter()
        self.emit: Callable[[Answer], None] = lambda _: None
        """Takes an answer that comes ahead of the operation's last."""
        self.is_fresh = False
        self.call = Call()
        self.given_key: str | os.PathLike[str] | None = None
        """A key file to sign with, ahead of LEDGER_SIGNING_KEY and `ledger use`."""
        self.caveats: set[str] = set()
        """What the present read has said about the age of its copy."""
        self._may_fetch = True
        self._replicas: dict[str | None, Replica] = {}

    def using(
        self, folder: str | os.PathLike[str] | None = None, actor: str | None = None
    ) -> "Client":
        """A client for another clone or actor, or just a copy. Closing either closes both."""
        other = Client(folder or self.folder, actor or self.given_actor, self.reporter)
        other.emit, other.is_fresh, other._replicas = self.emit, self.is_fresh, self._replicas
        other._may_fetch, other.given_key = self._may_fetch, self.given_key
        other.call, other.agent = self.call, self.agent
        other.caveats = self.caveats
        return other

    def _offline(self) -> "Client":
        """For what follows a write or a sync. Its reads must not start another fetch."""
        other = self.using()
        other._may_fetch = False
        return other

    def refreshed(self) -> "Client":
        """This client, once its clone has synced with the hub, if it has one."""
        fresh = self.using()
        if fresh.has_hub:
            fresh.sync()
            fresh.is_fresh = True
        return fresh

    def close(self) -> None:
        for replica in self._replicas.values():
            replica.close()

    @property
    def replica(self) -> Replica:
        """For git, the lock and the hub. What a feature usually needs has a method here."""
        if self.folder not in self._replicas:
            replica = self.unopened()
            self._replicas[self.folder] = replica
            if not launcher(replica.git_dir).exists() and replica.is_writable():
                extension_points.perform("first_use", self, ["maintenance"])
        return self._replicas[self.folder]

    def unopened(self) -> Replica:
        """The clone as it is: a fresh one gets no hooks and no index by this."""
        root = location.find(self.folder, self.agent.ledger if self.agent else None)
        return Replica(root, self.reporter)

    @property
    def is_open(self) -> bool:
        return self.folder in self._replicas

    @property
    def root(self) -> Path:
        return self.replica.root

    @property
    def local(self) -> Path:
        """The folder for what belongs to this clone alone, and is never pushed."""
        return self.replica.local

    @property
    def machine(self) -> str:
        return self.replica.identity.machine

    @property
    def has_newest_log(self) -> bool:
        """Whether what this clone lacks exists nowhere, so that there is no need to fetch."""
        return mode.has_newest_log(self.replica)

    @property
    def role(self) -> str:
        """For display."""
        return mode.role(self.replica)

    @property
    def speaks_for_fleet(self) -> bool:
        """Whether alerts about the whole ledger are this clone's to send."""
        return mode.speaks_for_fleet(self.replica)

    @property
    def has_hub(self) -> bool:
        return mode.has_hub(self.replica)

    def pending(self) -> "list[Intent]":
        """Every actor's intents that wait in this clone's outbox."""
        from ledger.storage.replica.outbox import Outbox

        return Outbox(self.local).intents()

    def note_presence(self) -> None:
        """Note that the named actor is alive. A bad or fresh clone is left to the operation."""
        with suppress(LedgerError):
            seat = self.named_actor
            if seat and (self.is_open or self.unopened().index_path.exists()):
                presence.note_call(str(self.local), seat)
                if self.read(lambda state: state.get(f"seat/{seat}"), quietly=True):
                    presence.send_if_due(str(self.local))

    def notice(self, text: str) -> None:
        """Tell the user something that is not the answer."""
        self.reporter.notice(text)

    def notice_once(self, text: str) -> None:
        self.replica.tell_once(text)

    @property
    def named_actor(self) -> str | None:
        """`--as`, then the agent's seat, then LEDGER_SEAT, then what `ledger use` set."""
        name = self.given_actor or (self.agent.seat if self.agent else None)
        name = name or os.environ.get("LEDGER_SEAT") or location.remembered("actor")
        return names.name(name, "actor") if name else None

    @property
    def actor(self) -> str:
        """The login name is assumed only while Current places no seat on this machine."""
        if named := self.named_actor:
            return named
        here = machine.on_machine(self.machine)
        seats = self.replica.read(lambda s: [each.name for each in s.tagged(here)], quietly=True)
        if seats:
            raise BadInput(
                f"who is asking? Seats work on this machine ({', '.join(seats[:8])}), so say "
                "--as NAME, set LEDGER_SEAT, or run: ledger use DIR --as NAME --here",
                code="no-actor",
            )
        return login_name()

    def key_file(self, actor: str) -> Path | None:
        """The key that signs for `actor`: LEDGER_SIGNING_KEY, then what `ledger use` set."""
        named = self.given_key or os.environ.get("LEDGER_SIGNING_KEY")
        named = named or location.remembered_key(actor, self.agent.folder if self.agent else None)
        return Path(os.path.abspath(os.path.expanduser(named))) if named else None

    @property
    def signer(self) -> "Signer":
        from ledger.service.signer import Signer

        return Signer(self.replica, self.key_file)

    @property
    def allowed_secrets(self) -> list[str]:
        from ledger.kernel.model.policy import Policy

        return self.replica.read(lambda state: Policy.read(state).allowed_secrets, quietly=True)

    def read(self, question: Callable[[Index], T], *, quietly: bool = False) -> T:
        """`question` sees one position of the log, and may be asked twice.

        `quietly` is for a look before a write: it leaves notices and repairs to that write.
        """
        if quietly:
            return self.replica.read(question, quietly=True)
        self.keep_fresh()

        def answer(state: Index) -> T:
            self._say_if_closed(machine.ended(state))
            return question(state)

        return self.replica.read(answer)

    @contextmanager
    def reading(self) -> Iterator[Index]:
        """For an answer that is streamed. Do not write from within it."""
        self.keep_fresh()
        with self.replica.reading() as index:
            yield index

    def keep_fresh(self) -> None:
        """Fetch first if this copy is old, and say so if it may still be out of date."""
        replica = self.replica
        if self._may_fetch and not replica.is_in_use and mode.may_lag(replica):
            from ledger.sync import reading

            if not self.is_fresh:
                reading.refresh_unless_watched(replica)
            if (caveat := reading.caveat(replica)) and caveat not in self.caveats:
                self.caveats.add(caveat)
                self.notice(caveat)

    def outage(self) -> JsonObject | None:
        """Since when the hub has not confirmed this copy, and why, if it was tried and failed."""
        if not mode.may_lag(self.replica):
            return None
        from ledger.sync import reading

        return reading.outage(self.replica)

    def write(
        self,
        items: "Iterable[Item]",
        on_result: Callable[[Result], None],
        delivery: Delivery = PLAINLY,
    ) -> None:
        """Submit requests and uploads in order. All are read and checked before any is decided."""
        types: set[str] = set()

        def pass_on(result: Result) -> None:
            types.update(_topics(result))
            on_result(result)

        sending = self._sending(delivery)
        sending.submit(extension_points.gate().with_cites(self, items), pass_on)
        self._after_write(sending, () if delivery.dry_run else types)

    def submit(
        self,
        request: JsonObject,
        evidence: "Sequence[Upload]" = (),
        delivery: Delivery = PLAINLY,
        on_evidence: Callable[[Result], None] = lambda _: None,
    ) -> Result:
        """Submit one request. Any `evidence` that is new is added atomically with it."""
        new = {upload.subject: upload for upload in evidence}
        if new:
            new = self.replica.read(
                lambda state: {s: upload for s, upload in new.items() if not state.get(s)},
                quietly=True,
            )
        results: list[Result] = []
        self.write([*new.values(), request], results.append, delivery._replace(atomic=bool(new)))
        for result in results[:-1]:
            on_evidence(result)
        return results[-1]

    def submit_from(
        self, compose: Callable[[Index], JsonObject | None], delivery: Delivery = PLAINLY
    ) -> Result | None:
        """Submit what `compose` makes of the state. On the writer nothing can come in between."""
        sending = self._sending(delivery)
        result = sending.submit_composed(compose)
        types = _topics(result) if result and not result.dry_run else []
        self._after_write(sending, types)
        return result

    def _sending(self, delivery: Delivery) -> "Sending":
        from ledger.service.sending import Sending

        if delivery.dry_run:
            self.keep_fresh()
        sending = Sending(self.replica, lambda: self.actor, delivery, self.key_file)
        sending.validator.id_ending = extension_points.gate().id_ending(self)
        if within := self.agent:
            from ledger.service import own_name

            sending.validator.checks.append(
                lambda i: own_name.require_intent(within, i, self.actor)
            )
        return sending

    def require_own_name(self, operation: str = "", arguments: JsonObject | None = None) -> None:
        """In an agent's session, refuse another's name, and the operator's own commands."""
        if self.agent:
            from ledger.service import own_name

            own_name.require_operation(self.agent, operation, arguments or {}, self.given_actor)

    def _after_write(self, sending: "Sending", types: Iterable[str]) -> None:
        if sending.has_asked_hub:
            self.synced()
        else:
            self.changed()
            watchers = {package for each in types for package in features.listing("alerts", each)}
            extension_points.perform("alert", self._offline(), sorted(watchers))
        in_need = any(features.listing("needs", type_) for type_ in types)
        if in_need and not sending.has_asked_hub and (self.local / remote_state.ALERTS).exists():
            extension_points.perform("often", self._offline(), ["maintenance"])

    def own_intent(self, request: JsonObject, *, signed: bool = True) -> "Intent":
        """One of the ledger's own kinds. The operator who runs these need not be named."""
        actor = {"actor": self.named_actor or login_name()}
        intent = self._sending(PLAINLY).validator.admit(actor | request, own=True)
        return self.signer.signed_or_refused(intent) if signed else intent

    def join(self) -> None:
        """Enter this clone into the fleet, unless it is there. A failure is only a notice."""
        from ledger.sync import submit

        if not (self.has_hub or self.has_newest_log):
            return
        result = submit.join(self.replica, self.named_actor or login_name())
        if result and not result.accepted:
            self.notice(mode.join_is_pending(self.replica))

    def sync(
        self,
        timeout: float = limits.REMOTE_SECONDS,
        keep: str | None = None,
        *,
        patient: bool = False,
    ) -> "Round":
        """`timeout` bounds the whole round or, if `patient`, only a silence of the hub."""
        from ledger.sync import remote, rounds

        try:
            hub = remote.hub(self.replica).allow(timeout)
            if patient:
                hub.allow_silence(timeout, self.reporter.progress)
            return rounds.sync(self.replica, hub, keep=keep)
        finally:
            self.synced()

    def synced(self) -> None:
        """After any exchange with the hub, even one that failed: announce what it brought up."""
        self.changed()
        extension_points.perform("alert", self._offline(), features.having("alerts"))
        with suppress(LedgerError):
            self._say_if_closed(self.replica.read(machine.ended, quietly=True))

    def _say_if_closed(self, ended: str | None) -> None:
        if ended:
            self.notice_once(ended)

    def changed(self) -> None:
        """Tell whatever keeps copies outside the repository that the log may have grown."""
        if extension_points.has_subscribed(self):
            extension_points.perform("after_change", self._offline())


def _topics(result: Result) -> list[str]:
    """What a feature's `alerts` may name: the subject's type, and any rejection's code."""
    return [names.type_of(result.subject), *filter(None, [result.code])]


def login_name() -> str:
    import getpass

    try:
        return names.nearest_name(getpass.getuser()) or "operator"
    except (KeyError, OSError):
        return "operator"
