"""The parts of a brief that others wait for: effects, messages, approvals, feedback and claims."""

from ledger.core import moments
from ledger.core.state import State
from ledger.memory.brief_work import LISTED
from ledger.memory.fitting import Part
from ledger.model import approval, claim, effect, feedback, message
from ledger.replica.replica import Replica


def _part(title: str, items: list[str], command: str) -> Part:
    return Part(title, items[:LISTED], command, len(items[LISTED:]))


def effects(replica: Replica, state: State, seat: str) -> Part:
    """All that have no outcome: a seat without its context does not know of a running one."""
    items = []
    for each in effect.without_outcome(state, seat):
        from ledger.work import runners

        advice = {
            runners.RUNNING: "It is still running here",
            runners.REPORTED: "It has ended, and its outcome is in the outbox",
            runners.NOT_BEGUN: "It has not run, and repeating its command runs it",
        }.get(
            runners.standing(replica, each),
            f"Find out whether it happened before you repeat it: ledger effect resolve {each.name}",
        )
        command = effect.command_line(each.command)
        items.append(f"{each.name}, started on {each.machine}: {command}. {advice}")
    return _part("Effects in doubt", items, "ledger effect list")


def messages(state: State, seat: str, now: str) -> list[Part]:
    inbox = message.inbox(state, seat)
    owed = [
        f"{each.name}, to {each.sender}, {'OVERDUE since' if each.is_overdue(now) else 'by'} "
        f"{moments.minute(str(each.due))}: {each.text}"
        for each in sorted(inbox, key=lambda each: each.due or "")
        if each.owed
    ]
    unseen = [f"{each.name}, from {each.sender}: {each.text}" for each in inbox if not each.owed]
    command = "ledger message inbox"
    return [_part("You owe", owed, command), _part("Unseen messages", unseen, command)]


def severe_feedback(state: State, seat: str) -> Part:
    given = [each.fields for each in state.tagged(feedback.severe(seat), limit=5, reverse=True)]
    items = [
        f"{fields['severity']} ({feedback.grade(fields['severity'])}), from {fields['by']} "
        f"on {fields['about']}: {fields['text']}"
        for fields in given
    ]
    more = state.count(feedback.severe(seat)) - len(items)
    return Part("Severe feedback", items, "ledger log --kind feedback.give", more)


def approvals(state: State, seat: str, now: str) -> Part:
    asked = (approval.Approval.of(each) for each in state.tagged("approval:open"))
    items = [f"{a.name} is {a.standing(state, now)}: {a.text}" for a in asked if a.asker == seat]
    return _part("Approvals that you asked for", items, "ledger approval list")


def claims(state: State, seat: str, now: str) -> Part:
    held = (each for each in claim.of(state.get(f"claim/{seat}")) if each.expires > now)
    items = [f"{each.path} in {each.project}, until {each.expires[11:16]} UTC" for each in held]
    return _part("Files that you claim", items, "ledger claim list")
