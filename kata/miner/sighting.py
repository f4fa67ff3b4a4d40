"""Where the agent did by hand what a kata does."""

from collections.abc import Sequence

from ..model.history import Call, Turn
from ..model.run import Status
from ..model.spec import Spec
from ..templating.matching import trace
from .findings import Sighting
from .identity import Head, head, step_heads
from .segments import MAX_CALLS, segments


def sightings(spec: Spec, turn: Turn) -> list[Sighting]:
    """Each stretch of the turn that fits the kata, or has its signature and does not."""
    heads, found = step_heads(spec), []
    for run in segments(turn):
        at = run.start
        while at < run.stop:
            calls = turn.calls[at : min(run.stop, at + MAX_CALLS)]
            seen = _sighting(spec, heads, calls) if calls[0].tool == spec.tools[0] else None
            found += [seen] if seen else []
            at += len(seen.calls) if seen else 1
    return found


def _sighting(spec: Spec, heads: Sequence[Head], calls: Sequence[Call]) -> Sighting | None:
    one = trace(spec, calls, loose=True)
    if one.status in (Status.OK, Status.NOTHING_TO_DO):
        return Sighting(one.calls, one.inputs) if len(one.calls) > 1 else None
    at = 0
    for step, wanted in zip(spec.steps, heads, strict=True):
        first = at
        while at < len(calls) and calls[at].ok and head(calls[at].tool, calls[at].args) == wanted:
            at += 1
            if step.each is None:
                break
        if at == first:
            return None
    return Sighting(tuple(calls[:at]), None) if at > 1 else None
