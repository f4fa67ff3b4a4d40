"""The time that history's age is counted up to, which a jump of the system's clock does not move.

A jump cannot be told from a pause in use. So a new time is believed only once the clock has gone
on from it for a tenth of the leap: hours after a weekend, five weeks after a leap of a year.
"""

from .database import Db, counter, set_counter

_SHARE = 0.1


def believed(db: Db, now: float) -> float:
    return min(now, _after_seeing(db, now)[0])


def see(db: Db, now: float) -> None:
    for name, at in zip(("clock_believed", "clock_seen"), _after_seeing(db, now), strict=True):
        set_counter(db, name, int(at))


def _after_seeing(db: Db, now: float) -> tuple[float, float]:
    """The time that is believed, and the one that waits to be."""
    held, seen = counter(db, "clock_believed") or now, counter(db, "clock_seen")
    if not held < seen <= now:
        return held, now
    return (seen, now) if now - seen >= (seen - held) * _SHARE else (held, seen)
