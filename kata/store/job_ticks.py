"""Jobs' ticks, and for each version of a job's kata what the model made of its results."""

import json
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from ..miner.jobs.evidence import Sight
from ..miner.jobs.patterns import Pattern, Stamp
from ..model.duty import Duty
from ..model.history import Turn
from .database import Db, counter, pack, set_counter, storable
from .turns import from_row

MOST_SIGHTS = 12_000  # a week of a job that ticks every minute
MOST_SIGHT_CHARS = 8_000_000  # in all
_HANDLED = "job = :job AND job IS NOT NULL AND NOT json_extract(tick, '$.answered')"
_SET = "json_extract(tick, '$.setting') = :setting"
_KATAS = "json_extract(tick, '$.issued') + json_extract(tick, '$.answered')"
_OF = "kata = :kata AND number = :number"


class Of(NamedTuple):
    """A version of a kata."""

    kata: int
    number: int


class Tally(NamedTuple):
    ticks: int
    first: float
    measured_requests: int  # the model's
    tokens: int  # of those


def jobs(db: Db, after_turn: int = 0) -> list[str]:
    query = "SELECT DISTINCT job FROM turns WHERE id > ? AND job IS NOT NULL"
    return [row[0] for row in db.execute(query, (after_turn,))]


def katas_of(db: Db, job: str) -> list[int]:
    query = "SELECT DISTINCT kata FROM versions WHERE json_extract(spec, '$.job.job') = ?"
    return [row[0] for row in db.execute(query, (storable(job),))]


def newest(db: Db, job: str) -> Iterator[Turn]:
    query = "SELECT * FROM turns WHERE job = ? ORDER BY at DESC"
    return map(from_row, db.execute(query, (storable(job),)))


def handled(db: Db, duty: Duty, limit: int, *, alone: bool = False) -> list[Turn]:
    """The newest that the model finished, oldest first. `alone`: no kata's step worked in them."""
    rows = db.execute(
        f"SELECT * FROM turns WHERE {_HANDLED} AND {_SET}"
        f" AND NOT (:alone AND {_KATAS} AND json_extract(calls, '$[0].ok'))"
        " ORDER BY at DESC LIMIT :limit",
        {"job": storable(duty.job), "setting": duty.setting, "alone": alone, "limit": limit},
    )
    return [from_row(row) for row in rows][::-1]


def tally(db: Db, job: str, since: float) -> Tally:
    tokens = "json_extract(tick, '$.tokens')"
    row = db.execute(
        "SELECT count(*), coalesce(min(at), 0),"
        f" total(iif({tokens}, request_count - ({_KATAS}), 0)), total({tokens})"
        " FROM turns WHERE job = ? AND at >= ?",
        (storable(job), since),
    ).fetchone()
    return Tally(row[0], row[1], *map(int, row[2:]))


def runs_by_session(db: Db, kata: int, since: float) -> dict[str, int]:
    query = "SELECT session, id FROM runs WHERE kata = ? AND started >= ?"
    return dict(db.execute(query, (kata, since)).fetchall())


def unstudied(db: Db, of: Of, duty: Duty, limit: int) -> list[Turn]:
    rows = db.execute(
        f"SELECT * FROM turns WHERE {_HANDLED} AND {_SET}"
        f" AND id > (SELECT coalesce(max(turn), 0) FROM sights WHERE {_OF})"
        " ORDER BY id LIMIT :limit",
        {"job": storable(duty.job), "setting": duty.setting, "limit": limit, **of._asdict()},
    )
    return [from_row(row) for row in rows]


def add_sights(db: Db, of: Of, studied: Iterable[tuple[Turn, Sight | None]]) -> None:
    """A tick or a version that has gone in the meantime gets none."""
    db.executemany(
        "INSERT OR IGNORE INTO sights SELECT kata, number, turns.id, ? FROM versions, turns"
        " WHERE kata = ? AND number = ? AND turns.id = ?",
        ((s and pack([s.moment.isoformat(), *s[1:]]), *of, int(t.id)) for t, s in studied),
    )


def sights(db: Db, of: Of) -> list[Sight]:
    query = f"SELECT sight FROM sights WHERE {_OF} AND sight NOT NULL ORDER BY turn DESC LIMIT :n"
    rows = db.execute(query, {**of._asdict(), "n": MOST_SIGHTS})
    found, room = [], MOST_SIGHT_CHARS
    for (text,) in rows:
        if (room := room - len(text)) < 0:
            break
        found.append(_sight(text))
    return sorted(found, key=lambda sight: sight.moment)


def _sight(text: str) -> Sight:
    moment, (parts, slots), *rest = json.loads(text)
    read = tuple(Stamp(*slot) if isinstance(slot, list) else slot for slot in slots)
    return Sight(datetime.fromisoformat(moment), Pattern(tuple(parts), read), *rest)


def stamp(db: Db, of: Of) -> tuple[object, ...]:
    """Changes whenever the version's sights or doubts do."""
    query = f"SELECT count(*), max(turn) FROM sights WHERE {_OF}"
    return (*db.execute(query, of._asdict()).fetchone(), *doubts(db, of))


def doubts(db: Db, of: Of) -> dict[str, tuple[str, float]]:
    """Why each arose, and when. They outlast their ticks, and hold for each version of one job."""
    setting = "json_extract(spec, '$.job.setting')"
    rows = db.execute(
        "SELECT about, why, at FROM doubts JOIN versions USING (kata, number) WHERE kata = :kata"
        f" AND {setting} = (SELECT {setting} FROM versions WHERE {_OF}) ORDER BY at",
        of._asdict(),
    )
    return {row[0]: (row[1], row[2]) for row in rows}


def add_doubt(db: Db, of: Of, about: str, why: str, at: float) -> bool:
    """False if it was known."""
    query = "INSERT OR IGNORE INTO doubts VALUES (?, ?, ?, ?, ?)"
    return bool(db.execute(query, (*of, about, why, at)).rowcount)


def count_answerable(db: Db, kata: int) -> int:
    set_counter(db, name := f"answerable {kata}", count := counter(db, name) + 1)
    return count
