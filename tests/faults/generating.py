"""Seeded values: ones that fit a schema, and ones spoiled in a single place."""

import os
import resource
import signal
import traceback

from ledger.kernel.intent import Intent
from ledger.kernel.model import schemas
from ledger.kernel.rules.decide import kind_named
from tests.faults.interrupting import LONG

EFFORT = 10 if LONG else 1
ACTORS = ["amai", "bo", "ops"]
NAMES = [*ACTORS, "a", "b", "amai.a", "shared.a", "任务"]
HASH = "ab" * 32
TEXTS = [" ", "A B", "*", "[", "a/../b", "/", "a\n", "\x00\x1b[2J", "\u2028", "İß", "😀" * 99, "٣"]
TEXTS += ["2026-01-01T00:00:00Z", "9999-12-31T23:59:59-23:00", "0001-01-01T00:00:00+23:00", HASH]
ODD = [None, True, 0, -1, 1.0, 0.5, 2**53, 2**64, 10**400, -1e308, "", [], {}, [[]], [None], *TEXTS]
ODD += [{"": None}, {"a": {"b": []}}, ["a", "a"], HASH + "\n", HASH[1:] + "\n", "x" * 2000]


def fitting(chance, schema, words):
    """Mostly valid. `words` are names and subjects that are worth referring to."""
    if not isinstance(schema, dict) or not schema.keys() - {"description", "default"}:
        return chance.choice(ODD)
    if "enum" in schema or "const" in schema:
        return chance.choice(schema.get("enum") or [schema["const"]])
    if "type" not in schema:
        return fitting(
            chance, chance.choice(schema.get("anyOf") or schema.get("oneOf") or [0]), words
        )
    type_ = chance.choice(schema["type"]) if isinstance(schema["type"], list) else schema["type"]
    if type_ == "object":
        return _object(chance, schema, words)
    if type_ == "array":
        length = schema.get("minItems", 0) + chance.randrange(2)
        return [fitting(chance, schema.get("items"), words) for _ in range(length)]
    if type_ in ("integer", "number"):
        low = schema.get("minimum", 1)
        return chance.choice([low, low, low, low + 1, float(low), schema.get("maximum", 10**30)])
    if "pattern" in schema:
        stamp = "T" in schema["pattern"]
        return "2026-01-01T00:00:00.000Z" if stamp else HASH[: schema.get("maxLength", 64)]
    choices = {"string": words if chance.random() < 0.8 else TEXTS, "boolean": [True, False]}
    return chance.choice(choices.get(type_, [None]))


def _object(chance, schema, words):
    value = {
        field: fitting(chance, part, words)
        for field, part in schema.get("properties", {}).items()
        if field in schema.get("required", ()) or chance.random() < 0.3
    }
    if schema.get("additionalProperties") is not False and chance.random() < 0.6:
        value[chance.choice(words)] = fitting(chance, schema.get("additionalProperties"), words)
    return value


def spoiled(chance, value):
    if not value or not isinstance(value, dict | list) or chance.random() < 0.1:
        return (
            value + "\n" if isinstance(value, str) and chance.random() < 0.3 else chance.choice(ODD)
        )
    copy = value.copy()
    place = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    copy[place] = spoiled(chance, value[place])
    if chance.random() < 0.1:
        del copy[place]
    return copy


def mangled(chance, data):
    marks = b'" \\ { [ ] } : , \n \r \x00 \xff - ? & * *a &a ! !! %YAML | > \\ud800 1e999 <<: ---'
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(data) + 1)
        piece = chance.choice([b"", chance.randbytes(1), data[at // 2 : at], *marks.split(b" ")])
        data = data[:at] + piece * chance.choice([1, 1, 1, 300]) + data[at + chance.randrange(4) :]
    return data


def some_intent(chance, state):
    """Of any kind, and likely enough to be accepted that the state grows rich."""
    kinds = [each for each in schemas.kinds() if schemas.since(each) <= state.head.v]
    kind = chance.choice([each for each in kinds if not each.startswith("ledger.")])
    type_, actor = kind_named(kind).subject_type, chance.choice(ACTORS)
    known = [subject.subject for subject in state.subjects()]
    fresh = [f"{type_}/{name}" for name in (actor, f"{actor}.a", chance.choice(NAMES))]
    fresh.append(f"{type_}/{HASH if type_ == 'record' else state.head.seq}")
    old = [subject for subject in known if subject.startswith(f"{type_}/")][:4]
    subject = chance.choice(old if old and chance.random() < 0.6 else fresh)
    words = [*NAMES, *chance.sample(known, min(len(known), 5))]
    data = fitting(chance, schemas.load(kind), words)
    cited = state.get(chance.choice(known)) if known and chance.random() < 0.3 else None
    return Intent(
        *(f"i{state.head.seq}", kind, actor, "mac-1", subject),
        data=spoiled(chance, data) if chance.random() < 0.05 else data,
        expect=chance.choice(["any"] * 8 + [None, 1]),
        why=chance.choice(["because"] * 8 + TEXTS[:1] + [None]),
        cites={cited.subject: cited.version} if cited else None,
        minor=chance.random() < 0.03 or None,
    )


def capped(work, seconds=300, megabytes=400):
    """Run `work` in a child that may take only so long, and only so much more memory."""
    if (child := os.fork()) == 0:
        status = 1
        try:
            signal.alarm(seconds * EFFORT)
            if os.path.exists("/proc/self/statm"):  # A Mac does not enforce this limit.
                with open("/proc/self/statm") as sizes:
                    limit = int(sizes.read().split()[0]) * resource.getpagesize()
                resource.setrlimit(resource.RLIMIT_AS, (limit + megabytes * 2**20,) * 2)
            work()
            status = 0
        except BaseException:
            os.write(2, traceback.format_exc().encode(errors="replace"))
        finally:
            os._exit(status)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 0
