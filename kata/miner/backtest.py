"""Replaying katas over recorded turns, to count the requests that they would have saved.

It assumes that the model calls a kata whenever one fits.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from ..model.history import Call, Json, Turn
from ..model.spec import Effect, Spec
from ..templating.codec import spec_to_json
from ..templating.inference.cases import Start
from ..templating.matching import Trace, trace
from ..validator import is_literal
from .findings import ASSUMED_TOKENS
from .identity import schema_tokens
from .jobs.rehearsal import Rehearsed
from .ranking import Hit, best_of, by_turn, hit_of
from .segments import History, tokens

ASSUMPTION = (
    "These figures assume that the model calls a kata whenever one fits. Jobs' ticks are played "
    "in time order by the code that decides live, as if each new version were approved."
)

Jobs = Sequence[tuple[Spec, Sequence[Rehearsed]]]


def replay(
    specs: Sequence[Spec],
    turns: Iterable[Turn],
    tool_effects: Mapping[str, Effect] | None = None,
    jobs: Jobs = (),
) -> dict[str, Json]:
    """Return the report. `specs` are tools, and `jobs` has one entry for each version of a plan.

    Every spec has a name of its own.
    """
    history = History(turns, tool_effects or {})
    fits = (hit for spec in specs for start in history.starts[::-1] for hit in _fits(spec, start))
    # A literal hit can be counted again from the record alone, so it goes before any other.
    best = (best_of(own, lambda h: h.saves * (h.is_tidy or 1e-3)) for own in by_turn(fits).values())
    chosen = [hit for _, own in best for hit in own]
    hits = [hit for hit in chosen if hit.is_tidy]
    ticks = [(spec.name, tick) for spec, own in jobs for tick in own if tick.saves]
    saves = [*((hit.kata, hit.saves) for hit in hits), *((name, t.saves) for name, t in ticks)]
    follow_through = {spec.name: _share(history.traces(spec).values()) for spec in specs} | {
        spec.name: round(sum(bool(t.saves) for t in own) / max(1, len(own)), 2)
        for spec, own in jobs
    }
    saved, calling = sum(n for _, n in saves), history.requests - len(history.turns)
    reworded = sum(hit.saves for hit in chosen if not hit.is_tidy)
    saved_calling = saved - sum(tick.reply is not None for _, tick in ticks)
    gross = sum(map(_tokens, chosen)) + sum(_tick_tokens(tick) for _, tick in ticks)
    counts = [call.tokens for turn in history.turns for call in turn.calls if not turn.tick]
    counts += [one.turn.tick.tokens for _, one in ticks if one.turn.tick]
    return {
        "assumption": ASSUMPTION,
        "saved": saved,
        "reworded": reworded,
        "tool_requests": calling,
        "all_requests": history.requests,
        "percent_of_tool_requests": round(100 * saved_calling / max(1, calling), 1),
        "percent_of_all_requests": round(100 * saved / max(1, history.requests), 1),
        "net_tokens": gross
        - sum(map(schema_tokens, specs)) * (history.requests - saved - reworded),
        "tokens_measured": bool(counts) and all(counts),
        "missed_ticks": sum(t.is_missed or t.has_strayed for _, own in jobs for t in own),
        "per_kata": {
            name: {"hits": len(own), "saved": sum(own), "follow_through": share}
            for name, share in follow_through.items()
            for own in [[count for kata, count in saves if kata == name]]
        },
        "katas": {spec.name: spec_to_json(spec) for spec in (*specs, *(s for s, _ in jobs))},
        "hits": list(map(_hit_json, hits)),
        "ticks": [_tick_json(*pair) for pair in ticks],
    }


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


def _fits(spec: Spec, start: Start) -> Iterator[Hit]:
    """Stretches from here that a run replaces, with inputs known by then. The longest is first."""
    moves = start.moves if start.first.call.tool in spec.tools else ()
    while len(moves) > 1 and len((one := trace(spec, moves, start.said)).done) > 1:
        if start.first not in one.done:
            return
        hit = hit_of(start, one, spec.name)
        if one.succeeded and hit.saves and start.context.shows(dict(one.inputs)):
            is_tidy = hit.is_tidy and is_literal(spec, one.inputs, _calls(hit))
            yield replace(hit, is_tidy=is_tidy)
            if is_tidy:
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


def _tick_tokens(one: Rehearsed) -> int:
    measured = one.turn.tick and one.turn.tick.tokens
    return one.saves * (measured // one.turn.requests if measured else ASSUMED_TOKENS)


def _share(begun: Collection[Trace]) -> float:
    """How often the rest of a kata followed its first step."""
    return round(sum(one.succeeded for one in begun) / max(1, len(begun)), 2)
