"""What a task's earlier holders left for whoever has it now: checkpoints and corrections."""

from itertools import takewhile

from ledger.features.memory import model
from ledger.features.plan import model as task
from ledger.kernel.state import as_of, required, steps
from ledger.service.extension_types import Part
from ledger.storage.index.reader import Reader
from ledger.storage.replica import clock

_MOST_TASKS = _MOST_HOLDERS = 3
_MOST_CORRECTIONS = 10


def parts(state: Reader, seat: str) -> list[Part]:
    """For the brief: one for each task of the seat's that another has worked on."""
    held = sorted(state.tagged(task.held_by(seat)), key=lambda each: -each.seq)[:_MOST_TASKS]
    current = task.current(state, seat)
    return [
        Part.of(
            16,
            f"Handed on with {each.name}",
            left_for(
                state, each.subject, seat, with_proof=each != current or not each.fields.get("turn")
            ),
            f"ledger why {each.subject}",
        )
        for each in held
    ]


def left_for(state: Reader, subject: str, seat: str, *, with_proof: bool) -> list[str]:
    """The last holder's first."""
    started: dict[str, tuple[int, int]] = {}
    for step in steps(state, subject):
        fields = step.after.fields if step.after and step.changed else {}
        if (
            fields.get("status") == task.IN_PROGRESS
            and (holder := fields.get("owner", seat)) != seat
        ):
            first, last = started.pop(holder, (step.entry.seq, step.entry.seq))
            started[holder] = first, step.entry.seq if step.entry.intent.actor == holder else last
    fields = required(state, subject).fields
    proof = {"Last proven": fields.get("proven"), "Its next step": fields.get("next")}
    items = [f"{k}: {v}" for k, v in proof.items() if v and started and with_proof]
    for holder in list(reversed(started))[:_MOST_HOLDERS]:
        items += _saved_during(state, holder, subject, *started[holder])
    return items


def _saved_during(state: Reader, holder: str, subject: str, first: int, last: int) -> list[str]:
    """What `holder` saved from when it took the task, until it turned to another.

    That may be after it lost the task, since a dead machine's last checkpoint can come late.
    """
    turned = state.entries(
        "WHERE seq > ? AND actor = ? AND kind IN ('task.claim', 'task.prove') AND subject != ?"
        " AND status = 'accepted' ORDER BY seq LIMIT 1",
        *(last, holder, subject),
    )
    end, name = next((each.seq for each in turned), state.head.seq), model.checkpoint_of(holder)
    until_then = takewhile(lambda each: each.seq <= end, state.history(name))
    saves = [each for each in until_then if each.seq > first and each.receipt.changes]
    if not saves or not (saved := as_of(state, name, saves[-1].seq)):
        return []
    before, fields = as_of(state, name, first), saved.fields
    own = {field for each in saves for field in each.intent.data}
    earlier = before.fields.get("corrections", ()) if before else ()
    corrections = [each for each in fields.get("corrections", ()) if each not in earlier]
    when = f"{name} of {clock.local(fields['at'], 'minutes')}"
    return [
        *(
            f"{k.title()}, by {when}: {fields[k]}"
            for k in ("doing", "next")
            if k in own and fields.get(k)
        ),
        *(f"Correction to {holder}: {each}" for each in corrections[::-1][:_MOST_CORRECTIONS]),
        f"All of it: ledger show {name} --at {saves[-1].seq}",
    ]
