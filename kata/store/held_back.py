"""Routines that the miner saw but did not propose, each with what it lacks."""

import json
from collections.abc import Iterable, Mapping, Sequence
from sqlite3 import Row

from ..model.history import Json, Place
from .database import Db, pack, storable

KEPT = 200
_NEWEST_TURN = "json_extract(places, '$[0][0]')"


def add(db: Db, at: float, routines: Sequence[Mapping[str, Json]]) -> None:
    """Add routines after those that are listed. Of two with one signature, the first counts."""
    for one in routines:
        remove(db, one["signature"])
    for one in routines:
        texts = {name: storable(one[name]) for name in ("reason", "asked")}
        lists = {name: pack(one[name]) for name in ("steps", "requests", "places")}
        db.execute(
            "INSERT OR IGNORE INTO sighted VALUES (:signature, :at, :support, :confidence,"
            " :steps, :reason, :asked, :requests, :places)",
            {**one, **texts, **lists, "at": at},
        )
    db.execute(
        "DELETE FROM sighted WHERE rowid NOT IN (SELECT rowid FROM sighted ORDER BY 1 LIMIT ?)",
        (KEPT,),
    )


def listed(db: Db, limit: int, offset: int) -> list[dict[str, Json]]:
    query = f"SELECT *, {_NEWEST_TURN} AS turn FROM sighted ORDER BY rowid LIMIT ? OFFSET ?"
    return [_routine(row) for row in db.execute(query, (limit, offset))]


def _routine(row: Row) -> dict[str, Json]:
    pairs = json.loads(row["steps"])
    return {
        **{name: row[name] for name in ("signature", "support", "confidence", "reason", "asked")},
        "tools": [tool for tool, _ in pairs],
        "steps": [label for _, label in pairs],
        "requests": json.loads(row["requests"]),
        "can_propose": row["turn"] is not None,
    }


def places(db: Db, signature: str) -> list[Place] | None:
    """Return where the routine occurred, or None if it is not listed."""
    query = "SELECT places FROM sighted WHERE signature = ?"
    row = db.execute(query, (storable(signature),)).fetchone()
    return row and [(turn, tuple(map(tuple, steps))) for turn, steps in json.loads(row[0])]


def remove(db: Db, signature: str) -> None:
    db.execute("DELETE FROM sighted WHERE signature = ?", (signature,))


def remove_in(db: Db, turns: Iterable[str]) -> None:
    """Remove the routines that were last seen in one of these turns."""
    query = f"DELETE FROM sighted WHERE {_NEWEST_TURN} IN (SELECT value FROM json_each(?))"
    db.execute(query, (pack(list(turns)),))


def clear(db: Db) -> None:
    db.execute("DELETE FROM sighted")


def prune(db: Db, before: float, limit: int) -> int:
    query = "DELETE FROM sighted WHERE rowid IN (SELECT rowid FROM sighted WHERE at < ? LIMIT ?)"
    return db.execute(query, (before, limit)).rowcount
