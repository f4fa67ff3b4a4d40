"""The one aligner: a kata asks for a call, and a recorded turn answers.

Mining, validation, drift, a job's plan and the backtest all follow steps through history with it.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from . import effects
from .events import sameness
from .events.moves import QUIET, Move, within_reach
from .events.reading import Event, events_of, folder_after
from .events.results import Result
from .model.history import Args, Call
from .model.run import Action, Reply, Status, StopError
from .model.spec import Spec, Step
from .model.text import call_text, one_line

_NO_RESULT = '{"error": "no result"}'
_CALL_CHARS = 200  # of a call that a reason quotes


@dataclass(frozen=True)
class Position:
    """How far a record has been followed, and which moves a routine's next call may be.

    A job's tick has rules of its own for that, so its position overrides these methods.
    """

    left: Sequence[Move]  # the moves that were neither taken nor put out of reach
    last: float = -1  # the place of the latest move that was taken
    caller: str | None = None  # the folder of the calls so far that named none

    def reach(self, ours: Event | None = None) -> Iterable[Move]:
        """Return the moves that the next event, `ours`, could be. Only detours lie before each."""
        return within_reach(self.left, self.last)

    def upcoming(self, step: Step) -> list[Move]:
        """Return the moves that the step's next call could begin with, failed ones last."""
        found = [move for move in self.reach() if move.call.tool == step.tool]
        if step.each and found:  # the calls of one request ran at once, in no order
            at_once = (m for m in self.left if m.call.request == found[-1].call.request)
            found += [m for m in at_once if m.kind == found[-1].kind and m not in found]
        return sorted(found, key=lambda move: not move.call.ok)

    def openings(self, spec: Spec, action: Action) -> Iterator[tuple[Move, Sequence[Event]]]:
        """Yield each move that the action could begin with, and the action's events there."""
        for first in self.upcoming(spec.steps[action.step]):
            folder = first.event.call.folder
            if spec.folder and first.event.folder != ".":  # "." is a folder that is not known
                folder = spec.folder
            if (action.args, folder) == (first.call.args, first.call.folder):
                yield first, [first.event]  # most often it is the very call that was made
            else:
                yield first, events_of(call_of(action, folder), {})

    def after(self, spec: Spec, ours: Event, theirs: Move) -> "Position | None":
        """Return the position after a move, or None if it acted in another folder than `ours`.

        Where a kata names no folder, its calls may act in any one folder, which is the caller's.
        """
        caller = self.caller
        if spec.folder or ours.folder != (ours.call.folder or "."):
            if not sameness.is_same_folder(ours, theirs.event):
                return None
        elif not ours.is_anchored:
            if caller not in (None, theirs.event.folder):
                return None
            caller = theirs.event.folder
        if folder_after(ours.call) != ours.call.folder:  # a `cd` in the step lasts
            caller = None
        left = [move for move in self.left if move is not theirs]
        if not theirs.is_detour:  # an action puts the detours before it out of reach
            left = [move for move in left if move.at > theirs.at or not move.is_detour]
        return Position(left, max(self.last, theirs.at), caller)

    def is_avoided(self, theirs: Move, ours: Sequence[Event]) -> bool:
        """Say whether the move is a failure that the kata's call need not have met."""
        return not theirs.call.ok


class Match(NamedTuple):
    """The recorded moves for one of a kata's calls, one for each of its events."""

    moves: list[Move]
    position: Position  # after them
    is_avoided: bool
    is_reworded: bool  # a lookup among them has other options

    @property
    def distance(self) -> tuple[bool, bool]:
        return self.is_avoided, self.is_reworded


class Replay:
    """A dispatcher that answers from recorded moves, and stops the run where none fits.

    It passes over detours, so lookups may stand in any order between two actions.
    """

    def __init__(self, spec: Spec, position: Position) -> None:
        self._spec, self.position = spec, position
        self.taken: list[Move] = []

    def __call__(self, action: Action) -> Reply:
        if (call := self.take(action)) is None:
            raise StopError(Status.SKIPPED, self._difference(action))
        return Reply(call.result if call.ok or call.result else _NO_RESULT)

    def take(self, action: Action) -> Call | None:
        """Return the recorded call for an action. A chain may have been recorded as several."""
        if found := aligned(self._spec, action, self.position):
            self.position = found.position
            self.taken += found.moves
            return as_one(found.moves)
        given = call_of(action, None)
        if events_of(given, {}):
            return None
        self.position = replace(self.position, caller=None)  # after a lone `cd`
        return given

    def _difference(self, action: Action) -> str:
        ours = one_line(call_text(action.tool, action.args), _CALL_CHARS)
        near = self.position.upcoming(self._spec.steps[action.step]) or self.position.left
        theirs = "no more calls"
        if near:
            theirs = one_line(call_text(near[0].call.tool, near[0].call.args), _CALL_CHARS)
        return f"step {action.step + 1} gives {ours}, where the record has {theirs}"


def aligned(spec: Spec, action: Action, position: Position) -> Match | None:
    """Return the nearest recorded moves that are the same call as the action, if there are any."""
    openings = position.openings(spec, action)
    return _closest(_match(spec, ours, first, position) for first, ours in openings if ours)


def _match(spec: Spec, ours: Sequence[Event], first: Move, position: Position) -> Match | None:
    """Pair our first event with `first`, and each later one with the closest move within reach."""
    pairs: list[Match] = []
    for event in ours:
        choices = position.reach(event) if pairs else [first]
        paired = _closest(_pair(spec, event, move, ours, position) for move in choices)
        if paired is None:
            return None
        pairs.append(paired)
        position = paired.position
    moves = [move for pair in pairs for move in pair.moves]
    is_reworded = any(pair.is_reworded for pair in pairs)
    return Match(moves, position, pairs[0].is_avoided, is_reworded)


def _pair(
    spec: Spec, event: Event, theirs: Move, ours: Sequence[Event], position: Position
) -> Match | None:
    if not sameness.is_same(event, theirs.event):
        return None
    if (after := position.after(spec, event, theirs)) is None:
        return None
    is_reworded = not sameness.is_exact(event, theirs.event)
    return Match([theirs], after, position.is_avoided(theirs, ours), is_reworded)


def _closest(matches: Iterable[Match | None]) -> Match | None:
    """Return the first match that is faultless, or else the first of the least faulty."""
    best = None
    for match in filter(None, matches):
        if not any(match.distance):
            return match
        if best is None or match.distance < best.distance:
            best = match
    return best


def call_of(action: Action, folder: str | None) -> Call:
    """Return the action as a call that is made in this folder and prints nothing."""
    return Call("", action.tool, action.args, QUIET, ok=True, request="", folder=folder)


def as_one(moves: Sequence[Move]) -> Call:
    """Return the call that made these moves and no others, or else one that would."""
    last = moves[-1]
    if len(moves) == 1 and last.event.command in (None, *last.event.call.args.values()):
        return last.call
    if [move.event for move in moves] == list(events_of(last.event.call, {})):
        return last.event.call
    args = {**moves[0].call.args, **chained(moves)}
    return replace(last.call, args=args, result=result_of(moves))


def chained(moves: Sequence[Move]) -> Args:
    """Return the argument that runs the moves' commands as one chain."""
    name = effects.shell_argument(moves[0].call.tool)
    return {name: " && ".join(move.event.command or "" for move in moves)} if name else {}


def result_of(moves: Sequence[Move]) -> str:
    """Return the result that a chain would have had, from those of its links."""
    results = [move.call.result or _NO_RESULT for move in moves if move.call.result != QUIET]
    values = [value for value in (Result(text).raw for text in results) if isinstance(value, dict)]
    if len(results) <= 1 or len(values) < len(results):
        return results[-1] if results else QUIET
    output = "\n".join(str(value["output"]) for value in values if value.get("output"))
    failed = next((value for value in values if value.get("exit_code")), values[-1])
    return json.dumps({**failed, "output": output})
