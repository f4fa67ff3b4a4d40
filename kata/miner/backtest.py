"""Replaying katas over recorded turns, to count the requests that they would have saved.

It assumes that the model calls a kata whenever one fits.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ..model.history import Args, Json, Turn
from ..model.run import Status
from ..model.spec import Input, Spec
from ..templating.codec import spec_to_json
from ..templating.matching import Trace, match, trace
from .identity import schema_tokens
from .ranking import Hit, best_of, by_turn
from .segments import Start, count_requests, starts

ASSUMPTION = "These figures assume that the model calls a kata whenever one fits."


@dataclass(frozen=True, slots=True)
class Replayed:
    """Recorded calls that one run of a kata issues exactly."""

    conversation: str
    kata: str
    inputs: Args
    calls: tuple[str, ...]
    saves: int
    tokens: int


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
    hits: tuple[Replayed, ...]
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
        return sum(hit.tokens for hit in self.hits) - schemas * (self.all_requests - self.saved)

    def to_json(self) -> dict[str, Json]:
        return {
            "assumption": ASSUMPTION,
            "saved": self.saved,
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
                    "conversation": h.conversation,
                    "kata": h.kata,
                    "inputs": h.inputs,
                    "calls": list(h.calls),
                }
                for h in self.hits
            ],
        }


@dataclass(frozen=True, slots=True)
class _Fit(Hit):
    inputs: Args | None = None


def replay(specs: Sequence[Spec], turns: Iterable[Turn]) -> Backtest:
    """Where hits overlap, the choice that saves most is counted. Specs have distinct names."""
    turns = list(turns)
    everywhere = starts(turns)[::-1]
    fits = [fit for spec in specs for start in everywhere for fit in _fits(spec, start)]
    chosen = (best_of(own, lambda fit: fit.saves)[1] for own in by_turn(fits).values())
    ordered = sorted((fit for own in chosen for fit in own), key=lambda f: (f.start.order, f.end))
    hits = tuple(map(_replayed, ordered))
    counts, saved = Counter(hit.kata for hit in hits), Counter[str]()
    for hit in hits:
        saved[hit.kata] += hit.saves
    katas = (Tally(s, counts[s.name], saved[s.name], _follow_through(s, everywhere)) for s in specs)
    measured = bool(everywhere) and all(start.call.tokens is not None for start in everywhere)
    return Backtest(tuple(katas), hits, *count_requests(turns), measured)


def _fits(spec: Spec, start: Start) -> Iterator[_Fit]:
    """The longest stretch from here that the executor issues, from inputs known at its start."""
    if start.call.tool not in spec.tools:
        return
    most = _known_calls(spec, trace(spec, start.calls, start.said), start)
    stretches = (start.calls[:count] for count in range(most, 1, -1))
    calls = next((calls for calls in stretches if start.requests(calls)), ())
    if calls and (saves := start.requests(calls) - 1):
        inputs = match(spec, calls, start.said)
        if inputs is not None and start.context.shows(dict(inputs)):
            yield _Fit(start, start.at + len(calls), saves, True, spec.name, inputs)


def _known_calls(spec: Spec, longest: Trace, start: Start) -> int:
    """How many of the calls come before the first item of a list that the caller did not have."""
    count = 0
    for step, calls in zip(spec.steps, longest.steps, strict=False):
        items = longest.inputs[step.each.name] if isinstance(step.each, Input) else []
        unknown = (at for at, item in enumerate(items) if not start.context.shows(item))
        if (known := next(unknown, None)) is not None:
            return count + min(known, len(calls))
        count += len(calls)
    return count - (longest.status is Status.FAILED)


def _replayed(fit: _Fit) -> Replayed:
    start = fit.start
    calls = start.turn.calls[start.at : fit.end]
    later = {call.request: call for call in calls if call.request != start.call.request}
    ids, tokens = tuple(call.id for call in calls), sum(map(start.tokens, later.values()))
    return Replayed(start.turn.conversation, fit.kata, fit.inputs or {}, ids, fit.saves, tokens)


def _follow_through(spec: Spec, everywhere: Sequence[Start]) -> float:
    traces = (trace(spec, start.calls) for start in everywhere if start.call.tool == spec.tools[0])
    begun = [one.status in (Status.OK, Status.NOTHING_TO_DO) for one in traces if one.calls]
    return round(sum(begun) / max(1, len(begun)), 2)
