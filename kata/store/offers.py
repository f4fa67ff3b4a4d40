"""Stores the little that an agent's process reads often: its tools, notices and pauses."""

import json
import time
from typing import Any

from .database import Db, storable

_ACTIVE = "FROM katas JOIN versions ON kata = id AND number = version WHERE status = 'active'"
_JOB = "json_extract(spec, '$.job.job')"


def tools(db: Db) -> list[dict[str, Any]]:
    """Return the tool definition of every active kata. One that takes a job is no tool."""
    rows = db.execute(f"SELECT tool {_ACTIVE} AND {_JOB} IS NULL ORDER BY id")
    return [json.loads(row[0]) for row in rows]


def jobs(db: Db) -> dict[str, int]:
    """Return the active kata of each scheduled job that has one, by the job's id."""
    rows = db.execute(f"SELECT {_JOB}, id {_ACTIVE} AND {_JOB} IS NOT NULL ORDER BY approved")
    return {row[0]: row[1] for row in rows}


def owing(db: Db) -> dict[str, int]:
    """Return the katas whose results a job's model has yet to see, by the job's id."""
    rows = db.execute("SELECT job, kata FROM owed_results CROSS JOIN runs ON id = run")
    return {row[0]: row[1] for row in rows}


def pins(db: Db) -> dict[int, dict[str, Any]]:
    return {row[0]: json.loads(row[1]) for row in db.execute(f"SELECT id, pins {_ACTIVE}")}


def stamp(db: Db) -> str:
    """Return a value that changes with every transition, in any process."""
    return str(db.execute("SELECT head FROM audit_chains WHERE chain = 'lifecycle'").fetchone()[0])


def notices(db: Db) -> dict[str, str]:
    return {row[0]: row[1] for row in db.execute("SELECT * FROM notices ORDER BY rowid")}


def notify(db: Db, subject: str, text: str) -> None:
    query = "INSERT OR REPLACE INTO notices (subject, text) VALUES (?, ?)"
    db.execute(query, (subject, storable(text)))


def dismiss(db: Db, subject: str) -> None:
    db.execute("DELETE FROM notices WHERE subject = ?", (subject,))


def unsent(db: Db) -> dict[str, str]:
    """Return the notices that are not on their way, by subject."""
    query = "SELECT * FROM notices WHERE sent_by IS NULL ORDER BY rowid"
    return {row["subject"]: row["text"] for row in db.execute(query)}


def sent(db: Db) -> list[tuple[str, str, float]]:
    """Return the subject of each notice that is on its way, the job that has it, and since when."""
    query = "SELECT subject, sent_by, sent_at FROM notices WHERE sent_by IS NOT NULL"
    return [(row[0], row[1], row[2]) for row in db.execute(query)]


def mark_sent(db: Db, subject: str, job: str | None, at: float | None) -> None:
    query = "UPDATE notices SET sent_by = ?, sent_at = ? WHERE subject = ?"
    db.execute(query, (job, at, subject))


def unlogged(db: Db) -> list[str]:
    return [
        row[0] for row in db.execute("SELECT text FROM notices WHERE NOT logged ORDER BY rowid")
    ]


def mark_all_logged(db: Db) -> None:
    db.execute("UPDATE notices SET logged = 1")


def mark_announced(db: Db, subject: str) -> bool:
    """Note the announcement, and return whether it is the first."""
    return db.execute("INSERT OR IGNORE INTO announced VALUES (?)", (subject,)).rowcount > 0


def is_announced(db: Db, subject: str) -> bool:
    query = "SELECT 1 FROM announced WHERE subject = ?"
    return db.execute(query, (subject,)).fetchone() is not None


def unmark_announced(db: Db, subject: str) -> None:
    db.execute("DELETE FROM announced WHERE subject = ?", (subject,))


def begin_pause(db: Db, kata: int, seconds: float | None) -> None:
    """Note when a suspension ends by itself. With None, it lasts until the owner ends it."""
    db.execute("DELETE FROM pauses WHERE kata = ?", (kata,))
    if seconds is not None:
        db.execute("INSERT INTO pauses VALUES (?, ?, ?)", (kata, time.monotonic(), seconds))


def pauses_left(db: Db) -> dict[int, float]:
    """Return the seconds to go, by kata. A restart of the machine ends every pause."""
    query = "SELECT pauses.* FROM pauses JOIN katas ON id = kata WHERE status = 'suspended'"
    rows, now = db.execute(query).fetchall(), time.monotonic()
    return {k: max(0, began + seconds - now) if began <= now else 0 for k, began, seconds in rows}
