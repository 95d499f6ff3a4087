"""Recall: search memories, facts, tasks, messages and the reasons of entries.

The log takes precedence: a result with a stale cite comes last, beside the current value.
"""

import time
from collections.abc import Sequence
from typing import Any, cast

from ledger.features.beliefs.model import Support, is_belief
from ledger.features.memory import archive, model, tokenizer
from ledger.features.memory.archive import OUT_OF_USE, OWN_TYPES, REASON, Scope, Text
from ledger.kernel import moments
from ledger.kernel.errors import BadInput
from ledger.kernel.model import cites
from ledger.kernel.state import State, Subject
from ledger.kernel.text import shown
from ledger.kernel.values import JsonObject
from ledger.service import past
from ledger.service.answers import Answer, Shown
from ledger.service.client import Client
from ledger.service.parameters import AT, FRESH, argument, choice, integer, option
from ledger.service.table import operation
from ledger.storage.index.reader import Reader

LIMIT = 10
STALE = "stale"
_CANDIDATES_PER_ROW = 4
_LONGEST_QUERY = 2000
_FACTS_ON_TOP = 5
_EXCERPT_CHARACTERS = 400
_WEIGHT_OF_WORDS = 0.15


class _PastState:
    """Reads subjects as they were at a past point. Each costs only its own history."""

    def __init__(self, state: Reader, point: past.Point) -> None:
        self._state, self._point = state, point

    def get(self, subject: str) -> Subject | None:
        return past.subject_at(self._state, subject, self._point)


def search(
    client: Client,
    query: str,
    *,
    limit: int = LIMIT,
    at: past.At = None,
    everyone: bool = False,
    archive: bool = False,
    by_meaning: bool = False,
    types: Sequence[str] = OWN_TYPES,
    since: str = "",
) -> list[JsonObject]:
    """Search the actor's own and the shared texts. With `everyone` or no actor, search all.

    `archive` adds what was forgotten, withdrawn or written over. `by_meaning` needs the semantic
    extra.
    """
    terms = tokenizer.terms(query[:_LONGEST_QUERY])
    if not terms:
        raise BadInput(f"there is no word to look for in {shown(query)}")
    if not 0 < limit <= 1000:
        raise BadInput("the limit is a number from 1 to 1000")
    seat = None if everyone else client.named_actor

    def ask(state: Reader) -> list[JsonObject]:
        point = past.Point(state.head.seq) if at is None else past.point(state, at)
        scope, enough = Scope(seat, point, archive, types, since), limit * _CANDIDATES_PER_ROW
        scores = _by_words(client, state, terms, scope, enough)
        if "fact" in types and len(types) > 1:  # Many memories of it must not crowd a fact out.
            scores |= _by_words(client, state, terms, scope._replace(types=["fact"]), _FACTS_ON_TOP)
        if by_meaning:
            scores = _combined_scores(scores, _by_meaning(client, state, query, scope))
        best = sorted(scores, key=lambda text: (-scores[text], -text.seq))
        best = best[:enough] + [text for text in best[enough:] if text.type == "fact"]
        then = cast(State, _PastState(state, point))
        now = time.time() if at is None else _seconds_at(state, point)
        rows = _ranked(then, {text: scores[text] for text in best}, now, limit)
        for row in rows:
            row["by"] = entry.intent.actor if (entry := state.entry(row["seq"])) else None
            row["seat"] = row["seat"] or row["by"]
        return rows

    if at is None:
        _mention_pending(client)
    return client.read(ask)


def _mention_pending(client: Client) -> None:
    actor, outbox = client.named_actor, client.pending()
    if waiting := sum(i.actor == actor and i.kind in ("memory.set", "note.add") for i in outbox):
        client.notice(
            f"not searched, while pending in the outbox: {waiting} of your notes and memories. "
            "`ledger brief` shows them."
        )


def _by_words(
    client: Client, state: Reader, terms: list[str], scope: Scope, enough: int
) -> dict[Text, float]:
    return archive.consult(client, state, lambda kept: kept.matches(terms, scope, enough))


def _by_meaning(client: Client, state: Reader, query: str, scope: Scope) -> dict[Text, float]:
    from ledger.service import embeddings

    texts = archive.consult(client, state, lambda kept: kept.everything(scope))
    scores = embeddings.likeness(client, query[:_LONGEST_QUERY], [each.text for each in texts])
    return {text: s for text, s in zip(texts, scores, strict=True) if s >= embeddings.RELATED}


def _combined_scores(
    by_words: dict[Text, float], by_meaning: dict[Text, float]
) -> dict[Text, float]:
    """Combine scores.

    Semantic similarity leads, and words add a little so that an exact name counts.
    """
    best = max(by_words.values(), default=1.0) or 1.0
    return {
        text: by_meaning.get(text, 0) + _WEIGHT_OF_WORDS * by_words.get(text, 0) / best
        for text in {*by_words, *by_meaning}
    }


def _seconds_at(state: Reader, point: past.Point) -> float:
    entry = state.entry(point.seq)
    return moments.to_seconds(point.time or (entry.at if entry else state.head.at))


def _ranked(state: State, scores: dict[Text, float], now: float, limit: int) -> list[JsonObject]:
    half_lives, support = model.decay_days(state), Support(state)
    rows: dict[tuple[str, str], tuple[float, JsonObject]] = {}
    for text in sorted(scores, key=lambda text: text.seq):
        if subject := state.get(text.subject):
            row = _row(state, support, subject, text)
            days = max(now - moments.to_seconds(row["at"]), 0) / 86400
            half_life = None if row["pin"] else half_lives.get(row["type"])
            fading = (1 + 0.5 ** (days / min(half_life, 1e9))) / 2 if half_life else 1
            weight = fading * (0.4 if _is_outdated(row) else 1)
            rows[text.subject, text.text] = scores[text] * weight, row
    best = sorted(rows.values(), key=lambda pair: (-pair[0], -pair[1]["seq"]))
    # A standing fact that the query finds goes above any memory of it.
    standing = [row for _, row in best if row["type"] == "fact" and row["status"] == model.KEPT]
    facts = standing[: min(_FACTS_ON_TOP, (limit + 1) // 2)]
    first = [*facts, *(row for _, row in best if row not in facts)][:limit]
    return sorted(first, key=_is_outdated)


def _is_outdated(row: JsonObject) -> bool:
    return row["status"] in (STALE, *OUT_OF_USE)


def _row(state: State, support: Support, subject: Subject, text: Text) -> JsonObject:
    fields = subject.fields
    status = "withdrawn" if fields.get("retired") else fields.get("status", model.KEPT)
    moved = outdated(state, fields.get("cites")) if text.latest else []
    if not text.latest:
        status = model.SUPERSEDED
    elif text.type in ("proof", REASON):
        status, moved = model.KEPT, []
    elif text.type == "task" and status in ("done", "dropped"):
        moved = []
    elif is_belief(subject.subject):
        status = support.status(subject)
        moved = _outdated_grounds(state, support, subject) if status == STALE else []
    elif moved and status not in OUT_OF_USE:
        status = STALE
    return {
        "subject": subject.subject,
        "version": subject.version,
        "type": fields.get("type", text.type) if text.type in OWN_TYPES else text.type,
        "seat": fields.get("seat", fields.get("by")) if text.type in OWN_TYPES else None,
        "text": text.text,
        "status": status,
        "stale": moved,
        "pin": bool(fields.get("pin")),
        "at": fields.get("at", text.at) if text.latest and text.type in OWN_TYPES else text.at,
        "seq": text.seq,
    }


def _outdated_grounds(state: State, support: Support, stale: Subject) -> list[JsonObject]:
    """Find the nearest outdated evidence of a stale belief, however far up its lineage."""
    from ledger.features.beliefs.descriptions import ancestry

    for each in ancestry(support, stale):
        if is_belief(each.subject) and not support.is_sound(each.subject):
            moved = (m for cited in each.fields["because"] for m in outdated(state, cited))
            if found := {m["subject"]: m for m in moved}:
                return list(found.values())
    return []


def outdated(state: State, cited: dict[str, int] | None) -> list[JsonObject]:
    """Each cite that no longer holds, with the fields of its subject now."""
    moved = filter(None, map(state.get, cites.moved(state, cited)))
    return [
        {"subject": s.subject, "cited": (cited or {})[s.subject], "version": s.version}
        | {"fields": s.fields}
        for s in moved
    ]


def excerpt(text: str, query: str) -> str:
    """A long text is cut to the part round the first word of `query` that it holds."""
    if len(text) <= _EXCERPT_CHARACTERS:
        return text
    places = (text.lower().find(term.strip('"*').lower()) for term in tokenizer.terms(query))
    start = max(min((p for p in places if p >= 0), default=0) - _EXCERPT_CHARACTERS // 4, 0)
    end = start + _EXCERPT_CHARACTERS
    return "…" * bool(start) + text[start:end] + "…" * (end < len(text))


def in_words(rows: list[JsonObject]) -> str:
    return "\n".join(line for row in rows for line in row_in_words(row)) or "Nothing was found."


def row_in_words(row: JsonObject) -> list[str]:
    status = [] if row["status"] in (model.KEPT, "held", "shown") else [row["status"].upper()]
    marks = [*status, row["type"], row["seat"], row["at"][:10], *["pinned"] * row["pin"]]
    lines = [f"{row['subject']} ({', '.join(map(str, marks))})"]
    lines += ["    " + line for line in row["text"].split("\n")]
    return lines + [
        f"  ! {moved['subject']} is at version {moved['version']}, not {moved['cited']}: "
        + ", ".join(f"{k} = {shown(v, 200)}" for k, v in list(moved["fields"].items())[:4])
        for moved in row["stale"]
    ]


@operation(
    argument("QUERY..."),
    option("-n --limit N", f"Default: {LIMIT}.", integer(), default=LIMIT),
    option("--everyone", "Other seats' own memories and notes too."),
    option("--all", "The forgotten and the superseded too.", dest="archive"),
    option("--meaning", "Needs the semantic extra.", dest="by_meaning"),
    option(
        "--type TYPE...",
        "What to search. Default: any.",
        choice([*archive.types(), "any"]),
        dest="types",
    ),
    option("--since TIME", "Only what was written from then on: 7d, monday, 'last week', 上周."),
    AT,
    FRESH,
)
def recall(
    client: Client, query: list[str], types: list[str], since: str | None, **rest: Any
) -> Answer:
    """Search memories, facts, tasks, messages and reasons. What is stale comes with the value now.

    English is stemmed, and Chinese, Japanese and Korean are matched by pairs of characters. Only
    the first 32 words count. The newest 1,000 texts that have every word are ranked, and if those
    are few, another 1,000 that have some.

    $ ledger recall 部署 timeout
    """
    from ledger.inputs import times

    words = " ".join(query)
    start = "" if since is None else times.moment(since, "--since")
    chosen = types if types and "any" not in types else archive.types()
    rows = search(client, words, types=chosen, since=start, **rest)
    current = (r for r in rows if r["status"] != model.SUPERSEDED and r["type"] != REASON)
    excerpts = [row | {"text": excerpt(row["text"], words)} for row in rows]
    return Answer(rows, lambda: in_words(excerpts), shown=Shown.rows(*current))
