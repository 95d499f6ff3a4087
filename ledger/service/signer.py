"""Sign what is typed at this clone, where the policy asks for a signature."""

from collections.abc import Callable
from pathlib import Path

from ledger.kernel.errors import BadInput
from ledger.kernel.intent import Intent
from ledger.kernel.model.policy import Policy
from ledger.kernel.names import UPGRADE
from ledger.kernel.rules import signatures
from ledger.kernel.rules.decide import kind_named
from ledger.kernel.text import shown
from ledger.storage.replica.replica import Replica

KeyFile = Callable[[str], Path | None]
"""The key file that the user has named for an actor."""


class Signer:
    """Signs by the policy as this clone knew it when the command began."""

    def __init__(self, replica: Replica, key_file: KeyFile) -> None:
        self._replica, self._key_file = replica, key_file
        self._policy, self._namespace = replica.read(
            lambda state: (Policy.read(state), signatures.namespace(state)), quietly=True
        )

    def warning_for(self, actor: str, cause: str) -> str | None:
        """For something that will write as `actor` later on, and has no key."""
        if actor not in self._policy.keys:
            return None
        return (
            f"{actor} must sign, but {cause}, so the console's writes will be rejected. "
            f"Name the key: ledger use --as {actor} --signing-key FILE"
        )

    def signs_for(self, actor: str) -> bool:
        return actor in self._policy.keys and self._key_file(actor) is not None

    def is_due(self, intent: Intent) -> bool:
        return bool(signatures.signers(intent, self._policy))

    def signed(self, intent: Intent) -> Intent:
        """With no key named it goes unsigned, and the rules log the attempt. Hold no lock."""
        file = self._key_file(intent.principal) if self.is_due(intent) else None
        if file is None:
            return intent
        from ledger.kernel.sshsig import Signature
        from ledger.service import ssh_keys

        may_prompt = self._replica.reporter.may_prompt
        intent = self._with_terms(intent, tell=may_prompt)
        message = signatures.message(intent)
        signature = ssh_keys.sign(file, self._namespace, message, may_prompt=may_prompt)
        if Signature.parse(signature).lacks_touch:
            raise BadInput(f"{signatures.UNTOUCHED}. Nothing was written.", code="signing-key")
        return intent._replace(signature=signature)

    def signed_or_refused(self, intent: Intent) -> Intent:
        """For the ledger's own kinds, whose commands act on the entry being accepted."""
        if self.is_due(intent) and self._key_file(intent.principal) is None:
            raise BadInput(
                f"only {intent.principal} may speak as {intent.principal}, and no signing key is "
                "named. Set LEDGER_SIGNING_KEY, or act under your own name. Nothing was written.",
                code="signing-key",
            )
        kind = kind_named(intent.kind)
        if self._policy.keys and not self.is_due(intent):
            unsigned = self._replica.read(lambda s: signatures.check(intent, s, kind), quietly=True)
            if unsigned and intent.kind != UPGRADE:
                raise BadInput(f"{unsigned.message} Nothing was written.", code="signing-key")
        return self.signed(intent)

    def _with_terms(self, intent: Intent, *, tell: bool) -> Intent:
        kind = kind_named(intent.kind)
        terms_of = kind.terms if kind else None
        if terms_of is None or not isinstance(intent.data, dict) or "terms" in intent.data:
            return intent
        terms = self._replica.read(lambda state: terms_of(state, intent.subject), quietly=True)
        if terms and tell:
            said = f"signing {intent.kind} {intent.subject}: {shown(terms, None)}"
            self._replica.reporter.notice(said)
        return intent._replace(data=intent.data | {"terms": terms}) if terms else intent
