"""What a kata saves beyond the others, and what it costs."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from ..templating.inference.cases import Start
from ..templating.matching import Trace
from .segments import History, support, tokens

CACHED = 0.1  # what providers charge for a cached token, as a share of a fresh one's price
REPLY_TOKENS = 750  # a saved reply of 150 tokens, at five times the price of fresh input
LAPSED_S = 7 * 86_400  # of silence, after which a burst of work may have been all there was
MARGIN = 1.5  # by which all katas together must pay, since work drifts away from what was seen
KEPT_S = 365 * 86_400  # how long a kata is expected to serve, after the cache that it cost
DOUBTFUL = 0.5  # the weight of what has detours, or has lapsed
BY_LUCK = 2  # conversations; among many candidates, some recur this often and never again


@dataclass(frozen=True, slots=True)
class Hit:
    """An occurrence, which one run of a kata would replace."""

    start: Start
    trace: Trace
    kata: str
    begin: int
    end: int
    saves: int  # requests
    is_tidy: bool  # its requests made these moves and no others

    @property
    def expected(self) -> float:
        return self.saves * (1 if self.is_tidy else DOUBTFUL)


def hit_of(start: Start, one: Trace, kata: str = "") -> Hit:
    taken = one.taken
    made = Counter(move.call.request for move in taken)
    whole = {move.call.request for move in taken if made[move.call.request] == move.peers}
    begin, end = taken[0].at, taken[-1].at + 1
    is_tidy = end - begin == len(taken) and len(whole) == len(made)
    return Hit(start, one, kata, begin, end, max(0, len(whole) - 1), is_tidy)


def hits_of(occurrences: Mapping[Start, Trace], kata: str = "") -> list[Hit]:
    return [hit_of(start, one, kata) for start, one in occurrences.items()]


def best_of(hits: Sequence[Hit], worth: Callable[[Hit], float]) -> tuple[float, tuple[Hit, ...]]:
    """The most that one turn's hits are worth without overlapping, and which hits give it."""
    upto: list[tuple[int, float, tuple[Hit, ...]]] = [(0, 0, ())]
    for hit in sorted(hits, key=lambda hit: hit.end):
        _, total, chosen = next(entry for entry in reversed(upto) if entry[0] <= hit.begin)
        if total + worth(hit) > upto[-1][1]:
            upto.append((hit.end, total + worth(hit), (*chosen, hit)))
    return upto[-1][1:]


def by_turn(hits: Iterable[Hit]) -> dict[int, list[Hit]]:
    turns = defaultdict(list)
    for hit in hits:
        turns[id(hit.start.turn)].append(hit)
    return turns


class Ledger:
    """The hits of the katas chosen so far. Gains and costs are counted in mean prompts."""

    def __init__(self, history: History, other_requests: int) -> None:
        self._turns: dict[int, list[Hit]] = defaultdict(list)
        self._requests = history.requests + other_requests
        self._prompt = fmean(map(tokens, history.starts))
        self._now = max(turn.at for turn in history.turns)
        span = self._now - min(turn.at for turn in history.turns)
        self._cache = (1 - CACHED) / CACHED * min(1, span / KEPT_S)
        self._surplus = 0.0

    def add(self, hits: Sequence[Hit], schema_tokens: int | None = None) -> None:
        if schema_tokens:
            self._surplus += self.gain(hits)[0] / MARGIN - self.cost(schema_tokens)
        for turn, own in by_turn(hits).items():
            self._turns[turn] += own

    def gain(self, hits: Iterable[Hit]) -> tuple[float, int]:
        """The requests that the hits may be expected to save too, and in how many conversations."""
        total, starts = 0.0, []
        for turn, own in by_turn(hits).items():
            chosen = self._turns[turn]
            after, before = (
                best_of(h, lambda hit: hit.expected)[0] for h in (chosen + own, chosen)
            )
            total += after - before
            starts += [own[0].start] * (after > before)
        seen, times = support(starts), [start.turn.at for start in starts] or [self._now]
        has_lapsed = self._now - max(times) > max(LAPSED_S, max(times) - min(times))
        return total * DOUBTFUL**has_lapsed * max(DOUBTFUL, seen - BY_LUCK) / max(1, seen), seen

    def cost(self, schema_tokens: int) -> float:
        """A schema is cached, as the prompts that it saves are; adding it costs one cache."""
        return schema_tokens * self._requests / self._prompt + self._cache

    def covered(self, gain: float, schema_tokens: int) -> float:
        """How much of its cost a gain covers: by price, and with those chosen, by bare tokens."""
        return min(self.priced(gain), gain / MARGIN + self._surplus) / self.cost(schema_tokens)

    def priced(self, gain: float) -> float:
        return gain * (1 + REPLY_TOKENS / (CACHED * self._prompt))

    def has_rival(self, hits: Iterable[Hit]) -> bool:
        """Whether a chosen kata replaces some of the same moves."""
        pairs = ((hit, other) for hit in hits for other in self._turns[id(hit.start.turn)])
        return any(other.begin < hit.end and hit.begin < other.end for hit, other in pairs)
