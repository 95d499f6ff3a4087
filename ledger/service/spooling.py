"""Reading all of a command's input and validating it, so that a bad line writes nothing."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from functools import cache
from typing import TYPE_CHECKING

from ledger.inputs import secrets
from ledger.inputs.source import Located
from ledger.inputs.spool import Spool
from ledger.inputs.upload import Upload
from ledger.inputs.validate_intent import IntentValidator
from ledger.kernel.errors import BadInput
from ledger.kernel.intent import Intent
from ledger.kernel.model import schemas
from ledger.kernel.values import JsonObject
from ledger.service.signer import Signer
from ledger.storage.replica.indexed_clone import DiskError
from ledger.storage.replica.outbox import record_hash
from ledger.storage.replica.replica import Replica

if TYPE_CHECKING:
    from ledger.service.chosen_ids import ChosenIds

Item = JsonObject | Located | Upload
"""A request as `ledger submit` takes it, one with its place in a file, or a file to keep."""


def spooled(
    items: Iterable[Item], validator: IntentValidator, signer: Signer, replica: Replica
) -> Spool:
    @cache
    def chosen_ids() -> "ChosenIds":
        from ledger.service.chosen_ids import ChosenIds

        return checking.enter_context(closing(ChosenIds(replica)))

    spool = Spool()
    try:
        with ExitStack() as checking:
            for item in items:
                spool.add(signer.signed(_admitted(item, validator, spool, chosen_ids, replica)))
                if spool.count % 1000 == 0:
                    replica.reporter.progress("reading", spool.count)
    except OSError as error:
        spool.close()
        raise DiskError(f"cannot spool the input: {error}. Nothing was written.") from None
    except BaseException:
        spool.close()
        raise
    return spool


def _admitted(
    item: Item,
    validator: IntentValidator,
    spool: Spool,
    ids: Callable[[], "ChosenIds"],
    replica: Replica,
) -> Intent:
    place, request = item if isinstance(item, Located) else ("", item)
    try:
        if isinstance(request, Upload):
            upload, request = request, request.request()
            secrets.refuse_in_file(upload.name, upload.content, validator.allowed)
            spool.attach(upload.sha256, upload.content)
        intent = validator.admit(request)
        if intent.id in request.values():
            ids().check(intent)
        _require_content(intent, spool, replica)
    except BadInput as error:
        cause = f"{place}: {error.message}" if place else error.message
        raise BadInput(f"{cause.rstrip('.')}. Nothing was written.", code=error.code) from None
    return intent


def _require_content(intent: Intent, spool: Spool, replica: Replica) -> None:
    digest = record_hash(intent)
    if digest is None or spool.has_content(digest):
        return
    kept = replica.read(lambda state: state.get(intent.subject), quietly=True)
    if not kept and not schemas.problem(intent.kind, intent.data, "data"):
        raise BadInput("a record is added with its content: ledger record add FILE")
