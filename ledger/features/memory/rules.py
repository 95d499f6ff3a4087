"""Rules for checkpoints, notes, memories and compactions.

They edit no other feature's subject, so no memory can change a fact. A compaction is announced,
then applied exactly as announced, and can be undone at any time.
"""

from ledger.features.memory import model
from ledger.features.memory.model import (
    ANNOUNCED,
    APPLIED,
    COMPACTED,
    FORGOTTEN,
    KEPT,
    SHARED,
    SUPERSEDED,
    UNDONE,
    written_at,
)
from ledger.kernel import names
from ledger.kernel.intent import Intent
from ledger.kernel.model import cites, record
from ledger.kernel.model.policy import Policy
from ledger.kernel.rules.permission import not_owner, others_to_change
from ledger.kernel.rules.signatures import holder
from ledger.kernel.rules.verdict import (
    Edit,
    Kind,
    Refusal,
    Verdict,
    edit,
    last_change,
    missing,
    refusal,
    what_moved,
)
from ledger.kernel.state import State, Subject
from ledger.kernel.values import JsonObject, encode

_MOST_CHARACTERS = 500_000


def save_checkpoint(intent: Intent, state: State, now: str) -> Verdict:
    own = model.checkpoint_of(intent.actor)
    if intent.subject != own:
        return refusal(
            "not-owner",
            f"{intent.subject} is not {intent.actor}'s to write",
            f"A seat saves only its own working state: {own}",
        )
    before = state.get(own)
    fields = model.merged_checkpoint(before.fields if before else {}, intent.data)
    if (size := len(encode(fields))) > _MOST_CHARACTERS:
        return refusal(
            "invalid",
            f"{own} would hold {size:,} characters, and the limit is {_MOST_CHARACTERS:,}",
            "Empty a field with --clear, and keep long text as a record: ledger record add FILE",
        )
    return [edit(own, **fields, at=now)]


def add_note(intent: Intent, _state: State, now: str) -> Verdict:
    text = intent.data["text"].strip()
    if not text:
        return refusal("invalid", "the note is blank", "Give it a text.")
    return [edit(intent.subject, text=text, seat=intent.actor, at=written_at(intent, now))]


def set_(intent: Intent, state: State, now: str) -> Verdict:
    scope = scope_of(intent, state)
    if isinstance(scope, Refusal):
        return scope
    content = _content(intent, state)
    if isinstance(content, Refusal):
        return content
    if intent.subject in (intent.cites or ()):
        return refusal("invalid", "a memory cannot cite itself", "Cite what it is about.")
    private = _private_twin(intent, state) if scope == SHARED else None
    before = state.get(intent.subject) or private
    old = before.fields if before and before.fields["status"] == KEPT else {}
    fields = content | {
        "type": intent.data.get("type", old.get("type", model.DEFAULT_TYPE)),
        "pin": intent.data.get("pin", old.get("pin")) or None,
        "cites": intent.cites,
    }
    retired = [edit(private.subject, status=SUPERSEDED)] if private else []
    return [written(intent, state, intent.subject, scope, fields, now), *retired]


def written(
    intent: Intent, state: State, subject: str, scope: str, fields: JsonObject, now: str
) -> Edit:
    """Return the edit that stores a memory. Saving the same text again only renews it."""
    before = state.get(subject)
    old = before.fields if before else {}
    same = (old.get("text"), old.get("status")) == (fields["text"], KEPT)
    cleared = () if same else ("ratings", "replaces", "note", "skill", "compaction")
    given = {name: value for name, value in fields.items() if value or name in ("pin", "cites")}
    return edit(
        subject,
        minor=same,
        **given | {name: None for name in cleared if name not in given},
        status=KEPT,
        scope=scope,
        seat=intent.actor,
        authors=sorted({*old.get("authors", ()), intent.actor}),
        at=written_at(intent, now),
    )


def scope_of(intent: Intent, state: State) -> str | Refusal:
    """Whose memory the subject's name stands for: the actor's own, or the shared one."""
    type_, name = names.type_of(intent.subject), names.name_of(intent.subject)
    scope = next((s for s in (intent.actor, SHARED) if name.startswith(s + ".")), None)
    before = state.get(intent.subject)
    if before and before.fields["scope"] != scope:
        return not_owner(intent, state, before)
    if scope is None or name == scope + ".":
        return refusal(
            "invalid",
            f"{intent.actor} writes {type_}/{intent.actor}.NAME or {type_}/{SHARED}.NAME, "
            f"not {intent.subject}",
        )
    return scope


def _content(intent: Intent, state: State) -> JsonObject | Refusal:
    data = intent.data
    note = "note/" + names.bare("note", data["note"]) if "note" in data else None
    source = state.get(note) if note else None
    if note and not source:
        return missing(note, "`ledger recall WORDS` finds a note and shows its subject.")
    skill = record.subject_of(data["skill"]) if "skill" in data else None
    if skill and not state.get(skill):
        return missing(skill, "Give the file itself: ledger remember TEXT --skill FILE")
    text = data.get("text", source.fields["text"] if source else "").strip()
    if not text:
        return refusal("invalid", "the memory is blank", "Give it a text, or a note to promote.")
    if skill and "\n" in text:
        return refusal("invalid", "the pointer to a skill is one line", "Put the rest in its file.")
    return {"text": text, "note": note, "skill": skill}


def _private_twin(intent: Intent, state: State) -> Subject | None:
    """Find the actor's own memory that a shared one of the same name supersedes."""
    name = names.name_of(intent.subject).removeprefix(SHARED + ".")
    twin = state.get(model.subject_of(intent.actor, name)) if intent.actor != SHARED else None
    own = twin and (twin.fields["scope"], twin.fields["status"]) == (intent.actor, KEPT)
    return twin if own else None


def forget(intent: Intent, state: State, _now: str) -> Verdict:
    found = state.get(intent.subject)
    if found is None or found.fields["status"] != KEPT:
        return []
    return others_to_change(intent, state, found) or [edit(intent.subject, status=FORGOTTEN)]


def rate(intent: Intent, state: State, _now: str) -> Verdict:
    found = state.get(intent.subject)
    fields = found.fields if found else {}
    if fields.get("seat") == intent.actor:
        return refusal(
            "not-allowed",
            f"{intent.subject} is {intent.actor}'s own, and a seat rates only the others'",
            "`ledger memory audit A B` lists what is not rated yet.",
        )
    ratings = fields.get("ratings", {}) | {intent.actor: int(intent.data["score"])}
    return [edit(intent.subject, minor=True, ratings=dict(sorted(ratings.items())))]


def announce(intent: Intent, state: State, now: str) -> Verdict:
    scope = scope_of(intent, state)
    if isinstance(scope, Refusal):
        return scope
    before, text = state.get(intent.subject), intent.data["text"].strip()
    if before and before.fields["status"] == APPLIED:
        return _wrong_status(state, before, "Choose another name for the new summary.")
    if not text:
        return refusal("invalid", "the summary is blank", "Say what the memories come to.")
    replaced = _replaceable(state, scope, [names.fold(s) for s in intent.data["replaces"]])
    if isinstance(replaced, Refusal):
        return replaced
    return _name_taken(intent, state, scope) or [
        edit(
            intent.subject,
            status=ANNOUNCED,
            text=text,
            replaces={each.subject: each.version for each in replaced},
            type=intent.data.get("type", replaced[0].fields["type"]),
            scope=scope,
            seat=intent.actor,
            at=now,
        )
    ]


def apply(intent: Intent, state: State, now: str) -> Verdict:
    found, scope = state.get(intent.subject), scope_of(intent, state)
    if isinstance(scope, Refusal):
        return scope
    if found is None or found.fields["status"] != ANNOUNCED:
        return _wrong_status(state, found, "Announce it first: ledger memory compact --help")
    announced = found.fields["replaces"]
    if moved := cites.moved(state, announced):
        again = "This is no longer what was announced. Announce it again."
        return refusal("stale-cite", *what_moved(state, announced, moved), again)
    replaced = _replaceable(state, scope, list(announced))
    if isinstance(replaced, Refusal):
        return replaced
    # The summary goes stale with any of its parts, or compacting would launder them.
    inherited = {s: v for each in replaced for s, v in each.fields.get("cites", {}).items()}
    fields = {
        "text": found.fields["text"],
        "type": found.fields["type"],
        "pin": any(each.fields.get("pin") for each in replaced) or None,
        "cites": {s: v for s, v in inherited.items() if s not in announced} or None,
        "replaces": list(announced),
    }
    return _name_taken(intent, state, scope) or [
        edit(intent.subject, status=APPLIED, at=now),
        written(intent, state, _summary(intent), scope, fields, now),
        *(edit(name, minor=True, status=COMPACTED, compaction=found.subject) for name in announced),
    ]


def _replaces_a_signed_one(intent: Intent, state: State) -> bool:
    found = state.get(intent.subject) if state.head.v >= 3 else None
    keys = Policy.read(state).keys
    return found is not None and any(holder(state, m) in keys for m in found.fields["replaces"])


def undo(intent: Intent, state: State, now: str) -> Verdict:
    found = state.get(intent.subject)
    if found is None or found.fields["status"] == UNDONE:
        return []
    if objection := others_to_change(intent, state, found):
        return objection
    edits = [edit(intent.subject, status=UNDONE, at=now)]
    summary = state.get(_summary(intent))
    if found.fields["status"] == ANNOUNCED or summary is None:
        return edits
    if summary.fields["status"] == COMPACTED:
        later = summary.fields["compaction"]
        return _wrong_status(state, summary, f"Undo {later} first.")
    if summary.fields["status"] == KEPT and "replaces" in summary.fields:
        edits.append(edit(summary.subject, status=SUPERSEDED))
    return edits + [
        edit(each.subject, minor=True, status=KEPT, compaction=None)
        for each in filter(None, map(state.get, found.fields["replaces"]))
        if each.fields.get("compaction") == intent.subject
    ]


def _summary(intent: Intent) -> str:
    return "memory/" + names.name_of(intent.subject)


def _name_taken(intent: Intent, state: State, scope: str) -> Refusal | None:
    summary = state.get(_summary(intent))
    in_use = summary and summary.fields["status"] in (KEPT, COMPACTED)
    if summary and (in_use or summary.fields["scope"] != scope):
        return refusal(
            "exists",
            f"{summary.subject} already holds a memory",
            last_change(state, summary.subject),
            "Choose another name for the summary.",
        )
    return None


def _replaceable(state: State, scope: str, subjects: list[str]) -> list[Subject] | Refusal:
    replaced = []
    for name in dict.fromkeys(subjects):
        found = state.get(name) if name.startswith("memory/") else None
        if found is None:
            return missing(name, "`ledger memory list` shows the memories and their names.")
        if found.fields["scope"] != scope:
            return refusal(
                "not-owner",
                f"{name} is in the memory of {found.fields['scope']}, and the summary in {scope}'s",
                "Compact your own memories apart from the shared ones.",
            )
        if found.fields["status"] != KEPT:
            return _wrong_status(state, found, "Leave it out.")
        if moved := model.stale(state, found):
            return refusal(
                "stale-cite",
                f"{name} is stale, and a summary must not bring it back:",
                *what_moved(state, found.fields["cites"], moved),
                "Leave it out, and forget it.",
            )
        replaced.append(found)
    return replaced


def _wrong_status(state: State, found: Subject | None, hint: str) -> Refusal:
    said = [f"{found.subject} is {found.fields['status']}"] if found else []
    return refusal(
        "bad-transition", *said, last_change(state, found.subject) if found else "", hint
    )


KINDS = {
    "compaction.announce": Kind(announce, "compaction", "either"),
    "compaction.apply": Kind(apply, "compaction", needs_key=_replaces_a_signed_one),
    "compaction.undo": Kind(undo, "compaction"),
    "checkpoint.save": Kind(save_checkpoint, "checkpoint", "either"),
    "note.add": Kind(add_note, "note", "new"),
    "memory.set": Kind(set_, "memory", "either"),
    "memory.forget": Kind(forget, "memory"),
    "memory.rate": Kind(rate, "memory", open_to_all=True),
}
