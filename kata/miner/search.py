"""The search for sequences that recur. It sees only symbols, and knows nothing of their values.

A sequence grows a step at a time, over gaps that hold only detours. A step takes a whole run of
moves of one kind, which may turn out to be a loop.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import chain
from statistics import fmean
from typing import NamedTuple

from ..events.moves import MAX_DETOURS
from ..model.spec import Rules
from ..templating.inference.sources import USUALLY
from .history import History, Symbol, TurnSymbols, support

_RECURS = 2  # turns; what is too rare to propose is found all the same, so that `why` can say so
_TYPICAL = 0.5  # the share that ties a general tool to the steps before it
_STRAY = 0.05  # of the matches; a lookup that fewer make is not worth its words in a schema
_AHEAD = 1 / 3  # of the matches; a lookup that fewer make after a step belongs before that step
_SHARED = 20_000  # ways in which a turn holds a sequence, of which each is stored once
Steps = tuple[tuple[int, ...], ...]


class SequenceMatch(NamedTuple):
    """Where a turn holds a sequence: for each step, the positions of its moves."""

    line: TurnSymbols
    steps: Steps

    @property
    def first(self) -> int:
        return self.steps[0][0]

    @property
    def positions(self) -> tuple[int, ...]:
        return _in_order(self.steps)

    def call(self, step: int) -> int | None:
        """Return the identity of the step's first move."""
        return self.line.symbols[self.steps[step][0]].identity if self.steps[step] else None


@dataclass(frozen=True, eq=False)
class Outline:
    """A sequence with its matches, newest first. Its last `options` steps are optional lookups."""

    matches: Sequence[SequenceMatch]
    options: int = 0
    least_share: float = 1  # how seldom an action followed the steps before it
    least_step: int = 0  # that action, counted from 1

    @property
    def size(self) -> int:
        return len(self.matches[0].steps)

    @property
    def required(self) -> int:
        """Count the steps before the optional ones."""
        return self.size - self.options

    @property
    def holds_a_decision(self) -> bool:
        """Return whether one of its actions seldom followed the steps before it."""
        return self.least_share < 1 - USUALLY

    @cached_property
    def support(self) -> int:
        return support(match.line for match in self.matches)

    @cached_property
    def is_literal(self) -> bool:
        """Return whether every match makes the very same calls."""
        return len({tuple(map(match.call, range(self.size))) for match in self.matches}) == 1


# For each match, the positions at which a move of one kind could be next.
Near = Mapping[SequenceMatch, Sequence[int]]


def search(history: History, rules: Rules, focus: Set[TurnSymbols] | None = None) -> list[Outline]:
    """Return the sequences that recur, or with `focus`, those that occur in one of these lines."""
    return list(_Search(history, rules, focus).outlines())


class _Search:
    """A depth-first search that extends each sequence by the kinds that follow it."""

    def __init__(self, history: History, rules: Rules, focus: Set[TurnSymbols] | None) -> None:
        self._history, self._rules, self._focus = history, rules, focus
        symbols = [
            symbol for line in history.lines for symbol in line.symbols if symbol.may_be_step
        ]
        self._kinds = Counter(symbol.kind for symbol in symbols)
        self._identities = Counter(symbol.identity for symbol in symbols)
        self._seen: set[int] = set()

    def outlines(self) -> Iterator[Outline]:
        for places in self._history.places.values():
            for matches in _first_steps(places):
                if self._is_wanted(matches):
                    yield from self._grown(Outline(matches))

    def _is_wanted(self, matches: Sequence[SequenceMatch]) -> bool:
        """Return whether the matches recur, concern the focus, and were not met another way."""
        lines = {match.line for match in matches}
        if len(lines) < _RECURS or (self._focus is not None and lines.isdisjoint(self._focus)):
            return False
        key = hash(tuple((id(match.line), *match.positions) for match in matches))
        is_new = key not in self._seen
        self._seen.add(key)
        return is_new

    def _grown(self, outline: Outline) -> Iterator[Outline]:
        """Yield the outline's extensions, and itself unless one of them has all its matches."""
        longer = []
        if outline.size < self._rules.max_steps:
            upcoming = _upcoming(outline.matches)
            longer = list(self._extensions(outline, upcoming))
            if with_options := self._with_options(outline, upcoming):
                yield with_options
        is_maximal = all(len(one.matches) < len(outline.matches) for one in longer)
        if is_maximal and (matches := [m for m in outline.matches if len(m.positions) > 1]):
            yield replace(outline, matches=matches)
        for one in longer:
            if self._is_wanted(one.matches):
                yield from self._grown(one)

    def _extensions(self, outline: Outline, upcoming: Sequence[Near]) -> Iterator[Outline]:
        """Yield the outline with one more step.

        Where a kind usually comes together with a nearer lookup, only that order is tried.
        """
        lookups: list[Set[SequenceMatch]] = []
        tried = _tried_next(outline.matches)
        for near in upcoming:
            for with_lookup in lookups:
                if len(with_lookup & near.keys()) >= max(
                    USUALLY * len(near), self._rules.min_support
                ):
                    near = {match: own for match, own in near.items() if match not in with_lookup}
            for chosen in self._steps(near, outline):
                longer = replace(outline, matches=[_extended(*pair) for pair in chosen.items()])
                if _symbol(chosen).is_detour:
                    lookups.append(chosen.keys())
                else:
                    went_on = tried[_symbol(chosen).kind]
                    share = (len(went_on) + len(set(chosen) - went_on)) / len(outline.matches)
                    if share < outline.least_share:
                        longer = replace(longer, least_share=share, least_step=longer.size)
                yield longer

    def _steps(self, near: Near, before: Outline) -> Iterator[Near]:
        """Yield the moves of a kind as one step. Of a general tool, try each recurring call too."""
        if len({match.line for match in near}) < _RECURS:
            return
        if self._belongs(near, before.matches):
            yield near
        if not _symbol(near).is_general:
            return
        same: dict[int, dict[SequenceMatch, Sequence[int]]] = defaultdict(dict)
        for match, positions in near.items():
            for position in positions:
                same[match.line.symbols[position].identity].setdefault(match, [position])
        for identity, own in same.items():
            if len(own) >= self._rules.min_support:
                is_typical = len(own) >= _TYPICAL * self._identities[identity]
                if is_typical or (before.is_literal and _distance(own) <= 1):
                    yield own

    def _belongs(self, near: Near, before: Sequence[SequenceMatch]) -> bool:
        """Return whether the moves may be a step after these matches.

        A general tool comes up anywhere, so it must usually follow them, or come mostly here.
        """
        symbol = _symbol(near)
        if not symbol.is_general or len(near) >= _TYPICAL * self._kinds[symbol.kind]:
            return True
        at_once = [m for m, own in near.items() if own[0] == m.positions[-1] + 1]
        return len(at_once) >= _TYPICAL * len(before) or len(near) == len(before)

    def _with_options(self, outline: Outline, upcoming: Sequence[Near]) -> Outline | None:
        """Return the outline with the lookups that often follow, unless the first always does."""
        matches, options, need = outline.matches, 0, self._rules.min_support
        while outline.size + options < self._rules.max_steps:
            near = next((near for near in upcoming if self._is_option(near, matches)), None)
            if near is None:
                break
            if not options and support(m.line for m in matches if m not in near) < need:
                return None
            matches = [_extended(match, near.get(match, ())) for match in matches]
            options += 1
            upcoming = _upcoming(matches)
        several = [match for match in matches if len(match.positions) > 1]
        return replace(outline, matches=several, options=options) if options else None

    def _is_option(self, near: Near, before: Sequence[SequenceMatch]) -> bool:
        if not _symbol(near).is_detour or len(near) < _STRAY * len(before):
            return False
        is_enough = support(match.line for match in near) >= self._rules.min_support
        return is_enough and self._belongs(near, before)


def _first_steps(places: Sequence[tuple[TurnSymbols, int]]) -> Iterator[list[SequenceMatch]]:
    """Yield the ways in which a kind may open a routine: one call, a run, or a run's last move."""
    same: dict[int, list[SequenceMatch]] = defaultdict(list)
    runs: list[SequenceMatch] = []
    for line, position in places:
        symbol = line.symbols[position]
        if symbol.may_be_step:
            same[symbol.identity].append(SequenceMatch(line, ((position,),)))
            if not (runs and runs[-1].line is line and position in runs[-1].steps[0]):
                runs.append(SequenceMatch(line, (_run(line.symbols, position),)))
    yield from same.values()
    yield runs
    yield [SequenceMatch(run.line, (run.steps[0][-1:],)) for run in runs]


def _ahead(symbols: Sequence[Symbol], last: int) -> Iterator[int]:
    """Yield the positions after `last` that only detours part from it."""
    for position in range(last + 1, min(len(symbols), last + 2 + MAX_DETOURS)):
        if symbols[position].is_late:
            return
        yield position
        if not symbols[position].is_detour:
            return


def _run(symbols: Sequence[Symbol], first: int) -> tuple[int, ...]:
    """Return the positions of this move, and of those of its kind that follow it."""
    run, kind = [first], symbols[first].kind
    while True:
        steps = (at for at in _ahead(symbols, run[-1]) if symbols[at].may_be_step)
        following = next((at for at in steps if symbols[at].kind == kind), None)
        if following is None:
            return tuple(run)
        run.append(following)


def _within_reach(match: SequenceMatch) -> list[int]:
    """Return where the next step could be: ahead, or among the lookups that were passed over."""
    symbols, taken = match.line.symbols, match.positions
    passed = []
    for position in range(taken[-1], max(-1, taken[0] - MAX_DETOURS - 1), -1):
        if not symbols[position].is_detour:
            break
        if position not in taken:
            passed.append(position)
        if symbols[position].is_late:
            break
    return [at for at in (*_ahead(symbols, taken[-1]), *passed[::-1]) if symbols[at].may_be_step]


def _upcoming(matches: Iterable[SequenceMatch]) -> list[Near]:
    """Return where each kind could be next, the nearest kind first."""
    by_kind: dict[int, dict[SequenceMatch, list[int]]] = defaultdict(dict)
    for match in matches:
        for position in _within_reach(match):
            by_kind[match.line.symbols[position].kind].setdefault(match, []).append(position)
    recurring = (near for near in by_kind.values() if len(near) >= _RECURS)
    return sorted(filter(_is_ahead, recurring), key=_distance)


def _is_ahead(near: Near) -> bool:
    """Return whether enough of these moves come after the last step, and not before it."""
    ahead = [match for match, own in near.items() if own[0] > match.positions[-1]]
    return len(ahead) >= _AHEAD * len(near)


def _distance(near: Near) -> float:
    """Return how many moves after the last step these come, on average."""
    return fmean([max(0, own[0] - match.positions[-1]) for match, own in near.items()])


def _symbol(near: Near) -> Symbol:
    match, positions = next(iter(near.items()))
    return match.line.symbols[positions[0]]


def _tried_next(matches: Iterable[SequenceMatch]) -> dict[int, set[SequenceMatch]]:
    """Return, for each kind, the matches in which the agent went on to it, or tried to."""
    tried = defaultdict(set)
    for match in matches:
        for position in _ahead(match.line.symbols, match.positions[-1]):
            tried[match.line.symbols[position].kind].add(match)
    return tried


def _extended(match: SequenceMatch, near: Sequence[int]) -> SequenceMatch:
    """Return the match with one more step, which is empty if no move is near."""
    run = _run(match.line.symbols, near[0]) if near else ()
    return SequenceMatch(match.line, _with_run(match.steps, run))


@lru_cache(maxsize=_SHARED)
def _with_run(steps: Steps, run: tuple[int, ...]) -> Steps:
    taken = _in_order(steps)
    return (*steps, tuple(at for at in run if at not in taken))


@lru_cache(maxsize=_SHARED)
def _in_order(steps: Steps) -> tuple[int, ...]:
    return tuple(sorted(chain.from_iterable(steps)))
