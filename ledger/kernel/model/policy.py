"""Policy: who may write what, and what "done" takes. It lives in the log like any subject."""

from fnmatch import fnmatchcase
from typing import NamedTuple

from ledger.kernel import names
from ledger.kernel.state import State
from ledger.kernel.values import Json, JsonObject

SUBJECT = "policy/main"
SET = "policy.set"
KEY_SECTIONS = ("keys", "administrator")


class Policy(NamedTuple):
    """The sections of the policy in force. With none, everything is open."""

    sections: JsonObject

    @classmethod
    def read(cls, state: State) -> "Policy":
        subject = state.get(SUBJECT)
        return cls(subject.fields) if subject else _OPEN

    def section(self, name: str) -> JsonObject:
        return dict(self.sections.get(name) or {})

    @property
    def allowed_secrets(self) -> list[str]:
        return list(self.section("secrets").get("allow", ()))

    @property
    def lease_seconds(self) -> float:
        """How long a machine may act on the hub's last answer without asking again."""
        return float(str(self.section("gate").get("lease", 0)).strip().rstrip("sS"))

    @property
    def silence_seconds(self) -> int:
        """How long a seat that holds work may be inactive before it needs the operator."""
        text = self.section("gate").get("silence", "1h").strip().lower()
        return int(text[:-1]) * {"s": 1, "m": 60, "h": 3600, "d": 86400}[text[-1]]

    @property
    def keys(self) -> dict[str, list[str]]:
        """The public keys of each actor that has any."""
        section = self.sections.get("keys")
        return {names.fold(a): lines for a, lines in section.items() if lines} if section else {}

    @property
    def administrator(self) -> str | None:
        """Who may change anyone's keys."""
        return names.fold(self.sections.get("administrator", "")) or None

    def without_keys(self) -> JsonObject:
        return {name: each for name, each in self.sections.items() if name not in KEY_SECTIONS}

    def roles_of(self, actor: str) -> dict[str, JsonObject]:
        roles = self.section("roles").items()
        return {name: role for name, role in roles if matches(actor, role["members"])}

    def names_actor(self, actor: str) -> bool:
        """Whether a role lists `actor` by name, and not by a pattern."""
        roles = self.section("roles").values()
        return any(actor in map(names.fold, role["members"]) for role in roles)

    def matching(self, section: str, text: str) -> dict[str, Json]:
        """The items of a section whose keys, read as patterns, match `text`."""
        items = self.sections.get(section)
        return {key: value for key, value in items.items() if matches(text, [key])} if items else {}


_OPEN = Policy({})


def applier(state: State) -> str | None:
    """Who applied the policy in force."""
    subject = state.get(SUBJECT)
    applied = state.entry(subject.seq) if subject else None
    return applied.intent.principal if applied else None


def is_operator(state: State, actor: str) -> bool:
    """The administrator or, where the policy names none, any actor that is no seat."""
    administrator = Policy.read(state).administrator
    return actor == administrator if administrator else state.get(f"seat/{actor}") is None


def closest(matching: dict[str, Json], text: str) -> Json:
    """Return the value of the pattern equal to `text`, else of the longest, else None."""
    best = max(matching, key=lambda key: (names.fold(key) == text, len(key), key), default=None)
    return None if best is None else matching[best]


def matches(text: str, patterns: list[str]) -> bool:
    return any(fnmatchcase(text, names.fold(pattern)) for pattern in patterns)
