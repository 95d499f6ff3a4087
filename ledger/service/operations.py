"""The operations for intents of any kind, for the policy, and for records."""

import io
import json
from base64 import b64encode
from copy import deepcopy

from ledger.inputs import documents
from ledger.inputs.source import Located
from ledger.inputs.upload import Upload
from ledger.kernel import names
from ledger.kernel.errors import BadInput, NotFound, did_you_mean
from ledger.kernel.model import policy, schemas
from ledger.kernel.result import Result
from ledger.kernel.text import shown, table
from ledger.kernel.values import Json, JsonObject
from ledger.service import listing, past, queries
from ledger.service.answers import Answer, Download, Shown
from ledger.service.client import Client
from ledger.service.parameters import AT, FRESH, META, PATH, SECONDS, argument, option
from ledger.service.table import operation
from ledger.service.writing import Write, with_retry_command, write_operation


@write_operation(
    argument("[FILE]", PATH, default="-"),
    option("--atomic", "Accept all or none, up to 1,000."),
    local=True,  # An intent in a file may name any actor.
)
def submit(write: Write, file: str, atomic: bool) -> None:
    """Submit intents from JSON, JSON Lines or YAML. The options fill in what one leaves out.

    $ echo '{"kind": "fact.set", "subject": "fact/port", "data": {"value": 443}}' | ledger submit
    """
    defaults, count = write.envelope(), 0

    def filled(item: Located) -> Located:
        nonlocal count
        count += 1
        if count > 1 and "key" in defaults:
            raise BadInput("--key is for one intent. Give each its own key. Nothing was written.")
        if not defaults or not isinstance(item.value, dict):
            return item
        given = {field.casefold() for field in item.value}
        missing = {field: value for field, value in defaults.items() if field not in given}
        return item._replace(value=item.value | missing)

    write.submit_all(map(filled, documents.intents(file)), atomic=atomic)
    if count == 0:
        write.client.notice("the input holds no intents, so nothing was written.")


@operation(
    argument("ID", dest="id_"),
    option("--wait SECONDS", "Wait this long for it. Default: 0.", SECONDS, default=0),
)
def receipt(client: Client, id_: str, wait: float) -> Result:
    """Fetch the answer to a queued intent. Exits as the write would have.

    Repeating the queued command gets the same answer. But without --key, the repeat is a new
    command if the values that it set have changed since, or its claim or approval has run out. One
    that created something gets its receipt for 12 hours. A rejected one is decided again after any
    change, or an hour.

    $ ledger receipt 019b5372a1c4e0d17a42c6b8f39e5d10 --wait 60
    """
    from ledger.sync import receipts

    return with_retry_command(client, receipts.look_up(client.replica, id_, wait))


@operation(argument("[KIND]"))
def schema(_client: Client, kind: str | None) -> Answer:
    """Print the JSON Schema of an intent of one kind, of the entry, or of a view. Or list them.

    $ ledger schema task.add
    """
    if kind is None:
        listed = {name: schemas.load(name)["description"] for name in schemas.names()}
        return Answer(listed, lambda: table((), listed.items()))
    name = names.fold(kind)
    if name not in schemas.names():
        raise NotFound(f"there is no kind {shown(kind)}{did_you_mean(name, schemas.names())}")
    found = schemas.whole_intent(name) if name in schemas.kinds() else schemas.load(name)
    return Answer(deepcopy(found), lambda: json.dumps(found, indent=2, ensure_ascii=False))


@write_operation(argument("FILE", PATH))
def policy_apply(write: Write, file: str) -> Result:
    """Replace the policy with a YAML or JSON file. `ledger schema policy.set` shows its form.

    $ ledger policy apply policy.yaml --expect 1 --why "done now needs evidence"
    """
    data = documents.read_one(file, schemas.load("policy.set"))
    return write.send(write.request("policy.set", policy.SUBJECT, data))


def _as_yaml(found: JsonObject) -> str:
    from ruamel.yaml import YAML

    written = io.StringIO()
    YAML().dump(found["fields"], written)
    return f"# {found['subject']}, version {found['version']}\n{written.getvalue().rstrip()}"


@operation(AT, FRESH)
def policy_show(client: Client, at: str | None) -> Answer:
    """Print the policy in force, as YAML that `apply` takes.

    $ ledger policy show > policy.yaml
    """
    found = past.read(client, at, lambda state: state.get(policy.SUBJECT))
    version, fields = (found.version, found.fields) if found else (0, {})
    row = {"subject": policy.SUBJECT, "version": version, "fields": fields}
    return Answer(row, lambda: _as_yaml(row), shown=Shown.rows(row))


@write_operation(
    argument("FILE", PATH), option("--name NAME", "Its name, where that is not the file's."), META
)
def record_add(write: Write, file: str, name: str | None, meta: Json) -> None:
    """Keep a file, or standard input for `-`.

    $ ledger record add report.md --why "the load test of the release"
    """
    write.submit_all([Upload.read(file, name)._replace(meta=meta, envelope=write.envelope())])


@operation(argument("HASH|NAME", dest="reference"), FRESH)
def record_get(client: Client, reference: str) -> Download:
    """Print a record's bytes. With --json, print its fields and its content in base64.

    $ ledger record get report.md > report.md
    """
    found = client.read(lambda state: queries.find_record(state, reference))
    content = queries.record_content(client, found.subject)
    about = {"subject": found.subject, "version": found.version, "fields": found.fields}
    return Download([content], lambda: about | {"base64": b64encode(content).decode()})


record_list = listing.of_fields("record", ("size", "name"), known_by="sha256")
