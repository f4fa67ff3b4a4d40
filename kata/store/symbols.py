"""What the miner searches: each turn's symbols, and an index of the pairs of moves in them."""

import json
from collections.abc import Iterable

from ..miner.history import MESSAGE_CHARS, Symbol, TurnSymbols
from .database import Db, pack

_TICKS = "SELECT id FROM turns WHERE job IS NOT NULL"


def unread(db: Db) -> list[int]:
    """Return the turns that have no symbols yet. A job's ticks never get any."""
    rows = db.execute(
        "SELECT id FROM turns INDEXED BY turns_by_time"
        f" WHERE id NOT IN (SELECT turn FROM turn_symbols) AND id NOT IN ({_TICKS}) ORDER BY id"
    )
    return [row[0] for row in rows]


def add(db: Db, line: TurnSymbols, keys: Iterable[str]) -> None:
    """Store a turn's symbols and the keys of its pairs, unless the turn has gone meanwhile."""
    packed = pack([list(map(int, symbol)) for symbol in line.symbols])
    db.execute(
        "INSERT OR REPLACE INTO turn_symbols SELECT id, ?, ? FROM turns WHERE id = ?",
        (line.tokens, packed, int(line.turn)),
    )
    db.executemany(
        "INSERT OR IGNORE INTO turn_keys SELECT ?, id, conversation FROM turns WHERE id = ?",
        ((key, int(line.turn)) for key in keys),
    )


def clear(db: Db, limit: int) -> int:
    """Remove the symbols of up to `limit` turns, and return how many there were."""
    some = "SELECT turn FROM turn_symbols ORDER BY turn LIMIT ?"
    db.execute(f"DELETE FROM turn_keys WHERE turn IN ({some})", (limit,))
    return db.execute(f"DELETE FROM turn_symbols WHERE turn IN ({some})", (limit,)).rowcount


def lines(db: Db) -> list[TurnSymbols]:
    """Return every turn that has symbols, newest first."""
    rows = db.execute(
        "SELECT id, conversation, at, substr(message, 1, ?), tokens, symbols"
        " FROM turn_symbols JOIN turns ON id = turn ORDER BY at DESC, id DESC",
        (MESSAGE_CHARS + 1,),
    )
    return [
        TurnSymbols(
            str(turn), conversation, at, message, tokens, [*map(Symbol._make, json.loads(packed))]
        )
        for turn, conversation, at, message, tokens, packed in rows
    ]


def conversations_with(db: Db, key: str, limit: int) -> set[str]:
    query = "SELECT DISTINCT conversation FROM turn_keys WHERE key = ? LIMIT ?"
    return {row[0] for row in db.execute(query, (key, limit))}


def model_requests(db: Db) -> int:
    """Count the requests that the model answered, in chats and in jobs' ticks."""
    row = db.execute(
        "SELECT (SELECT total(request_count) FROM turn_symbols JOIN turns ON id = turn)"
        " + (SELECT total(request_count) FROM turns"
        " WHERE job IS NOT NULL AND NOT json_extract(tick, '$.answered'))"
    ).fetchone()
    return int(row[0])


def after(db: Db, turn: int) -> tuple[int, int]:
    """Count the turns with symbols after this one, and their calls."""
    row = db.execute(
        "SELECT count(*), total(call_count) FROM turn_symbols JOIN turns ON id = turn"
        " WHERE turn > ?",
        (turn,),
    ).fetchone()
    return row[0], int(row[1])
