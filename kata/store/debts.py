"""Runs that made some of their changes and not the rest."""

import json
from typing import NamedTuple

from ..model.history import Args
from .database import Db, storable


class Debt(NamedTuple):
    run: int
    step: int  # the last that may have changed something
    inputs: Args


def note(db: Db, run: int, step: int) -> None:
    db.execute("INSERT OR REPLACE INTO debts VALUES (?, ?)", (run, step))


def settle(db: Db, *runs: int) -> None:
    db.executemany("DELETE FROM debts WHERE run = ?", [(run,) for run in runs])


def of(db: Db, kata: int, version: int, folder: str) -> list[Debt]:
    """The newest first."""
    rows = db.execute(
        "SELECT run, step, inputs FROM debts CROSS JOIN runs ON id = run"
        " WHERE kata = ? AND version = ? AND folder = ? ORDER BY run DESC",
        (kata, version, storable(folder)),
    )
    return [Debt(run, step, json.loads(inputs)) for run, step, inputs in rows]
