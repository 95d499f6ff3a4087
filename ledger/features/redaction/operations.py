"""`redact`: withdraw the text of one entry, or a record."""

from ledger.kernel import names
from ledger.kernel.entry import Entry
from ledger.kernel.model import redaction
from ledger.kernel.text import some
from ledger.service import past, queries
from ledger.service.answers import Answer, of_result
from ledger.service.parameters import POSITION, argument, usage
from ledger.service.writing import Write, write_operation
from ledger.storage.git.committed_log import CommittedLog
from ledger.storage.index.reader import Reader

_LEFT = (
    "The text is still in log/ and git's history, on the hub and in every clone, and so in "
    "`ledger export log`. If it is a credential, revoke it now. "
    "To remove it from there too: ledger fork DIR --purge --remote NEW_HUB"
)


@write_operation(argument("SEQ", POSITION))
def redact(write: Write, seq: str) -> Answer:
    """Withdraw an entry's text, or a record/HASH, from everything but the log itself.

    Its author or the operator may. A fact's standing value must be replaced first.

    $ ledger redact 2 --why "a password was pasted"
    """
    client, why = write.client, write.envelope().get("why", "")
    if not why.strip():
        raise usage('a redaction needs its reason: --why "…"')

    def look(state: Reader) -> Entry:
        is_record = names.type_of(str(seq)) == "record"
        number = queries.find_record(state, seq).created_seq if is_record else seq
        log = CommittedLog(client.replica.objects, state.commit)
        return log.entry(past.entry_named(state, number).seq)

    entry = client.read(look)
    written = redaction.distinctive(redaction.texts(entry))
    if any(each.strip() in why for each in written if each != entry.intent.why):
        raise usage("the reason repeats the text, and would be kept for good. Word it otherwise.")
    result = write.submit(names.REDACT, redaction.subject_of(entry.seq), {"entry": entry.intent.id})
    if result.status == "rejected" or result.dry_run:
        return of_result(result)
    if not result.accepted:
        return of_result(result, {}, ["If the text is a credential, revoke it now."])
    others = client.read(
        lambda state: redaction.repeating(
            state, [entry], CommittedLog(client.replica.objects, state.commit).tree.read
        ),
        quietly=True,
    )
    others = [each for each in others if each != result.seq]
    lines = [
        _LEFT.replace("log/", "log/, records/") if entry.intent.kind == "record.add" else _LEFT
    ]
    if not redaction.texts(entry):
        lines = [f"But nobody typed any text in #{entry.seq}. Find it: ledger log --text WORDS"]
    if others:
        lines.append(
            f"The same words, or the command's output, are in {some([f'#{n}' for n in others], 20)}"
            f'. Withdraw each as need be: ledger redact {others[0]} --why "…"'
        )
    return of_result(result, {"also_in": others, "still_in": "log/"}, lines)
