"""Rules for side effects and wakes.

An effect has one start for each attempt, and an outcome that is always accepted. A wake is fired by
the outcome of the effect that names it.
"""

from ledger.features.approvals import rules as approval
from ledger.features.approvals.model import USED
from ledger.features.effects.model import (
    FAILED,
    NOT_RUN,
    STARTED,
    SUCCEEDED,
    WAKE_CANCELLED,
    WAKE_FIRED,
    WAKE_SET,
    Effect,
    overruled_run,
    overruled_start,
)
from ledger.features.plan.conditions import not_actionable
from ledger.kernel import moments, names
from ledger.kernel.errors import BadInput
from ledger.kernel.intent import Intent
from ledger.kernel.model import cites, machine
from ledger.kernel.model.record import subject_of as record_subject
from ledger.kernel.rules import record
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
from ledger.kernel.state import State
from ledger.kernel.text import command_line, shown
from ledger.kernel.values import JsonObject

_OUTCOME = ("ended_at", "exit", "stdout", "stderr", "cut", "redacted", "resolved_by", "evidence")


def set_wake(intent: Intent, state: State, now: str) -> Verdict:
    data, name = intent.data, names.bare("seat", intent.data["seat"])
    trigger = _trigger(data, state, now)
    if isinstance(trigger, Refusal):
        return trigger
    if not machine.machine_of(state, name):
        return refusal(
            "not-found",
            f"Current places no seat {shown(name)}, so no machine would wake it",
            "Check the name, or place it first: ledger seat place NAME MACHINE",
        )
    fields = {"seat": name, **trigger, "note": data.get("note"), "status": WAKE_SET}
    return [edit(intent.subject, **fields, set_by=intent.actor)]


def _trigger(data: JsonObject, state: State, now: str) -> JsonObject | Refusal:
    if len(data.keys() & {"at", "after_seconds", "when"}) != 1:
        return refusal("invalid", "a wake takes exactly one of at, after_seconds and when")
    if "after_seconds" in data:
        return {"at": moments.after(now, data["after_seconds"])}
    try:
        if "at" in data:
            return {"at": moments.zoned(data["at"])}
        watched = names.subject(data["when"])
    except BadInput as error:
        return refusal("invalid", error.message)
    except (ValueError, OverflowError):
        return refusal("invalid", f"at must be an ISO 8601 time with a zone: {shown(data['at'])}")
    version = cites.current(state, [watched])[watched]
    return {"when": watched, "since": min(int(data.get("since", version)), version)}


def cancel_wake(intent: Intent, state: State, _now: str) -> Verdict:
    return unless_set(intent.subject, state) or [edit(intent.subject, status=WAKE_CANCELLED)]


def fire(subject: str) -> list[Edit]:
    return [edit(subject, status=WAKE_FIRED)]


def unless_set(subject: str, state: State) -> Refusal | None:
    wake = state.get(subject)
    if wake is None:
        return missing(subject)
    if wake.fields["status"] == WAKE_SET:
        return None
    return refusal(
        "bad-transition",
        f"{subject} was {wake.fields['status']} already",
        last_change(state, subject),
        "`ledger wake list` shows those that still wait.",
    )


CODES = {
    "different-command": "The name, or the approval, stands for another command.",
    "in-doubt": "The effect was started and has no outcome.",
}


def start(intent: Intent, state: State, now: str) -> Verdict:
    data, before = intent.data, Effect.find(state, names.name_of(intent.subject))
    if objection := _not_the_next_attempt(intent, state, before):
        return objection
    links = {
        link: names.fold(data[link]) if link in data else before and getattr(before, link)
        for link in ("task", "approval", "wake")
    }
    cited = ((before.cites or {}) if before else {}) | (intent.cites or {})
    fields: JsonObject = {
        "status": STARTED,
        "command": data["command"],
        "attempt": int(data["attempt"]),
        "token": data["token"],
        "actor": intent.actor,
        "machine": intent.machine,
        "started_at": now,
        "idempotent": data.get("idempotent") or (before and before.idempotent) or None,
        "cites": cited or None,
        **links,
    }
    effect = Effect(names.name_of(intent.subject), 0, **fields)
    # A failure has used its approval up. An attempt that never ended has not.
    resumes = bool(before and before.status != FAILED and before.approval == effect.approval)
    if objection := reason_not_to_run(effect, state, now, resumes=resumes):
        return objection
    edits = [edit(intent.subject, minor=False, **fields | dict.fromkeys(_OUTCOME))]
    if effect.approval:
        edits.append(
            edit(f"approval/{effect.approval}", minor=True, status=USED, used_by=effect.name)
        )
    return edits


def reason_not_to_run(effect: Effect, state: State, now: str, *, resumes: bool) -> Refusal | None:
    """Return why `effect` must not run now, if so. Its runner checks again just before it acts."""
    if moved := cites.moved(state, effect.cites):
        return refusal(
            "stale-cite",
            *what_moved(state, effect.cites or {}, moved),
            "Check that the action still makes sense, then cite the version that is there now.",
        )
    return (
        (not_actionable(f"task/{effect.task}", effect.actor, state) if effect.task else None)
        or _unapproved(effect, state, now, resumes)
        or (unless_set(f"wake/{effect.wake}", state) if effect.wake else None)
    )


def _unapproved(effect: Effect, state: State, now: str, resumes: bool) -> Refusal | None:
    if not effect.approval:
        return None
    subject, resumed = f"approval/{effect.approval}", effect.name if resumes else None
    return approval.unusable(
        subject, effect.command, state, now, actor=effect.actor, resumed=resumed
    )


def _not_the_next_attempt(intent: Intent, state: State, before: Effect | None) -> Refusal | None:
    data = intent.data
    if before is None:
        return None if data["attempt"] == 1 else missing(intent.subject, "Its first attempt is 1.")
    name, who = before.name, last_change(state, intent.subject)
    if before.command not in (None, data["command"]):
        return refusal(
            "different-command",
            f"{name} stands for another command: {command_line(before.command)}",
            who,
            "Repeat that command exactly, or give this one a new name.",
        )
    if data["attempt"] != before.attempt + 1:
        return refusal(
            "taken",
            f"{name} is at attempt {before.attempt}, which is {before.actor}'s: {before.status}",
            who,
            "Repeat the command to get its outcome.",
        )
    if before.status == STARTED and not (before.idempotent or data.get("idempotent")):
        return refusal("in-doubt", f"{name} was started and has no outcome", who, way_out(name))
    if before.status == SUCCEEDED or (before.status == FAILED and not data.get("retry")):
        again = "add --retry" if before.status == FAILED else "give it a new name"
        return refusal(
            "bad-transition", f"{name} has {before.status}", who, f"To run it again, {again}."
        )
    return None


def way_out(name: str) -> str:
    return (
        "Find out whether it happened, then: "
        f'ledger effect resolve {name} succeeded|failed|not_run --why "…"\n'
        "If repeating it does no harm, add --idempotent."
    )


def finish(intent: Intent, state: State, now: str) -> Verdict:
    """Record an outcome.

    What a process saw outranks what a person resolved. A replaced attempt changes nothing.
    """
    data, before = intent.data, Effect.find(state, names.name_of(intent.subject))
    named = {name: record_subject(data[name]) for name in ("stdout", "stderr") if name in data}
    records = {name: subject for name, subject in named.items() if state.get(subject)}
    exit_status = None if data["exit"] is None else int(data["exit"])
    status = NOT_RUN if exit_status is None else FAILED if exit_status else SUCCEEDED
    cut = data.get("cut") or records != named
    flags = {"cut": cut or None, "redacted": data.get("redacted") or None}
    fields: JsonObject = {"status": status, "exit": exit_status, "ended_at": now} | records | flags
    if intent.basis is not None and data["attempt"] > (before.attempt if before else 0):
        # A rescue has lost its start. It did happen, and must not happen again in silence.
        fields |= {"attempt": int(data["attempt"]), "token": data["token"], "started_at": now}
        fields |= {"actor": intent.actor, "machine": intent.machine}
        return [edit(intent.subject, minor=False, **dict.fromkeys(_OUTCOME) | fields)]
    if before is None:
        return missing(intent.subject, "An outcome follows a start: ledger run --help")
    is_current = (before.attempt, before.token) == (data["attempt"], data["token"])
    if not is_current or not (before.status == STARTED or before.resolved_by):
        return []
    if before.actor != intent.actor:
        return refusal(
            "not-owner",
            f"{before.name} was started by {before.actor}, not {intent.actor}",
            last_change(state, intent.subject),
            way_out(before.name),
        )
    return _ending(before, fields | {"resolved_by": None})


def resolve(intent: Intent, state: State, now: str) -> Verdict:
    before = Effect.find(state, names.name_of(intent.subject))
    evidence = record.evidence(intent, state)
    if isinstance(evidence, Refusal):
        return evidence
    if before is None:
        return missing(intent.subject)
    ran_twice = state.head.v > 1 and overruled_run(state, intent.subject)
    ran_twice = ran_twice or (state.head.v > 2 and overruled_start(state, intent.subject))
    if (before.status != STARTED and not ran_twice) or before.attempt != intent.data["attempt"]:
        return refusal(
            "bad-transition",
            f"attempt {intent.data['attempt']} of {before.name} is not in doubt: "
            f"it is at attempt {before.attempt}, {before.status}",
            last_change(state, intent.subject),
            f"Look at it again: ledger why {intent.subject}",
        )
    outcome = intent.data["outcome"]
    fields = {"status": outcome, "exit": {SUCCEEDED: 0, FAILED: 1}.get(outcome), "ended_at": now}
    found = {"resolved_by": intent.actor, "evidence": evidence or None}
    return _ending(before, fields | found)


def _ending(effect: Effect, fields: JsonObject) -> list[Edit]:
    fired = effect.wake and fields["status"] == SUCCEEDED
    return [edit(effect.subject, **fields), *(fire(f"wake/{effect.wake}") if fired else ())]


KINDS = {
    "effect.start": Kind(start, "effect", "either", exclusive=True),
    "effect.finish": Kind(finish, "effect", "either", reports=True),
    "effect.resolve": Kind(resolve, "effect", needs_why=True),
    "wake.set": Kind(set_wake, "wake", "new"),
    "wake.cancel": Kind(cancel_wake, "wake"),
}
