"""Whether the times, ids and numbers in a result are near those seen in their places."""

from bisect import bisect
from collections.abc import Collection, Sequence

from .patterns import Slot, Stamp

SLACK_S = 120  # a kata issues its steps sooner than the model did, and clocks show whole minutes
_AGEING = 0.25  # a time that stands still may grow so much older, or come so much nearer


class Ranges:
    """What each slot held in some ticks. `others` are the slots of ticks that ended another way."""

    def __init__(
        self,
        seen: Sequence[Sequence[Slot]],
        others: Sequence[Sequence[Slot]] = (),
        limits: Collection[float] = (),
    ) -> None:
        self._places = [
            _Place(values, [slots[at] for slots in others], limits)
            for at, values in enumerate(zip(*seen, strict=True))
        ]

    def hold(self, slots: Sequence[Slot]) -> bool:
        return all(place.holds(slot) for place, slot in zip(self._places, slots, strict=True))


class _Place:
    def __init__(self, seen: Sequence[Slot], others: Sequence[Slot], limits: Collection[float]):
        self._seen, self._limits = set(seen), limits
        self._is_fresh = 3 <= len(seen) == len(self._seen) and any(type(s) is str for s in seen)
        self._numbers = sorted(slot for slot in seen if isinstance(slot, float))
        self._others = [slot for slot in others if isinstance(slot, float)]
        self._times = sorted(slot.value for slot in seen if isinstance(slot, Stamp))
        self._lags = sorted(slot.lag for slot in seen if isinstance(slot, Stamp))

    def holds(self, slot: Slot) -> bool:
        if self._is_fresh:
            return True
        if isinstance(slot, Stamp):
            return bool(self._lags) and self._is_timely(slot)
        if isinstance(slot, str) or not self._numbers:
            return slot in self._seen
        return _is_near(slot, self._numbers) and not self._crosses(slot)

    def _crosses(self, number: float) -> bool:
        """Whether it lies outside those seen, on a side where something else may begin."""
        low, high = self._numbers[0], self._numbers[-1]
        if number > high:
            named = any(high <= limit <= number for limit in self._limits)
            return named or any(other > high for other in self._others)
        if number < low:
            named = any(number <= limit <= low for limit in self._limits)
            return named or any(other < low for other in self._others) or number < low / 2 > 0
        return False

    def _is_timely(self, stamp: Stamp) -> bool:
        lags, times = self._lags, self._times
        if lags[-1] - lags[0] < times[-1] - times[0] or max(map(abs, lags)) <= SLACK_S:
            return _is_near(stamp.lag, lags, SLACK_S)
        leeway = SLACK_S + _AGEING * abs(lags[-1])
        return _is_near(stamp.value, times) and lags[0] - leeway <= stamp.lag <= lags[-1] + leeway


def _is_near(number: float, seen: Sequence[float], slack: float = 0) -> bool:
    """Within a few of the gaps between those seen. Where there is no gap, it must be the same."""
    at = bisect(seen, number)
    nearest = min(abs(number - one) for one in seen[max(0, at - 1) : at + 1])
    return nearest <= slack + (seen[-1] - seen[0]) * min(0.5, 4 / len(seen))
