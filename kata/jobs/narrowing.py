"""Draws bounds round the ticks in which the model did as the kata does, and leaves out its news.

The bounds start as wide as those ticks reach. A tick inside them in which the model acted or had
news is then cut away, by the value that loses the fewest calm ticks. If that loses more than half
of them, the results do not explain what the model does, and there is no rule.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

from . import times
from .bounds import bound_of, relations_of
from .judge import PASSES
from .passed import Bound, Form, Passed, Times, hour_of_week
from .reading import Reading
from .values import ValueKind

_MOST_CHATTER = 2 / 3  # of the ticks with the commonest results; with more, nothing is usual
_MORE_TALK = 1 / 3  # results that drew so much more talk than the commonest ones are news
_MOST_REMARKS = 1 / 3  # of the ticks may add a remark to the usual reply; more are news
_CHEAP_CUT = 1 / 10  # of the calm ticks may be lost to a cut that only looks likely
_HIGH, _LOW = 1, -1
# These stand in place of a reply's words where the model did something other than speak.
ACTED, SKIPPED, MADE = frozenset(["\0acted"]), frozenset(["\0skipped"]), frozenset(["\0made"])


class Did(Enum):
    """What the model did in a tick, beside what the kata would do."""

    SAME = auto()
    ALIKE = auto()  # the same, in other words; it widens no bound and narrows none
    OTHER = auto()  # chatter or news
    ACTED = auto()


@dataclass(frozen=True, slots=True, eq=False)
class ComparedTick:
    """A tick's results, and how the model's conduct in it compares with the kata's."""

    reading: Reading
    did: Did
    words: frozenset[str]
    is_change: bool = False  # its results differ from those of the tick before
    is_jump: bool = False  # by more than the model has ever passed
    is_mostly_usual: bool = False  # in its words; then even news bars only these very results
    is_at_random: bool = False  # its words and the usual ones all come at any time, about anything


class _Cut(NamedTuple):
    """A narrower bound for one value. It ends before `edge`, which is negated on the low side."""

    lost: int  # calm ticks
    name: str = ""
    side: int = 0
    edge: float = 0.0


Ticks = Sequence[ComparedTick]


def passed_in(
    ticks: Ticks, names: Sequence[str], words: frozenset[str], limited: Set[str]
) -> Passed | None:
    """Return what the model passed with these words, or None if no bounds can leave out its news.

    `names` are the values to bound, and `limited` those for which the owner has set a limit.
    """
    same = [tick for tick in ticks if tick.did is Did.SAME]
    if len(same) < PASSES:
        return None
    alike = [
        (tick.reading, words if tick.is_at_random else tick.words)
        for tick in ticks
        if tick.did in (Did.SAME, Did.ALIKE)
    ]
    when = times.times_of(alike, words, own_hours(ticks, words))
    bounds = _Bounds(same, {name: _may_change(name, ticks) for name in names})
    inside = list(filter(bounds.hold, ticks))
    unchanged = [tick for tick in inside if not tick.is_change]
    wakes_on_change = _speaks_at_changes(inside)
    _cut_outlying_words(bounds, unchanged if wakes_on_change else inside, when, limited)
    if not limited and any(tick.is_jump and bounds.hold(tick) for tick in inside):
        wakes_on_change = True  # no bound on a value leaves out an alarm about its jump
    if wakes_on_change:
        inside = unchanged
    covered = [tick for tick in inside if not _is_at_own_time(when, tick)]

    remarks = [tick for tick in _news(bounds.passed, inside) if tick.is_mostly_usual]
    if len(remarks) > _MOST_REMARKS * len(ticks):
        remarks = []
    alarms = [tick for tick in _news(bounds.passed, covered) if tick not in remarks]
    if not all(_cut_away(bounds, alarm, limited) for alarm in alarms):
        return None
    return replace(
        bounds.passed,
        times=when,
        wakes_on_change=wakes_on_change,
        remarked=tuple(sorted({bounds.passed.key(tick.reading) for tick in remarks})),
        is_settled=_is_settled(covered),
    )


class _Bounds:
    """The bounds of each value, round those calm ticks that no cut has lost."""

    def __init__(self, calm: Ticks, may_change: Mapping[str, bool]) -> None:
        self.calm, self._may_change = calm, may_change
        self.keep(calm)

    def keep(self, ticks: Ticks) -> None:
        readings = [tick.reading for tick in ticks]
        bounds = {name: bound_of(name, readings, may) for name, may in self._may_change.items()}
        self.kept = ticks
        self.passed = Passed(bounds=bounds, relations=tuple(relations_of(bounds, readings)))
        self._sorted: dict[str, list[float]] = {}

    def hold(self, tick: ComparedTick) -> bool:
        return not any(self.passed.wakes(tick.reading))

    def cheapest_cut(self, tick: ComparedTick) -> _Cut:
        """Return the cut that leaves this tick out, and loses the fewest calm ones."""
        cuts = [_Cut(len(self.kept))]
        for name, bound in self.passed.bounds.items():
            if not _is_ordered(bound):
                continue
            if name not in self._sorted:
                self._sorted[name] = sorted(self._position(name, one) for one in self.kept)
            positions, at = self._sorted[name], self._position(name, tick)
            cuts.append(_Cut(len(positions) - bisect_left(positions, at), name, _HIGH, at))
            if bound.form is not Form.AGE:
                cuts.append(_Cut(bisect_right(positions, at), name, _LOW, -at))
        return min(cuts)

    def left_by(self, cut: _Cut) -> list[ComparedTick]:
        """Return the calm ticks that a cut keeps. With no value to cut by, it keeps none."""
        if not cut.name:
            return []
        return [tick for tick in self.kept if cut.side * self._position(cut.name, tick) < cut.edge]

    def _position(self, name: str, tick: ComparedTick) -> float:
        return self.passed.bounds[name].position(tick.reading.values[name], tick.reading.moment)


def _is_ordered(bound: Bound) -> bool:
    return bound.form in (Form.RANGE, Form.AGE) or bound.kind is ValueKind.NUMBER


def _cut_away(bounds: _Bounds, alarm: ComparedTick, limited: Set[str]) -> bool:
    """Narrow the bounds so that they leave out this tick. Return False if that cannot be done."""
    if not bounds.hold(alarm):
        return True
    cut = bounds.cheapest_cut(alarm)
    left, half = bounds.left_by(cut), len(bounds.calm) / 2
    if limited and (cut.name in limited or len(left) < half):
        return True  # the owner's limit decides, and `review` shows what it hides
    if len(left) < max(PASSES, half):
        return False
    bounds.keep(left)
    return not bounds.hold(alarm)  # an age may still lie within its slack


def _cut_outlying_words(bounds: _Bounds, ticks: Ticks, when: Times, limited: Set[str]) -> None:
    """Cut away each end of a range at which the model kept using other words."""
    for cut, times_said in list(_outlying(bounds, ticks, when)):
        left = bounds.left_by(cut)
        # If the model has been passing this end lately, it is where the job is now.
        is_current = left[-1:] != bounds.calm[-1:] and len(bounds.kept) - len(left) >= times_said
        if cut.name not in limited and not is_current and len(left) > len(bounds.calm) / 2:
            bounds.keep(left)


def _outlying(bounds: _Bounds, ticks: Ticks, when: Times) -> Iterator[tuple[_Cut, int]]:
    """Yield a cut for each wording that keeps to one end of a value's range, with its count."""
    by_words: dict[frozenset[str], list[ComparedTick]] = defaultdict(list)
    for tick in ticks:
        if tick.did is not Did.SAME:
            by_words[tick.words].append(tick)
    for alike in by_words.values():
        # A wording that came once is left to `_news`, unless its hour would excuse it there.
        if len(alike) == 1 and not _is_at_own_time(when, alike[0]):
            continue
        by_end: dict[tuple[str, int], list[_Cut]] = defaultdict(list)
        for cut in map(bounds.cheapest_cut, alike):
            if cut.lost <= _CHEAP_CUT * len(bounds.calm):
                by_end[cut.name, cut.side].append(cut)
        for cuts in by_end.values():
            if len(cuts) > len(alike) / 2:
                yield min(cuts, key=lambda cut: cut.edge), len(cuts)


def _news(passed: Passed, ticks: Ticks) -> list[ComparedTick]:
    """Return the ticks that are neither usual nor chatter, which the bounds must leave out."""
    by_results: dict[str, list[ComparedTick]] = defaultdict(list)
    for tick in ticks:
        by_results[passed.key(tick.reading)].append(tick)
    usual_talk = _share_of_talk(max(by_results.values(), key=len, default=[]))
    too_much = min(1, usual_talk + _MORE_TALK) if usual_talk < _MOST_CHATTER else _MOST_CHATTER
    news = [tick for tick in ticks if tick.did is Did.ACTED]
    for alike in by_results.values():
        if _share_of_talk(alike) >= too_much:
            news += [tick for tick in alike if tick.did is Did.OTHER]
    return news


def _share_of_talk(ticks: Ticks) -> float:
    return sum(tick.did is Did.OTHER for tick in ticks) / max(1, len(ticks))


def _may_change(name: str, ticks: Ticks) -> bool:
    """Return whether the model often did the usual when this value had just changed."""
    after_changes = [
        tick.did in (Did.SAME, Did.ALIKE)
        for before, tick in pairwise(ticks)
        if before.reading.values[name].text != tick.reading.values[name].text
    ]
    return sum(after_changes) > (1 - _MOST_CHATTER) * len(after_changes)


def _speaks_at_changes(ticks: Ticks) -> bool:
    """Return whether the model did something else in half of the ticks whose results were new."""
    changes = [tick.did in (Did.OTHER, Did.ACTED) for tick in ticks if tick.is_change]
    return any(changes) and sum(changes) >= len(changes) / 2


def own_hours(ticks: Ticks, usual: Set[str]) -> set[int]:
    """Return the hours of the week that other words than the usual, or an action, go with."""
    said = [(tick.reading.moment, tick.words - usual - ACTED) for tick in ticks]
    acted = [(tick.reading.moment, tick.words & ACTED) for tick in ticks]
    return times.own_hours(said, once_counts=True) | times.own_hours(acted, once_counts=False)


def _is_at_own_time(when: Times, tick: ComparedTick) -> bool:
    """Return whether the tick's time stays the model's. An action must have come then twice."""
    if tick.did is Did.ACTED:
        return hour_of_week(tick.reading.moment) in when.own_hours
    return any(when.wakes(tick.reading.moment))


def _is_settled(ticks: Ticks) -> bool:
    """Return whether the model's newest words are ones that it used before it last did the same."""
    last_same = max((at for at, tick in enumerate(ticks) if tick.did is Did.SAME), default=-1)
    known = {word for tick in ticks[: last_same + 1] for word in tick.words}
    return not ticks or ticks[-1].words <= known - SKIPPED
