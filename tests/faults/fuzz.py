"""Fuzz one of our parsers, under a cap on memory and on the time that one input may take.

    python -m tests.faults.fuzz PARSER [SECONDS [FIRST_SEED]]

Each input comes from a seed of its own, so a finding is repeated by starting at that seed. A parser
may answer, or raise BadInput. Anything else is a finding, and so is an answer that a check refutes.
"""

import io
import json
import random
import resource
import shlex
import signal
import sqlite3
import sys
import tempfile
import time
import traceback
from contextlib import closing, suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from types import SimpleNamespace

from ledger.features.claims import globs
from ledger.features.importers import rows
from ledger.features.importers.state import document
from ledger.features.importers.table import Table, TableMap
from ledger.frontends.hosts import programs
from ledger.inputs import documents, json_text, times
from ledger.inputs.source import Source
from ledger.inputs.validate_intent import IntentValidator
from ledger.kernel.errors import BadInput
from tests.faults.generating import ODD, TEXTS, mangled, spoiled
from tests.faults.test_fuzzing import INTENT, YAML
from tests.features.claims import released_globs
from tests.features.claims.pairs import overlap

MEGABYTES = 600
SECONDS_AN_INPUT = 3


def soup(chance, pieces, longest):
    """A few pieces at random. Now and then some are repeated up to `longest` characters."""
    chosen = [chance.choice(TEXTS if chance.random() < 0.03 else pieces) for _ in range(12)]
    chosen = chosen[: chance.randint(1, 12)]
    if chance.random() < 0.01:
        at = chance.randrange(len(chosen))
        run = "".join(chosen[at : at + chance.randint(1, 3)])
        chosen[at] = run * (longest // max(len(run), 1) * 9 // 10)
    return "".join(chosen)[:longest]


def _as_a_file(chance, folder, name, text):
    data = text.encode(chance.choice(["utf-8"] * 6 + ["utf-8-sig", "utf-16", "utf-32"]))
    data = mangled(chance, data)[:200_000] if chance.random() < 0.6 else data
    (folder / name).write_bytes(data)
    with suppress(BadInput):
        door = IntentValidator(lambda: "ops", "mac-1", ())
        for _, request in documents.intents(str(folder / name)):
            door.admit(request)
    with suppress(BadInput):
        document.parse(name, data)


def fuzz_json(chance, folder):
    value = [spoiled(chance, INTENT) for _ in range(chance.randint(1, 3))]
    text = json.dumps(value, indent=chance.choice([None, 1]), ensure_ascii=chance.random() < 0.5)
    assert [v for _, v in json_text.values(Source("in", io.BytesIO(text.encode())))] == value
    if chance.random() < 0.4:
        text = soup(chance, [*'[]{}",:\\ \n-.e019', '"a":', "null", "NaN", "\\ud800"], 100_000)
    _as_a_file(chance, folder, chance.choice(["in.json", "in.jsonl"]), text)
    json_text.parse(text, "the value")


def fuzz_yaml(chance, folder):
    pieces = [*"[]{}\"',\\ \n\t#?|>", "- ", "a: ", "&a ", "*a ", "<<: ", "!!str ", "---\n", "..."]
    pieces += ["%YAML 1.1\n", "%TAG ! ", "1e3", "0", "~", "\\U", "\\x", "\n  ", "kind: fact.set\n"]
    texts = [YAML, json.dumps(spoiled(chance, INTENT)), soup(chance, pieces, 10_000)]
    _as_a_file(chance, folder, "in.yaml", chance.choice(texts))


def fuzz_times(chance, _folder):
    pieces = [*"0123459 :-/.+,TZ年月日点分周上٣²", "2026", "9999", "0001", "12", "31", "24", "60"]
    pieces += ["ago", "in ", "h", "d", "w", "pm", "next ", "friday", "sep", "today", "utc", "下午"]
    text = soup(chance, pieces, 300)
    if chance.random() < 0.5:
        sound = ["2026-09-11T14:00:59.5+08:00", "9999-12-31 23:59", "0001/1/1", "11 sep 2026 2pm"]
        text = mangled(chance, chance.choice(sound).encode()).decode(errors="surrogateescape")
    now = datetime(2026, 3, 8, 7, tzinfo=UTC)
    with suppress(BadInput):
        assert times.duration(text) >= 0
    with suppress(ValueError):  # An importer's way to refuse a cell.
        rows.moment(chance.choice([text, text, *ODD]), "time")
    stamp = times.moment(text, future=chance.random() < 0.5, now=now)
    assert times.moment(stamp) == stamp
    times.end(text, now=now)


def fuzz_tables(chance, folder):
    mapped = {"table": "t", "id": "id", "name": "{a}", "kind": "task.add", "actor": "{a}"}
    mapped |= {"at": "{b}", "why": "{a} {b}", "data": {"title": "{a}", "priority": "{b}"}}
    mapped |= {"when": {"a": ["x", None, 1]}, "then": [{"kind": "task.claim", "when": {"b": 1}}]}
    kept = ("table", "kind", *chance.sample(list(mapped), 5))
    mapped = {key: mapped[key] for key in kept}
    mapped = spoiled(chance, mapped) if chance.random() < 0.4 else mapped
    (folder / "map.json").write_text(json.dumps(mapped))
    cells = [None, 1, -1, 2**63 - 1, 1e308, float("inf"), 0.5, b"\xff", "x", "[1]", "{a}", *TEXTS]
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE t (id, a, b)")
        for _ in range(3):
            database.execute("INSERT INTO t VALUES (?, ?, ?)", chance.choices(cells, k=3))
        content = bytearray(database.serialize())
    for _ in range(chance.choice([0, 0, 0, 4])):
        content[chance.choice([4096, 8192]) - chance.randint(1, 80)] = chance.randrange(256)
    (folder / "in.db").write_bytes(content)
    nothing_imported = SimpleNamespace(read=lambda _: None)
    client = SimpleNamespace(allowed_secrets=(), replica=nothing_imported, notice_once=len)
    table_map = TableMap.read(str(folder / "map.json"), io.BytesIO())
    list(Table(client, str(folder / "in.db"), table_map, io.BytesIO(), "utf-8").rows())


def fuzz_shell(chance, folder):
    pieces = [*" \n\t;&|()<>\"'\\$`#*?[]{}~=/.a1", "<<", "<<A\n", "\nA\n", "rm ", "cd ", "cp "]
    pieces += ["sed -i ", "git mv ", "dd of=", "sudo ", "A=1 ", "ledger ", "--as ", "${", "2>&1"]
    text = soup(chance, pieces, 100_000).replace("/", "a/").replace("~", "~\1").replace("..", ".")
    assert all(isinstance(path, str) for path in programs.action(text, str(folder)).written)
    name = "f" + soup(chance, [*" \"';&|()<>$`#\\a"], 200).replace("\\\n", "")
    name = name.translate(dict.fromkeys(b"*?\0"))
    assert programs.action(f"echo > {shlex.quote(name)}", "/work").written == [f"/work/{name}"]


def fuzz_globs(chance, _folder):
    pieces = [*"aab..//**??[]!^-\\{,}(|Aß", "**/", "[ab]", "[!a]", "[a-c]", "\\[", ".py"]
    one, other, file = (globs.tidy(soup(chance, pieces, 1024)) or "a" for _ in range(3))
    first_revision = overlap(one, other, 1)
    if len(one) * len(other) < 10_000:  # The released comparison is too slow for more.
        assert first_revision == released_globs.overlap(one, other)
    assert globs.covers(globs.escaped(file), file)
    if not (globs.problem(one) or globs.problem(other)):
        assert overlap(one, other) == overlap(other, one)
        if globs.covers(one, file):
            assert overlap(f"{one}/", globs.escaped(file))


PARSERS = {
    name.removeprefix("fuzz_"): each for name, each in globals().items() if name.startswith("fuzz_")
}


def attempt(parser, seed, folder):
    with suppress(BadInput):
        PARSERS[parser](random.Random(seed), folder)


class TooSlow(BaseException):
    pass


def _too_slow(*_):
    raise TooSlow(f"one input took over {SECONDS_AN_INPUT} s of processor time")


def main(parser, seconds="600", first_seed="0"):
    resource.setrlimit(resource.RLIMIT_AS, (MEGABYTES * 2**20,) * 2)
    signal.signal(signal.SIGPROF, _too_slow)
    deadline, findings = time.monotonic() + float(seconds), set()
    with tempfile.TemporaryDirectory() as folder:
        for seed in count(int(first_seed)):
            signal.setitimer(signal.ITIMER_PROF, SECONDS_AN_INPUT)
            try:
                attempt(parser, seed, Path(folder))
            except (Exception, TooSlow) as error:
                signal.setitimer(signal.ITIMER_PROF, 0)
                frames = traceback.extract_tb(error.__traceback__)
                ours = [frame for frame in frames if "/ledger/" in frame.filename] or frames
                if (kind := (type(error), ours[-1].filename, ours[-1].lineno)) not in findings:
                    findings.add(kind)
                    print(f"seed {seed}: {error!r:.300} at {kind[1]}:{kind[2]}", flush=True)
            if time.monotonic() > deadline:
                break
    signal.setitimer(signal.ITIMER_PROF, 0)
    tried, spent = seed - int(first_seed) + 1, time.process_time()
    print(f"{parser}: {tried:,} inputs, {spent:.0f} s of processor time, {len(findings)} findings")
    return bool(findings)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
