"""Stores runs with their traces, what they left undone, and the totals of what katas saved."""

import json
import os
from collections.abc import Callable, Iterable
from dataclasses import asdict
from sqlite3 import Row
from typing import NamedTuple

from ..model.history import Args, Json
from ..model.run import Status, StepRun
from ..redaction.capture import kept_args, kept_text
from ..redaction.known_secrets import Secrets
from ..redaction.redact import redact
from .database import Db, pack, storable

_RUNS = "SELECT runs.*, name FROM runs JOIN katas ON katas.id = kata"
_LARGEST_ID = 2**62  # SQLite refuses a number that needs more than 64 bits


class UnfinishedRun(NamedTuple):
    """A run that made some of its changes, and not the rest."""

    run: int
    version: int
    step: int  # the last that may have changed something
    inputs: Args


def start(
    db: Db, kata: int, version: int, session: str, actor: str, at: float, inputs: Args, folder: str
) -> int:
    cursor = db.execute(
        "INSERT INTO runs (kata, version, session, actor, pid, started, status, inputs, folder)"
        " VALUES (?, ?, ?, ?, ?, ?, 'running', ?, ?)",
        (kata, version, storable(session), actor, os.getpid(), at, pack(inputs), storable(folder)),
    )
    return cursor.lastrowid or 0


def add_steps(db: Db, run: int, lines: Iterable[StepRun], secrets: Secrets) -> None:
    rows = [(run, line.step, line.item, pack(secrets.scrubbed(_line(line)))) for line in lines]
    db.executemany("INSERT OR REPLACE INTO run_steps VALUES (?, ?, ?, ?)", rows)


def _line(line: StepRun) -> Json:
    return {
        "step": line.step + 1,
        "item": line.item,
        "tool": line.tool,
        "status": line.status,
        "reason": redact(line.reason),
        "attempts": line.attempts,
        "duration_ms": round(line.duration_ms, 1),
        "args": None if line.args is None else kept_args(line.args)[0],
        "result": kept_text(line.reply.text),
        "flags": line.reply.flags,
        "untrusted": line.reply.untrusted,
        "decisions": [redact(asdict(decision)) for decision in line.reply.decisions],
    }


def finish(db: Db, run: int, at: float, status: Status, reason: str) -> None:
    query = "UPDATE runs SET ended = ?, status = ?, reason = ? WHERE id = ?"
    db.execute(query, (at, status, storable(redact(reason)), run))


def mark_resumed(db: Db, run: int, by: int) -> bool:
    """Note which run goes on from this one. Return False if another process came first."""
    query = "UPDATE runs SET resumed_by = ? WHERE id = ? AND resumed_by IS NULL"
    return bool(db.execute(query, (by, run)).rowcount)


def began(db: Db, run: int) -> float:
    """Return when the run started, or when the first of those that it goes on from did."""
    while earlier := db.execute("SELECT id FROM runs WHERE resumed_by = ?", (run,)).fetchone():
        run = earlier[0]
    return float(db.execute("SELECT started FROM runs WHERE id = ?", (run,)).fetchone()[0])


def _run(db: Db, row: Row) -> dict[str, Json]:
    query = "SELECT line FROM run_steps WHERE run = ? ORDER BY step, item"
    steps = [json.loads(line[0]) for line in db.execute(query, (row["id"],))]
    return {**row, "inputs": json.loads(row["inputs"]), "steps": steps}


def get(db: Db, run: int) -> dict[str, Json] | None:
    row = db.execute(f"{_RUNS} WHERE runs.id = ?", (min(run, _LARGEST_ID),)).fetchone()
    return row and _run(db, row)


def newest(
    db: Db, kata: int | None, limit: int, offset: int, *, unsuccessful: bool = False
) -> list[dict[str, Json]]:
    where = "WHERE 1" if kata is None else "WHERE kata = :kata"
    if unsuccessful:  # worded as its index is, or SQLite would not use that
        where += " AND runs.status NOT IN ('ok', 'nothing_to_do')"
    rows = db.execute(
        f"{_RUNS} {where} ORDER BY started DESC, runs.id DESC LIMIT :limit OFFSET :offset",
        {"kata": kata, "limit": limit, "offset": offset},
    )
    return [_run(db, row) for row in rows.fetchall()]


def count_since(db: Db, kata: int, since: float, until: float, most: int) -> int:
    """Count the runs that got past their checks, so that a refusal does not prolong itself."""
    query = (
        "SELECT count(*) FROM (SELECT 1 FROM runs WHERE kata = ? AND started > ? AND started <= ?"
        " AND status NOT IN ('denied', 'bad_input') LIMIT ?)"
    )
    return int(db.execute(query, (kata, since, until, most)).fetchone()[0])


def last_success(db: Db, kata: int) -> float:
    row = db.execute(
        "SELECT started FROM runs WHERE kata = ? AND status IN ('ok', 'nothing_to_do')"
        " ORDER BY started DESC LIMIT 1",
        (kata,),
    ).fetchone()
    return float(row[0]) if row else 0.0


def prune(db: Db, before: float, limit: int) -> int:
    query = "DELETE FROM runs WHERE id IN (SELECT id FROM runs WHERE started < ? LIMIT ?)"
    return db.execute(query, (before, limit)).rowcount


def erase(db: Db, is_erased: Callable[[str], bool]) -> int:
    sessions = [row[0] for row in db.execute("SELECT DISTINCT session FROM runs")]
    erased = [(session,) for session in sessions if is_erased(session)]
    return max(0, db.executemany("DELETE FROM runs WHERE session = ?", erased).rowcount)


def mark_unfinished(db: Db, run: int, step: int) -> None:
    db.execute("INSERT OR REPLACE INTO unfinished_runs VALUES (?, ?)", (run, step))


def mark_finished(db: Db, *runs: int) -> None:
    db.executemany("DELETE FROM unfinished_runs WHERE run = ?", [(run,) for run in runs])


def unfinished(db: Db, kata: int, folder: str) -> list[UnfinishedRun]:
    """Return the unfinished runs of every version in this folder, the newest first."""
    rows = db.execute(
        "SELECT run, version, step, inputs FROM unfinished_runs CROSS JOIN runs ON id = run"
        " WHERE kata = ? AND folder = ? ORDER BY run DESC",
        (kata, storable(folder)),
    )
    return [
        UnfinishedRun(run, version, step, json.loads(inputs)) for run, version, step, inputs in rows
    ]


def owe_results(db: Db, run: int, job: str) -> None:
    db.execute("INSERT OR IGNORE INTO owed_results (run, job) VALUES (?, ?)", (run, storable(job)))


def release_results(db: Db, *runs: int) -> None:
    db.executemany("DELETE FROM owed_results WHERE run = ?", [(run,) for run in runs])


def owed_to_job(db: Db, job: str, kata: int) -> list[int]:
    """Return the runs that the job's model has yet to hear of, the oldest first."""
    rows = db.execute(
        "SELECT run FROM owed_results WHERE job = ?"
        " UNION SELECT run FROM unfinished_runs CROSS JOIN runs ON id = run WHERE kata = ?"
        " ORDER BY run",
        (storable(job), kata),
    )
    return [row[0] for row in rows]


def count_try(db: Db, run: int, job: str) -> int:
    """Count one more tick that had the run's results and gave no answer, and return the count."""
    owe_results(db, run, job)
    db.execute("UPDATE owed_results SET tries = tries + 1 WHERE run = ?", (run,))
    return int(db.execute("SELECT tries FROM owed_results WHERE run = ?", (run,)).fetchone()[0])


def add_savings(
    db: Db, kata: int, *, runs: int = 0, requests: int = 0, tokens: int = 0, schema_tokens: int = 0
) -> None:
    db.execute(
        "INSERT INTO savings VALUES (?, ?, ?, ?, ?) ON CONFLICT (kata) DO UPDATE SET"
        " runs = runs + excluded.runs, requests = requests + excluded.requests,"
        " tokens = tokens + excluded.tokens,"
        " schema_tokens = schema_tokens + excluded.schema_tokens",
        (kata, runs, requests, tokens, schema_tokens),
    )


def add_to_day(db: Db, day: str, requests: int) -> None:
    db.execute(
        "INSERT INTO daily_savings VALUES (?, ?)"
        " ON CONFLICT (day) DO UPDATE SET requests = requests + excluded.requests",
        (day, requests),
    )


def savings(db: Db, kata: int | None = None) -> dict[str, int]:
    """Return the totals for one kata or for all. They outlive the runs that they count."""
    columns = ("runs", "requests", "tokens", "schema_tokens")
    sums = ", ".join(f"coalesce(sum({column}), 0) AS {column}" for column in columns)
    where = "" if kata is None else "WHERE kata = :kata"
    totals = dict(db.execute(f"SELECT {sums} FROM savings {where}", {"kata": kata}).fetchone())
    return {**totals, "net_tokens": totals["tokens"] - totals["schema_tokens"]}


def losing(db: Db, approved_by: float, requests: int) -> list[dict[str, Json]]:
    """Return the active katas at a net loss whose schema went with at least so many requests."""
    rows = db.execute(
        "SELECT id, name, tokens - schema_tokens AS net_tokens FROM savings"
        " JOIN katas ON id = savings.kata JOIN versions ON versions.kata = id AND number = version"
        " WHERE status = 'active' AND net_tokens < 0 AND approved <= ?"
        " AND schema_tokens >= ? * json_extract(summary, '$.schema_tokens') ORDER BY id",
        (approved_by, requests),
    )
    return [dict(row) for row in rows]


def savings_by_day(db: Db, since: str) -> dict[str, int]:
    rows = db.execute("SELECT * FROM daily_savings WHERE day >= ? ORDER BY day", (since,))
    return {row["day"]: row["requests"] for row in rows}
