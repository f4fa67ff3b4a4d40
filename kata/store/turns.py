"""Stores recorded history, with one row for each turn.

A lineage is a session with its continuations and subagents, named after that first session.
Silence parts it into conversations.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, fields, replace
from itertools import dropwhile
from sqlite3 import Row

from ..model.history import Call, Json, Tick, Turn
from ..redaction.capture import digest
from . import held_back
from .database import Db, counter, pack, set_counter, storable

_CALL_FIELDS = tuple(field.name for field in fields(Call))
_COPIED_TURNS = 20  # the most that a compaction is taken to copy
_CLOCK_TRIAL = 0.1  # the share of a jump that must pass before a clock is believed
_NAMED = ":name IN (lineage, conversation)"


def call_to_json(call: Call) -> dict[str, Json]:
    return {name: value for name in _CALL_FIELDS if (value := getattr(call, name)) is not None}


def add(db: Db, turn: Turn, gap_s: float, *, imported: bool) -> int:
    """Store a turn whose `conversation` is its lineage, and return how many calls are new.

    A live turn replaces an import of itself. So does an import with more calls, or with its tick.
    """
    lineage, known = storable(turn.conversation), 0
    turn = _without_copies(db, turn) if imported and not turn.message else turn
    mark = fingerprint(turn)
    alike = db.execute("SELECT * FROM turns WHERE fingerprint = ?", (mark,)).fetchall()
    for row in (row for row in alike if imported or row["imported"]):
        if _is_same(turn, from_row(row)):
            is_longer = row["imported"] and len(turn.calls) > row["call_count"]
            adds_tick = turn.tick and not row["tick"]
            if imported and not (is_longer or adds_tick):
                return 0
            db.execute("DELETE FROM turns WHERE id = ?", (row["id"],))
            known = row["call_count"]
    ended = max([turn.at, *(call.at for call in turn.calls)])
    message, calls = storable(turn.message), pack([call_to_json(call) for call in turn.calls])
    conversation = _conversation(db, lineage, turn.at, ended, gap_s)
    counts = (len(turn.calls), turn.requests, len(message) + len(calls))
    tick = turn.tick
    contents = (message, calls, tick and storable(tick.job), tick and pack(asdict(tick)))
    db.execute(
        "INSERT INTO turns (lineage, conversation, fingerprint, at, ended, imported, call_count,"
        " request_count, size, message, calls, job, tick)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (lineage, conversation, mark, turn.at, ended, imported, *counts, *contents),
    )
    return max(0, len(turn.calls) - known)


def _without_copies(db: Db, turn: Turn) -> Turn:
    """Return the turn without the latest calls before it, which a compaction repeats."""
    rows = db.execute(
        "SELECT * FROM turns WHERE lineage = ? AND at <= ? ORDER BY at DESC LIMIT ?",
        (storable(turn.conversation), turn.at, _COPIED_TURNS),
    )
    seen = {_call_digest(call) for row in rows for call in from_row(row).calls}
    return replace(
        turn, calls=tuple(dropwhile(lambda call: _call_digest(call) in seen, turn.calls))
    )


def fingerprint(turn: Turn) -> str:
    """Return a digest that is the same for a turn seen live and read from Hermes's history."""
    return digest([turn.conversation, _call_digests(turn)[:1] or turn.message.strip()])


def _call_digests(turn: Turn) -> list[str]:
    return [_call_digest(call) for call in turn.calls if call.ok]


def _call_digest(call: Call) -> str:
    # Hermes coerces "3" to 3 before its hooks see it, and stores what the model wrote.
    return digest([call.id, call.tool, {k: str(v).lower() for k, v in call.args.items()}])


def _is_same(one: Turn, other: Turn) -> bool:
    """Say whether turns that begin alike also go on alike. Some providers reuse call ids."""
    fewer, more = sorted((set(_call_digests(one)), set(_call_digests(other))), key=len)
    is_said_alike = storable(one.message).strip() == other.message.strip()
    return fewer == more or (fewer < more and is_said_alike)


def _conversation(db: Db, lineage: str, at: float, ended: float, gap_s: float) -> str:
    """Return the conversation of a neighbouring turn within the gap, or else a new name."""
    query = "SELECT conversation, at, ended FROM turns WHERE lineage = ? AND at {} LIMIT 1"
    before = db.execute(query.format("<= ? ORDER BY at DESC"), (lineage, at)).fetchone()
    if before and at - before["ended"] <= gap_s:
        return str(before["conversation"])
    after = db.execute(query.format("> ? ORDER BY at"), (lineage, at)).fetchone()
    if after and after["at"] - ended <= gap_s:
        return str(after["conversation"])
    return f"{lineage}@{int(at)}" if before or after else lineage


def from_row(row: Row) -> Turn:
    calls = tuple(Call(**call) for call in json.loads(row["calls"]))
    tick = Tick(**json.loads(row["tick"])) if row["tick"] else None
    return Turn(str(row["id"]), row["conversation"], row["message"], calls, row["at"], tick)


def load(db: Db, ids: Iterable[int]) -> Iterator[Turn]:
    """Yield these turns by conversation, oldest conversation first, each in order of time."""
    rows = db.execute(
        "SELECT id FROM turns WHERE id IN (SELECT value FROM json_each(?))"
        " WINDOW same AS (PARTITION BY conversation)"
        " ORDER BY min(at) OVER same, min(id) OVER same, at, id",
        (pack(list(ids)),),
    ).fetchall()
    for row in rows:
        yield from_row(db.execute("SELECT * FROM turns WHERE id = ?", (row[0],)).fetchone())


def after(db: Db, turn: int, limit: int) -> Iterator[tuple[Turn, bool]]:
    """Yield the next turns in order of arrival, each with whether it was recorded live."""
    for row in db.execute("SELECT * FROM turns WHERE id > ? ORDER BY id LIMIT ?", (turn, limit)):
        yield from_row(row), not row["imported"]


def untaken_after(db: Db, turn: int, limit: int) -> list[Turn]:
    """Return the next turns, without the ticks that a kata answered."""
    query = "SELECT * FROM turns WHERE id > ? AND json_extract(tick, '$.answered') IS NOT 1 LIMIT ?"
    return list(map(from_row, db.execute(query, (turn, limit))))


def has_calls_after(db: Db, turn: int) -> bool:
    query = "SELECT 1 FROM turns WHERE id > ? AND call_count LIMIT 1"
    return db.execute(query, (turn,)).fetchone() is not None


def last_with_calls(db: Db, conversation: str | None) -> int | None:
    """Return the newest turn with several calls: of a conversation or lineage, or of any."""
    row = db.execute(
        "SELECT id FROM turns WHERE call_count > 1"
        f" AND (:name IS NULL OR {_NAMED})"
        " ORDER BY at DESC, id DESC LIMIT 1",
        {"name": conversation and storable(conversation)},
    ).fetchone()
    return int(row[0]) if row else None


def with_context(db: Db, turn: int, earlier: int) -> dict[int, int]:
    """Return the sizes of a turn and of the turns before it in its conversation, by id."""
    rows = db.execute(
        "SELECT id, size FROM turns WHERE id <= :turn"
        " AND conversation = (SELECT conversation FROM turns WHERE id = :turn)"
        " ORDER BY id DESC LIMIT :limit",
        {"turn": turn, "limit": earlier + 1},
    )
    return {row["id"]: row["size"] for row in rows}


def conversations(db: Db) -> list[str]:
    """Return the names of all conversations, oldest first."""
    rows = db.execute("SELECT conversation FROM turns GROUP BY 1 ORDER BY min(at), min(id)")
    return [row[0] for row in rows]


def of_conversation(db: Db, conversation: str) -> Iterator[Turn]:
    query = "SELECT * FROM turns WHERE conversation = ? ORDER BY at, id"
    return map(from_row, db.execute(query, (conversation,)))


def totals(db: Db) -> dict[str, int]:
    row = db.execute(
        "SELECT count(DISTINCT conversation) AS conversations, count(*) AS turns,"
        " coalesce(sum(call_count), 0) AS calls FROM turns"
    ).fetchone()
    return dict(row)


def has_older(db: Db, before: float) -> bool:
    query = (
        "SELECT 1 FROM turns WHERE at < :t UNION ALL SELECT 1 FROM runs WHERE started < :t LIMIT 1"
    )
    return db.execute(query, {"t": before}).fetchone() is not None


def prune(db: Db, before: float, limit: int) -> int:
    query = "DELETE FROM turns WHERE id IN (SELECT id FROM turns WHERE at < ? LIMIT ?)"
    return db.execute(query, (before, limit)).rowcount


def lineages_of(db: Db, name: str) -> set[str]:
    rows = db.execute(
        f"SELECT DISTINCT lineage FROM turns WHERE {_NAMED}", {"name": storable(name)}
    )
    return {row[0] for row in rows}


def erase(db: Db, name: str | None) -> int:
    """Erase a conversation, a lineage or else everything, with its examples. Count the turns."""
    chosen = {"name": name and storable(name)}
    db.execute(
        "DELETE FROM examples WHERE :name IS NULL OR conversation = :name"
        " OR substr(conversation, 1, length(:name) + 1) = :name || '@'",
        chosen,
    )
    held_back.clear(db)
    return db.execute(f"DELETE FROM turns WHERE :name IS NULL OR {_NAMED}", chosen).rowcount


def keep_schemas(db: Db, schemas: Mapping[str, Json]) -> None:
    rows = [(name, pack(schema)) for name, schema in schemas.items()]
    db.executemany("INSERT OR IGNORE INTO schemas VALUES (?, ?)", rows)


def schema(db: Db, name: str) -> Json:
    row = db.execute("SELECT schema FROM schemas WHERE digest = ?", (name,)).fetchone()
    return json.loads(row[0]) if row else None


def believed_time(db: Db, now: float) -> float:
    """Return the time by which history expires, so that a clock that jumps erases nothing."""
    return min(now, _clock(db, now)[0])


def note_time(db: Db, now: float) -> None:
    for name, at in zip(("clock_believed", "clock_seen"), _clock(db, now), strict=True):
        set_counter(db, name, int(at))


def _clock(db: Db, now: float) -> tuple[float, float]:
    """Return the time that is believed, and the later one that is on trial."""
    believed, on_trial = counter(db, "clock_believed") or now, counter(db, "clock_seen")
    if not believed < on_trial <= now:
        return believed, now
    has_lasted = now - on_trial >= (on_trial - believed) * _CLOCK_TRIAL
    return (on_trial, now) if has_lasted else (believed, on_trial)
