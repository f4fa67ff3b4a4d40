"""Routines that the miner saw but did not propose, each with what it lacks."""

import json
from collections.abc import Mapping, Sequence

from ..model.history import Json
from .database import Db, pack, storable

KEPT = 200


def record(db: Db, at: float, routines: Sequence[Mapping[str, Json]]) -> None:
    """In place of those before. The nearest miss is first, and speaks for its signature."""
    clear(db)
    for one in routines[:KEPT]:
        texts = {name: storable(one[name]) for name in ("reason", "asked")}
        db.execute(
            "INSERT OR IGNORE INTO sighted"
            " VALUES (:signature, :at, :support, :confidence, :steps, :reason, :asked)",
            {**one, **texts, "at": at, "steps": pack(one["steps"])},
        )


def listed(db: Db, limit: int, offset: int) -> list[dict[str, Json]]:
    rows = db.execute(
        "SELECT signature, steps, support, confidence, reason, asked FROM sighted"
        " ORDER BY rowid LIMIT ? OFFSET ?",
        (limit, offset),
    )
    return [_routine(**row) for row in rows]


def _routine(steps: str, **rest: Json) -> dict[str, Json]:
    pairs = json.loads(steps)
    return {**rest, "tools": [tool for tool, _ in pairs], "steps": [label for _, label in pairs]}


def clear(db: Db) -> None:
    db.execute("DELETE FROM sighted")


def prune(db: Db, before: float, limit: int) -> int:
    query = "DELETE FROM sighted WHERE rowid IN (SELECT rowid FROM sighted WHERE at < ? LIMIT ?)"
    return db.execute(query, (before, limit)).rowcount
