"""Puts together what Hermes says of one job and what its recorded ticks show."""

from collections.abc import Iterable
from functools import cached_property
from itertools import takewhile

from ...importers import cron_jobs
from ...importers.cron_jobs import CronJob
from ...model.text import one_line
from ...redaction.redact import redact
from ...settings import Settings
from ...store import job_costs
from ...store.database import Db
from ...store.job_costs import Tally
from ...store.katas import Kata, State, Version
from ..profile import Profile
from . import ledger, outlook, schedule
from .ledger import Account, Ledger
from .schedule import DAY_S, Activity

WEEK_S = 7 * DAY_S  # how far back ticks are counted, and a spot check that disagreed is news
REWORDED = "the job's words, skills or folder changed"
NOT_RUNNING = {
    Activity.PAUSED: "is paused",
    Activity.FINISHED: "has finished",
    Activity.REMOVED: "is not among Hermes's jobs",
    Activity.SCRIPT_ONLY: "runs a script with no model",
}
_TITLE_CHARS = 60
_IN_A_ROW = 3  # ticks that fail, or print nothing, before Kata warns
_BLANK_DAYS = 2  # for which they must also have printed nothing
_DRIFT_S = 3600  # by which a daily tick may come early


class JobFacts:
    """Answers questions about one job. Use it inside one read of the store."""

    def __init__(self, db: Db, job_id: str, job: CronJob | None, settings: Settings, now: float):
        self.db, self.settings, self._now = db, settings, now
        self.activity = schedule.activity(job)
        newest = next(job_costs.newest(db, job_id), None)
        self._last = newest and job_costs.whole_turn(db, newest[0])
        self.job = job or CronJob(job_id, self._last.message if self._last else "")
        self.span = job_costs.span(db, job_id, self._last.at - WEEK_S if self._last else 0)

    @property
    def name(self) -> str:
        """Return what the owner calls the job: its name, or else the start of its words."""
        words = " ".join(redact(self.job.words).split())
        return one_line(redact(self.job.name) or words or self.job.id, _TITLE_CHARS)

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(self.db, self.job.id, self.settings.token_prices)

    @cached_property
    def setting(self) -> str | None:
        """Return the digest that its next tick will have, as far as can be told, or None."""
        if not (self._last and self._last.tick):
            return None
        words, tick = cron_jobs.opened(self.job, self.job.words, None)
        is_reworded = words.split() != self._last.message.split()
        return tick.setting if tick and is_reworded else self._last.tick.setting

    @property
    def days(self) -> float:
        """Return the days that its counted ticks stand for, each with the gap that follows it."""
        ticks, first = self.span
        if not self._last:
            return 0
        mean_gap_s = (self._last.at - first) / max(1, ticks - 1)
        return ticks * mean_gap_s / DAY_S

    @cached_property
    def ticks_a_day(self) -> float:
        """Return the schedule's rate, or the counted one where the schedule does not tell."""
        if self.activity is not Activity.SCHEDULED:
            return 0
        scheduled = schedule.ticks_a_day(self.job)
        days = max(self.days, (self._now - self.span.first) / DAY_S)
        if scheduled is None:
            return self.span.ticks / max(1, days)
        if self.job.may_skip and self._last and days:
            return min(scheduled, self.span.ticks / days)
        return scheduled

    def fits(self, version: Version) -> bool:
        """Return whether the job is still what the version was learned from."""
        return bool(version.spec.job_rule and self.setting in (None, version.spec.job_rule.setting))

    def why_idle(self, version: Version) -> str | None:
        """Return why the version would take no tick even if active, or None if it would."""
        if how := NOT_RUNNING.get(self.activity):
            return f"Its job {how}, so it takes no tick."
        if not self.fits(version):
            return f"It takes no tick, because {REWORDED} after it was learned."
        return None

    def account(self, kata: Kata, version: Version) -> tuple[Account, bool]:
        """Return the job's day with this version, and whether that is only a forecast."""
        alone = self.ledger.alone(version)
        if not self.fits(version):
            return Account.of(alone, alone, self.ticks_a_day), False
        if (kata.status, kata.version) == (State.ACTIVE, version.number):
            since = max(job_costs.last_activation(self.db, kata.id), version.approved or 0)
            if measured := self.ledger.since(since):
                return Account.of(alone, measured, self.ticks_a_day), False
        replayed = outlook.of_version(self.db, kata.id, version.number)
        return Account.of(alone, ledger.forecast(alone, replayed), self.ticks_a_day), True

    def failure(self, tick: Tally) -> str:
        """Return why a tick failed, in one line."""
        cause = outlook.failure_of(job_costs.whole_turn(self.db, tick.turn))
        return one_line(cause or "the cause is not recorded")

    def warning(self) -> str | None:
        """Return what all of its latest ticks show. The model may have kept silent about it."""
        failed = list(takewhile(lambda tick: tick.has_failed, self.ledger.recent))
        if len(failed) >= _IN_A_ROW:
            return f"Its last {len(failed)} ticks failed. The latest: {self.failure(failed[0])}"
        blank = takewhile(lambda tick: tick.is_blank, ledger.tallies(self.db, self.job.id))
        for number, tick in enumerate(blank, 1):
            lasted = self.ledger.recent[0].at - tick.at
            if number >= _IN_A_ROW and lasted >= _BLANK_DAYS * DAY_S - _DRIFT_S:
                return f"It has printed nothing in every tick for {_BLANK_DAYS} days or more."
        return None


def facts_of(profile: Profile, db: Db, ids: Iterable[str] | None = None) -> list[JobFacts]:
    """Return the facts of these jobs, or of all that Hermes or the history knows."""
    jobs, settings, now = cron_jobs.read(profile.home), profile.settings(), profile.clock()
    if ids is None:
        ids = {*jobs, *job_costs.recorded_jobs(db)}
    return [JobFacts(db, job, jobs.get(job), settings, now) for job in ids]
