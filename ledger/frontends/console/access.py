"""Who gets in: where this clone's console listens, its sign-in links, and their cookies.

A link and a cookie are each a dated token, signed with one secret that stays in this clone.
Replacing that secret ends them all, in a console that is running too.
"""

import os
from hashlib import sha256

from itsdangerous import BadSignature, TimestampSigner

from ledger.alerts.alerts import CONSOLE
from ledger.kernel.values import Json, JsonObject
from ledger.service.client import Client
from ledger.storage.git import files

LINK_SECONDS = 3600
COOKIE_SECONDS = 30 * 86400
_LIFETIMES = {"link": LINK_SECONDS, "cookie": COOKIE_SECONDS}


class Access:
    def __init__(self, client: Client, actor: str | None = None) -> None:
        """Without `actor`, it is the one as whom the console last ran."""
        self._file = client.local / CONSOLE
        self.actor: str = actor or self.settings.get("actor") or client.actor
        self.cookie = f"ledger-{sha256(os.fsencode(client.root)).hexdigest()[:8]}"
        """Browsers share cookies between ports, so each ledger has a name of its own."""

    @property
    def settings(self) -> JsonObject:
        return files.read_json(self._file)

    def save(self, **changes: Json) -> None:
        new = {"secret": os.urandom(32).hex()} | self.settings | changes
        files.write_json(self._file, new, 0o600, flush=True)

    def revoke(self) -> None:
        self.save(secret=os.urandom(32).hex())

    def link(self) -> str:
        return f"{self.settings['address']}/sign-in?token={self.token('link')}"

    def token(self, use: str) -> str:
        return self._signer(use).sign(os.urandom(4).hex()).decode()

    def admits(self, use: str, token: str | None) -> bool:
        try:
            self._signer(use).unsign(token or "", _LIFETIMES[use])
        except BadSignature:
            return False
        return True

    def _signer(self, use: str) -> TimestampSigner:
        secret = self.settings.get("secret") or os.urandom(32)  # With none, nobody gets in.
        return TimestampSigner(secret, f"{use} {self.actor}", digest_method=sha256)
