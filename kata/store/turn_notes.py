"""Stores what the learning loop notes about turns: cues for hints, failed uses and words.

Each row goes when its turn does.
"""

import json
from collections.abc import Iterable, Sequence
from sqlite3 import Row

from .database import Db, counter, pack, storable

REVIEW_TURNS, REVIEW_ITERATIONS = 10, 15
CUES_KEPT = 3
MAX_HINTS = 3  # at one kata, while the agent goes on without it
_MOST_HITS = 100  # that a search ranks, for each way to match
_TURNS_AHEAD = 4  # a request and its calls may lie a few turns apart, with questions between them
_ANSWERED = "json_extract(tick, '$.answered')"
_UNTAKEN = f"{_ANSWERED} IS NOT 1"  # a tick that a kata answered teaches nothing


def add_cue(db: Db, turn: int, kata: int, words: Iterable[str]) -> None:
    """Keep the words of a request in which the agent did a kata's work by hand."""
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
    """Return the cues that no hint has used up, each with its kata's name."""
    rows = db.execute("SELECT name, words FROM cues JOIN katas ON id = kata WHERE NOT hinted")
    return [(row[0], json.loads(row[1])) for row in rows]


def spend_cues(db: Db, name: str) -> None:
    """Note that a hint was given. It answers all of the kata's cues so far."""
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
    """Return the katas that have failed since this turn."""
    rows = db.execute("SELECT DISTINCT kata FROM failed_uses WHERE turn > ?", (turn,))
    return [row[0] for row in rows]


def failed_uses(db: Db, kata: int, since: float, limit: int) -> list[int]:
    """Return the turns in which the kata failed, newest first."""
    rows = db.execute(
        "SELECT turn FROM failed_uses CROSS JOIN turns ON id = turn WHERE kata = ? AND at >= ?"
        " ORDER BY turn DESC LIMIT ?",
        (kata, since, limit),
    )
    return [row[0] for row in rows]


def is_review_due(db: Db) -> bool:
    """Say whether the model has had enough turns, or tool requests, since the last review."""
    query = f"SELECT request_count - 1 FROM turns WHERE id > ? AND {_UNTAKEN} ORDER BY id LIMIT ?"
    iterations = [row[0] for row in db.execute(query, (counter(db, "reviewed"), REVIEW_TURNS))]
    return len(iterations) >= REVIEW_TURNS or sum(iterations) >= REVIEW_ITERATIONS


def newest_turns(db: Db, limit: int, of_a_job: int) -> list[Row]:
    """Return the ids and sizes of the newest turns with calls, and of a few of each job."""
    return db.execute(
        "WITH chat AS (SELECT id FROM turns WHERE job IS NULL ORDER BY at DESC LIMIT ?),"
        " tick AS (SELECT id, row_number() OVER (PARTITION BY job ORDER BY id DESC) place"
        f" FROM turns WHERE job IS NOT NULL AND NOT {_ANSWERED})"
        " SELECT id, size, call_count FROM turns WHERE call_count"
        " AND id IN (SELECT id FROM chat UNION SELECT id FROM tick WHERE place <= ?)"
        " ORDER BY at DESC, id DESC",
        (limit, of_a_job),
    ).fetchall()


def index(db: Db, turn: int, words: str) -> None:
    """Keep the words by which `search` finds a turn."""
    query = f"INSERT OR REPLACE INTO turn_words SELECT id, ? FROM turns WHERE id = ? AND {_UNTAKEN}"
    db.execute(query, (words, turn))


def with_words(db: Db, wanted: Sequence[str], lineage: str) -> list[Row]:
    """Return the newest turns outside a lineage that hold every word or phrase in `wanted`.

    A job gives only its last such tick. `learn` is the first turn from there on with a routine.
    """
    holds_all = " AND ".join("instr(' ' || words || ' ', ?)" for _ in wanted)
    hits = (
        "SELECT max(id) AS last FROM turn_words CROSS JOIN turns ON id = turn"
        f" WHERE {holds_all} GROUP BY coalesce(job, id) ORDER BY last DESC LIMIT -1"
    )
    onward = (
        "SELECT id, call_count FROM turns WHERE conversation = said.conversation"
        f" AND id >= said.id ORDER BY id LIMIT {_TURNS_AHEAD}"
    )
    return db.execute(
        "SELECT id, conversation, at, words,"
        f" (SELECT min(id) FROM ({onward}) WHERE call_count > 1) AS learn"
        f" FROM ({hits}) CROSS JOIN turns said ON id = last CROSS JOIN turn_words ON turn = id"
        " WHERE lineage != ? AND learn LIMIT ?",
        (*(f" {one} " for one in wanted), storable(lineage), _MOST_HITS),
    ).fetchall()
