"""The hour and the day: those that a job's words name, and whether something went with them."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from datetime import datetime, timedelta
from math import comb
from typing import NamedTuple

CHANCE = 0.01  # a pattern that chance gives less often is taken to be real
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_HOURS = "one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
_CLOCK = re.compile(
    r"\b\d\d?:\d\d\b|\b\d\d?(?:\.\d\d)? ?(?:[ap]\.?m\b|o'?clock|uhr\b)|\b\d\d?h\d\d\b"
    r"|\d ?[点點時时]|\b(?:at|until|till|before|after|past|by|between|around)"
    rf" (?:{_HOURS}|[012]?\d(?![\d%]|\.\d))\b"
    r"|\b(?:noon|midday|midnight|mornings?|evenings?|afternoons?|nights?|(?:of|on) the hour"
    r"|overnight|tonight|once (?:a|per) day|(?:first|last|end)(?: \w+)? of (?:the |each )?day)\b",
    re.IGNORECASE,
)
_WEEKDAY = re.compile(
    r"\b(?:(?i:(?:mon|tues|wednes|thurs|fri|satur|sun)days?|week(?:end|day)s?|workdays?"
    r"|once (?:a|per) week|(?:mon|diens|donners|frei|sams|sonn)tags?|mittwochs?|dimanches?"
    r"|(?:lun|mar|mercre|jeu|vendre|same)dis?|lunes|martes|miércoles|jueves|viernes|sábados?"
    r"|domingos?|feiras?|(?:понедельник|вторник|четверг|пятниц|суббот|воскресень)\w*)"
    r"|Mon|Tues?|Wed|Thu|Fri|Sat|Sun)\b|[周週][一二三四五六日末]|星期|曜|요일"
)
_DAY = re.compile(
    r"\b(?:(\d\d?)(?:st|nd|rd|th)\b|day (\d\d?) of\b"
    r"|(first|start|beginning|last|end)(?: \w+){0,2} of (?:the|each|every|a) month|(month.end))",
    re.IGNORECASE,
)


class Cycle(NamedTuple):
    cell: Callable[[datetime], int]
    lap: Callable[[datetime], Hashable]  # which turn of the cycle
    length: timedelta


MINUTES = Cycle(lambda at: at.minute // 5, lambda at: (at.date(), at.hour), timedelta(hours=1))
HOURS = Cycle(lambda at: at.hour, lambda at: at.date(), timedelta(1))
WEEK = Cycle(lambda at: at.weekday(), lambda at: at.isocalendar()[:2], timedelta(7))
MONTH = Cycle(  # its last day is 0
    lambda at: at.day * ((at + timedelta(1)).day > 1), lambda at: at.month, timedelta(31)
)


class Moment(NamedTuple):
    name: str
    cycle: Cycle
    cell: int | None  # None for a clock time: words seldom say in which zone, or which seven


def named_in(words: str) -> tuple[Moment, ...]:
    return tuple(dict.fromkeys(_named(words)))


def _named(words: str) -> Iterator[Moment]:
    if _CLOCK.search(words):
        yield Moment("a whole day", HOURS, None)
    for found in _WEEKDAY.findall(words):
        days = [n for n, day in enumerate(WEEKDAYS) if day.lower().startswith(found[:3].lower())]
        yield from (Moment(f"a {WEEKDAYS[day]}", WEEK, day) for day in days or range(7))
    for found in _DAY.finditer(words):
        number = int(found[1] or found[2] or found[0].lower().startswith(("f", "s", "b")))
        day = number if number < 31 else 0
        yield Moment(f"day {day} of a month" if day else "a month's last day", MONTH, day)


def uncovered(named: Sequence[Moment], seen: Sequence[datetime], now: datetime) -> Moment | None:
    """A moment that the ticks so far, in their order, say nothing about."""
    return next((moment for moment in named if not _is_covered(moment, seen, now)), None)


def _is_covered(moment: Moment, seen: Sequence[datetime], now: datetime) -> bool:
    cell, _, length = moment.cycle
    wanted = cell(now) if moment.cell is None else moment.cell
    met = [at.date() for at in seen if cell(at) == wanted]
    if seen and seen[-1] - seen[0] > length - timedelta(minutes=5):
        return bool(met) or cell(now) != wanted  # the job may never run at that moment
    return moment.cell is not None and any(seen[0].date() < day < seen[-1].date() for day in met)


def goes_with_clock(
    some: Sequence[datetime], every: Sequence[datetime], named: Sequence[Moment], tries: int = 1
) -> bool:
    """Whether `some` of the ticks gather at a minute, an hour or a day.

    They must do so more than once, and beyond chance in so many `tries`. In a cycle that the job's
    words name, once is enough, and so is having hours or days to themselves.
    """
    for cycle in (MINUTES, HOURS, WEEK, MONTH) if 0 < len(some) < len(every) else ():
        is_named = any(moment.cycle is cycle for moment in named)
        hits, ticks = Counter(map(cycle.cell, some)), Counter(map(cycle.cell, every))
        if is_named and all(hits[cell] == ticks[cell] for cell in hits):
            return True
        laps = Counter(cell for cell, _ in {(cycle.cell(at), cycle.lap(at)) for at in some})
        for cell in (cell for cell in hits if is_named or laps[cell] > 1):
            chance = _chance(hits[cell], ticks[cell], len(some), len(every))
            if chance * len(ticks) * tries < CHANCE:
                return True
    return False


def _chance(hits: int, drawn: int, marked: int, total: int) -> float:
    """Of so many hits or more, among ticks drawn at random."""
    if hits * total <= drawn * marked:
        return 1.0
    term = comb(marked, hits) * comb(total - marked, drawn - hits) / comb(total, drawn)
    chance = 0.0
    for n in range(hits, min(drawn, marked) + 1):
        chance += term
        term *= (marked - n) * (drawn - n) / ((n + 1) * (total - marked - drawn + n + 1))
    return chance
