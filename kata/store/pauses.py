"""Suspensions that end by themselves.

They are timed by the system's steady clock, so that setting the date neither ends nor prolongs one.
"""

import time

from .database import Db


def begin(db: Db, kata: int, seconds: float | None) -> None:
    """With None, the suspension lasts until the owner ends it."""
    db.execute("DELETE FROM pauses WHERE kata = ?", (kata,))
    if seconds is not None:
        db.execute("INSERT INTO pauses VALUES (?, ?, ?)", (kata, time.monotonic(), seconds))


def left(db: Db) -> dict[int, float]:
    """The seconds to go, by kata. A restart of the machine resets the clock, and ends a pause."""
    query = "SELECT pauses.* FROM pauses JOIN katas ON id = kata WHERE status = 'suspended'"
    rows, now = db.execute(query).fetchall(), time.monotonic()
    return {k: max(0, began + seconds - now) if began <= now else 0 for k, began, seconds in rows}
