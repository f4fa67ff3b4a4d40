"""Reads the recorded ticks of scheduled jobs."""

from ..model.history import Turn
from ..model.rule import JobRule
from .database import Db, storable
from .turns import from_row

_OF_JOB = "job = :job AND json_extract(tick, '$.setting') = :setting"
# Worded as its index is, or SQLite would not use that.
_HANDLED = "job IS NOT NULL AND NOT json_extract(tick, '$.answered')"


def jobs_handled(db: Db, after_turn: int) -> list[str]:
    """Return the jobs in which the model has handled a tick since this turn."""
    query = f"SELECT DISTINCT job FROM turns WHERE id > ? AND {_HANDLED}"
    return [row[0] for row in db.execute(query, (after_turn,))]


def katas_of(db: Db, job: str) -> list[int]:
    query = "SELECT DISTINCT kata FROM versions WHERE json_extract(spec, '$.job.job') = ?"
    return [row[0] for row in db.execute(query, (storable(job),))]


def current_setting(db: Db, job: str) -> str:
    """Return the digest of the job's words, skills and folder in its newest tick."""
    query = "SELECT json_extract(tick, '$.setting') FROM turns WHERE job = ? ORDER BY at DESC"
    row = db.execute(f"{query} LIMIT 1", (storable(job),)).fetchone()
    return str(row[0]) if row else ""


def newest(db: Db, rule: JobRule, ticks: int, handled: int = 0) -> list[Turn]:
    """Return the job's newest ticks and the newest that the model handled, oldest first."""
    some = f"SELECT id FROM turns WHERE {_OF_JOB} {{}} ORDER BY at DESC LIMIT {{}}"
    rows = db.execute(
        f"SELECT * FROM turns WHERE id IN ({some.format('', ':ticks')})"
        f" OR id IN ({some.format(f'AND {_HANDLED}', ':handled')}) ORDER BY at, id",
        _of(rule) | {"ticks": ticks, "handled": handled},
    )
    return [from_row(row) for row in rows]


def starts(db: Db, rule: JobRule, limit: int) -> list[float]:
    """Return when the newest ticks began, oldest first."""
    query = "SELECT at FROM turns WHERE job = :job ORDER BY at DESC LIMIT :limit"
    return [row[0] for row in db.execute(query, _of(rule) | {"limit": limit})][::-1]


def handled_after(db: Db, rule: JobRule, turn: int, limit: int) -> list[int]:
    """Return the ids of the newest ticks that the model handled and that came in after this one."""
    rows = db.execute(
        f"SELECT id FROM turns INDEXED BY handled_ticks WHERE {_OF_JOB} AND {_HANDLED}"
        " AND id > :turn ORDER BY id DESC LIMIT :limit",
        _of(rule) | {"turn": turn, "limit": limit},
    )
    return [row[0] for row in rows]


def _of(rule: JobRule) -> dict[str, object]:
    return {"job": storable(rule.job), "setting": rule.setting}
