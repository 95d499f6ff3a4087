"""File claims: no two seats hold paths that overlap."""

from ledger.features.claims import globs, model
from ledger.features.claims.globs import TooIntricate
from ledger.features.claims.model import Claim
from ledger.kernel import moments, names
from ledger.kernel.intent import Intent
from ledger.kernel.model import machine
from ledger.kernel.rules.verdict import Edit, Kind, Refusal, Verdict, last_change, refusal
from ledger.kernel.state import State
from ledger.kernel.text import one_line, shown
from ledger.kernel.values import JsonObject, present

_MOST_PER_SEAT = 1000
MOST_STEPS = 2_000_000


def has_escapes(state: State) -> bool:
    """Whether a backslash in a claimed path makes the next character plain."""
    return state.head.v >= 2


def comparison(state: State, most_steps: int | None = None) -> globs.Comparison:
    return globs.Comparison(most_steps) if has_escapes(state) else globs.FnmatchComparison()


def take(intent: Intent, state: State, now: str) -> Verdict:
    if objection := _malformed(intent) or _not_own(intent):
        return objection
    project, paths = _project(intent), _paths(intent)
    for path in paths.values() if has_escapes(state) else ():
        if problem := globs.problem(path):
            return refusal("invalid", f"{shown(path)} {problem}")
    others = [claim for claim in model.logged(state, project) if claim.seat != intent.actor]
    try:
        theirs = (claim.path for claim in others)
        shared = globs.overlapping(theirs, paths.values(), comparison(state, MOST_STEPS))
    except TooIntricate:
        return refusal(
            "invalid",
            f"comparing these paths with the {len(others):,} claims of other seats in {project} "
            f"takes over {MOST_STEPS:,} steps",
            "Take fewer at once, or claim their folder.",
        )
    rivals = [claim for claim in others if claim.path in shared]
    lapsed_by = machine.slowest_clock(state, now)
    if held := [claim for claim in rivals if claim.expires > lapsed_by]:
        grace = f"Clocks may differ, so it holds for {machine.SKEW_SECONDS} s more than that."
        note = grace if held[0].expires <= now else ""
        return refusal("taken", *map(in_words, held[:10]), note, way_out(held[0]))
    terms = _terms(now, intent.data.get("ttl_seconds", model.TTL_SECONDS), intent.why)
    taken = {f"{project}:{path}": terms for path in paths.values()}
    own = model.of(state.get(intent.subject))
    replaced = {
        claim.field
        for claim in own
        if claim.expires <= now
        or (claim.project == project and globs.identity(claim.path) in paths)
    }
    if len(own) - len(replaced) + len(taken) > _MOST_PER_SEAT:
        return refusal(
            "invalid",
            f"a seat holds up to {_MOST_PER_SEAT:,} claims, and {intent.actor} has {len(own):,}",
            "Release some, or claim folders and globs.",
        )
    displaced = (
        Edit(f"claim/{seat}", {}, tuple(claim.field for claim in rivals if claim.seat == seat))
        for seat in sorted({claim.seat for claim in rivals})
    )
    return [Edit(intent.subject, taken, tuple(sorted(replaced - taken.keys()))), *displaced]


def renew(intent: Intent, state: State, now: str) -> Verdict:
    """Extend claims. A lapsed claim can be renewed for as long as nobody has taken it."""
    chosen = _malformed(intent) or _not_own(intent) or _chosen(intent, state)
    if isinstance(chosen, Refusal):
        return chosen
    if not chosen:
        return _not_held(intent, state, "nothing")
    ttl = intent.data.get("ttl_seconds")
    terms = {c.field: _terms(now, ttl or c.ttl_seconds, intent.why or c.why) for c in chosen}
    return [Edit(intent.subject, terms, minor=True)]


def release(intent: Intent, state: State, _now: str) -> Verdict:
    objection = _malformed(intent) or (None if (intent.why or "").strip() else _not_own(intent))
    chosen = objection or _chosen(intent, state)
    if isinstance(chosen, Refusal):
        return chosen
    return [Edit(intent.subject, {}, tuple(claim.field for claim in chosen))] if chosen else []


def in_words(claim: Claim) -> str:
    until = claim.expires[:19].replace("T", " ")
    why = f': "{one_line(claim.why, 200)}"' if claim.why else ""
    return f"{claim.seat} holds {one_line(claim.path)} in {claim.project} until {until} UTC{why}"


def way_out(claim: Claim) -> str:
    return (
        f"Wait, or ask: ledger message send {claim.seat} TEXT. "
        f'If that seat is gone: ledger claim release --seat {claim.seat} --why "…"'
    )


def _terms(now: str, ttl_seconds: float, why: str | None) -> JsonObject:
    reason = why and one_line(why, 200)
    return present(expires=moments.after(now, ttl_seconds), ttl_seconds=ttl_seconds, why=reason)


def _project(intent: Intent) -> str:
    return names.fold(intent.data["project"])


def _paths(intent: Intent) -> dict[str, str]:
    tidied = filter(None, map(globs.tidy, intent.data.get("paths", ())))
    return {globs.identity(path): path for path in tidied}


def _chosen(intent: Intent, state: State) -> list[Claim] | Refusal:
    """The claims that the intent names, or all of them in its project."""
    own = [c for c in model.of(state.get(intent.subject)) if c.project == _project(intent)]
    held, paths = {globs.identity(claim.path): claim for claim in own}, _paths(intent)
    if has_escapes(state):  # A name is escaped only while it exists, which may have changed since.
        plain = {globs.unescaped(key): key for key in held}
        paths = {
            key if key in held else plain.get(globs.unescaped(key), key): path
            for key, path in paths.items()
        }
    if unheld := [path for key, path in paths.items() if key not in held]:
        return _not_held(intent, state, f"no claim on {one_line(unheld[0])}")
    return [held[key] for key in paths or held]


def _not_held(intent: Intent, state: State, what: str) -> Refusal:
    return refusal(
        "not-owner",
        f"{names.name_of(intent.subject)} holds {what} in {_project(intent)}",
        last_change(state, intent.subject),
        "It may have lapsed and been taken. See who holds what: ledger claim list",
    )


def _malformed(intent: Intent) -> Refusal | None:
    if not names.is_name(_project(intent)):
        return refusal("invalid", f"the project {shown(_project(intent))}: {names.RULE}")
    for path in intent.data.get("paths", ()):
        if globs.tidy(path) is None:
            return refusal("invalid", f"{shown(path)} is not a path from the project's root")
    return None


def _not_own(intent: Intent) -> Refusal | None:
    if intent.subject == f"claim/{intent.actor}":
        return None
    return refusal(
        "not-owner",
        f"the claims of {intent.actor} are claim/{intent.actor}, not {intent.subject}",
        "Another seat's can only be released, with --why.",
    )


KINDS = {
    "claim.take": Kind(take, "claim", "either", exclusive=True),
    "claim.renew": Kind(renew, "claim", "either", exclusive=True),
    "claim.release": Kind(release, "claim", "either"),
}
