"""History as the moves at which a routine might begin."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby

from ..model.history import Turn
from ..model.spec import Effect, Spec
from ..templating.inference.cases import Start, Transcript
from ..templating.inference.slots import key_of
from ..templating.matching import Trace
from ..templating.moves import moves_of
from .findings import ASSUMED_TOKENS
from .identity import CHARS_PER_TOKEN


class History:
    """Turns, grouped by conversation. A job's ticks only add requests: they get a plan."""

    def __init__(self, turns: Iterable[Turn], tool_effects: Mapping[str, Effect]) -> None:
        self.turns = list(turns)
        self.requests = sum(turn.requests for turn in self.turns)
        self.starts: list[Start] = []  # newest turn first
        for _, group in groupby(self.turns, lambda turn: turn.conversation):
            transcript = Transcript(own := [turn for turn in group if not turn.tick])
            for turn in own:
                moves = moves_of(turn.calls, tool_effects)
                firsts = (move for move in reversed(moves) if not move.is_retry)
                self.starts += (Start(turn, moves, move, transcript) for move in firsts)
        self.starts.sort(key=lambda start: start.turn.at)
        self.starts.reverse()
        self.by_kind: dict[str, list[Start]] = defaultdict(list)
        values: dict[tuple[str, str], set[str]] = defaultdict(set)
        for start in self.starts:
            self.by_kind[start.first.kind].append(start)
            for name, value in start.first.call.args.items():
                values[start.first.call.tool, name].add(key_of(value)[:200])
        self.varied: dict[str, set[str]] = defaultdict(set)  # by argument, where it changes
        for (_, name), seen in values.items():
            self.varied[name] |= seen if len(seen) > 1 else set()

    def traces(self, spec: Spec, starts: Iterable[Start] | None = None) -> dict[Start, Trace]:
        """How far the spec was followed from each move that is its first step."""
        return dict(_begun(spec, self.starts if starts is None else starts))


def _begun(spec: Spec, starts: Iterable[Start]) -> Iterator[tuple[Start, Trace]]:
    for start in starts:
        if start.first.call.tool == spec.tools[0] and (one := start.follow(spec)):
            yield start, one


def support(starts: Iterable[Start]) -> int:
    return len({start.turn.conversation for start in starts})


def tokens(start: Start) -> int:
    """What the request that made this move cost: as measured, or else estimated."""
    estimate = ASSUMED_TOKENS + start.context.request_end // CHARS_PER_TOKEN
    return start.first.call.tokens or estimate
