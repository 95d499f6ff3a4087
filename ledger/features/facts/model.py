"""A fact: any JSON value under a name, which may belong to a project.

What is known of its truth is in `check/NAME`, so that a dispute or a confirmation leaves the fact's
own version alone. An `allowance` lets one seat use its replaced values.
"""

import re
from contextlib import suppress

from ledger.kernel import names
from ledger.kernel.model import project
from ledger.kernel.model.tagging import Tags, cite_tags
from ledger.kernel.state import State, Subject
from ledger.kernel.values import Json, JsonObject, decode, same

ALLOW, DISPUTE, CONFIRM = "fact.allow", "fact.dispute", "fact.confirm"
DISPUTED, RECHECKED, CITING = "check:disputed", "check:due", "fact:cites:"
CHANGED = "fact:changed"
"""The tag of each fact that may have a replaced value."""
PROBES = "probes.json"
"""The file of a clone's own probes."""
_PROBE = "probe@"
_SYNONYMS = {
    "db": "database dbase",
    "host": "hostname server addr address ip",
    "url": "uri endpoint",
    "dir": "directory folder path",
    "user": "username login",
    "version": "ver",
    "env": "environment",
    "repo": "repository",
    "config": "cfg conf configuration",
    "max": "maximum",
    "min": "minimum",
    "count": "num number",
    "prod": "production prd",
    "staging": "stage stg",
    "dev": "development",
    "postgres": "postgresql pg",
    "mongo": "mongodb",
    "kubernetes": "kube",
    "app": "application",
    "mail": "email",
    "timezone": "tz",
    "conn": "connection",
    "lang": "language",
    "数据库": "库 资料库",
    "地址": "主机 主机名",
}
_USUAL = {other: word for word, others in _SYNONYMS.items() for other in others.split()}
_QUALIFIERS = {
    *("prod", "staging", "dev", "test", "qa", "local", "canary", "blue", "green", "old", "new"),
    *("previous", "prev", "legacy", "next", "backup", "replica", "standby", "fallback", "primary"),
    *(
        "secondary",
        "read",
        "write",
        "internal",
        "external",
        "public",
        "private",
        "source",
        "target",
    ),
}


def tags(subject: Subject) -> Tags:
    type_, fields = names.type_of(subject.subject), subject.fields
    if type_ == "allowance":
        return {allowances_of_seat(fields["seat"]): "", allowances_of_fact(fields["fact"]): ""}
    if type_ == "check":
        due = {RECHECKED: fields["due"]} if "due" in fields else {}
        return due | ({DISPUTED: ""} if "disputes" in fields else {})
    found = {of_project(fields["project"]): ""} if "project" in fields else {}
    found |= {CHANGED: ""} if subject.version > 1 else {}
    if "cites" in fields:
        found |= {f"{CITING}{name}@{version}": "" for name, version in fields["cites"].items()}
        found |= cite_tags(subject)
    return found


def check(state: State, name: str) -> JsonObject:
    """A fact's `disputes`, last confirmation, `evidence`, recheck, and the operator's word."""
    return found.fields if (found := state.get(f"check/{name}")) else {}


def probe_on(machine: str) -> str:
    """The name under which a machine's probe disputes. No actor can have it."""
    return _PROBE + machine


def probe_machine(disputer: str) -> str | None:
    return disputer.removeprefix(_PROBE) if disputer.startswith(_PROBE) else None


def agree(one: Json, other: Json) -> bool:
    """The text `5432` agrees with the number."""
    return same(one, other) or same(as_typed(one, other), as_typed(other, one))


def as_typed(text: Json, like: Json) -> Json:
    """A typed or printed value, read as JSON if the value that it is set against is no string."""
    if isinstance(text, str) and not isinstance(like, str):
        with suppress(ValueError, RecursionError):
            return decode(text)
    return text


def words(name: str) -> list[str]:
    """The words of a name, each in its usual spelling and in the singular."""
    found = []
    for word in filter(None, re.split(r"[._-]|(\d+)", name)):
        is_plural = len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "ps", "gres"))
        word = _USUAL.get(word) or word[: -1 if is_plural else None]
        found.append(_USUAL.get(word, word))
    return found


def name_key(name: str) -> str:
    """What a name shares with its other spellings: its letters, sorted, and its numbers."""
    parts = words(name)
    letters = sorted("".join(word for word in parts if not word.isdecimal()))
    return " ".join(["".join(letters), *filter(str.isdecimal, parts)])


def differ_on_purpose(one: str, other: str) -> bool:
    """Whether a number or a word such as `staging` tells two names apart."""
    return any(w.isdecimal() or w in _QUALIFIERS for w in set(words(one)) ^ set(words(other)))


def of_project(name: str) -> str:
    return project.tag(name, "fact")


def allowance(seat: str, fact: str) -> str:
    """The subject that holds a seat's leave to use a fact's replaced values."""
    return f"allowance/{names.hashed(f'{seat} {fact}')}"


def allowances_of_seat(seat: str) -> str:
    return f"allowance:seat:{seat}"


def allowances_of_fact(fact: str) -> str:
    return f"allowance:fact:{fact}"
