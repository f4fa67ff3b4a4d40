"""Routines that the miner saw but did not propose, each with what it lacks."""

import json
from collections.abc import Iterable

from ..miner.findings import Finding, label
from ..model.history import Json
from .database import Db, pack, storable

KEPT = 200


def record(db: Db, at: float, findings: Iterable[Finding]) -> None:
    """`findings` is best first, and the best of a signature speaks for it."""
    best: dict[str, Finding] = {}
    for finding in findings:
        best.setdefault(storable(finding.signature), finding)
    for signature, found in best.items():
        db.execute("DELETE FROM sighted WHERE signature = ?", (signature,))
        if found.held_back:
            row = (
                at,
                found.support,
                found.confidence,
                pack(_steps(found)),
                storable(found.held_back),
            )
            db.execute("INSERT INTO sighted VALUES (?, ?, ?, ?, ?, ?)", (signature, *row))
    db.execute(
        "DELETE FROM sighted WHERE signature NOT IN"
        " (SELECT signature FROM sighted ORDER BY at DESC, support DESC LIMIT ?)",
        (KEPT,),
    )


def listed(db: Db, limit: int, offset: int) -> list[dict[str, Json]]:
    rows = db.execute(
        "SELECT signature, steps, support, confidence, reason FROM sighted"
        " ORDER BY support DESC, signature LIMIT ? OFFSET ?",
        (limit, offset),
    )
    return [_routine(**row) for row in rows]


def _routine(steps: str, **rest: Json) -> dict[str, Json]:
    tools, labels = map(list, zip(*json.loads(steps), strict=True))
    return {**rest, "tools": tools, "steps": labels}


def _steps(found: Finding) -> list[tuple[str, str]]:
    """Each tool with its label."""
    loops = {at for at, step in enumerate(found.spec.steps if found.spec else ()) if step.each}
    labels = (label(head) + " (for each)" * (at in loops) for at, head in enumerate(found.heads))
    return list(zip(found.tools, labels, strict=True))


def clear(db: Db) -> None:
    db.execute("DELETE FROM sighted")


def prune(db: Db, before: float, limit: int) -> int:
    query = "DELETE FROM sighted WHERE rowid IN (SELECT rowid FROM sighted WHERE at < ? LIMIT ?)"
    return db.execute(query, (before, limit)).rowcount
