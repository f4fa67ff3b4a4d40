"""Following a plan through a recorded tick: the executor asks, and the record answers."""

import json
import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache

from ... import effects
from ...effects.files import normal
from ...events.paged import unpaged
from ...events.reading import folder_after
from ...events.results import payload
from ...executor import Execution
from ...model.history import Call, Turn
from ...model.run import Action, Reply, Status, StopError
from ...model.spec import Effect, Spec
from ...templating.kinds import Scope
from ...templating.moves import QUIET, Move, moves_of

# What a model puts round a command: its environment before, and ways of printing after.
_BEFORE = re.compile(
    r"(?:(?:(?:source|\.) +[\w./~$-]*(?:activate|env|rc|profile)(?: 2>\S+[^\s;])?|\w+=[^\s;&|`(]*"
    r"|(?:export|set|unset) [^;&|\n`(>]*) *+(?:&&|;|\n|\Z)\s*+)+"
)
_AFTER = re.compile(
    r"(?:(?:\| *(?:head|tail|cat|jq|python3? -m json\.tool)|(?:;|&&|\n) *echo)\b"
    r"[^;&|\n`(>]*+)++\Z"
)
_SETTING = re.compile(r"(?<!\S)([A-Z_]+)=([^\s;&]*)")
_GLANCES = frozenset("cat date echo find git grep head ls pwd tail wc which".split())  # noqa: SIM905
_READERS = ("read_file", "cat", "grep", "head", "tail")  # what a file says may be news
_HOME = re.compile(r"(?:/home/[\w.-]+|/Users/[\w.-]+|/root|\$HOME|\$\{HOME\})/")
_TIMED_OUT, _NOT_RUN = 124, (-1, 126, 127)  # exit codes; the first is a refusal by Hermes


class Record:
    """A tick, read once."""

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
        """Tries that failed and were made again, with the look round on the way."""
        found: set[Move] = set()
        for failed in (move for move in self.moves if not move.event.ok):
            chain = self.moves_of_call(failed.event.call)
            programs = {_program(move) for move in chain}
            for later in self.moves[chain[-1].at + 1 :]:
                if is_again := _program(later) in programs and not is_set_up(later):
                    found.update(self.moves[failed.at : later.at])
                if is_again or (acts(later) and later.event.ok):
                    break
            if exit_code(failed.event.call) in _NOT_RUN:
                found.add(failed)
        return frozenset(found)


def _program(move: Move) -> str:
    return "".join(own.event.symbol.partition(" | ")[0] for own in bare(move)[:1])


def bare(move: Move) -> Sequence[Move]:
    """What a command does besides setting up its shell and printing."""
    event = move.event
    return [move] if event.command is None else _bare(event.command, event.folder)


@lru_cache(maxsize=1024)
def _bare(command: str, folder: str) -> Sequence[Move]:
    rest = command[before.end() :] if (before := _BEFORE.match(command)) else command
    args = {"command": rest[:-300] + _AFTER.sub("", rest[-300:])}
    call = Call("", "terminal", args, QUIET, ok=True, request="", folder=folder)
    return moves_of([call], {}) if rest else []


def is_set_up(move: Move) -> bool:
    return move.call.tool in ("todo", "todo_list") or not bare(move)


def acts(move: Move) -> bool:
    return not (move.event.is_lookup or is_set_up(move))


def is_glance(move: Move) -> bool:
    """A look round the files, by which a model finds its way. Any other lookup asks something."""
    event = move.event
    if event.effect is not Effect.READ or effects.is_remote(move.call.tool, move.call.args):
        return False
    programs = {part.partition(" ")[0] for part in event.symbol.split(" | ")}
    return event.command is None or programs <= _GLANCES


def reads_a_file(move: Move) -> bool:
    return _program(move) in _READERS


def sense(move: Move) -> Hashable:
    """Equal for moves that do the same, though what they print, or call home, may differ."""
    return _HOME.sub("~/", repr(list(map(_meant, bare(move) or [move]))))


def _settings(move: Move) -> dict[str, str]:
    return dict(_SETTING.findall(move.event.command or ""))


def _meant(move: Move) -> Hashable:
    event = move.event
    if event.symbol == "read_file":
        return normal(str(event.call.args.get("path")), event.folder)
    if event.symbol == "cat" and len(event.values) == 2:
        return normal(str(event.values[1]), event.folder)
    if event.is_lookup or move.is_check:
        return move.gist
    return event.key if " | " in event.symbol else move.attempt


def exit_code(call: Call) -> object:
    value = payload(call.result)
    return value.get("exit_code") if isinstance(value, dict) else None


class Retrace:
    """What a plan would have met in a tick. A lookup that the model did not make gives nothing."""

    def __init__(self, spec: Spec, record: Record) -> None:
        self.record = record
        self.left = list(record.moves)
        self.made: list[tuple[Action, list[Move]]] = []  # with no moves if the model did not
        self.exact: list[tuple[Action, list[Move]]] = []  # made in the same words, manner aside
        self.folder = record.folder
        self.has_strayed = False  # the plan would have done something that the model did not
        execution = Execution(spec, {}, record.turn.moment.date())
        while action := execution.pending:
            execution.give(self._reply(action))
        self.run, self._spec = execution.run, spec

    @property
    def taken(self) -> list[Move]:
        return [move for _, moves in self.made for move in moves]

    @property
    def status(self) -> Status:
        return self.run.status

    @property
    def steps(self) -> tuple[tuple[Call, ...], ...]:
        """For each step that was reached, its calls as the kata would have given them."""
        made = {(action.step, action.item): moves[-1] for action, moves in self.made if moves}
        found: dict[int, list[Call]] = {}
        for line in (line for line in self.run.steps if line.status is not Status.SKIPPED):
            calls = found.setdefault(line.step, [])
            if move := made.get((line.step, line.item)):
                given = replace(move.call, args=line.args or {}, result=line.reply.text)
                calls.append(replace(given, request=str(line.step)))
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
        """Whether the steps' results hold nothing that other commands printed."""
        calls = {id(move.event.call) for move in self.taken}
        return not any(id(move.event.call) in calls for move in self.left)

    def within_reach(self, *, to_act: bool = False) -> Iterator[Move]:
        """The moves that a next step could make. An action passes over no unmended failure."""
        acted = max((move.at for move in self.taken if acts(move)), default=-1)
        for move in (move for move in self.left if move.at > acted):
            yield move
            is_plain = not acts(move) and (move.event.ok or not to_act)
            is_aside = move.is_detour and move.event.ok
            if not (is_plain or is_aside or move in self.record.detours):
                return

    @property
    def further(self) -> list[Move]:
        """The moves that are no steps, but for detours and for looks round on the way to a step."""

        def is_further(move: Move) -> bool:
            is_idle = is_glance(move) and move.event.ok and not reads_a_file(move)
            is_aside = is_idle or move in self.record.detours
            return not is_set_up(move) and (move.at > self._last or not is_aside)

        return list(filter(is_further, self.left))

    @property
    def acted(self) -> bool:
        """Whether the model did more than the steps, their repeats, and detours on the way."""

        def deed(move: Move) -> Hashable:
            return sense(move), *_settings(move).items()

        done = set(map(deed, self.taken))
        passed = {move for move in self.record.detours if move.at < self._last}
        return any(acts(m) and m not in passed and deed(m) not in done for m in self.left)

    @property
    def _last(self) -> int:
        return max((move.at for move in self.taken), default=-1)

    def _reply(self, action: Action) -> Reply | StopError:
        call = Call("", action.tool, action.args, QUIET, ok=True, request="", folder=self.folder)
        self.folder = folder_after(call)
        ours, before = moves_of([call], self.record.tool_effects), self.left
        found: list[Move] = []
        self.made.append((action, found))
        for own in ours:
            if (theirs := self._counterpart(own, ours)) is None:
                self.left, found[:] = before, []
                self.has_strayed = any(map(acts, ours))
                break
            found.append(theirs)
            self.left = [move for move in self.left if move is not theirs]
        if self.has_strayed:
            return StopError(Status.SKIPPED, "the model did not make this call")
        if [move.event.key for move in found] == [own.event.key for own in ours]:
            self.exact.append((action, found))
        return Reply(_joined([move.call for move in found]))

    def _counterpart(self, own: Move, ours: Sequence[Move]) -> Move | None:
        """The first that is the same. A failure counts unless the step's wording avoids it."""
        keys = [move.event.key for move in ours]

        def distance(move: Move) -> tuple[bool, bool]:
            call = move.event.call
            is_ours = keys == [one.event.key for one in self.record.moves_of_call(call)]
            is_avoided = not call.ok and not (is_ours and exit_code(call) != _TIMED_OUT)
            return is_avoided, move.event.key != own.event.key

        def is_alike(move: Move) -> bool:
            agrees = _settings(own) | _settings(move) == _settings(move) | _settings(own)
            return move.event.key == own.event.key or (agrees and sense(move) == sense(own))

        alike = filter(is_alike, self.within_reach(to_act=acts(own)))
        return min(alike, key=distance, default=None)


def _joined(calls: Sequence[Call]) -> str:
    """The result of a chain that the model gave link by link."""
    told = [call.result or '{"error": "no result"}' for call in calls if call.result != QUIET]
    values = [value for value in map(payload, told) if isinstance(value, dict)]
    if len(told) < 2 or len(values) < len(told):
        return told[-1] if told else QUIET
    output = "\n".join(str(value["output"]) for value in values if value.get("output"))
    failed = next((value for value in values if value.get("exit_code")), values[-1])
    return json.dumps({**failed, "output": output})
