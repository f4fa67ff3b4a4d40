"""The one aligner: a kata asks for a call, and a recorded turn answers.

Mining, validation, drift, a job's plan and the backtest all follow steps through history with it.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

from . import effects
from .events import sameness
from .events.moves import QUIET, Move, within_reach
from .events.reading import Event, events_of
from .events.results import payload
from .model.history import Args, Call
from .model.run import Action, Reply, Status, StopError
from .model.spec import Spec, Step
from .model.text import call_text, one_line

_NO_RESULT = '{"error": "no result"}'
_CALL_CHARS = 200  # of a call that a reason quotes


@dataclass(frozen=True, slots=True)
class Position:
    """How far a record has been followed."""

    left: Sequence[Move]  # the moves that were neither taken nor put out of reach
    last: float = -1  # the place of the latest move that was taken
    caller: str | None = None  # the folder of the calls so far that named none

    def upcoming(self, step: Step) -> list[Move]:
        """Return the moves that the step's next call could begin with, failed ones last."""
        found = [m for m in within_reach(self.left, self.last) if m.call.tool == step.tool]
        if step.each and found:  # the calls of one request ran at once, in no order
            at_once = (m for m in self.left if m.call.request == found[-1].call.request)
            found += [m for m in at_once if m.kind == found[-1].kind and m not in found]
        return sorted(found, key=lambda move: not move.call.ok)

    def after(self, taken: Move) -> "Position":
        """Return the position after a move. An action puts the detours before it out of reach."""
        left = [move for move in self.left if move is not taken]
        if not taken.is_detour:
            left = [move for move in left if move.at > taken.at or not move.is_detour]
        return Position(left, max(self.last, taken.at), self.caller)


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
        for first in self.position.upcoming(self._spec.steps[action.step]):
            if found := self._aligned(action, first):
                moves, self.position = found
                self.taken += moves
                return as_one(moves)
        given = Call("", action.tool, action.args, QUIET, ok=True, request="")
        return None if events_of(given, {}) else given  # a lone `cd`

    def _aligned(self, action: Action, first: Move) -> tuple[list[Move], Position] | None:
        """Return a move for each of the action's events, from `first` on, and where they end."""
        is_known = first.event.folder != "."
        folder = (is_known and self._spec.folder) or first.event.call.folder
        position, choices = self.position, [first]
        moves: list[Move] = []
        for ours in _events(action, first, folder):
            if moves:
                choices = list(within_reach(position.left, position.last))
            is_callers = self._spec.folder is None and ours.folder == (folder or ".")
            alike = (move for move in choices if sameness.is_same(ours, move.event))
            theirs = next((m for m in alike if _is_there(ours, m, position, is_callers)), None)
            if theirs is None:
                return None
            moves.append(theirs)
            position = position.after(theirs)
            if is_callers and not ours.is_anchored:
                position = Position(position.left, position.last, theirs.event.folder)
        return (moves, position) if moves else None

    def _difference(self, action: Action) -> str:
        ours = one_line(call_text(action.tool, action.args), _CALL_CHARS)
        near = self.position.upcoming(self._spec.steps[action.step]) or self.position.left
        theirs = "no more calls"
        if near:
            theirs = one_line(call_text(near[0].call.tool, near[0].call.args), _CALL_CHARS)
        return f"step {action.step + 1} gives {ours}, where the record has {theirs}"


def _events(action: Action, first: Move, folder: str | None) -> Sequence[Event]:
    """Read the action as a call in this folder. Most often it is the very call that was made."""
    if action.args == first.call.args and folder == first.call.folder:
        return [first.event]
    return events_of(Call("", action.tool, action.args, "", True, "", folder=folder), {})


def _is_there(ours: Event, theirs: Move, position: Position, is_callers: bool) -> bool:
    """Say whether the move acted where the step does. The caller's folder is any one folder."""
    if not is_callers:
        return sameness.is_same_folder(ours, theirs.event)
    is_placeless = ours.is_anchored or ours.command is None
    return is_placeless or position.caller in (None, theirs.event.folder)


def as_one(moves: Sequence[Move]) -> Call:
    """Return the call that made these moves and no others, or else one that would."""
    last = moves[-1]
    if len(moves) == 1 and last.event.command in (None, *last.event.call.args.values()):
        return last.call
    if [move.event for move in moves] == list(events_of(last.event.call, {})):
        return last.event.call
    args = {**moves[0].call.args, **chained(moves)}
    return replace(last.call, args=args, result=_joined([move.call for move in moves]))


def chained(moves: Sequence[Move]) -> Args:
    """Return the argument that runs the moves' commands as one chain."""
    name = effects.shell_argument(moves[0].call.tool)
    return {name: " && ".join(move.event.command or "" for move in moves)} if name else {}


def _joined(calls: Sequence[Call]) -> str:
    """Return the result that a chain would have had, from those of its links."""
    results = [call.result or _NO_RESULT for call in calls if call.result != QUIET]
    values = [value for value in map(payload, results) if isinstance(value, dict)]
    if len(results) <= 1 or len(values) < len(results):
        return results[-1] if results else QUIET
    output = "\n".join(str(value["output"]) for value in values if value.get("output"))
    failed = next((value for value in values if value.get("exit_code")), values[-1])
    return json.dumps({**failed, "output": output})
