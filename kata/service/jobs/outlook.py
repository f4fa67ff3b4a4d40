"""Says what a job's kata would do, from stored rows alone. No replay is stored yet."""

from typing import NamedTuple

from ...events.results import failure
from ...miner.jobs import symptoms
from ...miner.jobs.retracing import Record
from ...model.history import Turn
from ...store.database import Db


class Outlook(NamedTuple):
    ticks: int
    answered: int
    requests: int
    saved: float
    suggestion: str | None
    obstacle: str | None
    disagreed: list[tuple[float, str]]


def of_version(db: Db, kata_id: int, number: int) -> Outlook | None:
    return None


def why_no_plan(db: Db, job_id: str) -> str | None:
    return None


def failure_of(turn: Turn) -> str | None:
    if not symptoms.has_failed(Record(turn, {})):
        return None
    return next(filter(None, (failure(call.result) for call in turn.calls)), "it did not finish")
