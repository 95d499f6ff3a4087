"""Where things stand: one subject, the whole ledger, or all that one seat needs."""

from operator import attrgetter

from ledger.kernel import names
from ledger.kernel.model import machine
from ledger.kernel.text import Words, indented, joined, shown, table
from ledger.kernel.values import JsonObject
from ledger.service import extension_points, queries
from ledger.service.answers import Answer, Shown
from ledger.service.client import Client
from ledger.service.parameters import AT, FRESH, argument, integer, option
from ledger.service.table import operation

BRIEF_CHARACTERS = 8000
"""Under the 10,000 that Claude Code takes from a hook."""


def _subject_in_words(found: JsonObject) -> str:
    rows = ((name, shown(value, None)) for name, value in found["fields"].items())
    return f"{found['subject']}, version {found['version']}\n{indented(table((), rows))}"


@operation(
    argument("SUBJECT"),
    AT,
    option("--valid-at TIME", "What was true of this time, as known at --at."),
    FRESH,
)
def show(client: Client, subject: str, at: str | None, valid_at: str | None) -> Answer:
    """Show a subject's version and fields.

    $ ledger show seat/amai --json
    ledger show seat/amai --at now
    """
    if at is None and valid_at is None:
        found = client.read(lambda state: queries.existing(state, subject))
    else:
        from ledger.service.past import subject_then

        found = client.read(lambda state: subject_then(state, subject, at, valid_at))
    row = {"subject": found.subject, "version": found.version, "fields": found.fields}
    showing = None if valid_at else Shown.rows(row, by_name=True)
    return Answer(row, lambda: _subject_in_words(row), shown=showing)


@operation(option("--project NAME", "Only this project's seats, goals and tasks."), FRESH)
def status(client: Client, project: str | None) -> Answer:
    """Show where things stand: this clone, the seats, the plan and the backup.

    A person reads it in the language of the locale, and a seat in English.

    $ ledger status --as amai
    """
    parts = [*extension_points.defined("status"), *extension_points.defined("warnings")]
    sections = client.read(lambda state: [each for part in parts for each in part(client, state)])
    if project is not None:
        name, own = names.name(project, "project"), list(extension_points.defined("project_status"))
        narrowed = client.read(lambda s: {x.key: x for part in own for x in part(client, s, name)})
        sections = [narrowed.get(each.key, each) for each in sections]
    sections.sort(key=attrgetter("rank"))
    text = joined("\n", (line for section in sections for line in section.lines))
    value = {section.key: section.value for section in sections if section.key}
    return Answer(value, for_reader(client, text))


def for_reader(client: Client, text: Words) -> str:
    """The command line translates `Words` by the locale, but what a seat is told stays English."""
    actor = client.named_actor or ""
    is_seat = client.agent or client.read(lambda s: machine.machine_of(s, actor), quietly=True)
    return str(text) if is_seat else text


@operation(
    option(
        "--budget CHARS",
        f"The most characters to print. Default: {BRIEF_CHARACTERS}.",
        integer(),
        default=BRIEF_CHARACTERS,
    ),
    option("--new-context", "You remember nothing, so forget what you were shown before."),
    FRESH,
)
def brief(client: Client, budget: int, new_context: bool) -> Answer:
    """Print all that a seat with an empty context needs, most urgent first.

    $ ledger brief --as amai --budget 4000
    """
    from ledger.service.brief import compose

    return compose(client, budget, new_context)
