"""Masking, once, what an older Kata stored under its weaker rules.

It uses only the columns of format 1, so that it also serves the copy made before a migration.
"""

import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing
from pathlib import Path
from sqlite3 import Row

from ..learning.ladder import searchable
from ..model.history import Call, Json, Turn
from ..redaction.known_secrets import Secrets
from ..redaction.redact import redact
from . import audit, offers, sighted, turn_notes, turns
from .database import Db, Store, counter, pack, set_counter, unusable

Transaction = Callable[[], AbstractContextManager[Db]]
_CHUNK = 50  # rows a transaction
_APPROVED = "approved IS NOT NULL"
# Table, its columns of JSON, those of text, and the rows to take. Turns teach the others.
_PLACES = (
    ("turns", ("calls",), ("message",), "1"),
    ("examples", ("example",), (), "1"),
    ("runs", ("inputs",), ("reason",), "1"),
    ("run_steps", ("line",), (), "1"),
    ("versions", ("spec", "summary", "tool", "checks"), (), f"NOT {_APPROVED}"),
    ("katas", (), ("reason",), "1"),
    ("lessons", (), ("summary", "text", "written"), "1"),
    ("notices", (), ("text",), "1"),
)
_SAID = ("args", "result", "reason", "decisions")  # of a call; the rest is ids and numbers


def is_due(db: Db) -> bool:
    return bool(counter(db, "unmasked"))


def remask(store: Store, now: float) -> None:
    """If it is cut short, it stays due, and doing it again changes nothing twice."""
    _mask_all(store.read, store.write, now)
    store.scrub()
    for path in store.safety_copies():
        if path.suffix == ".db" and path != store.safety_copy("damaged"):
            _mask_copy(path, now)
    with store.write() as db:
        set_counter(db, "unmasked", 0)


def _mask_copy(path: Path, now: float) -> None:
    try:
        with closing(sqlite3.connect(path)) as copy:
            copy.row_factory = Row
            _mask_all(lambda: copy, lambda: copy, now)
            copy.execute("VACUUM")
    except sqlite3.Error as error:
        raise unusable(path, error) from error


def _mask_all(read: Transaction, write: Transaction, now: float) -> None:
    known = Secrets()
    for table, packed, plain, chosen in _PLACES:
        columns = (*packed, *plain)
        update = (
            f"UPDATE {table} SET {', '.join(f'{column} = ?' for column in columns)}"
            f" WHERE rowid = ? AND {chosen} AND {' AND '.join(f'{c} IS ?' for c in columns)}"
        )
        for rows in _chunks(read, table, chosen):
            changes = [(row, new) for row in rows if (new := _masked(row, packed, plain, known))]
            with write() as db:
                for row, new in changes:
                    db.execute(update, (*new, row["place"], *(row[c] for c in columns)))
                    if table == "turns":
                        _follow(db, row, *new)
    entries = (row for rows in _chunks(read, "audit", "1") for row in rows)
    details = {
        row["id"]: new[0] for row in entries if (new := _masked(row, (), ("detail",), known))
    }
    versions = (row for rows in _chunks(read, "versions", _APPROVED) for row in rows)
    holders = {row["kata"] for row in versions if _masked(row, ("spec",), (), known)}
    with write() as db:
        sighted.clear(db)
        turn_notes.compact(db)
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


def _chunks(read: Transaction, table: str, chosen: str) -> Iterator[list[Row]]:
    query = f"SELECT rowid AS place, * FROM {table} WHERE rowid > ? AND {chosen} ORDER BY 1 LIMIT ?"
    last = 0
    while True:
        with read() as db:
            rows = db.execute(query, (last, _CHUNK)).fetchall()
        if not rows:
            return
        last = rows[-1]["place"]
        yield rows


def _masked(
    row: Row, packed: tuple[str, ...], plain: tuple[str, ...], known: Secrets
) -> list[str] | None:
    """The new values of those columns, if any is new."""
    secrets = Secrets(known)
    old = [*(json.loads(row[column]) for column in packed), *(row[column] for column in plain)]
    new = secrets.scrubbed(_redacted(old, secrets))
    return None if new == old else [*map(pack, new[: len(packed)]), *new[len(packed) :]]


def _redacted(value: Json, secrets: Secrets) -> Json:
    if isinstance(value, list):
        return [_redacted(item, secrets) for item in value]
    if isinstance(value, dict) and {"tool", "args", "result"} <= value.keys():
        secrets.note_asked_for(value["args"] or {}, value["result"])
        return value | {key: _redacted(value[key], secrets) for key in _SAID if key in value}
    if (masked := redact(value)) is not value:
        secrets.note(value)
    return masked


def _follow(db: Db, row: Row, calls: str, message: str) -> None:
    """What was derived from a turn. By its fingerprint, a later import knows it."""
    made = tuple(Call(**call) for call in json.loads(calls))
    turn, at = Turn("", row["lineage"], message, made), row["id"]
    query = "UPDATE turns SET fingerprint = ?, size = ? WHERE id = ?"
    db.execute(query, (turns.fingerprint(turn), len(message) + len(calls), at))
    db.execute("UPDATE turn_words SET words = ? WHERE rowid = ?", (searchable(turn), at))
    for table in ("turn_keys", "cues"):
        db.execute(f"DELETE FROM {table} WHERE turn = ?", (at,))
