"""Keeps the audit log, in which every entry's hash covers the entry before it.

There are two chains. `lifecycle` (who approved what) is kept for good; `guard` (a decision for
each step) is pruned from its old end, and its anchor remembers the last hash that was removed.
"""

import hashlib
import json
from collections.abc import Callable, Mapping
from sqlite3 import Row
from typing import Any, Literal

from ..redaction.redact import redact
from .database import Db, pack, storable

Chain = Literal["lifecycle", "guard"]
_OF_KATAS = "SELECT kata, event, detail FROM audit WHERE chain = 'lifecycle' AND kata IS NOT NULL"


def append(
    db: Db,
    at: float,
    actor: str,
    event: str,
    kata: int | None,
    detail: Mapping[str, Any],
    chain: Chain = "lifecycle",
    session: str | None = None,
) -> None:
    """Add an entry. A lifecycle entry outlives its kata, and so notes the kata's name."""
    if chain == "lifecycle" and kata is not None:
        detail = {**detail, "name": _name(db, kata)}
    kept = redact(dict(detail))
    text = pack(kept if session is None else {**kept, "session": session})
    head = db.execute("SELECT head FROM audit_chains WHERE chain = ?", (chain,)).fetchone()[0]
    digest = _digest(head, float(at), actor, event, kata, text)
    db.execute(
        "INSERT INTO audit VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
        (chain, at, actor, event, kata, digest, text),
    )
    db.execute("UPDATE audit_chains SET head = ? WHERE chain = ?", (digest, chain))


def _digest(previous: str, *fields: object) -> str:
    return hashlib.sha256(json.dumps([previous, *fields], default=repr).encode()).hexdigest()


def _fields(row: Row) -> tuple[object, ...]:
    return row["at"], row["actor"], row["event"], row["kata"], row["detail"]


def entries(db: Db, filters: Mapping[str, object], limit: int, offset: int) -> list[dict[str, Any]]:
    """Return entries, the newest first. `filters` may hold `kata`, `event`, `actor` and `chain`."""
    columns = [c for c in ("kata", "event", "actor", "chain") if filters.get(c) is not None]
    where = " AND ".join(f"{column} = ?" for column in columns) or "1"
    rows = db.execute(
        "SELECT id, chain, at, actor, event, kata, detail FROM audit"
        f" WHERE {where} ORDER BY id DESC LIMIT ? OFFSET ?",
        (*(storable(str(filters[column])) for column in columns), limit, offset),
    )
    return [
        {**row, "name": row["kata"] and _name(db, row["kata"]), "detail": _detail(row["detail"])}
        for row in rows.fetchall()
    ]


def distinct(db: Db, column: Literal["event", "actor"]) -> list[str]:
    """Return every value that the log holds in this column."""
    return [row[0] for row in db.execute(f"SELECT DISTINCT {column} FROM audit ORDER BY 1")]


def _name(db: Db, kata: int) -> str | None:
    """Return the kata's name, or the last that it had if it is deleted."""
    if row := db.execute("SELECT name FROM katas WHERE id = ?", (kata,)).fetchone():
        return str(row[0])
    row = db.execute(f"{_OF_KATAS} AND kata = ? ORDER BY id DESC", (kata,)).fetchone()
    return row and _name_in(row)


def _name_in(row: Row) -> str | None:
    detail = _detail(row["detail"])  # format 1 gave a name only as the reason of a withdrawal
    name = detail.get("name") or (row["event"] == "withdrawn" and detail.get("reason"))
    return str(name) if name else None


def kata_once_named(db: Db, reference: str) -> int | None:
    """Return the last kata that the log knows by this id or name."""
    rows = db.execute(f"{_OF_KATAS} ORDER BY id DESC")
    wanted = reference.strip().lower().removeprefix("#")
    return next((row["kata"] for row in rows if wanted in (str(row["kata"]), _name_in(row))), None)


def _detail(text: str) -> Any:
    try:
        return dict(json.loads(text))
    except (TypeError, ValueError):  # `verify` reports the edit, and the log stays readable
        return {"reason": text}


def verify(db: Db) -> tuple[int, list[str]]:
    """Return how many entries there are, and every break in the chains."""
    chains = db.execute("SELECT * FROM audit_chains").fetchall()
    last = {chain["chain"]: chain["anchor"] for chain in chains}
    checked, faults = 0, []
    for row in db.execute("SELECT * FROM audit ORDER BY id"):
        if _digest(last.get(row["chain"], "?"), *_fields(row)) != row["hash"]:
            faults.append(f"Entry {row['id']} was edited, or entries before it were removed.")
        last[row["chain"]] = row["hash"]
        checked += 1
    cut = [chain["chain"] for chain in chains if last[chain["chain"]] != chain["head"]]
    return checked, faults + [f"The end of the {chain} log was cut off." for chain in cut]


def erase(db: Db, is_erased: Callable[[str], bool]) -> None:
    """Remove the guard entries of some sessions, and chain the rest afresh."""
    head = db.execute("SELECT anchor FROM audit_chains WHERE chain = 'guard'").fetchone()[0]
    for row in db.execute("SELECT * FROM audit WHERE chain = 'guard' ORDER BY id").fetchall():
        if is_erased(_detail(row["detail"]).get("session", "")):
            db.execute("DELETE FROM audit WHERE id = ?", (row["id"],))
        else:
            head = _digest(head, *_fields(row))
            db.execute("UPDATE audit SET hash = ? WHERE id = ?", (head, row["id"]))
    db.execute("UPDATE audit_chains SET head = ? WHERE chain = 'guard'", (head,))


def rewrite(db: Db, details: Mapping[int, str]) -> None:
    """Give entries other details, by id, and chain them afresh. A break stays a break."""
    for chain, anchor, head in db.execute("SELECT * FROM audit_chains").fetchall():
        old = new = anchor
        query = "SELECT * FROM audit WHERE chain = ? ORDER BY id"
        for row in db.execute(query, (chain,)).fetchall():
            detail = details.get(row["id"], row["detail"])
            is_whole, old = _digest(old, *_fields(row)) == row["hash"], row["hash"]
            new = _digest(new, *_fields(row)[:-1], detail) if is_whole else old
            db.execute("UPDATE audit SET hash = ?, detail = ? WHERE id = ?", (new, detail, row[0]))
        if head == old:
            db.execute("UPDATE audit_chains SET head = ? WHERE chain = ?", (new, chain))


def prune(db: Db, before: float, limit: int) -> int:
    """Drop old guard entries. It stops at a break, so that retention never hides one."""
    anchor = db.execute("SELECT anchor FROM audit_chains WHERE chain = 'guard'").fetchone()[0]
    through = 0
    for row in db.execute(
        "SELECT * FROM audit WHERE chain = 'guard' ORDER BY id LIMIT ?", (limit,)
    ):
        if _digest(anchor, *_fields(row)) != row["hash"] or row["at"] >= before:
            break
        anchor, through = row["hash"], row["id"]
    db.execute("UPDATE audit_chains SET anchor = ? WHERE chain = 'guard'", (anchor,))
    return db.execute("DELETE FROM audit WHERE chain = 'guard' AND id <= ?", (through,)).rowcount
