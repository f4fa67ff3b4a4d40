"""What runs have left undone: steps that were not issued, and results that no model has seen."""

import json
from typing import NamedTuple

from ..model.history import Args
from .database import Db, storable


class UnfinishedRun(NamedTuple):
    """A run that made some of its changes, and not the rest."""

    run: int
    version: int
    step: int  # the last that may have changed something
    inputs: Args


def note(db: Db, run: int, step: int) -> None:
    db.execute("INSERT OR REPLACE INTO unfinished_runs VALUES (?, ?)", (run, step))


def settle(db: Db, *runs: int) -> None:
    db.executemany("DELETE FROM unfinished_runs WHERE run = ?", [(run,) for run in runs])


def of_kata(db: Db, kata: int, folder: str) -> list[UnfinishedRun]:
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
