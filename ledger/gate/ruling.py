"""The ruling on an agent's action: is it right, by the ledger as it stands now? Pure.

Three things hold, and the simulator checks them:

1. An action that names a replaced value is denied, however the seat learnt the value.
2. No denial ends by the clock, or by a new turn.
3. No denial is a trap. Reading, the ledger's own commands and mending a copy always pass, and they
   end every denial but that of a seat which is to stay stopped.
"""

from collections.abc import Sequence

from ledger.features.facts.matching import Mention, Value
from ledger.gate import workspace
from ledger.kernel.light_typing import Any, NamedTuple

MOVED, STALE, VALUE, COPY, NEWS = "moved", "stale", "value", "copy", "news"
HOLD, OUTAGE, FILE = "hold", "outage", "file"


class Action(NamedTuple):
    """What an agent is about to do, whichever tool of whichever host carries it."""

    texts: Sequence[tuple[str, str]] = ()
    """Each text to judge, after the file that it goes into, or "". Of an edit, only what is new."""
    written: Sequence[str] = ()
    """The real paths of the files that it writes or removes."""
    is_harmless: bool = False
    """It only reads, or only speaks to the ledger, whose rules check it."""
    only_edits: bool = False
    runs: bool = False
    """It runs a program, which may read the folder's files."""
    is_git: bool = False
    """It runs git, and otherwise only reads and edits."""
    ledger_words: Sequence[str] = ()
    """The first word of each ledger command in it, or the name of the ledger's tool."""
    faults: Sequence[str] = ()
    """What could not be read of it."""
    is_unknown: bool = False
    """Nothing could be read of it, so it may be the very command that ends a denial."""


class Cause(NamedTuple):
    """One reason to deny an action, or to tell the agent something beside it."""

    kind: str
    subject: str
    detail: Any = None


class Standing(NamedTuple):
    """How one session of one seat stands with the ledger. It is plain JSON, so it can be kept."""

    seat: str | None
    stops: Sequence[Cause] = ()
    """What stops the seat altogether, even from mending a copy."""
    stale: Sequence[Cause] = ()
    news: Sequence[dict[str, Any]] = ()
    """The unread rows that stop this session, or that it has not been told."""
    unread_numbers: Sequence[str] = ()
    """`FACT=NUMBER` for each number that it was shown, and has not read to be replaced."""
    projects: Sequence[str] = ()
    allowances: Sequence[tuple[str, str, int]] = ()
    """A fact, a file or "" for everywhere, and the last version whose old values may be used."""
    outage_told: str | None = None


class Found(NamedTuple):
    """A replaced value in a file, or in a text that goes into none."""

    path: str
    """Real and absolute, or empty."""
    mention: Mention


class Evidence(NamedTuple):
    """What was looked up for one action."""

    named: Sequence[Found] = ()
    copies: Sequence[Found] = ()
    """In the files that steer something: the seat's folder, or just those that an edit writes."""
    outage: Any = None
    """An `Unconfirmed`, while the hub cannot be asked."""
    unconfirmed: Sequence[Value] = ()
    """The standing values that the action names during an outage."""
    objections: Sequence[Cause] = ()
    """The edit guard's: a file is the ledger's own, or another seat has claimed it."""


class Ruling(NamedTuple):
    """With no denials the action passes, and with no notes either it passes in silence."""

    denials: Sequence[Cause] = ()
    notes: Sequence[Cause] = ()


def rule(action: Action, standing: Standing, evidence: Evidence) -> Ruling:
    if action.is_harmless:
        return Ruling()
    if action.is_unknown:
        return Ruling(standing.stops)
    denials: list[Cause] = []
    notes: list[Cause] = []

    def add(cause: Cause, denies: object) -> None:
        (denials if denies else notes).append(cause)

    for row in standing.news:
        add(Cause(NEWS, row["subject"], row), row["relied"])
    denials += standing.stale
    for found in (each for each in evidence.named if not is_allowed(each, standing)):
        is_exempt = found.mention.with_new or workspace.is_prose(found.path)
        add(_cause(VALUE, found), binds(found.mention, standing) and not is_exempt)
    copies = [each for each in evidence.copies if is_live(each, standing)]
    holding = {each.path for each in copies}
    mends = action.only_edits and not holding.isdisjoint(action.written)
    for found in copies if action.runs else ():
        add(_cause(COPY, found), not (action.is_git or mends or _is_written(found, action)))
    if outage := evidence.outage:
        is_new = outage.outage != standing.outage_told
        if is_new or evidence.unconfirmed:
            add(Cause(OUTAGE, "ledger/hub", (outage, evidence.unconfirmed)), is_new)
    if mends and holding.issuperset(action.written):
        denials, notes = [], [each for each in (*denials, *notes) if each.kind == VALUE]
    return Ruling([*standing.stops, *evidence.objections, *denials], notes)


def _cause(kind: str, found: Found) -> Cause:
    return Cause(kind, f"fact/{found.mention.value.fact}", found)


def _is_written(copy: Found, action: Action) -> bool:
    return any(_is_within(copy.path, path) for path in action.written)


def _is_within(path: str, place: str) -> bool:
    return f"{path}/".startswith(f"{place}/")


def binds(mention: Mention, standing: Standing) -> bool:
    """Whether using it would be a mistake of this seat's. Otherwise it is only told."""
    value = mention.value
    is_others = bool(standing.projects) and value.project not in (None, *standing.projects)
    return not (value.is_minor or mention.other_fact or is_others)


def is_allowed(found: Found, standing: Standing) -> bool:
    value = found.mention.value
    return any(
        fact == value.fact and value.version <= version and _is_within(found.path, place)
        for fact, place, version in standing.allowances
    )


def is_live(copy: Found, standing: Standing) -> bool:
    mention = copy.mention
    return binds(mention, standing) and not (mention.with_new or is_allowed(copy, standing))
