"""Matching: the inputs from which a spec gives the moves that were recorded.

It reads the inputs off the next moves, renders the step, and asks the aligner whether that is what
the record holds.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

from .. import effects
from ..events.manner import is_manner, plainest
from ..events.moves import Move, moves_of, within_reach
from ..events.results import readable
from ..model.history import Args, Call, Json, leaves
from ..model.run import Status, StopError
from ..model.spec import Spec, Step
from ..replay import Position, Replay, chained
from .following import folded, sought_in
from .kinds import Binding, Scope, bind, plain
from .rendering import is_found, normal_end, render
from .rewrite import input_names, is_left_out, list_input, references

# Where several values of an input would give the same calls: whether the caller had this one.
Known = Callable[[Json], bool]
SOUGHT_CHARS = range(3, 201)  # the length of a text by which a user names an item
_COMMON_VALUES = ("yes", "true", "false", "none")  # which nobody searches for


@dataclass(frozen=True)
class Trace:
    """How far recorded moves follow a spec. For each step that they did, its calls and moves."""

    scope: Scope
    position: Position
    steps: tuple[tuple[Call, ...], ...] = ()
    moves: tuple[tuple[Move, ...], ...] = ()
    status: Status = Status.OK  # or NOTHING_TO_DO, FAILED, or SKIPPED where they part ways

    @property
    def left(self) -> Sequence[Move]:
        return self.position.left

    @property
    def last(self) -> float:
        return self.position.last

    @property
    def inputs(self) -> Args:
        return self.scope.inputs

    @property
    def calls(self) -> tuple[Call, ...]:
        return tuple(call for step in self.steps for call in step)

    @cached_property
    def done(self) -> frozenset[Move]:
        """Return the moves that its steps took."""
        return frozenset(move for step in self.moves for move in step)

    @property
    def taken(self) -> list[Move]:
        return sorted(self.done, key=lambda move: move.at)

    @property
    def succeeded(self) -> bool:
        return self.status in (Status.OK, Status.NOTHING_TO_DO)

    def under(self, spec: Spec) -> "Trace":
        """Return the same trace for another spec that begins with the steps taken so far."""
        return replace(self, scope=self.scope.fork(spec, self.inputs))


def day_of(moves: Sequence[Move]) -> date | None:
    return moves[0].call.moment.date() if moves else None


def match(spec: Spec, calls: Sequence[Call]) -> Args | None:
    """Return the inputs from which the spec does all that these calls did, and succeeds."""
    one = trace(spec, moves := moves_of(calls, {}, pauses=False))
    return one.inputs if one.succeeded and len(one.done) == len(moves) else None


def trace(spec: Spec, moves: Sequence[Move], known: Known = lambda _: True) -> Trace:
    """Follow the spec through the moves, reading its inputs off them."""
    return followed(Trace(Scope(spec, {}, day_of(moves)), Position(moves)), spec, known)


def followed(so_far: Trace, spec: Spec, known: Known) -> Trace:
    """Return the trace after all the spec's steps, or as far as the moves follow them."""
    while so_far.status is Status.OK and len(so_far.steps) < len(spec.steps):
        so_far = advance(so_far, spec, known)
    return so_far


def advance(so_far: Trace, spec: Spec, known: Known) -> Trace:
    """Return the trace after one more of the spec's steps."""
    step = spec.steps[index := len(so_far.steps)]
    if not is_left_out(spec.steps, index, so_far.inputs):
        for inputs in _possible_inputs(step, so_far, spec, known):
            scope = so_far.scope.fork(spec, inputs)
            replay = Replay(spec, so_far.position)
            calls, status = _follow(index, scope, replay)
            if status is not Status.SKIPPED and _is_in_time(step, so_far, replay.taken):
                steps, moves = (*so_far.steps, calls), (*so_far.moves, tuple(replay.taken))
                return Trace(scope, replay.position, steps, moves, status)
        if not step.when:
            return replace(so_far, status=Status.SKIPPED)
        so_far = replace(so_far, scope=so_far.scope.fork(spec, {**so_far.inputs, step.when: False}))
    no_items: Args = {name: []} if (name := list_input(step)) else {}
    scope = so_far.scope.fork(spec, {**no_items, **so_far.inputs})
    return replace(so_far, scope=scope, steps=(*so_far.steps, ()), moves=(*so_far.moves, ()))


def _is_in_time(step: Step, so_far: Trace, taken: Sequence[Move]) -> bool:
    """Say whether the moves came after the results that the step uses."""
    used = (so_far.moves[source.step] for source in references(step))
    return all(move.at > min(m.at for m in own) for own in used if own for move in taken)


def _follow(index: int, scope: Scope, replay: Replay) -> tuple[tuple[Call, ...], Status]:
    """Render a step and take its calls from the record. Return them, and how the step ended."""
    try:
        actions = render(index, scope)
    except StopError:
        return (), Status.SKIPPED
    taken: tuple[Call, ...] = ()
    for action in actions:
        if (call := replay.take(action)) is None:
            return (), Status.SKIPPED
        taken += (call,)
        scope.add(index, call.result)
        if normal_end(index, call.result, scope):
            return taken, Status.NOTHING_TO_DO
        if not call.ok:
            return taken, Status.FAILED
        if is_found(index, scope):
            break
    return taken, Status.OK


def _possible_inputs(step: Step, so_far: Trace, spec: Spec, known: Known) -> Iterator[Args]:
    """Yield the inputs that the next moves suggest. Rendering decides whether they were right."""
    near = so_far.position.upcoming(step)
    if (listed := list_input(step)) and listed not in so_far.inputs:
        yield _listed(step, listed, so_far, spec, near)
        return
    seen: list[Args] = []
    is_open = any(name not in so_far.inputs for name in input_names(step))
    for move in near if is_open else ():
        if read := _read(step, move, so_far, spec, so_far.inputs):
            inputs = {**read.inputs, **_sought(step, move, so_far, read.scope, known)}
            if inputs not in seen:
                seen.append(inputs)
                yield inputs
    if so_far.inputs not in seen:
        yield so_far.inputs


def _read(step: Step, move: Move, so_far: Trace, spec: Spec, inputs: Args) -> Binding | None:
    """Read the inputs off a move: as it stands, as it was worded, or in a longer chain."""
    name = effects.shell_argument(step.tool) or ""
    if (command := step.args.get(name)) and command.joined:
        opening = plainest(plain(command.joined.parts[0])).split()[:1]
        if opening and opening[0] not in str(move.event.call.args.get(name)):
            return None
    for args in _wordings(move, so_far, plain(command).count("&&") + 1 if command else 1):
        own = dict(inputs)
        read = Binding(so_far.scope.fork(spec, own), own, each=step.each)
        given = ((n, e) for n, e in step.args.items() if n in args and not e.is_constant)
        if all(bind(e, args[n], read) or is_manner(step.tool, n) for n, e in given):
            return read
    return None


def _wordings(move: Move, so_far: Trace, links: int) -> Iterator[Args]:
    """Yield the move's arguments in each wording. `links` says how long a chain the step has."""
    if move.event.command is None:
        yield from (move.call.args, move.event.call.args)
        return
    name = effects.shell_argument(move.call.tool) or ""
    args = {"workdir": move.event.folder, **move.call.args}
    texts = (move.event.command, move.event.given, move.rest, move.event.call.args[name])
    yield from ({**args, name: text} for text in dict.fromkeys(texts) if text)
    if links > 1:
        ahead = [m for m in so_far.left if m.at >= move.at and m.event.command is not None]
        yield {**args, **chained(ahead[:links])}


def run_of(first: Move, so_far: Trace) -> list[Move]:
    """Return the moves of one kind that a loop from this one on could make."""
    near = within_reach([m for m in so_far.left if m.at >= first.at], -1, first.kind)
    return [move for move in near if move.kind == first.kind and move.may_be_step]


def _listed(step: Step, name: str, so_far: Trace, spec: Spec, near: Sequence[Move]) -> Args:
    """Return the inputs of a loop over a list that the caller gives."""
    inputs, items = so_far.inputs, []
    first = next((move for move in near if _read(step, move, so_far, spec, inputs)), None)
    for move in (run_of(first, so_far) or [first])[: step.cap] if first else ():
        if not (read := _read(step, move, so_far, spec, inputs)) or not _gives(step, move):
            break
        inputs = read.inputs
        items.append(read.item)
    return {**inputs, name: items}


def _gives(step: Step, move: Move) -> bool:
    """Say whether the move has the step's constant arguments."""
    fixed = ((name, e.literal) for name, e in step.args.items() if e.is_constant)
    compared = ((n, v) for n, v in fixed if n != "workdir" and not is_manner(step.tool, n))
    return all(move.call.args.get(name, value) == value for name, value in compared)


def _sought(step: Step, first: Move, so_far: Trace, scope: Scope, known: Known) -> Args:
    """Return, as an input, what a search that ended early was looking for."""
    items = step.each.reference if step.each else None
    if not step.until or step.until.input in so_far.inputs or not items:
        return {}
    calls, field = [move.call for move in run_of(first, so_far)], step.until.field
    with suppress(StopError, TypeError):  # rendering will say what is wrong with the list
        if len(calls) < len(scope.resolve(items)):
            candidates = only_in_last(calls, field) if field else stop_values(calls, scope)
            for value in filter(known, candidates):
                return {step.until.input: value}
    return {}


def only_in_last(calls: Sequence[Call], field: tuple[str, ...]) -> list[Json]:
    """Return the field's values in the last call's result that no result before it had."""
    *passed, last = [sought_in(readable(call.result), field) for call in calls] or [[]]
    seen = {folded(value) for values in passed for value in values}
    return [value for value in last if folded(value) not in seen]


def stop_values(calls: Sequence[Call], scope: Scope) -> list[Json]:
    """Return texts that could have ended a search at the last call, as no earlier one held them."""
    earlier = [dict(scope.inputs), *map(scope.result, range(len(scope.spec.steps)))]
    seen = {*map(folded, leaves(earlier)), *_COMMON_VALUES}
    texts = (v for v in only_in_last(calls, ()) if isinstance(v, str) and len(v) in SOUGHT_CHARS)
    return [text for text in texts if folded(text) not in seen]
