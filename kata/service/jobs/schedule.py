"""Says whether a job still runs, and how many ticks its schedule gives in a day."""

from datetime import date, timedelta
from enum import StrEnum
from functools import lru_cache

from ...importers.cron_jobs import CronJob

DAY_S = 86_400
_DAY_MINUTES = 1440
_WEEKDAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
# These four years hold one leap day. The few days that are cut make them whole weeks.
_FIRST_DAY, _DAYS = date(2024, 1, 1), 208 * 7


class Activity(StrEnum):
    """Says whether Hermes still runs a job with a model."""

    SCHEDULED = "scheduled"
    PAUSED = "paused"
    FINISHED = "finished"
    REMOVED = "removed"  # Hermes also removes a job that has had all of its repeats
    SCRIPT_ONLY = "script_only"
    ONCE = "once"


def activity(job: CronJob | None) -> Activity:
    """Return how a job stands in Hermes. None is a job that Hermes does not have."""
    if job is None:
        return Activity.REMOVED
    if job.is_finished:
        return Activity.FINISHED
    if job.is_paused:
        return Activity.PAUSED
    if job.is_script_only:
        return Activity.SCRIPT_ONLY
    return Activity.ONCE if job.is_once else Activity.SCHEDULED


def ticks_a_day(job: CronJob) -> float | None:
    """Return the mean over all days, or None for a schedule that Kata cannot read."""
    return _DAY_MINUTES / job.minutes if job.minutes else _cron_rate(job.cron)


def is_at_most_daily(job: CronJob) -> bool:
    """Return whether the schedule never gives two ticks in one day."""
    if job.minutes:
        return job.minutes >= _DAY_MINUTES
    minute, hour, *_ = (*job.cron.split(), "", "")
    return minute.isdigit() and hour.isdigit()


@lru_cache(maxsize=256)
def _cron_rate(expression: str) -> float | None:
    try:
        minute, hour, *days = expression.lower().split()[:5]  # Hermes ticks at most once a minute
        times = len(_values(minute, 0, 59)) * len(_values(hour, 0, 23))
        return times * _share_of_days(*days)
    except (ValueError, TypeError):
        return None


@lru_cache(maxsize=64)
def _share_of_days(day: str, month: str, weekday: str) -> float:
    """Return the share of all days on which these three cron fields fire."""
    days, months = _values(day, 1, 31), _values(month, 1, 12, _MONTHS)
    weekdays = {value % 7 for value in _values(weekday, 0, 7, _WEEKDAYS)}  # 0 and 7 are Sunday
    # Where both the day and the weekday are named, cron fires on either.
    combine = all if "*" in (day, weekday) else any
    dates = (_FIRST_DAY + timedelta(n) for n in range(_DAYS))
    firing = [
        one
        for one in dates
        if one.month in months and combine((one.day in days, one.isoweekday() % 7 in weekdays))
    ]
    return len(firing) / _DAYS


def _values(field: str, least: int, most: int, names: tuple[str, ...] = ()) -> set[int]:
    """Return the values that a cron field such as `1-5,*/15` names. Raises ValueError."""
    values: set[int] = set()
    for part in field.split(","):
        span, _, step = part.partition("/")
        words = [] if span == "*" else span.split("-")
        ends = [least + names.index(word) if word in names else int(word) for word in words]
        if len(ends) == 1:
            ends.append(most if step else ends[0])
        first, last = ends or (least, most)
        if not least <= first <= last <= most:
            raise ValueError(part)
        values.update(range(first, last + 1, int(step or 1)))
    return values
