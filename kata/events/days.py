"""Dates in a call's arguments that go with the day of the call."""

import re
from collections.abc import Sequence
from datetime import date, timedelta
from functools import lru_cache
from typing import NamedTuple, TypeAlias

_MOST_DAYS_BACK = 31
_DAYS = (
    *(f"%Y{mark}%m{mark}%d" for mark in ("-", "/", "", "_", ".")),
    *(f"{a}{mark}{b}{mark}%Y" for a, b in (("%d", "%m"), ("%m", "%d")) for mark in "-/."),
    *("%B %-d, %Y", "%b %-d, %Y", "%-d %B %Y", "%-d %b %Y", "%d/%b/%Y"),
)
_MONTHS = ("%Y-%m", "%Y/%m", "%Y_%m", "%Y%m", "%B %Y")
SPELLINGS = (*_DAYS, *_MONTHS, "%Y")
_NO_DAY = r"(?![-/_.]\d\d(?!\d))"  # a month that a day follows is part of some other date


class Dated(NamedTuple):
    back: int  # days before the day of the call
    spelling: str  # one of SPELLINGS


Parts: TypeAlias = tuple[str | Dated, ...]


def spelled(today: date, back: int, spelling: str) -> str:
    """Return the date some days before today, in this spelling."""
    day = today - timedelta(back)
    return day.strftime(spelling.replace("%-d", str(day.day)))


def written(parts: Parts, today: date) -> str:
    return "".join(part if isinstance(part, str) else spelled(today, *part) for part in parts)


def dated(text: str, today: date) -> Parts:
    """Cut the text round its recent dates. A month or a year goes with the day beside it."""
    parts: Parts = (text,)
    if str(today.year) not in text and str(today.year - 1) not in text:
        return parts
    for spelling, meaning in _recent(today).items():
        parts = _cut(parts, spelling, meaning) if spelling in text else parts
    backs = [part.back for part in parts if isinstance(part, Dated)]
    for back in dict.fromkeys(backs or [0]):
        for spelling in (*_MONTHS, "%Y") if backs else _MONTHS:
            parts = _cut(parts, spelled(today, back, spelling), Dated(back, spelling))
    return parts


def common(texts: Sequence[tuple[str, date]]) -> Parts | None:
    """Return parts with a date among them that give each text on its day, or None.

    A date that never changed is taken to move only if it was today's or yesterday's.
    """
    moved = len({text for text, _ in texts}) > 1
    for parts in dict.fromkeys(dated(text, today) for text, today in texts):
        backs = [part.back for part in parts if isinstance(part, Dated)]
        fits = all(written(parts, today) == text for text, today in texts)
        if fits and backs and (moved or max(backs) <= 1):
            return parts
    return None


@lru_cache(maxsize=64)
def _recent(today: date) -> dict[str, Dated]:
    """Return each way to write a recent day, with what it means."""
    found: dict[str, Dated] = {}
    for back in range(_MOST_DAYS_BACK + 1):
        for spelling in _DAYS:
            found.setdefault(spelled(today, back, spelling), Dated(back, spelling))
    return found


def _cut(parts: Parts, text: str, meaning: Dated) -> Parts:
    """Return the parts with `meaning` wherever `text` stands alone in one."""
    after = "" if meaning.spelling in _DAYS else _NO_DAY
    alone = re.compile(rf"(?<!\d){re.escape(text)}(?!\d){after}")
    cut: list[str | Dated] = []
    for part in parts:
        first, *rest = alone.split(part) if isinstance(part, str) else [part]
        cut += [first, *(piece for later in rest for piece in (meaning, later))]
    return tuple(part for part in cut if part)
