"""Which occurrences of a routine belong to a kata that its owner has decided on already."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ..model.spec import Spec
from .by_hand import symbols_of_steps
from .history import History, TurnSymbols
from .inferring import Routine
from .ranking import span_of
from .search import SequenceMatch


class _Run(NamedTuple):
    """A known kata's steps, done by hand."""

    kata: str
    positions: frozenset[int]
    saves: float


class KnownKatas:
    """Follows the known katas through the turns that the miner loads, each turn once."""

    def __init__(self, specs: Sequence[Spec], history: History) -> None:
        self._history = history
        self._by_first_symbol: dict[str, list[Spec]] = defaultdict(list)
        for spec in specs:
            for symbol in symbols_of_steps(spec)[:1]:
                self._by_first_symbol[symbol].append(spec)
        self._runs: dict[TurnSymbols, list[_Run]] = {}
        self._revised: set[str] = set()

    def saved(self, line: TurnSymbols, positions: Sequence[int]) -> float:
        """Return the most that a known kata saves of these moves already."""
        return max((run.saves for run in self._overlapping(line, positions)), default=0)

    def occurrences_among(self, routine: Routine) -> set[SequenceMatch]:
        """Return the matches that add nothing but lookups to a known kata, or save no more."""
        own = set()
        for match in routine.fitted:
            positions = routine.positions(match)
            for run in self._overlapping(match.line, positions):
                acts_more = _actions(match.line, positions) - run.positions
                if not acts_more or span_of(match.line, positions).saves < run.saves:
                    own.add(match)
        return own

    def revised_by(self, routine: Routine) -> str | None:
        """Return the kata whose whole work the routine mostly does, once for each kata."""
        names: Counter[str] = Counter()
        for match in routine.fitted:
            positions = routine.positions(match)
            actions = _actions(match.line, positions)
            for run in self._overlapping(match.line, positions):
                acts_alike = actions and actions == _actions(match.line, sorted(run.positions))
                if run.kata not in self._revised and (
                    acts_alike or run.positions <= set(positions)
                ):
                    names[run.kata] += 1
        name = max(names, key=names.__getitem__, default=None)
        if name:
            self._revised.add(name)
        return name

    def _overlapping(self, line: TurnSymbols, positions: Sequence[int]) -> list[_Run]:
        if not self._by_first_symbol:
            return []
        if line not in self._runs:
            self._runs[line] = self._followed(line)
        return [run for run in self._runs[line] if not run.positions.isdisjoint(positions)]

    def _followed(self, line: TurnSymbols) -> list[_Run]:
        """Return each place in the turn where the agent did by hand what a known kata does."""
        runs = []
        for start in self._history.starts(line):
            for spec in self._by_first_symbol.get(start.first.event.symbol, ()):
                trace = start.follow(spec)
                has_options = any(step.when for step in spec.steps)
                if trace and trace.succeeded and (len(trace.done) > 1 or has_options):
                    positions = [move.at for move in trace.taken]
                    saves = span_of(line, positions).saves
                    runs.append(_Run(spec.name, frozenset(positions), saves))
        return runs


def _actions(line: TurnSymbols, positions: Sequence[int]) -> set[int]:
    return {position for position in positions if not line.symbols[position].is_detour}
