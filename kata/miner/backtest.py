"""Replaying katas over recorded turns, to count the requests that they would have saved.

It assumes that the model calls a kata whenever one fits.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from ..model.history import Call, Json, Turn
from ..model.spec import Effect, Spec
from ..templating.codec import spec_to_json
from ..templating.inference.cases import Start
from ..templating.matching import is_literal, trace
from .identity import schema_tokens
from .ranking import Hit, best_of, by_turn, hit_of
from .segments import History, tokens

ASSUMPTION = "These figures assume that the model calls a kata whenever one fits."


@dataclass(frozen=True, slots=True)
class Tally:
    """One kata's share. `follow_through` is how often the rest followed its first step."""

    spec: Spec
    hits: int
    saved: int
    follow_through: float


@dataclass(frozen=True, slots=True)
class Backtest:
    katas: tuple[Tally, ...]
    hits: tuple[Hit, ...]  # whose very calls the executor issues
    reworded: tuple[Hit, ...]  # in other words, or with detours
    tool_requests: int
    all_requests: int
    measured: bool  # whether the tokens were recorded, and not estimated

    @property
    def saved(self) -> int:
        return sum(hit.saves for hit in self.hits)

    @property
    def percent_of_tool_requests(self) -> float:
        return round(100 * self.saved / max(1, self.tool_requests), 1)

    @property
    def percent_of_all_requests(self) -> float:
        return round(100 * self.saved / max(1, self.all_requests), 1)

    @property
    def net_tokens(self) -> int:
        """Tokens of the requests saved, less the katas' schemas in every request that is left."""
        schemas = sum(schema_tokens(tally.spec) for tally in self.katas)
        hits = (*self.hits, *self.reworded)
        left = self.all_requests - sum(hit.saves for hit in hits)
        return sum(map(_tokens, hits)) - schemas * left

    def to_json(self) -> dict[str, Json]:
        return {
            "assumption": ASSUMPTION,
            "saved": self.saved,
            "reworded": sum(hit.saves for hit in self.reworded),
            "tool_requests": self.tool_requests,
            "all_requests": self.all_requests,
            "percent_of_tool_requests": self.percent_of_tool_requests,
            "percent_of_all_requests": self.percent_of_all_requests,
            "net_tokens": self.net_tokens,
            "tokens_measured": self.measured,
            "per_kata": {
                t.spec.name: {"hits": t.hits, "saved": t.saved, "follow_through": t.follow_through}
                for t in self.katas
            },
            "katas": {tally.spec.name: spec_to_json(tally.spec) for tally in self.katas},
            "hits": [
                {
                    "conversation": h.start.turn.conversation,
                    "kata": h.kata,
                    "inputs": h.trace.inputs,
                    "calls": [call.id for call in _calls(h)],
                }
                for h in self.hits
            ],
        }


def replay(
    specs: Sequence[Spec], turns: Iterable[Turn], tool_effects: Mapping[str, Effect] | None = None
) -> Backtest:
    """Where hits overlap, the choice that saves most is counted. Specs have distinct names."""
    history = History(turns, tool_effects or {})
    fits = (hit for spec in specs for start in history.starts[::-1] for hit in _fits(spec, start))
    # A literal hit can be counted again from the record alone, so it goes before any other.
    best = (best_of(own, lambda h: h.saves * (h.is_sure or 1e-3)) for own in by_turn(fits).values())
    chosen = [hit for _, own in best for hit in own]
    hits = tuple(hit for hit in chosen if hit.is_sure)
    counts, saved = Counter(hit.kata for hit in hits), Counter[str]()
    for hit in hits:
        saved[hit.kata] += hit.saves
    katas = (Tally(s, counts[s.name], saved[s.name], _follow_through(s, history)) for s in specs)
    measured = bool(history.starts) and all(start.first.call.tokens for start in history.starts)
    reworded = tuple(hit for hit in chosen if not hit.is_sure)
    calling = history.requests - len(history.turns)
    return Backtest(tuple(katas), hits, reworded, calling, history.requests, measured)


def _fits(spec: Spec, start: Start) -> Iterator[Hit]:
    """Stretches from here that a run replaces, with inputs known by then. The longest is first."""
    moves = start.moves if start.first.call.tool in spec.tools else ()
    while len(moves) > 1 and len((one := trace(spec, moves, start.said)).done) > 1:
        if start.first not in one.done:
            return
        hit = hit_of(start, one, spec.name)
        if one.succeeded and hit.saves and start.context.shows(dict(one.inputs)):
            is_sure = hit.is_sure and is_literal(one, _calls(hit))
            yield replace(hit, is_sure=is_sure)
            if is_sure:
                return
        moves = moves[: hit.end - 1 - start.first.at]


def _calls(hit: Hit) -> Sequence[Call]:
    """The recorded calls from its first to its last."""
    calls, ends = hit.start.turn.calls, (hit.trace.taken[0], hit.trace.taken[-1])
    first, last = (
        [(c.id, c.request) for c in calls].index((m.call.id, m.call.request)) for m in ends
    )
    return calls[first : last + 1]


def _tokens(hit: Hit) -> int:
    requests = {move.call.request: move for move in hit.trace.taken}.values()
    return sum(tokens(replace(hit.start, first=move)) for move in [*requests][-hit.saves :])


def _follow_through(spec: Spec, history: History) -> float:
    begun = [one.succeeded for one in history.traces(spec).values()]
    return round(sum(begun) / max(1, len(begun)), 2)
