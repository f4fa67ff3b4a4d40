"""Tells a reply that only gives the usual answer in other words from one that may be news.

"Finished" may come in a third of the replies, whatever the results and the time. "High" comes at
one end of a number's range, "dropped" after a jump, and "evening" in some hours. Only the first
kind can be another way to give the usual answer. No word is read for its meaning.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from itertools import pairwise
from math import inf

from ..events.prompts import is_silent
from .judge import PASSES
from .reading import Observation, Reading
from .replies import familiar_words, wording
from .values import TIMES, ValueKind

_TICKS_READ = 400  # the newest
_ENOUGH = 10  # ticks with a word, and as many without it, before its spread says anything
_PARTS = 10  # into which the ticks are parted, by each thing that a word might go with
# A word's lean is how far its ticks differ from the others in a measure, from 0 to 1. An alarm at
# both ends of a range, or in a band in its middle, leans by a half.
_LEANING = 0.4
_BEYOND_CHANCE = 5  # chance gives so great a squared lean times ticks once in 10,000 times
_UNLIKELY = 1 / 10_000  # the chance below which talk at the greatest jumps is no chatter
Measures = Callable[[Reading, Reading], Iterator[float]]


class OtherWordings:
    """The model's replies to the usual results. `given` holds the ids of those with the answer."""

    def __init__(self, answer: str, usual: Sequence[Observation], given: Set[int]) -> None:
        self._answer, self._own = answer, frozenset(wording(answer))
        self._familiar = familiar_words(one.reply for one in usual)
        ticks = [one for one in usual if not one.acted][-_TICKS_READ:]
        uses = _common_words(ticks)
        by_value, by_time = _leaning(uses, ticks, _values), _leaning(uses, ticks, _times)
        self._random = uses.keys() - by_value.keys() - by_time.keys()
        self._telling = {
            word for word, lean in by_value.items() if lean**2 * len(uses[word]) >= _BEYOND_CHANCE
        }
        self._answered = {one.reading.key for one in usual if id(one) in given}
        numbers = {id(one): _numbers(one) for one in usual}
        passed = {numbers[one] for one in given}
        self._about_passed = Counter(
            _whole(one.reply) for one in usual if numbers[id(one)] in passed
        )
        self.at_jumps = set(_at_jumps(numbers, given))

    def is_alike(self, one: Observation) -> bool:
        """Return whether a reply that is not the usual answer says no more than that does."""
        if is_silent(one.reply):
            return True
        if id(one) in self.at_jumps:
            return False
        if is_silent(self._answer):
            # Speech stands for silence only in a wording that the model also used, several times,
            # about the very numbers that it passed in silence.
            whole = _whole(one.reply)
            return one.is_usual and whole in self._random and self._about_passed[whole] >= PASSES
        if wording(one.reply) == wording(self._answer):  # but with other numbers than the results'
            return False
        words = frozenset(wording(one.reply))
        is_related = self.is_mostly_usual(words) or one.reading.key in self._answered
        return words <= self._familiar and is_related

    def is_mostly_usual(self, words: Set[str]) -> bool:
        """Return whether most of these words are usual ones, and none goes with a value."""
        if is_silent(self._answer) or not self._telling.isdisjoint(words - self._own):
            return False
        return len(words & (self._own | self._random)) > len(words) / 2

    def are_random(self, words: Set[str]) -> bool:
        """Return whether neither these words nor the usual answer's go with a value or a time."""
        return self._random.issuperset(self._own | words)


def _whole(reply: str) -> str:
    return " ".join(wording(reply))


def _numbers(one: Observation) -> tuple[float, ...]:
    values = one.reading.values.values()
    return tuple(value.number for value in values if value.kind is ValueKind.NUMBER)


def _at_jumps(numbers: Mapping[int, Sequence[float]], given: Set[int]) -> Iterator[int]:
    """Yield the id of each tick in which a number jumped further than the model has ever passed.

    `numbers` holds each tick's numbers by its id, oldest first. Only a jump within the passed range
    counts, since the bounds see to any other. Ticks that chance could explain are not yielded.
    """
    ids = list(numbers)
    for column in zip(*numbers.values(), strict=False):
        passed = [number for one, number in zip(ids, column, strict=True) if one in given]
        least, most = min(passed, default=inf), max(passed, default=-inf)
        jumps = {
            one: abs(after - before)
            for one, (before, after) in zip(ids[1:], pairwise(column), strict=True)
            if least <= before <= most and least <= after <= most
        }
        greatest_passed = max((jumps[one] for one in jumps.keys() & given), default=inf)
        beyond = [one for one, jump in jumps.items() if jump > greatest_passed]
        if (1 - len(given) / len(ids)) ** len(beyond) < _UNLIKELY:
            yield from beyond


def _common_words(ticks: Sequence[Observation]) -> dict[str, set[int]]:
    """Return the ticks of each common word, and of each common wording as a whole."""
    uses: dict[str, set[int]] = defaultdict(set)
    for at, one in enumerate(ticks):
        for word in (*wording(one.reply), _whole(one.reply)):
            uses[word].add(at)
    return {word: own for word, own in uses.items() if len(own) >= _ENOUGH}


def _leaning(
    uses: Mapping[str, Set[int]], ticks: Sequence[Observation], measures: Measures
) -> dict[str, float]:
    """Return each word that leans in one of these measures, with its greatest lean.

    A lean is the Kolmogorov-Smirnov distance between the ticks with the word and those without.
    """
    parting = {word: own for word, own in uses.items() if len(ticks) - len(own) >= _ENOUGH}
    parts = set(_lower_parts([one.reading for one in ticks], measures)) if parting else set()

    def lean(own: Set[int], lower: frozenset[int]) -> float:
        inside = len(own & lower)
        return abs(inside / len(own) - (len(lower) - inside) / (len(ticks) - len(own)))

    leans = {w: max((lean(own, part) for part in parts), default=0) for w, own in parting.items()}
    return {word: lean for word, lean in leans.items() if lean >= _LEANING}


def _lower_parts(readings: Sequence[Reading], measures: Measures) -> Iterator[frozenset[int]]:
    """Yield the ticks that lie below each tenth of each measure."""
    rows = [list(measures(*pair)) for pair in pairwise([readings[0], *readings])]
    for column in set(zip(*rows, strict=True)):
        order, levels = sorted(range(len(column)), key=column.__getitem__), sorted(column)
        for level in set(levels[:: len(levels) // _PARTS]):
            yield frozenset(order[: bisect_right(levels, level)])


def _times(_: Reading, reading: Reading) -> Iterator[float]:
    yield from (reading.moment.timestamp(), reading.moment.hour, reading.moment.weekday())


def _values(before: Reading, reading: Reading) -> Iterator[float]:
    """Yield the size of each value, and how it has changed since the tick before."""
    for name, value in sorted(reading.values.items()):
        change = value.number - before.values[name].number
        yield value.age(reading.moment, is_local=True) if value.kind in TIMES else value.number
        yield from (change, abs(change), float(value.text != before.values[name].text))
