"""What the learning loop notes about turns. Each row goes when its turn does."""

import json
from collections.abc import Iterable, Sequence
from sqlite3 import Row

from .database import Db, pack, storable

CUES_KEPT = 3
MAX_HINTS = 3  # at one kata, while the agent goes on without it
# For each way to match: the newest hits that are read, and those kept. A request and its calls
# may lie a few turns apart, with questions between them.
_LIMITS = {"read": 5000, "limit": 100, "ahead": 4}
_NEAR_WORDS = 40


def add_cue(db: Db, turn: int, kata: int, words: Iterable[str]) -> None:
    hints = db.execute("SELECT count(*) FROM cues WHERE kata = ? AND hinted", (kata,)).fetchone()[0]
    if hints < MAX_HINTS:
        db.execute(
            "INSERT OR IGNORE INTO cues SELECT id, ?, 0, ? FROM turns WHERE id = ?",
            (kata, pack(sorted(words)), turn),
        )
    db.execute(
        "DELETE FROM cues WHERE kata = :kata AND NOT hinted AND turn NOT IN"
        " (SELECT turn FROM cues WHERE kata = :kata ORDER BY turn DESC LIMIT :kept)",
        {"kata": kata, "kept": CUES_KEPT},
    )


def cues(db: Db) -> list[tuple[str, list[str]]]:
    """Those that no hint has used up, each with its kata's name."""
    rows = db.execute("SELECT name, words FROM cues JOIN katas ON id = kata WHERE NOT hinted")
    return [(row[0], json.loads(row[1])) for row in rows]


def spend_cues(db: Db, name: str) -> None:
    """One hint answers all the missed uses so far."""
    own = "kata = (SELECT id FROM katas WHERE name = :name)"
    newest = f"turn = (SELECT max(turn) FROM cues WHERE {own})"
    db.execute(f"UPDATE cues SET hinted = 1 WHERE {own} AND {newest}", {"name": name})
    db.execute(f"DELETE FROM cues WHERE {own} AND NOT hinted", {"name": name})


def drop_cues(db: Db, kata: int) -> None:
    db.execute("DELETE FROM cues WHERE kata = ?", (kata,))


def add_failed_use(db: Db, turn: int, kata: int) -> None:
    query = "INSERT OR IGNORE INTO failed_uses SELECT id, ? FROM turns WHERE id = ?"
    db.execute(query, (kata, turn))


def failed_after(db: Db, turn: int) -> list[int]:
    """The katas that have failed since this turn."""
    rows = db.execute("SELECT DISTINCT kata FROM failed_uses WHERE turn > ?", (turn,))
    return [row[0] for row in rows]


def failed_uses(db: Db, kata: int, since: float, limit: int) -> list[int]:
    """Turn ids, newest first."""
    rows = db.execute(
        "SELECT turn FROM failed_uses CROSS JOIN turns ON id = turn WHERE kata = ? AND at >= ?"
        " ORDER BY turn DESC LIMIT ?",
        (kata, since, limit),
    )
    return [row[0] for row in rows]


def iterations_after(db: Db, turn: int, limit: int) -> list[int]:
    """For each of the next turns, how many of its requests called tools."""
    query = "SELECT request_count - 1 FROM turns WHERE id > ? ORDER BY id LIMIT ?"
    return [row[0] for row in db.execute(query, (turn, limit))]


def newest_turns(db: Db, limit: int) -> list[Row]:
    """The id, size and count of calls of each turn with calls, among the newest."""
    return db.execute(
        "SELECT id, size, call_count FROM turns WHERE call_count"
        " AND id IN (SELECT id FROM turns ORDER BY at DESC LIMIT ?) ORDER BY at DESC, id DESC",
        (limit,),
    ).fetchall()


def index(db: Db, turn: int, words: str) -> None:
    db.execute(
        "INSERT OR REPLACE INTO turn_words (rowid, words) SELECT id, ? FROM turns WHERE id = ?",
        (words, turn),
    )


def compact(db: Db) -> None:
    """The index keeps the words of deleted turns until its parts are merged."""
    db.execute("INSERT INTO turn_words (turn_words) VALUES ('rebuild')")


def with_all(db: Db, phrase: str, terms: Sequence[str], lineage: str) -> list[Row]:
    quoted = " ".join(map(_quoted, terms))
    queries = dict.fromkeys((_quoted(phrase), f"NEAR({quoted}, {_NEAR_WORDS})", quoted))
    return [row for query in queries for row in _hits(db, query, lineage)]


def with_any(db: Db, terms: Sequence[str], lineage: str) -> list[Row]:
    return [row for term in terms for row in _hits(db, _quoted(term), lineage)]


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _hits(db: Db, query: str, lineage: str) -> list[Row]:
    """Matching turns outside a lineage. `learn` is the first turn from there on with a routine."""
    hits = "SELECT rowid FROM turn_words(:query) ORDER BY rowid DESC LIMIT :read"
    onward = (
        "SELECT id, call_count FROM turns"
        " WHERE conversation = said.conversation AND id >= said.id ORDER BY id LIMIT :ahead"
    )
    return db.execute(
        f"SELECT id, conversation, at, (SELECT min(id) FROM ({onward}) WHERE call_count > 1) learn,"
        " (SELECT words FROM turn_words WHERE rowid = said.id) words"
        f" FROM ({hits}) hit CROSS JOIN turns said ON id = hit.rowid"
        " WHERE lineage != :lineage AND learn LIMIT :limit",
        {"query": query, "lineage": storable(lineage), **_LIMITS},
    ).fetchall()
