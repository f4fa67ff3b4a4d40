"""Reads Hermes's own `state.db`: its sessions, what each cost, and which are one conversation."""

import math
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from ..model.errors import InvalidError
from ..model.history import Json, Tick

# A session whose parent ended in one of these ways is a fresh start, not a continuation.
_FRESH_STARTS = {"session_reset", "session_switch", "new_session", "idle", "daily", "suspended"}
_TOKENS = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens")
_MOST_TOKENS = 10**15  # a larger count is damage
_LIVE_WAIT_S = 0.05  # a reply is waiting
_IMPORT_WAIT_S = 10
_FAMILY = "SELECT id, source, parent_session_id, end_reason FROM sessions"


def lineage(session: str, find: Callable[[str], Mapping[str, Json] | None]) -> str:
    """Return the first session of a family, to which continuations and subagents lead back."""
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


def live_lineage(path: Path, session: str, parent: str = "") -> str:
    """Return a session's lineage without waiting. `parent` serves if Hermes has no row for it."""
    with suppress(sqlite3.Error), closing(_open(path, _LIVE_WAIT_S)) as db:

        def find(name: str) -> Mapping[str, Json] | None:
            row = db.execute(f"{_FAMILY} WHERE id = ?", (name,)).fetchone()
            return dict(row) if row else None

        return lineage(session if find(session) else parent or session, find)
    return parent or session


def live_record(path: Path, session: str) -> dict[str, Json]:
    """Return a session's row without its messages. It is empty if it cannot be read at once."""
    with suppress(sqlite3.Error), closing(_open(path, _LIVE_WAIT_S)) as db:
        return dict(db.execute("SELECT * FROM sessions WHERE id = ?", (session,)).fetchone() or {})
    return {}


def counted(record: Mapping[str, Json], key: str) -> int:
    """Return one of a session's counts, or 0 if it has none."""
    number = record.get(key)
    return number if isinstance(number, int) and 0 < number < _MOST_TOKENS else 0


def tokens_of(record: Mapping[str, Json]) -> int:
    return sum(counted(record, key) for key in _TOKENS)


def billed(tick: Tick, record: Mapping[str, Json]) -> Tick:
    """Return the tick with the tokens and the price that Hermes recorded for its session."""
    tokens = tokens_of(record)
    if not tokens or tokens < (tick.tokens or 0):  # then Hermes has not written all of it yet
        return tick
    return replace(
        tick,
        tokens=tokens,
        model=str(record.get("model") or ""),
        dollars=_dollars(record),
        output_tokens=counted(record, "output_tokens"),
        cache_read_tokens=counted(record, "cache_read_tokens"),
        cache_write_tokens=counted(record, "cache_write_tokens"),
    )


def _dollars(record: Mapping[str, Json]) -> float | None:
    """Return the session's price. Hermes writes 0.0 both for a subscription and for no price."""
    if record.get("cost_status") == "unknown":
        return None
    for key in ("actual_cost_usd", "estimated_cost_usd"):
        if isinstance(amount := record.get(key), int | float) and 0 < amount < math.inf:
            return float(amount)
    return 0.0 if record.get("cost_status") == "included" else None


def records(path: Path) -> Iterator[dict[str, Json]]:
    """Yield each session in the shape that `hermes sessions export` writes, oldest first."""
    if not path.exists():
        raise InvalidError(f"This profile has no Hermes history yet ({path}). Name a file instead.")
    try:
        with closing(_open(path, _IMPORT_WAIT_S)) as db:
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
