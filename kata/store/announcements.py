"""The proposals that were announced to the owner, so that none is announced twice."""

from .database import Db


def add(db: Db, subject: str) -> bool:
    """Note the announcement, and return whether it is the first."""
    return db.execute("INSERT OR IGNORE INTO announced VALUES (?)", (subject,)).rowcount > 0


def has(db: Db, subject: str) -> bool:
    query = "SELECT 1 FROM announced WHERE subject = ?"
    return db.execute(query, (subject,)).fetchone() is not None


def remove(db: Db, subject: str) -> None:
    db.execute("DELETE FROM announced WHERE subject = ?", (subject,))
