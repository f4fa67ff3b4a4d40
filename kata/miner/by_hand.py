"""Where the agent did by hand what a kata does."""

from collections.abc import Sequence
from contextlib import suppress

from ..events.moves import Move, moves_of, within_reach
from ..events.reading import events_of
from ..model.history import Call, Turn
from ..model.run import StopError
from ..model.spec import Spec
from ..templating.matching import trace
from ..templating.rendering import preview_step
from .findings import ManualRun


def manual_runs(spec: Spec, turn: Turn, moves: Sequence[Move] = ()) -> list[ManualRun]:
    """Return each stretch of the turn that fits the kata, or runs what it runs and does not fit."""
    moves, found, at = moves or moves_of(turn.calls, {}), [], 0
    for first in moves:
        if first.at >= at and first.call.tool == spec.tools[0]:
            one = trace(spec, moves[first.at :])
            fits = one.succeeded and first in one.done
            taken = one.taken if fits else _misfit(spec, moves[first.at :])
            calls = tuple({id(move.event.call): move.event.call for move in taken}.values())
            if len(taken) > 1:
                found.append(ManualRun(calls, one.inputs if fits else None))
                at = taken[-1].at + 1
    return found


def _misfit(spec: Spec, moves: Sequence[Move]) -> list[Move]:
    """Return the first moves if they have the steps' symbols, and act in the kata's folder."""
    taken: list[Move] = []
    for symbol in symbols_of_steps(spec):
        last = taken[-1].at if taken else -1
        near = within_reach(moves, last) if taken else moves[:1]
        alike = (m for m in near if m.at > last and m.may_be_step and m.event.symbol == symbol)
        if not (move := next(alike, None)):
            return []
        taken.append(move)
    return taken if not taken or spec.folder in (None, taken[0].event.folder) else []


def symbols_of_steps(spec: Spec) -> list[str]:
    """Return the symbol of each event that the spec's steps give."""
    found = []
    for index, step in enumerate(spec.steps):
        with suppress(StopError):
            call = Call("", step.tool, preview_step(spec, index).args, "", ok=True, request="")
            found += [event.symbol for event in events_of(call, {})]
    return found
