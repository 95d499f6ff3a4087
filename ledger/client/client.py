"""The way in for everything above it. Reads stay light: the write path is imported on demand."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from ledger.core import limits, moments, names
from ledger.core.errors import BadInput
from ledger.core.result import Result
from ledger.core.values import JsonObject
from ledger.fleet import notes
from ledger.index.index import Index
from ledger.model import machine, seat
from ledger.replica import location
from ledger.replica.replica import Replica

if TYPE_CHECKING:
    from ledger.client.spooling import Item
    from ledger.core.intent import Intent
    from ledger.fleet.sync import Round
    from ledger.intake.upload import Upload

T = TypeVar("T")
WAIT_SECONDS = 15.0


class Delivery(NamedTuple):
    """How intents are to be sent, and what counts as their answer."""

    dry_run: bool = False
    atomic: bool = False
    pushed: bool = False
    """Answer only once the hub holds the entry."""
    wait: float = WAIT_SECONDS
    """Seconds to wait for the hub, after which the status is `queued`."""
    offline: bool = False
    """On a follower, answer `queued` once it is in the outbox, without touching the network."""
    repeat_as: str | None = None
    """Names a command whose intents differ from run to run, so that a repeat is still known."""


PLAINLY = Delivery()


class Client:
    def __init__(
        self,
        replica: Replica,
        actor: str | None = None,
        after_change: Callable[["Client"], None] = lambda _: None,
    ) -> None:
        self.replica = replica
        self.voice = replica.voice
        self._actor = names.name(actor, "actor") if actor is not None else None
        self._after_change = after_change

    @property
    def named_actor(self) -> str | None:
        """`--as`, then LEDGER_SEAT, then what `ledger use` set."""
        name = self._actor or os.environ.get("LEDGER_SEAT") or location.remembered("actor")
        return names.name(name, "actor") if name else None

    @property
    def actor(self) -> str:
        """The login name is assumed only while Current places no seat on this machine."""
        if named := self.named_actor:
            return named
        here = seat.on_machine(self.replica.identity.machine)
        seats = self.replica.read(lambda s: [each.name for each in s.tagged(here)], quietly=True)
        if seats:
            raise BadInput(
                f"who is asking? Seats work on this machine ({', '.join(seats[:8])}), so say "
                "--as NAME, set LEDGER_SEAT, or run: ledger use DIR --as NAME --here",
                code="no-actor",
            )
        return login_name()

    @property
    def allowed_secrets(self) -> list[str]:
        from ledger.model.policy import Policy

        return self.replica.read(lambda state: Policy.read(state).allowed_secrets, quietly=True)

    def read(self, question: Callable[[Index], T]) -> T:
        """`question` sees one position of the log, and may be asked twice."""
        return self.replica.read(lambda index: question(self._with_its_age(index)))

    @contextmanager
    def reading(self) -> Iterator[Index]:
        """For an answer that is streamed. Do not write from within it."""
        with self.replica.reading() as index:
            yield self._with_its_age(index)

    def _with_its_age(self, index: Index) -> Index:
        if not self.replica.is_writer:
            age = notes.age_of_copy(self.replica)
            if age > notes.SILENCE_SECONDS:
                self.replica.tell_once(
                    f"this copy is {moments.span(age)} old, and the writer is "
                    f"{machine.writer(index).machine}. Add --fresh, or run `ledger sync`."
                )
        return index

    def write(
        self,
        items: "Iterable[Item]",
        on_result: Callable[[Result], None],
        delivery: Delivery = PLAINLY,
    ) -> None:
        """Submit requests and uploads in order. All are read and checked before any is decided."""
        from ledger.client.sending import Sending

        Sending(self, delivery).send(items, on_result)
        self.changed()

    def submit(
        self,
        request: JsonObject,
        evidence: "Sequence[Upload]" = (),
        delivery: Delivery = PLAINLY,
        on_result: Callable[[Result], None] = lambda _: None,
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
        for result in results:
            on_result(result)
        return results[-1]

    def submit_from(
        self, compose: Callable[[Index], JsonObject | None], delivery: Delivery = PLAINLY
    ) -> Result | None:
        """Submit what `compose` makes of the state. On the writer nothing can come in between."""
        from ledger.client.sending import Sending

        result = Sending(self, delivery).send_composed(compose)
        self.changed()
        return result

    def own_intent(self, request: JsonObject) -> "Intent":
        """One of the ledger's own kinds. The operator who runs these need not be named."""
        from ledger.client.sending import Sending

        actor = {"actor": self.named_actor or login_name()}
        return Sending(self, PLAINLY).door.admit(actor | request, own=True)

    def sync(self, timeout: float = limits.REMOTE_SECONDS) -> "Round":
        from ledger.fleet import remote, sync

        try:
            return sync.sync(self.replica, remote.hub(self.replica).allow(timeout))
        finally:
            self.changed()

    def changed(self) -> None:
        """Tell whatever keeps copies outside the repository that the log may have grown."""
        self._after_change(self)


def login_name() -> str:
    import getpass

    try:
        return names.nearest_name(getpass.getuser()) or "operator"
    except (KeyError, OSError):
        return "operator"
