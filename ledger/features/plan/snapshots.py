"""Rules that put a task in a state that no ordinary step leads to: an import, and a revert.

An import does not bypass the rules. It replaces only what an earlier snapshot wrote, and waives the
policy's conditions for "done" only for actors whom the policy trusts with that.
"""

from ledger.features.plan import conditions, model, subtasks
from ledger.features.plan.model import FINISHED
from ledger.kernel import names
from ledger.kernel.intent import Intent
from ledger.kernel.model import policy
from ledger.kernel.model.policy import Policy
from ledger.kernel.rules.verdict import (
    Edit,
    Kind,
    Refusal,
    Verdict,
    edit,
    last_change,
    missing,
    refusal,
    values,
)
from ledger.kernel.state import State, as_of
from ledger.kernel.text import shown
from ledger.kernel.values import JsonObject

SNAPSHOT = "snapshot.task"
_MEANING = ("title", "notes", "goal", "after")
PLANNING = ("task.add", "task.update")
"""These are undone by a drop or an update, whose rules check the plan's links."""


def snapshot(intent: Intent, state: State, _now: str) -> Verdict:
    found = state.get(intent.subject)
    old = found.fields if found else {}
    fields = _normalized(intent.data)
    new = {"status": model.TODO} | old | fields
    filed = _malformed(intent, new) or conditions.normalized(fields)
    if isinstance(filed, Refusal):
        return filed
    objection = (
        _worked_on(intent, state)
        or _short_of_policy(intent, state, old, new)
        or conditions.broken_links(intent.subject, fields, state)
    )
    if objection:
        return objection
    fields = conditions.inherited(old, filed, state) | filed
    cited = conditions.goal_cite(new.get("goal"), state)
    if state.head.v >= 3:  # What it cited stays as it was, so that no import hides a stale plan.
        kept = {k: v for k, v in old.get("cites", {}).items() if k != f"goal/{old.get('goal')}"}
        cited |= {k: v for k, v in filed.get("cites", {}).items() if state.get(k)} | kept
    fields |= {"status": new["status"], "cites": cited or None}
    fields["turn"] = _turn(intent, state, old, new)
    if new["status"] != model.BLOCKED:
        fields["blocked"] = None
    return [edit(intent.subject, minor=_is_progress(old, new), **fields)]


def _normalized(data: JsonObject) -> JsonObject:
    fields = conditions.folded_links(
        {name: value for name, value in data.items() if name != "current"}
    )
    return fields | {"owner": names.fold(data["owner"])} if data.get("owner") else fields


def _malformed(intent: Intent, new: JsonObject) -> Refusal | None:
    if not intent.origin:
        return refusal(
            "invalid",
            f"{SNAPSHOT} is for imports, and needs an origin",
            "To plan work here: ledger task add NAME TITLE",
        )
    if "title" not in new:
        return refusal("invalid", "a new task needs data.title")
    if new.get("owner") and not names.is_name(new["owner"]):
        return refusal("invalid", f"data.owner is {shown(new['owner'])}, but {names.RULE}")
    return None


def _worked_on(intent: Intent, state: State) -> Refusal | None:
    found = state.get(intent.subject)
    last = state.entry(found.seq) if found else None
    while last and last.intent.kind == "task.replan" and state.head.v >= 3:
        last = state.last_change(intent.subject, last.seq)  # It changed nothing that a source has.
    if found is None or last is None or last.intent.kind == SNAPSHOT:
        return None
    return refusal(
        "exists",
        f"{found.subject} is worked on here, and no snapshot replaces that: {values(found)}",
        last_change(state, found.subject),
        "Change it by its own steps: ledger task --help",
    )


def _short_of_policy(
    intent: Intent, state: State, old: JsonObject, new: JsonObject
) -> Refusal | None:
    if new["status"] not in (model.DONE, model.REVIEW) or old.get("status") == new["status"]:
        return None
    in_force = Policy.read(state)
    if not any(in_force.section("done").values()):
        return None
    roles = in_force.roles_of(intent.principal).values()
    named = any(SNAPSHOT in map(names.fold, role.get("kinds", ())) for role in roles)
    if named or policy.applier(state) == intent.principal:
        return None
    return refusal(
        "not-allowed",
        f"the policy says what done takes, so {intent.principal} may not import a task as "
        f"{new['status']}",
        f"{policy.SUBJECT} was {last_change(state, policy.SUBJECT)}",
        f"Import as {policy.applier(state)}, or in a role that lists {SNAPSHOT} among its kinds.",
    )


def _turn(intent: Intent, state: State, old: JsonObject, new: JsonObject) -> int | None:
    if not new.get("owner"):
        return None
    kept = int(old.get("turn", 0)) if old.get("owner") == new["owner"] else 0
    latest = model.current(state, new["owner"]) if intent.data.get("current") else None
    if latest and latest.subject != intent.subject:
        return int(latest.fields.get("turn", 0)) + 1
    return max(kept, 1) if intent.data.get("current") else kept


def _is_progress(old: JsonObject, new: JsonObject) -> bool:
    """Whether a snapshot is a minor change.

    As with the task's own steps, only an update, a drop or a reopening changes its meaning.
    """
    was, now = old.get("status"), new["status"]
    turned = was != now and (was in model.FINISHED or now == model.DROPPED)
    return not turned and all(old.get(field) == new.get(field) for field in _MEANING)


def _speaks_for(intent: Intent, state: State) -> list[str]:
    """A snapshot says what the task's owner has claimed, proved or finished."""
    found = state.get(intent.subject)
    sides = (intent.data, found.fields if found else None)
    owners = (side.get("owner") for side in sides if isinstance(side, dict))
    return [names.fold(owner) for owner in owners if isinstance(owner, str)]


def revert(intent: Intent, state: State, _now: str) -> Verdict:
    now, entry = state.get(intent.subject), state.entry_by_id(intent.data["entry"])
    if now is None or entry is None:
        return missing(f"the entry {shown(intent.data['entry'])}", "Use `ledger revert SEQ`.")
    if entry.seq != now.seq:
        return refusal(
            "stale-version",
            f"#{entry.seq} is not the last change of {now.subject}, "
            f"which is at version {now.version}: {values(now)}",
            last_change(state, now.subject),
            f'Only its last step can be taken back: ledger revert {now.seq} --why "…"',
        )
    before = as_of(state, now.subject, entry.seq - 1)
    if before is None or entry.intent.kind in PLANNING:
        return refusal(
            "invalid",
            f"#{entry.seq} is {entry.intent.kind}, and not a step of the task's life",
            f'`ledger revert {entry.seq} --why "…"` picks the kind that undoes it.',
        )
    if state.head.v >= 2 and (
        objection := conditions.broken_links(now.subject, before.fields, state)
    ):
        return objection
    if objection := subtasks.bad_return(model.Task.of(now), model.Task.of(before), state):
        return objection
    # As with a reopen, whatever relied on the task being finished must be looked at again.
    minor = now.meaning_version != now.version and now.fields["status"] not in FINISHED
    added = tuple(name for name in now.fields if name not in before.fields)
    return [Edit(now.subject, before.fields, added, minor)]


def _undoes_a_signed_step(intent: Intent, state: State) -> bool:
    task = state.get(intent.subject) if state.head.v >= 3 else None
    last = state.entry(task.seq) if task else None
    return last is not None and last.intent.principal in Policy.read(state).keys


KINDS = {
    SNAPSHOT: Kind(snapshot, "task", "either", overwrites=True, speaks_for=_speaks_for),
    "revert.task": Kind(
        revert, "task", overwrites=True, exclusive=True, needs_key=_undoes_a_signed_step
    ),
}
