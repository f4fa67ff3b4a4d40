"""Works out when the model did what the kata does, and which hours stay its own."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence, Set
from datetime import datetime
from itertools import pairwise
from statistics import median
from typing import TypeVar

from .passed import Times, hour_of_week
from .reading import Reading
from .values import DAY_HOURS, HOUR_S, WEEK_HOURS

_Cell = TypeVar("_Cell", int, str)
Worded = tuple[Reading, frozenset[str]]  # a tick, with the words for what the model did in it
DAILY_S = 20 * HOUR_S  # a daily job's ticks lie farther apart than this, even if one is late
_MOSTLY = 3 / 4
_RARE_ELSEWHERE = 1 / 4  # of the other hours may hold a word that belongs to one hour
_BY_CHANCE = 1e-4  # a coincidence that is less likely than this is taken for none
_STANDING_OUT = 1 / 10  # if more of the hours than this hold a one-off remark, all are chatter
_STANDINGS_KEPT = 5
GAPS = 20  # so many of the newest ticks show how often a job runs
_CLOCK_TIME = re.compile(r"(?<![\d:])([01]?\d|2[0-3])[:h：]([0-5]\d)(?!\d)")
_DAY_NUMBER = re.compile(r"(?<![\d.:])(?:0?[1-9]|[12]\d|3[01])(?![\d:]|\.\d)")


def times_of(usual: Sequence[Worded], words: frozenset[str], own: Iterable[int] = ()) -> Times:
    """Return the times at which the model has given the answer that has these words.

    Another wording counts too if it comes at the same times: "Good evening" is no "Good morning".
    """
    hours, weekdays = (_covered(usual, words, cell) for cell in (_hour, _weekday))
    said, said_then = Counter[frozenset[str]](), Counter[frozenset[str]]()
    for reading, used in usual:
        said[used] += 1
        if _hour(reading) in hours and _weekday(reading) in weekdays:
            said_then[used] += 1
    same = {used for used, times in said.items() if said_then[used] >= _MOSTLY * times}
    usual = [(reading, words if used in same else used) for reading, used in usual]
    days = _covered(usual, words, lambda reading: reading.moment.toordinal())
    standings = _covered(usual, words, lambda reading: reading.standing)
    return Times(
        hours=tuple(sorted(_covered(usual, words, _hour))),
        weekdays=tuple(sorted(_covered(usual, words, _weekday))),
        last_day=max(days, default=0),
        own_hours=tuple(sorted(own)),
        standings=tuple(standings[:_STANDINGS_KEPT]),
    )


def _covered(
    ticks: Sequence[Worded], words: frozenset[str], cell: Callable[[Reading], _Cell]
) -> list[_Cell]:
    """Return each cell, such as an hour, in which all these words were said, newest first."""
    said: dict[_Cell, set[str]] = {}
    for reading, used in reversed(ticks):
        said.setdefault(cell(reading), set()).update(used)
    return [one for one, used in said.items() if used >= words]


def _hour(reading: Reading) -> int:
    return reading.moment.hour


def _weekday(reading: Reading) -> int:
    return reading.moment.weekday()


def own_hours(ticks: Sequence[tuple[datetime, Set[str]]], *, once_counts: bool) -> set[int]:
    """Return the hours of the week that some word belongs to, each day or on one weekday.

    A word belongs to an hour if it came on most days that had the hour, and seldom in other hours.
    """
    slots: dict[tuple[int, int], set[str]] = defaultdict(set)  # by day and hour of the week
    for moment, words in ticks:
        slots[moment.toordinal(), hour_of_week(moment)].update(words)
    found: set[int] = set()
    for period in (DAY_HOURS, WEEK_HOURS):
        visits = Counter(hour % period for _, hour in slots)
        belonging = _belonging(slots, visits, period)
        is_rare = len(belonging) <= max(1, _STANDING_OUT * len(visits))
        least = 1 if once_counts and is_rare else 2
        hours = [hour for hour, times in belonging.items() if times >= least]
        found.update(one for hour in hours for one in range(hour, WEEK_HOURS, period))
    return found


def _belonging(
    slots: dict[tuple[int, int], set[str]], visits: Counter[int], period: int
) -> dict[int, int]:
    """Return each hour that a word belongs to, with how often the word came in it.

    `visits` says on how many days, or in how many weeks, the job ticked in each hour.
    """
    by_word: dict[str, Counter[int]] = defaultdict(Counter)
    for (_, hour), words in slots.items():
        for word in words:
            by_word[word][hour % period] += 1
    belonging: dict[int, int] = {}
    for uses in by_word.values():
        often = {hour: times for hour, times in uses.items() if times > visits[hour] / 2}
        keeps_to_them = sum(often.values()) >= _MOSTLY * uses.total()
        for hour, times in often.items():
            other_slots = len(slots) - visits[hour]
            elsewhere = (uses.total() - times) / other_slots if other_slots else 1
            # Of a chatty model's many words, some meet the same hour twice by chance.
            if elsewhere < _RARE_ELSEWHERE and (keeps_to_them or elsewhere**times < _BY_CHANCE):
                belonging[hour] = max(times, belonging.get(hour, 0))
    return belonging


def usual_gap(started: Sequence[float]) -> float:
    """Return the seconds between the newest of the ticks that began at these times, in order."""
    return median([after - before for before, after in pairwise(started[-GAPS:])] or [0])


def named_minutes(words: str) -> tuple[int, ...]:
    """Return the minute of the day for each clock time in a job's words. 7:30 may be 19:30."""
    found = set()
    for hour, minute in _CLOCK_TIME.findall(words):
        found.add(int(hour) * 60 + int(minute))
        if int(hour) <= 12 and not hour.startswith("0"):
            found.add((int(hour) + 12) % 24 * 60 + int(minute))
    return tuple(sorted(found))


def named_days(words: str) -> tuple[int, ...]:
    """Return each number in a job's words that could be a day of the month."""
    return tuple(sorted({int(number) for number in _DAY_NUMBER.findall(words)}))
