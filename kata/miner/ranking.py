"""Choosing among overlapping routines by what each saves beyond the others."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from ..templating.matching import Trace
from .segments import Start

# An occurrence whose inputs the record does not show may still have been callable.
_UNPROVEN = 0.25
_BY_LUCK = 2

_T = TypeVar("_T", bound="Hit")


@dataclass(frozen=True, slots=True)
class Hit:
    """Whole, consecutive requests that one run of a kata replaces."""

    start: Start
    end: int
    saves: int
    is_proven: bool
    kata: str = ""


@dataclass(frozen=True, slots=True)
class Gain:
    requests: int
    weight: float
    conversations: int

    @property
    def expected(self) -> float:
        """Among many candidates some recur twice by luck, so two conversations count little."""
        return self.weight * max(0.1, self.conversations - _BY_LUCK) / max(1, self.conversations)


def hits_of(occurrences: Mapping[Start, Trace], kata: str = "") -> list[Hit]:
    return [
        Hit(
            start,
            start.at + len(one.calls),
            requests - 1,
            start.context.shows(dict(one.inputs)),
            kata,
        )
        for start, one in occurrences.items()
        if (requests := start.requests(one.calls)) > 1
    ]


def best_of(hits: Sequence[_T], worth: Callable[[_T], float]) -> tuple[float, tuple[_T, ...]]:
    """The most that one turn's hits are worth without overlapping, and which hits give it."""
    upto: list[tuple[int, float, tuple[_T, ...]]] = [(0, 0, ())]
    for hit in sorted(hits, key=lambda hit: hit.end):
        _, total, chosen = next(entry for entry in reversed(upto) if entry[0] <= hit.start.at)
        if total + worth(hit) > upto[-1][1]:
            upto.append((hit.end, total + worth(hit), (*chosen, hit)))
    return upto[-1][1:]


def by_turn(hits: Iterable[_T]) -> dict[int, list[_T]]:
    turns = defaultdict(list)
    for hit in hits:
        turns[id(hit.start.turn)].append(hit)
    return turns


class Schedule:
    """The hits of the katas chosen so far."""

    def __init__(self) -> None:
        self._turns: dict[int, list[Hit]] = defaultdict(list)

    def add(self, hits: Iterable[Hit]) -> None:
        for turn, own in by_turn(hits).items():
            self._turns[turn] += own

    def gain(self, hits: Iterable[Hit]) -> Gain:
        requests, weight, conversations = 0.0, 0.0, set()
        for turn, own in by_turn(hits).items():
            if more := self._more(turn, own, lambda hit: hit.saves):
                requests += more
                weight += self._more(turn, own, lambda h: h.saves * (h.is_proven or _UNPROVEN))
                conversations.add(own[0].start.turn.conversation)
        return Gain(round(requests), weight, len(conversations))

    def rival(self, hits: Iterable[Hit]) -> str | None:
        """The chosen kata that most often replaces the same calls."""
        names = [
            other.kata
            for hit in hits
            for other in self._turns[id(hit.start.turn)]
            if other.start.at < hit.end and hit.start.at < other.end
        ]
        return max(sorted(set(names)), key=names.count, default=None)

    def _more(self, turn: int, own: list[Hit], worth: Callable[[Hit], float]) -> float:
        chosen = self._turns[turn]
        return best_of(chosen + own, worth)[0] - best_of(chosen, worth)[0]
