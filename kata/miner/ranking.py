"""What a kata saves beyond those chosen before it, and what it costs."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean
from typing import NamedTuple, Protocol, TypeVar

from .history import History, TurnSymbols, support

_CACHED = 0.1  # what providers charge for a cached token, as a share of a fresh one's price
_REPLY_TOKENS = 750  # a saved reply of 150 tokens, at five times the price of fresh input
_LAPSED_S = 7 * 86_400  # of silence, after which a burst of work may have been all there was
_MARGIN = 1.5  # by which all katas together must pay, since work drifts away from what was seen
_KEPT_S = 365 * 86_400  # how long a kata is expected to serve, after the cache that it cost
_DOUBTFUL = 0.5  # the weight of what has detours, or has lapsed
_BY_LUCK = 2  # conversations; among many candidates, some recur this often and never again


class MoveSpan(NamedTuple):
    """The moves of a turn that one run of a kata would replace."""

    line: TurnSymbols
    begin: int
    end: int
    saves: float  # requests
    is_plain: bool  # it is several calls with nothing between them, as the spec's routine is

    def overlaps(self, other: "MoveSpan") -> bool:
        return other.begin < self.end and self.begin < other.end

    def holds(self, other: "MoveSpan") -> bool:
        return self.begin <= other.begin and other.end <= self.end


def span_of(line: TurnSymbols, positions: Sequence[int]) -> MoveSpan:
    """Return the span of these moves, in order. It saves all but one of their whole requests."""
    symbols, begin, end = line.symbols, positions[0], positions[-1] + 1
    taken = Counter(symbols[position].request for position in positions)
    around = (at for at in range(max(0, begin - 1), min(len(symbols), end + 1)))
    shared = {symbols[at].request for at in around if at not in positions}
    whole = len(taken.keys() - shared)
    has_gaps = end - begin > len(positions)
    saves = max(0, whole - 1) * (_DOUBTFUL if has_gaps or whole < len(taken) else 1)
    is_plain = not has_gaps and symbols[begin].call < symbols[end - 1].call
    return MoveSpan(line, begin, end, saves, is_plain)


class Stretch(Protocol):
    """Some neighbouring moves of a turn, from `begin` up to `end`."""

    @property
    def begin(self) -> int: ...

    @property
    def end(self) -> int: ...


_S = TypeVar("_S", bound=Stretch)


def best_of(stretches: Sequence[_S], worth: Callable[[_S], float]) -> tuple[float, tuple[_S, ...]]:
    """Return the most that one turn's stretches are worth without overlapping, and those."""
    up_to: list[tuple[int, float, tuple[_S, ...]]] = [(0, 0, ())]
    for one in sorted(stretches, key=lambda one: one.end):
        _, total, chosen = next(entry for entry in reversed(up_to) if entry[0] <= one.begin)
        if total + worth(one) > up_to[-1][1]:
            up_to.append((one.end, total + worth(one), (*chosen, one)))
    return up_to[-1][1:]


def _saved(spans: Sequence[MoveSpan]) -> float:
    return spans[0].saves if len(spans) == 1 else best_of(spans, lambda span: span.saves)[0]


class Claims:
    """The spans of some routines, by turn."""

    def __init__(self) -> None:
        self._spans: dict[TurnSymbols, list[MoveSpan]] = defaultdict(list)

    def add(self, spans: Iterable[MoveSpan]) -> None:
        for span in spans:
            self._spans[span.line].append(span)

    def has(self, line: TurnSymbols) -> bool:
        return line in self._spans

    def unclaimed(self, spans: Iterable[MoveSpan]) -> list[MoveSpan]:
        """Return the spans that overlap no claim, or only claims that they go beyond."""
        return [
            span
            for span in spans
            if all(
                span.holds(other) and not other.holds(span)
                for other in self._spans.get(span.line, ())
                if span.overlaps(other)
            )
        ]

    def gains(self, spans: Iterable[MoveSpan]) -> dict[TurnSymbols, float]:
        """Return the requests that the spans would save beyond the claims, by turn."""
        by_line = defaultdict(list)
        for span in spans:
            by_line[span.line].append(span)
        gains = {}
        for line, own in by_line.items():
            claimed = self._spans.get(line)
            gain = _saved(claimed + own) - _saved(claimed) if claimed else _saved(own)
            if gain > 0:
                gains[line] = gain
        return gains


class Gain(NamedTuple):
    requests: float
    support: int  # the conversations in which it saves any


class Budget:
    """Weighs katas against their schemas. Gains and costs are counted in mean prompts."""

    def __init__(self, history: History) -> None:
        self.claims = Claims()
        self._requests = history.requests
        self._prompt = fmean(line.tokens for line in history.lines if line.symbols)
        self._now = history.lines[0].at
        age = self._now - history.lines[-1].at
        self._cache = (1 - _CACHED) / _CACHED * min(1, age / _KEPT_S)
        self._surplus = 0.0

    def gain(self, spans: Iterable[MoveSpan]) -> Gain:
        """Return what the spans should save beyond the claims."""
        gains = self.claims.gains(spans)
        if not gains:
            return Gain(0, 0)
        seen, times = support(gains), [line.at for line in gains]
        expected = sum(gains.values()) * max(_DOUBTFUL, seen - _BY_LUCK) / seen
        if self._now - max(times) > max(_LAPSED_S, max(times) - min(times)):
            expected *= _DOUBTFUL
        return Gain(expected, seen)

    def worth(self, gain: float, schema_tokens: int) -> float:
        """Return the gain at its price, less the schema's cost."""
        return self._priced(gain) - self._cost(schema_tokens)

    def covered(self, gain: float, schema_tokens: int) -> float:
        """Return how much of its cost a gain covers: by price, and with those chosen, by tokens."""
        return min(self._priced(gain), gain / _MARGIN + self._surplus) / self._cost(schema_tokens)

    def spend(self, gain: float, schema_tokens: int) -> None:
        """Note a chosen kata. What it saves beyond its cost may carry a weaker one."""
        self._surplus += gain / _MARGIN - self._cost(schema_tokens)

    def _cost(self, schema_tokens: int) -> float:
        """Return the cost of a schema in every request, and of the cache that adding it ends."""
        return schema_tokens * self._requests / self._prompt + self._cache

    def _priced(self, gain: float) -> float:
        """Return the gain with the replies that it saves, which are dearer than prompts."""
        return gain * (1 + _REPLY_TOKENS / (_CACHED * self._prompt))
