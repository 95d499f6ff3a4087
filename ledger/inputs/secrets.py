"""Refuse secrets in input, since the log is permanent and is pushed at once."""

from collections.abc import Sequence

from ledger.inputs.source import encoding_of
from ledger.kernel import names, secrets
from ledger.kernel.errors import BadInput
from ledger.kernel.intent import Intent
from ledger.kernel.model import policy, redaction
from ledger.kernel.rules.decide import kind_named
from ledger.kernel.secrets import find as find
from ledger.kernel.values import encode


def refuse_in_intent(text: str, allowed: Sequence[str], *, delivered: bool = False) -> None:
    if found := find(text, allowed, delivered=delivered):
        raise _refusal(f"the intent holds what looks like {found[0].name}")


def find_in_bytes(
    content: bytes, allowed: Sequence[str], *, delivered: bool = False
) -> tuple[secrets.Shape, int] | None:
    """As `find`, in any file. Secrets are ASCII, so without its zero bytes any file shows them."""
    text = content.decode(encoding_of(content), "replace")
    found = find(text, allowed, delivered=delivered)
    for secret in () if found or delivered else secrets.labelled(text):
        if not secrets.is_allowed(secret, allowed):
            return secrets.LABELLED, text.count("\n", 0, text.index(secret)) + 1
    if found or 0 not in content:
        return found
    return find(content.replace(b"\0", b"").decode("latin-1"), allowed, delivered=delivered)


def refuse_in_file(
    name: str, content: bytes, allowed: Sequence[str], *, delivered: bool = False
) -> None:
    if found := find_in_bytes(content, allowed, delivered=delivered):
        raise _refusal(f"line {found[1]} of {name} holds what looks like {found[0].name}")


def refuse_named(intent: Intent, allowed: Sequence[str]) -> None:
    """Refuse a secret that its name or a label gives away.

    The policy may name what it allows, and a report of what has happened must be logged.
    """
    if intent.kind == policy.SET or not isinstance(intent.data, dict):
        return
    if not secrets.may_name_one(encode([intent.subject, intent.data, intent.why])):
        return
    if (kind := kind_named(intent.kind)) and kind.reports:
        return
    users_own = redaction.text_fields(names.type_of(intent.subject))
    for field, value in (*intent.data.items(), ("why", intent.why)):
        name = secrets.name_of_field(intent.subject, field) if field in users_own else ""
        found = secrets.named(value, name)
        if not all(secrets.is_allowed(each, allowed) for each in found):
            raise _refusal("the intent holds what looks like a secret, under the name of one")


def _refusal(finding: str) -> BadInput:
    return BadInput(
        f"{finding}. The log is permanent and gets pushed, so say where the secret is kept "
        "instead. If it is no secret, add a pattern for it under secrets.allow in the policy",
        code="secret",
    )
