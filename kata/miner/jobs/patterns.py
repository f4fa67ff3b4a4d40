"""A tick's results as a pattern: their lines and keys, with times, ids and numbers set aside."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple, TypeAlias

from ...events.results import readable
from ...model.history import Json
from ...redaction.capture import digest

MOST_SLOTS = 500  # beyond these, values must stay just as they were
_DAY_S = 86_400
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_MONTH = rf"(?:{'|'.join(_MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?"
_VALUE = re.compile(
    rf"""(?P<iso>(?<!\d)\d{{4}}[-/]\d\d[-/]\d\d(?:[T _]{_CLOCK})?
           | (?<![\d.])20\d\d[01]\d[0-3]\d(?:[T_-]\d{{6}})?(?![^\W_]))
      | (?P<named>\b(?:\d\d?(?:st|nd|rd|th)?[ /-]{_MONTH}|{_MONTH}\ \d\d?(?:st|nd|rd|th)?)(?![\w:]))
      | (?P<numeric>(?<![\d.])\d\d?[./]\d\d?[./]\d{{4}}\b)
      | (?P<clock>(?<![\d:]){_CLOCK}(?![\d:])(?:\ ?[ap]m\b)?)
      | (?P<weekday>\b(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?\b)
      | (?P<id>\b[0-9a-f]{{8}}(?:-[0-9a-f]{{4,12}}){{4}}\b | \b\d+(?:\.\d+){{2,}}\b
           | \b(?=\d*[a-f])(?=[a-f]*\d)[0-9a-f]{{7,}}\b
           | (?<![a-z\d])(?=(?:[a-z]*+\d++[a-z]){{2}})[a-z\d]{{10,}})
      | (?P<number>(?:(?<![\w-])-)?(?:\d{{1,3}}(?:,\d{{3}})+(?!\d)|\d+)(?:\.\d+)?)""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)


class Stamp(NamedTuple):
    """A time or a date, in seconds: as it was written, and how far it lay before the tick."""

    value: float
    lag: float


Slot: TypeAlias = float | str | Stamp  # a text is the digest of an id


class Pattern(NamedTuple):
    parts: tuple[str, ...]  # digests of the lines: of what Hermes gave, then of each step's
    slots: tuple[Slot, ...]

    @property
    def lines(self) -> str:
        return "".join(self.parts)


def pattern_of(given: str, steps: Sequence[Sequence[str]], now: datetime) -> Pattern:
    """`steps` has each step's results. Lines may come in any order."""
    parts: list[str] = []
    slots: list[Slot] = []
    room = MOST_SLOTS
    for results in ([given], *steps):
        split: list[tuple[str, list[Slot]]] = []
        for line in (line for result in results for line in lines_of(result)):
            frame, values = _split(line, now) if room > 0 else (line, [])
            room -= len(values)
            split.append((frame, values) if room >= 0 else (line, []))
        split.sort(key=lambda one: one[0])
        slots += (value for _, values in split for value in values)
        parts.append(digest([frame for frame, _ in split]))
    return Pattern(tuple(parts), tuple(slots))


def lines_of(result: str) -> Iterator[str]:
    """What a result says, without the hints that Hermes adds to it."""
    value = readable(result)
    if isinstance(value, dict) and {"exit_code", "output"} <= value.keys():
        yield from [f"exit {value['exit_code']}"] * bool(value["exit_code"])
        yield from _lines(value.get("stderr") or "", "")
        value = value["output"] or ""
    elif isinstance(value, dict) and {"total_lines", "content"} <= value.keys():
        value = value["content"]
    elif isinstance(value, dict):
        value = {key: item for key, item in value.items() if key != "hint" and key[:1] != "_"}
    yield from _lines(value, "")


def _lines(value: Json, place: str) -> Iterator[str]:
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if isinstance(value, str):
        yield from (place + " ".join(line.split()) for line in value.splitlines() if line.strip())
    elif isinstance(value, dict) and value and len(place) < 200:
        yield from (line for key in value for line in _lines(value[key], f"{place}{key}: "))
    else:  # an item stays one line, so that its fields stay together
        items = value if isinstance(value, list) and value else [value]
        yield from (place + json.dumps(item, sort_keys=True, ensure_ascii=False) for item in items)


def is_dated(text: str) -> bool:
    """Whether it holds a time, a date or an id."""
    return any(found.lastgroup != "number" for found in _VALUE.finditer(text))


def numbers_in(text: str) -> list[float]:
    numbers = (found["number"] for found in _VALUE.finditer(text))
    return [float(number.replace(",", "")) for number in numbers if number]


def _split(line: str, now: datetime) -> tuple[str, list[Slot]]:
    slots: list[Slot] = []

    def set_aside(found: re.Match[str]) -> str:
        if found["weekday"]:
            is_today = found[0][:3].lower() == "montuewedthufrisatsun"[now.weekday() * 3 :][:3]
            return "\1" if is_today else found[0]
        try:
            slots.append(_slot(found, now))
        except ValueError:  # no day of any calendar
            slots.append(digest(found[0]))
        return "\0"

    return _VALUE.sub(set_aside, line.replace("\0", "")), slots


def _slot(found: re.Match[str], now: datetime) -> Slot:
    text, local = found[0].lower(), now.replace(tzinfo=None)
    if found["id"] or len(text) > (17 if found["number"] else 30):
        return digest(text)
    if found["number"]:
        number = float(text.replace(",", ""))
        epochs = (s for s in (number, number / 1000) if abs(now.timestamp() - s) < 400 * _DAY_S)
        return next((Stamp(seconds, now.timestamp() - seconds) for seconds in epochs), number)
    if found["iso"] and text[4].isdigit():
        text = re.sub(r"(\d\d)(?=\d)", r"\1 ", text).replace(" ", "", 1)
    numbers = list(map(int, re.findall(r"\d+", text)))
    if found["clock"]:
        hour = numbers[0] % 12 + 12 * text.endswith("pm") if text.endswith("m") else numbers[0]
        seconds = hour * 3600 + numbers[1] * 60 + sum(numbers[2:3])
        return Stamp(seconds, (_seconds(local) - seconds + _DAY_S / 2) % _DAY_S - _DAY_S / 2)
    if found["iso"] and len(numbers) > 3:
        written = datetime(*numbers[:6])  # type: ignore[arg-type]
        return Stamp(_seconds(written), _seconds(local) - _seconds(written))
    today = local.toordinal()
    day = min(_days(found, numbers, now.year), key=lambda one: abs(today - one))
    return Stamp(day * _DAY_S, (today - day) * _DAY_S)


def _days(found: re.Match[str], numbers: list[int], year: int) -> Iterator[int]:
    """Each day that a date could mean."""
    if found["named"]:
        month = next(n for n, name in enumerate(_MONTHS, 1) if name in found[0].lower())
        readings = [(year + shift, month, numbers[0]) for shift in (-1, 0, 1)]
    else:
        a, b, c = numbers
        readings = [(a, b, c)] if found["iso"] else [(c, a, b), (c, b, a)]
    for reading in readings:
        with suppress(ValueError):
            yield datetime(*reading).toordinal()


def _seconds(moment: datetime) -> float:
    return (moment - datetime.min).total_seconds()
