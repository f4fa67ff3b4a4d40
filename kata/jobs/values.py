"""Finds the numbers, times and ids in a line of text."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from enum import StrEnum
from typing import NamedTuple

HOUR_S, DAY_S = 3600, 86_400
DAY_HOURS, WEEK_HOURS = 24, 168
SLACK_S = 120  # Kata issues a step sooner than the model did, and many clocks show whole minutes
SLOT = "\0"  # stands where a value was
_EPOCH_REACH_S = 400 * DAY_S  # a number this near to the tick's own epoch time is a time
_FARTHEST_ZONE_S = 14 * HOUR_S
_EXACT_DIGITS = 15  # a float holds no more, so a longer number is an id
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?:{'|'.join(_MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
_WEEKDAY = r"(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?"
_ORDINAL = r"\d\d?(?:st|nd|rd|th)?"
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?!:?\d)(?:\ ?[ap]m\b)?"
_VALUE = re.compile(
    rf"""(?:\b{_WEEKDAY},?\ )?
           (?: (?P<iso>(?<!\d)\d{{4}}[-/]\d\d[-/]\d\d(?!\d))
             | (?P<numeric>(?<![\d.])\d\d?[./]\d\d?[./]\d{{4}}\b)
             | (?P<named>\b(?:{_ORDINAL}[ /-]{_MONTH}|{_MONTH}\ {_ORDINAL})(?![\w:]))
               (?:,?[ /-](?P<year>20\d\d)\b)? )
           (?:(?:[T_:]|,?\ )(?P<at>{_CLOCK})
              (?:\ ?(?P<zone>Z\b|[-+][01]\d:?\d\d\b))?
              (?(named)(?:\ [a-z]{{3,4}}(?=\ 20))?(?:\ (?P<late_year>20\d\d)\b)?))?
       | (?P<compact>(?<![\d.])20\d\d[01]\d[0-3]\d(?:[T_-]\d{{6}})?(?![^\W_]))
       | (?P<clock>(?<![\d:]){_CLOCK})
       | (?P<id>\b[0-9a-f]{{8}}(?:-[0-9a-f]{{4,12}}){{4}}\b
           | (?<![\d.])\d++(?:\.\d++){{2,}}
           | \b(?=\d*+[a-f])(?=[a-f]*+\d)[0-9a-f]{{7,}}+\b
           | (?<![a-z\d])(?=(?:[a-z]*+\d++[a-z]){{2}})[a-z\d]{{10,}})
       | (?P<number>(?:(?<![\w-])-)?(?:\d{{1,3}}(?:,\d{{3}})+(?!\d)|\d+)(?:\.\d+)?)""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_DIGIT = re.compile("[0-9]")


class ValueKind(StrEnum):
    NUMBER = "number"
    ID = "id"
    TIME = "time"  # a day and an hour
    DATE = "date"
    CLOCK = "clock"  # an hour with no day


TIMES = (ValueKind.TIME, ValueKind.DATE, ValueKind.CLOCK)


class Value(NamedTuple):
    text: str
    kind: ValueKind = ValueKind.ID
    number: float = 0.0  # for a time, its seconds as if it were written in UTC

    def age(self, now: datetime, *, is_local: bool) -> float:
        """Return the seconds by which a time lies before `now`, on the owner's clock or in UTC."""
        seconds = (now.replace(tzinfo=UTC) if is_local else now).timestamp()
        if self.kind is ValueKind.DATE:
            return seconds // DAY_S * DAY_S - self.number
        if self.kind is ValueKind.CLOCK:
            return (seconds - self.number + DAY_S / 2) % DAY_S - DAY_S / 2
        return seconds - self.number

    def is_now(self, now: datetime) -> bool:
        """Return whether this is the time or the day of the tick itself."""
        ages = (self.age(now, is_local=is_local) for is_local in (True, False))
        return self.kind in TIMES and any(abs(age) <= SLACK_S for age in ages)

    def is_ahead(self, now: datetime) -> bool:
        """Return whether this is a day that is still to come, in whatever zone it was written."""
        is_dated = self.kind in (ValueKind.TIME, ValueKind.DATE)
        return is_dated and self.age(now, is_local=True) < -_FARTHEST_ZONE_S


class Line(NamedTuple):
    text: str
    frame: str  # the text with a `SLOT` in place of each value
    values: tuple[Value, ...]


def read_line(text: str, now: datetime) -> Line:
    """Part a line into its fixed text and its values. `now` gives a date its missing year."""
    values: list[Value] = []

    def set_aside(found: re.Match[str]) -> str:
        try:
            values.append(_value(found, now))
        except (ValueError, OverflowError):  # it is no day of any calendar
            values.append(Value(found[0]))
        return SLOT

    text = text.replace(SLOT, "\ufffd")
    frame = _VALUE.sub(set_aside, text) if _DIGIT.search(text) else text
    return Line(text, frame, tuple(values))


def _value(found: re.Match[str], now: datetime) -> Value:
    text = found[0]
    if found["id"]:
        return Value(text)
    if found["number"]:
        return _number(text, now)
    if found["clock"]:
        return Value(text, ValueKind.CLOCK, _clock_seconds(text))
    if found["compact"]:
        return _compact(text)
    day = min(_days(found, now.year), key=lambda seconds: abs(now.timestamp() - seconds))
    if not found["at"]:
        return Value(text, ValueKind.DATE, day)
    return Value(
        text, ValueKind.TIME, day + _clock_seconds(found["at"]) - _zone_seconds(found["zone"])
    )


def _number(text: str, now: datetime) -> Value:
    if len(_DIGIT.findall(text.partition(".")[0])) > _EXACT_DIGITS:
        return Value(text)
    number = float(text.replace(",", ""))
    for seconds in (number, number / 1000):
        if abs(now.timestamp() - seconds) < _EPOCH_REACH_S:
            return Value(text, ValueKind.TIME, seconds)
    return Value(text, ValueKind.NUMBER, number)


def _compact(text: str) -> Value:
    digits = "".join(_DIGIT.findall(text))
    has_clock = digits != text
    written = datetime.strptime(digits, "%Y%m%d%H%M%S" if has_clock else "%Y%m%d")
    seconds = written.replace(tzinfo=UTC).timestamp()
    return Value(text, ValueKind.TIME if has_clock else ValueKind.DATE, seconds)


def _days(found: re.Match[str], this_year: int) -> Iterator[float]:
    """Yield each day that a date could mean, as the seconds of its midnight."""
    numbers = _integers(found["iso"] or found["numeric"] or found["named"])
    if found["named"]:
        month = next(n for n, name in enumerate(_MONTHS, 1) if name in found["named"].lower())
        written = found["year"] or found["late_year"]
        years = [int(written)] if written else [this_year - 1, this_year, this_year + 1]
        readings = [(year, month, numbers[0]) for year in years]
    else:
        a, b, c = numbers
        readings = [(a, b, c)] if found["iso"] else [(c, a, b), (c, b, a)]
    for reading in readings:
        with suppress(ValueError):
            yield datetime(*reading, tzinfo=UTC).timestamp()


def _clock_seconds(text: str) -> float:
    hour, minute, second, *_ = (*_integers(text), 0)
    if text.lower().endswith("m"):
        hour = hour % 12 + (12 if text.lower().endswith("pm") else 0)
    return hour * HOUR_S + minute * 60 + second


def _zone_seconds(zone: str | None) -> float:
    if not zone or zone in "Zz":
        return 0
    seconds = int(zone[1:3]) * HOUR_S + int(zone[-2:]) * 60
    return -seconds if zone.startswith("-") else seconds


def _integers(text: str) -> list[int]:
    return [int(digits) for digits in re.findall("[0-9]+", text)]
