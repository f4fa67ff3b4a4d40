"""Stores a short tally of each tick, so that a job's figures are read without reading its calls."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ..model.history import Turn
from .database import Db, pack, storable
from .turns import from_row


class Tally(NamedTuple):
    """Holds what one tick cost and how it went, and none of the tick's text."""

    turn: int
    at: float
    conversation: str
    setting: str
    requests: int  # that reached the model
    tokens: int | None  # of those requests; the next three are parts of it
    output_tokens: int | None
    cache_read_tokens: int
    cache_write_tokens: int
    model: str
    dollars: float | None
    is_alone: bool  # no kata had a part in it
    is_answered: bool
    has_failed: bool
    has_reply: bool
    is_silent: bool
    is_blank: bool  # it made calls, and none printed anything
    is_relay: bool  # its reply was just what its one command printed
    results: str  # a digest of them
    tools: Sequence[str]


class ToolsetSize(NamedTuple):
    tokens: int  # that its tools' definitions add to every request
    tools: Sequence[str]


class TickSpan(NamedTuple):
    ticks: int
    first: float


def recorded_jobs(db: Db) -> list[str]:
    """Return the id of every job that has a recorded tick."""
    return [row[0] for row in db.execute("SELECT DISTINCT job FROM turns WHERE job IS NOT NULL")]


def newest(db: Db, job: str) -> Iterator[tuple[int, Tally | None]]:
    """Yield the id of each of the job's turns, newest first, with its tally if it has one."""
    rows = db.execute(
        "SELECT id, tally FROM turns LEFT JOIN tick_tallies ON turn = id"
        " WHERE turns.job = ? ORDER BY turns.at DESC",
        (storable(job),),
    )
    return ((turn, _tally(text) if text else None) for turn, text in rows)


def alone_before(db: Db, job: str, before: float, limit: int) -> list[Tally]:
    """Return the newest tallies of earlier ticks that the model made alone."""
    rows = db.execute(
        "SELECT tally FROM tick_tallies WHERE job = ? AND is_alone AND at < ?"
        " ORDER BY at DESC LIMIT ?",
        (storable(job), before, limit),
    )
    return [_tally(row[0]) for row in rows]


def _tally(text: str) -> Tally:
    return Tally(**json.loads(text))


def add(db: Db, tallies: Iterable[Tally]) -> None:
    """Store the tallies of those turns that are still there."""
    db.executemany(
        "INSERT OR IGNORE INTO tick_tallies SELECT id, job, at, ?, ? FROM turns WHERE id = ?",
        ((tally.is_alone, pack(tally._asdict()), tally.turn) for tally in tallies),
    )


def whole_turn(db: Db, turn: int) -> Turn:
    """Return a tick with all of its calls."""
    return from_row(db.execute("SELECT * FROM turns WHERE id = ?", (turn,)).fetchone())


def span(db: Db, job: str, since: float) -> TickSpan:
    """Return how many ticks the job has had since then, and when the first was."""
    query = "SELECT count(*), coalesce(min(at), 0) FROM turns WHERE job = ? AND at >= ?"
    return TickSpan(*db.execute(query, (storable(job), since)).fetchone())


def runs_by_session(db: Db, kata: int, since: float) -> dict[str, int]:
    """Return the id of the kata's run in each session since then."""
    query = "SELECT session, id FROM runs WHERE kata = ? AND started >= ?"
    return dict(db.execute(query, (kata, since)).fetchall())


def last_activation(db: Db, kata: int) -> float:
    """Return when the kata was last approved, enabled or rolled back, or else 0."""
    row = db.execute(
        "SELECT coalesce(max(at), 0) FROM audit"
        " WHERE kata = ? AND event IN ('approved', 'enabled', 'rolled_back')",
        (kata,),
    ).fetchone()
    return float(row[0])


def save_toolsets(db: Db, job: str, toolsets: Mapping[str, ToolsetSize]) -> None:
    query = "INSERT OR REPLACE INTO job_toolsets VALUES (?, ?)"
    db.execute(query, (storable(job), pack(toolsets)))


def toolsets(db: Db, job: str) -> dict[str, ToolsetSize]:
    """Return the toolsets that went with the job's latest request, by name."""
    row = db.execute("SELECT toolsets FROM job_toolsets WHERE job = ?", (storable(job),)).fetchone()
    return {name: ToolsetSize(*own) for name, own in json.loads(row[0]).items()} if row else {}
