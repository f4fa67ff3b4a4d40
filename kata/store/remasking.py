"""Masks again, once, what an older Kata stored under its weaker rules.

The copies made before a migration are masked too, so a column that a format lacks is passed over.
"""

import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing
from pathlib import Path
from sqlite3 import Row
from typing import NamedTuple

from ..learning.text_search import searchable
from ..model.history import Call, Json, Turn
from ..redaction.known_secrets import Secrets
from ..redaction.redact import is_masked, redact
from . import audit, mending, offers, turn_notes, turns
from .database import Db, Store, counter, pack, set_counter, unusable
from .migrations import MIGRATIONS, format_of, replace_full_text_index

Transaction = Callable[[], AbstractContextManager[Db]]
_CHUNK = 50  # rows a transaction


class _Columns(NamedTuple):
    """The columns of a table that may hold a credential, as JSON or as text."""

    table: str
    json: tuple[str, ...] = ()
    text: tuple[str, ...] = ()
    where: str = "1"


_TURNS = _Columns("turns", ("calls", "tick"), ("message",))
_MASKED = (
    _TURNS,  # first, since they show which values are credentials
    _Columns("examples", ("example",)),
    _Columns("runs", ("inputs",), ("reason",)),
    _Columns("run_steps", ("line",)),
    _Columns("versions", ("spec", "summary", "tool", "checks"), where="approved IS NULL"),
    _Columns("katas", text=("reason",)),
    _Columns("lessons", text=("summary", "text", "written")),
    _Columns("notices", text=("text",)),
)
_AUDIT = _Columns("audit", text=("detail",))
_APPROVED = _Columns("versions", ("spec",), where="approved IS NOT NULL")
# These are worked out from turns, and are emptied so that they are worked out again.
_DERIVED = "turn_keys turn_symbols sighted sights studies observations unplanned"
# Of a call or a tick, only these hold what was said. The rest is ids and numbers.
_SAID = ("args", "result", "reason", "decisions", "given", "reply", "context")


def is_due(db: Db) -> bool:
    return bool(counter(db, "unmasked"))


def remask(store: Store, now: float) -> None:
    """Mask the database and its copies. If that is cut short it stays due, and can be repeated."""
    _mask_all(store.read, store.write, now)
    for rows in _chunks(store.read, _TURNS):
        _note_turns(store, rows)
    store.scrub()
    for path in store.safety_copies():
        if path.suffix == ".db" and path != store.safety_copy("damaged"):
            _mask_copy(path, now)
    with store.write() as db:
        set_counter(db, "unmasked", 0)


def _note_turns(store: Store, rows: list[Row]) -> None:
    """Index the turns for `search`, and note those that an import may mend."""
    loaded = list(map(turns.from_row, rows))
    words = list(map(searchable, loaded))
    suspects = [turn for turn in loaded if any(is_masked(call.args) for call in turn.calls)]
    with store.write() as db:
        for turn, own in zip(loaded, words, strict=True):
            turn_notes.index(db, int(turn.id), own)
        if suspects:
            mending.note_suspect(db, int(suspects[-1].id))


def _mask_copy(path: Path, now: float) -> None:
    """Mask one of Kata's own copies of the database, and leave it in its format."""
    try:
        with closing(sqlite3.connect(path)) as copy:
            copy.row_factory = Row
            if format_of(copy) < len(MIGRATIONS) or is_due(copy):
                _mask_all(lambda: copy, lambda: copy, now)
                with copy:
                    _forget_words(copy)
                copy.execute("VACUUM")
    except sqlite3.Error as error:
        raise unusable(path, error) from error


def _forget_words(copy: Db) -> None:
    """Empty a copy's index of words, which `restore` fills again."""
    try:
        copy.execute("DELETE FROM turn_words")
        copy.execute("INSERT INTO turn_words (turn_words) VALUES ('rebuild')")  # or they linger
    except sqlite3.OperationalError:  # it is no full-text index, or this SQLite has no FTS5
        replace_full_text_index(copy)
        copy.execute("DELETE FROM turn_words")


def _mask_all(read: Transaction, write: Transaction, now: float) -> None:
    """Mask every table in short transactions, so that a recording agent never waits long."""
    known = Secrets()
    for columns in _MASKED:
        for rows in _chunks(read, columns):
            changes = [(row, _changes(row, columns, known)) for row in rows]
            with write() as db:
                for row, new in changes:
                    _update(db, columns, row, new)
    entries = ((row["id"], _changes(row, _AUDIT, known)) for row in _rows(read, _AUDIT))
    details = {entry: new["detail"] for entry, new in entries if new}
    holders = {row["kata"] for row in _rows(read, _APPROVED) if _changes(row, _APPROVED, known)}
    with write() as db:
        for table in _DERIVED.split():
            if db.execute("SELECT 1 FROM sqlite_master WHERE name = ?", (table,)).fetchone():
                db.execute(f"DELETE FROM {table}")
        if details:
            audit.rewrite(db, details)
            audit.append(db, now, "kata", "masked", None, {"reason": "stored credentials"})
        for kata in holders:  # a mask would change what its owner approved
            offers.notify(
                db,
                f"secret in {kata}",
                f"Kata {kata} holds what looks like a credential, and runs as you approved it. "
                f"If it is one, replace it: /kata edit {kata} --secret NAME",
            )


def _rows(read: Transaction, columns: _Columns) -> Iterator[Row]:
    return (row for rows in _chunks(read, columns) for row in rows)


def _chunks(read: Transaction, columns: _Columns) -> Iterator[list[Row]]:
    query = (
        f"SELECT rowid AS row_id, * FROM {columns.table}"
        f" WHERE rowid > ? AND {columns.where} ORDER BY rowid LIMIT {_CHUNK}"
    )
    last = 0
    while True:
        with read() as db:
            rows = db.execute(query, (last,)).fetchall()
        if not rows:
            return
        last = rows[-1]["row_id"]
        yield rows


def _changes(row: Row, columns: _Columns, known: Secrets) -> dict[str, str]:
    """Return the new value of each column that masking changes."""
    stored, secrets = dict(row), Secrets(known)
    old = {column: json.loads(stored[column]) for column in columns.json if stored.get(column)}
    old |= {column: stored[column] for column in columns.text}
    new = secrets.scrubbed({column: _redacted(value, secrets) for column, value in old.items()})
    return {
        column: pack(value) if column in columns.json else value
        for column, value in new.items()
        if value != old[column]
    }


def _redacted(value: Json, secrets: Secrets) -> Json:
    """Return a stored value masked, and note its credentials in `secrets`."""
    if isinstance(value, list):
        return [_redacted(item, secrets) for item in value]
    is_call_record = isinstance(value, dict) and {"tool", "args", "result"} <= value.keys()
    is_tick_record = isinstance(value, dict) and {"job", "given"} <= value.keys()
    if is_call_record:
        secrets.note_asked_for(value["args"] or {}, value["result"])
    if is_call_record or is_tick_record:
        return value | {key: _redacted(value[key], secrets) for key in _SAID if key in value}
    if (masked := redact(value)) is not value:
        secrets.note(value)
    return masked


def _update(db: Db, columns: _Columns, row: Row, new: dict[str, str]) -> None:
    """Store new values, unless another process has changed those columns since they were read."""
    for column, value in new.items():
        db.execute(
            f"UPDATE {columns.table} SET {column} = ?"
            f" WHERE rowid = ? AND {columns.where} AND {column} IS ?",
            (value, row["row_id"], row[column]),
        )
    if new and columns is _TURNS:  # a later import knows a turn by its fingerprint
        message, calls = new.get("message", row["message"]), new.get("calls", row["calls"])
        turn = Turn("", row["lineage"], message, tuple(Call(**call) for call in json.loads(calls)))
        db.execute(
            "UPDATE turns SET fingerprint = ?, size = ? WHERE id = ?",
            (turns.fingerprint(turn), len(message) + len(calls), row["id"]),
        )
        db.execute("DELETE FROM cues WHERE turn = ?", (row["id"],))
