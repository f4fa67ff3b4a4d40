"""Replays katas over recorded turns, and counts the requests that they would have saved."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from ..model.history import ASSUMED_TOKENS, Call, Json, Turn
from ..model.spec import Effect, Spec
from ..templating.codec import spec_to_json
from ..templating.inference.occurrences import Start
from ..templating.inputs import schema_tokens
from ..templating.matching import Trace, trace
from ..validator import is_literal
from .history import conversations_of, tokens
from .jobs.rehearsal import Rehearsed
from .ranking import best_of

ASSUMPTION = (
    "These figures assume that the model calls a kata whenever one fits. Jobs' ticks are played "
    "in time order by the code that decides live, as if each new version were approved."
)
_REWORDED_WEIGHT = 0.001  # so that a literal hit, which anyone can recount, goes before any other

Jobs = Sequence[tuple[Spec, Sequence[Rehearsed]]]


class Hit(NamedTuple):
    """An occurrence, which one run of a kata would replace."""

    start: Start
    trace: Trace
    kata: str
    begin: int
    end: int
    saves: int  # requests
    is_exact: bool  # its requests made these very calls and no others


class _Saving(NamedTuple):
    """What one run of a kata would have saved."""

    kata: str
    requests: int
    tokens: int
    is_measured: bool  # history has the token counts of those requests
    has_reply: bool = False  # one of them is a tick's last, which calls no tool


def replay(
    specs: Sequence[Spec],
    turns: Iterable[Turn],
    tool_effects: Mapping[str, Effect] | None = None,
    jobs: Jobs = (),
) -> dict[str, Json]:
    """Return the report. `specs` are tools, and `jobs` has one entry for each version of a plan.

    Every spec has a name of its own.
    """
    turns = list(turns)
    loaded = conversations_of(turns, tool_effects or {}).values()
    starts = [conversation.starts(turn) for conversation in loaded for turn in conversation.turns]
    hits = [hit for own in starts for hit in _best_hits(specs, own)]
    ticks = [(spec.name, tick) for spec, own in jobs for tick in own if tick.saves]
    counted = [_hit_saving(hit) for hit in hits if hit.is_exact]
    counted += [_tick_saving(kata, tick) for kata, tick in ticks]
    reworded = [_hit_saving(hit) for hit in hits if not hit.is_exact]
    missed = [tick for _, own in jobs for tick in own if tick.is_missed or tick.has_strayed]
    shares = {spec.name: _completed(spec, chain.from_iterable(starts)) for spec in specs}
    shares |= {spec.name: _share([tick.saves > 0 for tick in own]) for spec, own in jobs}
    return {
        "assumption": ASSUMPTION,
        **_totals(specs, turns, counted, reworded),
        "missed_ticks": len(missed),
        "per_kata": {name: _kata_json(name, counted, share) for name, share in shares.items()},
        "katas": {spec.name: spec_to_json(spec) for spec in (*specs, *(s for s, _ in jobs))},
        "hits": [_hit_json(hit) for hit in hits if hit.is_exact],
        "ticks": [_tick_json(kata, tick) for kata, tick in ticks],
    }


def _totals(
    specs: Sequence[Spec], turns: Sequence[Turn], counted: list[_Saving], reworded: list[_Saving]
) -> dict[str, Json]:
    """Return the saved requests and tokens. Reworded hits count only in the tokens."""
    requests, saved = sum(turn.requests for turn in turns), _requests(counted)
    tool_requests = requests - len(turns)
    saved_tool_requests = saved - len([saving for saving in counted if saving.has_reply])
    every = counted + reworded
    schemas = sum(map(schema_tokens, specs)) * (requests - _requests(every))
    return {
        "saved": saved,
        "saved_tool_requests": saved_tool_requests,
        "reworded": _requests(reworded),
        "tool_requests": tool_requests,
        "all_requests": requests,
        "percent_of_tool_requests": _percent(saved_tool_requests, tool_requests),
        "percent_of_all_requests": _percent(saved, requests),
        "net_tokens": sum(saving.tokens for saving in every) - schemas,
        "tokens_measured": bool(every) and all(saving.is_measured for saving in every),
    }


def _best_hits(specs: Sequence[Spec], starts: Sequence[Start]) -> Sequence[Hit]:
    """Return the hits in one turn that save most without overlapping."""

    def worth(hit: Hit) -> float:
        return hit.saves if hit.is_exact else hit.saves * _REWORDED_WEIGHT

    firsts = [start for start in starts if not start.first.is_retry]
    return best_of([h for spec in specs for start in firsts for h in _fits(spec, start)], worth)[1]


def _hit(start: Start, one: Trace, kata: str) -> Hit:
    """Return a trace as a hit. It saves all but one of the requests that it takes whole."""
    taken = one.taken
    made = Counter(move.call.request for move in taken)
    whole = {move.call.request for move in taken if made[move.call.request] == move.request_size}
    begin, end = taken[0].at, taken[-1].at + 1
    is_exact = end - begin == len(taken) and len(whole) == len(made)
    return Hit(start, one, kata, begin, end, max(0, len(whole) - 1), is_exact)


def _fits(spec: Spec, start: Start) -> Iterator[Hit]:
    """Yield what a run from here replaces, with inputs known by then. The longest is first."""
    moves = start.moves if start.first.call.tool in spec.tools else ()
    while len(moves) > 1 and len((one := trace(spec, moves, start.said)).done) > 1:
        if start.first not in one.done:
            return
        hit = _hit(start, one, spec.name)
        if one.succeeded and hit.saves and start.context.shows(dict(one.inputs)):
            is_exact = hit.is_exact and is_literal(spec, one.inputs, _calls(hit))
            yield hit._replace(is_exact=is_exact)
            if is_exact:
                return
        moves = moves[: hit.end - 1 - start.first.at]


def _calls(hit: Hit) -> Sequence[Call]:
    """Return the recorded calls from the hit's first to its last."""
    calls, ends = hit.start.turn.calls, (hit.trace.taken[0], hit.trace.taken[-1])
    places = [(call.id, call.request) for call in calls]
    first, last = (places.index((move.call.id, move.call.request)) for move in ends)
    return calls[first : last + 1]


def _hit_saving(hit: Hit) -> _Saving:
    """Return what the hit saves. Its first request is still made, so the last ones count."""
    by_request = {move.call.request: move for move in hit.trace.taken}
    spared = list(by_request.values())[-hit.saves :]
    spent = sum(tokens(replace(hit.start, first=move)) for move in spared)
    return _Saving(hit.kata, hit.saves, spent, all(move.call.tokens for move in spared))


def _tick_saving(kata: str, one: Rehearsed) -> _Saving:
    measured = one.turn.tick and one.turn.tick.tokens
    each = measured / one.turn.requests if measured else ASSUMED_TOKENS
    return _Saving(kata, one.saves, round(one.saves * each), bool(measured), one.reply is not None)


def _requests(savings: Iterable[_Saving]) -> int:
    return sum(saving.requests for saving in savings)


def _percent(part: int, whole: int) -> float:
    return round(100 * part / max(1, whole), 1)


def _completed(spec: Spec, starts: Iterable[Start]) -> float:
    """Return how often the rest of a kata followed its first step."""
    firsts = (s for s in starts if s.first.call.tool == spec.tools[0] and not s.first.is_retry)
    return _share([one.succeeded for start in firsts if (one := start.follow(spec))])


def _share(outcomes: list[bool]) -> float:
    return round(outcomes.count(True) / max(1, len(outcomes)), 2)


def _kata_json(kata: str, savings: Sequence[_Saving], follow_through: float) -> Json:
    own = [saving for saving in savings if saving.kata == kata]
    return {"hits": len(own), "saved": _requests(own), "follow_through": follow_through}


def _hit_json(hit: Hit) -> Json:
    return {
        "conversation": hit.start.turn.conversation,
        "kata": hit.kata,
        "inputs": hit.trace.inputs,
        "calls": [call.id for call in _calls(hit)],
    }


def _tick_json(kata: str, tick: Rehearsed) -> Json:
    return {
        "conversation": tick.turn.conversation,
        "kata": kata,
        "steps": [{"tool": action.tool, "args": action.args} for action in tick.steps],
        "calls": [call.id for call in tick.calls],
        "reply": tick.reply,
    }
