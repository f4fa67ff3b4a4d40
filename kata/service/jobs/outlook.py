"""Says how a job's kata fares, from stored figures alone."""

from dataclasses import dataclass, field

from ...miner.jobs.observing import failure_in
from ...miner.jobs.tick_replay import RecordedTick
from ...model.history import Turn
from ...store import job_ticks
from ...store.database import Db
from ...store.job_ticks import why_no_plan as why_no_plan


@dataclass(frozen=True, slots=True)
class Outlook:
    """What a version would have done in the newest ticks that the model handled."""

    ticks: int
    answered: int
    handed_over: int
    requests: int  # that the model made in them
    saved: float  # of those
    suggestion: str | None  # a limit that would free the job, such as "disk > 90"
    obstacle: str | None  # why it answers none
    news: int  # the ticks in which the model acted or had news
    hidden: int  # those of them that the owner's words or limits would have hidden
    hidden_alarms: list[str]
    earlier_hidden_alarms: int
    disagreed: list[tuple[float, str]] = field(default_factory=list)  # spot checks


def of_version(db: Db, kata_id: int, number: int) -> Outlook | None:
    """Return None for a version that has not been studied yet."""
    of = job_ticks.Of(kata_id, number)
    if (stored := job_ticks.outlook(db, of)) is None:
        return None
    disagreed = [(one.at, _sentence(one)) for one in job_ticks.disagreements(db, of)]
    return Outlook(**stored, disagreed=disagreed)


def _sentence(disagreed: job_ticks.Disagreed) -> str:
    did = "acted on" if disagreed.acted else "spoke up about"
    return f"In a spot check the model {did} results that Kata would have answered."


def failure_of(turn: Turn) -> str | None:
    """Return why a recorded tick failed, or None if it did not."""
    record = RecordedTick(turn, {})
    return None if record.tick.answered else failure_in(record, record.moves)
