"""What the model has passed: the values and the times at which it did what the kata does."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, StrEnum
from typing import NamedTuple

from ..model.rule import COMPARISONS, Limit
from ..model.text import count, one_line
from .reading import MASKED, Reading
from .values import DAY_HOURS, DAY_S, HOUR_S, SLACK_S, TIMES, Value, ValueKind

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_SHOWN_CHARS = 60


class Why(Enum):
    """A reason to wake the model. Its value is the sentence that the owner reads."""

    ALWAYS_ASKS = "you asked for that"
    BEHIND = "Kata has not read the model's last tick, or recording is off"
    CONTEXT = "this tick came with an event or an instruction of its own"
    TOLD = "{}"  # the sentence was made where the details are known
    AFTER_FAILURE = "something failed in the tick before"
    WAKE_WORD = "a result holds {}"
    LIMIT = "{} was {}, and your limit is {}"
    VALUE = "{} was {}, and the model has passed {}"
    WANDERS = "{} keeps moving past all that the model has passed"
    MASKED = "{} changed"
    RELATION = "{} was {} and {} was {}, and the model has only passed {}"
    REMARKED = "the model once added a remark to these very results"
    CHANGE = "the results changed, and the model has spoken when they did"
    UNSETTLED = "the model last did something new with such results"
    STANDING = "its standing instructions are not those under which it last did this"
    HOUR = "the model has not done this between {:02}:00 and {:02}:00"
    WEEKDAY = "the model has not done this on a {}"
    OWN_TIME = "the model does something else at this time"
    NEW_DAY = "it gets the first tick of each day"
    NAMED_TIME = "the job names the time {}"
    NAMED_DAY = "this may be a special day of the month"
    DATE_AHEAD = "the results hold a date that is still ahead ({})"
    UNFILLED = "the reply needs a value that the results do not hold"
    SPOT_CHECK = "this is a spot check"


class Wake(NamedTuple):
    why: Why
    details: tuple[object, ...] = ()

    def __str__(self) -> str:
        return str(self.why.value).format(*self.details)


class Form(StrEnum):
    """How a bound limits its value."""

    ONE_OF = "one_of"
    RANGE = "range"
    AGE = "age"  # a time that keeps up with the tick, or is renewed
    FRESH = "fresh"  # an id that was new in every tick


@dataclass(frozen=True, slots=True)
class Bound:
    """What the model has passed of one value."""

    form: Form
    kind: ValueKind
    texts: tuple[str, ...] = ()  # each value that passed, or the two ends of a range
    numbers: tuple[float, ...] = ()  # likewise; for an age, its two ends in seconds
    is_local: bool = True  # an age is counted on the owner's clock, and not in UTC

    @property
    def is_moving(self) -> bool:
        return self.form in (Form.AGE, Form.FRESH)

    def position(self, value: Value, now: datetime) -> float:
        """Return the number by which this bound judges a value."""
        return value.age(now, is_local=self.is_local) if self.form is Form.AGE else value.number

    def holds(self, value: Value, now: datetime) -> bool:
        if self.form is Form.FRESH:
            return True
        if self.form is Form.ONE_OF and self.kind is not ValueKind.NUMBER:
            return value.text in self.texts
        if value.kind is not self.kind:
            return False
        if self.form is Form.ONE_OF:
            return value.number in self.numbers
        least, most = self.numbers
        if self.form is Form.AGE:
            least, most = min(least, 0) - SLACK_S, most + SLACK_S
        return least <= self.position(value, now) <= most

    def __str__(self) -> str:
        if self.form is Form.FRESH:
            return "a new one each time"
        if self.form is Form.AGE:
            oldest = self.numbers[-1]
            if abs(oldest) <= SLACK_S:
                return "the time of the tick"
            return f"{age_text(oldest)} {'at most' if oldest > 0 else 'at least'}"
        texts = [one_line(text, _SHOWN_CHARS) for text in self.texts]
        if self.form is Form.RANGE:
            return " to ".join(texts)
        return " or ".join(filter(None, [", ".join(texts[:-1]), texts[-1]]))


class Relation(NamedTuple):
    """A comparison between two numbers that held in every tick that the model passed."""

    left: str
    comparison: str
    right: str

    def holds(self, values: Mapping[str, Value]) -> bool:
        left, right = values[self.left].number, values[self.right].number
        return bool(COMPARISONS[self.comparison](left, right))

    def __str__(self) -> str:
        return " ".join(self)


@dataclass(frozen=True, slots=True)
class Times:
    """When, and under which standing instructions, the model did what the kata does."""

    hours: tuple[int, ...] = ()
    weekdays: tuple[int, ...] = ()
    last_day: int = 0  # as an ordinal
    own_hours: tuple[int, ...] = ()  # of the week; the model did something else in these
    standings: tuple[str, ...] = ()

    def wakes(self, now: datetime) -> Iterator[Wake]:
        """Yield each reason why this hour or this weekday is the model's."""
        if hour_of_week(now) in self.own_hours:
            yield Wake(Why.OWN_TIME)
        if now.hour not in self.hours:
            yield Wake(Why.HOUR, (now.hour, now.hour + 1))
        if now.weekday() not in self.weekdays:
            yield Wake(Why.WEEKDAY, (WEEKDAYS[now.weekday()],))


@dataclass(frozen=True, slots=True)
class Passed:
    """The conditions under which the model gave one answer, or made one action."""

    times: Times = Times()
    bounds: Mapping[str, Bound] = field(default_factory=dict)
    relations: tuple[Relation, ...] = ()
    remarked: tuple[str, ...] = ()  # keys of results within the bounds that drew a remark
    wakes_on_change: bool = False
    is_settled: bool = True  # the model has done nothing new since it last did this

    def wakes(self, reading: Reading, limits: Sequence[Limit] = ()) -> Iterator[Wake]:
        """Yield each value of usual results that is past a limit, or that was never passed."""
        values, limited = reading.values, {limit.name for limit in limits}
        for limit in limits:
            value = values.get(limit.name)
            if value and (value.kind is not ValueKind.NUMBER or limit.is_met_by(value.number)):
                yield Wake(Why.LIMIT, (limit.name, value.text, limit))
        for name, bound in self.bounds.items():
            if name not in limited and not bound.holds(values[name], reading.moment):
                yield _outside(name, values[name], bound, reading.moment)
        for relation in self.relations:
            if not relation.holds(values):
                left, _, right = relation
                details = (left, values[left].text, right, values[right].text, relation)
                yield Wake(Why.RELATION, details)
        if self.remarked and self.key(reading) in self.remarked:
            yield Wake(Why.REMARKED)

    def key(self, reading: Reading) -> str:
        """Return a key that is equal for usual results in which only times and fresh ids moved."""
        steady = (name for name, bound in self.bounds.items() if not bound.is_moving)
        return "\n".join([reading.values[name].text for name in steady])


@dataclass(frozen=True, slots=True)
class Learned:
    """All that a tick needs to know of the ticks that the model handled."""

    answer: Passed | None = None
    obstacle: str = "the model has not handled the job yet"  # why `answer` is None
    actions: Mapping[int, Passed | None] = field(default_factory=dict)  # by step
    silence: Times = Times()  # when the model kept silent, about any results
    unsafe: tuple[str, ...] = ()  # keys of results that drew a word or a call while unchanged
    is_frequent: bool = True  # the job ticks more often than daily
    named_minutes: tuple[int, ...] = ()  # of the day, for each clock time in the job's words
    named_days: tuple[int, ...] = ()  # each number in the job's words that could be a day
    owner_decides: bool = True  # no spot check has disagreed with the owner's words or limits


def hour_of_week(moment: datetime) -> int:
    return moment.weekday() * DAY_HOURS + moment.hour


def _outside(name: str, value: Value, bound: Bound, now: datetime) -> Wake:
    if name.startswith(MASKED):
        return Wake(Why.MASKED, (name,))
    shown = one_line(value.text, _SHOWN_CHARS)
    if bound.form is Form.AGE and value.kind in TIMES:
        shown += f" ({age_text(bound.position(value, now))})"
    return Wake(Why.VALUE, (name, shown, bound))


def age_text(seconds: float) -> str:
    """Return a time's distance from the tick, as in "3 hours old"."""
    size, unit = 60, "minute"
    for larger_size, larger_unit in ((HOUR_S, "hour"), (DAY_S, "day")):
        if abs(seconds) >= 2 * larger_size or abs(seconds) == larger_size:
            size, unit = larger_size, larger_unit
    return f"{count(round(abs(seconds) / size), unit)} {'old' if seconds >= 0 else 'ahead'}"
