"""Hermes's own `state.db`, opened read-only, and which sessions are one conversation."""

import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, suppress
from pathlib import Path

from ..model.errors import InvalidError
from ..model.history import Json

# A session whose parent ended in one of these ways is a fresh start, not a continuation.
_FRESH_STARTS = {"session_reset", "session_switch", "new_session", "idle", "daily", "suspended"}


def lineage(session: str, find: Callable[[str], Mapping[str, Json] | None]) -> str:
    """The first session of the family: continuations and subagents lead back to it."""
    seen = {session}
    while (row := find(session)) and (parent := str(row.get("parent_session_id") or "")):
        ending = str((find(parent) or {}).get("end_reason"))
        if parent in seen or (ending in _FRESH_STARTS and row.get("source") != "subagent"):
            break
        seen.add(session := parent)
    return session


def _open(path: Path, wait_s: float) -> sqlite3.Connection:
    db = sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True, timeout=wait_s)
    db.row_factory = sqlite3.Row
    db.text_factory = lambda data: data.decode(errors="replace")
    return db


_FAMILY = "SELECT id, source, parent_session_id, end_reason FROM sessions"


def live_lineage(path: Path, session: str, parent: str = "") -> str:
    """`parent` is what the host's hook said, for a session that its database does not know."""
    with suppress(sqlite3.Error), closing(_open(path, 0.05)) as db:

        def find(name: str) -> Mapping[str, Json] | None:
            row = db.execute(f"{_FAMILY} WHERE id = ?", (name,)).fetchone()
            return dict(row) if row else None

        return lineage(session if find(session) else parent or session, find)
    return parent or session


def records(path: Path) -> Iterator[dict[str, Json]]:
    """Each session in the shape that `hermes sessions export` writes, oldest first."""
    if not path.exists():
        raise InvalidError(f"This profile has no Hermes history yet ({path}). Name a file instead.")
    try:
        with closing(_open(path, 10)) as db:
            for (name,) in db.execute("SELECT id FROM sessions ORDER BY started_at").fetchall():
                session = db.execute("SELECT * FROM sessions WHERE id = ?", (name,)).fetchone()
                rows = db.execute(
                    "SELECT role, content, tool_calls, tool_call_id, timestamp FROM messages"
                    " WHERE session_id = ? ORDER BY id",
                    (name,),
                )
                yield {**dict(session or {}), "messages": [dict(row) for row in rows]}
    except sqlite3.Error as error:
        raise InvalidError(
            f"Cannot read Hermes's history in {path}: {error}. "
            "Try `hermes sessions export FILE`, and import that file."
        ) from error
