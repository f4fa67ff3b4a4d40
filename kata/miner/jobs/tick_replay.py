"""Follows a job's plan through a recorded tick, and says what else the model did there."""

import re
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property

from ... import effects
from ...events import sameness
from ...events.moves import QUIET, Move, moves_of
from ...events.paged import unpaged
from ...events.reading import Event, events_of, folder_after
from ...events.results import read_result
from ...executor import Executor
from ...model.history import Call, Turn
from ...model.run import Action, Reply, Run, Status, StopError
from ...model.spec import Effect, Spec
from ...replay import Position, aligned, call_of, result_of
from ...templating.kinds import Scope
from ...templating.rewrite import references

# A command that only prepares its shell: it loads an environment, or sets variables or options.
_SET_UP = re.compile(
    r"(?:(?:(?:source|\.) +[\w./~$-]*(?:activate|env|rc|profile)(?: 2>\S+[^\s;])?|\w+=[^\s;&|`(]*"
    r"|(?:export|set|unset) [^;&|\n`(>]*) *+(?:&&|;|\n|\Z)\s*+)+"
)
_SETTERS = ("source", ".", "export", "set", "unset")
_NOTES = ("todo", "todo_list")
_GLANCES = frozenset("cat date echo find git grep head ls pwd tail wc which".split())  # noqa: SIM905
_READERS = ("read_file", "cat", "grep", "head", "tail")  # what a file says may be news
_TIMED_OUT, _NOT_RUN = 124, (-1, 126, 127)  # exit codes; -1 is a refusal by Hermes


class RecordedTick:
    """A recorded tick, read once."""

    def __init__(self, turn: Turn, tool_effects: Mapping[str, Effect]) -> None:
        assert turn.tick
        self.turn, self.tick, self.tool_effects = turn, turn.tick, tool_effects
        self.folder = turn.calls[0].folder if turn.calls else None
        self.calls = unpaged(turn.calls)

    @cached_property
    def moves(self) -> list[Move]:
        return moves_of(self.calls, self.tool_effects)

    def moves_of_call(self, call: Call) -> list[Move]:
        return [move for move in self.moves if move.event.call is call]

    @cached_property
    def detours(self) -> frozenset[Move]:
        """Return the tries that failed and were made again, with the lookups on the way."""
        found: set[Move] = set()
        for failed in (move for move in self.moves if not move.event.ok):
            chain = self.moves_of_call(failed.event.call)
            programs = set(map(program, chain))
            for later in self.moves[chain[-1].at + 1 :]:
                if is_again := program(later) in programs and not is_set_up(later):
                    found.update(self.moves[failed.at : later.at])
                if is_again or (acts(later) and later.event.ok):
                    break
            if _exit_code(failed.event.call) in _NOT_RUN:
                found.add(failed)
        return frozenset(found)


def program(move: Move) -> str:
    """Return the tool, or the first program that the command runs once its shell is set up."""
    return next((one for one in move.event.symbol.split(" | ") if one not in _SETTERS), "")


def is_set_up(move: Move) -> bool:
    """Return whether the move only prepares the shell, or keeps the model's own to-do list."""
    return _is_set_up(move.event)


def acts(move: Move) -> bool:
    return _acts(move.event)


def _is_set_up(event: Event) -> bool:
    return event.symbol in _NOTES or bool(event.command and _SET_UP.fullmatch(event.command))


def _acts(event: Event) -> bool:
    return not (event.is_lookup or _is_set_up(event))


def is_glance(move: Move) -> bool:
    """Return whether the model only looked round the files. Any other lookup asks something."""
    event = move.event
    if event.effect is not Effect.READ or effects.is_remote(move.call.tool, move.call.args):
        return False
    programs = {part.partition(" ")[0] for part in event.symbol.split(" | ")}
    return event.command is None or programs <= _GLANCES


def reads_a_file(move: Move) -> bool:
    return program(move) in _READERS


def _exit_code(call: Call) -> int | None:
    return read_result(call.tool, call.args, call.result).exit_code


@dataclass(frozen=True, kw_only=True)
class _TickPosition(Position):
    """A place in a tick. `last` is that of the latest action, and `caller` the session's folder.

    A plan answers for the whole tick, so `left` keeps every move that no step took, and neither a
    pause nor the number of lookups ends the reach.
    """

    record: RecordedTick

    def reach(self, ours: Event | None = None) -> Iterator[Move]:
        """Yield the moves up to the next action. An action passes over no unmended failure."""
        to_act = ours is not None and _acts(ours)
        for move in (move for move in self.left if move.at > self.last):
            yield move
            is_harmless = not acts(move) and (move.event.ok or not to_act)
            is_aside = move.is_detour and move.event.ok
            if not (is_harmless or is_aside or move in self.record.detours):
                return

    def events(self, action: Action) -> Sequence[Event]:
        return events_of(call_of(action, self.caller), self.record.tool_effects)

    def openings(self, spec: Spec, action: Action) -> Iterator[tuple[Move, Sequence[Event]]]:
        if ours := self.events(action):
            yield from ((first, ours) for first in self.reach(ours[0]))

    def after(self, spec: Spec, ours: Event, theirs: Move) -> "_TickPosition | None":
        if not sameness.is_same_folder(ours, theirs.event):
            return None
        left = [move for move in self.left if move is not theirs]
        last = max(self.last, theirs.at) if acts(theirs) else self.last
        return _TickPosition(left, last, self.caller, record=self.record)

    def is_avoided(self, theirs: Move, ours: Sequence[Event]) -> bool:
        """Return whether the move failed in another wording, never ran, or ran out of time."""
        call = theirs.event.call
        if call.ok:
            return False
        made = [move.event.key for move in self.record.moves_of_call(call)]
        return made != [event.key for event in ours] or _exit_code(call) in (*_NOT_RUN, _TIMED_OUT)


class TickReplay:
    """What a plan would have met in a tick. A lookup that the model did not make gives nothing."""

    def __init__(self, spec: Spec, record: RecordedTick) -> None:
        self.record, self._spec = record, spec
        self.made: list[tuple[Action, list[Move]]] = []  # with no moves if the model did not
        self.exact: list[tuple[Action, list[Move]]] = []  # made in the same words, manner aside
        self.has_strayed = False  # the plan would have done something that the model did not
        self._position = _TickPosition(record.moves, caller=record.folder, record=record)
        self.run = Executor(self._reply).run(spec, {}, day=record.turn.moment.date())

    def extended(self, spec: Spec) -> "TickReplay":
        """Return the replay of a plan with one more step than this one, which succeeded."""
        index = len(spec.steps) - 1
        if references(spec.steps[index]):  # then the earlier results must be read anew
            return TickReplay(spec, self.record)
        longer = copy(self)
        longer._spec, longer.made, longer.exact = spec, [*self.made], [*self.exact]
        executor = Executor(lambda action: longer._reply(replace(action, step=index)))
        alone = replace(spec, steps=spec.steps[index:])
        last = executor.run(alone, {}, day=self.record.turn.moment.date())
        lines = (replace(line, step=index) for line in last.steps)
        longer.run = Run(last.status, (*self.run.steps, *lines), last.reason)
        return longer

    @property
    def left(self) -> Sequence[Move]:
        return self._position.left

    @property
    def folder(self) -> str | None:
        """Return the session's folder after the steps."""
        return self._position.caller

    @property
    def taken(self) -> list[Move]:
        return [move for _, moves in self.made for move in moves]

    @property
    def status(self) -> Status:
        return self.run.status

    @property
    def steps(self) -> tuple[tuple[Call, ...], ...]:
        """Return the calls of each step that was reached, as the kata would have given them."""
        made = {(action.step, action.item): moves[-1] for action, moves in self.made if moves}
        found: dict[int, list[Call]] = {}
        for line in (line for line in self.run.steps if line.status is not Status.SKIPPED):
            calls = found.setdefault(line.step, [])
            if move := made.get((line.step, line.item)):
                args, request = line.args or {}, str(line.step)
                calls.append(replace(move.call, args=args, result=line.reply.text, request=request))
        return tuple(map(tuple, found.values()))

    @property
    def calls(self) -> tuple[Call, ...]:
        return tuple(call for step in self.steps for call in step)

    @property
    def scope(self) -> Scope:
        scope = Scope(self._spec, {}, self.record.turn.moment.date())
        for index, calls in enumerate(self.steps):
            for call in calls:
                scope.add(index, call.result)
        return scope

    @property
    def is_whole(self) -> bool:
        """Return whether the steps' results hold nothing that other commands printed."""
        calls = {id(move.event.call) for move in self.taken}
        return not any(id(move.event.call) in calls for move in self.left)

    def within_reach(self) -> Iterator[Move]:
        """Yield the moves that a next step could make."""
        return self._position.reach()

    @property
    def further(self) -> list[Move]:
        """Return the moves that are no steps, but for detours and glances on the way to one."""
        last = self._last

        def is_further(move: Move) -> bool:
            is_idle = is_glance(move) and move.event.ok and not reads_a_file(move)
            is_aside = is_idle or move in self.record.detours
            return not is_set_up(move) and (move.at > last or not is_aside)

        return list(filter(is_further, self.left))

    @property
    def acted(self) -> bool:
        """Return whether the model did more than the steps, their repeats and detours."""
        taken, last = self.taken, self._last
        return any(
            acts(move)
            and not (move in self.record.detours and move.at < last)
            and not any(sameness.is_repeat(step.event, move.event) for step in taken)
            for move in self.left
        )

    @property
    def _last(self) -> int:
        return max((move.at for move in self.taken), default=-1)

    def _reply(self, action: Action) -> Reply:
        before = self._position
        found = aligned(self._spec, action, before)
        moves, after = (found.moves, found.position) if found else ([], before)
        assert isinstance(after, _TickPosition)
        self._position = replace(after, caller=folder_after(call_of(action, before.caller)))
        self.made.append((action, moves))
        if found:
            if not found.is_reworded:
                self.exact.append((action, moves))
            return Reply(result_of(moves))
        if any(map(_acts, before.events(action))):
            self.has_strayed = True
            raise StopError(Status.SKIPPED, "the model did not make this call")
        return Reply(QUIET)
