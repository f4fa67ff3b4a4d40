"""Reads the recorded ticks of jobs, and keeps what each version of a kata has learned of them."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, fields
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

from ..jobs.judge import Recent
from ..jobs.passed import Bound, Form, Learned, Passed, Relation, Times
from ..jobs.reading import Observation, Reading
from ..jobs.values import Value, ValueKind
from ..model.history import Json, Turn
from ..model.rule import JobRule
from .database import Db, pack, storable
from .turns import from_row

_OF = "kata = :kata AND number = :number"
_OF_JOB = "job = :job AND json_extract(tick, '$.setting') = :setting"
# Worded as its index is, or SQLite would not use that.
_HANDLED = "job IS NOT NULL AND NOT json_extract(tick, '$.answered')"


class Of(NamedTuple):
    """A version of a kata."""

    kata: int
    number: int


class Studied(NamedTuple):
    """What a tick reads."""

    last_turn: int = 0  # the newest that went into it
    recent: Recent = Recent()
    learned: Learned = Learned()


class Disagreed(NamedTuple):
    at: float
    acted: bool
    overrules_owner: bool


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


def studied(db: Db, of: Of) -> Studied | None:
    query = f"SELECT last_turn, recent, learned FROM studies WHERE {_OF}"
    row = db.execute(query, of._asdict()).fetchone()
    return row and Studied(row[0], Recent(**json.loads(row[1])), _learned(row[2]))


def save(db: Db, of: Of, new: Studied, outlook: Mapping[str, Json]) -> None:
    documents = asdict(new.recent), asdict(new.learned), outlook
    query = "INSERT OR REPLACE INTO studies VALUES (?, ?, ?, ?, ?, ?)"
    db.execute(query, (*of, new.last_turn, *map(pack, documents)))


def save_recent(db: Db, of: Of, recent: Recent) -> None:
    query = f"UPDATE studies SET recent = :recent WHERE {_OF}"
    db.execute(query, {**of._asdict(), "recent": pack(_fields(recent))})


def outlook(db: Db, of: Of) -> dict[str, Json] | None:
    row = db.execute(f"SELECT outlook FROM studies WHERE {_OF}", of._asdict()).fetchone()
    return row and dict(json.loads(row[0]))


def add_observations(db: Db, of: Of, by_turn: Iterable[tuple[int, Observation]], most: int) -> None:
    """Store them, unless their turn has gone in the meantime, and keep only the `most` newest."""
    db.executemany(
        "INSERT OR REPLACE INTO observations SELECT ?, ?, id, ? FROM turns WHERE id = ?",
        ((*of, pack(_observation_json(observation)), turn) for turn, observation in by_turn),
    )
    db.execute(
        f"DELETE FROM observations WHERE {_OF} AND turn IN (SELECT turn FROM observations"
        f" JOIN turns ON id = turn WHERE {_OF} ORDER BY at DESC LIMIT -1 OFFSET :most)",
        {**of._asdict(), "most": most},
    )


def observations(db: Db, of: Of) -> list[Observation]:
    """Return them oldest first."""
    query = f"SELECT observation FROM observations JOIN turns ON id = turn WHERE {_OF} ORDER BY at"
    rows = db.execute(query, of._asdict())
    return [_observation(json.loads(row[0])) for row in rows]


def add_disagreement(db: Db, of: Of, new: Disagreed) -> None:
    db.execute("INSERT INTO disagreements VALUES (?, ?, ?, ?, ?)", (*of, *new))


def disagreements(db: Db, of: Of) -> list[Disagreed]:
    """Return the spot checks that disagreed, oldest first. They outlast their ticks."""
    query = f"SELECT at, acted, overrules_owner FROM disagreements WHERE {_OF} ORDER BY at"
    rows = db.execute(query, of._asdict())
    return [Disagreed(at, bool(acted), bool(overrules)) for at, acted, overrules in rows]


def is_overruled(db: Db, of: Of) -> bool:
    """Return whether a spot check has set the owner's words and limits aside."""
    return any(one.overrules_owner for one in disagreements(db, of))


def why_no_plan(db: Db, job: str) -> str | None:
    row = db.execute("SELECT reason FROM unplanned WHERE job = ?", (storable(job),)).fetchone()
    return row and str(row[0])


def set_why_no_plan(db: Db, job: str, reason: str | None) -> None:
    db.execute("DELETE FROM unplanned WHERE job = ?", (storable(job),))
    if reason:
        db.execute("INSERT INTO unplanned VALUES (?, ?)", (storable(job), storable(reason)))


def forget_version(db: Db, of: Of) -> None:
    for table in ("studies", "observations"):
        db.execute(f"DELETE FROM {table} WHERE {_OF}", of._asdict())


def forget(db: Db) -> None:
    """Erase all that was worked out from ticks. It is learned again from those that are left."""
    for table in ("studies", "observations", "unplanned"):
        db.execute(f"DELETE FROM {table}")


@lru_cache(maxsize=256)
def _learned(text: str) -> Learned:
    """Decode it once, since it stays the same from one tick to the next."""
    data = _tuples(json.loads(text))
    actions = {int(step): _passed(passed) for step, passed in data["actions"].items()}
    decoded = {"answer": _passed(data["answer"]), "silence": Times(**_tuples(data["silence"]))}
    return Learned(**data | decoded | {"actions": actions})


def _passed(data: Json) -> Passed | None:
    if data is None:
        return None
    bounds = {
        name: Bound(
            **_tuples(bound) | {"form": Form(bound["form"]), "kind": ValueKind(bound["kind"])}
        )
        for name, bound in data["bounds"].items()
    }
    relations = tuple(Relation(*relation) for relation in data["relations"])
    times = Times(**_tuples(data["times"]))
    return Passed(**_tuples(data) | {"times": times, "bounds": bounds, "relations": relations})


def _observation_json(observation: Observation) -> Json:
    reading = _fields(observation.reading) | {"moment": observation.reading.moment.isoformat()}
    return _fields(observation) | {"reading": reading}


def _observation(data: Json) -> Observation:
    reading = data["reading"]
    values = {
        n: Value(text, ValueKind(kind), x) for n, (text, kind, x) in reading["values"].items()
    }
    decoded = reading | {"moment": datetime.fromisoformat(reading["moment"]), "values": values}
    return Observation(**_tuples(data) | {"reading": Reading(**decoded)})


def _fields(value: Any) -> dict[str, Json]:
    return {field.name: getattr(value, field.name) for field in fields(value)}


def _tuples(data: Json) -> Json:
    return {key: tuple(one) if isinstance(one, list) else one for key, one in data.items()}
